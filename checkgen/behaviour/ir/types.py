"""The types of LLVM IR."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal


@dataclass(frozen=True, eq=False)
class Type:
    kind: Literal["void", "int", "float", "ptr", "vector", "array", "struct", "other"]
    name: str
    """As it is written."""
    bits: int = 0
    """Of a scalar."""
    members: tuple["Type", ...] = ()
    """A struct's fields, or the one element type."""
    count: int = 0
    """Of elements or fields."""
    packed: bool = False
    address_space: int = 0

    def __hash__(self) -> int:
        return self._structure

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and self._structure == other._structure

    @cached_property
    def _structure(self) -> int:
        """Named types can nest so that comparing them part by part takes exponential time."""
        scalar_name = "" if self.is_compound else self.name
        return hash((self.kind, scalar_name, self.members, str(self.count), self.packed))

    @cached_property
    def scalar(self) -> "Type":
        """The type of a lane."""
        return self.members[0] if self.kind == "vector" else self

    @cached_property
    def mask(self) -> int:
        return (1 << self.bits) - 1

    @cached_property
    def lanes(self) -> int:
        """How many scalars a value holds."""
        if self.kind == "struct":
            return max(1, sum(member.lanes for member in self.members))
        return max(1, self.count * self.members[0].lanes) if self.members else 1

    @cached_property
    def is_compound(self) -> bool:
        return self.kind in ("vector", "array", "struct")

    @cached_property
    def parts(self) -> tuple["Type", ...]:
        """The type of each element or field."""
        return self.members if self.kind == "struct" else self.members * self.count

    def member(self, index: int) -> "Type":
        return self.members[index if self.kind == "struct" else 0]

    def with_lanes(self, scalar: "Type") -> "Type":
        """The type of this shape whose lanes are `scalar`."""
        return vector(self.count, scalar) if self.kind == "vector" else scalar


def integer(bits: int) -> Type:
    return Type("int", f"i{bits}", bits)


def vector(count: int, element: Type) -> Type:
    return Type("vector", f"<{count} x {element.name}>", members=(element,), count=count)


def struct(fields: tuple[Type, ...], packed: bool = False, name: str = "") -> Type:
    name = name or "{ " + ", ".join(field.name for field in fields) + " }"
    return Type("struct", name, members=fields, count=len(fields), packed=packed)


VOID = Type("void", "void")
I1 = integer(1)
I8 = integer(8)
FLOATS = {
    name: Type("float", name, bits)
    for name, bits in [
        ("half", 16),
        ("bfloat", 16),
        ("float", 32),
        ("double", 64),
        ("x86_fp80", 80),
        ("fp128", 128),
        ("ppc_fp128", 128),
    ]
}

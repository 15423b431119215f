"""Functions, instructions and globals, once they are read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from checkgen.behaviour.ir.types import VOID, Type
from checkgen.behaviour.ir.values import Value

Attributes = Mapping[str, tuple[str, ...]]
"""Each attribute or kind of metadata, with the words of its arguments. `byval` has a size."""


@dataclass(frozen=True)
class Operand:
    type: Type
    name: str
    """Of a register. Constants are given one too."""
    attributes: Attributes = field(default_factory=dict)


@dataclass
class Instruction:
    opcode: str
    type: Type = VOID
    """Of the result."""
    operands: tuple[Operand, ...] = ()
    name: str = ""
    flags: frozenset[str] = frozenset()
    """Bare keywords: `nsw`, `volatile`, an ordering."""
    operation: str = ""
    """A predicate, the operation of an `atomicrmw`, or the name of a global or callee."""
    element: Type = VOID
    """What an `alloca` holds, or a `getelementptr` steps over."""
    indices: tuple[int, ...] = ()
    labels: tuple[str, ...] = ()
    alignment: int = 0
    promises: Attributes = field(default_factory=dict)
    """About the result: return attributes and metadata."""
    attributes: Attributes = field(default_factory=dict)
    """Of a call."""


@dataclass
class Body:
    constants: dict[str, Value] = field(default_factory=dict)
    literals: list[tuple[Type, int]] = field(default_factory=list)
    """The numbers in the text."""
    expressions: list[Instruction] = field(default_factory=list)
    """The constants that must be computed, since they hold addresses."""
    blocks: dict[str, list[Instruction]] = field(default_factory=dict)
    partial: bool = False
    """It has scalable vectors, or refers to attributes or metadata that the text lacks."""

    def instructions(self) -> Iterator[Instruction]:
        yield from self.expressions
        for block in self.blocks.values():
            yield from block

    def symbols(self) -> Iterator[str]:
        """The globals and the callees that it names."""
        return (own.operation for own in self.instructions() if own.opcode in ("call", "global"))


@dataclass(eq=False)
class Function:
    name: str
    type: Type
    """Of the result."""
    parameters: tuple[Operand, ...]
    promises: Attributes
    """About the result. The linkage and calling convention are among them."""
    attributes: Attributes
    body: Body
    """A declaration's has no blocks."""


@dataclass(eq=False)
class Global:
    type: Type
    attributes: Attributes
    initializer: Function | None
    """Returns the value of a constant."""


def is_internal(attributes: Attributes) -> bool:
    return "internal" in attributes or "private" in attributes

"""Values. An integer or float is its bits, unsigned; a vector or aggregate is a tuple."""

from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal, TypeAlias

from checkgen.behaviour.ir.types import Type


class Special(Enum):
    POISON = "poison"
    UNDEF = "undef"
    SOME = "some value"
    """One that depends on a choice with too many options to try. It is not poison."""


POISON, UNDEF, SOME = Special.POISON, Special.UNDEF, Special.SOME


class AnyNan(int):
    """A NaN that arithmetic made. Its sign and payload could as well be others."""


class StackByte(int):
    """A byte of an `alloca`'s address, which the two sides need not share."""


@dataclass(frozen=True, slots=True)
class Allocation:
    name: str
    address: int
    size: int
    kind: Literal["heap", "copy", "global", "constant", "function", "stack"]
    """A copy is passed by value, so the caller sees no write to it."""
    hidden: bool = False
    """Callees cannot see it."""


@dataclass(slots=True, unsafe_hash=True)
class Pointer:
    address: int
    allocation: Allocation | None = None

    @property
    def is_local(self) -> bool:
        return self.allocation is not None and self.allocation.kind == "stack"


Value: TypeAlias = Any
"""An `int`, `Pointer`, `Special` or tuple of values. Its IR type says which."""
Byte: TypeAlias = int | Special
NULL = Pointer(0)


def signed(value: int, bits: int) -> int:
    return value - (1 << bits) if value >> (bits - 1) else value


def filled(type_: Type, scalar: Value) -> Value:
    return tuple(filled(part, scalar) for part in type_.parts) if type_.is_compound else scalar


def zero(type_: Type) -> Value:
    if type_.is_compound:
        return tuple(map(zero, type_.parts))
    return NULL if type_.kind == "ptr" else 0


def is_of_type(value: Value, type_: Type) -> bool:
    if type_.is_compound:
        is_whole = type(value) is tuple and len(value) == type_.count
        return is_whole and all(map(is_of_type, value, type_.parts))
    return not isinstance(value, tuple) and not (isinstance(value, int) and value >> type_.bits)


def scalars(value: Value) -> list[Value]:
    if isinstance(value, tuple):
        return [scalar for part in value for scalar in scalars(part)]
    return [value]

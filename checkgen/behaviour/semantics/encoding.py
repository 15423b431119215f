"""Turns values into bytes, or smaller pieces, and back."""

from collections.abc import Callable, Sequence
from math import gcd

from checkgen.behaviour.ir.layout import Layout
from checkgen.behaviour.ir.types import Type, integer
from checkgen.behaviour.ir.values import (
    POISON,
    SOME,
    UNDEF,
    AnyNan,
    Byte,
    Pointer,
    Special,
    StackByte,
    Value,
)
from checkgen.behaviour.limits import Undecided
from checkgen.behaviour.semantics.choices import Choices


class Encoding:
    def __init__(self, layout: Layout, choices: Choices, locate: Callable[[int], Pointer]) -> None:
        """`locate` finds the allocation that an address is in."""
        self._layout = layout
        self._choices = choices
        self._locate = locate

    def to_bytes(self, type_: Type, value: Value) -> list[Byte]:
        if not type_.is_compound:
            return self._split(value, (type_.bits + 7) // 8, 8)
        if type_.kind == "vector" and type_.scalar.bits % 8:
            if any(type(lane) is Special for lane in value):
                raise Undecided("poison in part of a byte")
            packed = integer(type_.scalar.bits * type_.count)
            return self.to_bytes(packed, self.bitcast(value, type_, packed))
        data: list[Byte] = [UNDEF] * self._layout.store_size(type_)
        for index, part in enumerate(type_.parts):
            start, piece = self._start(type_, index), self.to_bytes(part, value[index])
            data[start : start + len(piece)] = piece
        return data

    def from_bytes(self, type_: Type, data: Sequence[Byte]) -> Value:
        if not type_.is_compound:
            value = self._join(type_, data, 8)
            if type_.bits % 8 and type(value) is int and value >> type_.bits:
                raise Undecided(f"a load of {type_.name} from wider data")
            return value
        if type_.kind == "vector" and type_.scalar.bits % 8:
            packed = integer(type_.scalar.bits * type_.count)
            return self.bitcast(self.from_bytes(packed, data), packed, type_)
        parts = []
        for index, part in enumerate(type_.parts):
            start = self._start(type_, index)
            parts.append(self.from_bytes(part, data[start : start + self._layout.store_size(part)]))
        return tuple(parts)

    def bitcast(self, value: Value, old: Type, new: Type) -> Value:
        lanes = value if old.kind == "vector" else (value,)
        if old.scalar == new.scalar:
            return lanes if new.kind == "vector" else lanes[0]
        unit = gcd(old.scalar.bits, new.scalar.bits)
        old_count, new_count = old.scalar.bits // unit, new.scalar.bits // unit
        pieces = [piece for lane in lanes for piece in self._split(lane, old_count, unit)]
        joined = tuple(
            self._join(new.scalar, pieces[start : start + new_count], unit)
            for start in range(0, len(pieces), new_count)
        )
        return joined if new.kind == "vector" else joined[0]

    def _start(self, type_: Type, index: int) -> int:
        if type_.kind == "vector":
            return index * type_.scalar.bits // 8
        return self._layout.offset(type_, index)

    def _split(self, scalar: Value, count: int, unit: int) -> list[Byte]:
        if type(scalar) is AnyNan:
            scalar = self._choices.bits_of(scalar)
        if type(scalar) is Special:
            return [scalar] * count
        is_pointer = type(scalar) is Pointer
        number, mask = scalar.address if is_pointer else scalar, (1 << unit) - 1
        pieces = [number >> shift & mask for shift in range(0, count * unit, unit)]
        if is_pointer and scalar.is_local:
            pieces = list(map(StackByte, pieces))
        return pieces[::-1] if self._layout.big_endian else pieces

    def _join(self, type_: Type, pieces: Sequence[Byte], unit: int) -> Value:
        number, is_open = 0, False
        for piece in pieces if self._layout.big_endian else reversed(pieces):
            if type(piece) is not int:
                if POISON in pieces:
                    return POISON
                if piece is SOME or (piece is UNDEF and pieces.count(UNDEF) == len(pieces)):
                    return piece
                is_open |= piece is UNDEF or type_.kind != "ptr"
            number = number << unit | (piece if isinstance(piece, int) else 0)
        value = self._locate(number) if type_.kind == "ptr" else number
        return self._choices.such_as(value) if is_open else value

"""The types that a PTX instruction names."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from checkgen.behaviour.ir.formats import FORMATS, Format
from checkgen.behaviour.ir.values import signed

Operation = Callable[..., int]
"""From the bits of the operands to those of the result. Either may have further bits set."""

_TYPE = re.compile(r"(bf|[bsuf])(\d+)(?:x(2))?")
_FORMATS = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double"}


class PtxType(NamedTuple):
    kind: str
    """`b`, `s`, `u`, `f` or `bf`."""
    bits: int
    """Of a lane."""
    lanes: int = 1

    @property
    def mask(self) -> int:
        return (1 << self.bits) - 1

    @property
    def size(self) -> int:
        return self.bits * self.lanes // 8

    @property
    def is_float(self) -> bool:
        return self.kind in ("f", "bf")

    @property
    def format(self) -> Format:
        return FORMATS[_FORMATS[f"{self.kind}{self.bits}"]]

    def number(self, value: int) -> int:
        return signed(value & self.mask, self.bits) if self.kind == "s" else value & self.mask

    def each_lane(self, operation: Operation) -> Operation:
        mask, bits = self.mask, self.bits

        def in_lane(operands: Sequence[int], shift: int) -> int:
            return (operation(*[value >> shift & mask for value in operands]) & mask) << shift

        if self.lanes == 1:
            return lambda *operands: in_lane(operands, 0)
        return lambda *operands: in_lane(operands, 0) | in_lane(operands, bits)


def types_in(modifiers: Sequence[str]) -> list[PtxType]:
    found = (_TYPE.fullmatch("b1" if word == "pred" else word) for word in modifiers)
    return [PtxType(type_[1], int(type_[2]), int(type_[3] or 1)) for type_ in found if type_]

"""The types of IR that fit registers."""

import re
from typing import Literal, NamedTuple

_FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "fp128": 128}
SCALAR = rf"i\d{{1,7}}|ptr|{'|'.join(_FLOAT_BITS)}"
TYPE = re.compile(rf"<(vscale x )?(\d{{1,7}}) x ({SCALAR}) ?>|(?<![\w%@.])({SCALAR})\b")


class ValueType(NamedTuple):
    kind: Literal["integer", "pointer", "float"]
    bits: int
    lanes: int = 0
    """0 for a scalar."""
    is_scalable: bool = False

    @property
    def is_regular(self) -> bool:
        """Whether it is a vector that every target keeps in vector registers."""
        powers = self.lanes.bit_count() == self.bits.bit_count() == 1
        return powers and self.bits <= 64 and (self.lanes > 1 or self.is_scalable)

    @property
    def size(self) -> int:
        """In bits, once each lane has at least a byte."""
        return max(self.bits, 8) * max(self.lanes, 1)


def value_type(found: re.Match[str]) -> ValueType:
    """For a match of `TYPE`."""
    scalar, shape = found[3] or found[4], (int(found[2] or 0), bool(found[1]))
    if scalar in _FLOAT_BITS:
        return ValueType("float", _FLOAT_BITS[scalar], *shape)
    if scalar == "ptr":
        return ValueType("pointer", 64, *shape)
    return ValueType("integer", int(scalar[1:]), *shape)


def first_data_type(text: str) -> re.Match[str] | None:
    """The first type in an instruction that is no pointer."""
    return next((found for found in TYPE.finditer(text) if "ptr" not in found[0]), None)

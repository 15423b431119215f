"""Binary floating-point formats. Python's `float` holds every value of each."""

import math
import struct
from fractions import Fraction

from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import AnyNan
from checkgen.behaviour.limits import Unsupported

Number = float | Fraction


class Format:
    def __init__(self, bits: int, fraction_bits: int, code: str) -> None:
        """`code` is that of `struct` for this format, or for one with a longer fraction."""
        self.bits = bits
        self.fraction_bits = fraction_bits
        self.sign = 1 << (bits - 1)
        self.smallest_normal = 1 << fraction_bits
        self.infinity = self.sign - self.smallest_normal
        self.quiet = 1 << (fraction_bits - 1)
        self.nan = AnyNan(self.infinity | self.quiet)
        self._bias = self.infinity >> (fraction_bits + 1)
        self._packer = struct.Struct(f">{code}")
        self._padding = self._packer.size * 8 - bits

    def is_nan(self, value: int) -> bool:
        return value & ~self.sign > self.infinity

    def is_signalling(self, value: int) -> bool:
        return self.is_nan(value) and not value & self.quiet

    def is_subnormal(self, value: int) -> bool:
        return 0 < value & ~self.sign < self.smallest_normal

    def class_bit(self, value: int) -> int:
        """Its bit in the mask of `llvm.is.fpclass`."""
        magnitude = value & ~self.sign
        if magnitude > self.infinity:
            return 2 if value & self.quiet else 1
        rank = (magnitude > 0) + (magnitude >= self.smallest_normal) + (magnitude == self.infinity)
        return 32 >> rank if value & self.sign else 64 << rank

    def decode(self, value: int) -> float:
        data = (value << self._padding).to_bytes(self._packer.size, "big")
        number: float = self._packer.unpack(data)[0]
        return number

    def encode(self, number: Number) -> int:
        """Rounds to the nearest value, and a tie to the even one."""
        if not isinstance(number, float):
            return self._round(number)
        if math.isnan(number):
            return self.nan
        if self._padding and number and math.isfinite(number):
            return self._round(Fraction(number))
        try:
            return int.from_bytes(self._packer.pack(number), "big") >> self._padding
        except OverflowError:
            return self.infinity | (self.sign if number < 0 else 0)

    def _round(self, number: Fraction) -> int:
        if not number:
            return 0
        top, bottom = abs(number.numerator), number.denominator
        # The denominator is a power of two.
        exponent = max(top.bit_length() - bottom.bit_length(), 1 - self._bias)
        shift = self.fraction_bits - exponent
        digits = round(Fraction(top << max(shift, 0), bottom << max(-shift, 0)))
        magnitude = ((exponent + self._bias - 1) << self.fraction_bits) + digits
        return min(magnitude, self.infinity) | (self.sign if number < 0 else 0)

    def parse(self, token: str) -> int:
        if token[:3] in ("0xH", "0xR", "f0x"):
            return int(token[3:], 16) % (1 << self.bits)
        if not token.startswith("0x"):
            if not token.lstrip("+-")[:1].isdecimal() and not token.endswith("inf"):
                raise Unsupported(f"the constant {token}")
            return self.encode(float(token))
        # Hexadecimal digits spell a double, whatever the type.
        value = int(token, 16)
        if not DOUBLE.is_nan(value):
            return self.encode(DOUBLE.decode(value))
        return self.nan_like(value, DOUBLE)

    def nan_like(self, nan: int, other: "Format") -> int:
        """With the sign, and as much of the payload as fits, of a NaN in the `other` format."""
        payload = nan % other.smallest_normal << self.fraction_bits >> other.fraction_bits
        return (self.sign if nan & other.sign else 0) | self.infinity | payload


DOUBLE = Format(64, 52, "d")
FORMATS = {
    "half": Format(16, 10, "e"),
    "bfloat": Format(16, 7, "f"),
    "float": Format(32, 23, "f"),
    "double": DOUBLE,
}


def format_of(type_: Type) -> Format:
    if type_.name not in FORMATS:
        raise Unsupported(type_.name)
    return FORMATS[type_.name]

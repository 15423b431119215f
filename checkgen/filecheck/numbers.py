"""Numeric expressions: `[[#%x,NAME:BASE+4]]` and `[[@LINE-1]]`."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

_PARTS = re.compile(
    r"\[\[#?\s*(?:%(#?(?:\.\d{1,3})?[udxX]?)\s*,)?\s*(?:(\$?\w+)\s*:)?\s*(?:==)?(.*)\]\]"
)
_TOKEN = re.compile(r"[$@]?\w+|\S")
_FUNCTIONS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": lambda left, right: left // right if left * right >= 0 else -(-left // right),
    "min": min,
    "max": max,
}
_DIGITS = {"u": "0-9", "d": "0-9", "x": "0-9a-f", "X": "0-9A-F"}


class Number(NamedTuple):
    value: int
    format: str = ""
    """What followed the `%`."""

    def __str__(self) -> str:
        width = _precision(self.format)
        digits = format(abs(self.value), f"0{width}{_letter(self.format).replace('u', 'd')}")
        return "-" * (self.value < 0) + "0x" * ("#" in self.format) + digits


Values = Mapping[str, str | Number]
"""The variables that are defined at some point of a check file."""


class Numeric(NamedTuple):
    """What stands between the brackets."""

    format: str
    defines: str
    expression: str

    @staticmethod
    @lru_cache(1 << 12)
    def parse(written: str) -> "Numeric":
        found = _PARTS.fullmatch(written)
        assert found
        return Numeric(found[1] or "", found[2] or "", found[3].strip())

    @property
    def uses(self) -> list[str]:
        return re.findall(r"(?<![\w@])\$?[A-Za-z_]\w*+(?!\()", self.expression)

    @property
    def regex(self) -> str:
        """What it matches if it has no expression."""
        letter, precision = _letter(self.format), _precision(self.format)
        lead = "-?" if letter == "d" else "0x" if "#" in self.format else ""
        digits = _DIGITS[letter]
        if not precision:
            return f"{lead}[{digits}]+"
        # Zeros pad a number to its precision, and no further.
        return f"{lead}([1{digits[1:]}][{digits}]*)?[{digits}]{{{precision}}}"

    def read(self, text: str) -> Number:
        return Number(int(text, 16 if _letter(self.format) in "xX" else 10), self.format)

    def evaluate(self, values: Values, line: int) -> Number | None:
        """None if a variable is undefined or the expression is malformed."""
        tokens = _TOKEN.findall(self.expression)[::-1]
        try:
            number = _sum(tokens, values, line)
        except (LookupError, ValueError, ZeroDivisionError):
            return None
        return None if tokens else Number(number.value, self.format or number.format)


def given_values(definitions: Iterable[str]) -> Values:
    """The variables that these values of `-D` define."""
    values: dict[str, str | Number] = {}
    for definition in definitions:
        name, _, text = definition.partition("=")
        if not name.startswith("#"):
            values[name] = text
        elif number := (numeric := Numeric.parse(f"[[{name}:{text}]]")).evaluate(values, 0):
            values[numeric.defines] = number
    return values


def _precision(format: str) -> int:
    return int(format.strip("#.udxX") or 0)


def _letter(format: str) -> str:
    return format[-1] if format[-1:].isalpha() else "u"


def _sum(tokens: list[str], values: Values, line: int) -> Number:
    """Takes what it reads off the end of `tokens`."""
    total = _operand(tokens, values, line)
    while tokens and tokens[-1] in ("+", "-"):
        sign = int(tokens.pop() + "1")
        term = _operand(tokens, values, line)
        total = Number(total.value + sign * term.value, total.format or term.format)
    return total


def _operand(tokens: list[str], values: Values, line: int) -> Number:
    token = tokens.pop()
    if token == "@LINE":
        return Number(line)
    if token == "-":
        return Number(-_operand(tokens, values, line).value)
    if token[0].isdigit():
        return Number(int(token, 16 if token.startswith("0x") else 10))
    if token == "(":
        inner = _sum(tokens, values, line)
        tokens.pop()
        return inner
    if tokens[-1:] == ["("]:
        tokens.pop()
        left = _sum(tokens, values, line)
        tokens.pop()
        right = _sum(tokens, values, line)
        tokens.pop()
        return Number(_FUNCTIONS[token](left.value, right.value), left.format or right.format)
    value = values[token]
    if not isinstance(value, Number):
        raise ValueError(token)
    return value

"""Draws the numbers that tend to find bugs."""

import math
from collections.abc import Iterable
from random import Random

from checkgen.behaviour.ir.formats import FORMATS, Format
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import signed

_PLAIN_FLOATS = (1.0, 2.0, 0.5, 3.0, 1.5, 2.5, 0.1, 7.0, 255.0, 256.0, 2.0**31, 2.0**32, 2.0**63)


class Numbers:
    def __init__(self, literals: Iterable[tuple[Type, int]]) -> None:
        """`literals` are the constants in the code."""
        integers, floats = {0: None, 1: None}, {1.0: None}
        for type_, value in literals:
            if type_.kind == "int":
                integers[signed(value, type_.bits)] = None
                integers[value] = None
            elif math.isfinite(number := FORMATS[type_.name].decode(value)):
                floats[number] = None
                integers[int(number)] = None
        self._integers, self._floats = list(integers), list(floats)

    def integer(self, random: Random, bits: int, earlier: list[int]) -> int:
        """`earlier` are the input's other numbers, since bugs hide where two are related."""
        draw = random.random

        def among(numbers: list[int] | tuple[int, ...]) -> int:
            return numbers[int(draw() * len(numbers))]

        kind, nudge, top = draw(), among((0, 0, 0, 1, -1)), 1 << (bits - 1)
        if bits <= 2:
            number = random.getrandbits(bits)
        elif kind < 0.17:
            number = among((0, 0, 1, -1, -1, 2, top, top - 1, top + 1, -2))
        elif kind < 0.37:
            number = among(self._integers) + nudge
        elif kind < 0.50:
            a, b = (
                among(self._integers),
                among(earlier if earlier and draw() < 0.4 else self._integers),
            )
            shift = b % bits
            related = (-a, ~a, a + b, a - b, a ^ b, a | b, a * b, a // (b or 1), top - a)
            number = among((*related, a << shift, a >> shift, 1 << shift, top >> shift)) + nudge
        elif kind < 0.62 and earlier:
            other = among(earlier)
            number = among((other, other, other, -other, ~other)) + nudge
        elif kind < 0.74:
            number = int(draw() * among((4, 8, bits + 2)))
        elif kind < 0.84:
            number = (among((1, 1, -1)) << int(draw() * bits)) + nudge
        elif kind < 0.90:
            number = among((1, -1)) * random.getrandbits(1 + int(draw() * bits))
        else:
            number = random.getrandbits(bits)
        return number % (1 << bits)

    def floating(self, random: Random, form: Format, earlier: list[int]) -> int:
        kind = random.random()
        if kind < 0.35:
            normal, infinity = form.smallest_normal, form.infinity
            nans = (infinity | form.quiet, infinity | form.quiet, infinity | 1)
            value = random.choice(
                (0, 0, 0, 1, normal - 1, normal, infinity - 1, infinity, infinity, *nans)
            )
        elif kind < 0.50:
            value = form.encode(random.choice(self._floats)) + random.choice((0, 0, 1, -1))
        elif kind < 0.60 and earlier:
            value = random.choice(earlier)
        elif kind < 0.78:
            value = form.encode(random.choice(_PLAIN_FLOATS))
        elif kind < 0.90:
            value = form.encode(random.uniform(0, 10))
        else:
            value = random.getrandbits(form.bits)
        return (value ^ (form.sign if random.random() < 0.4 else 0)) % (1 << form.bits)

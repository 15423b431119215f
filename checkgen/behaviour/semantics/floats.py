"""Floating-point arithmetic, before it is rounded to a format.

Python's `float` has more than twice the digits of the narrower formats, so a sum, product,
quotient or root that is rounded twice is still rounded right. The rest is computed exactly.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction

from checkgen.behaviour.ir.formats import Number
from checkgen.behaviour.ir.tokens import names


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def fused(a: float, b: float, c: float) -> Number:
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    return Fraction(a) * Fraction(b) + Fraction(c) or a * b + c


def _scale(a: float, exponent: int) -> Number:
    if not a or not math.isfinite(a):
        return a
    return Fraction(a) * Fraction(2) ** max(-2200, min(exponent, 2200))


def _to_integral(rounding: Callable[[float], int]) -> Callable[[float], float]:
    return lambda a: math.copysign(rounding(a), a) if math.isfinite(a) else a


def _ordered(a: float) -> tuple[float, float]:
    """Puts -0.0 below 0.0."""
    return a, math.copysign(1, a)


def _extreme(choose: Callable[..., float], *, nan_wins: bool) -> Callable[[float, float], float]:
    def compute(a: float, b: float) -> float:
        if math.isnan(a) or math.isnan(b):
            return math.nan if nan_wins else b if math.isnan(a) else a
        return choose(a, b, key=_ordered)

    return compute


ARITHMETIC: dict[str, Callable[..., Number]] = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fdiv": _divide,
    "frem": lambda a, b: math.fmod(a, b) if b and math.isfinite(a) else math.nan,
    "fpext": float,
    "fptrunc": float,
    "canonicalize": float,
    "sqrt": lambda a: math.sqrt(a) if a >= 0 else math.nan,
    "fma": fused,
    "fmuladd": fused,
    "ldexp": _scale,
    "floor": _to_integral(math.floor),
    "ceil": _to_integral(math.ceil),
    "trunc": _to_integral(math.trunc),
    "rint": _to_integral(round),
    "nearbyint": _to_integral(round),
    "roundeven": _to_integral(round),
    "round": _to_integral(lambda a: math.floor(abs(Fraction(a)) + Fraction(1, 2))),
    "minnum": _extreme(min, nan_wins=False),
    "maxnum": _extreme(max, nan_wins=False),
    "minimumnum": _extreme(min, nan_wins=False),
    "maximumnum": _extreme(max, nan_wins=False),
    "minimum": _extreme(min, nan_wins=True),
    "maximum": _extreme(max, nan_wins=True),
}


def _approximation(function: Callable[..., float]) -> Callable[..., float]:
    def compute(*operands: float) -> float:
        try:
            return function(*operands)
        except OverflowError:
            return math.inf
        except ValueError:
            return math.nan

    return compute


_APPROXIMATED = names(
    """
    sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 log log2 log10 pow
    """
)
APPROXIMATE = {name: _approximation(getattr(math, name)) for name in sorted(_APPROXIMATED)}
"""Libraries differ in these results, so each is only one that is allowed."""

_RELATIONS = {"eq": "=", "gt": ">", "ge": ">=", "lt": "<", "le": "<=", "ne": "<>"}


def relations(predicate: str) -> str:
    """Those for which an `fcmp` holds: less, equal, greater, and `?` for unordered."""
    whole = {"false": "", "true": "<=>?", "ord": "<=>", "uno": "?"}
    if predicate in whole:
        return whole[predicate]
    return _RELATIONS[predicate[1:]] + ("?" if predicate[0] == "u" else "")


def relation(a: float, b: float) -> str:
    return "<" if a < b else ">" if a > b else "=" if a == b else "?"

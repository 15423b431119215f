"""PTX's instructions on floating point, and its conversions."""

import math
from collections.abc import Callable, Set
from fractions import Fraction
from functools import partial

from checkgen.behaviour.ir.formats import Number
from checkgen.behaviour.ptx.types import Operation, PtxType
from checkgen.behaviour.semantics import floats, integers

_AS_IN_IR = {
    "add": "fadd", "sub": "fsub", "mul": "fmul", "div": "fdiv", "fma": "fma", "mad": "fma",
    "sqrt": "sqrt", "min": "minnum", "max": "maxnum",
    "sin": "sin", "cos": "cos", "tanh": "tanh", "ex2": "exp2", "lg2": "log2",
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., Number]] = {**floats.ARITHMETIC, **floats.APPROXIMATE}
_TO_INTEGRAL = {"rni": "roundeven", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}
_MODELLED = {"rn", "ftz", "sat", "relu", "NaN", "approx", "full", "noftz"}
INEXACT = {"approx", "full"}
"""With these, the result is only one of those that a GPU may give."""


def operation(opcode: str, modifiers: Set[str], type_: PtxType) -> Operation | None:
    """`modifiers` leave out the type. None for what is not modelled."""
    form = type_.format
    match opcode:
        case _ if not modifiers <= _MODELLED:
            return None
        case "neg":
            return type_.each_lane(lambda a: _flushed(a, modifiers, type_) ^ form.sign)
        case "abs":
            return type_.each_lane(lambda a: _flushed(a, modifiers, type_) & ~form.sign)
        case "copysign":
            return lambda sign, a: sign & form.sign | a & ~form.sign
        case "rcp":
            return _rounded(lambda a: _FUNCTIONS["fdiv"](1.0, a), modifiers, type_)
        case "min" | "max" if "NaN" in modifiers:
            return _rounded(_FUNCTIONS[f"{opcode}imum"], modifiers, type_)
        case _ if opcode in _AS_IN_IR:
            return _rounded(_FUNCTIONS[_AS_IN_IR[opcode]], modifiers, type_)
    return None


def comparison(relation: str, modifiers: Set[str], type_: PtxType) -> Operation:
    ordering = "u" if relation.endswith("u") else "o"
    predicate = {"num": "ord", "nan": "uno"}.get(relation, ordering + relation[:2])
    holds, decode = floats.relations(predicate), _decoder(modifiers, type_)
    return lambda a, b: int(floats.relation(decode(a), decode(b)) in holds)


def conversion(modifiers: Set[str], new: PtxType, old: PtxType) -> Operation | None:
    rounding = next((_TO_INTEGRAL[word] for word in modifiers if word in _TO_INTEGRAL), "fpext")
    if old.lanes > 1 or not modifiers <= {*_MODELLED, *_TO_INTEGRAL}:
        return None
    if not (old.is_float or new.is_float):
        fit = partial(_clamped, type_=new) if "sat" in modifiers else new.number
        return lambda a: fit(old.number(a))
    if not old.is_float:
        return lambda a: _encoded(Fraction(old.number(a)), modifiers, new)
    decode, to_integral = _decoder(modifiers, old), _FUNCTIONS[rounding]
    if not new.is_float:
        return lambda a: _saturated(float(to_integral(decode(a))), new)

    def lane(a: int) -> int:
        return _encoded(to_integral(decode(a)), modifiers, new)

    return lane if new.lanes == 1 else lambda high, low: lane(high) << new.bits | lane(low)


def _saturated(number: float, type_: PtxType) -> int:
    whole = 0 if math.isnan(number) else int(max(min(number, 2.0**65), -(2.0**65)))
    return _clamped(whole, type_)


def _clamped(whole: int, type_: PtxType) -> int:
    return type_.number(integers.clamp(whole, type_.bits, type_.kind == "s"))


def _rounded(exact: Callable[..., Number], modifiers: Set[str], type_: PtxType) -> Operation:
    decode = _decoder(modifiers, type_)
    return type_.each_lane(lambda *bits: _encoded(exact(*map(decode, bits)), modifiers, type_))


def _decoder(modifiers: Set[str], type_: PtxType) -> Callable[[int], float]:
    return lambda bits: type_.format.decode(_flushed(bits & type_.mask, modifiers, type_))


def _encoded(number: Number, modifiers: Set[str], type_: PtxType) -> int:
    if "sat" in modifiers:
        number = min(number, 1.0) if number > 0 else 0.0
    if "relu" in modifiers and number <= 0:
        number = 0.0
    return _flushed(int(type_.format.encode(number)), modifiers, type_)


def _flushed(bits: int, modifiers: Set[str], type_: PtxType) -> int:
    flushes = "ftz" in modifiers and type_.bits < 64 and type_.format.is_subnormal(bits)
    return bits & type_.format.sign if flushes else bits

"""Floating-point instructions and intrinsics, with their fast-math flags."""

import math
from collections.abc import Sequence, Set
from fractions import Fraction

from checkgen.behaviour.evaluator.lanes import lanewise
from checkgen.behaviour.evaluator.state import Context, State, Step
from checkgen.behaviour.ir.formats import Format, format_of
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import POISON, SOME, AnyNan, Value, signed
from checkgen.behaviour.semantics import floats, integers

_STEPS_FOR_FRACTIONS = 4
_REWRITES = frozenset({"fast", "reassoc", "arcp", "contract", "afn"})
_SIGN_OPERATIONS = frozenset({"fneg", "fabs", "copysign"})
_TO_INTEGER = frozenset({"fptosi", "fptoui", "fptosi.sat", "fptoui.sat"})
NAMES = frozenset(
    {
        *floats.ARITHMETIC,
        *floats.APPROXIMATE,
        *_SIGN_OPERATIONS,
        *_TO_INTEGER,
        "sitofp",
        "uitofp",
        "is.fpclass",
    }
)


def operation(
    name: str, types: Sequence[Type], result: Type, flags: Set[str], context: Context
) -> Step:
    """`name` is one of `NAMES`, or the predicate of an `fcmp`."""
    operands, lane = [type_.scalar for type_ in types], result.scalar
    if name in floats.ARITHMETIC:
        step = _arithmetic(name, operands, lane, context)
    elif name in floats.APPROXIMATE:
        step = _approximation(name, format_of(lane))
    elif name in _SIGN_OPERATIONS:
        step = _sign_operation(name, format_of(lane))
    elif name in _TO_INTEGER:
        step = _to_integer(name, format_of(operands[0]), lane.bits)
    elif name in ("sitofp", "uitofp"):
        step = _from_integer(name, operands[0].bits, format_of(lane), flags)
    elif name == "is.fpclass":
        step = _class_test(format_of(operands[0]))
    else:
        step = _comparison(name, operands[0], context)
    may_poison = bool(flags & {"fast", "nnan", "ninf", "nneg"}) or name in ("fptosi", "fptoui")
    step = with_flags(step, operands, lane, flags, rewrites=True)
    return lanewise(step, types, context, may_poison=may_poison)


def with_flags(
    step: Step, types: Sequence[Type], result: Type, flags: Set[str], *, rewrites: bool
) -> Step:
    """Applies fast-math flags to a step on scalars."""
    nnan, ninf, nsz = (flag in flags or "fast" in flags for flag in ("nnan", "ninf", "nsz"))
    rewrites = rewrites and bool(flags & _REWRITES) and result.kind == "float"
    if not (nnan or ninf or nsz or rewrites):
        return step
    formats = [format_of(type_) if type_.kind == "float" else None for type_ in (*types, result)]

    def is_ruled_out(value: Value, form: Format | None) -> bool:
        if form is None or not isinstance(value, int):
            return value is SOME and (nnan or ninf)
        return (nnan and form.is_nan(value)) or (ninf and value & ~form.sign == form.infinity)

    def with_any_sign(state: State, value: Value, form: Format | None) -> Value:
        if form and value in (0, form.sign):
            return state.choices.one_of(value, value ^ form.sign)
        return value

    def compute(state: State, *operands: Value) -> Value:
        if any(map(is_ruled_out, operands, formats)):
            return POISON
        if nsz and state.choices.is_source:
            operands = tuple(map(with_any_sign, [state] * len(operands), operands, formats))
        value = step(state, *operands)
        if rewrites and value is not POISON:
            value = state.choices.such_as(value)
        if is_ruled_out(value, formats[-1]):
            return POISON
        return with_any_sign(state, value, formats[-1]) if nsz else value

    return compute


def _denormal_modes(type_: Type, context: Context) -> list[str]:
    """For results, then for operands if that differs."""
    attributes = context.attributes
    if "denormal_fpenv" in attributes:
        return ["unknown"]
    stated = attributes.get("denormal-fp-math-f32") if type_.name == "float" else None
    return (stated or attributes.get("denormal-fp-math") or ("ieee",))[0].split(",")


def _arithmetic(name: str, types: Sequence[Type], result: Type, context: Context) -> Step:
    exact, form = floats.ARITHMETIC[name], format_of(result)
    first = format_of(types[0])
    may_flush = any(set(_denormal_modes(type_, context)) != {"ieee"} for type_ in (*types, result))

    def plain(state: State, *operands: int) -> Value:
        return form.encode(exact(*map(first.decode, operands)))

    def fractional(state: State, *operands: int) -> Value:
        state.spend(_STEPS_FOR_FRACTIONS)
        return plain(state, *operands)

    def scaled(state: State, a: int, exponent: int) -> Value:
        state.spend(_STEPS_FOR_FRACTIONS)
        return form.encode(exact(form.decode(a), signed(exponent, types[1].bits)))

    def maybe_fused(state: State, a: int, b: int, c: int) -> Value:
        product = form.decode(form.encode(form.decode(a) * form.decode(b)))
        fused, apart = fractional(state, a, b, c), form.encode(product + form.decode(c))
        return fused if fused == apart else state.choices.one_of(fused, apart)

    def extreme(state: State, a: int, b: int) -> Value:
        if not state.choices.is_source:
            return plain(state, a, b)
        # Releases of LLVM differ on these two points, so the source allows either.
        if form.is_signalling(a) or form.is_signalling(b):
            return state.choices.one_of(plain(state, a, b), form.nan)
        if a ^ b == form.sign and a in (0, form.sign):
            return state.choices.one_of(a, b)
        return plain(state, a, b)

    special: dict[str, Step] = {
        "fma": fractional,
        "ldexp": scaled,
        "fmuladd": maybe_fused,
        "minnum": extreme,
        "maxnum": extreme,
    }
    step = special.get(name, plain)

    def flushing(state: State, *operands: int) -> Value:
        value = step(state, *operands)
        if form.is_subnormal(value) or any(map(first.is_subnormal, operands)):
            state.opaque = "denormal-fp-math"
            return state.choices.such_as(value)
        return value

    return flushing if may_flush else step


def _approximation(name: str, form: Format) -> Step:
    function = floats.APPROXIMATE[name]
    return lambda state, *operands: state.choices.such_as(
        form.encode(function(*map(form.decode, operands)))
    )


def _sign_operation(name: str, form: Format) -> Step:
    def compute(state: State, a: int, b: int = 0) -> Value:
        sign = ~a if name == "fneg" else state.choices.bits_of(b)
        if sign is SOME:
            return SOME
        value = a & ~form.sign | sign & form.sign
        if type(a) is AnyNan:
            state.choices.left_open = True
            return AnyNan(value)
        return value

    return compute


def _comparison(predicate: str, type_: Type, context: Context) -> Step:
    form, holds = format_of(type_), floats.relations(predicate)
    mode = _denormal_modes(type_, context)[-1]

    def compute(state: State, a: int, b: int) -> Value:
        if mode != "ieee" and (form.is_subnormal(a) or form.is_subnormal(b)):
            state.world.consulted = True
            if mode == "unknown":
                state.opaque = "denormal_fpenv"
            if mode != "dynamic" or state.world.seed % 2:
                a, b = (0 if form.is_subnormal(value) else value for value in (a, b))
        return int(floats.relation(form.decode(a), form.decode(b)) in holds)

    return compute


def _class_test(form: Format) -> Step:
    def compute(state: State, a: int, classes: int) -> Value:
        found = int(bool(form.class_bit(a) & classes))
        tells_nans_apart = classes & 3 in (1, 2)
        return state.choices.such_as(found) if type(a) is AnyNan and tells_nans_apart else found

    return compute


def _to_integer(name: str, form: Format, bits: int) -> Step:
    is_signed, saturates = name.startswith("fptosi"), name.endswith(".sat")

    def compute(state: State, a: int) -> Value:
        number = form.decode(a)
        if math.isnan(number):
            return 0 if saturates else POISON
        whole = int(number) if math.isfinite(number) else int(math.copysign(1, number)) << bits
        if saturates:
            return integers.clamp(whole, bits, is_signed)
        fits = integers.fits_signed(whole, bits) if is_signed else not whole >> bits
        return whole % (1 << bits) if fits else POISON

    return compute


def _from_integer(name: str, bits: int, form: Format, flags: Set[str]) -> Step:
    def compute(state: State, a: int) -> Value:
        if "nneg" in flags and a >> (bits - 1):
            return POISON
        return form.encode(Fraction(signed(a, bits) if name == "sitofp" else a))

    return compute

"""The routines that a back end calls in place of an instruction, as IR for the evaluator."""

import re
from collections.abc import Sequence

from checkgen.behaviour.evaluator import floating
from checkgen.behaviour.evaluator.state import State
from checkgen.behaviour.ir.formats import format_of
from checkgen.behaviour.ir.syntax import Function
from checkgen.behaviour.ir.values import AnyNan, Value

_MODES = {
    "hf": "half", "bf": "bfloat", "sf": "float", "df": "double", "si": "i32", "di": "i64",
    "ti": "i128",
}  # fmt: skip
_INTEGER_OPERATIONS = {
    "mul": "mul", "div": "sdiv", "mod": "srem", "udiv": "udiv", "umod": "urem", "ashl": "shl",
    "lshr": "lshr", "ashr": "ashr",
}  # fmt: skip
_CASTS = {
    "extend": "fpext", "trunc": "fptrunc", "fix": "fptosi", "fixuns": "fptoui", "float": "sitofp",
    "floatun": "uitofp",
}  # fmt: skip
_UPDATES = {"swp": "xchg", "ldadd": "add", "ldclr": "and", "ldeor": "xor", "ldset": "or"}
_INTRINSICS = {"fmin": "minnum", "fmax": "maxnum", "fminimum_num": "minimumnum"} | {
    "fminimum": "minimum", "fmaximum": "maximum", "fmaximum_num": "maximumnum",
}  # fmt: skip
_MODE = "|".join(_MODES)


def call(state: State, symbol: str, routine: Function, arguments: Sequence[Value]) -> Value:
    result = state.call(state, routine, arguments)
    if type(result) is AnyNan and symbol.startswith(("__extend", "__trunc")):
        # These keep a NaN's sign and payload, which code that only moves a value relies on.
        form, given = format_of(routine.type), format_of(routine.parameters[0].type)
        return form.nan_like(arguments[0], given) | form.quiet
    return result


def definition(symbol: str, word: str) -> str | None:
    """Of `@routine`. `word` is the integer type of a pointer's size."""
    return (
        _arithmetic(symbol, word) or _math(symbol) or _memory(symbol, word) or _atomic(symbol, word)
    )


def _define(result: str, parameters: list[str], *body: str) -> str:
    """The parameters are `%a`, `%b` and so on. The last line computes the result."""
    listed = ", ".join(
        f"{type_} %{name}" for type_, name in zip(parameters, "abcdef", strict=False)
    )
    # RV64 keeps even an unsigned `int` extended by its sign.
    extension = {"i32": "signext", "i1": "zeroext"}.get(result, "")
    last = f"{body[-1]}\nret void" if result == "void" else f"%r = {body[-1]}\nret {result} %r"
    return "\n".join([f"define {extension} {result} @routine({listed}) {{", *body[:-1], last, "}"])


def _forward(callee: str, result: str, parameters: list[str]) -> str:
    listed = ", ".join(
        f"{type_} %{name}" for type_, name in zip(parameters, "abcdef", strict=False)
    )
    return _define(result, parameters, f"call {result} @{callee}({listed})")


def _arithmetic(symbol: str, word: str) -> str | None:
    found = re.fullmatch(rf"__([a-z]+?)({_MODE})({_MODE})?[23]?", symbol)
    if not found:
        return None
    name, type_, other = found[1], _MODES[found[2]], _MODES.get(found[3] or "")
    is_integer = type_[0] == "i"
    match name:
        case _ if other:
            cast = _CASTS.get(name)
            return cast and _define(other, [type_], f"{cast} {type_} %a to {other}")
        case "ashl" | "lshr" | "ashr":
            shift = f"{_INTEGER_OPERATIONS[name]} {type_} %a, %wide"
            return _define(type_, [type_, "i32"], f"%wide = zext i32 %b to {type_}", shift)
        case _ if is_integer and name in _INTEGER_OPERATIONS:
            return _define(type_, [type_] * 2, f"{_INTEGER_OPERATIONS[name]} {type_} %a, %b")
        case "add" | "sub" | "mul" | "div" if not is_integer:
            return _define(type_, [type_] * 2, f"f{name} {type_} %a, %b")
        case "unord":
            return _define(
                word, [type_] * 2, f"%u = fcmp uno {type_} %a, %b", f"zext i1 %u to {word}"
            )
        case "eq" | "ne" | "lt" | "le" | "gt" | "ge":
            # The sign tells the order, and for a NaN makes the relation false.
            below, above = ("ult", "ogt") if name[0] == "g" else ("olt", "ugt")
            return _define(
                word,
                [type_] * 2,
                f"%below = fcmp {below} {type_} %a, %b\n%above = fcmp {above} {type_} %a, %b",
                f"%minus = sext i1 %below to {word}\n%plus = zext i1 %above to {word}",
                f"add {word} %minus, %plus",
            )
    return None


def _math(symbol: str) -> str | None:
    for type_, suffix, stem in (("double", "f64", symbol), ("float", "f32", symbol[:-1])):
        name = _INTRINSICS.get(stem, stem)
        if type_ == "float" and symbol[-1] != "f":
            continue
        if name == "fmod":
            return _define(type_, [type_] * 2, f"frem {type_} %a, %b")
        if name in floating.NAMES and name not in ("ldexp", "powi"):
            count = (
                3 if name == "fma" else 2 if re.match("m[ia][nx]|copysign|pow|atan2", name) else 1
            )
            return _forward(f"llvm.{name}.{suffix}", type_, [type_] * count)
    return None


def _memory(symbol: str, word: str) -> str | None:
    result = "getelementptr i8, ptr %a, i32 0"
    if symbol in ("memcpy", "memmove"):
        move = f"call void @llvm.memmove.p0.p0.{word}(ptr %a, ptr %b, {word} %c, i1 false)"
        return _define("ptr", ["ptr", "ptr", word], move, result)
    if symbol == "memset":
        fill = f"call void @llvm.memset.p0.{word}(ptr %a, i8 %b, {word} %c, i1 false)"
        return _define("ptr", ["ptr", "i8", word], fill, result)
    return None


def _atomic(symbol: str, word: str) -> str | None:
    if generic := re.fullmatch(r"__atomic_(load|store|exchange|compare_exchange)", symbol):
        result = "i1" if generic[1] == "compare_exchange" else "void"
        return _forward(symbol, result, [word, *["ptr"] * (2 + ("exchange" in symbol))])
    found = re.fullmatch(r"__(atomic|sync|aarch64)_([a-z_]+?)_?(1|2|4|8|16)(?:_[a-z_]+)?", symbol)
    if not found:
        return None
    family, name, type_ = found[1], found[2], f"i{8 * int(found[3])}"
    swapped = f"extractvalue {{{type_}, i1}} %pair, 0"
    match family, name:
        case "atomic", "load":
            return _forward(symbol, type_, ["ptr"])
        case "atomic", "compare_exchange":
            return _forward(symbol, "i1", ["ptr", "ptr", type_])
        case "atomic", _:
            return _forward(symbol, type_, ["ptr", type_])
        case "aarch64", "cas":
            exchange = f"%pair = cmpxchg ptr %c, {type_} %a, {type_} %b seq_cst seq_cst"
            return _define(type_, [type_, type_, "ptr"], exchange, swapped)
        case "aarch64", _ if name in _UPDATES:
            operand = f"%v = xor {type_} %a, {-1 if name == 'ldclr' else 0}"
            update = f"atomicrmw {_UPDATES[name]} ptr %b, {type_} %v seq_cst"
            return _define(type_, [type_, "ptr"], operand, update)
        case "sync", "val_compare_and_swap":
            exchange = f"%pair = cmpxchg ptr %a, {type_} %b, {type_} %c seq_cst seq_cst"
            return _define(type_, ["ptr", type_, type_], exchange, swapped)
        case "sync", _ if name.startswith(("fetch_and_", "lock_test")):
            operation = name.removeprefix("fetch_and_") if name[0] == "f" else "xchg"
            return _define(
                type_, ["ptr", type_], f"atomicrmw {operation} ptr %a, {type_} %b seq_cst"
            )
    return None

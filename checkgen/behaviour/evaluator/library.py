"""Functions that LLVM may know the meaning of, and so rewrite calls to."""

import re
from collections.abc import Iterator, Sequence
from itertools import count, islice

from checkgen.behaviour.evaluator import accesses, floating
from checkgen.behaviour.evaluator.accesses import concrete
from checkgen.behaviour.evaluator.state import Context, State, Step
from checkgen.behaviour.ir.syntax import Instruction
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import NULL, Pointer, Value

_MATH = (
    "a?(?:sin|cos|tan)h?|atan2|sincos|(?:sin|cos)pi|exp(?:2|10|m1)?|log(?:2|10|1p|b)?|ilogb|pow|"
    "sqrt|cbrt|hypot|erfc?|[lt]gamma|fabs|cabs|floor|ceil|trunc|l{0,2}(?:round|rint)|roundeven|"
    "nearbyint|copysign|fm(?:in|ax)(?:imum(?:_num)?)?|fmod|fma|fdim|remainder|remquo|ldexp|frexp|"
    "modf|scalbl?n|nan|next(?:after|toward)"
)
_FAMILIES = (
    rf"(?:{_MATH})[fl]?",
    r"(?:str|stp|mem|wcs|wmem)[a-z_0-9]+|b(?:cmp|copy|zero)",
    r"[a-z]*(?:printf|scanf)|f?(?:put|get)(?:s|c|char)(?:_unlocked)?",
    r"f(?:open|close|read|write|flush)(?:_unlocked)?|read|write|open|qsort|fork|exec[lv]\w*",
    r"[a-z_]*alloc[a-z]*|(?:vec_)?free|posix_memalign|abort|_?[eE]xit|atexit|(?:set|long)jmp",
    r"l{0,2}abs|f[fl]sl{0,2}|ato(?:f|i|ll?)|is(?:digit|ascii)|toascii|(?:hton|ntoh)[ls]",
    # The compiler's own, operators `new` and `delete`, and other languages' run-times.
    r"__.*|_Z(?:n[wa]|d[la]|St).*|\?\?[23].*|(?:llvm\.|objc_|omp_).*",
)
_KNOWN = re.compile("|".join(_FAMILIES))


def is_known_to_llvm(name: str) -> bool:
    return bool(_KNOWN.fullmatch(name))


def model(name: str, new: Instruction, types: Sequence[Type], context: Context) -> Step | None:
    """What C says that the function does, but for `errno`."""
    kinds = " ".join(type_.kind for type_ in (new.type, *types))
    match name, kinds:
        case ("memcpy" | "memmove", "ptr ptr ptr int") | ("memset", "ptr ptr int int"):
            return _transfer(name)
        case ("memcmp" | "bcmp" | "strncmp", "int ptr ptr int") | ("strcmp", "int ptr ptr"):
            return _comparison(name, new.type)
        case ("memchr", "ptr ptr int int") | ("strchr", "ptr ptr int"):
            return _search
        case "strlen", "int ptr":
            return lambda state, text: sum(1 for _ in _bytes(state, text)) - 1
        case "free", "void ptr":
            return _free
    if new.type.kind == "float" and set(types) == {new.type}:
        stem = name.removesuffix("f") if new.type.name == "float" else name
        stem = {"fmin": "minnum", "fmax": "maxnum", "fmod": "frem"}.get(stem, stem)
        if stem in floating.NAMES and is_known_to_llvm(name):
            return floating.operation(stem, types, new.type, frozenset(), context)
    return None


def _bytes(state: State, start: Value, size: Value = None) -> Iterator[int]:
    """`size` bytes, or a string with its terminator."""
    concrete(start, "reads from")
    for offset in count() if size is None else range(concrete(size, "has a length of")):
        state.spend(2)
        [byte] = state.memory.read(Pointer(start.address + offset, start.allocation), 1)
        yield concrete(byte, "compares")
        if size is None and not byte:
            return


def _transfer(name: str) -> Step:
    step = accesses.transfer(name)

    def compute(state: State, to: Value, source: Value, size: Value) -> Value:
        step(state, to, source & 0xFF if type(source) is int else source, size, 0)
        return to

    return compute


def _comparison(name: str, result: Type) -> Step:
    def compute(state: State, a: Value, b: Value, size: Value = None) -> Value:
        if name == "strncmp":
            limit = min(concrete(size, "has a length of"), 1 << 30)
            first, second = (list(islice(_bytes(state, text), limit)) for text in (a, b))
        else:
            first, second = (list(_bytes(state, text, size)) for text in (a, b))
        return (int(first > second) - (first < second)) & result.mask

    return compute


def _search(state: State, start: Value, wanted: Value, size: Value = None) -> Value:
    for offset, byte in enumerate(_bytes(state, start, size)):
        if byte == concrete(wanted, "compares") & 0xFF:
            return Pointer(start.address + offset, start.allocation)
    return NULL


def _free(state: State, pointer: Value) -> None:
    if allocation := concrete(pointer, "frees").allocation:
        state.spend(len(state.memory.written) // 8)
        state.memory.free(allocation)

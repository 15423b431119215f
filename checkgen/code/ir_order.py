"""What may change places in LLVM IR, and in the generic instructions of MIR."""

import re

from checkgen.code.instruction import Words
from checkgen.code.machine import Order

_PURE = Words(
    r"f?(?:add|sub|mul) fdiv frem fneg shl [al]shr and x?or [if]cmp select freeze getelementptr"
    r" (?:fp)?trunc (?:[sz]|fp)ext fpto[su]i [su]itofp ptrto(?:int|addr) inttoptr"
    r" (?:bit|addrspace)cast (?:extract|insert)(?:element|value) shufflevector"
)
_PURE_INTRINSIC = re.compile(
    r"@llvm\.(?:[su]m(?:in|ax)|abs|fabs|ct(?:pop|lz|tz)|bswap|bitreverse|fsh[lr]|fma|fmuladd|sqrt"
    r"|m(?:in|ax)(?:num|imum)|copysign|vscale|stepvector|[su]cmp|vector\.reduce\.\w+"
    r"|[su](?:add|sub|mul)\.(?:sat|with\.overflow))\."
)
_PURE_GENERIC = re.compile(
    r"G_(?:F?(?:ADD|SUB|MUL|CONSTANT)|[IF]CMP|AND|X?OR|SHL|[AL]SHR|(?:ANY|[SZ])EXT|SEXT_INREG|TRUNC"
    r"|[SU]M(?:IN|AX)|ABS|SELECT|PTR_ADD|BITCAST|PTRTOINT|INTTOPTR|IMPLICIT_DEF|BUILD_VECTOR"
    r"|(?:UN)?MERGE_VALUES|FRAME_INDEX|GLOBAL_VALUE)"
)
_SYMMETRIC = re.compile(r"%?_ = (?:f?add|f?mul|and|x?or|[if]cmp) ")
_INEQUALITY = re.compile(r"(?<= [suo])[lg](?=[te] )")


def order_of(opcode: str, text: str) -> Order:
    """A `phi` may pass only another, which is for the caller to see."""
    if opcode in _PURE or (opcode == "call" and _PURE_INTRINSIC.search(text)):
        return "free"
    if _PURE_GENERIC.fullmatch(opcode):
        return "fixed" if "$" in text else "free"  # A physical register is not in SSA form.
    if opcode in ("load", "store"):
        is_ordered = f"{opcode} volatile" in text or f"{opcode} atomic" in text
        return "barrier" if is_ordered else "load" if opcode == "load" else "store"
    if opcode in ("sdiv", "udiv", "srem", "urem"):
        return "load"  # It may trap, so it must stay behind a call that may not return.
    return "barrier" if opcode in ("call", "fence", "atomicrmw", "cmpxchg", "alloca") else "fixed"


def is_mirrored(old: str, new: str) -> bool:
    """Whether one line means what the other does once their two operands trade places."""
    turned = _INEQUALITY.sub(lambda found: "l" if found[0] == "g" else "g", old)
    return bool(_SYMMETRIC.match(old)) and turned == new

"""The types that a function takes and returns, read from the test's IR."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from checkgen.code.ir_types import TYPE, ValueType, value_type
from checkgen.testfile.languages.ir import IR_NAME, unquote

_UNREAD_TYPE = re.compile(
    r"[\[%*]|\b(?:inreg|target|x86_(?:fp80|mmx|amx)|ppc_fp128|wide_pointer)\b"
)
_WIDE_POINTER = re.compile(r"addrspace\((?:[7-9]|\d\d+)\)")
_CONVENTION = re.compile(
    r"(?<![%@\w.])(?:(?!ccc)\w*cc(?: ?\d+)?|(?:amdgpu|aarch64|riscv)_\w+|swift\w+|nest)\b"
)
_EXTENDED = re.compile(r"(?:sign|zero)ext (?:\w+ )*?i(?:1|8|16)\b")
_BRACKETED = re.compile(r"\([^()]*\)")
_DEFINITION = re.compile(rf"define ([^@]*)@({IR_NAME}) ?\((.*)")
_CALL = re.compile(rf"\b(?:call|invoke) ([^@]*?)([@%](?:{IR_NAME}))\((.*)")
_MEMORY_FUNCTION = re.compile(r"(?:__arm_sc_)?mem(?:cpy|move|set)")
OWN_CONVENTION = re.compile(
    r"OUTLINED_|chkstk|alloca|probestack|morestack|thunk|retpoline|__riscv_|san_check|mcount|fentry"
    r"|__arm_(?!sc_)|TLV|(?i:tls)"
)
"""Found in the names of helpers that a compiler calls in ways of its own."""
_ARITHMETIC_FUNCTION = re.compile(r"__(?:add|sub|mul|u?div|u?mod)([sdt])([if])3")
_ARGUMENT = re.compile(r"(?:<[^>]*>|[^,])+")
_DEEPEST = 4


class Signature(NamedTuple):
    convention: str = ""
    """Anything that changes which registers are used; empty for C's."""
    results: tuple[ValueType, ...] | None = None
    """None if they are not understood."""
    arguments: tuple[ValueType, ...] | None = None
    returns_in_memory: bool = False
    is_variadic: bool = False


def may_not_return(source: Sequence[str]) -> bool:
    return any(line.startswith("unreachable") for line in source)


def own_signature(source: Sequence[str]) -> Signature:
    last = next((n for n, line in enumerate(source) if line.endswith("{")), 0)
    found = _DEFINITION.match(" ".join(source[: last + 1]))
    return _signature(found[1], found[3]) if found else Signature()


class Callees:
    """What the function's IR calls."""

    def __init__(self, source: Sequence[str]) -> None:
        calls = [line for line in source[1:] if "call " in line or "invoke " in line]
        self.are_usual = not any(map(_CONVENTION.search, calls))
        self._by_name: dict[str, list[Signature]] = {}
        for found in map(_CALL.search, calls):
            name = "" if not found or found[2][0] == "%" else unquote(found[2][1:])
            signature = _signature(found[1], found[3]) if found else Signature()
            self._by_name.setdefault(name, []).append(signature)

    def named(self, symbol: str) -> list[Signature]:
        """The signatures with which a symbol may be called. Some platforms add an underscore."""
        symbol = symbol.partition("@")[0]
        names = (symbol, symbol.removeprefix("_")) if symbol else ()
        found = (self._by_name.get(name) or _library_function(name) for name in names)
        return next(filter(None, found), [Signature()])

    def in_register(self, has_library: bool) -> list[Signature]:
        """Those of a call through a register, which may also be one to a library function."""
        if has_library and "" not in self._by_name:
            return [Signature()]
        calls = (
            signatures for name, signatures in self._by_name.items() if not name.startswith("llvm.")
        )
        return [signature for signatures in calls for signature in signatures] or [Signature()]


def _library_function(name: str) -> list[Signature]:
    if _MEMORY_FUNCTION.fullmatch(name):
        return [Signature("", (), (ValueType("pointer", 64),) * 3)]
    if found := _ARITHMETIC_FUNCTION.fullmatch(name):
        value = ValueType("float" if found[2] == "f" else "integer", 32 << "sdt".index(found[1]))
        return [Signature("", (value,), (value, value))]
    return []


@lru_cache(1 << 10)
def _signature(head: str, rest: str) -> Signature:
    is_variadic = "..." in head
    head, rest = _EXTENDED.sub("i32", _flat(head)), _flat(rest)
    listed, closed, _ = rest.partition(")")
    convention = _CONVENTION.search(f"{head} {listed}")
    leading = [TYPE.match(argument.strip()) for argument in _ARGUMENT.findall(listed)]
    arguments = tuple(value_type(found) for found in leading if found)
    is_read = closed and all(leading) and not re.search(r"[(*]|wide_pointer| inreg", listed)
    return Signature(
        convention[0] if convention else "",
        None if _UNREAD_TYPE.search(head) else tuple(map(value_type, TYPE.finditer(head))),
        arguments if is_read else None,
        " sret" in listed,
        is_variadic,
    )


def _flat(text: str) -> str:
    """Without what attributes and constant expressions hold in parentheses."""
    text = _WIDE_POINTER.sub("wide_pointer", text)
    for _ in range(_DEEPEST):
        text = _BRACKETED.sub("", text)
    return text


def registers_for(value: ValueType, width: int) -> int:
    """How many integer registers hold a value at most, each lane in its own."""
    bits = width if value.kind == "pointer" else value.bits
    return -(-bits // width) * max(value.lanes, 1)

"""Spells values as IR does."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from checkgen.behaviour.ir.formats import FORMATS
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import AnyNan, Byte, Pointer, Special, Value, signed
from checkgen.behaviour.semantics.outcome import Event

_MOST_REPEATS = 4
_BRACKETS = {"vector": ("<", ">"), "array": ("[", "]"), "struct": ("{", "}")}


def spell(type_: Type, value: Value) -> str:
    if value is None:
        return ""
    if isinstance(value, Special):
        return value.value
    if isinstance(value, Pointer):
        return spell_pointer(value)
    if type_.is_compound:
        opening, closing = _BRACKETS[type_.kind]
        return opening + ", ".join(_without_repeats(map(spell, type_.parts, value))) + closing
    if type_.name in FORMATS:
        form = FORMATS[type_.name]
        if form.is_nan(value) and type(value) is not AnyNan:
            return f"nan(0x{value:X})"
        return repr(form.decode(value))
    if type_.bits == 1:
        return "true" if value else "false"
    return str(signed(value, type_.bits)) if type_.kind == "int" else f"0x{value:X}"


def _without_repeats(lanes: Iterable[str]) -> Iterator[str]:
    for lane, run in groupby(lanes):
        count = len(list(run))
        yield from [f"{lane} ({count} times)"] if count > _MOST_REPEATS else [lane] * count


def spell_typed(type_: Type, value: Value) -> str:
    return f"{type_.name} {spell(type_, value)}"


def spell_pointer(pointer: Pointer) -> str:
    if pointer.allocation is None:
        return f"0x{pointer.address:X}" if pointer.address else "null"
    offset = signed((pointer.address - pointer.allocation.address) % (1 << 64), 64)
    return f"{pointer.allocation.name}{offset:+}" if offset else pointer.allocation.name


def spell_bytes(data: Iterable[Byte]) -> str:
    return " ".join(byte.value if isinstance(byte, Special) else f"{byte:02X}" for byte in data)


def spell_event(event: Event) -> str:
    return f"{event.name}({', '.join(map(spell_typed, event.types, event.arguments))})"

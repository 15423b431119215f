"""Joins object files into one image, with the IR's globals where the evaluator has them.

LLVM's packages often lack a linker, and none would go on past one function's unknown symbol.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from checkgen.behaviour.cpu.relocations import Relocation, Site
from checkgen.behaviour.ir.layout import round_up

IMAGE_ADDRESS = 0x100_0000
_SLOT = 8
_TABLE = "_GLOBAL_OFFSET_TABLE_"


class Symbol(NamedTuple):
    name: str
    section: int | None
    """None if it is undefined."""
    offset: int = 0
    function_size: int = 0


class Fixup(NamedTuple):
    offset: int
    type: int
    symbol: Symbol
    addend: int


class Section(NamedTuple):
    data: bytes
    alignment: int
    fixups: Sequence[Fixup]
    is_code: bool


class ObjectFile(NamedTuple):
    machine: int
    """Its `e_machine`."""
    sections: Mapping[int, Section]
    """Only code and constants, since all variables are the evaluator's."""
    functions: Mapping[str, Symbol]

    def fixups_in(self, function: Symbol) -> Iterator[Fixup]:
        assert function.section is not None
        fixups = self.sections[function.section].fixups
        return (own for own in fixups if 0 <= own.offset - function.offset < function.function_size)

    def fixups_between_functions(self) -> Iterator[Fixup]:
        inside = {fixup for own in self.functions.values() for fixup in self.fixups_in(own)}
        code = (section for section in self.sections.values() if section.is_code)
        return (fixup for section in code for fixup in section.fixups if fixup not in inside)


class Image(NamedTuple):
    """It starts at `IMAGE_ADDRESS`."""

    machine: int
    data: bytes
    functions: Mapping[str, int]
    unresolved: frozenset[Fixup]


def link(
    objects: Sequence[ObjectFile], types: Mapping[int, Relocation], variables: Mapping[str, int]
) -> Image:
    data = bytearray()
    starts: list[dict[int | None, int]] = []
    for own in objects:
        starts.append({})
        for index, section in own.sections.items():
            data += bytes(round_up(len(data), section.alignment) - len(data))
            starts[-1][index] = IMAGE_ADDRESS + len(data)
            data += section.data
    data += bytes(round_up(len(data), _SLOT) - len(data))
    functions = {
        name: start[symbol.section] + symbol.offset
        for own, start in zip(objects, starts, strict=True)
        for name, symbol in own.functions.items()
    }
    linker = _Linker(data, types, variables, functions)
    unresolved = frozenset(
        fixup
        for own, start in zip(objects, starts, strict=True)
        for index, section in own.sections.items()
        for fixup in section.fixups
        if not linker.resolve(fixup, start[index] + fixup.offset, start)
    )
    return Image(objects[0].machine, bytes(data), functions, unresolved)


class _Linker:
    def __init__(
        self,
        data: bytearray,
        types: Mapping[int, Relocation],
        variables: Mapping[str, int],
        functions: Mapping[str, int],
    ) -> None:
        self._data, self._types, self._variables = data, types, variables
        self._table = IMAGE_ADDRESS + len(data)
        self._external = {**functions, _TABLE: self._table}
        self._slots: dict[int, int] = {}
        self._values: dict[int, int] = {}

    def resolve(self, fixup: Fixup, place: int, starts: Mapping[int | None, int]) -> bool:
        relocation, address = self._types.get(fixup.type), self._address(fixup.symbol, starts)
        if relocation and not relocation.size:
            return True
        if relocation is None or address is None:
            return False
        site = Site(address, fixup.addend, place, self._slot(address), self._table)
        value = self._values.get(address) if relocation.is_low_half else relocation.formula(site)
        if value is None or abs(value) >> relocation.reach - 1:
            return False
        self._values[place] = value
        bytes_ = slice(place - IMAGE_ADDRESS, place - IMAGE_ADDRESS + relocation.size)
        new = relocation.applied(value, int.from_bytes(self._data[bytes_], "little"))
        self._data[bytes_] = new.to_bytes(relocation.size, "little")
        return True

    def _address(self, symbol: Symbol, starts: Mapping[int | None, int]) -> int | None:
        if symbol.name in self._variables:
            return self._variables[symbol.name]
        if symbol.section is None:
            return self._external.get(symbol.name)
        return starts[symbol.section] + symbol.offset if symbol.section in starts else None

    def _slot(self, address: int) -> int:
        if address not in self._slots:
            self._slots[address] = IMAGE_ADDRESS + len(self._data)
            self._data += address.to_bytes(_SLOT, "little")
        return self._slots[address]

"""What each type of ELF relocation computes, and where it puts the bits."""

from collections.abc import Callable
from typing import NamedTuple


class Site(NamedTuple):
    """The S, A, P, G and GOT of the ABI documents."""

    symbol: int
    addend: int
    place: int
    slot: int
    table: int


Formula = Callable[[Site], int]
Field = tuple[int, int, int]
"""The lowest bit of the value, the number of bits, and the lowest bit in the instruction."""


class Relocation(NamedTuple):
    formula: Formula
    size: int
    fields: tuple[Field, ...] = ()
    """Empty if the value takes all the bytes."""
    reach: int = 64
    """The bits that the signed value must fit in."""
    rounds: bool = False
    """The bits above the lowest twelve make up for the sign of those."""
    adds: bool = False
    """To what is there."""
    is_low_half: bool = False
    """Its value is that of the relocation at its symbol."""

    def applied(self, value: int, old: int) -> int:
        if not self.fields:
            return (value + (old if self.adds else 0)) % (1 << 8 * self.size)
        for low, count, at in self.fields:
            bits, mask = value + 0x800 if self.rounds and low else value, (1 << count) - 1
            old = old & ~(mask << at) | (bits >> low & mask) << at
        return old


def _absolute(site: Site) -> int:
    return site.symbol + site.addend


def _relative(site: Site) -> int:
    return site.symbol + site.addend - site.place


def _slot(site: Site) -> int:
    return site.slot + site.addend


def _relative_slot(site: Site) -> int:
    return _slot(site) - site.place


def _page(formula: Formula) -> Formula:
    return lambda site: (formula(site) & ~0xFFF) - (site.place & ~0xFFF)


def _from_table(formula: Formula) -> Formula:
    return lambda site: formula(site) - site.table


def _to_table(site: Site) -> int:
    return site.table + site.addend - site.place


def _negated(site: Site) -> int:
    return -_absolute(site)


X86_64 = {
    1: Relocation(_absolute, 8),
    **dict.fromkeys((2, 4), Relocation(_relative, 4)),  # PC32, PLT32
    **dict.fromkeys((9, 41, 42), Relocation(_relative_slot, 4)),  # GOTPCREL and its kin
    **dict.fromkeys((10, 11), Relocation(_absolute, 4)),
    24: Relocation(_relative, 8),
    25: Relocation(_from_table(_absolute), 8),
    26: Relocation(_to_table, 4),
    27: Relocation(_from_table(_slot), 8),
    29: Relocation(_to_table, 8),
}
# The addend is what stands at the place.
I386 = {
    1: Relocation(_absolute, 4, adds=True),
    **dict.fromkeys((2, 4), Relocation(_relative, 4, adds=True)),
    **dict.fromkeys((3, 43), Relocation(_from_table(_slot), 4, adds=True)),  # GOT32, GOT32X
    9: Relocation(_from_table(_absolute), 4, adds=True),
    10: Relocation(_to_table, 4, adds=True),
}

_ADRP = ((12, 2, 29), (14, 19, 5))
_SCALED_OFFSETS = {277: 0, 278: 0, 284: 1, 285: 2, 286: 3, 299: 4}
_MOVES = {263: 0, 264: 0, 265: 16, 266: 16, 267: 32, 268: 32, 269: 48}
AARCH64 = {
    257: Relocation(_absolute, 8),
    258: Relocation(_absolute, 4),
    260: Relocation(_relative, 8),
    261: Relocation(_relative, 4),
    **{type_: Relocation(_absolute, 4, ((low, 16, 5),)) for type_, low in _MOVES.items()},
    **dict.fromkeys((273, 280), Relocation(_relative, 4, ((2, 19, 5),), 21)),  # LDR, B.cond
    274: Relocation(_relative, 4, ((0, 2, 29), (2, 19, 5)), 21),  # ADR
    275: Relocation(_page(_absolute), 4, _ADRP),
    **{t: Relocation(_absolute, 4, ((low, 12 - low, 10),)) for t, low in _SCALED_OFFSETS.items()},
    **dict.fromkeys((282, 283), Relocation(_relative, 4, ((2, 26, 0),), 28)),  # B, BL
    309: Relocation(_relative_slot, 4, ((2, 19, 5),), 21),
    311: Relocation(_page(_slot), 4, _ADRP),
    312: Relocation(_slot, 4, ((3, 9, 10),)),
}

_UPPER, _I_TYPE, _S_TYPE = ((12, 20, 12),), ((0, 12, 20),), ((0, 5, 7), (5, 7, 25))
_CALL = Relocation(_relative, 8, (*_UPPER, (0, 12, 52)), rounds=True)
RISCV = {
    1: Relocation(_absolute, 4),
    2: Relocation(_absolute, 8),
    16: Relocation(_relative, 4, ((1, 4, 8), (5, 6, 25), (11, 1, 7), (12, 1, 31)), 13),  # BRANCH
    17: Relocation(_relative, 4, ((1, 10, 21), (11, 1, 20), (12, 8, 12), (20, 1, 31)), 21),  # JAL
    **dict.fromkeys((18, 19), _CALL),
    20: Relocation(_relative_slot, 4, _UPPER, rounds=True),
    23: Relocation(_relative, 4, _UPPER, rounds=True),
    24: Relocation(_absolute, 4, _I_TYPE, is_low_half=True),
    25: Relocation(_absolute, 4, _S_TYPE, is_low_half=True),
    26: Relocation(_absolute, 4, _UPPER, rounds=True),
    27: Relocation(_absolute, 4, _I_TYPE),
    28: Relocation(_absolute, 4, _S_TYPE),
    35: Relocation(_absolute, 4, adds=True),
    39: Relocation(_negated, 4, adds=True),
    **dict.fromkeys((43, 51), Relocation(_absolute, 0)),  # ALIGN and RELAX only allow changes.
    57: Relocation(_relative, 4),
}

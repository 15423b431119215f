"""How many atomics a function has, of which form and how wide."""

import re
from collections import Counter
from collections.abc import Sequence
from math import prod
from typing import Literal, NamedTuple

from checkgen.atomics.classify import AtomicOperation, Lowering
from checkgen.code.atomic import IR_OPCODES
from checkgen.code.instruction import read_listing
from checkgen.code.ir_types import first_data_type, value_type
from checkgen.code.triples import SYNCHRONISATION

Form = Literal["native", "cas-loop", "libcall"]

_LIBCALL_BYTES = re.compile(r"__aarch64_[a-z]+(\d+)_|__.*_(\d+)$")
_WIDTHS = [width for target in SYNCHRONISATION for width in target.widths]


class Tally(NamedTuple):
    """The atomics of one form and width."""

    form: Form
    bits: int
    """0 where the instruction does not tell."""
    number: int


def tally(lowering: Lowering, lines: Sequence[str]) -> tuple[Tally, ...]:
    """`lines` are those that were classified."""
    atomics = [atomic for atomic in lowering.operations if atomic.instruction.role != "fence"]
    if any(atomic.retried for atomic in atomics):
        # The load that feeds a loop is a part of it.
        atomics = [atomic for atomic in atomics if atomic.instruction.role != "access"]
    counts = Counter((_form(atomic), _bits(atomic, lines)) for atomic in atomics)
    return tuple(Tally(form, bits, number) for (form, bits), number in sorted(counts.items()))


def _form(operation: AtomicOperation) -> Form:
    if operation.instruction.role == "libcall":
        return "libcall"
    return "cas-loop" if operation.retried else "native"


def _bits(operation: AtomicOperation, lines: Sequence[str]) -> int:
    name = operation.instruction.name
    if operation.instruction.role == "libcall":
        size = _LIBCALL_BYTES.match(name)
        return 8 * int(size[1] or size[2]) if size else 0
    # A prefix may stand on the line above its instruction.
    nearby = read_listing(lines[operation.row : operation.row + 2]).instructions
    text = next((line.code[line.code.index(name) :] for line in nearby if name in line.code), "")
    if name.startswith(IR_OPCODES):
        if not (found := first_data_type(text)):
            return 0
        value = value_type(found)
        return value.bits * max(value.lanes, 1)
    for pattern, bits in _WIDTHS:
        if found := re.match(pattern, text):
            return bits * prod(int(factor) for factor in found.groups() if factor)
    return 0

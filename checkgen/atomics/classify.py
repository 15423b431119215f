"""The lowering class of one function."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from checkgen.code import mir
from checkgen.code.atomic import Atomic
from checkgen.code.instruction import Instruction, Syntax, read_listing
from checkgen.code.triples import ATOMICS, CONTROL, SYNCHRONISATION

LoweringClass = Literal["native", "cas-loop", "mixed", "libcall", "non-atomic"]


class AtomicOperation(NamedTuple):
    instruction: Atomic
    row: int
    """The index of its line."""
    retried: bool = False
    """Whether it is a CAS on a control-flow cycle."""


class Lowering(NamedTuple):
    kind: LoweringClass
    operations: tuple[AtomicOperation, ...]
    """The atomic instructions, libcalls and fences, in the order of the text."""

    @property
    def atomics(self) -> tuple[str, ...]:
        """The names of the atomic instructions and libcalls."""
        return tuple(atomic.name for atomic, _, _ in self.operations if atomic.role != "fence")

    @property
    def fences(self) -> tuple[str, ...]:
        return tuple(atomic.spelling for atomic, _, _ in self.operations if atomic.role == "fence")


def classify(lines: Sequence[str], syntax: Syntax = "asm") -> Lowering:
    """Classify a function from its code, or from the patterns of its check lines.

    IR and PTX may be given as `asm`.
    """
    code, rows = read_listing(lines, syntax)
    graph = None
    operations: list[AtomicOperation] = []
    for node, (instruction, row) in enumerate(zip(code, rows, strict=True)):
        atomic = (
            mir.atomic_in(instruction) if syntax == "mir" else ATOMICS.in_code(instruction.code)
        )
        if atomic is None:
            continue
        if atomic.role == "cas" and _only_reads(code, node):
            operations.append(AtomicOperation(atomic._replace(role="access"), row))
        elif atomic.role == "cas":
            graph = graph or CONTROL.graph(code)
            operations.append(AtomicOperation(atomic, row, graph.on_cycle(node)))
        # A callee's address may be built in two halves, which both name it.
        elif not (atomic.role == "libcall" and "32@hi" in instruction.code):
            operations.append(AtomicOperation(atomic, row))
    return Lowering(_kind(operations), tuple(operations))


def is_atomic(line: str) -> bool:
    """Whether a line holds an atomic instruction or a call to an atomic library function."""
    found = ATOMICS.on_line(line)
    return found is not None and found.role != "fence"


def _only_reads(code: Sequence[Instruction], node: int) -> bool:
    return any(target.only_reads(code, node) for target in SYNCHRONISATION if target.only_reads)


def _kind(operations: Sequence[AtomicOperation]) -> LoweringClass:
    roles = {operation.instruction.role for operation in operations if not operation.retried}
    if "libcall" in roles:
        return "libcall"
    if any(operation.retried for operation in operations):
        # An atomic load that feeds the loop is a part of it, not another path.
        return "mixed" if roles & {"cas", "rmw"} else "cas-loop"
    return "native" if roles - {"fence"} else "non-atomic"

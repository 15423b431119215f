"""The lowering class of one function."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from checkgen.targets.atomics.bare import BareLine, bare_lines
from checkgen.targets.atomics.flow import FlowGraph
from checkgen.targets.atomics.instructions import Instruction, recognise_statement

LoweringClass = Literal["native", "cas-loop", "mixed", "libcall", "non-atomic"]


class AtomicOperation(NamedTuple):
    instruction: Instruction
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
        return tuple(each.name for each, _, _ in self.operations if each.role != "fence")

    @property
    def fences(self) -> tuple[str, ...]:
        return tuple(each.spelling for each, _, _ in self.operations if each.role == "fence")


def classify(lines: Sequence[str]) -> Lowering:
    """Classify a function from its assembly or IR, or from the patterns of its check lines."""
    statements = bare_lines(lines)
    graph = None
    operations: list[AtomicOperation] = []
    for node, (row, text, is_label) in enumerate(statements):
        instruction = None if is_label else recognise_statement(text)
        if instruction is None:
            continue
        if instruction.role == "cas" and _only_reads(statements, node):
            operations.append(AtomicOperation(instruction._replace(role="access"), row))
        elif instruction.role == "cas":
            graph = graph or FlowGraph(statements)
            operations.append(AtomicOperation(instruction, row, graph.on_cycle(node)))
        # AMDGPU builds a callee's address in two halves, and so names it twice.
        elif not (instruction.role == "libcall" and "32@hi" in text):
            operations.append(AtomicOperation(instruction, row))
    return Lowering(_kind(operations), tuple(operations))


def _only_reads(statements: Sequence[BareLine], node: int) -> bool:
    """NVPTX may load 128 bits with a CAS that stores the value which it compares with."""
    above = [each.text.partition(", ") for each in statements[max(node - 2, 0) : node]]
    targets, values = [each[0] for each in above], {each[2] for each in above}
    return targets == ["mov.b128 cmp", "mov.b128 swap"] and len(values) == 1


def _kind(operations: Sequence[AtomicOperation]) -> LoweringClass:
    roles = {each.instruction.role for each in operations if not each.retried}
    if "libcall" in roles:
        return "libcall"
    if any(each.retried for each in operations):
        # An atomic load that feeds the loop is a part of it, not another path.
        return "mixed" if roles & {"cas", "rmw"} else "cas-loop"
    return "native" if roles - {"fence"} else "non-atomic"

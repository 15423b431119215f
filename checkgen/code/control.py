"""Which instructions call, jump or return, and the flow graph that follows from that."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from checkgen.code.flow import FlowGraph
from checkgen.code.instruction import REMEMBERED_LINES, Instruction

SYMBOL = r"(?![.$]|LBB)[A-Za-z_].*"
"""An operand that is no local label."""

_IR_BLOCK = re.compile(r'\blabel %?([-\w.$]+|"[^"]*")')
_MIR_BLOCK = re.compile(r"%(bb\.\d+)")
_NUMBERED_LABEL = re.compile(r"(\d+)([bf])")
_GOES_ON_BELOW = ("switch", "invoke", "indirectbr", "callbr", "catchswitch")
"""Terminators of IR that may name their blocks on the following lines."""


class Branches(NamedTuple):
    """How a target transfers control. A pattern matches the opcode, and any operands it needs."""

    call: str = ""
    tail_call: str = ""
    end: str = ""
    """Control never goes on to the next instruction: a jump, a return or a trap."""
    indirect: str = ""
    """A jump that may go through a table."""
    address: str = ""
    """It names a label without going there."""
    amend: Callable[[Sequence[Instruction], list[list[int]]], None] | None = None
    """Corrects where each instruction may jump to, for what labels do not tell."""


IR_AND_MIR = Branches(
    call=r"call\w*|invoke|(?!ADJCALL)\w*CALL\w*|TCRETURN\w*",
    end=r"br|ret|unreachable|resume|catchret|cleanupret|G_BR|(?!\w*CBRANCH)\w*(?:RET|TAIL|BRANCH)\w*",
)


class Control:
    """Reads the control flow of code for any of some targets."""

    def __init__(self, targets: Iterable[Branches]) -> None:
        self._targets = (IR_AND_MIR, *targets)
        self.is_call = lru_cache(REMEMBERED_LINES)(self._is_call)

    def _is_call(self, instruction: Instruction) -> bool:
        return self._is("call", instruction) or self._is("tail_call", instruction)

    def falls_through(self, instruction: Instruction) -> bool:
        return instruction.is_predicated or not self._is("end", instruction)

    def ends_block(self, instruction: Instruction) -> bool:
        return instruction.opcode in _GOES_ON_BELOW or not self.falls_through(instruction)

    def graph(self, code: Sequence[Instruction]) -> FlowGraph:
        labels = {line.label: node for node, line in enumerate(code) if line.label}
        # Checks on IR call the block `atomicrmw.start` ATOMICRMW_START, and the block `3` TMP3.
        variables = {_as_variable(name): node for name, node in labels.items()}
        jumps = [list(self._jumps(code, node, labels, variables)) for node in range(len(code))]
        for target in self._targets:
            if target.amend:
                target.amend(code, jumps)
        falls_through = list(map(self.falls_through, code))
        # Tables lie outside the function: let them reach each block that nothing else does.
        if indirect := [node for node, line in enumerate(code) if self._is("indirect", line)]:
            reached = {0}.union(*FlowGraph(jumps, falls_through).successors)
            for node in indirect:
                jumps[node] += set(labels.values()) - reached
        return FlowGraph(jumps, falls_through)

    def _jumps(
        self,
        code: Sequence[Instruction],
        node: int,
        labels: dict[str, int],
        variables: dict[str, int],
    ) -> Iterator[int]:
        instruction = code[node]
        text = instruction.code
        if "label " in text:
            for name in _IR_BLOCK.findall(text):
                if (target := labels.get(name, variables.get(_as_variable(name)))) is not None:
                    yield target
            return
        if "%bb." in text and instruction.opcode and "PHI" not in instruction.opcode:
            yield from (labels[name] for name in _MIR_BLOCK.findall(text) if name in labels)
        name = text.rpartition(" ")[2].rpartition(",")[2]
        if name in labels:
            only_names_it = self._is("call", instruction) or self._is("address", instruction)
            # A number names a label only with `b` or `f`, and an IR value only after `label`.
            if not (name.isdigit() or " = " in text or only_names_it):
                yield labels[name]
        elif numbered := _NUMBERED_LABEL.fullmatch(name):
            nodes = range(node, -1, -1) if numbered[2] == "b" else range(node, len(code))
            yield from [other for other in nodes if code[other].label == numbered[1]][:1]

    def _is(self, sort: str, instruction: Instruction) -> bool:
        text = f"{instruction.opcode} {instruction.operand_text}".rstrip(" ")
        return bool(self._patterns[sort].match(text))

    @cached_property
    def _patterns(self) -> dict[str, re.Pattern[str]]:
        patterns = {}
        for sort in ("call", "tail_call", "end", "indirect", "address"):
            forms = any_of(getattr(target, sort) for target in self._targets)
            patterns[sort] = re.compile(rf"(?:{forms})(?= |$)", re.DOTALL)  # `.` matches a hole.
        return patterns


def any_of(patterns: Iterable[str]) -> str:
    """A pattern for what any of these match. An empty one matches nothing."""
    return "|".join(dict.fromkeys(filter(None, patterns))) or "(?!)"


def _as_variable(label: str) -> str:
    return re.sub(r"^(?:TMP|BB)(?=\d+$)", "", re.sub(r"\W", "_", label).upper())

"""The control-flow graph of one function, with a node for each statement."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from checkgen.targets.atomics.bare import BareLine

_IR_TARGET = re.compile(r'\blabel %?([-\w.$]+|"[^"]*")')
_LONG_BRANCH = re.compile(r"s_add\w+ .*\(([\w.$]+)-\.Lpost_getpc")
_NUMBERED_TARGET = re.compile(r"(\d+)([bf])")
_NOT_A_BRANCH = re.compile(r"(?:call\w*|blx?|bcl|[jb]al|brasl|adrp?|l?la|lea\w*|mov\w*|ldr\S*) ")
_INDIRECT = re.compile(r"(?:notrack )?jmp[lq]? \*|br x\d|bctr$|jr (?!\$?ra)|brx\.idx|tb[bh] ")
_NO_FALL_THROUGH = re.compile(
    r"(?:(?:notrack )?jmp[lq]?|(?:c\.)?jr?|b|b\.[wn]|ba|br|bx|bra(?:\.uni)?|brx\.idx|tb[bh]|tail"
    r"|ret[lq]?|reta[ab]|exit|trap|ud2|bctr|s_branch|s_endpgm|s_set_?pc_[bi]64|unreachable|resume)"
    r"(?: |$)|blr$|pop(?:\.w)? .*\bpc\}|mov pc,"
)
_WATERFALL_STEP = re.compile(r"s_xor_b(?:32|64) exec(?:_lo)?, exec")
_CONSTRUCTS = ("block", "loop", "try", "try_table")
_PADDING = ("s_wait", "s_nop", "s_delay")
_OTHER_ENDS = re.compile(
    r"switch|invoke|indirectbr|callbr|catch(?:ret|switch)|cleanupret|(?:e|m|s|i)ret[lq]?|unimp|brk|udf"
    r"|.*(?:RET|ENDPGM|TCRETURN|TAIL|BRANCH).*|G_BR|JMP_\d|t?2?B|PseudoBR|return|end_function|rts?"
)


def ends_block(opcode: str, text: str) -> bool:
    """Whether control never goes on to the next line, in assembly, IR or MIR."""
    line = text.rstrip(";").replace("{{[l|q]}}", "")
    return bool(_OTHER_ENDS.fullmatch(opcode) or _NO_FALL_THROUGH.match(line))


class FlowGraph:
    """Which statement can follow which."""

    def __init__(self, statements: Sequence[BareLine]) -> None:
        self._statements = statements
        self._labels = {each.text: node for node, each in enumerate(statements) if each.is_label}
        # Checks on IR call the block `atomicrmw.start` ATOMICRMW_START, and the block `3` TMP3.
        self._variables = {_as_variable(name): node for name, node in self._labels.items()}
        self.successors = [list(self._follow(node)) for node in range(len(statements))]
        self._connect_jump_tables()
        self._connect_structured_loops()
        self.predecessors: list[list[int]] = [[] for _ in statements]
        for node, targets in enumerate(self.successors):
            for target in targets:
                self.predecessors[target].append(node)

    def on_cycle(self, node: int) -> bool:
        component = self._components
        return any(component[each] == component[node] for each in self.successors[node])

    @cached_property
    def _components(self) -> dict[int, int]:
        """Each node's strongly connected component, by Kosaraju's two searches."""
        finished: list[int] = []
        seen: set[int] = set()
        pending = [(node, False) for node in range(len(self.successors))]
        while pending:
            node, leaving = pending.pop()
            if leaving:
                finished.append(node)
            elif node not in seen:
                seen.add(node)
                pending.append((node, True))
                pending += ((successor, False) for successor in self.successors[node])
        components: dict[int, int] = {}
        for root in reversed(finished):
            members = [root]
            while members:
                if (node := members.pop()) not in components:
                    components[node] = root
                    members += self.predecessors[node]
        return components

    def _follow(self, node: int) -> Iterator[int]:
        _, text, is_label = self._statements[node]
        if not is_label:
            yield from (each for each in self._targets(node) if not self._is_waterfall(each, node))
        if node + 1 < len(self._statements) and (is_label or not _NO_FALL_THROUGH.match(text)):
            yield node + 1

    def _targets(self, node: int) -> Iterator[int]:
        text = self._statements[node].text
        if "label " in text:
            for name in _IR_TARGET.findall(text):
                target = self._labels.get(name, self._variables.get(_as_variable(name)))
                if target is not None:
                    yield target
            return
        far = _LONG_BRANCH.match(text)
        name = far[1] if far else text.rpartition(" ")[2].rpartition(",")[2]
        if name in self._labels:
            # A number names a label only with `b` or `f`, and an IR value only after `label`.
            if not (name.isdigit() or " = " in text or _NOT_A_BRANCH.match(text)):
                yield self._labels[name]
        elif numbered := _NUMBERED_TARGET.fullmatch(name):
            nodes = (
                range(node, -1, -1) if numbered[2] == "b" else range(node, len(self._statements))
            )
            yield from [n for n in nodes if self._statements[n][1:] == (numbered[1], True)][:1]

    def _is_waterfall(self, head: int, branch: int) -> bool:
        """AMDGPU loops over the lanes' distinct buffer descriptors; each lane passes only once."""
        if head > branch or not self._statements[branch].text.startswith("s_cbranch_execnz"):
            return False
        body = [s.text for s in self._statements[head:branch] if not s.text.startswith(_PADDING)]
        return bool(body and _WATERFALL_STEP.match(body[-1])) and any(
            text.startswith("v_readfirstlane") for text in body
        )

    def _connect_structured_loops(self) -> None:
        """In WebAssembly, `br N` repeats the Nth construct around it, if that is a loop."""
        around: list[int] = []
        for node, (_, text, is_label) in enumerate(self._statements):
            mnemonic, _, operands = ("" if is_label else text).partition(" ")
            depth = operands.partition(",")[0]
            if mnemonic in _CONSTRUCTS:
                around.append(node)
            elif mnemonic.removeprefix("end_") in _CONSTRUCTS:
                del around[-1:]
            elif mnemonic in ("br", "br_if") and depth.isdigit() and int(depth) < len(around):
                start = around[-1 - int(depth)]
                is_loop = self._statements[start].text.startswith("loop")
                # Leaving a block is taken for going on, which reaches its end too.
                self.successors[node] += [
                    start if is_loop else min(node + 1, len(self.successors) - 1)
                ]

    def _connect_jump_tables(self) -> None:
        """Tables lie outside the function: let them reach each block that nothing else does."""
        jumps = [n for n, each in enumerate(self._statements) if _INDIRECT.match(each.text)]
        if jumps:
            reached = {0}.union(*self.successors)
            for node in jumps:
                self.successors[node] += set(self._labels.values()) - reached


def _as_variable(label: str) -> str:
    return re.sub(r"^(?:TMP|BB)(?=\d+$)", "", re.sub(r"\W", "_", label).upper())

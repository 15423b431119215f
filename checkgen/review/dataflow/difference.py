"""The real difference between two versions of a function's assembly, if there is any."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Literal, NamedTuple

from checkgen.code.machine import Machine
from checkgen.review.dataflow.build.blocks import Block, find_blocks, pair_blocks
from checkgen.review.dataflow.build.boundary import Boundary
from checkgen.review.dataflow.build.graph import END, ZERO, Graph, Node, Value
from checkgen.review.dataflow.build.lanes import drop_needless_blends
from checkgen.review.dataflow.build.unread import with_unread_copies_kept
from checkgen.review.dataflow.judge.memory_model import MemoryModel
from checkgen.review.dataflow.judge.order import crossings
from checkgen.review.dataflow.judge.values import ValueMatcher, are_same
from checkgen.review.dataflow.judge.waits import Timeline, number_operations
from checkgen.review.dataflow.matching import pair_nodes
from checkgen.words import quote

_MAY_ORDER = re.compile(r"\b(?:volatile|atomic|atomicrmw|cmpxchg|asm)\b|, i1 true\)")
_BRIEF = 48


class Remark(NamedTuple):
    """What is wrong with a line of the new version whose text does not show it."""

    row: int
    kind: Literal["operands", "order", "hidden order", "wait", "ordering wait"]
    text: str
    node: Node | None = None
    awaited: Node | None = None
    """What it no longer waits for."""


class Dataflow:
    def __init__(
        self, machine: Machine, old: Sequence[str], new: Sequence[str], source: Sequence[str]
    ) -> None:
        """`source` is the function's IR, which says where arguments and results are."""
        self.machine = machine = machine.for_code([*old, *new])
        source = source if source and source[0].startswith("define") else ()
        self.lines, self._source, self.header = (old, new), source, "".join(source[:1])
        effects = machine.effects(old), machine.effects(new)
        (before, old_is_whole), (after, new_is_whole) = map(find_blocks, effects)
        self._flows_alike = pair_blocks(before, after, effects)
        boundary = Boundary(machine, source, effects)
        self.old, self.new = (
            Graph(with_unread_copies_kept(lines, blocks, boundary), blocks, boundary)
            for lines, blocks in zip(effects, (before, after), strict=True)
        )
        for graph in (self.old, self.new) if boundary.has_masks else ():
            drop_needless_blends(graph, machine.mask)
        self._nodes = self.old.settle(), self.new.settle()
        pair_nodes(*self._nodes)

        self.doubt = "" if old_is_whole and new_is_whole else "the checks do not show every jump"
        """Why no proof is possible, even if no difference is found."""
        for node in (*self.old.operations, *self.new.operations):
            if node.effect and node.effect.kind == "unknown":
                self.doubt = f"utc does not know {quote(node.key.partition(' ')[0])}"
        self.removed = [node for node in self.old.operations if not node.partner]
        self.added = [node for node in self.new.operations if not node.partner]
        self.rewritten = [n for n in self.new.operations if n.partner and n.partner.key != n.key]
        self.values = ValueMatcher(self._flows_alike, self.old.operations, self.new.operations)
        self.inputs_moved: dict[Node, list[tuple[str, str]]] = {}
        """The operations that take an argument from another unit: the old and the new one."""
        self._is_exact = True
        self.remarks = [*self._operands(), *self._order(), *self._waits()]

    @property
    def is_equivalent(self) -> bool:
        differs = self.removed or self.added or self.rewritten or self.remarks
        return self._flows_alike and self._is_exact and not (differs or self.doubt)

    @property
    def stops_early(self) -> bool:
        """Whether the new lines end where control goes on, and the old ones did not."""
        was, now = (graph.blocks[-1].runs_on for graph in (self.old, self.new))
        return now and not was

    def bound_in_order(self) -> list[Node]:
        """The new operations, less loads of a kernel's arguments, which nothing can change."""
        if not (constant := self.machine.constant_loads(self.header)):
            return self.new.operations
        return [
            node
            for node in self.new.operations
            if not (
                node.key.startswith(constant)
                and all(isinstance(value, str) for value in node.inputs)
            )
        ]

    def release(self) -> None:
        """Untie the graphs' cycles, so that their memory serves the next function at once."""
        for node in chain(*self._nodes, self.old.phis, self.new.phis):
            node.partner = node.stands_for = None
            node.users.clear()
            node.inputs.clear()

    def lone_blocks(self) -> tuple[list[Block], list[Block]]:
        """The labelled blocks that only the old version has, and only the new one."""
        old, new = ({block.block_pair: block for block in g.blocks} for g in (self.old, self.new))
        gone, come = (
            [block for pair, block in one.items() if pair not in other and block.label]
            for one, other in ((old, new), (new, old))
        )
        return gone, come

    def text(self, node: Node, is_new: bool) -> str:
        """Its line, or its half of a line that issues two operations."""
        line, effects = self.lines[is_new][node.row], (self.old, self.new)[is_new].effects[node.row]
        if node.effect is END:
            return f"({END.key})"
        halves = line.split(" :: ")
        return (
            halves[effects.index(node.effect)]
            if node.effect and len(halves) == len(effects) > 1
            else line
        )

    def _brief(self, node: Node, is_new: bool = True) -> str:
        return quote(self.code(node, is_new), _BRIEF)

    def code(self, node: Node, is_new: bool) -> str:
        return self.machine.without_noise(self.text(node, is_new))

    def _operands(self) -> Iterator[Remark]:
        for node in self.new.operations:
            old = node.partner
            if not (old and node.effect):
                continue
            if old.block_pair != node.block_pair:
                yield Remark(node.row, "order", "moved to another block", node)
            elif node.effect.flow in ("branch", "jump") and _goal(old) != _goal(node):
                yield Remark(node.row, "operands", "goes to another block", node)
            if old.key == node.key and are_same(old.inputs, node.inputs):
                continue
            if not have_like_operands(old, node):
                self._is_exact = False
                if old.key == node.key:
                    yield Remark(node.row, "operands", "reads other registers", node)
                continue
            wrong, is_exact = self.values.differing_inputs(old, node)
            self._is_exact &= is_exact
            if node.effect.flow in ("return", "tail"):
                wrong = [
                    mismatch for mismatch in wrong if not self._is_saved_otherwise(node, *mismatch)
                ]
            if wrong:
                moved = [(a, b) for _, a, b in wrong if isinstance(a, str) and isinstance(b, str)]
                if len(moved) == len(wrong):
                    self.inputs_moved[node] = moved
                yield Remark(node.row, "operands", self._describe(node, wrong), node)

    def _is_saved_otherwise(self, node: Node, slot: int, old: Value, new: Value) -> bool:
        """Whether a register that the caller keeps is reloaded by a line that is reported."""
        reloads = [side[0] for side in (old, new) if not isinstance(side, str)]
        return (
            node.reads[slot] not in self.machine.scratch
            and all(
                reload.effect and not reload.partner and reload.effect.order != "free"
                for reload in reloads
            )
            and bool(reloads)
        )

    def _describe(self, node: Node, wrong: Sequence[tuple[int, Value, Value]]) -> str:
        assert node.effect
        if node.effect.is_hidden and "mem" in node.key:
            return "the checks hide its address, and the registers hold other values"
        sources: dict[str, tuple[Value, Value]] = {}
        for slot, old, new in wrong:
            sources.setdefault(self.machine.spelling(node.reads[slot]), (old, new))
        if node.effect.flow == "return" and all(
            node.reads[slot] in self.machine.saved for slot, _, _ in wrong
        ):
            return f"the caller gets back other values in {', '.join(sources)}"
        (register, (old, new)), *others = sources.items()
        was, now = self._origin(old, False), self._origin(new, True)
        told = f"is another value from {now}" if now == was else f"is from {now}, not {was}"
        also = f"; also {', '.join(name for name, _ in others)}" if others else ""
        return f"{register} {told}{also}"

    def _origin(self, value: Value, is_new: bool) -> str:
        if isinstance(value, str):
            return ZERO if value == ZERO else f"the caller's {self.machine.spelling(value)}"
        node = value[0]
        if node.key == "phi":
            return "another block"
        return self._brief(node, is_new) + (" in some lanes" if node.key == "blend" else "")

    def _order(self) -> Iterator[Remark]:
        is_strict = not self._source or bool(_MAY_ORDER.search("\n".join(self._source)))
        seen = set()
        for node, passed, is_upward in crossings(self.bound_in_order(), is_strict):
            if node not in seen and node.effect and passed.effect:
                seen.add(node)
                is_hidden = node.effect.is_hidden and passed.effect.is_hidden
                text = f"moved {'above' if is_upward else 'below'} {self._brief(passed)}"
                yield Remark(node.row, "hidden order" if is_hidden else "order", text, node)

    def _waits(self) -> Iterator[Remark]:
        if not (counters := self.machine.counters(self._source)):
            return
        bits = number_operations(self.old, self.new)
        old, new = (
            Timeline(graph, lines, counters, bits)
            for graph, lines in zip((self.old, self.new), self.lines, strict=True)
        )
        if old.hazards:
            self.doubt = self.doubt or "the old code reads a register before its wait"
        for row, early in new.hazards.items() if len(new.hazards) > len(old.hazards) else ():
            yield Remark(row, "wait", f"does not wait for {self._brief(new.latest(early))}")
        rules = MemoryModel(self._source, counters)
        for node, earlier, orders_memory in rules.overtakings(old, new):
            text = f"no longer waits for {self._brief(earlier)}" if earlier else "lost a wait"
            yield Remark(
                node.row, "ordering wait" if orders_memory else "wait", text, node, earlier
            )
        for node, earlier, orders_memory in rules.overtakings(new, old):
            if orders_memory and node.partner:
                awaited = earlier and earlier.partner
                text = f"now waits for {self._brief(awaited)}" if awaited else "gained a wait"
                yield Remark(node.partner.row, "wait", text, node.partner)


def have_like_operands(old: Node, new: Node) -> bool:
    """Whether each input of one has the same role as the other's in that position."""
    assert old.effect and new.effect
    was, now = ((len(side.inputs), side.key.count(","), " = " in side.key) for side in (old, new))
    return was == now and old.effect.order == new.effect.order


def _goal(branch: Node) -> list[int]:
    return [block.block_pair for block in branch.block.successors]

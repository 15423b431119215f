"""Waits for memory, judged by what they achieve and not by where they stand.

Sets of memory operations are bit masks, in which two partners have the same bit.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, reduce
from itertools import accumulate, zip_longest
from operator import or_

from checkgen.code.atomic import Queue
from checkgen.code.machine import Counters
from checkgen.review.dataflow.build.blocks import Block
from checkgen.review.dataflow.build.graph import Graph, Node

_DEEPEST = 64
"""No counter goes higher, so an operation with this many after it has ended."""
_State = dict[Queue, tuple[int, ...]]
"""The operations that may be under way, the youngest first."""


class Timeline:
    """What is under way at each operation of one version."""

    def __init__(
        self, graph: Graph, lines: Sequence[str], counters: Counters, bits: Mapping[Node, int]
    ) -> None:
        self._effects, self._lines, self.bits = graph.effects, lines, bits
        self.nodes = {node.row: node for node in graph.operations if node in bits}
        self._counters = counters
        self._queues = {
            row: counters.queues(node.effect) for row, node in self.nodes.items() if node.effect
        }
        self._holders: dict[tuple[str, bool], int] = {}
        for node in self.nodes.values():
            assert node.effect
            for units, is_source in (
                (node.effect.writes, False),
                (counters.sent(node.effect), True),
            ):
                for key in ((unit, is_source) for unit in units):
                    self._holders[key] = self._holders.get(key, 0) | bits[node]
        self.under_way: dict[int, int] = {}
        self.hazards: dict[int, int] = {}
        """For each row that touches a register too early, the operations that still hold it."""
        self._run(graph.blocks)

    @cached_property
    def paired(self) -> int:
        return union([self.bits[node] for node in self.nodes.values() if node.partner])

    @cached_property
    def above(self) -> dict[int, int]:
        """The operations that stand above each one."""
        masks = accumulate(map(self.bits.__getitem__, self.nodes.values()), or_, initial=0)
        return dict(zip(self.nodes, masks, strict=False))

    @cached_property
    def _by_bit(self) -> dict[int, Node]:
        return {self.bits[node].bit_length(): node for node in self.nodes.values()}

    def latest(self, operations: int) -> Node:
        return self._by_bit[operations.bit_length()]

    def operations_in(self, mask: int) -> Iterator[Node]:
        while mask:
            yield (node := self.latest(mask))
            mask ^= self.bits[node]

    @cached_property
    def full_waits(self) -> Counter[str]:
        """How often each queue is waited for until it is empty."""
        return Counter(queue for line in self._lines for queue in self._emptied(line))

    def emptied_beside(self, row: int, step: int) -> set[str]:
        """The queues that are emptied above or below a row, up to the next access or block."""
        queues: set[str] = set()
        while 0 <= (row := row + step) < len(self._lines):
            if self._counters.limits(self._lines[row]):
                queues.update(self._emptied(self._lines[row]))
            elif row in self.nodes or any(effect.flow for effect in self._effects[row]):
                break
        return queues

    def _emptied(self, line: str) -> list[str]:
        return [queue for queue, limit in self._counters.limits(line).items() if not limit]

    def _run(self, blocks: Sequence[Block]) -> None:
        entering: dict[Block, _State] = {block: {} for block in blocks}
        stale = set(blocks if any(self._queues.values()) else ())
        while stale:
            for block in filter(stale.__contains__, blocks):
                stale.remove(block)
                leaving = self._through(block, dict(entering[block]))
                for successor in block.successors:
                    joined = _joined(entering[successor], leaving)
                    if joined != entering[successor]:
                        entering[successor] = joined
                        stale.add(successor)

    def _through(self, block: Block, state: _State) -> _State:
        for row in block.rows:
            if limits := self._counters.limits(self._lines[row]):
                for queue in [waited for waited in state if waited.name in limits]:
                    limit = limits[queue.name]
                    state[queue] = state[queue][:limit] if queue.is_in_order else state[queue]
                    if not limit:
                        del state[queue]
            else:
                if state:
                    self._check(row, state)
                for queue in self._queues.get(row, ()):
                    ages = self.bits[self.nodes[row]], *state.get(queue, ())
                    state[queue] = ages[:_DEEPEST] if queue.is_in_order else (union(ages),)
                if self._effects[row][0].flow == "call":
                    state.clear()  # The callee waits for everything.
        return state

    def _check(self, row: int, state: _State) -> None:
        holders, own, early = self._holders, self._queues.get(row, ()), 0
        under_way = {queue: union(ages) for queue, ages in state.items()}
        for effect in self._effects[row]:
            for queue, operations in under_way.items():
                units = effect.writes if queue.holds_sources else effect.reads + effect.writes
                if queue in own and queue.is_in_order:  # Results arrive in order.
                    merged = self._counters.merged(effect)
                    units = tuple(
                        unit for unit in effect.reads if not (queue.holds_sources or unit in merged)
                    )
                for unit in units:
                    early |= operations & holders.get((unit, queue.holds_sources), 0)
        if early:
            self.hazards[row] = early
        if row in self.nodes:
            self.under_way[row] = union([m for q, m in under_way.items() if not q.holds_sources])


def union(masks: Sequence[int]) -> int:
    return reduce(or_, masks, 0)


def _joined(one: _State, other: _State) -> _State:
    return {
        queue: tuple(
            a | b for a, b in zip_longest(one.get(queue, ()), other.get(queue, ()), fillvalue=0)
        )
        for queue in one | other
    }


def number_operations(old: Graph, new: Graph) -> dict[Node, int]:
    bits: dict[Node, int] = {}
    for node in (*old.operations, *new.operations):
        if (
            node.effect
            and node.effect.order != "free"
            and node.effect.flow not in ("branch", "jump")
        ):
            bits[node] = bits.get(node.partner or node) or 1 << len(bits)
    return bits

"""AMDGPU's waits, judged by what they achieve and not by where they stand.

Sets of memory operations are bit masks, in which two partners have the same bit.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import zip_longest
from operator import or_
from typing import NamedTuple

from checkgen.review.dataflow.build.blocks import Block
from checkgen.review.dataflow.build.graph import Graph, Node
from checkgen.targets.roles.gpus.waits import Queue, limits_of, queues_of
from checkgen.targets.roles.model import Effect, Units

_DEEPEST = 64
"""No counter goes higher, so an operation with this many after it has ended."""
_ACQUIRES = re.compile(r"\b(?:acquire|acq_rel|seq_cst|volatile)\b")
_RELEASES = re.compile(r"\b(?:release|acq_rel|seq_cst|volatile)\b")
_PLAIN_LOOKING = re.compile(r"\b(?:(load|store) (?:atomic|volatile)|fence)\b")
_FLAT = re.compile(r"(?:load|store|atomicrmw|cmpxchg|call) .*ptr [%@n]")
_State = dict[Queue, tuple[int, ...]]
"""The operations that may be under way, the youngest first."""


class Overtaking(NamedTuple):
    """An operation that only one version starts while another may be under way."""

    node: Node
    earlier: Node
    orders_memory: bool
    """Whether the wait was there for the memory model."""


class Timeline:
    """What is under way at each operation of one version."""

    def __init__(
        self,
        graph: Graph,
        lines: Sequence[str],
        generation: int,
        bits: Mapping[Node, int],
        source: Sequence[str],
    ) -> None:
        self._effects, self._lines, self._bits = graph.effects, lines, bits
        self.nodes = {node.row: node for node in graph.operations if node in bits}
        # Before gfx9, a global access has no instruction of its own.
        flat_is_global = generation < 9 and bool(source) and not any(map(_FLAT.search, source))
        self._queues = {
            row: _queues(node, generation, flat_is_global) for row, node in self.nodes.items()
        }
        self._holders: dict[tuple[str, bool], int] = {}
        for node in self.nodes.values():
            assert node.effect
            for units, is_source in ((node.effect.writes, False), (_data(node.effect), True)):
                for key in ((unit, is_source) for unit in units):
                    self._holders[key] = self._holders.get(key, 0) | bits[node]
        self.under_way: dict[int, int] = {}
        self.hazards: dict[int, int] = {}
        """For each row that touches a register too early, the operations that still hold it."""
        self._run(graph.blocks)

    def waits_like(self, other: "Timeline") -> bool:
        """Whether the same is under way at each operation."""
        ours, theirs = (
            {each._bits[each.nodes[row]]: busy for row, busy in each.under_way.items() if busy}
            for each in (self, other)
        )
        return ours == theirs

    def _run(self, blocks: Sequence[Block]) -> None:
        entering: dict[Block, _State] = {block: {} for block in blocks}
        stale = set(blocks if any(self._queues.values()) else ())
        while stale:
            for block in (each for each in blocks if each in stale):
                stale.remove(block)
                leaving = self._through(block, dict(entering[block]))
                for successor in block.successors:
                    joined = _joined(entering[successor], leaving)
                    if joined != entering[successor]:
                        entering[successor] = joined
                        stale.add(successor)

    def _through(self, block: Block, state: _State) -> _State:
        for row in block.rows:
            if limits := limits_of(self._lines[row]):
                for queue in [each for each in state if each.name in limits]:
                    limit = limits[queue.name]
                    state[queue] = state[queue][:limit] if queue.is_in_order else state[queue]
                    if not limit:
                        del state[queue]
            else:
                if state:
                    self._check(row, state)
                for queue in self._queues.get(row, ()):
                    ages = self._bits[self.nodes[row]], *state.get(queue, ())
                    state[queue] = ages[:_DEEPEST] if queue.is_in_order else (_union(ages),)
                if self._effects[row][0].flow == "call":
                    state.clear()  # The callee waits for everything.
        return state

    def _check(self, row: int, state: _State) -> None:
        holders, own, early = self._holders, self._queues.get(row, ()), 0
        under_way = {queue: _union(ages) for queue, ages in state.items()}
        for effect in self._effects[row]:
            for queue, operations in under_way.items():
                units = effect.writes if queue.holds_sources else effect.reads + effect.writes
                if queue in own and queue.is_in_order:  # Results arrive in order.
                    units = effect.reads * ("d16" not in effect.key and not queue.holds_sources)
                for unit in units:
                    early |= operations & holders.get((unit, queue.holds_sources), 0)
        if early:
            self.hazards[row] = early
        if row in self.nodes:
            self.under_way[row] = _union([m for q, m in under_way.items() if not q.holds_sources])


def _data(effect: Effect) -> Units:
    """What an export sends, or a store writes: its first operand."""
    size = re.match(r"\w+ r(\d+)", effect.key)
    return effect.reads[: int(size[1])] if size and effect.order == "store" else effect.reads[:-2]


def _queues(node: Node, generation: int, flat_is_global: bool) -> tuple[Queue, ...]:
    assert node.effect
    return queues_of(
        node.key.partition(" ")[0], bool(node.effect.writes), generation, flat_is_global
    )


def _union(masks: Sequence[int]) -> int:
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


def overtakings(
    waiting: Timeline, hasty: Timeline, bits: Mapping[Node, int], source: Sequence[str]
) -> Iterator[Overtaking]:
    """Where `hasty` no longer waits for something, and more than a register depends on that."""
    rules = _Ordering(source, hasty, bits)
    above = _above(waiting, bits), _above(hasty, bits)
    by_bit = {bits[node]: node for node in hasty.nodes.values() if node.partner}
    paired = _union(list(by_bit))
    for row, node in hasty.nodes.items():
        if node.partner not in bits or not node.partner or not node.effect:
            continue
        old_row = node.partner.row
        missed = hasty.under_way.get(row, 0) & ~waiting.under_way.get(old_row, 0) & paired
        missed &= ~(above[0].get(old_row, 0) ^ above[1][row])
        ordered = missed & rules.must_have_ended(node)
        if found := ordered or (missed if node.effect.flow == "return" else 0):
            yield Overtaking(node, by_bit[1 << (found.bit_length() - 1)], bool(ordered))


def _above(timeline: Timeline, bits: Mapping[Node, int]) -> dict[int, int]:
    found, seen = {}, 0
    for row, node in timeline.nodes.items():
        found[row] = seen
        seen |= bits[node]
    return found


class _Ordering:
    """An atomic load or store looks like a plain one, so the test's IR says if there may be any."""

    def __init__(self, source: Sequence[str], timeline: Timeline, bits: Mapping[Node, int]) -> None:
        is_known = any(
            word in line for line in source for word in ("load", "store", "atomic", "xchg", "call")
        )
        self._acquires = not is_known or any(map(_ACQUIRES.search, source))
        self._releases = not is_known or any(map(_RELEASES.search, source))
        plain = [(found[1], line) for line in source if (found := _PLAIN_LOOKING.search(line))]
        self._load_acquires = any(k != "store" and _ACQUIRES.search(line) for k, line in plain)
        self._store_releases = any(k != "load" and _RELEASES.search(line) for k, line in plain)
        kinds: dict[str, int] = {}
        for node in timeline.nodes.values():
            kinds[_kind(node)] = kinds.get(_kind(node), 0) | bits[node]
        self._atomics, self._loads = kinds.get("atomic", 0), kinds.get("load", 0)
        self._writes = kinds.get("store", 0) | kinds.get("fence", 0) | self._atomics
        self._is_volatile = any("volatile" in line for _, line in plain)

    def must_have_ended(self, node: Node) -> int:
        kind, everything = _kind(node), self._loads | self._writes
        if kind == "fence" or (kind == "atomic" and self._releases):
            return everything
        if kind == "store" and self._store_releases:
            return everything
        if not kind:
            return 0
        found = self._atomics * self._acquires | self._loads * self._load_acquires
        return found | self._writes * self._is_volatile


def _kind(node: Node) -> str:
    assert node.effect
    effect = node.effect
    if effect.flow:
        return "exit"
    if (
        effect.place.is_spill
        or effect.order == "fixed"
        or node.key.startswith(("s_load", "s_buffer_load"))
    ):
        return ""
    if effect.order == "barrier":
        is_fence = re.match(r"s_barrier|(?:buffer|global)_(?:wb|inv|gl)", node.key)
        return (
            "fence"
            if is_fence
            else "atomic"
            if re.search(r"^ds_(?!b?permute|swizzle)|_atomic_", node.key)
            else ""
        )
    return effect.order

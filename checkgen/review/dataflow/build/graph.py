"""Run a function on symbols: each operation becomes a node, and copies only pass values on."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import repeat

from checkgen.code.machine import Effect, Units
from checkgen.review.dataflow.build.blocks import Block, Effects
from checkgen.review.dataflow.build.boundary import Boundary

ZERO = "zero"
ANYWHERE = -1
"""The block pair of an operation without inputs, which gives the same value in any block."""
END = Effect("the end of the checks", order="fixed", flow="indirect")


class Node:
    """An operation, or a choice among its inputs: a phi, or a blend of lanes."""

    __slots__ = (
        "ahead",
        "behind",
        "block",
        "block_pair",
        "effect",
        "inputs",
        "key",
        "mask",
        "partner",
        "reads",
        "row",
        "stands_for",
        "users",
    )  # fmt: skip

    def __init__(
        self,
        key: str,
        row: int,
        block: Block,
        inputs: list["Value"],
        effect: Effect | None = None,
        reads: Units = (),
    ) -> None:
        self.key, self.row, self.block, self.inputs, self.effect = key, row, block, inputs, effect
        self.block_pair = block.block_pair
        self.reads = reads
        """The unit that held each input."""
        self.mask: Sequence[Value] = ()
        """The active lanes."""
        self.stands_for: Value | None = None
        """For a choice that turned out to have one possible value."""
        self.users: dict[Node, int] = {}
        self.partner: Node | None = None
        self.ahead = self.behind = 0
        """Fingerprints of all that leads to it, and of all that it leads to."""


Value = tuple[Node, int] | str
"""One of a node's results, zero, or the name of a unit for what it held on entry."""


def settled(value: Value) -> Value:
    start = value
    while not isinstance(value, str) and value[0].stands_for is not None:
        value = value[0].stands_for
    if value is not start and not isinstance(start, str):
        start[0].stands_for = value
    return value


class _Registers(dict[str, Value]):
    """The values in one block. One that it does not set is a phi of its predecessors'."""

    def __init__(self, block: Block, entries: list[Node]) -> None:
        self._block, self._entries = block, entries

    def __missing__(self, unit: str) -> Value:
        value: Value = unit
        if self._block.predecessors:
            node = Node("phi", self._block.start - 1, self._block, [], reads=(unit,))
            value = node, 0
            self._entries.append(node)
        self[unit] = value
        return value


class Graph:
    def __init__(self, effects: Effects, blocks: Sequence[Block], boundary: Boundary) -> None:
        self.effects, self.blocks, self._boundary = effects, blocks, boundary
        self.is_per_lane = boundary.machine.is_per_lane
        self.operations: list[Node] = []
        self.blends: list[Node] = []
        """The choices of a value for the active lanes with the older one for the others."""
        self.masks: dict[Block, list[list[Value]]] = {}
        """The active lanes at the start and at the end of each block."""
        self.phis: list[Node] = []
        self._constants: dict[Hashable, Node] = {}
        self._registers = {block: _Registers(block, self.phis) for block in blocks}
        for block in blocks:
            entering = self._mask(block)
            self._run(block)
            self.masks[block] = [entering, self._mask(block)]
        self._connect()

    def settle(self) -> list[Node]:
        """The operations and the choices that they depend on, in the order of the text."""
        self.simplify()
        nodes, seen = list(self.operations), set()
        has_choices = self.phis or self.blends
        for node in nodes:
            if has_choices:
                node.inputs = list(map(settled, node.inputs))
            either = 2 * node.effect.commutes if node.effect else 0
            for slot, value in enumerate(node.inputs):
                if not isinstance(value, str):
                    source = value[0]
                    source.users.setdefault(node, slot if slot >= either else 0)
                    if not source.effect and source not in seen:
                        seen.add(source)
                        nodes.append(source)
        if seen:
            nodes.sort(key=lambda node: (node.row, not node.effect, node.key == "phi"))
        return nodes

    def simplify(self) -> None:
        """Let each phi that can have only one value stand for it."""
        waiting: dict[Node, list[Node]] = {}
        pending = sorted(self.phis, key=lambda node: -node.row)
        while pending:
            node = pending.pop()
            if node.stands_for is not None:
                continue
            values = set(map(settled, node.inputs)) - {(node, 0)}
            if len(values) == 1:
                node.stands_for = values.pop()
                pending += waiting.pop(node, ())
            else:
                for value in values:
                    if not isinstance(value, str):
                        waiting.setdefault(value[0], []).append(node)

    def _mask(self, block: Block) -> list[Value]:
        units = self._boundary.machine.mask if self._boundary.has_masks else ()
        return [self._registers[block][unit] for unit in units]

    def _run(self, block: Block) -> None:
        registers = self._registers[block]
        known: dict[Hashable, Node] = {}
        for row in block.rows:
            first, *others = self.effects[row]
            changes = self._changes(first, row, block, known)
            for effect in others:
                changes += self._changes(effect, row, block, known)
            registers.update(changes)
        if block.runs_on:
            self._changes(END, len(self.effects) - 1, block, known)

    def _changes(
        self, effect: Effect, row: int, block: Block, known: dict[Hashable, Node]
    ) -> list[tuple[str, Value]]:
        boundary, registers = self._boundary, self._registers[block]
        reads, writes, lost = effect.reads, effect.writes, effect.clobbers
        if effect.flow:
            reads += boundary.reads(effect)
            if effect.flow == "call":
                writes, lost = writes + boundary.call_results, boundary.lost_in_calls
        values = list(map(registers.__getitem__, reads))
        mask = self._mask(block) if boundary.has_masks else None
        if effect.kind == "copy":
            changes = list(zip(writes, values, strict=True))
        else:
            node = Node(effect.key, row, block, values, effect, reads)
            node.mask = mask or ()
            source = self._first_like(node, effect, known)
            changes = [(unit, (source, index)) for index, unit in enumerate(writes)]
            for unit in lost:
                either = [(source, len(writes)), registers[unit]]
                changes.append((unit, (Node(f"either {unit}", row, block, either), 0)))
        if effect.zeroes:
            changes += zip(effect.zeroes, repeat(ZERO))
        return list(self._blended(changes, mask, row, block)) if mask and effect.lanes else changes

    def _first_like(self, node: Node, effect: Effect, known: dict[Hashable, Node]) -> Node:
        """Record an operation. Gives an earlier one with the same results, or else itself."""
        first = node
        if effect.order == "free" and effect.kind != "unique" and not effect.is_hidden:
            if node.inputs:
                first = known.setdefault((node.key, *node.inputs), node)
            else:
                first, node.block_pair = self._constants.setdefault(node.key, node), ANYWHERE
        elif effect.order == "fixed":
            known.clear()
        if first is node or effect.kind != "constant":
            self.operations.append(node)
        return first

    def _blended(
        self, changes: Sequence[tuple[str, Value]], mask: list[Value], row: int, block: Block
    ) -> Iterator[tuple[str, Value]]:
        for unit, value in changes:
            if self.is_per_lane(unit):
                blend = Node("blend", row, block, [value, self._registers[block][unit], *mask])
                blend.mask = mask
                self.blends.append(blend)
                value = blend, 0
            yield unit, value

    def _connect(self) -> None:
        for block in self.blocks:
            block.predecessors.sort(key=lambda predecessor: predecessor.block_pair)
        for phi in self.phis:  # Looking into a predecessor may add to the list.
            phi.inputs = [self._registers[block][phi.reads[0]] for block in phi.block.predecessors]

"""Whether an old and a new value are the same, given which operation continues which."""

from collections.abc import Sequence
from enum import IntEnum

from checkgen.review.dataflow.build.graph import Node, Value
from checkgen.review.dataflow.matching import swapped

_Both = tuple[Value, Value]
_FARTHEST = 24
_MOST_SPILLS = 400


class Agreement(IntEnum):
    DIFFERENT = 0
    EXPLAINED = 1
    """They differ only by way of an operation that is itself reported."""
    SAME = 2


class ValueMatcher:
    def __init__(self, flows_alike: bool, *versions: Sequence[Node]) -> None:
        self._spilled: dict[Node, list[Value]] = {}
        """For each reload, the values that may be in its slot."""
        for operations in versions:
            slots: dict[int | None, list[Value]] = {}
            for node in operations:
                if node.effect and node.effect.place.is_spill:
                    stored = slots.setdefault(node.effect.place.offset, [])
                    if node.effect.order == "store":
                        stored += node.inputs
                    else:
                        self._spilled[node] = stored
        self._flows_alike = flows_alike
        self._known: dict[_Both, Agreement] = {}

    def differing_inputs(self, old: Node, new: Node) -> tuple[list[tuple[int, Value, Value]], bool]:
        """The inputs whose difference nothing explains, by the new node's slot; and whether all
        are the same.
        """
        levels = list(map(self.agreement, old.inputs, new.inputs))
        inputs, slots = old.inputs, range(len(levels))
        if levels and min(levels) < Agreement.SAME and old.effect and old.effect.commutes:
            turned = list(map(self.agreement, swapped(old), new.inputs))
            if sum(turned) > sum(levels):
                levels, inputs = turned, swapped(old)
        wrong = [(slot, inputs[slot], new.inputs[slot]) for slot in slots if not levels[slot]]
        return wrong, all(level is Agreement.SAME for level in levels)

    def agreement(self, old: Value, new: Value) -> Agreement:
        if is_same(old, new):
            return Agreement.SAME
        if (old, new) not in self._known:
            self._explore((old, new))
        return self._known[old, new]

    def _explore(self, root: _Both) -> None:
        """Two phis agree unless something that leads to them does not, so loops hold."""
        known, pending = self._known, [root]
        users: dict[_Both, list[_Both]] = {}
        while pending:
            if (pair := pending.pop()) in known:
                continue
            inputs = _inputs_of_like_phis(*pair)
            known[pair] = self._by_origin(*pair) if inputs is None else Agreement.SAME
            for input_pair in inputs or ():
                if not is_same(*input_pair):
                    users.setdefault(input_pair, []).append(pair)
                    pending.append(input_pair)
        pending = list(users)
        while pending:
            pair = pending.pop()
            for user in users.get(pair, ()):
                if known[pair] < known[user]:
                    known[user] = known[pair]
                    pending.append(user)

    def _by_origin(self, old: Value, new: Value) -> Agreement:
        one, other = (None if isinstance(side, str) else side[0] for side in (old, new))
        if one and other and one.effect and one.partner is other and one.key != other.key:
            return Agreement.EXPLAINED
        (before, went), (after, came) = self._sources(old), self._sources(new)
        continued = {value if isinstance(value, str) else value[0].partner for value in before}
        meets = not continued.isdisjoint(
            value if isinstance(value, str) else value[0] for value in after
        )
        return Agreement((went and came) or ((went or came) and meets))

    def _sources(self, value: Value) -> tuple[list[Value], bool]:
        """What a value is made from, looking through phis and through operations that only
        one version has; and whether there was any of those.
        """
        found, has_changed = [value], False
        spilled: list[Value] = []
        for operand in found:
            if not isinstance(operand, str) and len(found) < _FARTHEST:
                node = operand[0]
                if not (node.effect and node.partner):
                    has_changed |= bool(node.effect) or (
                        node.key == "phi" and not self._flows_alike
                    )
                    found += [source for source in node.inputs if source not in found]
                    spilled += self._spilled.get(node, [])[:_MOST_SPILLS]
        return found + spilled, has_changed


def are_same(old: Sequence[Value], new: Sequence[Value]) -> bool:
    """A quick answer for the usual case, in which no phi is involved."""
    return new == [
        value if isinstance(value, str) else (value[0].effect and value[0].partner, value[1])
        for value in old
    ]


def is_same(old: Value, new: Value) -> bool:
    """For values that are no phis."""
    if isinstance(old, str) or isinstance(new, str):
        return old == new
    return old[0].partner is new[0] and old[1] == new[1] and old[0].effect is not None


def _inputs_of_like_phis(old: Value, new: Value) -> list[_Both] | None:
    if isinstance(old, str) or isinstance(new, str) or old[0].effect or new[0].effect:
        return None
    one, other = old[0], new[0]
    if one.key != other.key or (one.key == "phi" and _ways_in(one) != _ways_in(other)):
        return None
    return list(zip(one.inputs, other.inputs, strict=True))


def _ways_in(phi: Node) -> list[int]:
    return [phi.block_pair, *(predecessor.block_pair for predecessor in phi.block.predecessors)]

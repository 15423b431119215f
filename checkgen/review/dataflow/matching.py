"""Guess which node of the new graph continues which of the old one, the surest guesses first."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter

from checkgen.review.dataflow.build.graph import Node, Value

_Likeness = Callable[[Node], Hashable]

_STEM = re.compile(r"(?:[sv]_|lock )?\.?[a-z]{0,3}")
_ADDRESS = re.compile(r"\[[^]]*\]|(?<![^ ])[^ ]*\([^)]*\)")
_surroundings: _Likeness = attrgetter("ahead", "behind")
_operation: _Likeness = attrgetter("block_pair", "key")


def pair_nodes(old: Sequence[Node], new: Sequence[Node]) -> None:
    """Set each node's `partner`."""
    if _link_in_step(old, new):
        return
    for nodes in (old, new):
        _fingerprint(nodes)
    pairing = _Pairing(old, new)
    pairing.link_unique(_surroundings)
    pairing.link_in_order(_surroundings, _surroundings)
    if pairing.is_done():
        return
    pairing.link_unique(attrgetter("ahead"))
    pairing.link_unique(attrgetter("behind"))
    pairing.spread(pairing.linked(), _operation)
    pairing.link_in_order(attrgetter("ahead"), _operation)
    for likeness in (_mnemonic, _family):
        pairing.spread(pairing.linked(), likeness)
    pairing.link_in_order(_operation, _operation)
    pairing.spread(pairing.linked(), _order, to_users=False)
    pairing.link_unique(_inputs)
    pairing.link_in_order(_address, _operation)
    pairing.link_in_order(_effectful_mnemonic, _operation)
    pairing.link_in_order(lambda node: node.key if node.effect else node, _operation)


def _link_in_step(old: Sequence[Node], new: Sequence[Node]) -> bool:
    """Link by position, if that is right, as it is where only registers and copies changed."""
    if list(map(_operation, old)) != list(map(_operation, new)):
        return False
    partners = dict(zip(old, new, strict=True))
    for one, other in partners.items():
        if other.inputs != [
            value if isinstance(value, str) else (partners[value[0]], value[1])
            for value in one.inputs
        ]:
            return False
    for one, other in partners.items():
        one.partner, other.partner = other, one
    return True


def _fingerprint(nodes: Sequence[Node]) -> None:
    for node in nodes:
        inputs = [
            hash(value if isinstance(value, str) else (value[0].ahead, value[1]))
            for value in node.inputs
        ]
        if size := node.effect and node.effect.commutes:
            inputs[: 2 * size] = [sum(inputs[: 2 * size])]
        node.ahead = hash((node.block_pair, node.key, *inputs))
    for node in reversed(nodes):
        uses = sum([hash((user.behind, slot)) for user, slot in node.users.items()])
        node.behind = hash((node.block_pair, node.key, uses))


def _mnemonic(node: Node) -> Hashable:
    return node.block_pair, node.key.partition(" ")[0]


def _family(node: Node) -> Hashable:
    stem = _STEM.match(node.key)
    return node.block_pair, stem and stem[0], _order(node)


def _order(node: Node) -> Hashable:
    return (node.block_pair, node.effect.order) if node.effect else node


def _effectful_mnemonic(node: Node) -> Hashable:
    if not node.effect or node.effect.order == "free":
        return node
    return (node.block_pair, node.effect.flow) if node.effect.flow == "branch" else _mnemonic(node)


def _address(node: Node) -> Hashable:
    found = node.effect and node.effect.order in ("load", "store") and _ADDRESS.search(node.key)
    return (_order(node), found[0]) if found else node


def _inputs(node: Node) -> Hashable:
    sources = [
        value if isinstance(value, str) else frozenset((value[0], value[0].partner))
        for value in node.inputs
    ]
    return (_order(node), frozenset(sources)) if sources else node


class _Pairing:
    def __init__(self, old: Sequence[Node], new: Sequence[Node]) -> None:
        self._old, self._new = old, new

    def is_done(self) -> bool:
        self._old = [node for node in self._old if not node.partner]
        self._new = [node for node in self._new if not node.partner]
        return not (self._old and self._new)

    def linked(self) -> list[Node]:
        """The old nodes that have a partner, and a neighbour that has none."""
        if self.is_done():
            return []
        near = {user: None for node in self._old for user in node.users}
        near |= {
            value[0]: None
            for node in self._old
            for value in node.inputs
            if not isinstance(value, str)
        }
        return [node for node in near if node.partner][::-1]

    def link_unique(self, likeness: _Likeness) -> None:
        if not self.is_done():
            _link_singles(_sorted_by(self._old, likeness), _sorted_by(self._new, likeness))

    def link_in_order(self, likeness: _Likeness, of_neighbours: _Likeness) -> None:
        """Each choice among equals decides for its neighbours, so that chains are not crossed."""
        waiting = {} if self.is_done() else _sorted_by(reversed(self._new), likeness)
        for node in self._old if waiting else ():
            candidates = waiting.get(likeness(node), [])
            while candidates and not node.partner:
                if _link(node, candidates.pop()):
                    self.spread([node], of_neighbours)

    def spread(self, pending: list[Node], likeness: _Likeness, to_users: bool = True) -> None:
        """Link the like inputs and users of nodes that are linked."""
        while pending:
            node = pending.pop()
            assert node.partner
            for one, other in _facing_inputs(node, node.partner):
                if isinstance(one, str) or isinstance(other, str) or one[0].partner:
                    continue
                if likeness(one[0]) == likeness(other[0]) and _link(one[0], other[0]):
                    pending.append(one[0])
            if to_users:
                pending += _link_singles(_users(node, likeness), _users(node.partner, likeness))


def _link(old: Node, new: Node) -> bool:
    if old.partner or new.partner or bool(old.effect) != bool(new.effect):
        return False
    old.partner, new.partner = new, old
    return True


def _link_singles(old: dict[Hashable, list[Node]], new: dict[Hashable, list[Node]]) -> list[Node]:
    return [
        nodes[0]
        for key, nodes in old.items()
        if len(nodes) == 1 == len(new.get(key, ())) and _link(nodes[0], new[key][0])
    ]


def _sorted_by(nodes: Iterable[Node], likeness: _Likeness) -> dict[Hashable, list[Node]]:
    found: dict[Hashable, list[Node]] = {}
    for node in nodes:
        found.setdefault(likeness(node), []).append(node)
    return found


def _users(node: Node, likeness: _Likeness) -> dict[Hashable, list[Node]]:
    free = (user for user in node.users if not user.partner)
    return _sorted_by(free, lambda user: (node.users[user], likeness(user)))


def swapped(node: Node) -> list[Value]:
    """Its inputs, with the two that commute the other way round."""
    size, inputs = node.effect.commutes if node.effect else 0, node.inputs
    return inputs[size : 2 * size] + inputs[:size] + inputs[2 * size :]


def _facing_inputs(old: Node, new: Node) -> Iterable[tuple[Value, Value]]:
    if len(old.inputs) != len(new.inputs):
        return ()
    choices = [new.inputs, swapped(new)] if new.effect and new.effect.commutes else [new.inputs]
    best = (
        max(choices, key=lambda inputs: sum(map(_closeness, old.inputs, inputs)))
        if choices[1:]
        else choices[0]
    )
    return zip(old.inputs, best, strict=True)


def _closeness(old: Value, new: Value) -> int:
    if isinstance(old, str) or isinstance(new, str):
        return 4 * (old == new)
    one, other = old[0], new[0]
    return 4 * (one.partner is other) + 2 * (one.ahead == other.ahead) + (one.key == other.key)

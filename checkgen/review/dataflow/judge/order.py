"""Which operations changed places with one that they must not pass."""

from bisect import bisect, insort
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from checkgen.align import matches
from checkgen.review.dataflow.build.graph import ANYWHERE, Node, Value

_FARTHEST = 200
"""An access that passes more others than this is taken to conflict with one."""


class Crossing(NamedTuple):
    """Both nodes are of the new version."""

    node: Node
    passed: Node
    is_upward: bool


def crossings(new: Sequence[Node], is_strict: bool) -> Iterator[Crossing]:
    """If `is_strict`, any access may be atomic or volatile, so that none may pass another."""
    paired = (
        n
        for n in new
        if n.partner and n.partner.block_pair == n.block_pair and n.block_pair != ANYWHERE
    )
    for _, group in groupby(paired, key=lambda node: node.block_pair):
        nodes = list(group)
        places = [_old_row(node) for node in nodes]
        if places != sorted(places):
            yield from _across_fixed(nodes)
            yield from _among_accesses([n for n in nodes if _is_access(n)], is_strict)


def _old_row(node: Node) -> int:
    assert node.partner
    return node.partner.row


def _order(node: Node) -> str:
    assert node.effect
    return node.effect.order


def _is_access(node: Node) -> bool:
    return _order(node) != "free" or bool(node.effect and node.effect.is_hidden)


def _in_step(nodes: Sequence[Node]) -> list[Node]:
    """The most nodes that kept their order. The others are the ones that moved."""
    return [nodes[j] for _, j in matches(sorted(nodes, key=_old_row), nodes)]


def _across_fixed(nodes: Sequence[Node]) -> Iterator[Crossing]:
    fixed = _in_step([node for node in nodes if _order(node) == "fixed"])
    old_rows, new_rows, steady = list(map(_old_row, fixed)), [n.row for n in fixed], set(fixed)
    for node in nodes:
        was, now = bisect(old_rows, _old_row(node)), bisect(new_rows, node.row)
        if was != now and node not in steady:
            passed = fixed[min(was, now)]
            if passed.effect and not (passed.inputs or passed.effect.flow):
                yield Crossing(passed, node, is_upward=now > was)  # Such as a `s_nop`.
            else:
                yield Crossing(node, passed, is_upward=now < was)


def _among_accesses(nodes: Sequence[Node], is_strict: bool) -> Iterator[Crossing]:
    steady = set(_in_step(nodes))
    earlier: list[Node] = []
    for node in nodes:
        start = bisect(earlier, _old_row(node), key=_old_row)
        for count, passed in enumerate(earlier[start : start + _FARTHEST + 1]):
            if count == _FARTHEST or _conflict(node, passed, is_strict):
                if node not in steady:
                    yield Crossing(node, passed, is_upward=True)
                    break
                yield Crossing(passed, node, is_upward=False)
        insort(earlier, node, key=_old_row)


def _conflict(one: Node, other: Node, is_strict: bool) -> bool:
    assert one.effect and other.effect
    a, b, orders = one.effect.place, other.effect.place, {_order(one), _order(other)}
    if one.effect.is_hidden and one.key == other.key:
        return True  # Only their order tells them apart.
    if "free" in orders or "fixed" in orders:
        return orders == {"fixed"}
    if "barrier" in orders or (is_strict and not (a.is_spill or b.is_spill)):
        return True
    if orders == {"load"} or (a.space and b.space and a.space != b.space):
        return False
    if a.offset is None or b.offset is None or a.form != b.form or _base(one) != _base(other):
        return a.is_spill == b.is_spill
    return a.offset < b.offset + b.size and b.offset < a.offset + a.size


def _base(node: Node) -> list[Value]:
    assert node.effect
    return [node.inputs[node.reads.index(unit)] for unit in node.effect.place.base]

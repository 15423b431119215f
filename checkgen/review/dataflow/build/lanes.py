"""On a GPU a write changes only the active lanes. Find the readers that see no others."""

from collections.abc import Sequence

from checkgen.review.dataflow.build.graph import Graph, Value, settled

_LONGEST_SEARCH = 200


def drop_needless_blends(graph: Graph, entry: Sequence[Value]) -> None:
    """`entry` is the mask with which the function starts."""
    graph.simplify()
    masks = _Masks()
    readers = [node for node in graph.operations if node.effect and node.effect.lanes]
    stays_inside = all(node.effect and node.effect.lanes == "active" for node in readers) and all(
        masks.within(node.mask, entry) for node in (*readers, *graph.blends)
    )
    for blend in graph.blends:
        if stays_inside and masks.within(entry, blend.mask):
            blend.stands_for = blend.inputs[0]
    graph.simplify()
    for blend in graph.blends:
        blend.inputs[0] = masks.as_seen(blend.inputs[0], blend.mask)
    for node in readers:
        if node.effect and node.effect.lanes == "active":
            node.inputs = [masks.as_seen(value, node.mask) for value in node.inputs]


class _Masks:
    def __init__(self) -> None:
        self._known: dict[tuple[Value, Value], bool] = {}
        self._steps = 0

    def as_seen(self, value: Value, mask: Sequence[Value]) -> Value:
        value = settled(value)
        while not isinstance(value, str) and value[0].key == "blend":
            if not self.within(mask, value[0].mask):
                break
            value = settled(value[0].inputs[0])
        return value

    def within(self, inner: Sequence[Value], outer: Sequence[Value]) -> bool:
        """Whether each lane of one mask is surely in the other."""
        for pair in zip(map(settled, inner), map(settled, outer), strict=True):
            if pair not in self._known:
                self._steps = 0
                self._known[pair] = self._search(*pair, set())
            if not self._known[pair]:
                return False
        return True

    def _search(self, inner: Value, outer: Value, path: set[tuple[Value, Value]]) -> bool:
        """A join that is met again on the same path holds by induction over its loop."""
        pair = inner, outer = settled(inner), settled(outer)
        if inner == outer or pair in path or self._known.get(pair):
            return True
        self._steps += 1
        if self._steps > _LONGEST_SEARCH:
            return False
        if _bound(outer) == "or" and any(self._search(inner, e, path) for e in _operands(outer)):
            return True
        if isinstance(inner, str):
            return False
        node, bound = inner[0], _bound(inner)
        if node.key == "join":
            is_older = isinstance(outer, str) or outer[0].row < node.row
            return is_older and all(
                self._search(each, outer, path | {pair}) for each in node.inputs
            )
        if bound == "mask":
            return inner[1] < len(node.mask) and self._search(node.mask[inner[1]], outer, path)
        operands = _operands(inner)[: 1 if bound == "first" else 2] if bound else []
        found = (self._search(each, outer, path) for each in operands)
        return all(found) if bound in ("or", "xor") else any(found)


def _bound(value: Value) -> str:
    if isinstance(value, str) or not (effect := value[0].effect) or not effect.bound:
        return ""
    is_flag = effect.bound != "mask" and value[1] >= len(value[0].inputs) // 2
    return "" if is_flag else effect.bound


def _operands(value: Value) -> list[Value]:
    """The halves of a logical operation's two operands that give this half of its result."""
    assert not isinstance(value, str)
    node, half = value
    return node.inputs[half :: len(node.inputs) // 2]

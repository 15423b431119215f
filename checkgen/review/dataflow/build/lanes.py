"""On a GPU a write changes only the active lanes. Find the readers that see no others."""

from collections.abc import Sequence

from checkgen.review.dataflow.build.graph import Graph, Node, Value, settled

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
    views = _Views(graph, masks)
    for blend in graph.blends:
        older = settled(blend.inputs[1])
        if not isinstance(older, str) and older[0].key == "blend":
            is_covered = masks.within(older[0].mask, blend.mask)
            blend.inputs[1] = older[0].inputs[1] if is_covered else older
        blend.inputs[0] = views.under(blend.mask, blend.inputs[0])
    for node in readers:
        if node.effect and node.effect.lanes == "active":
            node.inputs = [views.under(node.mask, value) for value in node.inputs]
    views.connect()


class _Views:
    """Simpler values that equal given ones in some lanes."""

    def __init__(self, graph: Graph, masks: "_Masks") -> None:
        self._graph, self._masks = graph, masks
        self._of_phis: dict[Node, Node] = {}
        self._unconnected: list[Node] = []

    def under(self, mask: Sequence[Value], value: Value) -> Value:
        seen = set()
        while not isinstance(value := settled(value), str) and value not in seen:
            seen.add(value)
            node = value[0]
            if node.key == "phi" and node.reads and self._graph.is_per_lane(node.reads[0]):
                is_inside = self._masks.within(mask, self._graph.masks[node.block][0])
                return (self._of_phi(node), 0) if is_inside else value
            if node.key != "blend" or not self._masks.within(mask, node.mask):
                break
            value = node.inputs[0]
        return value

    def _of_phi(self, phi: Node) -> Node:
        """What it holds in the lanes that are active where its block starts."""
        if phi not in self._of_phis:
            self._of_phis[phi] = view = Node("phi", phi.row, phi.block, phi.inputs)
            self._unconnected.append(view)
        return self._of_phis[phi]

    def connect(self) -> None:
        for view in self._unconnected:  # Each may add to the list.
            leaving = (self._graph.masks[predecessor][1] for predecessor in view.block.predecessors)
            view.inputs = list(map(self.under, leaving, view.inputs))
        self._graph.phis += self._unconnected


class _Masks:
    def __init__(self) -> None:
        self._known: dict[tuple[Value, Value], bool] = {}
        self._steps = 0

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
        """A phi that is met again on the same path holds by induction over its loop."""
        pair = inner, outer = settled(inner), settled(outer)
        if inner == outer or pair in path or self._known.get(pair):
            return True
        self._steps += 1
        if self._steps > _LONGEST_SEARCH:
            return False
        if _bound(outer) == "or" and any(
            self._search(inner, operand, path) for operand in _operands(outer)
        ):
            return True
        if isinstance(inner, str):
            return False
        node, bound = inner[0], _bound(inner)
        if node.key == "phi":
            is_older = isinstance(outer, str) or outer[0].row < node.row
            return is_older and all(
                self._search(operand, outer, path | {pair}) for operand in node.inputs
            )
        if bound == "mask":
            return inner[1] < len(node.mask) and self._search(node.mask[inner[1]], outer, path)
        operands = _operands(inner)[: 1 if bound == "first" else 2] if bound else []
        found = (self._search(operand, outer, path) for operand in operands)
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

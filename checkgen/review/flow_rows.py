"""The rows of a diff that shows only where two versions differ as dataflow."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, pairwise
from operator import itemgetter

from checkgen.review.dataflow.build.graph import Node, Value
from checkgen.review.dataflow.difference import Dataflow, Remark, have_like_operands
from checkgen.review.lines import edits, general
from checkgen.review.names.scope import without_swaps
from checkgen.review.names.statements import Reader
from checkgen.review.results import Row
from checkgen.review.rewrites import OTHER, Rewrite


class FlowRows:
    def __init__(self, flow: Dataflow, reader: Reader, flagged: tuple[set[int], set[int]]) -> None:
        """`flagged` are the old and the new lines that a flag is about."""
        self._flow, self._reader, self._flagged = flow, reader, flagged
        self._remarks: dict[Node, list[Remark]] = {}
        for remark in flow.remarks:
            if remark.node:
                self._remarks.setdefault(remark.node, []).append(remark)
        self._arguments = _moved_arguments(flow)
        self._rewritten = set(flow.rewritten)
        self._rewrites = self._connected_rewrites()

    def rows(self) -> list[Row]:
        """Every line of the new version, with the operations that went where they used to be."""
        flow = self._flow
        at: dict[int, list[Row]] = {}
        gone, come = flow.lone_blocks()
        for block in come:
            at[block.start] = [Row(None, f"{block.label}:", (OTHER,), unique=True)]
        for node in dict.fromkeys(chain(flow.added, flow.rewritten, self._remarks)):
            at.setdefault(node.row, []).append(self._row(node))
        for remark in (remark for remark in flow.remarks if not remark.node):
            text = flow.lines[1][remark.row]
            at.setdefault(remark.row, []).append(Row(text, text, (OTHER,), True, note=remark.text))
        went = [(block.start, Row(f"{block.label}:", None, (OTHER,), True)) for block in gone]
        went += [(node.row, self._lone_row(node, is_new=False)) for node in flow.removed]
        places = self._places()
        above: dict[int, list[Row]] = {}
        for old_row, row in sorted(went, key=itemgetter(0)):
            above.setdefault(places[old_row], []).append(row)
        rows: list[Row] = []
        for index, text in enumerate(flow.lines[1]):
            rows += above.pop(index, ())
            rows += at.get(index) or [Row(text, text, flagged=index in self._flagged[1])]
        return rows + [row for rest in above.values() for row in rest]

    def _places(self) -> list[int]:
        """For each old line, the new line above which it is shown. They keep their order."""
        partners = {
            n.row: n.partner.row
            for n in self._flow.old.operations
            if n.partner and n.block_pair >= 0
        }
        places, place = [], len(self._flow.lines[1])
        for row in reversed(range(len(self._flow.lines[0]))):
            place = min(place, partners.get(row, place))
            places.append(place)
        return places[::-1]

    def _lone_row(self, node: Node, is_new: bool) -> Row:
        text, rewrite = self._flow.text(node, is_new), self._rewrites.get(node)
        is_flagged = node.row in self._flagged[is_new]
        row = edits.lone_row(text, not is_new, rewrite)
        return row._replace(flagged=True) if is_flagged else row

    def _row(self, node: Node) -> Row:
        if not node.partner:
            return self._lone_row(node, is_new=True)
        new = self._flow.text(node, True)
        is_visible = node in self._rewritten or node in self._flow.inputs_moved
        old = self._flow.text(node.partner, False) if is_visible else new
        found, is_unique = [], False
        if rewrite := self._rewrites.get(node):
            found.append(rewrite)
        elif node in self._rewritten:
            found += (described := self._text_rewrites(node.partner, node)) or [OTHER]
            is_unique = not described
        remarks = self._remarks.get(node, [])
        for remark in remarks:
            if remark.kind == "hidden order":
                found.append(Rewrite("hidden-order"))
            elif remark.kind == "operands" and node in self._arguments:
                found.append(self._arguments[node])
            elif remark.kind != "operands" or not rewrite:
                found.append(OTHER)
                is_unique = True
        is_flagged = node.row in self._flagged[1] or node.partner.row in self._flagged[0]
        is_plain = old != new and node in self._flow.inputs_moved and node not in self._rewritten
        note = "; ".join(
            remark.text
            for remark in remarks
            if not (is_plain and remark.kind == "operands" and node in self._arguments)
        )
        return Row(old, new, tuple(found), is_unique, flagged=is_flagged, note=note)

    def _text_rewrites(self, old: Node, new: Node) -> tuple[Rewrite, ...]:
        codes = self._flow.code(old, False), self._flow.code(new, True)
        before, after = self._reader.read([("NEXT", code) for code in codes])
        if before.shape == after.shape:
            return ()
        return edits.shape_rewrites(before.shape, after.shape, before.opcode, after.opcode)

    def _connected_rewrites(self) -> dict[Node, Rewrite | None]:
        """A rewrite for each set of differing operations that pass values to each other."""
        flow = self._flow
        lone = {*flow.removed, *flow.added}
        reshaped = {n for n in flow.rewritten if n.partner and not have_like_operands(n.partner, n)}
        rewired = {
            r.node for r in flow.remarks if r.node and r.kind == "operands"
        } - self._arguments.keys()
        retyped = {n for n in flow.rewritten if n.partner and _mnemonic(n) != _mnemonic(n.partner)}
        facing = reshaped | rewired | retyped
        members = lone | facing | {node.partner for node in facing if node.partner}
        is_new = set(flow.new.operations)
        rivals = _rivals(flow)
        rewrites: dict[Node, Rewrite | None] = {}
        for start in (*flow.removed, *flow.added, *flow.rewritten):
            if start in rewrites or not (start in lone or start in reshaped):
                continue
            nodes = sorted(_connected(start, members, rivals), key=lambda node: node.row)
            old, new = ([n for n in nodes if (n in is_new) == side] for side in (False, True))
            rewrite = self._rewrite(old, new) if len(nodes) <= edits.LONGEST_REWRITE else None
            rewrites.update(dict.fromkeys(nodes, rewrite))
        return rewrites

    def _rewrite(self, old: Sequence[Node], new: Sequence[Node]) -> Rewrite | None:
        letters: dict[Hashable, str] = {}
        before, after = (
            [self._lettered(node, side is new, letters) for node in side] for side in (old, new)
        )
        if before == after:
            return None
        return general.rewrite(before, after, has_types=False)

    def _lettered(self, node: Node, is_new: bool, letters: dict[Hashable, str]) -> str:
        """The instruction with a letter for each value."""
        machine, code = self._flow.machine, self._flow.code(node, is_new)
        assert node.effect
        if node.effect.target and node.effect.flow in ("branch", "jump"):
            code = code.replace(node.effect.target, "_")
        pieces = machine.register.split(code)
        units = ["".join(machine.units(name)[:1]) for name in pieces[1::2]]
        for index, unit in enumerate(units):
            is_written = unit in node.effect.writes and units.count(unit) > node.reads.count(unit)
            is_result = is_written and index == machine.destination(units, unit)
            value: Value = (
                (node, 0)
                if is_result or unit not in node.reads
                else node.inputs[node.reads.index(unit)]
            )
            name = letters.setdefault(_identity(value), general.letter(len(letters)))
            pieces[2 * index + 1] = machine.with_name(pieces[2 * index + 1], name)
        return "".join(pieces)


def _identity(value: Value) -> Hashable:
    """The same for an old value and the new one that continues it."""
    return value if isinstance(value, str) else (frozenset((value[0], value[0].partner)), value[1])


def _mnemonic(node: Node) -> str:
    return node.key.partition(" ")[0]


def _rivals(flow: Dataflow) -> dict[Node, list[Node]]:
    """Links operations that went with those that came and work on the same value."""
    readers: dict[Hashable, tuple[list[Node], list[Node]]] = {}
    for side, nodes in enumerate((flow.removed, flow.added)):
        for node in nodes:
            if node.inputs and node.reads[0] not in flow.machine.state:
                readers.setdefault(_identity(node.inputs[0]), ([], []))[side].append(node)
    rivals: dict[Node, list[Node]] = {}
    for went, came in readers.values():
        for one, other in pairwise(went + came if went and came else ()):
            rivals.setdefault(one, []).append(other)
            rivals.setdefault(other, []).append(one)
    return rivals


def _connected(start: Node, members: set[Node], rivals: dict[Node, list[Node]]) -> Iterator[Node]:
    seen, pending = {start}, [start]
    while pending:
        yield (node := pending.pop())
        sources = [value[0] for value in node.inputs if not isinstance(value, str)]
        for other in (*sources, *node.users, node.partner, *rivals.get(node, ())):
            if other and other in members and other not in seen:
                seen.add(other)
                pending.append(other)


def _moved_arguments(flow: Dataflow) -> dict[Node, Rewrite]:
    """The rewrite for operations that read an argument which now arrives in another register.

    It counts only if every reader agrees, and if the old register is out of use or has moved too.
    """
    moves = {pair for pairs in flow.inputs_moved.values() for pair in pairs}
    if not moves or any(len({pair[side] for pair in moves}) < len(moves) for side in (0, 1)):
        return {}
    unmoved = {
        value for n in flow.new.operations if n not in flow.inputs_moved for value in n.inputs
    }
    kept = without_swaps(dict(moves))
    found = {}
    for node, pairs in flow.inputs_moved.items():
        if all(old in kept and old not in unmoved and new not in unmoved for old, new in pairs):
            was, now = map(flow.machine.spelling, pairs[0])
            found[node] = Rewrite("argument", (was,), (now,))
    return found

"""Barriers, `volatile`, waits, and what moved across a fence."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from checkgen.align import Pair
from checkgen.atomics.traits import BARRIER, BARRIER_CALL, wait_limits
from checkgen.review.dataflow.difference import Dataflow
from checkgen.review.flags import Flag, Sort, replaced
from checkgen.review.names.renaming import Asserted
from checkgen.review.risks.finding import Finding

Key = tuple[str, ...]
Places = dict[tuple[Key, int], list[int]]
"""The rows of instructions, by what they are and by the number of barriers above them."""

_VOLATILE = re.compile(r"[ .(]volatile\b")


def barriers(body: Asserted) -> dict[int, str]:
    """The instructions at which threads wait for each other, by row."""
    names = set(filter(BARRIER.fullmatch, body.opcodes))
    found = {}
    for row, statement in enumerate(body.statements):
        if statement.opcode in names:
            found[row] = statement.opcode
        elif statement.text.endswith(("wave barrier", "MEMBARRIER")):
            found[row] = statement.text
        elif statement.opcode == "call" and (called := BARRIER_CALL.search(statement.text)):
            found[row] = called[1]
    return found


def lost_synchronisation(old: Asserted, new: Asserted) -> Iterator[Finding]:
    if was := barriers(old):
        now = barriers(new)
        if Counter(was.values()) - Counter(now.values()):
            yield Finding(
                replaced("barrier-lost", was.values(), now.values()), list(was), list(now)
            )
    if new.language != "asm" and (before := _volatile_rows(old)):
        after = _volatile_rows(new)
        if len(after) < len(before):
            flag = Flag("volatile-lost", "volatile", before=len(before), after=len(after))
            yield Finding(flag, before, after)


def _volatile_rows(body: Asserted) -> list[int]:
    rows = enumerate(body.statements)
    return [
        row
        for row, statement in rows
        if statement.opcode and "volatile" in statement.text and _VOLATILE.search(statement.text)
    ]


def weakened_waits(flow: Dataflow) -> Iterator[Finding]:
    for remark in flow.remarks:
        if remark.kind == "ordering wait" and remark.node:
            opcode = remark.node.key.partition(" ")[0]
            awaited = (remark.awaited.key.partition(" ")[0],) if remark.awaited else ()
            yield Finding(Flag("wait-weakened", "overtakes", opcode, old=awaited), (), [remark.row])


def waits_beside_atomics(
    old: Asserted, new: Asserted, pairs: Sequence[Pair], ordered: Sequence[int]
) -> Iterator[Finding]:
    """Where the checks skip lines, only a wait's neighbours tell what it is for.

    `ordered` are the old rows of atomics, fences and barriers.
    """
    partners = {i: j for i, j in pairs if j is not None}
    for row in ordered:
        for step in (-1, 1):
            was, rows = _waits_from(old, row, step)
            now = _waits_from(new, partners[row], step)[0] if row in partners else was
            if any(now.get(queue, limit + 1) > limit for queue, limit in was.items()):
                sort: Sort = "wait-before" if step < 0 else "wait-after"
                yield Finding(Flag("wait-weakened", sort, old.statements[row].opcode), rows, ())


def _waits_from(body: Asserted, row: int, step: int) -> tuple[dict[str, int], list[int]]:
    limits: dict[str, int] = {}
    nearby = range(row + step, len(body.statements) if step > 0 else -1, step)
    rows = list(takewhile(lambda at: "_wait" in body.statements[at].opcode, nearby))
    for at in rows:
        limits |= wait_limits(body.statements[at].text.replace("{{$}}", ""))
    return limits, rows


def flow_crossings(new: Asserted, flow: Dataflow, fences: Sequence[int]) -> Iterator[Finding]:
    """Memory accesses on another side of one of the new version's `fences`."""
    rows = {
        node.row: node.partner.row
        for node in flow.bound_in_order()
        if node.partner
        and node.partner.block_pair == node.block_pair
        and node.effect
        and node.effect.order != "free"
        and not node.effect.place.is_spill
        and new.statements[node.row].opcode
    }
    block_pairs = {node.row: node.block_pair for node in flow.new.operations}
    now = [row for row in fences if row in rows]
    was = sorted(rows[row] for row in now)
    moved = []
    for row, old_row in rows.items() if now else ():
        counts = bisect_left(was, old_row), bisect_left(now, row)
        if counts[0] != counts[1] and block_pairs[now[min(counts)]] == block_pairs[row]:
            moved.append(row)
    if moved:
        yield _moved(new, moved, new.statements[now[0]].opcode if len(now) == 1 else "", [])


def _moved(new: Asserted, rows: Sequence[int], fence: str, old_rows: Sequence[int]) -> Finding:
    opcodes = tuple(new.statements[row].opcode for row in rows)
    return Finding(Flag("moved-across-fence", "crossed", fence, new=opcodes), old_rows, rows)


def line_crossings(
    old: Asserted,
    new: Asserted,
    pairs: Sequence[Pair],
    renamed: Mapping[str, str],
    fences: Sequence[Sequence[int]],
) -> Iterator[Finding]:
    """Instructions that are on another side of a fence, or of an atomic that orders like one."""
    if len(fences[0]) != len(fences[1]):
        # Only those that are still there can be crossed.
        rows = set(fences[0]), set(fences[1])
        kept = [(i, j) for i, j in pairs if i in rows[0] and j in rows[1]]
        fences = [[row for row in side if row is not None] for side in zip(*kept, strict=True)]
    if not (fences and fences[0]):
        return
    # A line that was edited where it stands is still the same instruction.
    present = {statement.shape for statement in new.statements}
    edited = {
        i: new.statements[j].shape
        for i, j in pairs
        if i is not None and j is not None and old.statements[i].shape not in present
    }
    shapes = [edited.get(row, statement.shape) for row, statement in enumerate(old.statements)]
    # Lines of one shape that trade places differ only in their operands.
    for with_operands in (False, True):
        old_keys = [
            (shape, *[renamed.get(name, name) for name in statement.names if with_operands])
            for shape, statement in zip(shapes, old.statements, strict=True)
        ]
        new_keys = [
            (statement.shape, *(statement.names if with_operands else ()))
            for statement in new.statements
        ]
        was, now = _places(old, fences[0], old_keys), _places(new, fences[1], new_keys)
        left, arrived = _surplus(was, now), _surplus(now, was)
        if moved := [key for key in left if key in arrived]:
            break
    if moved:
        fence = old.statements[fences[0][0]].opcode if len(fences[0]) == 1 else ""
        old_rows = [row for key in moved for row in left[key]]
        yield _moved(new, [row for key in moved for row in arrived[key]], fence, old_rows)


def _places(body: Asserted, fences: Sequence[int], keys: Sequence[Key]) -> Places:
    places: Places = {}
    for row, statement in enumerate(body.statements):
        passed = bisect_left(fences, row)
        if statement.opcode and row not in fences[passed : passed + 1]:
            places.setdefault((keys[row], passed), []).append(row)
    return places


def _surplus(one: Places, other: Places) -> dict[Key, list[int]]:
    found: dict[Key, list[int]] = {}
    for place, rows in one.items():
        if len(rows) > len(other.get(place, ())):
            found.setdefault(place[0], []).extend(rows)
    return found

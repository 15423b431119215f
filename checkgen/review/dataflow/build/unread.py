"""A compiler leaves no copy that nothing reads. So such a one has a reader that is not modelled."""

from collections.abc import Sequence

from checkgen.code.machine import Effect
from checkgen.review.dataflow.build.blocks import Block, Effects
from checkgen.review.dataflow.build.boundary import Boundary


def with_unread_copies_kept(
    effects: Effects, blocks: Sequence[Block], boundary: Boundary
) -> Effects:
    """Each becomes an operation that must keep its destination, and its place among accesses."""
    live_in: dict[Block, set[str]] = {block: set() for block in blocks}
    unread: dict[Block, list[int]] = {}
    stale = dict.fromkeys(blocks)
    while stale:
        block, _ = stale.popitem()
        live = set(boundary.everything if block.runs_on else ())
        live.update(*(live_in[successor] for successor in block.successors))
        unread[block] = _walk_back(effects, block, boundary, live)
        if live != live_in[block]:
            live_in[block] = live
            stale.update(dict.fromkeys(block.predecessors))
    kept = list(effects)
    for row in (row for rows in unread.values() for row in rows):
        [copy] = effects[row]
        key = f"{copy.key} into {' '.join(copy.writes)}"
        kept[row] = (copy._replace(key=key, kind="operation", order="barrier"),)
    return kept


def _walk_back(effects: Effects, block: Block, boundary: Boundary, live: set[str]) -> list[int]:
    """Turns what is `live` after the block into what is before it, and gives the unread rows."""
    unread = []
    for row in reversed(block.rows):
        line = effects[row]
        if (
            len(line) == 1
            and _only_moves(line[0])
            and live.isdisjoint(line[0].writes + line[0].zeroes)
        ):
            unread.append(row)
        for effect in line:
            # A write under a mask leaves the other lanes.
            if not (effect.lanes and boundary.has_masks):
                live.difference_update(effect.writes, effect.zeroes)
        for effect in line:
            live.update(effect.reads, boundary.reads(effect) if effect.flow else ())
    return unread


def _only_moves(effect: Effect) -> bool:
    return effect.kind in ("copy", "constant") and bool(effect.writes)

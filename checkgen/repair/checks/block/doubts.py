"""Whether the line found for a check is convincingly the one that it means."""

from collections.abc import Iterator, Sequence, Set
from itertools import groupby
from typing import NamedTuple

from checkgen.filecheck.directives import ATTACHED
from checkgen.filecheck.matching import Hit, names_used
from checkgen.repair.checks import prices
from checkgen.repair.checks.block.lookalikes import (
    Lookalike,
    Lookalikes,
    likeness,
    price,
)
from checkgen.repair.checks.block.model import PlacedCheck
from checkgen.repair.checks.block.reading import Region
from checkgen.testfile.edits import Swap


class Doubt(NamedTuple):
    placed: PlacedCheck
    candidates: tuple[Lookalike, ...]


def doubts(
    block: Sequence[PlacedCheck], region: Region, lookalikes: Lookalikes, known: Set[Swap]
) -> Iterator[Doubt]:
    output = region.output
    matched = [each for each in block if each.hit and not each.moved]
    used = {name for each in matched for name in names_used(each.pattern)}
    taken = {output.row_at(each.span.start) for each in block if each.hit}
    for at, (placed, start, end) in enumerate(_with_room(matched, region)):
        rewording = placed.rewording
        # A chain leaves no choice of line.
        is_held = any(
            each.suffix in ATTACHED
            and not each.rewording
            and output.row_at(each.span.start) <= output.row_at(placed.span.end) + 1
            for each in matched[at + 1 : at + 2]
        )
        if not rewording or placed.suffix in ATTACHED or is_held:
            continue
        chosen = Lookalike(placed.pattern, placed.span, rewording)
        others = lookalikes.between(placed.check, placed.values, start, end, 0, taken)
        others = [each for each in others if each.pattern != placed.pattern]
        is_confirmed = any(name in used for name, _ in placed.span.defined)
        is_pinned = output.row_at(end) - output.row_at(start) <= 2 and rewording.kept > 0
        limit = price(rewording, known) + prices.CLEAR_LEAD
        rivals = [each for each in others if price(each.rewording, known) < limit]
        if elsewhere := _label_elsewhere(placed, region):
            yield Doubt(placed, (chosen, chosen._replace(hit=elsewhere)))
        elif likeness(rewording, known) < prices.CONVINCING / (1 + is_confirmed) and not is_pinned:
            yield Doubt(placed, (chosen, *others))
        elif rivals and not is_confirmed:
            yield Doubt(placed, (chosen, *rivals))


def _with_room(
    matched: Sequence[PlacedCheck], region: Region
) -> Iterator[tuple[PlacedCheck, int, int]]:
    """Each check with the output that those around it, or around its `-DAG` group, leave."""
    runs = groupby(matched, lambda each: each.suffix == "DAG" or (each.check.slot,))
    groups, start = [list(group) for _, group in runs], region.start
    for at, group in enumerate(groups):
        following = (each.span.start for later in groups[at + 1 : at + 2] for each in later)
        end = min(following, default=region.end)
        yield from ((each, start, end) for each in group)
        start = max(each.span.end for each in group)


def _label_elsewhere(placed: PlacedCheck, region: Region) -> Hit | None:
    """A label that is still printed out of order is that of a function which has moved."""
    assert placed.rewording
    if placed.suffix != "LABEL" or not any(each.atoms for each in placed.rewording.differences):
        return None
    return region.find(placed.check, placed.check.pattern, {}, region.start, region.end)

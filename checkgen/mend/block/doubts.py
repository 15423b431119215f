"""Whether the line found for a check is convincingly the one that it means."""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from checkgen.filecheck.matching import Input, names_used
from checkgen.mend.block.lookalikes import Lookalike, Lookalikes, likeness, price
from checkgen.mend.block.model import ATTACHED, Placed
from checkgen.mend.line.reword import Swap

_CONVINCING = 0.4
_CLEAR_LEAD = 0.02


class Doubt(NamedTuple):
    placed: Placed
    candidates: tuple[Lookalike, ...]


def doubts(
    block: Sequence[Placed],
    bounds: tuple[int, int],
    output: Input,
    lookalikes: Lookalikes,
    known: Set[Swap],
) -> Iterator[Doubt]:
    matched = [each for each in block if each.hit and not each.moved]
    used = {name for each in matched for name in names_used(each.pattern)}
    taken = {output.row_at(each.span.start) for each in block if each.hit}
    for at, placed in enumerate(matched):
        rewording = placed.rewording
        following = matched[at + 1] if at + 1 < len(matched) else None
        if not rewording or placed.suffix in ATTACHED:
            continue
        if following and following.suffix in ATTACHED and not following.rewording:
            continue
        chosen = Lookalike(placed.pattern, placed.span, rewording)
        start, end = _room(matched, at, bounds)
        others = lookalikes.between(placed.check, placed.values, start, end, 0, taken)
        others = [each for each in others if each.pattern != placed.pattern]
        is_confirmed = any(name in used for name, _ in placed.span.defined)
        is_pinned = output.row_at(end) - output.row_at(start) <= 2
        limit = price(rewording, known) + _CLEAR_LEAD
        rivals = [each for each in others if price(each.rewording, known) < limit]
        has_moved = placed.suffix == "LABEL" and output.find(
            placed.check.pattern, {}, placed.check.line, 0, len(output.text)
        )
        if has_moved and any(each.atoms for each in rewording.differences):
            yield Doubt(placed, (chosen, chosen._replace(hit=has_moved)))
        elif likeness(rewording, known) < _CONVINCING / (1 + is_confirmed) and not is_pinned:
            yield Doubt(placed, (chosen, *others))
        elif rivals and not is_confirmed:
            yield Doubt(placed, (chosen, *rivals))


def _room(matched: Sequence[Placed], at: int, bounds: tuple[int, int]) -> tuple[int, int]:
    """The output that the checks around this one leave for it."""
    first = last = at
    if matched[at].suffix == "DAG":
        while first and matched[first - 1].suffix == "DAG":
            first -= 1
        while last + 1 < len(matched) and matched[last + 1].suffix == "DAG":
            last += 1
    start = matched[first - 1].span.end if first else bounds[0]
    return start, matched[last + 1].span.start if last + 1 < len(matched) else bounds[1]

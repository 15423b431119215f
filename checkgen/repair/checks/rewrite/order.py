"""Where the checks that have moved go."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from checkgen.filecheck.directives import ATTACHED, CHAINED
from checkgen.filecheck.matching import Input
from checkgen.repair.checks.block.model import PlacedCheck

_NEAR_HEAD = 3
_NEAR_CHAIN = 8
"""How many lines a chain may gain so that a `-NEXT` which has moved stays one."""


class Seat(NamedTuple):
    placed: PlacedCheck
    slot: int
    """The line of the worksheet that it is or, if it has moved, goes above."""

    @property
    def below(self) -> int:
        """The slot for what is to follow it directly."""
        return self.slot + (not self.placed.moved)


def in_output_order(block: Sequence[PlacedCheck], output: Input) -> list[Seat]:
    """The checks that match, each with the directive that its place calls for."""
    staying = [Seat(each, each.check.slot) for each in block if each.hit and not each.moved]
    reached = list(accumulate((each.placed.span.start for each in staying), max))
    moved = sorted((e for e in block if e.hit and e.moved), key=lambda each: each.span.start)
    seats: list[Seat] = []
    done = 0
    for placed in moved:
        at = bisect_right(reached, placed.span.start)
        seats += staying[done:at]
        before, after, done = (
            seats[-1] if seats else None,
            next(iter(staying[at : at + 1]), None),
            at,
        )
        if after and _becomes_head(placed, before, after, output):
            staying[at] = after._replace(placed=after.placed._replace(suffix="NEXT"))
            seats.append(Seat(placed._replace(suffix=""), after.slot))
        else:
            seats.append(_between(placed, before, after, output))
    return seats + staying[done:]


def _becomes_head(placed: PlacedCheck, before: Seat | None, after: Seat, output: Input) -> bool:
    """Whether a `-NEXT` has moved to just above the first check of its chain."""
    is_head = not after.placed.suffix and after.slot < placed.check.slot
    is_near = _distance(placed, after.placed, output) <= _NEAR_HEAD
    follows = before and _distance(before.placed, placed, output) == 1
    return placed.suffix == "NEXT" and is_head and is_near and not follows


def _between(placed: PlacedCheck, before: Seat | None, after: Seat | None, output: Input) -> Seat:
    """It goes no further from its old place than it must."""
    has_gone_up = after and after.slot <= placed.check.slot and placed.suffix not in ATTACHED
    if before and not has_gone_up:
        slot = before.below
    else:
        slot = after.slot if after else placed.check.slot
    if after and after.placed.suffix in CHAINED:
        return Seat(placed._replace(suffix=placed.suffix or "NEXT"), slot)
    is_far = not before or _distance(before.placed, placed, output) > _NEAR_CHAIN
    if placed.suffix == "NEXT" and is_far:
        return Seat(placed._replace(suffix=""), slot)
    return Seat(placed, slot)


def _distance(upper: PlacedCheck, lower: PlacedCheck, output: Input) -> int:
    return output.row_at(lower.span.start) - output.row_at(upper.span.end)

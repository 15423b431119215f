"""Follow FileCheck through a block, and find the cheapest edits that get it to the end.

A check that still matches may do so far below the line that it means, so each check also tries
the lookalikes above its match. A few readings of the block are carried along, and the checks
below decide between them. `-NOT` has no say here: no edit is chosen for getting round one.
"""

from collections.abc import Sequence, Set
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from checkgen.filecheck.directives import ATTACHED
from checkgen.filecheck.matching import names_used
from checkgen.filecheck.numbers import Values
from checkgen.repair.checks import prices
from checkgen.repair.checks.block.lookalikes import Lookalikes
from checkgen.repair.checks.block.model import PlacedCheck, Wanted
from checkgen.repair.checks.block.reading import BlockReading, Region
from checkgen.repair.checks.block.ways import Ways
from checkgen.testfile.edits import Swap

_CHEAPEST_READINGS = 4
_EARLIEST_READINGS = 4
_RECENT = 40
"""How many variables that are not used again are remembered, for new text to use."""


class Followed(NamedTuple):
    placed: list[PlacedCheck]
    """One for each check, or for those before the first that FileCheck cannot get past."""
    values: Values
    stuck_at: Wanted | None = None


class BlockSearch:
    def __init__(
        self, lookalikes: Lookalikes, checks: Sequence[Wanted], known: Set[Swap], may_move: bool
    ) -> None:
        """`checks` are all those of the run."""
        self._means = lookalikes, known, may_move
        self._last_use = {name: each.slot for each in checks for name in names_used(each.pattern)}

    def follow(
        self, block: Sequence[Wanted], region: Region, values: Values, mends: bool
    ) -> Followed:
        """Unless it `mends`, the checks are taken as they are written."""
        ways = Ways(block, region, *self._means)
        readings = [BlockReading(region.start, values)]
        for at, check in enumerate(block):
            starts_group = check.suffix == "DAG" and (at == 0 or block[at - 1].suffix != "DAG")
            readings = [each.before(check, starts_group) for each in readings]
            if at % _RECENT == 0:
                readings = [self._without_old_variables(each, check) for each in readings]
            if check.suffix == "NOT":
                onward = [ways.placing(at, each, None) for each in readings]
            elif mends:
                onward = [new for each in readings for new in ways.onward(at, each)]
                onward = self._best(onward, check, ways.suffix_at(at + 1) in ATTACHED)
            else:
                hit = region.match(check, check.pattern, readings[0])
                onward = [ways.placing(at, readings[0], hit)] if hit else []
            if not onward:
                return Followed(readings[0].in_order(), readings[0].values, check)
            readings = onward
        return Followed(readings[0].in_order(), readings[0].values)

    def _without_old_variables(self, reading: BlockReading, check: Wanted) -> BlockReading:
        """Each definition copies them all."""
        if len(reading.values) <= 2 * _RECENT:
            return reading
        recent = set(list(reading.values)[-_RECENT:])
        values = {
            name: value
            for name, value in reading.values.items()
            if name in recent or self._last_use.get(name, -1) >= check.slot
        }
        return replace(reading, values=values)

    def _best(
        self, readings: list[BlockReading], check: Wanted, is_bound: bool
    ) -> list[BlockReading]:
        """The cheapest few, and a few that leave more output for the checks to come.

        If the next check `is_bound` to where a reading stands, being behind is no advantage.
        """
        if len(readings) < 2:
            return readings
        readings.sort(key=attrgetter("cost", "position"))
        kept: list[tuple[BlockReading, object]] = []
        for reading in readings:
            if reading.cost > readings[0].cost + prices.HOPELESS:
                break
            live = [e for e in reading.values.items() if self._last_use.get(e[0], -1) > check.slot]
            place = reading.detour, reading.filled[-1:], is_bound and reading.position
            state = dict(live), place, reading.headless
            behind = [other for each, other in kept if each.position <= reading.position]
            room = _CHEAPEST_READINGS + _EARLIEST_READINGS * (is_bound or not behind)
            if state not in behind and len(kept) < room:
                kept.append((reading, state))
        return [reading for reading, _ in kept]

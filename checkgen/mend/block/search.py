"""Follow FileCheck through a block, and find the cheapest edits that get it to the end.

A check that still matches may do so far below the line that it means, so each check also tries
the lookalikes above its match. A few readings of the block are carried along, and the checks
below decide between them. `-NOT` has no say here: no edit is chosen for getting round one.
"""

from collections.abc import Container, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Optional

from checkgen.filecheck.matching import Hit, Input, names_used
from checkgen.filecheck.numbers import Values
from checkgen.filecheck.pattern import Pattern
from checkgen.mend.block.lookalikes import Lookalike, Lookalikes, price
from checkgen.mend.block.model import ATTACHED, CHAINED, Placed, Wanted
from checkgen.mend.line.reword import Swap

# Prices, beside those of rewording a check.
_DROP_FROM_CHAIN = 2.8
_DROP_END_OF_CHAIN = 3.9
_DROP = 4.4
_GAP = 1.2
_GAP_ROW = 0.35
_MOVE = 1.5
_JOIN_OR_SPLIT = 1.2
_STILL_PRINTED = 0.8
"""For rewording a check that could move to a line which it matches as it is."""
_SKIPPED_ROW = 0.002

_LONGEST_GAP = 60
_MOVE_REACH = 400
_CHEAPEST_READINGS = 4
_EARLIEST_READINGS = 4
_HOPELESS = 9.0
_RECENT = 40
"""For how many checks a variable that is not used again is remembered, for new text to use."""

_Trail = Optional[tuple[Placed, "_Trail"]]


@dataclass(slots=True)
class _Reading:
    """One way to account for the checks so far."""

    position: int
    values: Values
    cost: float = 0
    trail: _Trail = None
    swaps: frozenset[Swap] = frozenset()
    group_start: int = 0
    taken: tuple[Hit, ...] = ()
    """The matches of the current `-DAG` group."""
    resume: int | None = None
    """Where to go on after a check that has moved, and its escorts."""
    escorts: tuple[str, ...] = ()
    """The directives that move with it: a `-NEXT` takes its line along, a chain's head all."""
    filled: tuple[int, ...] = ()
    """The rows of the latest checks that have moved."""
    headless: bool = False
    """Whether the first check of the current chain was dropped."""


class BlockSearch:
    def __init__(
        self,
        output: Input,
        lookalikes: Lookalikes,
        checks: Sequence[Wanted],
        known: Set[Swap],
        may_move: bool,
    ) -> None:
        """`checks` are all those of the run."""
        self._output, self._lookalikes, self._known = output, lookalikes, known
        self._last_use = {name: each.index for each in checks for name in names_used(each.pattern)}
        self._may_move = may_move
        self._block: Sequence[Wanted] = ()
        self._start = self._end = 0

    def follow(
        self, block: Sequence[Wanted], start: int, end: int, values: Values, mend: bool
    ) -> tuple[list[Placed], Values] | None:
        """Each check's place, and the variables at the end. None if FileCheck cannot get there."""
        self._block, self._start, self._end = block, start, end
        readings = [_Reading(start, values, group_start=start)]
        for at, check in enumerate(block):
            readings = [self._ready_for(at, each) for each in readings]
            if check.suffix == "NOT":
                readings = [self._placing(each, check, None, 0) for each in readings]
            elif mend:
                readings = self._best([new for old in readings for new in self._ways(at, old)], at)
            elif hit := self._match(check, check.pattern, readings[0]):
                readings = [self._placing(readings[0], check, hit, 0)]
            else:
                return None
            if not readings:
                return None
        placed, trail = [], readings[0].trail
        while trail:
            placed.append(trail[0])
            trail = trail[1]
        return placed[::-1], readings[0].values

    def _ready_for(self, at: int, reading: _Reading) -> _Reading:
        check = self._block[at]
        if reading.resume is not None and check.suffix not in reading.escorts:
            reading = replace(reading, position=reading.resume, resume=None)
        if check.suffix == "DAG" and (at == 0 or self._block[at - 1].suffix != "DAG"):
            reading = replace(reading, group_start=reading.position, taken=())
        if len(reading.values) > 2 * _RECENT and at % _RECENT == 0:
            recent = set(list(reading.values)[-_RECENT:])
            values = {
                name: value
                for name, value in reading.values.items()
                if name in recent or self._last_use.get(name, -1) >= check.index
            }
            reading = replace(reading, values=values)
        return reading

    def _best(self, readings: list[_Reading], at: int) -> list[_Reading]:
        """The cheapest few, and a few that leave more output for the checks to come."""
        if len(readings) < 2:
            return readings
        readings.sort(key=attrgetter("cost", "position"))
        index, last_use = self._block[at].index, self._last_use
        kept: list[tuple[_Reading, object]] = []
        # A chain must go on from where a reading stands, so there being behind is no advantage.
        is_bound = self._suffix(at + 1) in ATTACHED
        for reading in readings:
            if reading.cost > readings[0].cost + _HOPELESS:
                break
            live = {n: v for n, v in reading.values.items() if last_use.get(n, -1) > index}
            state = (
                live,
                reading.filled[-1:],
                reading.resume,
                reading.headless,
                is_bound and reading.position,
            )
            ahead = [other for other, _ in kept if other.position <= reading.position]
            if any(other.position <= reading.position and s == state for other, s in kept):
                continue
            if len(kept) < _CHEAPEST_READINGS + _EARLIEST_READINGS * (is_bound or not ahead):
                kept.append((reading, state))
        return [reading for reading, _ in kept]

    def _suffix(self, at: int) -> str | None:
        return self._block[at].suffix if at < len(self._block) else None

    def _ways(self, at: int, reading: _Reading) -> Iterator[_Reading]:
        check = self._block[at]
        if reading.headless and check.suffix == "NEXT":
            check = check._replace(suffix="")
        hit = self._match(check, check.pattern, reading)
        if hit:
            yield self._placing(reading, check, hit, 0, at)
        if not check.editable:
            return
        if check.suffix in CHAINED:
            yield from () if hit else self._ways_in_chain(at, reading)
        elif check.suffix == "SAME":
            yield from () if hit else self._ways_on_line(at, reading)
        else:
            yield from self._free_ways(at, check, reading, hit)

    def _free_ways(
        self, at: int, check: Wanted, reading: _Reading, hit: Hit | None
    ) -> Iterator[_Reading]:
        """For a check that may match anywhere below."""
        output, values, is_dag = self._output, reading.values, check.suffix == "DAG"
        start = reading.group_start if is_dag else reading.position
        end = output.starts[output.row_at(hit.start)] - 1 if hit else self._end
        is_free = check.movable and check.suffix != "LABEL"
        may_go = is_free and (not hit or (not is_dag and self._strands_next(at, reading, hit)))
        moves = list(self._moves(at, reading, hit)) if may_go and not check.suffix else []
        yield from moves
        if end > start:
            taken = self._taken_rows(reading) if is_dag else reading.filled
            for each in self._lookalikes.between(check, values, start, end, 0.7 * bool(hit), taken):
                # FileCheck takes the first match of the new pattern, which may be further up.
                if first := self._match(check, each.pattern, reading):
                    skipped = output.row_at(first.start) - output.row_at(start)
                    cost = _SKIPPED_ROW * min(skipped, 200) + _STILL_PRINTED * bool(moves)
                    yield self._edited(at, check, reading, each._replace(hit=first), cost)
        if may_go:
            heads_chain = not check.suffix and self._suffix(at + 1) == "NEXT"
            yield replace(self._placing(reading, check, None, _DROP, at), headless=heads_chain)

    def _strands_next(self, at: int, reading: _Reading, hit: Hit) -> bool:
        """Whether the next check's line lies above this one's match."""
        following = at + 1
        while self._suffix(following) in (*ATTACHED, "NOT") and following < at + 20:
            following += 1
        if self._suffix(at + 1) == "NEXT":
            after = self._placing(reading, self._block[at], hit, 0)
            if not self._match(self._block[at + 1], self._block[at + 1].pattern, after):
                following = at + 1
        if following >= len(self._block) or hit.start <= reading.position + 1:
            return False
        check = self._block[following]
        values = {**reading.values, **dict(hit.defined)}
        return bool(
            self._output.find(check.pattern, values, check.line, reading.position, hit.start)
        )

    def _moves(self, at: int, reading: _Reading, below: Hit | None) -> Iterator[_Reading]:
        """The check leaves its place, for its match `below` or for a free line above."""
        check, output = self._block[at], self._output
        if not self._may_move:
            return
        row = output.row_at(reading.position)
        start = max(self._start, output.starts[max(row - _MOVE_REACH, 0)])
        taken, above = self._recent_rows(reading), None
        while hit := output.find(
            check.pattern, reading.values, check.line, start, reading.position
        ):
            above = above if output.row_at(hit.start) in taken else hit
            start = output.row_end(output.row_at(hit.end)) + 1
        for hit in filter(None, (above, below)):
            cost = _MOVE + 0.02 * abs(output.row_at(hit.start) - row) ** 0.75
            resume = reading.position if reading.resume is None else reading.resume
            escorts = ("SAME",) if check.suffix else ATTACHED
            away = replace(reading, resume=resume, escorts=escorts)
            yield self._placing(away, check, hit, cost)

    def _ways_in_chain(self, at: int, reading: _Reading) -> Iterator[_Reading]:
        check, output, values = self._block[at], self._output, reading.values
        row = output.row_at(reading.position)
        start, end = output.row_end(row) + 1, min(self._end, output.row_end(row + _LONGEST_GAP))

        def gap(hit: Hit) -> float:
            rows = range(row + 1, output.row_at(hit.start))
            skipped = len(rows) - sum(each in rows for each in set(reading.filled))
            return skipped and _GAP + _GAP_ROW * skipped**0.8

        if check.movable:
            is_last = self._suffix(at + 1) not in CHAINED
            cost = _DROP_END_OF_CHAIN if is_last else _DROP_FROM_CHAIN
            yield self._placing(reading, check, None, cost)
        if below := self._find(
            check, check.pattern, values, start - (check.suffix == "EMPTY"), end
        ):
            if output.row_at(below.start) > row + 1:
                yield self._placing(reading, check, below, gap(below))
        if check.suffix == "EMPTY" or start > end:
            return
        joined = self._find(check, check.pattern, values, reading.position, start - 1)
        if joined and reading.position > self._start:
            is_another = reading.trail and reading.trail[0].suffix != reading.trail[0].check.suffix
            cost = _JOIN_OR_SPLIT / (4 if is_another else 1)
            yield self._placing(reading, check._replace(suffix="SAME"), joined, cost, at)
        if check.movable:
            yield from self._moves(at, reading, below)
        next_end = min(end, output.row_end(row + 1))
        further = below.start - 1 if below else min(end, output.row_end(row + _LONGEST_GAP // 3))
        found = [self._lookalikes.within(check, values, start, next_end)]
        if further > next_end:
            found += self._lookalikes.between(check, values, next_end + 1, further, 0.5)
        for each in filter(None, found):
            yield self._edited(at, check, reading, each, gap(each.hit))

    def _ways_on_line(self, at: int, reading: _Reading) -> Iterator[_Reading]:
        check, output, values = self._block[at], self._output, reading.values
        row = output.row_at(reading.position)
        end = min(self._end, output.row_end(row))
        if each := self._lookalikes.within(check, values, reading.position, end):
            yield self._edited(at, check, reading, each, 0)
        below = check._replace(suffix="NEXT")
        if hit := self._match(below, check.pattern, reading):
            yield self._placing(reading, below, hit, _JOIN_OR_SPLIT, at)
        if check.movable:
            yield self._placing(reading, check, None, _DROP)

    def _edited(
        self, at: int, check: Wanted, reading: _Reading, lookalike: Lookalike, cost: float
    ) -> _Reading:
        cost += price(lookalike.rewording, self._known, reading.swaps)
        new = self._placing(reading, check, lookalike.hit, cost, at)
        assert new.trail
        placed = new.trail[0]._replace(pattern=lookalike.pattern, rewording=lookalike.rewording)
        new.trail = placed, new.trail[1]
        swaps = {each.swap for each in lookalike.rewording.differences}
        if not swaps <= new.swaps:
            new.swaps = frozenset(swaps).union(new.swaps if len(new.swaps) < 100 else ())
        return new

    def _placing(
        self, reading: _Reading, check: Wanted, hit: Hit | None, cost: float, at: int | None = None
    ) -> _Reading:
        """With `at`, `check` may have another directive than that check of the block."""
        written = check if at is None else self._block[at]
        moved = reading.resume is not None
        placed = Placed(written, hit, reading.values, check.suffix, check.pattern, None, moved)
        position, values, taken = reading.position, reading.values, reading.taken
        if hit:
            position = max(position, hit.end) if check.suffix == "DAG" else hit.end
            taken = (*taken, hit) if check.suffix == "DAG" else ()
            values = {**values, **dict(hit.defined)} if hit.defined else values
        new = _Reading(
            position, values, reading.cost + cost, (placed, reading.trail), reading.swaps
        )
        new.group_start, new.taken = reading.group_start, taken
        new.resume, new.escorts = reading.resume, reading.escorts
        new.filled = reading.filled
        if hit and moved:
            new.filled = (*reading.filled[-_RECENT:], self._output.row_at(hit.start))
        return new

    def _match(self, check: Wanted, pattern: Pattern, reading: _Reading) -> Hit | None:
        """What FileCheck makes of a check with this pattern."""
        output, values, start = self._output, reading.values, reading.position
        if check.suffix == "DAG":
            return self._match_in_group(check, pattern, reading)
        if check.suffix in ATTACHED:
            row = output.row_at(start) + (check.suffix != "SAME")
            hit = self._find(check, pattern, values, start, min(self._end, output.row_end(row)))
            return hit if hit and output.row_at(hit.start) == row else None
        first = hit = self._find(check, pattern, values, start, self._end)
        for _ in range(check.times - 1):
            if not hit:
                break
            values = {**values, **dict(hit.defined)}
            hit = self._find(check, pattern, values, hit.end, self._end)
        return first and hit and hit._replace(start=first.start)

    def _match_in_group(self, check: Wanted, pattern: Pattern, reading: _Reading) -> Hit | None:
        start = reading.group_start
        taken = () if self._output.options.allow_deprecated_dag_overlap else reading.taken
        while hit := self._find(check, pattern, reading.values, start, self._end):
            overlapped = [t.end for t in taken if t.start < hit.end and hit.start < t.end]
            if not overlapped:
                return hit
            start = min(overlapped)
        return None

    def _find(
        self, check: Wanted, pattern: Pattern, values: Values, start: int, end: int
    ) -> Hit | None:
        if check.suffix != "EMPTY":
            return self._output.find(pattern, values, check.line, start, end)
        output = self._output
        rows = range(output.row_at(start) + 1, output.row_at(end) + 1)
        blank = next((output.starts[row] for row in rows if not output.rows[row]), None)
        return None if blank is None else Hit(blank, blank)

    def _taken_rows(self, reading: _Reading) -> Container[int]:
        return {self._output.row_at(each.start) for each in reading.taken}

    def _recent_rows(self, reading: _Reading) -> Container[int]:
        rows, trail = set(), reading.trail
        while trail and len(rows) < _MOVE_REACH:
            placed, trail = trail
            if placed.hit:
                rows.update(range(*map(self._output.row_at, placed.hit[:2])))
                rows.add(self._output.row_at(placed.hit.end))
        return rows

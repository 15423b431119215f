"""All that can become of one check, each with its price: keep, reword, move, join or drop it."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from checkgen.filecheck.directives import ATTACHED, CHAINED
from checkgen.filecheck.matching import Hit
from checkgen.repair.checks import prices
from checkgen.repair.checks.block.lookalikes import (
    Lookalike,
    Lookalikes,
    price,
)
from checkgen.repair.checks.block.model import PlacedCheck, Wanted
from checkgen.repair.checks.block.reading import BlockReading, Detour, Region
from checkgen.testfile.edits import Swap

_LONGEST_GAP = 60
_MOVE_REACH = 400


class Ways:
    def __init__(
        self,
        block: Sequence[Wanted],
        region: Region,
        lookalikes: Lookalikes,
        known: Set[Swap],
        may_move: bool,
    ) -> None:
        self._block, self._region, self._output = block, region, region.output
        self._lookalikes, self._known, self._may_move = lookalikes, known, may_move

    def onward(self, at: int, reading: BlockReading) -> Iterator[BlockReading]:
        check = self._block[at]
        if reading.headless and check.suffix == "NEXT":
            check = check._replace(suffix="")
        hit = self._region.match(check, check.pattern, reading)
        if hit:
            yield self.placing(at, reading, hit, 0, check.suffix)
        if check.editable and check.suffix not in ATTACHED:
            yield from self._anywhere_below(at, check, reading, hit)
        elif check.editable and not hit:
            yield from (self._on_line if check.suffix == "SAME" else self._in_chain)(at, reading)

    def placing(
        self,
        at: int,
        reading: BlockReading,
        found: Hit | Lookalike | None,
        cost: float = 0,
        suffix: str | None = None,
    ) -> BlockReading:
        """The reading after a check has matched, been reworded or, with None, been dropped."""
        check, moved = self._block[at], bool(reading.detour)
        suffix = check.suffix if suffix is None else suffix
        if isinstance(found, Lookalike):
            pattern, hit, rewording = found
            cost += price(rewording, self._known, reading.swaps)
            placed = PlacedCheck(check, hit, reading.values, suffix, pattern, rewording, moved)
        else:
            placed = PlacedCheck(check, found, reading.values, suffix, check.pattern, None, moved)
        return reading.after(placed, cost, self._output)

    def suffix_at(self, at: int) -> str | None:
        return self._block[at].suffix if at < len(self._block) else None

    def _anywhere_below(
        self, at: int, check: Wanted, reading: BlockReading, hit: Hit | None
    ) -> Iterator[BlockReading]:
        output, is_dag = self._output, check.suffix == "DAG"
        may_go = check.movable and check.suffix != "LABEL" and not hit
        if may_go and not check.suffix:
            yield from self._moves(at, reading, None)
        start = reading.group_start if is_dag else reading.position
        end = output.starts[output.row_at(hit.start)] - 1 if hit else self._region.end
        if start < end:
            taken = reading.taken_rows(output) if is_dag else reading.filled
            least = prices.RIVAL if hit else 0
            found = self._lookalikes.between(check, reading.values, start, end, least, taken)
            for each in found:
                # FileCheck takes the first match of the new pattern, which may be further up.
                if first := self._region.match(check, each.pattern, reading):
                    yield self.placing(at, reading, each._replace(hit=first), 0, check.suffix)
        if may_go:
            heads_chain = not check.suffix and self.suffix_at(at + 1) == "NEXT"
            yield replace(self.placing(at, reading, None, prices.DROP), headless=heads_chain)

    def _moves(self, at: int, reading: BlockReading, below: Hit | None) -> Iterator[BlockReading]:
        """The check leaves its place, for its match `below` or for a free line above."""
        if not self._may_move:
            return
        check, row_at = self._block[at], self._output.row_at
        resume = reading.detour.resume if reading.detour else reading.position
        away = replace(reading, detour=Detour(resume, ("SAME",) if check.suffix else ATTACHED))
        for hit in filter(None, (self._free_match_above(check, reading), below)):
            distance = abs(row_at(hit.start) - row_at(reading.position))
            yield self.placing(
                at, away, hit, prices.MOVE + prices.MOVE_ROW * distance**prices.MOVE_GROWTH
            )

    def _free_match_above(self, check: Wanted, reading: BlockReading) -> Hit | None:
        output, end = self._output, reading.position
        start = max(self._region.start, output.starts[max(output.row_at(end) - _MOVE_REACH, 0)])
        hits = []
        while hit := output.find(check.pattern, reading.values, check.line, start, end):
            hits.append(hit)
            start = output.row_end(output.row_at(hit.end)) + 1
        taken = {
            row
            for each in (reading.hits_after(hits[0].start) if hits else ())
            for row in range(output.row_at(each.start), output.row_at(each.end) + 1)
        }
        return next((hit for hit in hits[::-1] if output.row_at(hit.start) not in taken), None)

    def _in_chain(self, at: int, reading: BlockReading) -> Iterator[BlockReading]:
        check, region, output = self._block[at], self._region, self._output
        values, row = reading.values, output.row_at(reading.position)
        row_end = output.row_end(row)

        def gap(hit: Hit) -> float:
            rows = range(row + 1, output.row_at(hit.start))
            new = len(rows) - sum(each in rows for each in set(reading.filled))
            return new and prices.GAP + prices.GAP_ROW * new**prices.GAP_GROWTH

        if check.movable:
            is_last = self.suffix_at(at + 1) not in CHAINED
            cost = prices.DROP_END_OF_CHAIN if is_last else prices.DROP_FROM_CHAIN
            yield self.placing(at, reading, None, cost)
        start = row_end + (check.suffix != "EMPTY")
        below = region.find(check, check.pattern, values, start, output.row_end(row + _LONGEST_GAP))
        if below and output.row_at(below.start) > row + 1:
            yield self.placing(at, reading, below, gap(below))
        if check.suffix == "EMPTY":
            return
        joined = region.find(check, check.pattern, values, reading.position, row_end)
        if joined and reading.position > region.start:
            yield self.placing(at, reading, joined, prices.JOIN_OR_SPLIT, "SAME")
        if check.movable:
            yield from self._moves(at, reading, below)
        next_end = min(region.end, output.row_end(row + 1))
        end = below.start - 1 if below else min(region.end, output.row_end(row + _LONGEST_GAP // 3))
        found = [self._lookalikes.within(check, values, start, next_end)]
        if end > next_end:
            found += self._lookalikes.between(check, values, next_end + 1, end, prices.BEYOND_GAP)
        for each in filter(None, found):
            yield self.placing(at, reading, each, gap(each.hit))

    def _on_line(self, at: int, reading: BlockReading) -> Iterator[BlockReading]:
        check, output = self._block[at], self._output
        end = min(self._region.end, output.row_end(output.row_at(reading.position)))
        if each := self._lookalikes.within(check, reading.values, reading.position, end):
            yield self.placing(at, reading, each)
        if hit := self._region.match(check._replace(suffix="NEXT"), check.pattern, reading):
            yield self.placing(at, reading, hit, prices.JOIN_OR_SPLIT, "NEXT")
        if check.movable:
            yield self.placing(at, reading, None, prices.DROP)

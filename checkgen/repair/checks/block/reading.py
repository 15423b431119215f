"""One way through a block: where FileCheck stands after some checks, and what it takes next."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from checkgen.filecheck.directives import ATTACHED
from checkgen.filecheck.matching import Hit, Input, regex_of
from checkgen.filecheck.numbers import Values
from checkgen.filecheck.pattern import Pattern
from checkgen.filecheck.posix import may_cross_lines
from checkgen.repair.checks.block.model import PlacedCheck, Wanted
from checkgen.testfile.edits import Swap

_MOST_REMEMBERED = 100


class Trail(NamedTuple):
    """The checks so far, the latest first. Readings share what they have in common."""

    placed: PlacedCheck
    earlier: "Trail | None"


class Detour(NamedTuple):
    """A check has left its place."""

    resume: int
    """Where the checks that stay go on."""
    escorts: tuple[str, ...]
    """The directives that move with it: a `-NEXT` takes its line along, a chain's head all."""


@dataclass(slots=True)
class BlockReading:
    position: int
    values: Values
    cost: float = 0
    trail: Trail | None = None
    swaps: frozenset[Swap] = frozenset()
    group_start: int = 0
    taken: tuple[Hit, ...] = ()
    """The matches of the current `-DAG` group."""
    detour: Detour | None = None
    filled: tuple[int, ...] = ()
    """The rows of the latest checks that have moved."""
    headless: bool = False
    """Whether the first check of the current chain was just dropped."""

    def before(self, check: Wanted, starts_group: bool) -> "BlockReading":
        reading = self
        if self.detour and check.suffix not in self.detour.escorts:
            reading = replace(self, position=self.detour.resume, detour=None)
        if starts_group:
            reading = replace(reading, group_start=reading.position, taken=())
        return reading

    def after(self, placed: PlacedCheck, cost: float, output: Input) -> "BlockReading":
        hit, is_dag = placed.hit, placed.suffix == "DAG"
        position, values, taken = self.position, self.values, self.taken
        swaps, filled = self.swaps, self.filled
        if hit:
            position = max(position, hit.end) if is_dag else hit.end
            taken = (*taken, hit) if is_dag else ()
            values = {**values, **dict(hit.defined)} if hit.defined else values
        if hit and placed.moved:
            filled = (*filled[-_MOST_REMEMBERED:], output.row_at(hit.start))
        if placed.rewording:
            new = frozenset(each.swap for each in placed.rewording.differences)
            if not new <= swaps:
                swaps = new | swaps if len(swaps) < _MOST_REMEMBERED else new
        trail, cost = Trail(placed, self.trail), self.cost + cost
        return BlockReading(
            position, values, cost, trail, swaps, self.group_start, taken, self.detour, filled
        )

    def taken_rows(self, output: Input) -> set[int]:
        """Those that the next check of a `-DAG` group cannot mean."""
        taken = () if output.options.allow_deprecated_dag_overlap else self.taken
        return {output.row_at(each.start) for each in taken}

    def hits_after(self, position: int) -> Iterator[Hit]:
        """The matches that may reach beyond a position, and the last that does not."""
        trail = self.trail
        while trail:
            placed, trail = trail
            if placed.hit:
                yield placed.hit
                if placed.hit.end < position and not placed.moved and placed.suffix != "DAG":
                    return

    def in_order(self) -> list[PlacedCheck]:
        found: list[PlacedCheck] = []
        trail = self.trail
        while trail:
            found.append(trail.placed)
            trail = trail.earlier
        return found[::-1]


class Region(NamedTuple):
    """The output between two labels."""

    output: Input
    start: int
    end: int

    def match(self, check: Wanted, pattern: Pattern, reading: BlockReading) -> Hit | None:
        """What FileCheck makes of a check with this pattern."""
        output, values, start = self.output, reading.values, reading.position
        if check.suffix == "DAG":
            return self._match_in_group(check, pattern, reading)
        if check.suffix in ATTACHED:
            row = output.row_at(start) + (check.suffix != "SAME")
            # Only its start must be on that line.
            spans_lines = any(may_cross_lines(regex_of(piece) or "") for piece in pattern.pieces)
            end = self.end if spans_lines else output.row_end(row)
            hit = self.find(check, pattern, values, start, end)
            return hit if hit and output.row_at(hit.start) == row else None
        first = hit = self.find(check, pattern, values, start, self.end)
        for _ in range(check.times - 1):
            if not hit:
                break
            values = {**values, **dict(hit.defined)}
            hit = self.find(check, pattern, values, hit.end, self.end)
        return first and hit and hit._replace(start=first.start)

    def find(
        self, check: Wanted, pattern: Pattern, values: Values, start: int, end: int
    ) -> Hit | None:
        output, end = self.output, min(end, self.end)
        if check.suffix != "EMPTY":
            return output.find(pattern, values, check.line, start, end)
        return output.find_empty_line(start, end)

    def _match_in_group(self, check: Wanted, pattern: Pattern, reading: BlockReading) -> Hit | None:
        start = reading.group_start
        taken = () if self.output.options.allow_deprecated_dag_overlap else reading.taken
        while hit := self.find(check, pattern, reading.values, start, self.end):
            overlapped = hit.ends_of_overlapping(taken)
            if not overlapped:
                return hit
            start = min(overlapped)
        return None

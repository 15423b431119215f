"""Write what has become of a block's checks into the worksheet."""

from bisect import bisect_left
from collections.abc import Sequence

from checkgen.filecheck.matching import Input
from checkgen.mend.block.model import CHAINED, PlacedCheck
from checkgen.mend.line.spelling import Spelling
from checkgen.mend.rewrite.chains import losses, new_checks
from checkgen.mend.rewrite.order import Seat, in_output_order
from checkgen.mend.rewrite.summary import summarise
from checkgen.mend.rewrite.worksheet import CheckLine, WorkLine, Worksheet
from checkgen.words import quote

_LOOSENED = "weaker-checks: a check would leave its -NEXT chain"
_PAST_NOT = "weaker-checks: a check would move past a -NOT"


class Rewriter:
    def __init__(self, sheet: Worksheet, output: Input, spelling: Spelling) -> None:
        self._sheet, self._output, self._spelling = sheet, output, spelling
        self._additions: list[tuple[int, WorkLine]] = []

    def rewrite(self, block: Sequence[PlacedCheck], start: int) -> None:
        """`start` is where the block's output begins."""
        output = self._output
        cuts = {each.check.slot: self._sheet.cut(each.check) for each in block}
        negatives = [each.check.slot for each in block if each.suffix == "NOT"]
        for check, flag in losses(block, start, output):
            self._change(
                check.slot, None, f"{_named(str(check.pattern))} is no longer printed", flag
            )
        row, line_start = output.row_at(start), 0
        previous: Seat | None = None
        for seat in in_output_order(block, output):
            placed, cut = seat.placed, cuts[seat.placed.check.slot]
            rows = range(row + 1, output.row_at(placed.span.start))
            if rows and placed.suffix in CHAINED:
                self._add(
                    rows, placed, cut, min(seat.slot, previous.below) if previous else seat.slot
                )
            if previous and self._are_joined(previous.placed, placed):
                self._join(line_start, previous.placed, placed)
            else:
                self._write(seat, cut, negatives)
                line_start = placed.check.slot
            row, previous = max(row, output.row_at(placed.span.end)), seat

    def finish(self) -> None:
        """The slots of the checks are void afterwards."""
        self._sheet.insert(self._additions)

    def _add(self, rows: range, model: PlacedCheck, cut: CheckLine, slot: int) -> None:
        origin = self._sheet.lines[model.check.slot].origin
        for line in new_checks(rows, model, cut, self._output, self._spelling):
            reason = f"{_named(line.pattern)} is new"
            self._additions.append((slot, WorkLine(str(line), origin, reason, is_added=True)))

    def _write(self, seat: Seat, cut: CheckLine, negatives: Sequence[int]) -> None:
        placed, check = seat.placed, seat.placed.check
        reasons = [summarise(check.pattern, placed.pattern)] if placed.rewording else []
        text = str(cut.renamed(check.prefix, placed.suffix)._replace(pattern=str(placed.pattern)))
        if placed.moved:
            reason = ", ".join(["checks changed places", *reasons])
            crosses = bisect_left(negatives, seat.slot) != bisect_left(negatives, check.slot)
            flag = _PAST_NOT if crosses else _LOOSENED if seat.is_loosened else ""
            self._change(check.slot, None, reason, flag)
            moved = self._sheet.lines[check.slot]._replace(text=text, is_added=True)
            self._additions.append((seat.slot, moved))
        elif reasons or placed.suffix != check.suffix:
            old, new = (
                quote(f"CHECK-{each}".rstrip("-")) for each in (check.suffix, placed.suffix)
            )
            self._change(check.slot, text, reasons[0] if reasons else f"{old} became {new}")

    def _are_joined(self, upper: PlacedCheck, lower: PlacedCheck) -> bool:
        """Whether the output has put two lines of a chain on one, with at most a blank between."""
        if (lower.check.suffix, lower.suffix) != ("NEXT", "SAME") or upper.moved:
            return False
        first, second = upper.check, lower.check
        is_alike = (first.prefix, first.literal) == (second.prefix, second.literal)
        touch = not self._output.text[upper.span.end : lower.span.start].strip()
        return touch and is_alike and first.editable and second.movable

    def _join(self, slot: int, upper: PlacedCheck, lower: PlacedCheck) -> None:
        line, joined = self._sheet.lines[slot], "lines were joined"
        between = self._output.text[upper.span.end : lower.span.start]
        reason = ", ".join(filter(None, (line.reason.removesuffix(joined).rstrip(", "), joined)))
        self._change(slot, f"{(line.text or '').rstrip()}{between}{lower.pattern}", reason)
        self._change(lower.check.slot, None, reason)

    def _change(self, slot: int, text: str | None, reason: str, flag: str = "") -> None:
        line = self._sheet.lines[slot]
        flags = (*line.flags, flag) if flag else line.flags
        self._sheet.lines[slot] = line._replace(text=text, reason=reason, flags=flags)


def _named(pattern: str) -> str:
    return quote(" ".join(pattern.split()), 60) if pattern else "an empty line"

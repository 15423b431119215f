"""Write what has become of a block's checks into the worksheet."""

from collections.abc import Sequence

from checkgen.filecheck.directives import CHAINED
from checkgen.filecheck.matching import Input
from checkgen.repair.checks.block.model import PlacedCheck
from checkgen.repair.checks.line.style import Style
from checkgen.repair.checks.rewrite.chains import new_checks
from checkgen.repair.checks.rewrite.order import Seat, in_output_order
from checkgen.repair.checks.rewrite.worksheet import CheckLine, WorkLine, Worksheet


class Rewriter:
    def __init__(self, sheet: Worksheet, output: Input, style: Style) -> None:
        self._sheet, self._output, self._style = sheet, output, style
        self._additions: list[tuple[int, WorkLine]] = []

    def rewrite(self, block: Sequence[PlacedCheck], start: int) -> None:
        """`start` is where the block's output begins."""
        output = self._output
        cuts = {each.check.slot: self._sheet.cut(each.check) for each in block}
        for placed in block:
            if not placed.hit and placed.suffix != "NOT":
                self._change(placed.check.slot, None)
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
                self._write(seat, cut)
                line_start = placed.check.slot
            row, previous = max(row, output.row_at(placed.span.end)), seat

    def finish(self) -> None:
        """The slots of the checks are void afterwards."""
        self._sheet.insert(self._additions)

    def _add(self, rows: range, model: PlacedCheck, cut: CheckLine, slot: int) -> None:
        origin = self._sheet.lines[model.check.slot].origin
        for line in new_checks(rows, model, cut, self._output, self._style):
            self._additions.append((slot, WorkLine(str(line), origin, is_added=True, is_new=True)))

    def _write(self, seat: Seat, cut: CheckLine) -> None:
        placed, check = seat.placed, seat.placed.check
        text = str(cut.renamed(check.prefix, placed.suffix)._replace(pattern=str(placed.pattern)))
        if placed.moved:
            self._change(check.slot, None)
            moved = self._sheet.lines[check.slot]._replace(text=text, is_added=True)
            self._additions.append((seat.slot, moved))
        elif placed.rewording or placed.suffix != check.suffix:
            self._change(check.slot, text)

    def _are_joined(self, upper: PlacedCheck, lower: PlacedCheck) -> bool:
        """Whether the output has put two lines of a chain on one, with at most a blank between."""
        if (lower.check.suffix, lower.suffix) != ("NEXT", "SAME") or upper.moved:
            return False
        first, second = upper.check, lower.check
        is_alike = (first.prefix, first.literal) == (second.prefix, second.literal)
        touch = not self._output.text[upper.span.end : lower.span.start].strip()
        return touch and is_alike and first.editable and second.movable

    def _join(self, slot: int, upper: PlacedCheck, lower: PlacedCheck) -> None:
        line = self._sheet.lines[slot]
        between = self._output.text[upper.span.end : lower.span.start]
        self._change(slot, f"{(line.text or '').rstrip()}{between}{lower.pattern}")
        self._change(lower.check.slot, None)

    def _change(self, slot: int, text: str | None) -> None:
        self._sheet.lines[slot] = self._sheet.lines[slot]._replace(text=text)

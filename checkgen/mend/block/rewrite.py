"""Turn the places found for a block's checks into lines of the worksheet."""

from collections.abc import Iterator, Sequence

from checkgen.filecheck.matching import Input
from checkgen.mend.block.model import ATTACHED, CHAINED, Placed
from checkgen.mend.line.spelling import Spelling
from checkgen.mend.summary import summarise
from checkgen.mend.worksheet import CheckLine, WorkLine, Worksheet
from checkgen.words import quote

DELETED = "lost-checks: it deletes a check outside a -NEXT chain"
_LOOSENED = "weaker-checks: a check leaves its -NEXT chain"
_PAST_NOT = "weaker-checks: a check moves past a -NOT"
_MOVED = "checks changed places"


class Rewriter:
    def __init__(self, sheet: Worksheet, output: Input, spelling: Spelling) -> None:
        self._sheet, self._output, self._spelling = sheet, output, spelling
        self.additions: list[tuple[int, WorkLine]] = []
        """For the worksheet, once all blocks are done."""

    def rewrite(self, block: Sequence[Placed], start: int) -> None:
        """`start` is where the block's output begins."""
        cuts = {each.check.index: self._sheet.cut(each.check) for each in block}
        for at, placed in enumerate(block):
            if not placed.hit and placed.suffix != "NOT":
                self._drop(placed, block[at + 1 : at + 2])
        ordered = self._in_output_order(block)
        row = self._output.row_at(start)
        for at, (placed, index) in enumerate(ordered):
            cut = cuts[placed.check.index]
            if placed.suffix in CHAINED:
                previous = ordered[at - 1] if at else None
                above = index if not previous else min(index, previous[1] + (not previous[0].moved))
                rows = range(row + 1, self._output.row_at(placed.span.start))
                self.additions += ((above, each) for each in self._new_lines(rows, placed, cut))
            self._write(placed, cut, index, block)
            row = max(row, self._output.row_at(placed.span.end))

    def _drop(self, placed: Placed, following: Sequence[Placed]) -> None:
        check = placed.check
        heads_chain = not check.suffix and any(each.check.suffix == "NEXT" for each in following)
        flags = () if check.suffix in CHAINED or heads_chain else (DELETED,)
        what = quote(str(check.pattern), 60) if check.suffix != "EMPTY" else "an empty line"
        self._change(check.index, None, f"{what} is no longer printed", flags)

    def _in_output_order(self, block: Sequence[Placed]) -> list[tuple[Placed, int]]:
        """The checks that match, each with the index that it stands at or goes above."""
        ordered = [(each, each.check.index) for each in block if each.hit and not each.moved]
        row_at = self._output.row_at
        for placed in sorted((e for e in block if e.hit and e.moved), key=lambda e: e.span.start):
            at = next(
                (at for at, (e, _) in enumerate(ordered) if e.span.start > placed.span.start),
                len(ordered),
            )
            before, after = ordered[at - 1 : at], ordered[at : at + 1]
            if (
                after
                and (after[0][1] <= placed.check.index or not before)
                and placed.suffix not in ATTACHED
            ):
                index = after[0][1]
            elif before:
                index = before[0][1] + (not before[0][0].moved)
            else:
                index = after[0][1] if after else placed.check.index
            touches = before and row_at(placed.span.start) == row_at(before[0][0].span.end) + 1
            if after and after[0][0].suffix in CHAINED and placed.suffix != "SAME":
                placed = placed._replace(suffix=placed.suffix or "NEXT")
            elif placed.suffix == "NEXT" and not touches:
                heads = after and not after[0][0].suffix
                if heads and row_at(after[0][0].span.start) <= row_at(placed.span.end) + 3:
                    ordered[at] = after[0][0]._replace(suffix="NEXT"), after[0][1]
                    placed, index = placed._replace(suffix=""), after[0][1]
                elif not before or row_at(placed.span.start) > row_at(before[0][0].span.end) + 8:
                    placed = placed._replace(suffix="")
            ordered.insert(at, (placed, index))
        return ordered

    def _write(self, placed: Placed, cut: CheckLine, index: int, block: Sequence[Placed]) -> None:
        check, reason = placed.check, ""
        if placed.suffix != check.suffix:
            names = (quote(f"CHECK-{each}".rstrip("-")) for each in (check.suffix, placed.suffix))
            reason = " became ".join(names)
            cut = cut.renamed(check.prefix, placed.suffix)
        if placed.rewording:
            reason = summarise(check.pattern, placed.pattern)
        text = str(cut._replace(pattern=str(placed.pattern)))
        if placed.moved:
            low, high = sorted((index, check.index))
            crosses = any(e.suffix == "NOT" and low <= e.check.index < high for e in block)
            line = self._sheet.lines[check.index]
            flags = (*line.flags, *[_PAST_NOT] * crosses)
            self.additions.append((index, WorkLine(text, line.origin, _MOVED, flags, True)))
            self._change(check.index, None, _MOVED, flags)
        elif reason:
            self._change(check.index, text, reason, ())

    def _change(self, index: int, text: str | None, reason: str, flags: tuple[str, ...]) -> None:
        line = self._sheet.lines[index]
        self._sheet.lines[index] = line._replace(text=text, reason=reason, flags=line.flags + flags)

    def _new_lines(self, rows: range, model: Placed, cut: CheckLine) -> Iterator[WorkLine]:
        """Checks for the rows that a chain has gained, laid out like the check below them."""
        output, options = self._output, self._output.options
        origin = self._sheet.lines[model.check.index].origin
        # A check that follows code on its line lends only its comment marker.
        lead = (
            cut.lead
            if model.check.movable
            else " " * len(cut.lead.rstrip()[:-1]) + (cut.lead.split() or [""])[-1] + " "
        )
        blanks = cut.colon.partition(":")[2]
        for row in rows:
            printed = output.printed[row]
            if not printed:
                text, what = str(CheckLine(lead, cut.prefix, "EMPTY", ":", "", "")), "an empty line"
            else:
                if options.strict_whitespace and options.match_full_lines:
                    gap, bare = "", printed
                else:
                    deeper = _indent(printed) - _indent(output.printed[rows.stop])
                    gap = " " * max(1, len(blanks) + deeper) if len(blanks) > 1 else " "
                    bare = (
                        printed.strip()
                        if options.strict_whitespace
                        else printed.strip().replace("\t", " ")
                    )
                pattern = self._spelling.spell(bare, model.values, is_new=True) or "{{^ +$}}"
                pattern = pattern.removesuffix("\\") + "{{\\\\}}" * pattern.endswith("\\")
                text = str(CheckLine(lead, cut.prefix, "NEXT", ":" + gap, pattern, ""))
                what = quote(" ".join(pattern.split()), 60)
            yield WorkLine(text, origin, f"{what} is new", (), True)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))

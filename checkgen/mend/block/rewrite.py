"""Turn the places found for a block's checks into lines of the worksheet."""

from collections.abc import Iterator, Sequence

from checkgen.filecheck.matching import Input
from checkgen.mend.block.lookalikes import likeness
from checkgen.mend.block.model import ATTACHED, CHAINED, Placed, Wanted
from checkgen.mend.line.spelling import Spelling
from checkgen.mend.summary import summarise
from checkgen.mend.worksheet import CheckLine, WorkLine, Worksheet
from checkgen.words import quote

_DELETED = "lost-checks: a check outside a -NEXT chain would be deleted"
_CUT_SHORT = "lost-checks: a -NEXT check would be deleted, and no check shows what follows"
_LOOSENED = "weaker-checks: a check leaves its -NEXT chain"
_PAST_NOT = "weaker-checks: a check moves past a -NOT"
_JOINED = "lines were joined"
_TREE = " |`-"
"""What a syntax tree is drawn with."""
_MOVED = "checks changed places"


class Rewriter:
    def __init__(self, sheet: Worksheet, output: Input, spelling: Spelling) -> None:
        self._sheet, self._output, self._spelling = sheet, output, spelling
        self.additions: list[tuple[int, WorkLine]] = []
        """For the worksheet, once all blocks are done."""

    def rewrite(self, block: Sequence[Placed], start: int) -> None:
        """`start` is where the block's output begins."""
        cuts = {each.check.index: self._sheet.cut(each.check) for each in block}
        ordered = self._in_output_order(block)
        lost = self._lost(block, start)
        for placed in block:
            if not placed.hit and placed.suffix != "NOT":
                self._drop(placed, lost.get(placed.check.index, ""))
        row, head = self._output.row_at(start), 0
        for at, (placed, index) in enumerate(ordered):
            cut = cuts[placed.check.index]
            if placed.suffix in CHAINED:
                previous = ordered[at - 1] if at else None
                above = index if not previous else min(index, previous[1] + (not previous[0].moved))
                rows = range(row + 1, self._output.row_at(placed.span.start))
                self.additions += ((above, each) for each in self._new_lines(rows, placed, cut))
            if at and self._is_joined(ordered[at - 1][0], placed):
                self._join(head, ordered[at - 1][0], placed)
            else:
                self._write(placed, cut, index, block)
                head = placed.check.index
            row = max(row, self._output.row_at(placed.span.end))

    def _lost(self, block: Sequence[Placed], start: int) -> dict[int, str]:
        """The flags for the dropped checks, by index.

        A chain may lose lines only where the checks on both sides show that nothing else went.
        """
        flags, row_at = {}, self._output.row_at
        steps = [each for each in block if each.suffix != "NOT" and not (each.moved and each.hit)]
        before: Placed | None = None
        dropped: list[Wanted] = []
        for after in [*steps, None]:
            if after and not after.hit:
                dropped.append(after.check)
                continue
            row = row_at(before.span.end if before else start)
            below = row_at(after.span.start) if after else len(self._output.rows) - 1
            is_last = not "".join(self._output.rows[row + 1 : row + 2]).strip()
            is_closed = is_last or below == row + 1 or (after and after.suffix in CHAINED)
            is_framed = is_closed and all(self._is_sure(each) for each in (before, after) if each)
            if any(each.suffix not in CHAINED for each in dropped):
                flags |= dict.fromkeys((each.index for each in dropped), _DELETED)
            elif not is_framed:
                flags |= dict.fromkeys((each.index for each in dropped), _CUT_SHORT)
            before, dropped = after, []
        return flags

    def _is_sure(self, placed: Placed) -> bool:
        """A check that covers only a scrap of its line could be matching that of a dropped one."""
        output, (start, end, _) = self._output, placed.span
        row = output.row_at(start)
        left_out = output.text[output.starts[row] : start].strip()
        is_scrap = len(left_out) > 2 * (end - start) and "=" not in left_out
        return not is_scrap and (not placed.rewording or likeness(placed.rewording) > 0.45)

    def _drop(self, placed: Placed, flag: str) -> None:
        check = placed.check
        what = quote(str(check.pattern), 60) if check.suffix != "EMPTY" else "an empty line"
        self._change(check.index, None, f"{what} is no longer printed", (flag,) if flag else ())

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
                heads = after and not after[0][0].suffix and after[0][1] < placed.check.index
                if heads and row_at(after[0][0].span.start) <= row_at(placed.span.end) + 3:
                    ordered[at] = after[0][0]._replace(suffix="NEXT"), after[0][1]
                    placed, index = placed._replace(suffix="", heads_chain=True), after[0][1]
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
            is_loose = check.suffix == "NEXT" and placed.suffix == "" and not placed.heads_chain
            flags = (*line.flags, *[_PAST_NOT] * crosses, *[_LOOSENED] * is_loose)
            self.additions.append((index, WorkLine(text, line.origin, _MOVED, flags, True)))
            self._change(check.index, None, _MOVED, flags)
        elif reason:
            self._change(check.index, text, reason, ())

    def _is_joined(self, before: Placed, placed: Placed) -> bool:
        """Whether the output has put two lines of a chain on one, with at most a blank between."""
        between = self._output.text[before.span.end : placed.span.start]
        first, second = before.check, placed.check
        is_alike = (first.prefix, first.literal) == (second.prefix, second.literal)
        is_joined = (second.suffix, placed.suffix) == ("NEXT", "SAME") and not between.strip()
        return is_joined and is_alike and first.editable and second.movable and not before.moved

    def _join(self, head: int, before: Placed, placed: Placed) -> None:
        between = self._output.text[before.span.end : placed.span.start]
        text = f"{(self._sheet.lines[head].text or '').rstrip()}{between}{placed.pattern}"
        self._change(head, text, _JOINED, ())
        self._change(placed.check.index, None, _JOINED, ())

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
        left_out = output.text[output.starts[rows.stop] : model.span.start].strip()
        leaves_tree_out = left_out and not left_out.strip(_TREE)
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
                    bare = bare.lstrip(_TREE) if leaves_tree_out else bare
                pattern = self._spelling.spell(bare, model.values) or "{{^ +$}}"
                pattern = pattern.removesuffix("\\") + "{{\\\\}}" * pattern.endswith("\\")
                text = str(CheckLine(lead, cut.prefix, "NEXT", ":" + gap, pattern, ""))
                what = quote(" ".join(pattern.split()), 60)
            yield WorkLine(text, origin, f"{what} is new", (), True)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))

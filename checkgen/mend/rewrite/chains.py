"""The lines that a `-NEXT` chain gains and loses."""

import re
from collections.abc import Iterator, Sequence

from checkgen.filecheck.matching import Input
from checkgen.mend.block.lookalikes import likeness
from checkgen.mend.block.model import CHAINED, PlacedCheck, Wanted
from checkgen.mend.line.spelling import Spelling
from checkgen.mend.rewrite.worksheet import CheckLine

_DELETED = "lost-checks: a check outside a -NEXT chain would be deleted"
_CUT_SHORT = "lost-checks: a -NEXT check would be deleted, and no check shows what follows"
_SURE = 0.45
_TREE = " |`-"
"""What a syntax tree is drawn with."""


def new_checks(
    rows: range, model: PlacedCheck, cut: CheckLine, output: Input, spelling: Spelling
) -> Iterator[CheckLine]:
    """For the rows that a chain has gained, laid out like the `model` below them."""
    options = output.options
    # A check that follows code on its line lends only its comment marker.
    code = re.sub(r"\S+\s*$", "", "" if model.check.movable else cut.lead)
    lead = re.sub(r"\S", " ", code) + cut.lead[len(code) :]
    left_out = _left_out(model, output)
    unchecked = _TREE if left_out and not left_out.strip(_TREE) else ""
    padding = len(cut.colon.partition(":")[2])
    for printed in output.printed[rows.start : rows.stop]:
        if not printed:
            yield CheckLine(lead, cut.prefix, "EMPTY", ":", "", "")
            continue
        gap, text = "", printed
        if not (options.strict_whitespace and options.match_full_lines):
            deeper = _indent(printed) - _indent(output.printed[rows.stop])
            gap = " " * max(1, padding + deeper) if padding > 1 else " "
            text = printed.strip().lstrip(unchecked) or printed.strip()
            text = text if options.strict_whitespace else text.replace("\t", " ")
        pattern = spelling.spell(text, model.values) or "{{^[[:blank:]]+$}}"
        yield CheckLine(lead, cut.prefix, "NEXT", ":" + gap, pattern, "")


def losses(block: Sequence[PlacedCheck], start: int, output: Input) -> Iterator[tuple[Wanted, str]]:
    """Each check that is dropped, with its flag if it has one.

    A chain may lose lines only where the checks on both sides show that nothing else went.
    """
    steps = [each for each in block if each.suffix != "NOT" and not (each.moved and each.hit)]
    before: PlacedCheck | None = None
    dropped: list[Wanted] = []
    for after in [*steps, None]:
        if after and not after.hit:
            dropped.append(after.check)
            continue
        if any(each.suffix not in CHAINED for each in dropped):
            yield from ((each, _DELETED) for each in dropped)
        elif dropped:
            row = output.row_at(before.span.end if before else start)
            is_sure = all(_is_sure(each, output) for each in (before, after) if each)
            flag = "" if is_sure and _accounts_for(row + 1, after, output) else _CUT_SHORT
            yield from ((each, flag) for each in dropped)
        before, dropped = after, []


def _accounts_for(row: int, after: PlacedCheck | None, output: Input) -> bool:
    """Whether the row in the dropped checks' place is blank, or will be checked."""
    if not "".join(output.rows[row : row + 1]).strip():
        return True
    return bool(after and (after.suffix in CHAINED or output.row_at(after.span.start) == row))


def _is_sure(placed: PlacedCheck, output: Input) -> bool:
    """A check that covers only a scrap of its line could be matching that of a dropped one."""
    left_out = _left_out(placed, output)
    is_scrap = len(left_out) > 2 * (placed.span.end - placed.span.start) and "=" not in left_out
    return not is_scrap and (not placed.rewording or likeness(placed.rewording) > _SURE)


def _left_out(placed: PlacedCheck, output: Input) -> str:
    """What stands on a check's line before its match."""
    start = placed.span.start
    return output.text[output.starts[output.row_at(start)] : start].strip()


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))

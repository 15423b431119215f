"""The lines that a `-NEXT` chain gains and loses."""

import re
from collections.abc import Iterator

from checkgen.filecheck.matching import Input
from checkgen.repair.checks.block.model import PlacedCheck
from checkgen.repair.checks.line.style import Style, finished
from checkgen.repair.checks.rewrite.worksheet import CheckLine

_TREE = " |`-"
"""What a syntax tree is drawn with."""


def new_checks(
    rows: range, model: PlacedCheck, cut: CheckLine, output: Input, style: Style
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
        pattern = finished(style.spell(text, model.values)) or "{{^[[:blank:]]+$}}"
        yield CheckLine(lead, cut.prefix, "NEXT", ":" + gap, pattern, "")


def _left_out(placed: PlacedCheck, output: Input) -> str:
    """What stands on a check's line before its match."""
    start = placed.span.start
    return output.text[output.starts[output.row_at(start)] : start].strip()


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))

"""What `-NOT` forbids. Such a check is never edited, and no edit may get round it."""

from collections.abc import Iterator, Sequence

from checkgen.filecheck.matching import Hit, Input
from checkgen.filecheck.pattern import Pattern
from checkgen.mend.block.model import CHAINED, Placed
from checkgen.mend.model import Checked
from checkgen.problems import Message
from checkgen.words import quote


def violations(
    block: Sequence[Placed], start: int, end: int, output: Input, run: Checked
) -> Iterator[Message]:
    """Forbidden text between a block's matches, or in what an edit would newly cover."""
    implicit = [(Pattern.parse(each.strip()), run.line) for each in run.forbidden]
    pending: list[tuple[Pattern, int]] = []
    steps = [each for each in block if (each.hit and not each.moved) or each.suffix == "NOT"]
    values = block[-1].values if block else {}
    for at, placed in enumerate([*steps, None]):
        if placed and placed.suffix == "NOT":
            pending.append((placed.pattern, placed.check.line + run.first_line - 1))
            continue
        stop = placed.span.start if placed else end
        for later in steps[at:] if placed and placed.suffix == "DAG" and pending else ():
            if later.suffix != "DAG":
                break
            stop = min(stop, later.span.start)
        # Elsewhere, FileCheck itself holds the test to its implicit patterns.
        gains_lines = placed and placed.suffix in CHAINED
        for pattern, line in pending + (implicit if gains_lines else []):
            scope = placed.values if placed else values
            if hit := output.find(pattern, scope, line - run.first_line + 1, start, stop):
                yield _violation(pattern, line, hit, output, run)
        for pattern, line in pending + implicit if placed and placed.rewording else ():
            assert placed
            hit = output.find(pattern, placed.values, line, placed.span.start, placed.span.end)
            if hit and _is_new(output.text[hit.start : hit.end], placed):
                yield _violation(pattern, line, hit, output, run)
        pending, start = [], max(start, placed.span.end) if placed else start


def _is_new(text: str, placed: Placed) -> bool:
    """Whether a reworded check would not have covered this text before."""
    assert placed.rewording
    added = (each.text.strip() for each in placed.rewording.differences)
    return text not in str(placed.check.pattern) and any(
        each and (each in text or text in each) for each in added
    )


def _violation(pattern: Pattern, line: int, hit: Hit, output: Input, run: Checked) -> Message:
    row = output.row_at(hit.start)
    detail = (
        f"Line {row + 1} of the output of RUN line {run.line}: {output.rows[row].strip()[:200]}\n"
        "This looks like a regression. utc never edits what a test forbids."
    )
    return Message(
        "error", f"the output has {quote(str(pattern))}, which is forbidden", line, detail
    )

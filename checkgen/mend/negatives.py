"""What `-NOT` forbids. Such a check is never edited, and no edit may get round it."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache
from itertools import takewhile

from checkgen.filecheck.directives import parse_directives
from checkgen.filecheck.matching import Hit, Input, MatchOptions
from checkgen.filecheck.numbers import Values
from checkgen.filecheck.pattern import MATCH_ANYTHING, Pattern
from checkgen.mend.block.model import CHAINED, Placed
from checkgen.mend.block.reading import Region
from checkgen.mend.model import Checked, Mending
from checkgen.mend.rewrite.order import Seat, in_output_order
from checkgen.mend.rewrite.summary import Replacement, replacements
from checkgen.problems import Message
from checkgen.testfile.file import TestFile
from checkgen.words import quote


def violations(block: Sequence[Placed], region: Region, run: Checked) -> Iterator[Message]:
    """Forbidden text between a block's matches, or in what an edit would newly cover."""
    output, start, end = region
    implicit = [(Pattern.parse(each.strip()), run.line) for each in run.forbidden]
    pending: list[tuple[Pattern, int]] = []

    def found(
        forbidden: Iterable[tuple[Pattern, int]], values: Values, left: int, right: int
    ) -> Iterator[tuple[Pattern, int, Hit]]:
        for pattern, line in forbidden:
            if hit := output.find(pattern, values, line - run.first_line + 1, left, right):
                yield pattern, line, hit

    negatives = (Seat(each, each.check.slot) for each in block if each.suffix == "NOT")
    seats = [*in_output_order(block, output), *negatives]
    steps = [each.placed for each in sorted(seats, key=lambda e: (e.slot, not e.placed.moved))]
    for at, placed in enumerate(steps):
        if placed.suffix == "NOT":
            pending.append((placed.pattern, placed.check.line + run.first_line - 1))
            continue
        group = takewhile(lambda each: each.suffix == "DAG", steps[at:] if pending else ())
        stop = min((each.span.start for each in group), default=placed.span.start)
        # Elsewhere, FileCheck itself holds the test to its implicit patterns.
        between = pending + implicit if placed.suffix in CHAINED else pending
        offences = list(found(between, placed.values, start, stop))
        for offence in found(
            pending + implicit if placed.rewording else (), placed.values, *placed.span[:2]
        ):
            offences += [offence] * _is_new(output.text[offence[2].start : offence[2].end], placed)
        yield from (_violation(*each, output, run) for each in offences)
        pending, start = [], max(start, placed.span.end)
    for offence in found(pending, steps[-1].values if steps else {}, start, end):
        yield _violation(*offence, output, run)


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


def outdated(
    test: TestFile, runs: Sequence[Checked], mendings: Sequence[Mending]
) -> Iterator[Message]:
    """A warning for each forbidden pattern that still has a spelling which the edits give up."""
    prefixes = {prefix for run in runs for prefix in run.prefixes}
    negatives = [each for each in test.directives(prefixes) if each.suffix == "NOT"]
    forbidden = [
        (e.line, e.pattern, [r for r in runs if e.prefix in r.prefixes]) for e in negatives
    ]
    forbidden += ((run.line, each, [run]) for run in runs for each in run.forbidden)
    changes = _changes(mendings, prefixes) if forbidden else []
    read = cache(lambda output: Input(output, MatchOptions()))
    for line, old, readers in forbidden:
        outputs = [read(run.output) for run in readers]
        new = old
        for change in (each for each in changes if each.old in old):
            words = re.compile(rf"(?<!\w(?=\w)){re.escape(change.old)}(?!(?<=\w)\w)")
            respelled = words.sub(change.new.replace("\\", r"\\"), new).strip()
            is_gone = not any(words.search(each.text) for each in outputs)
            if respelled and (is_gone or _occurs(respelled, outputs)):
                new = respelled
        if new != old and not _occurs(old, [*outputs, read(new)]):
            written = test.lines[line - 1].strip()
            advice = (
                f"This keeps its meaning:\n{written.replace(old, new) if old in written else new}"
            )
            yield Message("warning", f"{quote(old)} can no longer match anything", line, advice)


def _changes(mendings: Iterable[Mending], prefixes: Set[str]) -> list[Replacement]:
    found: dict[Replacement, None] = {}
    for mending in mendings:
        sides = [
            e.parsed
            for s in (mending.old, mending.new)
            for e in parse_directives(s or "", prefixes)
        ]
        found |= dict.fromkeys(replacements(*sides) if len(sides) == 2 else ())
    return [each for each in found if re.search("[A-Za-z]", each.old)]


def _occurs(pattern: str, outputs: Iterable[Input]) -> bool:
    """Whether it matches anywhere, whatever its variables hold."""
    loose = Pattern.parse(pattern).respelled(
        lambda p: p.written if p.kind == "regex" else MATCH_ANYTHING
    )
    return any(each.find(Pattern.parse(loose), {}, 0, 0, len(each.text)) for each in outputs)

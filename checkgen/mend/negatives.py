"""What `-NOT` forbids. Such a check is never edited, and no edit may get round it."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from checkgen.filecheck.directives import parse_directives
from checkgen.filecheck.matching import Hit, Input, MatchOptions
from checkgen.filecheck.numbers import Values
from checkgen.filecheck.pattern import MATCH_ANYTHING, Pattern
from checkgen.mend.block.model import CHAINED, PlacedCheck
from checkgen.mend.block.reading import Region
from checkgen.mend.model import Checked, Mending
from checkgen.mend.rewrite.order import Seat, in_output_order
from checkgen.mend.rewrite.summary import Replacement, replacements
from checkgen.problems import Message
from checkgen.testfile.file import TestFile
from checkgen.words import quote


class _Ban(NamedTuple):
    pattern: Pattern
    line: int


def violations(block: Sequence[PlacedCheck], region: Region, run: Checked) -> Iterator[Message]:
    """Forbidden text between a block's matches, or in what an edit would newly cover."""
    output, start, end = region
    implicit = [_Ban(Pattern.parse(each.strip()), run.line) for each in run.forbidden]
    negatives = (Seat(each, each.check.slot) for each in block if each.suffix == "NOT")
    seats = [*in_output_order(block, output), *negatives]
    steps = [each.placed for each in sorted(seats, key=lambda e: (e.slot, not e.placed.moved))]

    def ban_of(placed: PlacedCheck) -> _Ban:
        return _Ban(placed.pattern, placed.check.line + run.first_line - 1)

    def found(bans: list[_Ban], values: Values, left: int, right: int) -> list[tuple[_Ban, Hit]]:
        offset = run.first_line - 1
        hits = (output.find(each.pattern, values, each.line - offset, left, right) for each in bans)
        return [(ban, hit) for ban, hit in zip(bans, hits, strict=True) if hit]

    offences: list[tuple[_Ban, Hit]] = []
    pending: list[_Ban] = []
    for at, placed in enumerate(steps):
        if placed.suffix == "NOT":
            pending.append(ban_of(placed))
            continue
        group = takewhile(lambda each: each.suffix == "DAG", steps[at:] if pending else ())
        stop = min((each.span.start for each in group), default=placed.span.start)
        # Outside a chain's new lines, FileCheck itself holds the test to the implicit bans.
        bans = pending + implicit if placed.suffix in CHAINED else pending
        if placed.moved and placed.suffix in CHAINED:
            # The lines that it passes would join the chain, above the ban.
            passed = takewhile(lambda each: each.suffix == "NOT", steps[at + 1 :])
            bans = bans + [ban_of(each) for each in passed if each.check.slot < placed.check.slot]
        offences += found(bans, placed.values, start, stop)
        if placed.rewording:
            covered = found(pending + implicit, placed.values, placed.span.start, placed.span.end)
            offences += (
                (b, h) for b, h in covered if _is_new(output.text[h.start : h.end], placed)
            )
        pending, start = [], max(start, placed.span.end)
    offences += found(pending, steps[-1].values if steps else {}, start, end)
    return (_violation(ban, hit, output, run) for ban, hit in offences)


def _is_new(text: str, placed: PlacedCheck) -> bool:
    """Whether a reworded check would not have covered this text before."""
    assert placed.rewording
    added = (each.text.strip() for each in placed.rewording.differences)
    return text not in str(placed.check.pattern) and any(
        each and (each in text or text in each) for each in added
    )


def _violation(ban: _Ban, hit: Hit, output: Input, run: Checked) -> Message:
    row = output.row_at(hit.start)
    cause = f"the output has {quote(str(ban.pattern))}, which is forbidden"
    detail = (
        f"Line {row + 1} of the output of RUN line {run.line}: {output.rows[row].strip()[:200]}\n"
        "This looks like a regression. utc never edits what a test forbids."
    )
    return Message("error", cause, ban.line, detail)


def outdated(
    test: TestFile, runs: Sequence[Checked], mendings: Sequence[Mending]
) -> Iterator[Message]:
    """A warning for each forbidden pattern that still has a spelling which the edits give up."""
    prefixes = {prefix for run in runs for prefix in run.prefixes}
    bans = [(run.line, each, [run]) for run in runs for each in run.forbidden]
    for each in test.directives(prefixes):
        if each.suffix == "NOT":
            bans.append((each.line, each.pattern, [r for r in runs if each.prefix in r.prefixes]))
    changes = _changes(mendings, prefixes) if bans else []
    read = cache(lambda output: Input(output, MatchOptions()))
    for line, old, readers in bans if changes else ():
        outputs = [read(run.output) for run in readers]
        new = _respelled(old, changes, outputs)
        if new != old and not _occurs(old, [*outputs, read(new)]):
            written = test.lines[line - 1].strip()
            better = written.replace(old, new) if old in written else new
            cause = f"{quote(old)} can no longer match anything"
            yield Message("warning", cause, line, f"This keeps its meaning:\n{better}")


def _respelled(pattern: str, changes: Sequence[Replacement], outputs: Sequence[Input]) -> str:
    """With each change whose old words are gone from the output, or whose result is in it."""
    for change in changes:
        if change.old in pattern:
            words = re.compile(rf"(?<!\w(?=\w)){re.escape(change.old)}(?!(?<=\w)\w)")
            new = change.new.join(words.split(pattern)).strip()
            is_gone = not any(words.search(each.text) for each in outputs)
            pattern = new if new and (is_gone or _occurs(new, outputs)) else pattern
    return pattern


def _changes(mendings: Iterable[Mending], prefixes: Set[str]) -> list[Replacement]:
    found: dict[Replacement, None] = {}
    for mending in mendings:
        sides = list(parse_directives(f"{mending.old or ''}\n{mending.new or ''}", prefixes))
        if len(sides) == 2:
            found |= dict.fromkeys(replacements(sides[0].parsed, sides[1].parsed))
    return [each for each in found if re.search("[A-Za-z]", each.old)]


def _occurs(pattern: str, outputs: Iterable[Input]) -> bool:
    """Whether it matches anywhere, whatever its variables hold."""
    loose = Pattern.parse(pattern).respelled(
        lambda p: p.written if p.kind == "regex" else MATCH_ANYTHING
    )
    return any(each.find(Pattern.parse(loose), {}, 0, 0, len(each.text)) for each in outputs)

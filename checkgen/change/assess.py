"""Divide a test's edits by function, each with what review says of it."""

from collections.abc import Collection, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from checkgen.behaviour.verdict import Verdict
from checkgen.change.changes import FileChange, FunctionChange, LineEdit
from checkgen.change.hand_written import line_edits
from checkgen.change.setup import inseparable, of_setup
from checkgen.prefixes.rewrite import OTHER_PREFIXES
from checkgen.review.files import review_file
from checkgen.review.flags import TEST_FLAGS, Flag
from checkgen.review.groups import differs, each_time, is_explicable, occurrences
from checkgen.review.ranking import has_swollen, lost_subject
from checkgen.review.results import (
    COMPARED,
    DIAGNOSTICS,
    REPLACED,
    RUN_LINES,
    Comparison,
    FileReview,
    FunctionReview,
    Occurrence,
    Row,
)
from checkgen.review.rewrites import Rewrite
from checkgen.review.snapshot import Snapshot
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun

_RAISED_BY_MEND = ("lost-checks", "weaker-checks")
"""Mend knows what it deletes or loosens, where review must guess."""


def assess(
    path: str,
    old: TestFile,
    runs: Sequence[CheckRun],
    edits: Sequence[Edit],
    hand_written: Container[Edit] = (),
    raised: Mapping[Edit, Sequence[Flag]] = {},
    new_runs: Sequence[CheckRun] | None = None,
    verified: Collection[tuple[str, ...]] = (),
) -> FileChange:
    """All `edits` are on the lines of `old`. Those that are `hand_written` are of one line each.

    `raised` are the repairer's own flags. `new_runs` are needed if RUN lines move or change.
    """
    new = old.edited(edits)
    before = Snapshot(old, runs, verified)
    after = Snapshot(new, runs if new_runs is None else new_runs, verified)
    file = review_file(FileReview(path, path, "modified"), before, after)
    setup = [edit for edit in edits if edit.function in (RUN_LINES, REPLACED)]
    apart = [edit for edit in edits if edit.function == COMPARED or edit.reason == OTHER_PREFIXES]
    generated = [edit for edit in edits if edit not in hand_written and edit not in setup + apart]
    is_mended = all(edit.function == DIAGNOSTICS for edit in generated)
    file = _without_flags(file, (*TEST_FLAGS, *_RAISED_BY_MEND) if is_mended else TEST_FLAGS)

    lines: dict[str, list[LineEdit]] = {}
    for function, line in line_edits(file, before, after, edits, hand_written, raised):
        lines.setdefault(function, []).append(line)
    # Checks outside functions are unrelated, so there each rewrite is a change.
    loose = _by_rewrite(lines.pop("", []), before) if is_mended else []
    changes, along = _by_function(file, generated, lines, has_loose=bool(loose))
    changes = [_with_raised(change, raised) for change in changes]
    for own in loose:
        change = FunctionChange(path, "", tuple(line.edit for line in own))
        changes.append(_with_lines(change, own))
    whole = FileChange(path, bytes(old), bytes(new), tuple(changes), along)
    if setup:
        return inseparable(whole, setup[0].function, edits, of_setup(path, old, setup))
    return whole._replace(along=(*along, *apart))


def of_expected_output(path: str, old: Snapshot, new: Snapshot) -> FunctionChange:
    """Without edits, for two versions that have been turned into checks."""
    file = _without_flags(review_file(FileReview(path, path, "modified"), old, new), TEST_FLAGS)
    return _reviewed(FunctionChange(path, COMPARED, ()), file.functions, file)


def with_miscompiles(file: FileChange, verdicts: Sequence[Verdict]) -> FileChange:
    """One in a function without edits of its own holds back those that may be about it."""
    edited = {change.function for change in file.functions}

    def flagged(change: FunctionChange) -> FunctionChange:
        takes_others = not change.function or "" not in edited
        own = (
            Flag("miscompiled", "wrong", verdict=verdict)
            for verdict in verdicts
            if verdict.function == change.function
            or (takes_others and verdict.function not in edited)
        )
        return replace(change, flags=(*own, *change.flags))

    return file._replace(functions=tuple(map(flagged, file.functions))) if verdicts else file


def _without_flags(file: FileReview, names: Container[str]) -> FileReview:
    functions = (
        function
        if function.name == DIAGNOSTICS
        else function._replace(flags=tuple(f for f in function.flags if f.name not in names))
        for function in file.functions
    )
    return file._replace(functions=tuple(functions))


def _by_function(
    file: FileReview,
    generated: Sequence[Edit],
    lines: Mapping[str, Sequence[LineEdit]],
    has_loose: bool,
) -> tuple[list[FunctionChange], tuple[Edit, ...]]:
    """The changes, and the edits that change nothing which is checked."""
    edits: dict[str, list[Edit]] = {}
    for edit in generated:
        edits.setdefault(edit.function, []).append(edit)
    for name, own in lines.items():
        edits.setdefault(name, []).extend(line.edit for line in own)
    reviews = {review.name: [review] for review in file.functions if review.name in edits}
    others = [review for review in file.functions if review.name not in edits]
    along = []
    if edits.keys() > {""} and not others and "" not in lines:
        along = edits.pop("")
    changes = []
    for name, own_edits in edits.items():
        # What review says of functions without edits is about the edits without a function.
        takes_others = not name or not ("" in edits or has_loose)
        about = reviews.get(name, others if takes_others else [])
        in_order = tuple(sorted(own_edits, key=lambda edit: (edit.line, edit.replaced > 0)))
        change = _reviewed(FunctionChange(file.path, name, in_order), about, file)
        changes.append(_with_lines(change, lines[name]) if name in lines else change)
    return changes, tuple(along)


def _by_rewrite(lines: Sequence[LineEdit], old: Snapshot) -> list[list[LineEdit]]:
    """Checks that come and go stay together, and with the check above that may have been split or
    joined: half of such a change would pass, and check less.
    """
    numbers = [check.directive.line for check in old.checks]
    next_check = dict(pairwise(numbers))
    units: dict[Hashable, list[LineEdit]] = {}
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        number = line.edit.line
        is_above_lone = (
            following is not None
            and following.row.is_lone
            and following.edit.line <= next_check.get(number, number + 1)
        )
        key = None if line.row.is_lone or is_above_lone else line.row.rewrites
        units.setdefault(key, []).append(line)
    return list(units.values())


def _reviewed(
    change: FunctionChange, reviews: Sequence[FunctionReview], file: FileReview
) -> FunctionChange:
    real = [
        review._replace(comparisons=tuple(filter(differs, review.comparisons)))
        for review in reviews
    ]
    comparisons = [comparison for review in real for comparison in review.comparisons]
    found = tuple(place for review in real for place in occurrences(file.path, review, True))
    flags = [flag for review in reviews for flag in review.flags]
    is_explained = all(is_explicable(comparison, flagged=True) for comparison in comparisons)
    return replace(
        change,
        flags=tuple(flag for flag in flags if flag.direction != "cured"),
        cures=tuple(flag for flag in flags if flag.direction == "cured"),
        occurrences=found,
        covering_ids=_ids(found if is_explained else ()),
        is_equivalent=not comparisons and not file.not_understood,
        brief=tuple(_brief(comparisons)),
        lost_subject="".join([lost_subject(file.path, review) for review in reviews][:1]),
        has_swollen=any(map(has_swollen, reviews)),
    )


def _with_lines(change: FunctionChange, lines: Sequence[LineEdit]) -> FunctionChange:
    """Hand-written edits are shown as they are written, and every one of them is in a group."""
    own = list(_occurrences(change, lines))
    shown = {occurrence.rewrite for occurrence in own}
    found = (*own, *(other for other in change.occurrences if other.rewrite not in shown))
    risky = tuple(line.row for line in lines if line.flags)
    is_all = len(lines) == len(change.edits)
    rows = risky + tuple(line.row for line in lines if is_all and not line.flags)
    return replace(
        change,
        flags=_distinct([change.flags, *(line.flags for line in lines)]),
        occurrences=found,
        covering_ids=change.covering_ids or _ids(found if is_all else ()),
        hand_written=tuple(lines),
        is_equivalent=False,
        brief=(((), rows),) if is_all else (((), rows), *change.brief),
    )


def _occurrences(change: FunctionChange, lines: Sequence[LineEdit]) -> Iterator[Occurrence]:
    by_rewrite: dict[Rewrite, list[LineEdit]] = {}
    for line in lines:
        for rewrite in line.row.rewrites:
            by_rewrite.setdefault(rewrite, []).append(line)
    for rewrite, waiting in by_rewrite.items():
        start = 0
        for rows in each_time(rewrite, [line.row for line in waiting]):
            own = waiting[start : start + len(rows)]
            flags = _distinct(line.flags for line in own)
            yield Occurrence(rewrite, change.path, change.function, own[0].edit.line, rows, flags)
            start += len(rows)


def _with_raised(change: FunctionChange, raised: Mapping[Edit, Sequence[Flag]]) -> FunctionChange:
    own = [raised[edit] for edit in change.edits if edit in raised]
    return replace(change, flags=_distinct([change.flags, *own])) if own else change


def _distinct(flags: Iterable[Sequence[Flag]]) -> tuple[Flag, ...]:
    return tuple(dict.fromkeys(flag for some in flags for flag in some))


def _ids(found: Iterable[Occurrence]) -> frozenset[str]:
    return frozenset(rewrite.id for rewrite in {occurrence.rewrite for occurrence in found})


def _brief(comparisons: Sequence[Comparison]) -> Iterator[tuple[tuple[str, ...], tuple[Row, ...]]]:
    """The flagged lines, or else all that differ."""
    has_flagged = any(_is_flagged(row) for comparison in comparisons for row in comparison.rows)
    for comparison in comparisons:
        rows = [
            row
            for row in comparison.rows
            if (_is_flagged(row) if has_flagged else row.rewrites or row.flagged)
        ]
        # Only the first lines are shown, and those that merely moved can be many.
        rows.sort(key=lambda row: row.old == row.new and not row.flagged)
        yield comparison.prefixes, tuple(rows)


def _is_flagged(row: Row) -> bool:
    return row.flagged and row.old != row.new

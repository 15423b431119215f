"""Divide a test's edits by function, each with what review and mend say of it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from checkgen.choice.model import FunctionChange, LikeEdit, Offer
from checkgen.mend.model import Mending
from checkgen.review.files import review_file
from checkgen.review.model import (
    COSMETIC,
    TEST_FLAGS,
    Comparison,
    FileReview,
    FunctionReview,
    Review,
    Row,
)
from checkgen.review.ranking import totals
from checkgen.review.snapshot import Snapshot
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun
from checkgen.words import group_id


def updated_offer(path: str, old: Snapshot, new: Snapshot, edits: Sequence[Edit]) -> Offer:
    """For the `edits` of an update, which make `new` of `old`."""
    file = review_file(FileReview(path, path, "modified"), old, new)
    by_function: defaultdict[str, list[Edit]] = defaultdict(list)
    for edit in edits:
        by_function[edit.function].append(edit)
    reviews = {each.name: each for each in file.functions if each.name in by_function}
    others = [each for each in file.functions if each.name not in reviews]
    rest = by_function.pop("", [])
    changes = []
    for name, own in by_function.items():
        # Without edits of their own, what review says of the others is about these.
        about = [reviews[name]] if name in reviews else [] if rest else others
        changes.append(_reviewed(FunctionChange(path, name, tuple(own)), about, file))
    if rest and (others or not changes):
        changes.append(_reviewed(FunctionChange(path, "", tuple(rest)), others, file))
        rest = []
    return Offer(path, bytes(old.test), bytes(new.test), tuple(changes), tuple(rest))


def mended_offer(
    path: str, test: TestFile, runs: Sequence[CheckRun], mendings: Sequence[Mending]
) -> Offer:
    """Checks outside functions are unrelated, so there each sort of edit is a change."""
    units: defaultdict[tuple[str, str], list[Mending]] = defaultdict(list)
    for function, mending in _with_functions(test, runs, mendings):
        units[function, "" if function else mending.group].append(mending)
    changes = (
        _mended(FunctionChange(path, name, tuple(e.edit for e in own), is_explained=True), own)
        for (name, _), own in units.items()
    )
    new = test.edited(each.edit for each in mendings)
    return Offer(path, bytes(test), bytes(new), tuple(changes))


def with_mendings(
    offer: Offer, updated: TestFile, runs: Sequence[CheckRun], mendings: Sequence[Mending]
) -> Offer:
    """For an offer that holds both an update's edits and these, which were made on its result."""
    by_function: defaultdict[str, list[Mending]] = defaultdict(list)
    names = {each.function for each in offer.changes}
    for function, mending in _with_functions(updated, runs, mendings):
        by_function[function if function in names else offer.changes[-1].function].append(mending)
    changes = (
        _mended(each, by_function[each.function]) if each.function in by_function else each
        for each in offer.changes
    )
    return offer._replace(changes=tuple(changes))


def as_reviewed(offer: Offer, old: Snapshot, new: Snapshot) -> dict[FunctionChange, FunctionChange]:
    """Each change in review's words, which for hand-written checks are not mend's."""
    edits = [e._replace(function=each.function) for each in offer.changes for e in each.edits]
    twins = {each.function: each for each in updated_offer(offer.path, old, new, edits).changes}
    return {each: twins[each.function] for each in offer.changes if each.function in twins}


def _with_functions(
    test: TestFile, runs: Sequence[CheckRun], mendings: Sequence[Mending]
) -> Iterator[tuple[str, Mending]]:
    """A new line belongs to the check above it."""
    prefixes = {prefix for run in runs for prefix in run.prefixes}
    owners = {check.directive.line: check.function for check in test.checks(prefixes)}
    for mending in mendings:
        line = mending.edit.line
        near = (line,) if mending.edit.replaced else (line - 1, line)
        yield next((owners[each] for each in near if each in owners), ""), mending


def _mended(change: FunctionChange, mendings: Sequence[Mending]) -> FunctionChange:
    counts = Counter(each.group for each in mendings)
    likes = {each.id: each for each in change.likes} | {
        e.group: LikeEdit(e.group, e.edit.reason, counts[e.group], tuple(e.as_diff()))
        for e in reversed(mendings)
    }
    risky = [line for each in mendings if each.flags for line in each.as_diff()]
    others = [line for each in mendings if not each.flags for line in each.as_diff()]
    return replace(
        change,
        brief=(*risky, *(change.brief or others)),
        likes=tuple(likes.values()),
        is_equivalent=False,
        is_by_hand=True,
        flags=tuple(dict.fromkeys([*change.flags, *(f for each in mendings for f in each.flags)])),
    )


def _reviewed(
    change: FunctionChange, reviews: Sequence[FunctionReview], file: FileReview
) -> FunctionChange:
    flags = (flag for each in reviews for flag in each.flags if flag.name not in TEST_FLAGS)
    real = [
        comparison
        for each in reviews
        for comparison in each.comparisons
        if not comparison.equivalent and comparison.change not in COSMETIC
    ]
    rows = [row for each in real for row in each.rows if row.edits or row.flagged]
    alike: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows:
        for summary in () if row.unique else row.edits:
            alike[summary].append(row)
    return replace(
        change,
        brief=tuple(_brief(real)),
        likes=tuple(_like(summary, own) for summary, own in alike.items()),
        is_explained=all(any(row.edits for row in each.rows) for each in real)
        and not any(each.by_dataflow and each.note for each in real)
        and not any(row.unique for row in rows),
        is_equivalent=not real and not file.not_understood,
        flags=tuple(f"{flag.name}: {flag.detail}" for flag in flags),
        totals=tuple(totals(Review((file._replace(functions=tuple(reviews)),), ()))),
    )


def _like(summary: str, rows: Sequence[Row]) -> LikeEdit:
    """A rewrite has its old and its new lines in rows of their own."""
    checks = max(sum(e.old is not None for e in rows), sum(e.new is not None for e in rows))
    is_one_row = rows[0].old is not None and rows[0].new is not None
    return LikeEdit(
        group_id(summary), summary, checks, tuple(_as_diff(rows[:1] if is_one_row else rows))
    )


def _brief(comparisons: Sequence[Comparison]) -> Iterator[str]:
    """The flagged lines, or else all that differ. RUN lines that disagree are told apart."""
    has_flagged = any(_is_flagged(row) for each in comparisons for row in each.rows)
    diffs: dict[tuple[str, ...], Comparison] = {}
    for comparison in comparisons:
        rows = [
            row
            for row in comparison.rows
            if (_is_flagged(row) if has_flagged else row.edits or row.flagged)
        ]
        # Only the first lines are shown, and those that merely moved can be many.
        rows.sort(key=lambda row: row.old == row.new and not row.flagged)
        if rows:
            diffs.setdefault(tuple(_as_diff(rows)), comparison)
    for diff, comparison in diffs.items():
        yield from [f"@@ {', '.join(comparison.prefixes)}"] * (len(diffs) > 1)
        yield from diff


def _is_flagged(row: Row) -> bool:
    return row.flagged and row.old != row.new


def _as_diff(rows: Iterable[Row]) -> Iterator[str]:
    for row in rows:
        sides = (("!", row.new),) if row.old == row.new else (("-", row.old), ("+", row.new))
        lines = [f"{sign} {text.strip()}" for sign, text in sides if text is not None]
        yield from lines[:-1]
        yield from (f"{line}  ← {row.note}" if row.note else line for line in lines[-1:])

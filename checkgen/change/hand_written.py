"""Find each edit to a hand-written check in the review, and so its rewrites and its flags."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from checkgen.change.changes import LineEdit
from checkgen.review.files import ReadCheck, read_checks
from checkgen.review.flags import Flag
from checkgen.review.lines.edits import directive_rewrite, shape_rewrites
from checkgen.review.results import FileReview, FunctionReview, Row
from checkgen.review.rewrites import Rewrite
from checkgen.review.snapshot import Snapshot
from checkgen.testfile.edits import Edit

_Statements = tuple[str | None, str | None]


class _Located(NamedTuple):
    edit: Edit
    old: ReadCheck | None
    new: ReadCheck | None
    owner: str
    """What the review calls its function."""
    rows: list[Row]
    """Empty where the review sees no difference, as in a name."""

    @property
    def is_flagged(self) -> bool:
        return any(row.flagged for row in self.rows)


def line_edits(
    file: FileReview,
    before: Snapshot,
    after: Snapshot,
    edits: Sequence[Edit],
    hand_written: Container[Edit],
    raised: Mapping[Edit, Sequence[Flag]],
) -> Iterator[tuple[str, LineEdit]]:
    """Each with its function, in the order of the file.

    A function's flags go to the edits of its flagged lines, or else to all of its edits.
    """
    if not any(edit in hand_written for edit in edits):
        return
    located = list(_locate(file, before, after, edits, hand_written))
    flags = {review.name: review.flags for review in file.functions}
    edited = {found.owner for found in located} | {edit.function for edit in edits}
    unclaimed = [flag for name in flags if name not in edited for flag in flags[name]]
    is_all = len(located) == len(edits)
    pinpointed = {found.owner for found in located if found.is_flagged}
    moved = _moved(located)
    functions = {check.directive.line: check.function for check in before.checks}
    for found in located:
        edit = found.edit
        own = [*raised.get(edit, ()), *(unclaimed if is_all else ())]
        if found.is_flagged or (is_all and found.owner not in pinpointed):
            own += flags.get(found.owner, ())
        old = before.lines[edit.line - 1] if edit.replaced else None
        new = edit.lines[0] if edit.lines else None
        row = Row(old, new, _reviewed(found) or _literal(found, moved) or (_whole(old, new),))
        # A new line belongs to the check above it.
        near = (edit.line,) if edit.replaced else (edit.line - 1, edit.line)
        function = next((functions[line] for line in near if line in functions), "")
        yield function, LineEdit(edit, row, tuple(dict.fromkeys(own)))


def _locate(
    file: FileReview,
    before: Snapshot,
    after: Snapshot,
    edits: Sequence[Edit],
    hand_written: Container[Edit],
) -> Iterator[_Located]:
    old_checks, new_checks = read_checks(before), read_checks(after)
    rows = {review.name: _rows_by_statements(review) for review in file.functions}
    growth = 0
    for edit in sorted(edits, key=lambda edit: (edit.line, edit.replaced > 0)):
        if edit in hand_written:
            old = old_checks.get(edit.line) if edit.replaced else None
            new = new_checks.get(edit.line + growth) if edit.lines else None
            owner = next((check.owner for check in (new, old) if check), "")
            was, now = (check.statement if check else None for check in (old, new))
            known = rows.get(owner, {})
            # The review may set either version against another line.
            keys = [(was, now)] if (was, now) in known else [(None, now), (was, None)]
            yield _Located(edit, old, new, owner, [known[key] for key in keys if key in known])
        growth += len(edit.lines) - edit.replaced


def _rows_by_statements(review: FunctionReview) -> dict[_Statements, Row]:
    """The rows that differ, under both of their statements and under each alone."""
    found: dict[_Statements, Row] = {}
    for row in (row for comparison in review.comparisons for row in comparison.rows):
        old, new = row.statements or (row.old, row.new)
        for key in ((old, new), (old, None), (None, new)) if row.rewrites else ():
            if key != (None, None):
                found.setdefault(key, row)
    return found


def _moved(located: Sequence[_Located]) -> set[tuple[str, str]]:
    """The statements that one edit removes from a function and another adds to it."""
    gone = {(found.owner, found.old.statement) for found in located if found.old and not found.new}
    come = {(found.owner, found.new.statement) for found in located if found.new and not found.old}
    return gone & come


def _reviewed(found: _Located) -> tuple[Rewrite, ...]:
    if any(row.unique for row in found.rows):
        return ()
    return tuple(dict.fromkeys(rewrite for row in found.rows for rewrite in row.rewrites))


def _literal(found: _Located, moved: Container[tuple[str, str]]) -> tuple[Rewrite, ...]:
    """For what the review passes over or never groups, the text is compared as it stands."""
    if not (found.old and found.new):
        check = found.old or found.new
        if check and (found.owner, check.statement) in moved:
            return (Rewrite("moved"),)
        was, now = (side.directive.pattern if side else None for side in (found.old, found.new))
        return (_whole(was, now),) if check else ()
    old, new = found.old.directive, found.new.directive
    rewrites = [directive_rewrite(old.suffix, new.suffix)] if old.suffix != new.suffix else []
    if old.pattern == new.pattern:
        return tuple(rewrites) or (Rewrite("prefix"),)
    if found.old.statement == found.new.statement and "@LINE" in old.pattern:
        return (*rewrites, Rewrite("line-offset"))
    in_parts = shape_rewrites(_spaced(old.pattern), _spaced(new.pattern), "", "")
    return (*rewrites, *(in_parts or [_whole(old.pattern, new.pattern)]))


def _whole(old: str | None, new: str | None) -> Rewrite:
    was, now = (() if text is None else (_spaced(text),) for text in (old, new))
    return Rewrite("lines", was, now)


def _spaced(text: str) -> str:
    return " ".join(text.split())

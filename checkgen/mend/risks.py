"""Which edits could be blessing a regression. This is mend's one use of review."""

from collections.abc import Iterable, Sequence

from checkgen.mend.model import Mending
from checkgen.review.files import review_file
from checkgen.review.model import TEST_FLAGS, FileReview
from checkgen.review.snapshot import Snapshot
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun

_IGNORED = (*TEST_FLAGS, "lost-checks", "weaker-checks")
"""Mend raises the last two itself: it knows what it deletes or loosens, where review must guess."""
_MOST_GROUPS_TRIED = 12


def with_flags(
    test: TestFile, runs: Sequence[CheckRun], mendings: Sequence[Mending]
) -> tuple[Mending, ...]:
    """Each flag that the edits raise goes to the groups that raise it alone, or else to all."""
    raised = _flags(test, runs, mendings) if mendings else {}
    if not raised:
        return tuple(mendings)
    groups: dict[str, list[Mending]] = {}
    for mending in mendings:
        groups.setdefault(mending.group, []).append(mending)
    tried = groups if 1 < len(groups) <= _MOST_GROUPS_TRIED else {}
    alone = {group: _flags(test, runs, own) for group, own in tried.items()}
    claimed = {name for names in alone.values() for name in names}
    flagged = []
    for mending in mendings:
        own = alone.get(mending.group, {})
        names = (name for name in raised if name in own or name not in claimed)
        flags = (f"{name}: {own.get(name, raised[name])}" for name in names)
        flagged.append(mending._replace(flags=(*mending.flags, *flags)))
    return tuple(flagged)


def _flags(test: TestFile, runs: Sequence[CheckRun], mendings: Iterable[Mending]) -> dict[str, str]:
    """Review's flags for the edited test, each with its first detail."""
    edited = test.edited(each.edit for each in mendings)
    file = review_file(FileReview("", "", "modified"), Snapshot(test, runs), Snapshot(edited, runs))
    flags = [flag for each in file.functions for flag in each.flags if flag.name not in _IGNORED]
    return {flag.name: flag.detail for flag in reversed(flags)}

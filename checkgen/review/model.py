"""The result of a review, as plain values."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

ChangeClass = Literal[
    "regrouped", "renamed", "registers", "reordered", "changed", "added", "removed", "lost-checks"
]
CLASSES: tuple[ChangeClass, ...] = get_args(ChangeClass)
"""In rising order of seriousness."""
COSMETIC = ("regrouped", "renamed")

FlagName = Literal[
    "lost-checks",
    "atomic-lowering",
    "fence-changed",
    "ordering-changed",
    "scope-changed",
    "moved-across-fence",
    "new-spills",
    "new-calls",
    "weaker-checks",
    "input-changed",
    "run-lines-changed",
]
FLAGS: tuple[FlagName, ...] = get_args(FlagName)
"""In the order in which they are shown."""
TEST_FLAGS = ("input-changed", "run-lines-changed")
"""The flags that are about the test itself, not about what the compiler made of it."""

FileStatus = Literal["modified", "added", "deleted", "renamed"]

MODULE = "(module)"
"""Stands for the checks outside any function: on globals, attributes, metadata or a whole file."""


class Flag(NamedTuple):
    name: FlagName
    detail: str
    """One sentence; see `quote`."""


class Row(NamedTuple):
    """One row of a side-by-side diff. The old text has the new names."""

    old: str | None
    new: str | None
    edits: tuple[str, ...] = ()
    """The summaries of the edits that make up the difference; empty if there is none."""
    unique: bool = False
    """Whether the row holds more than its edits say, so that no group can explain it."""
    explained: bool = False
    """Whether groups explain it."""
    flagged: bool = False
    """Whether a flag is about it."""


GAP = Row(None, None)
"""Stands for unchanged rows that are left out."""


class Comparison(NamedTuple):
    """What happened to a function under the RUN lines that assert the same about it."""

    change: ChangeClass
    run_lines: tuple[int, ...] = ()
    """Line numbers in the new file; in the old one for a RUN line that is gone."""
    prefixes: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()
    rows: tuple[Row, ...] = ()
    opcodes_removed: tuple[tuple[str, int], ...] = ()
    opcodes_added: tuple[tuple[str, int], ...] = ()
    instructions: tuple[int, int] = (0, 0)
    """How many were checked before, and how many are now."""
    note: str = ""


class FunctionReview(NamedTuple):
    name: str
    line: int
    change: ChangeClass
    """The most serious class among the comparisons."""
    flags: tuple[Flag, ...]
    comparisons: tuple[Comparison, ...]
    folded: bool = False
    """Whether nothing is left to read: the change is cosmetic, or groups explain all of it."""


class FileReview(NamedTuple):
    path: str
    old_path: str
    status: FileStatus
    functions: tuple[FunctionReview, ...] = ()
    flags: tuple[Flag, ...] = ()
    rows: tuple[Row, ...] = ()
    """The changes to RUN lines and input."""
    changed_lines: int = 0
    not_understood: str = ""
    """Why some or all of the change could not be reviewed."""


class Group(NamedTuple):
    """An edit that several functions share."""

    summary: str
    functions: int
    lines: int
    path: str
    function: str
    example: Row


class Review(NamedTuple):
    files: tuple[FileReview, ...]
    groups: tuple[Group, ...]
    errors: tuple[str, ...] = ()
    """A message for each file that could not be read."""


def most_serious(classes: Iterable[ChangeClass]) -> ChangeClass:
    return max(classes, key=CLASSES.index)

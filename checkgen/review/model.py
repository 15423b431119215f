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
    "weaker-than-asked",
    "atomic-lowering",
    "atomic-changed",
    "fence-changed",
    "ordering-changed",
    "scope-changed",
    "wait-weakened",
    "barrier-lost",
    "volatile-lost",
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
    note: str = ""
    """What differs that the text does not show, such as where an operand comes from."""


GAP = Row(None, None)
"""Stands for unchanged rows that are left out."""


class Cost(NamedTuple):
    """The measures of a function's code, the weightiest first. The last two are for GPUs."""

    spills: int = 0
    instructions: int = 0
    registers: int = 0
    waits: int = 0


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
    equivalent: bool = False
    """Whether both versions are proved to compute the same. There are then no rows."""
    by_dataflow: bool = False
    """Whether the rows leave out the schedule, the registers and the copies."""
    costs: tuple[Cost, Cost] | None = None
    """Before and after, if the checks show every instruction."""
    chips: tuple[tuple[str, str], ...] = ()
    """The target and the processor of each RUN line."""


class FunctionReview(NamedTuple):
    name: str
    line: int
    change: ChangeClass
    """The most serious class among the comparisons."""
    flags: tuple[Flag, ...]
    comparisons: tuple[Comparison, ...]
    folded: bool = False
    """Whether nothing is left to read: it is cosmetic or equivalent, or groups explain it."""
    equivalent: bool = False
    """Whether it is so under every RUN line."""
    groups: tuple[str, ...] = ()
    """The ids of the groups that it has a part in."""
    source: tuple[str, ...] = ()
    """Its lines in the test's input."""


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
    id: str = ""
    """The same wherever and whenever this edit is found."""
    rows: tuple[Row, ...] = ()
    """All the rows of the example, for an edit that spans several."""
    changes_constant: bool = False


class Review(NamedTuple):
    files: tuple[FileReview, ...]
    groups: tuple[Group, ...]
    errors: tuple[str, ...] = ()
    """A message for each file that could not be read."""


def most_serious(classes: Iterable[ChangeClass]) -> ChangeClass:
    return max(classes, key=CLASSES.index)

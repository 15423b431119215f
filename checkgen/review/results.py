"""The result of a review, as plain values."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from checkgen.behaviour.verdict import Verdict
from checkgen.review.flags import Flag
from checkgen.review.rewrites import Rewrite

ChangeClass = Literal[
    "regrouped", "renamed", "registers", "reordered", "changed", "added", "removed", "lost-checks"
]
CLASSES: tuple[ChangeClass, ...] = get_args(ChangeClass)
"""In rising order of seriousness."""
COSMETIC = ("regrouped", "renamed")

FileStatus = Literal["modified", "added", "deleted", "renamed"]

MODULE = "(module)"
"""Stands for the checks outside any function: on globals, attributes, metadata or a whole file."""
# These too stand where a function's name would.
DIAGNOSTICS = "(expected diagnostics)"
RUN_LINES = "(RUN lines)"
REPLACED = "(replaced text)"
COMPARED = "(expected output)"
MERGED = "(merge)"


class Row(NamedTuple):
    """One row of a side-by-side diff. The old text has the new names."""

    old: str | None
    new: str | None
    rewrites: tuple[Rewrite, ...] = ()
    """What makes up the difference; empty if there is none."""
    unique: bool = False
    """Whether the row holds more than its rewrites say."""
    explained: bool = False
    """Whether groups explain it."""
    flagged: bool = False
    """Whether a flag is about it."""
    note: str = ""
    """What differs that the text does not show, such as where an operand comes from."""
    statements: tuple[str | None, str | None] | None = None
    """Both sides as the checks have them, if they are shown otherwise."""

    @property
    def is_lone(self) -> bool:
        return (self.old is None) != (self.new is None)

    @property
    def is_groupable(self) -> bool:
        return bool(self.rewrites) and not (self.unique or self.flagged)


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
    cpus: tuple[tuple[str, str], ...] = ()
    """The target and the CPU of each RUN line."""
    vanished: frozenset[str] = frozenset()
    """The operations of which it no longer has any, such as `fma` for `v_fma_f32`."""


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
    verdict: Verdict = Verdict("", "unknown", reason="incomplete")
    """On its new checks."""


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


class Occurrence(NamedTuple):
    """One place where a rewrite is made."""

    rewrite: Rewrite
    path: str
    function: str
    line: int
    rows: tuple[Row, ...]
    flags: tuple[Flag, ...] = ()
    """Those of its function; for a hand-written edit, its own."""


class Group(NamedTuple):
    """All the places where one rewrite is made."""

    rewrite: Rewrite
    occurrences: tuple[Occurrence, ...]

    @property
    def id(self) -> str:
        return self.rewrite.id

    @property
    def tests(self) -> int:
        return len({place.path for place in self.occurrences})

    @property
    def functions(self) -> int:
        return len({(place.path, place.function) for place in self.occurrences})

    @property
    def lines(self) -> int:
        return sum(len(place.rows) for place in self.occurrences)

    @property
    def checks(self) -> int:
        """How many went or how many came, whichever is more."""
        rows = [row for place in self.occurrences for row in place.rows]
        return max(
            sum(row.old is not None for row in rows), sum(row.new is not None for row in rows)
        )

    @property
    def example(self) -> Occurrence:
        """The one that shows all of the rewrite and the least else."""

        def noise(place: Occurrence) -> tuple[int, int, int]:
            length = sum(len(row.old or "") for row in place.rows)
            return len(place.rows[0].rewrites), -len(place.rows), length

        return min(self.occurrences, key=noise)


class Review(NamedTuple):
    files: tuple[FileReview, ...]
    groups: tuple[Group, ...]
    errors: tuple[str, ...] = ()
    """A message for each file that could not be read."""


def most_serious(classes: Iterable[ChangeClass]) -> ChangeClass:
    return max(classes, key=CLASSES.index)

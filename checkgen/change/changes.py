"""The changes that a user may accept or reject, as plain values."""

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from checkgen.review.causes import cause_id, flag_essence, id_of
from checkgen.review.direction import gravity, is_weakening
from checkgen.review.flags import TEST_FLAGS, Flag
from checkgen.review.groups import grouped
from checkgen.review.results import DIAGNOSTICS, REPLACED, RUN_LINES, Group, Occurrence, Row
from checkgen.review.rewrites import Rewrite
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile

Decision = Literal["accepted", "rejected", "held"]
"""`held` is for a risky change that nobody was asked about."""


class LineEdit(NamedTuple):
    """An edit to one line of hand-written checks."""

    edit: Edit
    row: Row
    """Both versions of the line as they are written, with at least one rewrite."""
    flags: tuple[Flag, ...]

    @property
    def group(self) -> str:
        return self.row.rewrites[0].id


@dataclass(frozen=True, eq=False)
class FunctionChange:
    """All the edits to one function's checks, which are made together or not at all."""

    path: str
    function: str
    """Empty for the checks outside any."""
    edits: tuple[Edit, ...]
    flags: tuple[Flag, ...] = ()
    occurrences: tuple[Occurrence, ...] = ()
    covering_ids: frozenset[str] = frozenset()
    """To accept these groups is to accept all that changes. Empty if no groups say it all."""
    hand_written: tuple[LineEdit, ...] = ()
    is_equivalent: bool = False
    brief: tuple[tuple[tuple[str, ...], tuple[Row, ...]], ...] = ()
    """Diffs of only what matters, each with the prefixes that it is about."""
    cures: tuple[Flag, ...] = ()
    """Flags that hold nothing back, since the code only gets what its IR had asked for."""
    lost_subject: str = ""
    """The operation that it is named after, if that is gone."""
    has_swollen: bool = False

    @property
    def gravest(self) -> Flag:
        """An edited RUN line is the root of all else but a miscompile."""
        return min(
            self.flags, key=lambda own: (not own.verdict, own.name not in TEST_FLAGS, gravity(own))
        )

    @cached_property
    def risk(self) -> str:
        """The id of the cause for which it is held back, if it is.

        Its other flags count only if they weaken, so that no such change hides behind another.
        """
        if not self.flags:
            return ""
        telling = {flag_essence(own) for own in (self.gravest, *filter(is_weakening, self.flags))}
        return id_of(sorted(map(id_of, telling)))

    @property
    def line(self) -> int:
        return self.edits[0].line

    @property
    def rewrites(self) -> tuple[Rewrite, ...]:
        return tuple(dict.fromkeys(occurrence.rewrite for occurrence in self.occurrences))

    @property
    def is_by_hand(self) -> bool:
        """Whether it edits what a person wrote."""
        return bool(self.hand_written) or self.function in (DIAGNOSTICS, RUN_LINES, REPLACED)

    @property
    def miscompiled(self) -> list[str]:
        """The functions that a user must name to have this written."""
        return [flag.verdict.function for flag in self.flags if flag.verdict]

    def is_covered_by(self, ids: Set[str]) -> bool:
        return bool(self.covering_ids) and self.covering_ids <= ids


class FileChange(NamedTuple):
    """What could be written to one test."""

    path: str
    old: bytes
    new: bytes
    """With every change."""
    functions: tuple[FunctionChange, ...]
    along: tuple[Edit, ...] = ()
    """The edits to notes and blanks, which go with any change."""

    @property
    def hand_written(self) -> list[LineEdit]:
        """In the order of the file."""
        found = (line for function in self.functions for line in function.hand_written)
        return sorted(found, key=lambda line: (line.edit.line, line.edit.replaced))

    def edits_of(self, functions: Iterable[FunctionChange]) -> list[Edit]:
        return [*self.along, *(edit for function in functions for edit in function.edits)]

    def with_only(self, functions: Iterable[FunctionChange]) -> bytes:
        return bytes(TestFile.parse(self.old, "").edited(self.edits_of(functions)))


def groups_of(changes: Sequence[FunctionChange], everything: bool = False) -> list[Group]:
    """The widest first. In generated checks, a cause that one function has makes no group."""
    groups = grouped(occurrence for change in changes for occurrence in change.occurrences)
    ids = {group.rewrite: cause_id(group.rewrite) for group in groups}
    reach = Counter(id_ for change in changes for id_ in {ids[own] for own in change.rewrites})
    named = {own for change in changes if change.is_by_hand for own in change.rewrites}
    named.update(
        place.rewrite for own in changes for place in own.occurrences if place.rows[0].flagged
    )
    return [
        group
        for group in groups
        if everything or reach[ids[group.rewrite]] > 1 or group.rewrite in named
    ]


def by_risk(changes: Iterable[FunctionChange]) -> dict[str, list[FunctionChange]]:
    """The flagged ones by their cause's id, the gravest first."""
    found: dict[str, list[FunctionChange]] = {}
    for change in sorted(
        (own for own in changes if own.flags), key=lambda own: gravity(own.gravest)
    ):
        found.setdefault(change.risk, []).append(change)
    return found

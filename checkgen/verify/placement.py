"""Where each check of an edited test matches, and what it was before."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from checkgen.code.tokens import Difference, Token, differences, tokens_in, tokens_of
from checkgen.filecheck.directives import ATTACHED, Directive
from checkgen.filecheck.matcher import match_file
from checkgen.filecheck.matching import Hit, Input
from checkgen.testfile.checked import Checked
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile


class Versions:
    """A test before and after some edits. Of these, the `hand_written` are judged."""

    def __init__(self, old: TestFile, edits: Sequence[Edit], hand_written: frozenset[Edit]) -> None:
        self.old, self.new = old, old.edited(edits)
        self.edits, self.hand_written = edits, hand_written
        self.origin: dict[int, int] = {}
        """For each new line that is a version of an old one, the number of that."""
        self.made_by: dict[int, Edit] = {}
        self.removed_by: dict[int, Edit] = {}
        kept, growth = 1, 0
        for edit in [*sorted(edits, key=lambda edit: (edit.line, edit.replaced > 0)), None]:
            stop = edit.line if edit else len(old.lines) + 1
            self.origin |= {line + growth: line for line in range(kept, stop)}
            if edit and edit in hand_written:
                self._note(edit, edit.line + growth)
            if edit:
                kept, growth = stop + edit.replaced, growth + len(edit.lines) - edit.replaced

    def _note(self, edit: Edit, new_line: int) -> None:
        if edit.replaced:
            self.removed_by[edit.line] = edit
        if edit.lines:
            self.made_by[new_line] = edit
        if edit.lines and (source := edit.line if edit.replaced else edit.source):
            self.origin[new_line] = source


class Placed(NamedTuple):
    """A directive of the edited test, in one run."""

    check: Directive
    hit: Hit | None
    """None for a `-NOT`, and from a check that fails to the end of its block."""
    old: Directive | None
    """What it was. None for a new check, and for a regenerated one."""
    edit: Edit | None

    @property
    def is_reworded(self) -> bool:
        return bool(self.old and self.old.pattern != self.check.pattern)


class Placement:
    """The checks of one run."""

    def __init__(self, versions: Versions, run: Checked) -> None:
        self.run, self.output = run.reading(versions.new), Input(run.output, run.options)
        self.offset = self.run.first_line - 1
        """What FileCheck's line numbers lack."""
        new = run.directives(versions.new)
        self.matched = match_file((d._replace(line=d.line - self.offset) for d in new), self.output)
        hits = {m.directive.line + self.offset: m.hit for m in reversed(self.matched.matches)}
        self.old = {directive.line: directive for directive in run.directives(versions.old)}
        self.all = [
            Placed(
                check,
                hits.get(check.line),
                self.old.get(versions.origin.get(check.line, 0)),
                versions.made_by.get(check.line),
            )
            for check in new
        ]
        kept = {placed.old.line for placed in self.all if placed.old}
        self.deleted = {line: self.old[line] for line in versions.removed_by if line in self.old}
        self.deleted = {line: old for line, old in self.deleted.items() if line not in kept}
        self.all = [self._with_joined(placed) for placed in self.all]
        self.checks = [placed for placed in self.all if placed.check.suffix != "NOT"]

    def _with_joined(self, placed: Placed) -> Placed:
        """A check that has taken in those below it is a version of them all."""
        if not (placed.old and placed.edit and self.deleted):
            return placed
        old = placed.old
        for line in (line for line in self.old if line > old.line):
            below = self.deleted.get(line)
            if not below or not _is_taken_in(below, old, placed.check):
                break
            old = old._replace(pattern=f"{old.pattern} {self.deleted.pop(line).pattern}")
        return placed._replace(old=old)

    def revisions(self) -> Iterator["Revision"]:
        for index, placed in enumerate(self.checks):
            if placed.hit and placed.old and placed.edit and placed.is_reworded:
                yield Revision(self, index, placed.old, placed.hit, placed.edit)

    def left_out(self, hit: Hit) -> tuple[str, str]:
        """What the lines of a match have before it and after it."""
        output = self.output
        before = output.text[output.starts[output.row_at(hit.start)] : hit.start]
        return before, output.text[hit.end : output.row_end(output.row_at(hit.end))]


def _is_taken_in(below: Directive, old: Directive, new: Directive) -> bool:
    count = new.pattern.count(below.pattern)
    return below.suffix == "NEXT" and count > old.pattern.count(below.pattern)


@dataclass(frozen=True)
class Revision:
    """A reworded check among the others of its run."""

    placement: Placement
    index: int
    was: Directive
    hit: Hit
    edit: Edit

    @property
    def check(self) -> Directive:
        return self.placement.checks[self.index].check

    @cached_property
    def old(self) -> tuple[Token, ...]:
        return tokens_of(self.was.parsed)

    @cached_property
    def new(self) -> tuple[Token, ...]:
        return tokens_of(self.check.parsed)

    @cached_property
    def differences(self) -> list[Difference]:
        return list(differences(self.old, self.new))

    @property
    def row(self) -> int:
        return self.placement.output.row_at(self.hit.start)

    @property
    def line(self) -> str:
        return self.placement.output.rows[self.row]

    @cached_property
    def printed(self) -> tuple[Token, ...]:
        return tokens_in(self.line)

    @property
    def left_out(self) -> tuple[str, str]:
        return self.placement.left_out(self.hit)

    @property
    def room(self) -> range:
        """The rows that the checks around it, or around its `-DAG` group, leave for it."""
        is_dag, output = self.check.suffix == "DAG", self.placement.output
        above, below = (
            next((p.hit for p in side if not (is_dag and p.check.suffix == "DAG")), None)
            for side in (self._neighbours(-1), self._neighbours(1))
        )
        first = min(output.row_at(above.end) + 1, self.row) if above else 0
        stop = max(output.row_at(below.start), self.row + 1) if below else len(output.rows)
        return range(first, stop)

    def is_chained(self, step: int) -> bool:
        """Whether its line is fixed, in one direction, by a chain to a check that is unchanged."""
        previous = self.placement.checks[self.index]
        for neighbour in self._neighbours(step):
            upper, lower = (previous, neighbour)[::step]
            if not (upper.old and lower.old and lower.old.suffix in ATTACHED):
                return False
            if any(upper.old.line < line < lower.old.line for line in self.placement.deleted):
                return False
            if not neighbour.is_reworded:
                return True
            previous = neighbour
        return False

    def _neighbours(self, step: int) -> Iterator[Placed]:
        checks = self.placement.checks
        return map(
            checks.__getitem__, range(self.index + step, len(checks) if step > 0 else -1, step)
        )

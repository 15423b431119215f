"""What mending takes and gives, as plain values."""

from collections.abc import Container
from typing import NamedTuple

from checkgen.filecheck.matching import MatchOptions
from checkgen.mend.line.reword import Swap
from checkgen.problems import Message
from checkgen.testfile.edits import Edit
from checkgen.testfile.runs import CheckRun
from checkgen.words import group_id


class Checked(NamedTuple):
    """One FileCheck run: how it was called, and what it read."""

    command: CheckRun
    output: str
    options: MatchOptions = MatchOptions()
    defined: tuple[str, ...] = ()
    """The values of `-D`."""
    forbidden: tuple[str, ...] = ()
    """The values of `--implicit-check-not`."""
    lines: Container[int] | None = None
    """The lines of the test that it reads, if those are one `split-file` part."""
    first_line: int = 1
    """The line that FileCheck calls 1."""

    @property
    def line(self) -> int:
        return self.command.line

    @property
    def prefixes(self) -> tuple[str, ...]:
        return self.command.prefixes


class Mending(NamedTuple):
    """An edit of one line. Its reason, such as "`u32` became `b32`", says which group it is in."""

    edit: Edit
    old: str | None
    """The line that it replaces or removes."""
    flags: tuple[str, ...] = ()
    """Why it could be blessing a regression."""

    @property
    def line(self) -> int:
        return self.edit.line

    @property
    def new(self) -> str | None:
        return self.edit.lines[0] if self.edit.lines else None

    @property
    def group(self) -> str:
        return group_id(self.edit.reason)

    def as_diff(self) -> list[str]:
        sides = (("-", self.old), ("+", self.new))
        return [f"{sign} {line.strip()}" for sign, line in sides if line is not None]


class Proposal(NamedTuple):
    mendings: tuple[Mending, ...] = ()
    """The edits that are certain, the risky ones too."""
    obstacles: tuple[Message, ...] = ()
    """Why they will not make the test pass."""
    warnings: tuple[Message, ...] = ()
    swaps: frozenset[Swap] = frozenset()
    """What this test shows to have changed in the output. Other tests' doubts may be settled so."""
    doubted: frozenset[Swap] = frozenset()
    """The swaps of which it would help to know."""

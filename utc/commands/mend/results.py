"""What a user asks of `mend`, and what comes of it."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from checkgen.mend.line.reword import Swap
from checkgen.mend.model import Mending
from checkgen.problems import Message
from utc.runner.project import Setup


class MendRequest(NamedTuple):
    write: bool = True
    """If false, a file that would change is reported as stale."""
    risky: bool = False
    want_diff: bool = False
    setup: Setup = Setup()
    jobs: int = 0


MendStatus = Literal["mended", "stale", "passing", "left", "skipped", "failed"]


class MendResult(NamedTuple):
    path: str
    status: MendStatus
    messages: tuple[Message, ...] = ()
    edits: tuple[Mending, ...] = ()
    """For a test that was left, those that were certain."""
    diff: str = ""
    """The change as a unified diff, if one was asked for."""


class Attempt(NamedTuple):
    result: MendResult
    swaps: frozenset[Swap] = frozenset()
    doubted: frozenset[Swap] = frozenset()

    @property
    def path(self) -> str:
        return self.result.path

    @property
    def is_left(self) -> bool:
        return self.result.status == "left"


class EditGroup(NamedTuple):
    """The edits of a run that make the same change."""

    id: str
    summary: str
    checks: int
    tests: int
    flags: tuple[str, ...]
    path: str
    example: Mending


def edit_groups(results: Iterable[MendResult]) -> list[EditGroup]:
    """The largest first."""
    members: dict[str, list[tuple[str, Mending]]] = {}
    for result in results:
        for mending in result.edits:
            members.setdefault(mending.group, []).append((result.path, mending))
    groups = []
    for key, found in members.items():
        path, example = min(found, key=lambda pair: len(pair[1].new or pair[1].old or ""))
        # A check that moves is removed in one place and added in another.
        checks = sum(each.old is not None for _, each in found) or len(found)
        flags = tuple(dict.fromkeys(flag for _, each in found for flag in each.flags))
        tests = len({path for path, _ in found})
        groups.append(EditGroup(key, example.edit.reason, checks, tests, flags, path, example))
    return sorted(groups, key=lambda each: (-each.tests, -each.checks, each.summary))

"""What a user asks of an update, and what comes of it."""

from typing import Literal, NamedTuple

from checkgen.problems import Message
from checkgen.testfile.options import Setting
from utc.runner.project import Setup


class Request(NamedTuple):
    write: bool = True
    """If false, a file that would change is reported as stale."""
    verify: bool = True
    strict: bool = False
    allow_lost_checks: bool = False
    fix_prefixes: bool = False
    merge_prefixes: bool = False
    adopt: tuple[str, ...] = ()
    kind: str = ""
    only_this_kind: bool = False
    settings: tuple[Setting, ...] = ()
    """The options of LLVM's scripts."""
    release: int = 0
    setup: Setup = Setup()
    jobs: int = 0
    want_diff: bool = False


class Subject(NamedTuple):
    """A file to update."""

    path: str
    text: str | None = None
    """The test to regenerate, if that is not what the file holds now."""


Status = Literal[
    "updated", "removed", "stale", "missing", "left-over", "unchanged", "skipped", "failed", ""
]
"""Only a matrix has removed, missing and left-over files. A spec's warnings have no status."""


class FileResult(NamedTuple):
    path: str
    status: Status
    messages: tuple[Message, ...] = ()
    diff: str = ""
    """The change as a unified diff, if one was asked for."""
    llvm: str = ""
    """The LLVM that was used, such as `LLVM 22.1.8 (/usr/lib/llvm-22/bin)`."""
    culprit: str = ""
    """The function on which a compiler failed."""

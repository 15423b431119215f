"""What a user asks of a command that runs tests."""

from typing import NamedTuple

from checkgen.testfile.edits import Edit
from checkgen.testfile.options import Setting


class Request(NamedTuple):
    write: bool = True
    """If false, a file that would change is only reported."""
    verify: bool = True
    validate: bool = True
    """Whether new code is run before its checks are written. It takes `verify` too."""
    chosen: tuple[Edit, ...] = ()
    """For the doubtful checks of one test."""
    strict: bool = False
    allow_lost_checks: bool = False
    fix_prefixes: bool = False
    merge_prefixes: bool = False
    adopt: tuple[str, ...] = ()
    kind: str = ""
    only_this_kind: bool = False
    settings: tuple[Setting, ...] = ()
    """The options of LLVM's scripts."""
    replacements: tuple[tuple[str, str], ...] = ()
    """Each is tried where a tool rejects a test."""
    release: int = 0
    jobs: int = 0
    want_diff: bool = False


class Subject(NamedTuple):
    """A file to repair."""

    path: str
    text: str | None = None
    """The test to start from, if that is not what the file holds now."""

"""What a user asks of an update, and what comes of it."""

import os
from typing import Literal, NamedTuple

from checkgen.problems import Message
from checkgen.testfile.options import Setting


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
    llvm_bin: str = ""
    binaries: tuple[tuple[str, str], ...] = ()
    lit_config: str = ""
    subst: tuple[tuple[str, str], ...] = ()
    jobs: int = 0
    timeout: float = 0
    want_diff: bool = False

    @property
    def job_count(self) -> int:
        if self.jobs or not hasattr(os, "sched_getaffinity"):
            return self.jobs or os.cpu_count() or 1
        return len(os.sched_getaffinity(0))


class Target(NamedTuple):
    """A file to update."""

    path: str
    text: str | None = None
    """The test to regenerate, if that is not what the file holds now."""


Status = Literal["updated", "unchanged", "stale", "skipped", "failed"]


class FileResult(NamedTuple):
    path: str
    status: Status
    messages: tuple[Message, ...] = ()
    diff: str = ""
    """The change as a unified diff, if one was asked for."""
    llvm: str = ""
    """The LLVM that was used, such as `LLVM 22.1.8 (/usr/lib/llvm-22/bin)`."""

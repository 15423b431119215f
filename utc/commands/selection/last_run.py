"""Which tests are not known to pass with the tools as they are now."""

import glob
import json
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from checkgen.problems import Message, Problem
from checkgen.words import counted
from utc.commands.selection.failures import Record
from utc.system import files
from utc.workspace.builds import Build

_MEMORY = ".utc-last-run.json"
_ONE_RUN_SECONDS = 60
"""lit writes the records of all its suites as it ends."""


class _Memory(NamedTuple):
    tools: list[object]
    """Their folder, and when they were built."""
    verdicts: dict[str, tuple[bool, float]]
    """By real path, whether each test passed with those, and when."""
    named: list[str]
    """The tests that the user last named."""
    named_at: float


class LastRun:
    """lit's records, and what utc has learnt since. It keeps that in the build folder."""

    def __init__(self, build: Build | None, llvm_bin: str) -> None:
        self._file = build and os.path.join(build.folder, _MEMORY)
        folder = os.path.realpath(llvm_bin) if llvm_bin else build.bin if build else ""
        self._built = _built_at(folder)
        self._is_lits = not build or not build.llvm_source or folder == build.bin
        self._memory = _Memory([folder, self._built], {}, [], 0)
        with suppress(Problem, ValueError, TypeError):
            saved = _Memory(**json.loads(files.read(self._file or "").text))
            if saved.tools != self._memory.tools:
                saved = saved._replace(tools=self._memory.tools, verdicts={})
            self._memory = saved

    def due(self, records: Sequence[Record], is_report: bool) -> tuple[list[str], list[Message]]:
        """A report that the user has named is trusted, unless the tools are known to be newer."""
        memory, latest = self._memory, max(record.time for record in records)
        failed = {test.path: own.time for own in records for test in own.failures if test.path}
        last = [record for record in records if record.time > latest - _ONE_RUN_SECONDS]
        is_named = memory.named_at > latest and not is_report
        tests = {path: record.time for record in last for path in record.tests()}
        named = dict.fromkeys(map(os.path.relpath, memory.named), 0.0) if is_named else {}
        is_stale = not self._is_lits or (self._built > latest if self._built else not is_report)

        def is_due(path: str, recorded: float) -> bool:
            passed, when = memory.verdicts.get(os.path.realpath(path), (False, 0))
            if when <= recorded:
                is_wanted = path in named if is_named else is_stale
                passed, when = not (is_wanted or path in failed), recorded
            with suppress(OSError):
                return not passed or (not is_report and os.path.getmtime(path) > when)
            return False

        due = [
            path for path, recorded in (named | tests | failed).items() if is_due(path, recorded)
        ]
        unknown = (path for path in due if os.path.realpath(path) not in memory.verdicts)
        return due, [self._reason(is_named, latest)] if is_stale and set(
            unknown
        ) - failed.keys() else []

    def _reason(self, is_named: bool, recorded: float) -> Message:
        if is_named:
            cause = "lit's record is out of date, so the tests that you last named are run again"
        elif not recorded:
            cause = "lit has recorded no run, so every test is run"
        elif self._built:
            cause = "the tools have changed since lit's last run, so its tests are run again"
        else:
            cause = "lit's record may be older than the tools, so the tests are run again"
        return Message("note", cause)

    def remember(self, passes: Mapping[str, bool], were_named: bool) -> None:
        now, memory = time.time(), self._memory
        verdicts = {os.path.realpath(path): (passed, now) for path, passed in passes.items()}
        if were_named:
            memory = memory._replace(named=list(verdicts), named_at=now)
        memory = memory._replace(verdicts=memory.verdicts | verdicts)
        with suppress(Problem):  # A build that is read-only costs only another run.
            if self._file:
                files.replace(self._file, json.dumps(memory._asdict()).encode())


def with_count(note: Message, count: int) -> Message:
    advice = "To run fewer, press Ctrl-C and name their folders: `utc fix FOLDER...`." * (count > 1)
    return note._replace(cause=f"{note.cause}: {counted(count, 'test')}", detail=advice)


def _built_at(folder: str) -> float:
    """When the newest of its programs, or of the shared libraries beside them, was made."""
    times = [0.0]
    for pattern in ("*", "../lib/*.so*", "../lib/*.dylib") if folder else ():
        for path in glob.glob(os.path.join(glob.escape(folder), pattern)):
            with suppress(OSError):
                times += (os.lstat(path).st_mtime, os.stat(path).st_mtime)
    return max(times)

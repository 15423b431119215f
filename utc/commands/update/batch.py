"""Update many files on all cores."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from checkgen.problems import Message
from utc.commands.request import FileResult, Request, Subject
from utc.commands.update.one_file import update_file
from utc.runner.project import Projects
from utc.system import files
from utc.system.workers import Pool


def update_files(subjects: Sequence[Subject], request: Request) -> Iterator[FileResult]:
    """The result of each file, in the order in which they finish."""
    pool, projects = Pool(request.jobs), Projects(request.setup)
    projects.prepare(each.path for each in subjects)
    # The files' folders lie in one, which goes even if a worker is killed.
    with files.scratch_folder() as scratch:
        work = partial(update_file, request=request, projects=projects, pool=pool, scratch=scratch)
        yield from pool.each_file(work, sorted(subjects, key=_size, reverse=True), _killed)


def _size(subject: Subject) -> int:
    with suppress(OSError):
        return len(subject.text) if subject.text else os.stat(subject.path).st_size
    return 0


def _killed(subject: Subject) -> FileResult:
    cause = "the process that was updating this file was killed"
    return FileResult(subject.path, "failed", (Message("error", cause),))

"""Update many files on all cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from checkgen.problems import Message
from utc.commands.request import FileResult, Request, Subject
from utc.commands.update.one_file import update_file
from utc.runner.project import Projects, Setup
from utc.system import files
from utc.system.workers import Pool

_Done = TypeVar("_Done")


def update_files(subjects: Sequence[Subject], request: Request) -> Iterator[FileResult]:
    """The result of each file, in the order in which they finish."""
    return over_files(
        subjects,
        request.setup,
        request.jobs,
        lambda subject, *means: update_file(subject, request, *means),
        killed,
    )


def over_files(
    subjects: Sequence[Subject],
    setup: Setup,
    jobs: int,
    work: Callable[[Subject, Projects, Pool, str], _Done],
    if_killed: Callable[[Subject], _Done],
) -> Iterator[_Done]:
    """`work` also gets the folder in which to make its scratch folder."""
    pool, projects = Pool(jobs), Projects(setup)
    projects.prepare(each.path for each in subjects)
    # The files' folders lie in one, which goes even if a worker is killed.
    with files.scratch_folder() as scratch:
        largest_first = sorted(subjects, key=_size, reverse=True)
        yield from pool.each_file(
            lambda subject: work(subject, projects, pool, scratch), largest_first, if_killed
        )


def _size(subject: Subject) -> int:
    with suppress(OSError):
        return len(subject.text) if subject.text else os.stat(subject.path).st_size
    return 0


def killed(subject: Subject) -> FileResult:
    cause = "the process that was updating this file was killed"
    return FileResult(subject.path, "failed", (Message("error", cause),))

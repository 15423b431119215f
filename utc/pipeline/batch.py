"""Take many tests through the pipeline, on all cores."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from checkgen.problems import Message
from checkgen.testfile.edits import Swap
from utc.pipeline.case import Policy
from utc.pipeline.one_test import repair
from utc.pipeline.request import Request, Subject
from utc.pipeline.result import Result
from utc.runner.project import Workspace
from utc.system import files
from utc.system.workers import Pool


def repair_all(
    subjects: Sequence[Subject],
    policy: Policy,
    request: Request,
    workspace: Workspace,
    known: frozenset[Swap] = frozenset(),
) -> Iterator[Result]:
    """In the order in which they finish. Nothing is written.

    A test that was left in doubt gets another attempt, if the others have settled something.
    """
    pool = Pool(request.jobs)
    workspace.prepare(subject.path for subject in subjects)
    # The files' folders lie in one, which goes even if a worker is killed.
    with files.scratch_folder() as scratch:

        def attempts(subjects: Sequence[Subject], known: frozenset[Swap]) -> Iterator[Result]:
            return pool.each_file(
                lambda subject: repair(subject, policy, request, known, workspace, pool, scratch),
                sorted(subjects, key=_size, reverse=True),
                _killed,
            )

        certain = set(known)
        in_doubt = []
        for result in attempts(subjects, known):
            certain |= result.swaps
            if result.doubted:
                in_doubt.append(result)
            else:
                yield result
        again = {
            result.path for result in in_doubt if result.doubted & certain - result.swaps - known
        }
        yield from (result for result in in_doubt if result.path not in again)
        yield from attempts([s for s in subjects if s.path in again], frozenset(certain))


def _size(subject: Subject) -> int:
    with suppress(OSError):
        return len(subject.text) if subject.text else os.stat(subject.path).st_size
    return 0


def _killed(subject: Subject) -> Result:
    cause = "the process that was running this test was killed"
    return Result(subject.path, "error", (Message("error", cause),))

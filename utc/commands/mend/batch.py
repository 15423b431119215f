"""Mend many files on all cores."""

from collections.abc import Iterator, Sequence, Set

from checkgen.mend.line.reword import Swap
from checkgen.problems import Message
from utc.commands.mend.one_file import mend_file
from utc.commands.mend.results import Attempt, MendRequest, MendResult
from utc.commands.request import Subject
from utc.commands.update.batch import over_files


def mend_files(paths: Sequence[str], request: MendRequest) -> Iterator[MendResult]:
    """The result of each file, as they finish.

    A test that was left in doubt gets a second attempt, if the others have settled something.
    """
    certain: set[Swap] = set()
    in_doubt = []
    for attempt in _attempts(paths, request, frozenset()):
        certain |= attempt.swaps
        if attempt.doubted and attempt.result.status == "left":
            in_doubt.append(attempt)
        else:
            yield attempt.result
    again = {each.result.path for each in in_doubt if each.doubted & certain - each.swaps}
    yield from (each.result for each in in_doubt if each.result.path not in again)
    yield from (each.result for each in _attempts(sorted(again), request, certain))


def _attempts(paths: Sequence[str], request: MendRequest, known: Set[Swap]) -> Iterator[Attempt]:
    return over_files(
        [Subject(path) for path in paths],
        request.setup,
        request.jobs,
        lambda subject, *means: mend_file(subject.path, request, known, *means),
        _killed,
    )


def _killed(subject: Subject) -> Attempt:
    cause = "the process that was mending this file was killed"
    return Attempt(MendResult(subject.path, "failed", (Message("error", cause),)))

"""Mend many files on all cores."""

from collections.abc import Callable, Iterator, Sequence, Set
from typing import Protocol, TypeVar

from checkgen.mend.line.reword import Swap
from checkgen.problems import Message
from utc.commands.mend.one_file import mend_file
from utc.commands.mend.results import Attempt, MendRequest, MendResult
from utc.commands.request import Subject
from utc.commands.update.batch import over_files


class _Doubting(Protocol):
    @property
    def path(self) -> str: ...
    @property
    def is_left(self) -> bool: ...
    @property
    def swaps(self) -> frozenset[Swap]: ...
    @property
    def doubted(self) -> frozenset[Swap]: ...


_Tried = TypeVar("_Tried", bound=_Doubting)


def mend_files(paths: Sequence[str], request: MendRequest) -> Iterator[MendResult]:
    """The result of each file, as they finish."""
    attempts = with_second_attempts(paths, lambda paths, known: _attempts(paths, request, known))
    return (each.result for each in attempts)


def with_second_attempts(
    paths: Sequence[str], attempts: Callable[[Sequence[str], Set[Swap]], Iterator[_Tried]]
) -> Iterator[_Tried]:
    """A test that was left in doubt gets another attempt, if the others have settled something."""
    certain: set[Swap] = set()
    in_doubt = []
    for attempt in attempts(paths, frozenset()):
        certain |= attempt.swaps
        if attempt.doubted and attempt.is_left:
            in_doubt.append(attempt)
        else:
            yield attempt
    again = {each.path for each in in_doubt if each.doubted & certain - each.swaps}
    yield from (each for each in in_doubt if each.path not in again)
    yield from attempts(sorted(again), certain)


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

"""Fix many tests on all cores."""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from checkgen.choice.model import FunctionChange
from checkgen.mend.line.reword import Swap
from checkgen.problems import Message
from utc.commands.fix.decide import Rulings, apply
from utc.commands.fix.diagnose import Diagnosis, Outcome, diagnose
from utc.commands.mend.batch import with_second_attempts
from utc.commands.request import Subject
from utc.commands.update.batch import over_files
from utc.runner.project import Setup


class Fixed(NamedTuple):
    path: str
    outcome: Outcome
    messages: tuple[Message, ...] = ()
    accepted: tuple[FunctionChange, ...] = ()
    offered: tuple[FunctionChange, ...] = ()
    diff: str = ""

    @property
    def still_fails(self) -> bool:
        return self.outcome in ("rejected", "needs-person", "crashes")


def diagnose_all(paths: Sequence[str], setup: Setup, jobs: int) -> Iterator[Diagnosis]:
    """In the order in which they finish. Nothing is written."""

    def attempts(paths: Sequence[str], known: Set[Swap]) -> Iterator[Diagnosis]:
        return over_files(
            [Subject(path) for path in paths],
            setup,
            jobs,
            lambda subject, *means: diagnose(subject.path, known, *means),
            _killed,
        )

    return with_second_attempts(paths, attempts)


def conclude(diagnosis: Diagnosis, rulings: Rulings, write: bool, want_diff: bool) -> Fixed:
    path, outcome, messages, offer = diagnosis[:4]
    if not offer:
        return Fixed(path, outcome, messages)
    applied = apply(offer, rulings, write, want_diff)
    if not applied.is_whole:
        is_held = any(rulings[each] == "held" and each.flags for each in offer.changes)
        outcome = "needs-person" if is_held or applied.is_refused else "rejected"
    messages = (*applied.messages, *(messages if applied.accepted else ()))
    return Fixed(path, outcome, messages, applied.accepted, offer.changes, applied.diff)


def _killed(subject: Subject) -> Diagnosis:
    cause = "the process that was running this test was killed"
    return Diagnosis(subject.path, "needs-person", (Message("error", cause),))

"""Propose the lines that the user has chosen for doubtful checks."""

from collections.abc import Iterator

from utc.pipeline.case import Case, Proposal
from utc.runner.failure import Failure
from utc.runner.testrun import TestRun


class ChosenLines:
    """It stands just before `HandWrittenChecks`, whose doubts were about the same text."""

    needs_output = True

    def handles(self, failure: Failure, run: TestRun) -> bool:
        return False

    def propose(self, case: Case, run: TestRun) -> Iterator[Proposal]:
        if edits := case.request.chosen:
            edited = run.edited(run.test.edited(edits))
            yield Proposal(
                edited,
                edits,
                run.failing_prefixes(),
                is_complete=not edited.failures(),
                hand_written=frozenset(edits),
            )

"""One test's RUN lines: which of them fail, what would mend them, and whether it does."""

from collections.abc import Container, Sequence, Set
from contextlib import suppress
from functools import cached_property

from checkgen.mend.invocation import checked
from checkgen.mend.line.reword import Swap
from checkgen.mend.model import Mending, Proposal
from checkgen.mend.propose import propose
from checkgen.problems import Message, Problem
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import Step, check_runs
from utc.runner.execute import Execution
from utc.runner.judge import FailedLine, Judge, first_lines


class Mender:
    """Proposing and verifying are apart, so that a caller can choose among the edits.

    `execution` may have served an update before: it runs the version `compiled` of the test.
    With `suspects`, the RUN lines that read none of those prefixes are known to pass.
    """

    def __init__(
        self,
        test: TestFile,
        steps: Sequence[Step],
        execution: Execution,
        compiled: TestFile | None = None,
        suspects: Set[str] | None = None,
    ) -> None:
        self._suspects = suspects
        self._test, self._execution = test, execution
        self._runs = check_runs(steps, test.part_names)
        self._judge = Judge(steps, test, execution, compiled)

    @cached_property
    def failures(self) -> list[FailedLine]:
        """The RUN lines that fail as the test stands."""
        return self._judge.failures(self._test, self._suspects)

    def propose(
        self, generated: Container[int] = (), known: Set[Swap] = frozenset(), options: str = ""
    ) -> Proposal:
        """The `generated` lines stay. `known` is from other tests, `options` is FILECHECK_OPTS."""
        ours = {run.line for run in self._runs}
        hopeless = [f for f in self.failures if f.how != "rejected" or f.line not in ours]
        if hopeless or not self.failures:
            return Proposal(obstacles=tuple(map(_as_message, hopeless)))
        shell, failing = self._execution.shell, {each.line for each in self.failures}
        runs = [
            checked(run, captured.output, self._test, shell.real, options)
            for run, captured in zip(self._runs, self._execution.capture(self._runs), strict=True)
            if not isinstance(captured, Problem)
        ]
        paths = set(shell.places)
        for stage in {stage for run in self._runs for stage in run.producers}:
            with suppress(Problem):  # Such as `cd`, which is no program.
                paths.add(shell.program(stage))
        return propose(self._test, runs, failing, generated, known, sorted(paths))

    def verify(self, mendings: Sequence[Mending]) -> list[Message]:
        """Why the test would still fail with these edits; nothing if all its RUN lines pass."""
        failures = self.failures
        if mendings and all(each.how == "rejected" for each in failures):
            failing = {each.line for each in failures}
            prefixes = {p for run in self._runs if run.line in failing for p in run.prefixes}
            edited = self._test.edited(each.edit for each in mendings)
            unaffected = [f for f in failures if all(run.line != f.line for run in self._runs)]
            failures = unaffected + self._judge.failures(edited, prefixes)
        still = " with the edits that were found" * bool(mendings)
        return [_as_message(each, still) for each in failures]


def _as_message(failure: FailedLine, condition: str = "") -> Message:
    said = failure.said.splitlines()
    # FileCheck's guess at the nearest output comes last.
    guess = next((at for at, line in enumerate(said) if "possible intended match" in line), 0)
    quoted = first_lines(failure.said) if not guess else said[:2] + said[guess : guess + 2]
    detail = "\n".join(line[:200] for line in quoted)
    return Message("error", failure.cause + condition, failure.line, detail)

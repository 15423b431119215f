"""Propose the edits that an author would make to failing hand-written checks."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from checkgen.problems import Problem
from checkgen.repair.checks.propose import propose
from checkgen.testfile.checked import Checked
from utc.pipeline.case import Case, Proposal
from utc.pipeline.repairers.generated.repairer import generated_prefixes
from utc.runner.failure import Failure
from utc.runner.testrun import TestRun

_MOST_LINES = 250_000
_MOST_BYTES = 32 << 20


class HandWrittenChecks:
    needs_output = True

    def handles(self, failure: Failure, run: TestRun) -> bool:
        return run.is_about_own_checks(failure)

    def propose(self, case: Case, run: TestRun) -> Iterator[Proposal]:
        failures, test = run.failures(), run.test
        if not failures or not all(self.handles(failure, run) for failure in failures):
            return
        failing = {failure.line for failure in failures}
        case.require_sure_to_pass()
        runs = run.checked()
        _require_within_limit(runs)
        generated = test.generated_lines(generated_prefixes(case, run))
        may_split = case.policy.is_thorough and not case.owner
        found = propose(test, runs, failing, generated, case.known, _local_paths(run), may_split)
        case.swaps, case.doubted, case.choices = found.swaps, found.doubted, found.choices
        edits = [*found.edits, *found.run_lines]
        # What an earlier repairer left failing is better told by the verdict on its proposal.
        if edits or run is run.original:
            yield Proposal(
                run.edited(test.edited(edits)),
                edits,
                run.failing_prefixes(),
                found.obstacles,
                is_complete=not found.obstacles,
                hand_written=frozenset(found.edits),
            )


def _require_within_limit(runs: Sequence[Checked]) -> None:
    for run in runs:
        if len(run.output) > _MOST_BYTES or run.output.count("\n") > _MOST_LINES:
            limit = f"{_MOST_LINES:,} lines or {_MOST_BYTES >> 20} MiB"
            cause = f"the output of RUN line {run.line} is too large to mend: the limit is {limit}"
            raise Problem(cause, run.line, "Edit its checks by hand, or have it print less.")


def _local_paths(run: TestRun) -> list[str]:
    """Those that hold only on this machine."""
    paths = set(run.shell.places)
    for stage in {stage for command in run.check_runs for stage in command.producers}:
        with suppress(Problem):  # Such as `cd`, which is no program.
            paths.add(run.shell.program(stage))
    return sorted(paths)

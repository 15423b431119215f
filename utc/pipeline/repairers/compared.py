"""Propose the output that a test compares with `diff`."""

from collections.abc import Iterator

from checkgen.align import differences
from checkgen.problems import Problem
from checkgen.review.results import COMPARED
from checkgen.testfile.compared import Comparison, comparisons
from checkgen.testfile.edits import Edit
from utc.pipeline.case import Case, Proposal
from utc.runner.execute import Captured
from utc.runner.failure import Failure
from utc.runner.testrun import TestRun


class ComparedOutput:
    """The expected output is a `split-file` part, or all of the file in hand."""

    needs_output = True

    def handles(self, failure: Failure, run: TestRun) -> bool:
        return any(_is_of(failure, own) for own in comparisons(run.steps, run.test))

    def propose(self, case: Case, run: TestRun) -> Iterator[Proposal]:
        failures = run.failures()
        failing = {
            own.lines: own
            for own in comparisons(run.steps, run.test)
            if any(_is_of(failure, own) for failure in failures)
        }
        edits = [edit for own in failing.values() for edit in _edits(own, run)]
        if edits:
            case.require_sure_to_pass()
            commands = [own.command for own in failing.values()]
            case.compared += commands
            lines = frozenset(command.line for command in commands)
            yield Proposal(run.edited(run.test.edited(edits)), edits, frozenset(), may_vary=lines)


def _is_of(failure: Failure, comparison: Comparison) -> bool:
    command = comparison.command
    return (failure.line, failure.stage) == (command.line, command.step.stages[-1])


def _edits(comparison: Comparison, run: TestRun) -> Iterator[Edit]:
    command, lines = comparison
    [captured] = run.capture([command])
    if not isinstance(captured, Captured):
        raise captured
    folders = (path.rpartition("/")[0] for path in run.shell.places)
    if "\0" in captured.output or any(f"{path}/" in captured.output for path in folders if path):
        cause = (
            f"the output of RUN line {command.line} is binary, or names a folder of this machine"
        )
        raise Problem(cause, command.line, "It cannot be kept in a file. Filter it with sed.")
    old, new = run.test.lines[lines.start : lines.stop], captured.output.split("\n")
    if lines.stop < len(run.test.lines):
        new = new[:-1]  # The next part's separator follows the last line end.
    for gone, come in differences(*([*map(comparison.essence, side)] for side in (old, new))):
        line = lines.start + gone.start + 1
        yield Edit(line, len(gone), tuple(new[come.start : come.stop]), COMPARED)

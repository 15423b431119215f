"""Verify a test of which some changes are accepted and others are not.

It still fails. What counts is that it will pass once the compiler has undone the rejected ones.
"""

from collections.abc import Iterator
from contextlib import closing

from checkgen.change.changes import FileChange, FunctionChange
from checkgen.problems import Message, Problem
from checkgen.testfile.file import TestFile
from checkgen.verify.variables import rebound_variables
from utc.runner import checking
from utc.runner.execute import Captured
from utc.runner.project import Workspace
from utc.runner.testrun import TestRun
from utc.system import files
from utc.system.workers import Pool

_ADVICE = "Nothing was written to this test. Accept all of its changes, or none."


def objection(
    change: FileChange, accepted: list[FunctionChange], workspace: Workspace
) -> Message | None:
    try:
        return next(_objections(change, accepted, workspace), None)
    except Problem as problem:
        return problem.message


def _objections(
    change: FileChange, accepted: list[FunctionChange], workspace: Workspace
) -> Iterator[Message]:
    old = files.read(change.path)
    if bytes(old) != change.old:
        return  # The write will say so.
    project, whole = workspace.for_test(change.path), TestFile.parse(change.new, old.suffix)
    edits = change.edits_of(accepted)
    with closing(project.shell(change.path, Pool())) as shell:
        original = TestRun(old, project.read_steps(old), shell, project.read_steps)
        runs, all_edits = original.check_runs, change.edits_of(change.functions)
        for line, name in rebound_variables(old, edits, all_edits, runs):
            cause = f"`{name}` ties an accepted change to a rejected one"
            yield Message("error", cause, line, _ADVICE)
        # The accepted checks were made for the whole change, which moves lines otherwise.
        partial = original.edited(old.edited(edits))
        captures = zip(partial.check_runs, partial.capture(partial.check_runs), strict=True)
        outputs = {run: got.output for run, got in captures if isinstance(got, Captured)}
        failures = checking.rejections(partial.shell, whole, outputs)
        failures += partial.failures(partial.affected_lines() - {run.line for run in outputs})
        for failure in failures:
            if failure.kind == "rejected" or not original.failures({failure.line}):
                cause = f"without the rejected changes, the others fail RUN line {failure.line}"
                yield Message("error", cause, failure.line, _ADVICE)

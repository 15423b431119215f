"""Propose edits to the RUN lines and the input of a test that its tool rejects."""

from collections.abc import Iterator, Sequence

from checkgen.repair.runlines.options import corrections
from checkgen.repair.runlines.replacing import replacements
from checkgen.testfile.edits import Edit
from checkgen.testfile.usage_errors import usage_errors
from utc.pipeline.case import Case, Proposal
from utc.runner.execute import Captured
from utc.runner.failure import Failure
from utc.runner.testrun import TestRun

_MOST_ROUNDS = 8


class RejectedByTool:
    """What the user has asked to replace is tried first, and then what the tool's words support.

    A tool stops at its first complaint, so each edit is kept only if it gets the tool further.
    """

    needs_output = False

    def handles(self, failure: Failure, run: TestRun) -> bool:
        return failure.blame in ("option", "input")

    def propose(self, case: Case, run: TestRun) -> Iterator[Proposal]:
        proposal = Proposal(run, (), frozenset())
        for _ in range(_MOST_ROUNDS):
            now, said = proposal.run, _rejections(proposal.run, case)
            attempts = (
                Proposal(now.edited(now.test.edited(edits)), edits, frozenset())
                for edits in (_candidates(now, case) if said else ())
                if edits
            )
            further = next((own for own in attempts if said - _rejections(own.run, case)), None)
            if not further:
                break
            proposal = further.after(proposal)
        if proposal.edits:
            case.require_sure_to_pass()
            yield proposal


def _candidates(run: TestRun, case: Case) -> Iterator[Sequence[Edit]]:
    prefixes = {prefix for command in run.check_runs for prefix in command.prefixes}
    for_lit = {own.line for own in run.test.lit_lines}
    for old, new in case.request.replacements:
        edits = list(replacements(run.test, prefixes, old, new))
        # The same word may be a pass on a RUN line, and a name in the input.
        in_run_lines = [edit for edit in edits if edit.line in for_lit]
        yield in_run_lines
        yield [edit for edit in edits if edit not in in_run_lines]
        yield edits if 0 < len(in_run_lines) < len(edits) else ()
    found: dict[int, Edit] = {}
    # RUN lines keep their first numbers, so they are read anew for where they are now.
    steps = zip(run.steps, case.project.read_steps(run.test), strict=False)
    failures = {(own.line, own.stage): own for own in run.failures() if own.blame == "option"}
    for step, written in steps:
        for stage in step.stages:
            if failure := failures.get((step.line, stage)):
                edits = corrections(run.test, written, stage.args[1:], failure.printed)
                found |= {edit.line: edit for edit in edits}
    yield list(found.values())


def _rejections(run: TestRun, case: Case) -> set[tuple[int, str]]:
    """What the tools of the failing RUN lines say against their options and their input."""
    failures, found = run.failures(), set()
    for failure in failures:
        is_unexpected = failure.blame == "expectations" and case.request.replacements
        if failure.blame in ("option", "input") or is_unexpected:
            found.add((failure.line, _without_folders(failure.complaint)))
    # A feature that has been renamed only gets a warning, and then other code or a crash.
    lines = {failure.line for failure in failures} if case.request.replacements else set()
    commands = [command for command in run.check_runs if command.line in lines]
    captured = zip(commands, run.capture(commands), strict=True)
    printed = [(own.line, got.stderr) for own, got in captured if isinstance(got, Captured)]
    for line, text in [*printed, *((own.line, own.printed) for own in failures if lines)]:
        words = [w for step in run.steps if step.line == line for s in step.stages for w in s.args]
        found.update((line, error.message) for error in usage_errors(text, words))
    return found


def _without_folders(text: str) -> str:
    return " ".join(word.rpartition("/")[2] for word in text.split())

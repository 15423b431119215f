"""Propose what a test should expect of a tool that checks its own diagnostics."""

import os
from collections.abc import Iterator

from checkgen.problems import Message
from checkgen.repair.diagnostics.complaints import complaints
from checkgen.repair.diagnostics.propose import Command, Mender
from checkgen.testfile.edits import Edit
from checkgen.testfile.expectations import verified_prefixes
from utc.pipeline.case import Case, Proposal
from utc.runner.failure import Failure
from utc.runner.testrun import TestRun

_MOST_ATTEMPTS = 5


class ExpectedDiagnostics:
    needs_output = False

    def handles(self, failure: Failure, run: TestRun) -> bool:
        return failure.blame == "expectations" and any(complaints(failure.printed))

    def propose(self, case: Case, run: TestRun) -> Iterator[Proposal]:
        if not any(self.handles(failure, run) for failure in run.failures()):
            return
        case.require_sure_to_pass()
        steps = [(step, s) for step in run.steps for s in step.stages if verified_prefixes(s)]
        indices = {(step.line, stage): index for index, (step, stage) in enumerate(steps)}
        commands = [
            Command(step.line, verified_prefixes(stage), step.stages[-1].is_filecheck)
            for step, stage in steps
        ]
        mender = Mender(run.test, os.path.basename(case.path), commands)

        def learns_from(attempt: TestRun, edits: list[Edit]) -> bool:
            failures = [own for own in attempt.failures() if self.handles(own, attempt)]
            known = ((indices.get((own.line, own.stage)), own) for own in failures if own.stage)
            said = [(at, complaints(own.printed)) for at, own in known if at is not None]
            return sum(mender.learn(at, own, edits) for at, own in said) > 0

        attempt, edits = run, list[Edit]()
        for _ in range(_MOST_ATTEMPTS):
            if not learns_from(attempt, edits):
                break
            edits = mender.edits(may_move=True)
            attempt = run.edited(run.test.edited(edits))
        if self._left(attempt) and (in_place := mender.edits(may_move=False)) != edits:
            # Lines that come and go read better, but a message may name a line.
            attempt, edits = run.edited(run.test.edited(in_place)), in_place
        left = self._left(attempt)
        yield Proposal(attempt, edits, frozenset(), left, is_complete=not left)

    def _left(self, run: TestRun) -> tuple[Message, ...]:
        return tuple(failure.message for failure in run.failures() if self.handles(failure, run))

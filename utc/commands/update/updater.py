"""Regenerate a test whose RUN lines have run, and guard the result."""

from collections.abc import Iterator

from checkgen.problems import Message, Problem
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile
from checkgen.testfile.header import adopted_prefixes
from checkgen.update.guard import rules
from checkgen.update.guard.asserted import lost_assertions
from checkgen.update.guard.coverage import coverage_messages
from checkgen.update.model import Job
from checkgen.update.prefixes.repair import drop_unused_prefixes, repair_prefixes
from checkgen.update.propose import propose_edits
from checkgen.update.regenerate import Regenerated, regenerate
from checkgen.update.repairs import Repair
from utc.commands.request import Request
from utc.commands.update.session import Session
from utc.commands.update.verify import Verifier, failing_as_generated, failing_by_hand
from utc.runner.shell import Shell

_MOST_ROUNDS = 4


class Updater:
    def __init__(self, session: Session, shell: Shell, request: Request) -> None:
        self._session, self._shell, self._request = session, shell, request
        self.messages: list[Message] = []
        self.failed_by_hand = False
        """Whether hand-written checks that are replaced did not pass."""

    def propose(self, job: Job, on_disk: TestFile) -> tuple[list[Edit], Problem | None]:
        """The edits, and why a RUN line would fail with them."""
        request, session = self._request, self._session
        noted = adopted_prefixes(job.test.text)
        newly_owned = (job.adopted - noted) if job.test.header else job.prefixes
        if newly_owned and request.verify:
            failing = list(failing_by_hand(session, job, newly_owned))
            self.messages += failing
            self.failed_by_hand = bool(failing)
        new = regenerate(job)
        if job.closes_holes and not job.kind.dialect.line_by_line:
            job, new = self._repair_prefixes(job, new)
        rejection = None
        if new.test.text != on_disk.text:
            job, new = self._settled(job, new)
            if request.verify and new.test.text != on_disk.text:
                new, rejection = self._verified(job, new)
                if newly_owned and not rejection:
                    self.messages += Verifier(session, job).bound_to_folder(new, newly_owned)
            rules.require_source_kept(job, new)
            self.messages += lost_assertions(job, new, request.allow_lost_checks)
        elif request.verify and not request.write:
            self.messages += failing_as_generated(session, job)
        self.messages += self._remarks(job, new)
        if request.strict:
            self.messages = [
                each._replace(severity="error") if each.severity == "warning" else each
                for each in self.messages
            ]
        return propose_edits(on_disk, new.test, job.prefixes), rejection

    def _remarks(self, job: Job, new: Regenerated) -> Iterator[Message]:
        allow_losses = self._request.allow_lost_checks
        if not new.body.complete:
            yield from coverage_messages(job, new, allow_losses)
        yield from rules.extent_messages(new)
        yield from rules.option_messages(job, new, self._request.settings)
        outputs = self._session.outputs(job)
        for run in job.runs:
            if captured := outputs.get(run.command):
                said = captured.stderr + captured.output[:2000]
                yield from rules.unknown_target_messages(job, new, run, said, allow_losses)
            if job.options.verbose:
                command = self._shell.describe(run.command.producers)
                yield Message("note", f"ran {command}", run.line)

    def _repair_prefixes(self, job: Job, new: Regenerated) -> tuple[Job, Regenerated]:
        merge = self._request.merge_prefixes
        for _ in range(_MOST_ROUNDS):
            edits = repair_prefixes(job, new.body.functions, merge)
            if merge and not edits:
                edits = drop_unused_prefixes(job, new.test)
            if not edits:
                break
            test = job.test.edited(edits)
            job = self._session.execute(self._session.plan(test, job.kind, same_commands=True))
            new = regenerate(job)
        return job, new

    def _settled(self, job: Job, new: Regenerated) -> tuple[Job, Regenerated]:
        """Compile again while the checks move the lines that they mention."""
        for _ in range(_MOST_ROUNDS):
            if not self._session.output_may_differ(job, new.test):
                break
            try:
                job = self._session.compile_anew(job, new.test)
            except Problem as problem:
                _, cause, line, detail = problem.message
                cause = f"the update would make RUN line {line} fail: {cause}"
                raise Problem(cause, line, detail) from None
            new = regenerate(job)
        return job, new

    def _verified(self, job: Job, new: Regenerated) -> tuple[Regenerated, Problem | None]:
        """The first text that is no worse than the old, trying one repair after another."""
        verifier = Verifier(self._session, job)
        rejection = verifier.rejection(new.test)
        tried = {new.test.text}
        allow_losses = self._request.allow_lost_checks
        for repairs in job.kind.repairs(job.repairs, allow_losses) if rejection else ():
            job = job._replace(repairs=repairs)
            repaired = regenerate(job)
            if repaired.test.text in tried:
                continue
            tried.add(repaired.test.text)
            job, repaired = self._settled(job, repaired)
            if not verifier.rejection(repaired.test):
                if Repair.DROP_LOOSE_CHECKS in repairs:
                    cause = "hand-written checks outside functions no longer hold, and were dropped"
                    self.messages.append(Message("warning", cause))
                new, rejection = repaired, None
                break
        self.messages += verifier.warnings.values()
        return new, rejection or verifier.unrepeatable(new)

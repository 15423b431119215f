"""Update one file: read it, run it, propose edits, guard and write."""

import os
from collections.abc import Iterator
from contextlib import closing

from checkgen.problems import Message, Problem, Skip
from checkgen.testfile.conflicts import our_side
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile
from checkgen.testfile.header import adopted_prefixes
from checkgen.testfile.options import Options, apply_settings
from checkgen.update.guard import rules
from checkgen.update.guard.asserted import lost_assertions
from checkgen.update.guard.coverage import coverage_messages
from checkgen.update.kinds import KINDS
from checkgen.update.model import Job, Kind
from checkgen.update.plan import kind_in_header
from checkgen.update.prefixes.repair import drop_unused_prefixes, repair_prefixes
from checkgen.update.propose import propose_edits
from checkgen.update.regenerate import Regenerated, regenerate
from checkgen.update.repairs import Repair
from utc.commands.request import FileResult, Request, Status, Subject
from utc.commands.update.conflicts import merged
from utc.commands.update.session import Session
from utc.commands.update.verify import Verifier, failing_as_generated, failing_by_hand
from utc.runner.project import Project, Projects
from utc.runner.shell import Shell
from utc.system import files
from utc.system.process import Killed
from utc.system.workers import Pool

_MOST_ROUNDS = 4


def update_file(
    subject: Subject, request: Request, projects: Projects, pool: Pool, scratch: str
) -> FileResult:
    """Never raises for a bad file: every outcome is a result."""
    update = _Update(subject, request)
    status: Status = "failed"
    diff = ""
    try:
        status, diff = update.run(projects, pool, scratch)
    except Skip as skip:
        status, update.messages = "skipped", [as_message(skip)]
    except Exception as error:
        update.messages.append(as_message(error))
    return FileResult(subject.path, status, tuple(update.messages), diff, update.llvm)


def as_message(error: Exception) -> Message:
    """For whatever stopped the work on a file."""
    if isinstance(error, Skip):
        return Message("note", f"skipped: {error}")
    if isinstance(error, Problem):
        return Message("error", "bad configuration", 1, str(error)) if error.path else error.message
    if isinstance(error, OSError):
        return Message("error", f"cannot use a temporary file: {error}")
    if os.environ.get("UTC_TRACEBACK"):
        raise error
    advice = "Please report this, with the file. UTC_TRACEBACK=1 shows where it happened."
    return Message("error", f"internal error: {error!r}", 1, advice)


class _Update:
    _shell: Shell
    _session: Session

    def __init__(self, subject: Subject, request: Request) -> None:
        self._path, self._given_text = subject
        self._request = request
        self.messages: list[Message] = []
        self.llvm = ""
        self._failed_by_hand = False

    def run(self, projects: Projects, pool: Pool, scratch: str) -> tuple[Status, str]:
        path, request = self._path, self._request
        exists = self._given_text is None or os.path.exists(path)
        on_disk = files.read(path) if exists else TestFile("", os.path.splitext(path)[1])
        written = on_disk if self._given_text is None else on_disk.with_text(self._given_text)
        test = written.with_text(our_side(written.text)) if "<<<<<<<" in written.text else written
        given = apply_settings(Options(), request.settings)
        kind = kind_in_header(test, KINDS.get(request.kind), request.only_this_kind, given)
        require_a_test(test)
        project = projects.for_test(path)
        with (
            closing(project.shell(path, pool, scratch)) as shell,
            closing(Session(project, shell, request)) as session,
        ):
            self._shell, self._session = shell, session
            try:
                edits = self._propose(self._job(written, test, kind, on_disk), on_disk)
            except Killed:
                raise
            except Problem:
                _skip_if_unsupported(project, test)
                self._skip_if_expected_to_fail(project, test)
                raise
            finally:
                self.llvm = session.llvm
        has_errors = any(message.severity == "error" for message in self.messages)
        if edits or has_errors:
            self._skip_if_expected_to_fail(project, test)
        if has_errors:
            _skip_if_unsupported(project, test)
            return "failed", ""

        if not edits:
            return "unchanged", ""
        old, new = bytes(on_disk), bytes(on_disk.edited(edits))
        diff = files.unified_diff(path, old, new) if request.want_diff else ""
        if not request.write:
            return "stale", diff
        files.replace(path, new, old if exists else None)
        return "updated", diff

    def _job(self, written: TestFile, test: TestFile, kind: Kind | None, on_disk: TestFile) -> Job:
        merge = None
        if test.text != written.text:
            self._shell.substitute_test(bytes(test))
            merge = merged(self._path, written, self._session.plan(test, kind).prefixes)
            test = merge.test
        if test.text != on_disk.text:
            self._shell.substitute_test(bytes(test))
        job = self._session.plan(test, kind)
        if not job.runs:
            cause = f"no RUN line has checks for utc to generate in a test of kind {job.kind.name}"
            advice = "Existing checks count as hand-written; --adopt PREFIX hands them over."
            if not kind:
                raise Problem(cause, 1, advice)
            self.messages.append(Message("warning", cause, 1, advice))
        job = self._session.execute(job)
        if merge:
            merge.require_regenerated(job)
        return job

    def _propose(self, job: Job, on_disk: TestFile) -> list[Edit]:
        request, session = self._request, self._session
        noted = adopted_prefixes(job.test.text)
        newly_owned = (job.adopted - noted) if job.test.header else job.prefixes
        if newly_owned and request.verify:
            failing = list(failing_by_hand(session, job, newly_owned))
            self.messages += failing
            self._failed_by_hand = bool(failing)
        new = regenerate(job)
        if job.closes_holes and not job.kind.dialect.line_by_line:
            job, new = self._repair_prefixes(job, new)
        rejection = None
        if new.test.text != on_disk.text:
            job, new = self._settled(job, new)
            if request.verify and new.test.text != on_disk.text:
                new, rejection = self._verified(job, new)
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
        if rejection:
            raise rejection
        return propose_edits(on_disk, new.test, job.prefixes)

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
        return new, rejection

    def _skip_if_expected_to_fail(self, project: Project, test: TestFile) -> None:
        """Its checks say what the compiler should do. New ones would turn XFAIL into XPASS."""
        if self._request.verify and any(each.keyword == "XFAIL:" for each in test.lit_lines):
            for condition in project.read_script(test).expected_to_fail:
                holds = True if condition == "*" else project.evaluate(condition)
                if holds or (holds is None and self._failed_by_hand):
                    advice = "remove that line, or use --no-verify, to regenerate it"
                    raise Skip(f"it is expected to fail (XFAIL: {condition}); {advice}")


def require_a_test(test: TestFile) -> None:
    if test.has_bom and not test.language.is_c:
        advice = "Save the file as UTF-8 without a BOM."
        raise Problem("LLVM's tools cannot read a file with a byte-order mark", 1, advice)
    if "RUN:" not in test.text:
        cause = "has no RUN line" if test.text.strip() else "is empty: it has no RUN line"
        raise Problem(f"this file {cause}", 1, "Add one: `; RUN: llc < %s | FileCheck %s`.")


def _skip_if_unsupported(project: Project, test: TestFile) -> None:
    """A test that lit would not run here is updated if possible, but is no failure if not."""
    is_gated = any(each.keyword in ("REQUIRES:", "UNSUPPORTED:") for each in test.lit_lines)
    if is_gated and (reason := project.unmet_requirement(project.read_script(test))):
        raise Skip(f"these tools cannot regenerate it, and lit would not run it ({reason})")

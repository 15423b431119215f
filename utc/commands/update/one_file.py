"""Update one file: read it, run it, propose edits, guard and write."""

import os
from contextlib import closing

from checkgen.problems import Message, Problem, Skip
from checkgen.targets.triples import unknown_settings
from checkgen.testfile.conflicts import our_side
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile
from checkgen.testfile.options import Options, apply_settings
from checkgen.update import conflicts
from checkgen.update.guard import rules
from checkgen.update.guard.coverage import coverage_messages
from checkgen.update.kinds import KINDS
from checkgen.update.model import Job, Kind
from checkgen.update.plan import kind_in_header
from checkgen.update.prefixes.repair import drop_unused_prefixes, repair_prefixes
from checkgen.update.propose import propose_edits
from checkgen.update.regenerate import Regenerated, regenerate
from checkgen.update.repairs import Repair
from utc.commands.request import FileResult, Request, Status, Subject
from utc.commands.update.session import Session
from utc.commands.update.verify import first_rejection
from utc.runner.project import Project, Projects
from utc.runner.shell import Shell
from utc.system import files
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
        status, update.messages = "skipped", [Message("note", f"skipped: {skip}")]
    except Problem as problem:
        elsewhere = Message("error", "bad configuration", 1, str(problem))
        update.messages.append(elsewhere if problem.path else problem.message)
    except OSError as error:
        update.messages.append(Message("error", f"cannot use a temporary file: {error}"))
    except Exception as error:
        if os.environ.get("UTC_TRACEBACK"):
            raise
        advice = "Please report this, with the file. UTC_TRACEBACK=1 shows where it happened."
        update.messages.append(Message("error", f"internal error: {error!r}", 1, advice))
    return FileResult(subject.path, status, tuple(update.messages), diff, update.llvm)


class _Update:
    _shell: Shell
    _session: Session

    def __init__(self, subject: Subject, request: Request) -> None:
        self._path, self._given_text = subject
        self._request = request
        self.messages: list[Message] = []
        self.llvm = ""

    def run(self, projects: Projects, pool: Pool, scratch: str) -> tuple[Status, str]:
        path, request = self._path, self._request
        exists = self._given_text is None or os.path.exists(path)
        on_disk = files.read(path) if exists else TestFile("", os.path.splitext(path)[1])
        written = on_disk if self._given_text is None else on_disk.with_text(self._given_text)
        test = written.with_text(our_side(written.text)) if "<<<<<<<" in written.text else written
        given = apply_settings(Options(), request.settings)
        kind = kind_in_header(test, KINDS.get(request.kind), request.only_this_kind, given)
        _require_a_test(test)
        project = projects.for_test(path)
        with closing(project.shell(path, pool, scratch)) as shell:
            self._shell, self._session = shell, Session(project, shell, request)
            try:
                if test.text != on_disk.text:
                    shell.substitute_test(bytes(test))
                edits = self._propose(self._job(written, test, kind), on_disk)
            except Problem:
                _skip_if_unsupported(project, test)
                raise
            finally:
                self.llvm = self._session.llvm
        if any(message.severity == "error" for message in self.messages):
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

    def _job(self, written: TestFile, test: TestFile, kind: Kind | None) -> Job:
        job = self._session.plan(test, kind)
        if not job.runs:
            cause = f"no RUN line has checks for utc to generate in a test of kind {job.kind.name}"
            advice = "Existing checks count as hand-written; --adopt PREFIX hands them over."
            if not kind:
                raise Problem(cause, 1, advice)
            self.messages.append(Message("warning", cause, 1, advice))
        if test.text == written.text:
            return self._session.execute(job)

        conflicts.require_same_source(written.text, job.prefixes)
        job = self._session.execute(job)
        conflicts.require_regenerated(written.text, job)
        return job

    def _propose(self, job: Job, on_disk: TestFile) -> list[Edit]:
        request = self._request
        new = regenerate(job)
        if job.closes_holes and not job.kind.dialect.line_by_line:
            job, new = self._repair_prefixes(job, new)
        before, rejection = job, None
        if new.test.text != on_disk.text:
            job, new = self._settle_positions(job, new)
            if request.verify:
                new, rejection = self._verified(job, new)
            rules.require_source_kept(before, new.test.text)
            self.messages += rules.replaced_by_hand(before, new.test)
        if not new.body.complete:
            self.messages += coverage_messages(before, new, request.allow_lost_checks)
        self.messages += rules.option_messages(job, new, request.settings)
        if job.kind.runs_to_capture(job.runs):
            for run, captured in zip(job.runs, self._session.outputs(job), strict=True):
                for cause in unknown_settings(captured.stderr + captured.output[:2000]):
                    advice = "Check the RUN line's -mcpu and -mattr."
                    self.messages.append(Message("warning", cause, run.line, advice))
        for run in job.runs if job.options.verbose else ():
            command = self._shell.describe(run.command.producers)
            self.messages.append(Message("note", f"ran {command}", run.line))
        if request.strict:
            self.messages = [
                each._replace(severity="error") if each.severity == "warning" else each
                for each in self.messages
            ]
        if rejection:
            raise rejection
        return propose_edits(on_disk, new.test, before.prefixes | job.prefixes)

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

    def _settle_positions(self, job: Job, new: Regenerated) -> tuple[Job, Regenerated]:
        """Compile again while the checks move the lines that they mention."""
        for _ in range(_MOST_ROUNDS):
            if not job.kind.output_may_move(job.test, new.test):
                break
            job = self._session.start_over(new.test, job)
            new = regenerate(job)
        return job, new

    def _verified(self, job: Job, new: Regenerated) -> tuple[Regenerated, Problem | None]:
        """The first text that FileCheck accepts, trying one repair after another."""

        def rejection_of(test: TestFile) -> Problem | None:
            # A kind that has not yet run the whole file runs the new one, whose lines it refers to.
            ran = job if job.kind.runs_to_capture(job.runs) else self._session.start_over(test, job)
            inputs, warnings = self._session.filecheck_inputs(ran, named_as=job)
            self.messages += (each for each in warnings if each not in self.messages)
            return first_rejection(self._shell, self._path, test, inputs)

        rejection = rejection_of(new.test)
        if rejection is None:
            return new, None
        tried = {new.test.text}
        for repairs in job.kind.repairs(job.repairs, self._request.allow_lost_checks):
            repaired = regenerate(job._replace(repairs=repairs))
            if repaired.test.text not in tried and not rejection_of(repaired.test):
                if Repair.DROP_LOOSE_CHECKS in repairs:
                    cause = "hand-written checks outside functions no longer hold, and were dropped"
                    self.messages.append(Message("warning", cause))
                return repaired, None
            tried.add(repaired.test.text)
        return new, rejection


def _require_a_test(test: TestFile) -> None:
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

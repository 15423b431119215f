"""Update one file: read, plan, execute, regenerate, guard, write."""

import os
from contextlib import closing

from checkgen.problems import Message, Problem, Skip
from checkgen.testfile.languages.ir import C_SUFFIXES
from checkgen.testfile.options import Options, apply_settings
from checkgen.update import conflicts
from checkgen.update.conflicts import our_side
from checkgen.update.guard import rules
from checkgen.update.guard.coverage import coverage_messages
from checkgen.update.model import Job, Repair
from checkgen.update.plan import kind_in_header
from checkgen.update.positions import output_may_move
from checkgen.update.prefixes.repair import drop_unused_prefixes, repair_prefixes
from checkgen.update.regenerate import Regenerated, regenerate
from checkgen.update.repairs import repair_attempts
from utc.commands.request import FileResult, Request, Status, Subject
from utc.commands.update.session import Session
from utc.commands.update.verify import first_rejection
from utc.runner.project import Project, Projects
from utc.runner.shell import Shell
from utc.system import files
from utc.system.workers import Pool

_MOST_ROUNDS = 4


def update_file(
    subject: Subject,
    request: Request,
    projects: Projects,
    pool: Pool,
    scratch: str,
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
        self._suffix = os.path.splitext(subject.path)[1]
        self._request = request
        self.messages: list[Message] = []
        self.llvm = ""

    def run(self, projects: Projects, pool: Pool, scratch: str) -> tuple[Status, str]:
        path, request = self._path, self._request
        exists = self._given_text is None or os.path.exists(path)
        file = files.read(path) if exists else files.decode(b"")
        written = file.text if self._given_text is None else self._given_text
        text = written
        if "<<<<<<<" in written:
            text = our_side(written)
        given = apply_settings(Options(), request.settings)
        kind_name = kind_in_header(text, request.kind, request.only_this_kind, given)
        self._require_a_test(text, file.bom)

        project = projects.for_test(path)
        shell = project.shell(path, pool, scratch)
        with closing(shell):
            self._shell, self._session = shell, Session(project, shell, request, self._suffix)
            try:
                if text != file.text:
                    self._shell.substitute_test(text.encode(errors="surrogateescape"))
                new_text = self._regenerate(self._job(written, text, kind_name), file.text)
            except Problem:
                self._skip_if_unsupported(project, text)
                raise
            finally:
                self.llvm = self._session.llvm
        if any(message.severity == "error" for message in self.messages):
            self._skip_if_unsupported(project, text)
            return "failed", ""

        data = file.encode(new_text)
        if data == file.data:
            return "unchanged", ""
        diff = files.unified_diff(path, file.data, data) if request.want_diff else ""
        if not request.write:
            return "stale", diff
        files.replace(path, data, file.data if exists else None)
        return "updated", diff

    def _require_a_test(self, text: str, has_bom: bool) -> None:
        if has_bom and self._suffix not in C_SUFFIXES:
            advice = "Save the file as UTF-8 without a BOM."
            raise Problem("LLVM's tools cannot read a file with a byte-order mark", 1, advice)
        if "RUN:" not in text:
            cause = "has no RUN line" if text.strip() else "is empty: it has no RUN line"
            raise Problem(f"this file {cause}", 1, "Add one: `; RUN: llc < %s | FileCheck %s`.")

    def _skip_if_unsupported(self, project: Project, text: str) -> None:
        """A test that lit would not run here is updated if possible, but is no failure if not."""
        if "REQUIRES:" in text or "UNSUPPORTED:" in text:
            reason = project.unmet_requirement(project.read_script(text, self._suffix))
            if reason:
                raise Skip(f"these tools cannot regenerate it, and lit would not run it ({reason})")

    def _job(self, written: str, text: str, kind_name: str) -> Job:
        job = self._session.plan(text, kind_name)
        if not job.runs:
            cause = f"no RUN line has checks for utc to generate in a test of kind {job.kind.name}"
            advice = "Existing checks count as hand-written; --adopt PREFIX hands them over."
            if not kind_name:
                raise Problem(cause, 1, advice)
            self.messages.append(Message("warning", cause, 1, advice))
        if text == written:
            return self._session.execute(job)

        conflicts.require_same_source(written, job.prefixes)
        job = self._session.execute(job)
        conflicts.require_regenerated(written, job)
        return job

    def _regenerate(self, job: Job, on_disk: str) -> str:
        request = self._request
        new = regenerate(job)
        if job.closes_holes and not job.kind.dialect.line_by_line:
            job, new = self._repair_prefixes(job, new)
        before, rejection = job, None
        if new.text != on_disk:
            if job.kind.tool == "clang":
                job, new = self._settle_positions(job, new)
            if request.verify:
                new, rejection = self._verified(job, new)
            rules.require_source_kept(before, new.text)
            self.messages += rules.replaced_by_hand(before, new.text)
        if not new.body.complete:
            self.messages += coverage_messages(before, new, request.allow_lost_checks)
        self.messages += rules.option_messages(job, new, request.settings)
        if job.kind.runs_whole_file:
            for run, captured in zip(job.runs, self._session.outputs(job), strict=True):
                said = captured.stderr + captured.output[:2000]
                self.messages += rules.unrecognised_targets(run, said)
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
        return new.text

    def _repair_prefixes(self, job: Job, new: Regenerated) -> tuple[Job, Regenerated]:
        merge = self._request.merge_prefixes
        for _ in range(_MOST_ROUNDS):
            text = repair_prefixes(job, new.body.functions, merge)
            if merge and text == job.text:
                text = drop_unused_prefixes(job, new.text)
            if text == job.text:
                break
            job = self._session.execute(self._session.plan(text, job.kind.name, same_commands=True))
            new = regenerate(job)
        return job, new

    def _settle_positions(self, job: Job, new: Regenerated) -> tuple[Job, Regenerated]:
        """Compile again while the checks move the lines that they mention."""
        for _ in range(_MOST_ROUNDS):
            if not output_may_move(job.text, new.text):
                break
            job = self._session.start_over(new.text, job)
            new = regenerate(job)
        return job, new

    def _verified(self, job: Job, new: Regenerated) -> tuple[Regenerated, Problem | None]:
        """The first text that FileCheck accepts, trying one repair after another."""

        def rejection_of(text: str) -> Problem | None:
            # A kind that has not yet run the whole file runs the new one, whose lines it refers to.
            ran = job if job.kind.runs_whole_file else self._session.start_over(text, job)
            inputs, warnings = self._session.filecheck_inputs(ran, named_as=job)
            self.messages += (each for each in warnings if each not in self.messages)
            return first_rejection(self._shell, self._path, text, inputs)

        rejection = rejection_of(new.text)
        if rejection is None:
            return new, None
        tried = {new.text}
        for repairs in repair_attempts(job, self._request.allow_lost_checks):
            repaired = regenerate(job._replace(repairs=repairs))
            if repaired.text not in tried and not rejection_of(repaired.text):
                if Repair.DROP_LOOSE_CHECKS in repairs:
                    cause = "hand-written checks outside functions no longer hold, and were dropped"
                    self.messages.append(Message("warning", cause))
                return repaired, None
            tried.add(repaired.text)
        return new, rejection

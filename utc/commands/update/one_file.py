"""Update one file: read it, run it, propose edits, guard and write."""

import os
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from checkgen.problems import Message, Problem, Skip, has_errors
from checkgen.testfile.conflicts import our_side
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.ir import IR
from checkgen.testfile.options import Options, apply_settings
from checkgen.testfile.runs import COMPILERS
from checkgen.update.kinds import KINDS
from checkgen.update.model import Job, Kind
from checkgen.update.plan import kind_in_header
from utc.commands.request import FileResult, Request, Subject
from utc.commands.update.conflicts import merged
from utc.commands.update.session import Session
from utc.commands.update.updater import Updater
from utc.runner.judge import FailedLine
from utc.runner.project import Project, Projects
from utc.runner.shell import Shell, ToolFailed
from utc.system import files
from utc.system.process import Killed
from utc.system.workers import Pool


class Drafted(NamedTuple):
    """An update that is not written yet. Its result is `stale` if there are edits."""

    result: FileResult
    on_disk: TestFile = TestFile("", "")
    edits: Sequence[Edit] = ()


def update_file(
    subject: Subject, request: Request, projects: Projects, pool: Pool, scratch: str
) -> FileResult:
    """Never raises for a bad file: every outcome is a result."""
    is_new = subject.text is not None and not os.path.exists(subject.path)
    result, on_disk, edits = draft_update(subject, request, projects, pool, scratch)
    if not edits:
        return result
    old, new = bytes(on_disk), bytes(on_disk.edited(edits))
    diff = files.unified_diff(subject.path, old, new) if request.want_diff else ""
    if not request.write:
        return result._replace(diff=diff)
    try:
        files.replace(subject.path, new, None if is_new else old)
    except Problem as problem:
        return result._replace(status="failed", messages=(*result.messages, problem.message))
    return result._replace(status="updated", diff=diff)


def draft_update(
    subject: Subject, request: Request, projects: Projects, pool: Pool, scratch: str
) -> Drafted:
    update = _Update(subject, request)
    try:
        on_disk, edits = update.run(projects, pool, scratch)
    except Skip as skip:
        return Drafted(FileResult(subject.path, "skipped", (as_message(skip),), "", update.llvm))
    except Exception as error:
        messages = (*update.messages, as_message(error))
        return Drafted(
            FileResult(subject.path, "failed", messages, "", update.llvm, update.culprit)
        )
    result = FileResult(subject.path, "unchanged", tuple(update.messages), "", update.llvm)
    if has_errors(update.messages):
        return Drafted(result._replace(status="failed"))
    return Drafted(result._replace(status="stale") if edits else result, on_disk, edits)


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
    _updater: Updater

    def __init__(self, subject: Subject, request: Request) -> None:
        self._path, self._given_text = subject
        self._request = request
        self.messages: list[Message] = []
        self.llvm = self.culprit = ""

    def run(self, projects: Projects, pool: Pool, scratch: str) -> tuple[TestFile, list[Edit]]:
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
            self._updater = updater = Updater(session, shell, request)
            try:
                edits, rejection = updater.propose(self._job(written, test, kind, on_disk), on_disk)
                if rejection:
                    raise rejection
            except Killed:
                raise
            except Problem as problem:
                _skip_if_unsupported(project, test)
                self._skip_if_expected_to_fail(project, test)
                if isinstance(problem, ToolFailed):
                    raise self._naming_the_function(problem, test) from None
                raise
            finally:
                self.llvm = session.llvm
                self.messages += updater.messages
        if edits or has_errors(self.messages):
            self._skip_if_expected_to_fail(project, test)
        if has_errors(self.messages):
            _skip_if_unsupported(project, test)
        return on_disk, edits

    def _naming_the_function(self, failure: ToolFailed, test: TestFile) -> Problem:
        _, cause, line, said = failure.message
        if failure.stage.program in COMPILERS and failure.stage.expect == "success":
            # It brings lowering's modules, which would add a tenth to every start.
            from utc.commands.culprit import culprit

            failed = FailedLine(line, "failed", cause, said, failure.stage)
            self.culprit = culprit(test, self._session.script.steps, self._shell, failed)
        if not self.culprit:
            return failure
        if test.language is IR and test.header and len(test.functions) > 1:
            said += "\nIf that is intended, `utc update --move-failing` makes it an error test."
        return Problem(f"{cause} on `{self.culprit}`", line, said)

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

    def _skip_if_expected_to_fail(self, project: Project, test: TestFile) -> None:
        """Its checks say what the compiler should do. New ones would turn XFAIL into XPASS."""
        if self._request.verify and any(each.keyword == "XFAIL:" for each in test.lit_lines):
            for condition in project.read_script(test).expected_to_fail:
                holds = True if condition == "*" else project.evaluate(condition)
                if holds or (holds is None and self._updater.failed_by_hand):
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

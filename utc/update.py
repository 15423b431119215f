"""Update one file: read, plan, execute, regenerate, guard, write."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing

from checkgen import guard
from checkgen.commands import CheckRun, check_runs
from checkgen.conflicts import find_conflict
from checkgen.document import Regenerated, base_options, regenerate
from checkgen.kinds import load_kind
from checkgen.model import Job, Repair
from checkgen.options import Options, apply_settings
from checkgen.plan import infer_kind, kind_in_header, plan_runs, with_options
from checkgen.problems import Message, Problem, Skip
from checkgen.releases import Release
from checkgen.repairs import repair_attempts, repairs_in_use
from checkgen.sources import C_SUFFIXES, part_starts
from utc import files
from utc.execute import Captured, Execution
from utc.project import Project, Projects
from utc.request import FileResult, Request, Status, Target
from utc.shell import Shell
from utc.tools import COMPILERS, ToolVersion
from utc.verify import first_rejection

_MOST_ROUNDS = 4
_UNKNOWN_RELEASE = 22


def update_file(
    target: Target, request: Request, projects: Projects, slots: AbstractContextManager[object]
) -> FileResult:
    """Never raises for a bad file: every outcome is a result."""
    update = _Update(target, request, projects, slots)
    diff = ""
    status: Status
    try:
        status, diff = update.run()
    except Skip as skip:
        status, update.messages = "skipped", [Message("note", f"skipped: {skip}")]
    except Problem as problem:
        elsewhere = Message("error", "bad configuration", 1, str(problem))
        status = "failed"
        update.messages.append(elsewhere if problem.path else problem.message)
    except OSError as error:
        status = "failed"
        update.messages.append(Message("error", f"cannot use a temporary file: {error}"))
    except Exception as error:
        cause = f"internal error: {type(error).__name__}: {error}"
        status = "failed"
        update.messages.append(Message("error", cause, 1, "Please report this, with the file."))
        if os.environ.get("UTC_TRACEBACK"):
            raise
    return FileResult(target.path, status, tuple(update.messages), diff, update.llvm)


class _Update:
    _project: Project
    _shell: Shell
    _execution: Execution

    def __init__(
        self,
        target: Target,
        request: Request,
        projects: Projects,
        slots: AbstractContextManager[object],
    ) -> None:
        self._target = target
        self._request = request
        self._projects = projects
        self._slots = slots
        self._suffix = os.path.splitext(target.path)[1]
        self._witnesses: list[CheckRun] = []
        self.messages: list[Message] = []
        self.llvm = ""

    def run(self) -> tuple[Status, str]:
        path, given = self._target
        exists = given is None or os.path.exists(path)
        file = files.read(path) if exists else files.decode(b"")
        new_text = self._new_text(file.text if given is None else given, file.bom)
        if any(message.severity == "error" for message in self.messages):
            return "failed", ""
        data = file.encode(new_text)
        if data == file.data:
            return "unchanged", ""
        diff = files.unified_diff(path, file.data, data) if self._request.want_diff else ""
        if not self._request.write:
            return "stale", diff
        files.replace(path, data, file.data if exists else None)
        return "updated", diff

    def _new_text(self, written: str, has_bom: bool) -> str:
        request = self._request
        conflict = find_conflict(written)
        text = conflict.ours() if conflict else written
        given = apply_settings(Options(), request.settings)
        kind_name = kind_in_header(text, request.kind, request.only_this_kind, given)
        if has_bom and self._suffix not in C_SUFFIXES:
            advice = "Save the file as UTF-8 without a BOM."
            raise Problem("LLVM's tools cannot read a file with a byte-order mark", 1, advice)
        if "RUN:" not in text:
            cause = (
                "this file has no RUN line" if text.strip() else "this file is empty: no RUN line"
            )
            raise Problem(cause, 1, "Add one, such as `; RUN: llc < %s | FileCheck %s`.")

        self._project = project = self._projects.for_test(self._target.path)
        self._shell = Shell(
            self._target.path, project.tools, project.timeout, self._slots, project.environment
        )
        with closing(self._shell):
            if conflict or self._target.text is not None:
                self._shell.substitute_test(text.encode(errors="surrogateescape"))
            try:
                job = self._plan(text, kind_name)
                if conflict:
                    conflict.require_same_source(job.prefixes)
                job = self._execute(job)
                if conflict:
                    conflict.require_regenerated(job)
                new_text = self._regenerate(
                    job, is_on_disk=text is written and self._target.text is None
                )
                if any(message.severity == "error" for message in self.messages):
                    self._skip_if_unsupported(text)
                return new_text
            except Problem:
                self._skip_if_unsupported(text)
                raise

    def _skip_if_unsupported(self, text: str) -> None:
        """A test that lit would not run here is updated if possible, but is no failure if not."""
        if "REQUIRES:" in text or "UNSUPPORTED:" in text:
            script = self._project.read_script(text, self._suffix)
            if reason := self._project.unmet_requirement(script):
                raise Skip(f"these tools cannot regenerate it, and lit would not run it ({reason})")

    def _plan(self, text: str, kind_name: str, earlier: Job | None = None) -> Job:
        request = self._request
        steps = self._project.read_script(text, self._suffix).steps
        parts = list(part_starts(text.split("\n")).values()) if "split-file" in text else []
        commands = check_runs(steps, parts)
        kind = load_kind(kind_name or infer_kind(commands, steps, self._suffix))
        version = self._tool_version(commands, kind.tool)
        release = Release(request.release or version.major or _UNKNOWN_RELEASE)
        options = base_options(text, kind, request.settings, release)
        if options.clang_args:
            steps = with_options(steps, options)
            commands = check_runs(steps, parts)
        if options.tool:
            self._shell.alias(options.tool, kind.tool)
        if earlier is None:
            self._execution = Execution(self._shell, steps, request.job_count)
        runs, self._witnesses, adopted = plan_runs(
            text, kind, options, commands, parts, request.adopt
        )
        if not runs:
            cause = f"no RUN line has checks for utc to generate as a test of kind {kind.name}"
            advice = "Existing checks count as hand-written; --adopt PREFIX hands them over."
            if not kind_name:
                raise Problem(cause, commands[0].line, advice)
            self.messages.append(Message("warning", cause, steps[0].line if steps else 1))
        ask, triple = self._execution.ask, version.default_triple
        repairs = repairs_in_use(text)
        return Job(text, self._suffix, kind, options, runs, ask, release, adopted, triple, repairs)

    def _tool_version(self, commands: Sequence[CheckRun], tool: str) -> ToolVersion:
        tools = self._project.tools
        stages = [stage for command in commands for stage in command.producers]
        compilers = [stage for stage in stages if stage.program in COMPILERS]
        stage = min(compilers, key=lambda each: each.program != tool, default=None)
        try:
            path = self._shell.program(stage) if stage else tools.find(tool)
        except Problem:
            path = None  # Running the RUN line will say so, with its line.
        version = tools.version_at(path) if path else ToolVersion("", "", "", False, ())
        if path:
            self.llvm = f"LLVM {version.number or 'of unknown version'} ({os.path.dirname(path)})"
        return version

    def _execute(self, job: Job) -> Job:
        if not job.kind.runs_whole_file:
            return job
        runs = []
        for run, captured in zip(
            job.runs, self._outputs([run.command for run in job.runs]), strict=True
        ):
            if not captured.output and not run.command.filecheck.values("allow-empty"):
                tool = run.command.producers[-1].program if run.command.producers else "this line"
                advice = "Does it need `-o -` or `2>&1`?"
                raise Problem(f"{tool} passes nothing to FileCheck", run.line, advice)
            output, _, tool_input, tool_output = captured
            paths = self._shell.paths
            runs.append(
                run._replace(
                    output=output, tool_input=tool_input, tool_output=tool_output, paths=paths
                )
            )
        return job._replace(runs=runs)

    def _outputs(self, commands: Sequence[CheckRun]) -> Iterator[Captured]:
        for captured in self._execution.capture(commands):
            if isinstance(captured, Problem):
                raise captured
            yield captured

    def _regenerate(self, job: Job, is_on_disk: bool) -> str:
        request, old_text = self._request, job.text
        new = regenerate(job)
        if request.fix_prefixes or request.merge_prefixes:
            job, new = self._repair_prefixes(job, new)
        changed = new.text != old_text or not is_on_disk
        rejection = None
        if changed and request.verify:
            new, rejection = self._verified(job, new)
        found = list(guard.coverage_messages(job, new, request.allow_lost_checks))
        if changed:
            guard.require_source_kept(job, new.text)
            found += guard.replaced_by_hand(job, new.text)
        if job.kind.runs_whole_file:
            commands = [run.command for run in job.runs]
            said = (each.stderr + each.output[:2000] for each in self._outputs(commands))
            found += guard.unrecognised_targets(list(zip(commands, said, strict=True)))
        if job.options.verbose:
            for run in job.runs:
                command = self._shell.describe(run.command.producers)
                found.append(Message("note", f"ran {command}", run.line))
        self.messages += found
        if request.strict:
            self.messages = [
                each._replace(severity="error") if each.severity == "warning" else each
                for each in self.messages
            ]
        if rejection:
            raise rejection
        return new.text

    def _repair_prefixes(self, job: Job, new: Regenerated) -> tuple[Job, Regenerated]:
        from checkgen.prefixes import drop_unused_prefixes, repair_prefixes

        merge = self._request.merge_prefixes
        for _ in range(_MOST_ROUNDS if not job.kind.dialect.line_by_line else 0):
            text = repair_prefixes(job, new.body.functions, merge)
            if merge and text == job.text:
                text = drop_unused_prefixes(job, new.text)
            if text == job.text:
                break
            job = self._execute(self._plan(text, job.kind.name, job))
            new = regenerate(job)
        return job, new

    def _verified(self, job: Job, new: Regenerated) -> tuple[Regenerated, Problem | None]:
        """The first text that FileCheck accepts, trying one repair after another."""
        commands = [run.command for run in job.runs]
        inputs = [
            (c, each.output) for c, each in zip(commands, self._outputs(commands), strict=True)
        ]
        for command, captured in zip(
            self._witnesses, self._execution.capture(self._witnesses), strict=True
        ):
            if isinstance(captured, Problem):
                cause = f"cannot verify {guard.describe_run(command)}: {captured.message.cause}"
                self.messages.append(Message("warning", cause, command.line))
            else:
                inputs.append((command, captured.output))

        def rejection_of(text: str) -> Problem | None:
            jobs = self._request.job_count
            return first_rejection(self._shell, self._target.path, text, inputs, jobs)

        rejection = rejection_of(new.text)
        if rejection is None:
            return new, None
        tried = {new.text}
        for repairs in repair_attempts(job.repairs, self._request.allow_lost_checks):
            repaired = regenerate(job._replace(repairs=repairs))
            if repaired.text not in tried and not rejection_of(repaired.text):
                if Repair.DROP_LOOSE_CHECKS in repairs:
                    cause = "hand-written checks outside functions no longer hold and were dropped"
                    self.messages.append(Message("warning", cause))
                return repaired, None
            tried.add(repaired.text)
        return new, rejection

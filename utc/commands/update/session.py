"""Plan one test's RUN lines and run them: all that `checkgen` needs to regenerate it."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing

from checkgen.problems import Problem
from checkgen.testfile.comment_edit import CommentEdit
from checkgen.testfile.file import TestFile
from checkgen.testfile.releases import Change, Release
from checkgen.testfile.runs import COMPILERS, CheckRun, Step, check_runs
from checkgen.update.model import Job, Kind, Run
from checkgen.update.plan import infer_kind, plan_runs, with_options
from checkgen.update.regenerate import base_options
from checkgen.update.repairs import repairs_in_use
from utc.commands.request import Request
from utc.commands.update.branches import differing_steps, with_first_branches
from utc.runner.execute import Captured, Execution
from utc.runner.judge import Judge
from utc.runner.project import Project
from utc.runner.script import Script, branches
from utc.runner.shell import Shell
from utc.toolchain.tools import ToolVersion

_UNKNOWN_RELEASE = 22


class Session:
    script: Script
    _execution: Execution
    _compiled: TestFile
    """The version of the test that `_execution` runs, by `_steps`."""
    _steps: list[Step]

    def __init__(self, project: Project, shell: Shell, request: Request) -> None:
        self._project = project
        self._shell = shell
        self._request = request
        self._copies = ExitStack()
        self._resumed: tuple[Execution, TestFile] | None = None
        self._moved: dict[CheckRun, CheckRun] = {}
        self.llvm = ""
        """The LLVM that is used, once it is known."""

    def resume(self, execution: Execution, test: TestFile) -> None:
        """Go on from what has been run of `test`, so that no command runs twice."""
        self._resumed = execution, test

    @property
    def latest(self) -> tuple[Execution, TestFile]:
        """What has been run, and on which version of the test."""
        return self._execution, self._compiled

    def close(self) -> None:
        self._copies.close()

    def plan(self, test: TestFile, kind: Kind | None, same_commands: bool = False) -> Job:
        """A job without outputs. With `same_commands`, those captured so far stay valid."""
        request, parts = self._request, test.part_names
        self.script = self._project.runnable_script(test)
        steps = self.script.steps
        possible = self._branches(test)[0] if self.script.has_branches else []
        commands = check_runs(steps, parts) or check_runs(possible, parts)
        kind = kind or infer_kind(commands, steps, test)
        version = self._tool_version(commands, kind.tool)
        release = Release(request.release or version.major or _UNKNOWN_RELEASE)
        if release.has(Change.IF_AND_DEFINE):
            steps = with_first_branches(steps, possible, parts, self._shell)
        options = base_options(test, kind, request.settings, release)
        if options.tool:
            self._shell.alias(options.tool, kind.tool)
        self._steps = with_options(steps, options) if options.clang_args else steps
        if self._resumed and self._resumed[0].steps == self._steps:
            self._execution, self._compiled = self._resumed
        elif not same_commands:
            self._execution, self._compiled = Execution(self._shell, self._steps), test
        job = Job(
            test,
            kind,
            options,
            (),
            self._execution.ask,
            release,
            default_triple=version.default_triple,
            repairs=repairs_in_use(test),
            closes_holes=request.fix_prefixes or request.merge_prefixes,
            commands=check_runs(self._execution.taken(self._steps), parts),
        )
        return plan_runs(job, request.adopt)

    def execute(self, job: Job) -> Job:
        """The job with each run's output."""
        outputs = self.outputs(job)
        return job._replace(
            runs=[self._with_output(run, outputs.get(run.command)) for run in job.runs]
        )

    def outputs(self, job: Job) -> dict[CheckRun, Captured]:
        commands = [run.command for run in job.kind.runs_to_capture(job.runs)]
        outputs = {}
        moved = [self._moved.get(each, each) for each in commands]
        for command, captured in zip(commands, self._execution.capture(moved), strict=True):
            if isinstance(captured, Problem):
                raise captured
            outputs[command] = captured
        return outputs

    def output_may_differ(self, job: Job, edited: TestFile) -> bool:
        """Whether the job's outputs may not be those that `edited` gives."""
        if "%(line" in edited.text and self._steps_of(job, edited) != self._steps:
            return True
        edit = CommentEdit(self._compiled, edited)
        runs = job.kind.runs_to_capture(job.runs)
        return any(edit.may_change(run.command.producers, run.output) for run in runs)

    def compile_anew(self, job: Job, edited: TestFile) -> Job:
        """The job with the outputs that `edited` gives."""
        before = check_runs(self._steps, edited.part_names)
        self._steps = self._steps_of(job, edited)
        if "%(line" in edited.text:
            first = {moved: command for command, moved in self._moved.items()}
            pairs = zip(before, check_runs(self._steps, edited.part_names), strict=True)
            self._moved = {first.get(old, old): new for old, new in pairs}
        self._execution, self._compiled = self._on_copy(edited, self._steps), edited
        return self.execute(job)

    def judge(self, job: Job) -> Judge:
        return Judge(self._steps, job.test, self._execution, self._compiled)

    def judge_as_it_was(self, job: Job) -> Judge:
        steps = self.script.steps if self._moved else self._steps
        return Judge(steps, job.test, self._execution, self._compiled)

    def judges_of_other_branches(self, job: Job) -> list[tuple[Judge, list[CheckRun]]]:
        """For the lines that `%if` makes otherwise elsewhere, as far as they can be run here."""
        judges = []
        for branch in self._branches(job.test) if self.script.has_branches else ():
            if steps := differing_steps(self._steps, branch, self._execution.stateful_lines):
                judge = Judge(steps, job.test, self._on_copy(job.test, steps))
                judges.append((judge, check_runs(steps, job.test.part_names)))
        return judges

    def _branches(self, test: TestFile) -> list[list[Step]]:
        return branches(test, self._project.substitutions, self._project.recursion_limit)

    def _steps_of(self, job: Job, edited: TestFile) -> list[Step]:
        """With the line numbers that the user sees. Only `%(line)` makes them other steps."""
        if "%(line" not in edited.text:
            return self._steps
        moved = with_options(self._project.read_script(edited).steps, job.options)
        return [
            old._replace(stages=new.stages) for old, new in zip(self._steps, moved, strict=False)
        ]

    def _on_copy(self, test: TestFile, steps: Sequence[Step]) -> Execution:
        return Execution(
            self._copies.enter_context(closing(self._shell.for_copy(bytes(test)))), steps
        )

    def _with_output(self, run: Run, captured: Captured | None) -> Run:
        command = run.command
        run = run._replace(paths=self._execution.shell.places)
        if captured is None:
            return run
        if not captured.output and not command.filecheck.values("allow-empty"):
            tool = command.producers[-1].program if command.producers else "this line"
            advice = "Does it need `-o -` or `2>&1`?"
            raise Problem(f"{tool} passes nothing to FileCheck", run.line, advice)
        return run._replace(
            output=captured.output, tool_input=captured.tool_input, tool_output=captured.tool_output
        )

    def _tool_version(self, commands: Sequence[CheckRun], tool: str) -> ToolVersion:
        tools = self._project.tools
        stages = [stage for command in commands for stage in command.producers]
        compilers = [stage for stage in stages if stage.program in COMPILERS]
        stage = min(compilers, key=lambda each: each.program != tool, default=None)
        try:
            path = self._shell.program(stage) if stage else tools.find(tool)
        except Problem:
            path = None  # Running the RUN line will say so, with its line.
        if not path:
            return ToolVersion("", "", "", False, ())
        version = tools.version_at(path)
        self.llvm = f"LLVM {version.number or 'of unknown version'} ({os.path.dirname(path)})"
        return version

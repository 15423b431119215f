"""Plan one test's RUN lines and run them: all that `checkgen` needs to regenerate it."""

import os
from collections.abc import Sequence

from checkgen.problems import Message, Problem
from checkgen.testfile.file import TestFile
from checkgen.testfile.releases import Release
from checkgen.testfile.runs import COMPILERS, CheckRun, check_runs
from checkgen.update.model import Job, Kind
from checkgen.update.plan import infer_kind, plan_runs, with_options
from checkgen.update.regenerate import base_options
from checkgen.update.repairs import repairs_in_use
from utc.commands.request import Request
from utc.runner.execute import Captured, Execution
from utc.runner.project import Project
from utc.runner.shell import Shell
from utc.toolchain.tools import ToolVersion

_UNKNOWN_RELEASE = 22


class Session:
    _execution: Execution

    def __init__(self, project: Project, shell: Shell, request: Request) -> None:
        self._project = project
        self._shell = shell
        self._request = request
        self._witnesses: list[CheckRun] = []
        self.llvm = ""
        """The LLVM that is used, once it is known."""

    def plan(self, test: TestFile, kind: Kind | None, same_commands: bool = False) -> Job:
        """A job without outputs. With `same_commands`, those captured so far stay valid."""
        request = self._request
        parts = test.part_names
        steps = self._project.read_script(test).steps
        commands = check_runs(steps, parts)
        kind = kind or infer_kind(commands, steps, test)
        if not same_commands:
            self._execution = Execution(self._shell, steps)
        version = self._tool_version(commands, kind.tool)
        release = Release(request.release or version.major or _UNKNOWN_RELEASE)
        options = base_options(test, kind, request.settings, release)
        if options.clang_args:
            steps = with_options(steps, options)
            commands = check_runs(steps, parts)
            self._execution = Execution(self._shell, steps)
        if options.tool:
            self._shell.alias(options.tool, kind.tool)
        plan = plan_runs(test, kind, options, commands, request.adopt)
        self._witnesses = plan.witnesses
        return Job(
            test,
            kind,
            options,
            plan.runs,
            self._execution.ask,
            release,
            plan.adopted,
            version.default_triple,
            repairs_in_use(test.text),
            request.fix_prefixes or request.merge_prefixes,
        )

    def execute(self, job: Job) -> Job:
        """The job with each run's output."""
        if not job.kind.runs_to_capture(job.runs):
            return job
        runs = []
        for run, captured in zip(job.runs, self.outputs(job), strict=True):
            command = run.command
            if not captured.output and not command.filecheck.values("allow-empty"):
                tool = command.producers[-1].program if command.producers else "this line"
                advice = "Does it need `-o -` or `2>&1`?"
                raise Problem(f"{tool} passes nothing to FileCheck", run.line, advice)
            runs.append(
                run._replace(
                    output=captured.output,
                    tool_input=captured.tool_input,
                    tool_output=captured.tool_output,
                    paths=tuple(self._shell.places),
                )
            )
        return job._replace(runs=runs)

    def start_over(self, test: TestFile, job: Job) -> Job:
        """The job for a test that is not on disk, whose commands must be run anew."""
        self._shell.substitute_test(bytes(test))
        return self.execute(self.plan(test, job.kind))

    def outputs(self, job: Job) -> list[Captured]:
        outputs = []
        for captured in self._execution.capture([run.command for run in job.runs]):
            if isinstance(captured, Problem):
                raise captured
            outputs.append(captured)
        return outputs

    def filecheck_inputs(
        self, job: Job, named_as: Job
    ) -> tuple[list[tuple[CheckRun, str]], list[Message]]:
        """What each FileCheck that reads an owned prefix receives, and warnings where unknown.

        The runs are those of `named_as`, whose line numbers the user can see.
        """
        pairs = zip(named_as.runs, self.outputs(job), strict=True)
        inputs, warnings = [(run.command, captured.output) for run, captured in pairs], []
        others = self._execution.capture(self._witnesses)
        for command, captured in zip(self._witnesses, others, strict=True):
            if isinstance(captured, Problem):
                cause = f"cannot verify {command.describe()}: {captured.message.cause}"
                warnings.append(Message("warning", cause, command.line))
            else:
                inputs.append((command, captured.output))
        return inputs, warnings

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

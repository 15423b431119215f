"""Plan one test's RUN lines and run them: all that `checkgen` needs to regenerate it."""

import os
from collections.abc import Sequence

from checkgen.problems import Problem
from checkgen.repair.generated.fallbacks import fallbacks_in_use
from checkgen.repair.generated.kinds import KINDS
from checkgen.repair.generated.model import Job, Kind, Run
from checkgen.repair.generated.plan import infer_kind, kind_in_header, plan_runs, with_options
from checkgen.repair.generated.regenerate import base_options
from checkgen.testfile.file import TestFile
from checkgen.testfile.options import Options, apply_settings
from checkgen.testfile.releases import Change, Release
from checkgen.testfile.runs import COMPILERS, CheckRun, RealPaths, Step, check_runs
from utc.pipeline.branches import first_branches, with_first_branches
from utc.pipeline.request import Request
from utc.runner.execute import Captured
from utc.runner.project import Project
from utc.runner.shell import Shell
from utc.runner.testrun import TestRun
from utc.workspace.tools import ToolVersion

_UNKNOWN_RELEASE = 22


def requested_kind(test: TestFile, request: Request) -> Kind | None:
    """That of the header, or else the user's. Raises `Skip` if utc is not to regenerate it."""
    given = apply_settings(Options(), request.settings)
    return kind_in_header(test, KINDS.get(request.kind), request.only_this_kind, given)


class Planner:
    def __init__(self, run: TestRun, kind: Kind | None, project: Project, request: Request) -> None:
        """Without a `kind`, the RUN lines tell it."""
        self._project, self._request, test = project, request, run.test
        self._has_branches = "%if" in test.text and project.read_script(test).has_branches
        commands = run.check_runs
        if self._has_branches and not commands:
            commands = check_runs(first_branches(test, project), test.part_names)
        self._kind = kind or infer_kind(commands, run.steps, test)
        path = _compiler(commands, self._kind.tool, run.shell)
        version = project.tools.version_at(path) if path else ToolVersion("", "", "", False, ())
        number = version.number or "of unknown version"
        self.llvm = f"LLVM {number} ({os.path.dirname(path)})" if path else ""
        self._default_triple = version.default_triple
        self._release = Release(request.release or version.major or _UNKNOWN_RELEASE)
        self._options = base_options(test, self._kind, request.settings, self._release)
        if self._options.tool:
            run.shell.alias(self._options.tool, self._kind.tool)
        self.run = self._as_the_script_runs_it(run)

    def plan(self, run: TestRun) -> Job:
        """A job without outputs, for `self.run` or for an edit of it."""
        request, test, execution = self._request, run.test, run.execution
        job = Job(
            test,
            self._kind,
            self._options,
            (),
            execution.ask,
            self._release,
            default_triple=self._default_triple,
            fallbacks=fallbacks_in_use(test),
            adds_prefixes=request.fix_prefixes or request.merge_prefixes,
            commands=check_runs(execution.taken(run.steps), test.part_names),
        )
        return plan_runs(job, request.adopt)

    def _as_the_script_runs_it(self, run: TestRun) -> TestRun:
        """LLVM's scripts may add options to lit's commands, and take other branches."""

        def adjusted(steps: list[Step], test: TestFile) -> list[Step]:
            if self._has_branches and self._release.has(Change.IF_AND_DEFINE):
                possible = first_branches(test, self._project)
                steps = with_first_branches(steps, possible, test.part_names, run.shell)
            return with_options(steps, self._options) if self._options.clang_args else steps

        def read_steps(test: TestFile) -> list[Step]:
            return adjusted(self._project.read_steps(test), test)

        steps = adjusted(run.steps, run.test)
        return run if steps == run.steps else TestRun(run.test, steps, run.shell, read_steps)


def captured_outputs(job: Job, run: TestRun) -> dict[CheckRun, Captured]:
    commands = [planned.command for planned in job.kind.runs_to_capture(job.runs)]
    outputs = {}
    for command, captured in zip(commands, run.capture(commands), strict=True):
        if isinstance(captured, Problem):
            raise captured
        outputs[command] = captured
    return outputs


def with_outputs(job: Job, run: TestRun) -> Job:
    outputs, paths = captured_outputs(job, run), run.shell.places
    return job._replace(runs=[_with_output(r, outputs.get(r.command), paths) for r in job.runs])


def _with_output(run: Run, captured: Captured | None, paths: RealPaths) -> Run:
    command = run.command
    if captured is None:
        return run._replace(paths=paths)
    output, _, tool_input, tool_output = captured
    if not output and not command.filecheck.values("allow-empty"):
        tool = command.producers[-1].program if command.producers else "this line"
        advice = "Does it need `-o -` or `2>&1`?"
        raise Problem(f"{tool} passes nothing to FileCheck", run.line, advice)
    return run._replace(output=output, tool_input=tool_input, tool_output=tool_output, paths=paths)


def _compiler(commands: Sequence[CheckRun], tool: str, shell: Shell) -> str | None:
    """The path of the one whose release decides the format."""
    stages = [stage for command in commands for stage in command.producers]
    compilers = [stage for stage in stages if stage.program in COMPILERS]
    stage = min(compilers, key=lambda compiler: compiler.program != tool, default=None)
    try:
        return shell.program(stage) if stage else shell.tools.find(tool)
    except Problem:
        return None  # Running the RUN line will say so, with its line.

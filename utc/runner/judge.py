"""Say which RUN lines of an edited test would fail under lit, running as little as it takes."""

from collections.abc import Iterator, Sequence, Set
from contextlib import closing
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Literal, NamedTuple

from checkgen.problems import Problem
from checkgen.testfile.comment_edit import CommentEdit
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import (
    COMPILERS,
    CheckRun,
    Stage,
    Step,
    check_runs,
    is_test_file,
    names_part,
    written_files,
)
from utc.runner.execute import Execution, is_skipped, require_output_option
from utc.runner.shell import Piped, Shell, ToolFailed
from utc.system.process import Killed, text_of
from utc.toolchain.python_filecheck import CannotJudge

_MOST_QUOTED_LINES = 10


class FailedLine(NamedTuple):
    line: int
    how: Literal["rejected", "failed", "cannot run", "cannot judge"]
    """`rejected` by FileCheck, `failed` by any other program. `cannot judge` is no verdict."""
    cause: str
    said: str
    """The words of the program, with the test's real path."""
    compiler: Stage | None = None
    """The one that crashed, or that rejected its input."""


class Judge:
    """For edits to a test's comments. `execution` has run, or can run, the version `compiled`.

    The steps keep the line numbers of `original`, which are those that the user sees.
    """

    def __init__(
        self,
        steps: Sequence[Step],
        original: TestFile,
        execution: Execution,
        compiled: TestFile | None = None,
    ) -> None:
        self._original, self._compiled = original, compiled or original
        self._execution, self._shell = execution, execution.shell
        self._lines = {line: list(each) for line, each in groupby(steps, attrgetter("line"))}
        self._runs = {run.step: run for run in check_runs(steps, original.part_names)}

    def failures(self, edited: TestFile, prefixes: Set[str] | None = None) -> list[FailedLine]:
        """With `prefixes`, only the lines that read one, or that the edit can affect, are run."""
        since_original = CommentEdit(self._original, edited)
        since_compiled = CommentEdit(self._compiled, edited)
        stateful = self._execution.stateful_lines
        anew, wanted = set(), []
        for line, steps in self._lines.items():
            runs = [self._runs[step] for step in steps if step in self._runs]
            affected = prefixes is None or self._may_change(steps, since_original)
            checked = affected or any(
                not (prefixes or set()).isdisjoint(run.prefixes)
                or since_original.changes_checks(run)
                for run in runs
            )
            # The outputs alone decide a line only if each of its steps must succeed.
            is_plain = all(step.joiner in ("", "&&") for step in steps)
            has_more = affected and len(runs) < len(steps) and line not in stateful
            if checked and (has_more or not is_plain or self._may_change(steps, since_compiled)):
                anew.add(line)
            elif checked:
                wanted.append((line, runs, affected))
        if anew & stateful:
            anew |= stateful
        found = self.run_anew(edited, anew)
        reused = [run for line, runs, _ in wanted if line not in anew for run in runs]
        found += self.rejections(edited, reused)
        if set_up := {line for line, _, affected in wanted if affected} & stateful - anew:
            found += self._set_up_failures(set_up)
        return sorted({each.line: each for each in found}.values())

    def run_anew(
        self, test: TestFile, lines: Set[int], elsewhere: bool = False
    ) -> list[FailedLine]:
        """Run these lines on a copy of `test`, after those that set them up."""
        if not lines:
            return []
        stateful = self._execution.stateful_lines
        in_turn = [line for line in self._lines if line in stateful] if lines & stateful else []
        with closing(self._shell.for_copy(bytes(test))) as shell:
            if elsewhere:
                shell.leave_folder()
            run = partial(self._run_line, shell)
            found = shell.pool.map(run, sorted(lines - stateful)) + list(map(run, in_turn))
        return [each for each in found if each and each.line in lines]

    def rejections(
        self, test: TestFile, runs: Sequence[CheckRun], *options: str
    ) -> list[FailedLine]:
        """Run these FileChecks on the checks of `test`, against the captured output."""
        saved: dict[str, str] = {}
        calls: dict[tuple[Stage, str], list[CheckRun]] = {}
        found = []
        for run, captured in zip(runs, self._execution.capture(runs), strict=True):
            if isinstance(captured, Problem):
                found.append(_failure(run.line, "cannot run", captured))
                continue
            if run.check_file not in saved:
                saved[run.check_file] = self._shell.save(
                    f"utc-checks-{len(saved)}", _checks(run, test)
                )
            command = _on_standard_input(run, saved[run.check_file], options)
            calls.setdefault((command, captured.output), []).append(run)

        def check(call: tuple[Stage, str]) -> list[FailedLine]:
            try:
                piped = self._shell.run([call[0]], call[1].encode(errors="surrogateescape"))
            except CannotJudge as doubt:
                return [_failure(run.line, "cannot judge", doubt) for run in calls[call]]
            said = self._quoted(piped, saved[calls[call][0].check_file])
            return [_rejected(run.line, said) for run in calls[call] if piped.failed]

        return found + [each for some in self._shell.pool.map(check, list(calls)) for each in some]

    def _may_change(self, steps: Sequence[Step], edit: CommentEdit) -> bool:
        for step in steps:
            if run := self._runs.get(step):
                feeding = (
                    *run.producers,
                    run.filecheck._replace(args=("FileCheck", run.input_file)),
                )
                if edit.may_change(feeding, self._execution.output_so_far(run)):
                    return True
            elif edit.may_change(step.stages, self._visible_output(step)):
                return True
        return False

    def _visible_output(self, step: Step) -> str | None:
        """What becomes of the output of a step without FileCheck, if that is known."""
        files = [file for stage in step.stages for file in written_files(stage)]
        if not files:
            # ptxas judges code, whatever lines it names.
            passed_on = any("ptxas" not in stage.args[0] for stage in step.stages[1:])
            return None if passed_on else ""
        fed = (run for run in self._runs.values() if step.stages[0] in run.producers)
        outputs = [self._execution.output_so_far(run) for run in fed]
        return None if None in outputs or not outputs else "".join(map(str, outputs))

    def _set_up_failures(self, lines: Set[int]) -> Iterator[FailedLine]:
        for problem in self._execution.set_up_outcomes().values():
            if problem and problem.message.line in lines:
                yield _failure(problem.message.line, "failed", problem)

    def _run_line(self, shell: Shell, line: int) -> FailedLine | None:
        failure = None
        for step in self._lines[line]:
            if is_skipped(step, failed=bool(failure)):
                continue
            try:
                for stage in step.stages:
                    require_output_option(stage)
                piped = shell.run(step.stages, to_the_end=True)
            except Killed:
                raise
            except Problem as problem:
                is_doubt = isinstance(problem, CannotJudge)
                return _failure(line, "cannot judge" if is_doubt else "cannot run", problem)
            failure = None
            if piped.failed and piped.failed.is_filecheck:
                failure = _rejected(line, self._quoted(piped, shell.test_path))
            elif piped.failed:
                failure = _failure(line, "failed", shell.explain(step.stages, piped, line))
                failure = failure._replace(said=failure.said.replace(shell.test_path, self._path))
        return failure

    @property
    def _path(self) -> str:
        return self._shell.places.test

    def _quoted(self, piped: Piped, copy: str) -> str:
        return text_of(piped.stderr).replace(copy, self._path).partition("\nInput file:")[0]


def first_lines(said: str) -> list[str]:
    return [line[:200] for line in said.splitlines()[:_MOST_QUOTED_LINES]]


def _failure(
    line: int, how: Literal["failed", "cannot run", "cannot judge"], problem: Problem
) -> FailedLine:
    failure = FailedLine(line, how, problem.message.cause, problem.message.detail)
    if not isinstance(problem, ToolFailed):
        return failure
    stage = problem.stage
    compiles = stage.program in COMPILERS or stage.is_clang or stage.program.endswith("-opt")
    # Under these options, it is the test's expectations that fail.
    is_judging = stage.values("verify", "verify-diagnostics")
    has_error = compiles and stage.expect == "success" and not is_judging
    return failure._replace(compiler=stage if problem.has_crashed or has_error else None)


def _rejected(line: int, said: str) -> FailedLine:
    return FailedLine(line, "rejected", "FileCheck rejects the output", said)


def _checks(run: CheckRun, test: TestFile) -> bytes:
    """What a FileCheck reads. Without `--leading-lines`, a part's `@LINE` counts from its top."""
    if is_test_file(run.check_file):
        return bytes(test)
    part = next(part for part in test.parts[1:] if names_part(run.check_file, part.name))
    text = "\n".join(test.lines[part.line : part.end])
    above = 0 if "@LINE" in text and "--leading-lines" not in test.text else part.line
    return bytes(test.with_text("\n" * above + text))


def _on_standard_input(run: CheckRun, check_file: str, options: Sequence[str]) -> Stage:
    stage = run.filecheck.without("input-file")
    words = [check_file if word == run.check_file else word for word in stage.args]
    return Stage((*words, *(each for each in options if each not in words)), env=stage.env)

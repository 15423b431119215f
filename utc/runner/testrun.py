"""What one text's RUN lines print and how they fail. Only here is output reused for an edit."""

import os
import re
from collections.abc import Callable, Iterable, Sequence, Set
from contextlib import closing
from copy import copy
from itertools import groupby
from operator import attrgetter

from checkgen.problems import Problem
from checkgen.testfile.checked import Checked, checked
from checkgen.testfile.comment_edit import CommentEdit
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun, Step, check_runs, written_files
from utc.runner import checking
from utc.runner.execute import Captured, Execution
from utc.runner.failure import Failure, failure_of
from utc.runner.shell import Shell

ReadSteps = Callable[[TestFile], list[Step]]


class TestRun:
    """Nothing runs until it is asked for, and no command runs twice unless an edit can reach it.

    RUN lines keep the numbers that they have in `original`, which are those that the user sees.
    """

    __test__ = False  # pytest would take it for a class of tests.

    def __init__(
        self, test: TestFile, steps: list[Step], shell: Shell, read_steps: ReadSteps | None = None
    ) -> None:
        """In `shell`, `%s` holds `test`. `read_steps` is for edits that change a RUN line."""
        self.test, self.original = test, self
        self._read_steps = read_steps
        self._take_steps(steps)
        self.execution, self._compiled = Execution(shell, steps), test
        """What has been run, on the version `_compiled` of the test."""
        self._successors: dict[CheckRun, CheckRun] = {}
        """What the runs of earlier versions have become."""
        self._verdicts: dict[int, Failure | None] = {}

    def _take_steps(self, steps: list[Step]) -> None:
        self.steps = steps
        self.check_runs = check_runs(steps, self.test.part_names)
        self._run_of = {run.step: run for run in self.check_runs}
        self._lines = {line: list(chain) for line, chain in groupby(steps, attrgetter("line"))}

    @property
    def shell(self) -> Shell:
        return self.execution.shell

    def edited(self, test: TestFile) -> "TestRun":
        """The run of another version. Output is reused where only comments differ."""
        if test.text == self.test.text:
            return self
        edited = copy(self)
        edited.test, edited._verdicts = test, {}
        if (steps := self._steps_in(test)) != self.steps:
            edited._take_steps(steps)
            now = dict(zip(self.check_runs, edited.check_runs, strict=False))
            edited._successors = now | {old: now[run] for old, run in self._successors.items()}
            if list(map(_before_filecheck, steps)) != list(map(_before_filecheck, self.steps)):
                edited._compile_anew()
        return edited

    def capture(self, runs: Sequence[CheckRun]) -> list[Captured | Problem]:
        """What each FileCheck receives, or why that cannot be known."""
        own = [self._successors.get(run, run) for run in runs]
        if self._may_change([run.step for run in own], CommentEdit(self._compiled, self.test)):
            self._compile_anew()
        return self.execution.capture(own)

    def checked(self) -> list[Checked]:
        """Each FileCheck call with what it receives, if that can be known."""
        real, options = self.shell.real, self.shell.variable("FILECHECK_OPTS")
        return [
            checked(run, captured.output, self.test, real, options)
            for run, captured in zip(self.check_runs, self.capture(self.check_runs), strict=True)
            if isinstance(captured, Captured)
        ]

    def failures(self, lines: Iterable[int] | None = None) -> list[Failure]:
        """Those of these RUN lines, or of all, as lit would find them."""
        wanted = sorted(self._lines if lines is None else set(lines))
        if due := set(wanted) - self._verdicts.keys():
            inherited = set() if self.original is self else due - self.affected_lines()
            found = self.original.failures(inherited) + self._judge(due - inherited)
            self._verdicts |= dict.fromkeys(due) | {failure.line: failure for failure in found}
        return [failure for line in wanted if (failure := self._verdicts[line])]

    def affected_lines(self) -> set[int]:
        """The RUN lines that can tell this text from the original."""
        edit = CommentEdit(self.original.test, self.test)
        checked_otherwise = {run.line for run in self.check_runs if edit.changes_checks(run)}
        return self._lines_that_run_otherwise() | checked_otherwise

    def lines_reading(self, prefixes: Set[str]) -> set[int]:
        return {run.line for run in self.check_runs if not prefixes.isdisjoint(run.prefixes)}

    def failing_prefixes(self) -> frozenset[str]:
        """Those that the failing RUN lines read."""
        failing = {failure.line for failure in self.failures()}
        runs = (run for run in self.check_runs if run.line in failing)
        return frozenset(prefix for run in runs for prefix in run.prefixes)

    def is_about_own_checks(self, failure: Failure) -> bool:
        """Whether FileCheck rejects checks that are in this test, and not in another file."""
        return failure.kind == "rejected" and any(r.line == failure.line for r in self.check_runs)

    def rejections(self, runs: Sequence[CheckRun], *options: str) -> list[Failure]:
        """The verdicts of these FileChecks alone, with further `options`."""
        return self._checked(runs, self.capture(runs), options)

    def rerun(self, lines: Set[int], elsewhere: bool = False) -> list[Failure]:
        """Run these lines afresh on a copy, which may be `elsewhere`, as in another checkout."""
        if not lines:
            return []
        stateful = self.execution.stateful_lines
        in_turn = [line for line in self._lines if line in stateful] if lines & stateful else []
        at_once = sorted(lines - stateful)
        with closing(self.shell.for_copy(bytes(self.test))) as shell:
            if elsewhere:
                shell.leave_folder()
                shell.shift_clock()
            run_line = Execution(shell, self.steps).run_line
            problems = shell.pool.map(run_line, at_once) + list(map(run_line, in_turn))
        return [
            failure._replace(stderr=failure.stderr.replace(shell.test_path, self.shell.places.test))
            for line, problem in zip(at_once + in_turn, problems, strict=True)
            if problem and line in lines
            for failure in [failure_of(line, problem)]
        ]

    def may_depend_on_output_folder(self) -> bool:
        """Whether a step finds its way to or from lit's `Output`, or a check can see `%t`."""
        words = (word for step in self.steps for stage in step.stages for word in stage.words)
        way = r"\bOutput/|(?:^|[\s=])\.\./" if self.execution.stateful_lines else r"\bOutput/"
        outputs = (self.execution.output_so_far(run) or "" for run in self.check_runs)
        return any(re.search(way, word) for word in words) or any(
            f"{self.shell.scratch}/{os.path.basename(self.shell.test_path)}.tmp" in output
            for output in outputs
        )

    def prints_otherwise_later(self, line: int) -> bool:
        """Whether a line's output changes though the test stays where it is."""
        runs = [run for run in self.check_runs if run.line == line]
        with closing(self.shell.for_copy(bytes(self.test))) as shell:
            first = Execution(shell, self.steps).capture(runs)
            shell.restart()
            shell.shift_clock()
            return first != Execution(shell, self.steps).capture(runs)

    def _compile_anew(self) -> None:
        self.execution = Execution(self.shell.for_copy(bytes(self.test)), self.steps)
        self._compiled = self.test

    def _steps_in(self, test: TestFile) -> list[Step]:
        old, new = ([line.rest for line in each.lit_lines] for each in (self.test, test))
        if not self._read_steps or (old == new and "%(line" not in test.text):
            return self.steps
        steps = self._read_steps(test)
        if len(steps) != len(self.steps):
            return steps
        pairs = zip(self.steps, steps, strict=True)
        return [new._replace(line=old.line, last_line=old.last_line) for old, new in pairs]

    def _lines_that_run_otherwise(self) -> set[int]:
        """Those in which a program other than FileCheck can tell the text from the original."""
        edit, before = CommentEdit(self.original.test, self.test), self.original._lines
        lines = {
            line
            for line, steps in self._lines.items()
            if steps != before.get(line) or self._may_change(steps, edit)
        }
        stateful = self.execution.stateful_lines
        return lines | stateful if lines & stateful else lines

    def _judge(self, lines: Set[int]) -> list[Failure]:
        """Give FileCheck the captured output where that decides a line, and rerun the others."""
        if not lines:
            return []
        stateful, edit = self.execution.stateful_lines, CommentEdit(self._compiled, self.test)
        # In the other lines, what is not FileCheck is known to behave as it did.
        whole = set(lines)
        if self.original is not self:
            failed_before = {line for line, failure in self.original._verdicts.items() if failure}
            whole &= self._lines_that_run_otherwise() | failed_before

        def needs_rerun(line: int) -> bool:
            steps = self._lines[line]
            may_get_over_failure = any(step.joiner not in ("", "&&") for step in steps)
            has_more = line in whole - stateful and not all(step in self._run_of for step in steps)
            return may_get_over_failure or has_more or self._may_change(steps, edit)

        anew = set(filter(needs_rerun, lines))
        if anew & stateful:
            anew |= stateful & lines
        reused = [run for run in self.check_runs if run.line in lines and run.line not in anew]
        found = self.rerun(anew) + self._checked(reused, self.execution.capture(reused))
        if set_up := (whole & stateful) - anew:
            problems = filter(None, self.execution.set_up_outcomes().values())
            failures = (failure_of(problem.message.line, problem) for problem in problems)
            found += (failure for failure in failures if failure.line in set_up)
        return found

    def _checked(
        self,
        runs: Sequence[CheckRun],
        captures: Sequence[Captured | Problem],
        options: Sequence[str] = (),
    ) -> list[Failure]:
        outputs, failures = {}, []
        for run, captured in zip(runs, captures, strict=True):
            if isinstance(captured, Problem):
                failures.append(failure_of(run.line, captured, feeds_filecheck=True))
            else:
                outputs[self._successors.get(run, run)] = captured.output
        return failures + checking.rejections(self.shell, self.test, outputs, options)

    def _may_change(self, steps: Sequence[Step], edit: CommentEdit) -> bool:
        for step in steps if edit.changes_text else ():
            stages, output = step.stages, None
            if run := self._run_of.get(step):
                reading = run.filecheck._replace(args=("FileCheck", run.input_file))
                stages, output = (*run.producers, reading), self.execution.output_so_far(run)
            if edit.may_change(stages, output if run else self._visible_output(step)):
                return True
        return False

    def _visible_output(self, step: Step) -> str | None:
        """What becomes of the output of a step without FileCheck, if that is known."""
        if not any(map(written_files, step.stages)):
            # ptxas judges code, whatever lines it names.
            passed_on = any("ptxas" not in stage.args[0] for stage in step.stages[1:])
            return None if passed_on else ""
        fed = (run for run in self.check_runs if step.stages[0] in run.producers)
        outputs = [self.execution.output_so_far(run) for run in fed]
        return None if None in outputs or not outputs else "".join(map(str, outputs))


def _before_filecheck(step: Step) -> object:
    return step.line, step.stages[:-1] if step.stages[-1].is_filecheck else step.stages

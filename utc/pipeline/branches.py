"""The steps in `%if` branches that lit does not take here, as far as they can be run anyway."""

from collections.abc import Sequence, Set
from operator import attrgetter

from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import Step, check_runs
from utc.runner.execute import Captured, Execution
from utc.runner.project import Project
from utc.runner.script import branches, is_harmless
from utc.runner.shell import Shell
from utc.runner.testrun import TestRun


def first_branches(test: TestFile, project: Project) -> list[Step]:
    """The steps if every `%if` held."""
    return branches(test, project.substitutions, project.recursion_limit)[0]


def runs_elsewhere(run: TestRun, project: Project) -> list[TestRun]:
    """For the lines that `%if` makes otherwise on other machines."""
    set_up, test = run.execution.stateful_lines, run.test
    return [
        TestRun(test, steps, run.shell.for_copy(bytes(test)))
        for branch in branches(test, project.substitutions, project.recursion_limit)
        if (steps := _differing_steps(run.steps, branch, set_up))
    ]


def with_first_branches(
    taken: list[Step], possible: list[Step], parts: Sequence[str], shell: Shell
) -> list[Step]:
    """LLVM's newest scripts evaluate no `%if`. utc follows them where the tools can."""
    taken_lines = {step.line for step in taken}
    others = [step for step in possible if step.line not in taken_lines]
    left_out = {step.line for step in others if step.joiner or not is_harmless(step)}
    runs = check_runs([step for step in others if step.line not in left_out], parts)
    outputs = zip(runs, Execution(shell, [run.step for run in runs]).capture(runs), strict=True)
    usable = (run.step for run, each in outputs if isinstance(each, Captured) and each.output)
    return sorted([*taken, *usable], key=attrgetter("line"))


def _differing_steps(taken: list[Step], elsewhere: list[Step], set_up: Set[int]) -> list[Step]:
    """The harmless lines that are otherwise elsewhere, if any, with the `set_up` lines here."""
    lines = {step.line for step in elsewhere if step not in taken}
    lines -= {step.line for step in elsewhere if not is_harmless(step)}
    steps = [step for step in elsewhere if step.line in lines]
    steps += (step for step in taken if lines and step.line in set_up - lines)
    return sorted(steps, key=attrgetter("line"))

"""`utc validate` against the compilers that it runs, and what it costs for each function."""

import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.measure import LIT, Case, run
from checkgen.problems import Problem, Skip
from utc.commands.selection import Choice, has_run_line, select
from utc.pipeline.validate import reference_in, verdicts_on
from utc.runner.execute import Captured
from utc.runner.testrun import TestRun
from utc.system import files
from utc.system.workers import Pool
from utc.workspace.config import Setup


def case(folder: Path) -> Case:
    lit = partial(run, [LIT, "-q", folder], may_fail=True)
    return Case(
        f"`validate`, `{folder.name}`", ["validate", folder], "one run of lit", lit, may_fail=True
    )


def cost_of_functions(folder: Path) -> str:
    """Each function is timed alone, under each RUN line whose output can be judged."""
    chosen = select(Choice((str(folder),)), Setup(), has_run_line)
    seconds: list[float] = []
    for path in chosen.paths:
        project = chosen.workspace.for_test(path)
        with suppress(Problem, Skip), closing(project.shell(path, Pool(1))) as shell:
            test = files.read(path)
            seconds += _seconds(TestRun(test, project.runnable_script(test).steps, shell))
    if not seconds:
        return "No function could be validated."
    middle, most = 1000 * median(seconds), 1000 * max(seconds)
    return f"{len(seconds):,} functions: median {middle:.0f} ms, slowest {most:,.0f} ms."


def _seconds(test_run: TestRun) -> list[float]:
    seconds = []
    for command in test_run.check_runs:
        reference = reference_in(test_run, command)
        [captured] = [None] if reference.reason else test_run.capture([command])
        for name in reference.functions if isinstance(captured, Captured) else ():
            assert isinstance(captured, Captured)
            start = time.process_time()
            verdicts_on(captured.output, reference, [name], test_run.shell)
            seconds.append(time.process_time() - start)
    return seconds

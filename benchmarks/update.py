"""`utc update` against the compilers alone, or LLVM's scripts; and on ten times the input."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from benchmarks.measure import (
    UTC,
    Case,
    Files,
    Words,
    copy_of,
    new_folder,
    run,
    run_on_all_cores,
    tenfold,
    texts,
    write,
)
from checkgen.problems import Problem
from checkgen.testfile.runs import Stage, check_runs
from utc.commands import selection
from utc.runner.project import Workspace
from utc.runner.shell import Shell
from utc.system import files
from utc.system.workers import Pool, core_count
from utc.workspace.config import Setup


def cases(source: Path, scripts: Path | None) -> Iterator[Case]:
    """If no test has a header, this is the first update of those with a RUN line."""
    folder = copy_of(source)
    paths = selection.expand([str(folder)]) or selection.expand(
        [str(folder)], selection.has_run_line
    )
    # A blank after the header makes every file change.
    stale = {name: text.replace("\n", " \n", 1) for name, text in texts(folder, paths).items()}
    commands = _compiler_commands(paths)
    case = Case(
        f"{len(paths)} tests of `{source.name}`",
        ["update", "--allow-lost-checks", *paths],
        f"their {len(commands)} compiler commands",
        partial(run_on_all_cores, commands),
        partial(write, folder, stale),
    )
    if scripts:
        driver = [sys.executable, str(scripts / "update_any_test_checks.py"), f"-j{core_count()}"]
        case = case._replace(baseline="LLVM's scripts", run_baseline=partial(run, driver + paths))
    unverified = [*case.arguments, "--no-verify"]
    yield case._replace(work=f"`update --no-verify`, {case.work}", arguments=unverified)
    yield case._replace(work=f"`update`, {case.work}")


def _compiler_commands(paths: Sequence[str]) -> list[tuple[Words, str]]:
    """What feeds FileCheck in each test, once each, the largest test first."""
    workspace = Workspace(Setup())
    commands: dict[tuple[Words, str], None] = {}
    for path in sorted(paths, key=os.path.getsize, reverse=True):
        project = workspace.for_test(path)
        script = project.read_script(files.read(path))
        with closing(project.shell(path, Pool())) as shell:
            for check_run in check_runs(script.steps):
                # utc does not run a line with an unknown program, such as %ptxas-verify, either.
                with suppress(Problem):
                    commands[_command(shell, check_run.producers)] = None
    return list(commands)


def _command(shell: Shell, stages: Sequence[Stage]) -> tuple[Words, str]:
    """The arguments and the input file of a pipeline; a shell only if it has several stages."""
    if len(stages) != 1:
        return ("sh", "-c", shell.describe(stages)), os.devnull
    [stage] = stages
    argv = (shell.program(stage), *map(shell.real, stage.args[1:]))
    return argv, shell.real(stage.redirected(0) or os.devnull)


def scaling() -> Iterator[Case]:
    shapes: Sequence[tuple[str, int, Callable[[int], Files], list[str]]] = (
        ("{} functions", 500, lambda count: _tests(functions=count), []),
        ("{} files", 20, _tests, []),
        ("{} RUN lines", 20, lambda count: _tests(runs=count), []),
        ("{} functions that all change", 500, _all_changed, ["--diff"]),
        ("{} RUN lines that agree in pairs", 30, _in_pairs, ["--merge-prefixes"]),
    )
    for work, size, inputs, options in shapes:
        words = ["update", "--no-verify", *options]
        yield tenfold(f"`{' '.join(words)}`, {work}", size, inputs, partial(_on_files, words))


def _on_files(words: Words, folder: Path) -> Words:
    return [*words, *folder.iterdir()]


def _tests(count: int = 1, functions: int = 10, runs: int = 1, pairs: bool = False) -> Files:
    """IR functions with a metadata node each; each RUN line has its own command and prefix."""
    lines = []
    for number in range(runs):
        command = f"opt < %s -S -passes=instsimplify -rng-seed={number}"
        if pairs:
            command += f" | sed s/align.4/align{number // 2}/"
        lines.append(f"; RUN: {command} | FileCheck %s --check-prefix=P{number}")
    for number in range(functions):
        lines.append(f"define i32 @f{number}(ptr %p) {{")
        lines.append(f"  %v = load i32, ptr %p, !range !{number}\n  ret i32 %v\n}}")
    lines += (f"!{number} = !{{i32 0, i32 {number + 2}}}" for number in range(functions))
    return {f"t{number}.ll": "\n".join(lines) + "\n" for number in range(count)}


def _in_pairs(runs: int) -> Files:
    return _tests(runs=runs, pairs=True)


def _all_changed(functions: int) -> Files:
    [text] = _tests(functions=functions).values()
    return {"t.ll": with_checks(text).replace("%v = load i32", "%v = load volatile i32")}


def with_checks(text: str) -> str:
    """A test of IR, with its generated checks."""
    path = new_folder() / "t.ll"
    path.write_text(text)
    run([UTC, "update", "--no-verify", path])
    return path.read_text()

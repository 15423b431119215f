"""`utc update --move-failing`: pin the functions that stopped compiling, as a matrix does."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from itertools import count

from checkgen.lowering.blame import diagnostics
from checkgen.lowering.subset import Module
from checkgen.matrix.layout import stamped_by
from checkgen.matrix.set_aside import FunctionTrial, error_test, part_of, without
from checkgen.problems import Message, Problem
from checkgen.repair.generated.plan import kind_in_header
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.ir import IR
from checkgen.testfile.options import Options
from checkgen.testfile.runs import check_runs
from checkgen.words import quote
from utc.commands.lowering.compiler import Compiler
from utc.commands.lowering.isolate import compile_each
from utc.commands.lowering.plan import tasks_of_test
from utc.commands.update import FileResult, update_files
from utc.pipeline.repairers.generated.jobs import Planner
from utc.pipeline.request import Request, Subject
from utc.runner.project import Workspace
from utc.runner.testrun import TestRun
from utc.system import files
from utc.system.workers import Pool


def with_failing_moved(
    results: Sequence[FileResult], request: Request, workspace: Workspace
) -> Iterator[FileResult]:
    """The results, after another try for each test in which a function stopped compiling."""
    for result in results:
        try:
            yield from _move(result.path, request, workspace) if result.culprit else [result]
        except Problem as problem:
            cause = f"no function was moved: {problem.message.cause}"
            why_not = problem.message._replace(severity="note", cause=cause)
            yield result._replace(messages=(*result.messages, why_not))


def _move(path: str, request: Request, workspace: Workspace) -> list[FileResult]:
    test = files.read(path)
    if spec := stamped_by(test.text, os.path.basename(path)):
        raise Problem(f"{spec} wrote this file", detail="`utc matrix` moves its failing cells.")
    if test.language is not IR or test.part_names:
        raise Problem("only a test that is one module of IR can be taken apart")
    module = Module(test.text)
    project = workspace.for_test(path)
    with closing(project.shell(path, Pool(request.jobs))) as shell:
        steps, kind = (
            project.runnable_script(test).steps,
            kind_in_header(test, None, False, Options()),
        )
        planner = Planner(TestRun(test, steps, shell), kind, project, request)
        job = planner.plan(planner.run)
        lines = {run.line for run in job.runs}
        tasks = [task for task in tasks_of_test(steps, shell, []) if not task.expects_failure]
        compilers = {
            task.compiler: task.line
            for task in tasks
            if task.module and task.module.text == module.text
        }
        failing = _failing(module, compilers)
        _require_no_loss(
            test,
            failing,
            {prefix for run in check_runs(steps) for prefix in run.prefixes} - job.prefixes,
        )
        parts = {name: part_of(test, name, module.only([name]), job.prefixes) for name in failing}
        tried = (
            (_attempt(name, parts[name], compiler), line)
            for name in failing
            for compiler, line in compilers.items()
        )
        attempts = [attempt for attempt, line in tried if attempt.diagnostics or line in lines]

    stem = path.removesuffix(".ll")
    names = (f"{stem}-errors-{n}.ll" if n > 1 else f"{stem}-errors.ll" for n in count(1))
    pinned = Subject(
        next(name for name in names if not os.path.lexists(name)),
        error_test(test, os.path.basename(path), parts, attempts),
    )
    rest = Subject(path, without(test, {name: module.stand_in(name) for name in failing}))
    results = _update_both(rest, pinned, request, workspace)
    moved = f"{'moved' if request.write else 'would move'} {', '.join(map(quote, failing))}"
    advice = "That test passes for as long as the compiler fails. If it is a bug, fix it instead."
    warning = Message("warning", f"{moved} to {pinned.path}", 1, advice)
    return [results[0]._replace(messages=(warning, *results[0].messages)), results[1]]


def _failing(module: Module, compilers: Collection[Compiler]) -> list[str]:
    failing: set[str] = set()
    for compiler in compilers:
        compiled = compile_each(module, compiler)
        if compiled.broken or any(failure.line for failure in compiled.failures.values()):
            raise Problem("the module does not parse, or fails without any function")
        failing.update(compiled.failures)
    if not failing:
        raise Problem("no function fails by itself, in a RUN line that compiles this file as it is")
    if len(failing) == len(module.functions):
        raise Problem("every function fails")
    return [name for name in module.functions if name in failing]


def _require_no_loss(test: TestFile, failing: Sequence[str], by_hand: Collection[str]) -> None:
    for check in test.checks(by_hand):
        if check.function in failing:
            raise Problem(f"{quote(check.function)} has hand-written checks", check.directive.line)


def _attempt(name: str, part: str, compiler: Compiler) -> FunctionTrial:
    piped = compiler.run(part)
    if not piped.failed:
        return FunctionTrial(name, compiler.stages)
    *earlier, last = compiler.stages[: len(piped.outputs)]
    last = last._replace(expect="crash" if piped.status < 0 else "failure")
    return FunctionTrial(
        name, (*earlier, last), diagnostics(piped.stderr.decode(errors="replace")) or "?"
    )


def _update_both(
    rest: Subject, pinned: Subject, request: Request, workspace: Workspace
) -> list[FileResult]:
    """The error test is written first, so that no function is ever in neither file."""
    plain = Request(request.write, jobs=request.jobs, want_diff=request.want_diff)
    [errors] = update_files([pinned], plain, workspace)
    failed = errors
    if errors.status in ("updated", "stale"):
        [failed] = main = list(update_files([rest], request, workspace))
        if main[0].status in ("updated", "stale"):
            return [*main, errors]
        if request.write:
            os.unlink(pinned.path)
    detail = "\n".join(message.render(failed.path) for message in failed.messages)
    raise Problem(f"{failed.path} could not be updated", detail=detail)

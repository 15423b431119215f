"""Find the lowering of every function of some tests and specs."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from typing import NamedTuple

from checkgen.lowering.cells import Cell, Report, Table
from checkgen.problems import Message, Problem
from checkgen.testfile.runs import Step
from utc.commands.lowering.compiler import Compiler
from utc.commands.lowering.cpus import NamedCpu, tasks_of_cpus
from utc.commands.lowering.measure import measure
from utc.commands.lowering.plan import Task, tasks_of_matrix, tasks_of_test
from utc.commands.lowering.tables import arrange, differences, only
from utc.commands.lowering.verdicts import Assembler
from utc.commands.selection import sources
from utc.commands.specs.load import load_matrix
from utc.runner.project import Project, Workspace
from utc.runner.script import read_script
from utc.system import files
from utc.system.workers import Pool
from utc.workspace import ptxas
from utc.workspace.config import Setup
from utc.workspace.tools import is_pinned

_TEST_SUFFIXES = (".ll", ".mir", ".test", ".c", ".cpp", ".cl", ".cu", ".hip")
# A file's modules and scratch folder are held until all the files of its round are done.
_FILES_IN_A_ROUND = 32


class _Planned(NamedTuple):
    path: str
    tasks: list[Task]
    messages: list[tuple[str, Message]]
    timeout: float = 0


class Inquiry(NamedTuple):
    """What the user asks about the files."""

    against: str = ""
    """A folder of other LLVM tools. Only the cells that differ with them are kept."""
    use_ptxas: bool = True
    cpus: tuple[NamedCpu, ...] = ()
    """They take the place of the RUN lines."""
    clang_args: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    validates: bool = True


def survey(paths: Sequence[str], setup: Setup, jobs: int, inquiry: Inquiry) -> Report:
    paths = list(dict.fromkeys(sources(paths)))
    inputs = [test for path in paths for test in _tests_in(path) or [path]]
    ours = _Survey(setup, jobs, inquiry, paths)
    tables = list(ours.tables(inputs))
    total, other = sum(len(list(table.cells)) for table in tables), ""
    if inquiry.against:
        setup = setup._replace(llvm_bin=inquiry.against, binaries=())
        theirs = _Survey(setup, jobs, inquiry, paths, unpinned=True)
        tables = list(map(differences, tables, theirs.tables(inputs)))
        other = theirs.compiler
        if other == ours.compiler:
            other += f" in {inquiry.against}"
    if inquiry.only:
        tables = [only(table, inquiry.only) for table in tables]
    return Report(tables, ours.compiler, other, total, inquiry.only)


def _tests_in(folder: str) -> list[str]:
    return [path for path in files.walk(folder) if path.endswith(_TEST_SUFFIXES)]


class _Survey:
    """The work with one compiler. If `unpinned`, its `clang` stands in for a `clang-23` too."""

    def __init__(
        self,
        setup: Setup,
        jobs: int,
        inquiry: Inquiry,
        named: Sequence[str],
        unpinned: bool = False,
    ) -> None:
        self._workspace, self._pool = Workspace(setup), Pool(jobs)
        self._ptxas_path = ptxas.find_ptxas() if inquiry.use_ptxas else None
        self._inquiry, self._named, self._unpinned = inquiry, named, unpinned
        self._versions: dict[str, None] = {}

    @property
    def compiler(self) -> str:
        return f"LLVM {' and '.join(sorted(filter(None, self._versions))) or 'of unknown version'}"

    def tables(self, inputs: Sequence[str]) -> Iterator[Table]:
        for start in range(0, len(inputs), _FILES_IN_A_ROUND):
            with ExitStack() as shells:
                plans = [
                    self._plan(path, shells) for path in inputs[start : start + _FILES_IN_A_ROUND]
                ]
                work = [(task, plan.timeout) for plan in plans for task in plan.tasks]
                results = iter(self._pool.map(lambda job: self._measure(*job), work))
            for plan in plans:
                yield _table(plan, [next(results) for _ in plan.tasks])

    def _plan(self, path: str, shells: ExitStack) -> _Planned:
        messages: list[Message] = []
        try:
            if os.path.isdir(path):
                raise Problem("this folder holds no test")
            project = self._workspace.for_test(path)
            shell = shells.enter_context(closing(project.shell(path, self._pool)))
            if cpus := self._inquiry.cpus:
                tasks = list(tasks_of_cpus(path, cpus, self._inquiry.clang_args, shell, messages))
            elif path.endswith(".toml"):
                tasks = list(tasks_of_matrix(load_matrix(path), shell))
            else:
                tasks = tasks_of_test(_steps(path, project), shell, messages)
            if path in self._named and not tasks and not messages:
                advice = "Add one, or name the CPUs to compile for: --chips sm_90,gfx942"
                raise Problem("no RUN line has llc, opt or clang print assembly or IR", 1, advice)
        except Problem as problem:
            return _Planned(path, [], [(problem.path or path, problem.message)])
        programs = (stage.args[0] for task in tasks for stage in task.compiler.stages)
        if path not in self._named and (lacking := project.tools.lacking_pinned(programs)):
            return _Planned(path, [], [(path, Message("note", f"skipped: it needs {lacking}"))])
        return _Planned(path, tasks, [(path, message) for message in messages], project.timeout)

    def _measure(self, task: Task, timeout: float) -> tuple[list[Cell], list[Message]]:
        shell, stages = task.compiler
        last = stages[-1]
        if self._unpinned and is_pinned(last.args[0]) and shell.tools.find(last.program):
            last = last._replace(args=(last.program, *last.args[1:]))
            stages = (*stages[:-1], last)
            task = task._replace(compiler=Compiler(shell, stages))
        try:
            assembler = Assembler(self._ptxas_path, timeout) if self._ptxas_path else None
            found = measure(task, assembler, self._inquiry.validates)
            self._versions[shell.tools.version_at(shell.program(stages[-1])).number] = None
        except Problem as problem:
            return [], [problem.message._replace(line=task.line or 1)]
        return found


def _steps(path: str, project: Project) -> list[Step]:
    def features(conditions: str) -> set[str]:
        """Lines that are gated on ptxas would make the columns depend on the machine."""
        found = project.features(conditions.replace("ptxas", ""))
        return {feature for feature in found if not feature.startswith("ptxas")}

    return read_script(
        files.read(path), project.substitutions, features, project.recursion_limit
    ).steps


def _table(plan: _Planned, results: Sequence[tuple[list[Cell], list[Message]]]) -> Table:
    cells = [own for own, _ in results]
    functions = dict.fromkeys(cell.function for own in cells for cell in own)
    distinct = dict.fromkeys(
        (plan.path, message) for _, messages in results for message in messages
    )
    columns = arrange(list(zip(plan.tasks, cells, strict=True)))
    return Table(plan.path, list(functions), columns, [*plan.messages, *distinct])

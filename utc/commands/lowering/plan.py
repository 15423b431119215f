"""Which compilations a test or a matrix spec asks for."""

import os
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checkgen.lowering.subset import Module
from checkgen.matrix.cells import MatrixCell, module_text
from checkgen.problems import Message, Problem
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import Stage, Step, is_test_file, written_files
from utc.commands.lowering.compiler import Compiler, printing_text, reading_a_pipe
from utc.commands.specs.load import Matrix
from utc.runner.shell import Shell

_CLANG_CODE = frozenset({"-S", "-c", "-emit-obj", "-emit-llvm", "-emit-llvm-bc"})
_BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")


class Task(NamedTuple):
    """One compilation, whose functions are the cells of a column."""

    line: int
    compiler: Compiler
    module: Module | None
    """None when the input is not IR, and so cannot be taken apart."""
    label: str = ""
    expects_failure: bool = False
    cell: MatrixCell | None = None
    """The input, for a spec that is not in IR. Its cells are compiled one by one."""


def tasks_of_test(steps: Sequence[Step], shell: Shell, messages: list[Message]) -> list[Task]:
    """Run a test's set-up steps, and read the input of each of its compilations."""
    tasks: list[Task] = []
    verifying: list[Task] = []
    modules: dict[str, Module] = {}
    compiling = [step for step in steps if _last_compiler(step) is not None]
    for step in steps[: steps.index(compiling[-1]) + 1] if compiling else ():
        try:
            if _is_set_up(step, compiling):
                output_of(step.stages, shell, step.line)
            elif step in compiling:
                is_ptxas = any("ptxas" in stage.args[0] for stage in step.stages)
                (verifying if is_ptxas else tasks).append(_task(step, shell, modules))
        except Problem as problem:
            messages.append(problem.message._replace(line=step.line))
    # A line that only feeds ptxas nearly always repeats another.
    known = {(task.compiler, task.module) for task in tasks}
    tasks += (task for task in verifying if (task.compiler, task.module) not in known)
    return sorted(tasks, key=lambda task: task.line)


def tasks_of_matrix(matrix: Matrix, shell: Shell) -> Iterator[Task]:
    modules: dict[tuple[str, ...], Module] = {}
    for target in matrix.spec.targets:
        for command in target.commands:
            compiler = Compiler(shell, (printing_text(command.stage),))
            clang_level = "IR" if command.prints_ir else ""
            level = clang_level if command.tool == "clang" else command.tool
            label = f"{target.name} {level}".strip() if len(target.commands) > 1 else target.name
            for group in matrix.groups.values():
                cells = [cell for cell in group if target.name in cell.targets]
                if not matrix.spec.is_ir:
                    yield from (
                        Task(command.line, compiler, None, label, cell=cell) for cell in cells
                    )
                elif cells:
                    key = tuple(
                        text for cell in cells for text in (*cell.functions.values(), *cell.shared)
                    )
                    if key not in modules:
                        modules[key] = Module(module_text(cells))
                    yield Task(command.line, compiler, modules[key], label)


def describe(compiler: Compiler) -> str:
    """The command, without its input and output."""
    stages = [(os.path.basename(stage.args[0]), *stage.args[1:]) for stage in compiler.stages]
    stages[-1] = stages[-1][:-2]
    return " | ".join(shlex.join(map(_short, args)) for args in stages)


def _short(word: str) -> str:
    return "%s" if is_test_file(word) else word


def _last_compiler(step: Step) -> int | None:
    """The last stage that turns its input into assembly or IR."""
    for index, stage in reversed(list(enumerate(step.stages))):
        if stage.program in ("llc", "opt") or stage.is_clang:
            has_code = stage.output_language != "mir" and not stage.values("version", "help")
            is_asked = not stage.is_clang or _CLANG_CODE.intersection(stage.args)
            return index if has_code and is_asked else None
    return None


def _is_set_up(step: Step, compiling: Sequence[Step]) -> bool:
    if step not in compiling:
        return all(stage.program.lower() != "filecheck" for stage in step.stages) and not any(
            stage.program in ("llc", "opt") and not written_files(stage) for stage in step.stages
        )
    written = {file for stage in step.stages for file in written_files(stage)}
    later = compiling[compiling.index(step) + 1 :] if written else ()
    readers = (reader.stages[0] for reader in later)
    return any(written & set(stage.words) - set(written_files(stage)) for stage in readers)


def _task(step: Step, shell: Shell, modules: dict[str, Module]) -> Task:
    last = _last_compiler(step)
    assert last is not None
    stages = [*step.stages[:last], printing_text(step.stages[last])]
    expects_failure = step.stages[last].expect != "success"
    first = last
    while first and stages[first - 1].program in ("llc", "opt"):
        first -= 1
    input_file = _input_file(stages[first], shell)
    language = stages[last].value("x") or os.path.splitext(input_file)[1]
    is_source = stages[last].is_clang and language not in ("ir", ".ll", ".bc")
    if is_source or input_file.endswith(".mir") or language == "mir":
        return Task(step.line, Compiler(shell, tuple(stages)), None, "", expects_failure)
    data = shell.read(input_file) if input_file else output_of(stages[:first], shell, step.line)
    text = ir_text(data, shell, step.line)
    if text not in modules:
        modules[text] = Module(text)
    from_pipe = reading_a_pipe(stages[first].without_file(input_file.__eq__))
    compiler = Compiler(shell, (from_pipe, *stages[first + 1 :]))
    return Task(step.line, compiler, modules[text], "", expects_failure)


def _input_file(stage: Stage, shell: Shell) -> str:
    named = [
        word
        for word in stage.args[1:]
        if not word.startswith("-") and word not in written_files(stage)
        if word.endswith((".ll", ".bc", ".mir")) or os.path.isfile(shell.path(word))
        if not word.endswith((".so", ".dylib", ".dll"))
    ]
    return stage.redirected(0) or "".join(named[-1:])


def ir_text(data: bytes, shell: Shell, line: int) -> str:
    if data.startswith(_BITCODE):
        data = output_of([Stage(("opt", "-S"))], shell, line, data)
    return TestFile.parse(data, ".ll").text


def output_of(stages: Sequence[Stage], shell: Shell, line: int, stdin: bytes = b"") -> bytes:
    piped = shell.run(stages, stdin)
    if piped.failed:
        raise shell.explain(stages, piped, line)
    return piped.stdout

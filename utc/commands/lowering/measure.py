"""Carry out one compilation, and make a cell of each function."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from checkgen.lowering.model import Cell
from checkgen.lowering.subset import Module
from checkgen.problems import Message
from checkgen.targets.atomics.classify import classify
from checkgen.targets.atomics.strength import requests_of, weaker_than_asked
from checkgen.targets.triples import target_of, unknown_settings
from utc.commands.lowering.compiler import Compiler
from utc.commands.lowering.isolate import Compiled, compile_each, failure_of
from utc.commands.lowering.plan import Task
from utc.commands.lowering.verdicts import Assembler

_FUNCTION_NUMBER = re.compile(r"BB\d+_")
_REMEMBERED_FUNCTIONS = 4096
_classify = lru_cache(_REMEMBERED_FUNCTIONS)(classify)
_weaker = lru_cache(_REMEMBERED_FUNCTIONS)(weaker_than_asked)


def measure(task: Task, assembler: Assembler | None) -> tuple[list[Cell], list[Message]]:
    compiler, module = task.compiler, task.module
    compiled = compile_each(module, compiler) if module else _compile_whole(compiler)
    is_ptx = compiled.triple.startswith("nvptx") and not compiler.prints_ir
    complaints: dict[str, str] = {}
    if is_ptx and assembler and compiled.bodies:
        complaints = judge(compiled, module, compiler, assembler)
    cells = []
    for name in module.functions if module else compiled.bodies:
        source = module.source(name) if module else ""
        if failure := compiled.failures.get(name):
            cells.append(Cell(name, task.line, failure.kind, (), failure.message, source=source))
        elif name in compiled.bodies:
            cell = _classified(name, task.line, source, compiled.bodies[name], is_ptx)
            if (complaint := complaints.get(name)) is not None:
                verdict = cell._replace(ptxas="rejected" if complaint else "ok")
                cell = verdict._replace(ptxas_message=complaint)
            cells.append(cell)
    return cells, list(_messages(task, compiled))


def judge(
    compiled: Compiled, module: Module | None, compiler: Compiler, assembler: Assembler
) -> dict[str, str]:
    """ptxas's complaint about each function that compiles; empty if it has none."""
    recompile = partial(compile_only, module, compiler) if module else None
    return assembler.judge(list(compiled.bodies), compiled.output, recompile)


def compile_only(module: Module, compiler: Compiler, names: Sequence[str]) -> str:
    """The output for some functions that are known to compile."""
    piped = compiler.run(module.only(names))
    if piped.failed:
        raise compiler.shell.explain(compiler.stages, piped, 1)
    return piped.stdout.decode(errors="surrogateescape")


def _compile_whole(compiler: Compiler) -> Compiled:
    piped = compiler.run("")
    output = "" if piped.failed else piped.stdout.decode(errors="surrogateescape")
    # The driver picks a GPU's triple by itself.
    triple = "nvptx64" if re.search(r"^\.target sm_", output, re.M) else compiler.triple("")
    broken = failure_of(piped) if piped.failed else None
    unknown = unknown_settings(piped.stderr.decode(errors="replace"))
    return Compiled(compiler.cut(output, triple, ()), {}, triple, output, broken, unknown)


def _classified(name: str, line: int, source: str, output: str, is_ptx: bool) -> Cell:
    # Without their names and the numbers of their labels, many functions are the same.
    code = tuple(
        _FUNCTION_NUMBER.sub("BB_", output.replace(f"{name}_param_", "param_")).split("\n")
    )
    kind, operations = _classify(code)
    instructions = tuple(each.instruction for each in operations)
    marked = tuple(each.row for each in operations)
    weaker = _weaker(requests_of(source.split("\n")), code) if is_ptx and kind != "libcall" else ()
    return Cell(
        name, line, kind, instructions, "", weaker, source=source, output=output, marked=marked
    )


def _messages(task: Task, compiled: Compiled) -> Iterator[Message]:
    program = task.compiler.stages[-1].program
    if compiled.broken and not task.expects_failure:
        cause = f"{program} fails" + ", and no one function is the cause" * bool(task.module)
        line = compiled.broken.line
        place = f"Line {line} of its input: " if line else ""
        yield Message("error", cause, task.line, place + compiled.broken.message)
    for words in compiled.unknown_settings:
        yield Message("warning", f"{program} ignores a setting: {words}", task.line)
    if compiled.bodies and not task.compiler.prints_ir and not target_of(compiled.triple).atomics:
        cause = f"utc does not know the atomic instructions of {compiled.triple}"
        yield Message(
            "warning", cause, task.line, "Only libcalls, errors and crashes are reliable."
        )

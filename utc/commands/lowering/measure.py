"""Carry out one compilation, and make a cell of each function."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from checkgen.atomics.classify import classify
from checkgen.atomics.strength import escapes_the_model, weaker_than_asked
from checkgen.atomics.tally import tally
from checkgen.behaviour.runs import Reference, for_stages
from checkgen.behaviour.verdict import Verdict
from checkgen.behaviour.wording import detail
from checkgen.code.subtarget import Subtarget
from checkgen.code.triples import target_of, unknown_settings
from checkgen.lowering.cells import Cell
from checkgen.lowering.subset import Module
from checkgen.matrix.cells import module_text
from checkgen.problems import Message, Problem
from utc.commands.lowering.compiler import Compiler
from utc.commands.lowering.isolate import Compiled, compile_each, failure_of
from utc.commands.lowering.plan import Task
from utc.commands.lowering.verdicts import Assembler
from utc.pipeline.validate import verdicts_on

_FUNCTION_NUMBER = re.compile(r"BB\d+_")
_REMEMBERED_FUNCTIONS = 4096
_classify = lru_cache(_REMEMBERED_FUNCTIONS)(classify)
_tally = lru_cache(_REMEMBERED_FUNCTIONS)(tally)


def measure(
    task: Task, assembler: Assembler | None, validates: bool
) -> tuple[list[Cell], list[Message]]:
    compiler, module = task.compiler, task.module
    text = module_text([task.cell]) if task.cell else ""
    compiled = compile_each(module, compiler) if module else _compile_whole(compiler, text)
    if task.cell and compiled.broken:
        kind, message, _ = compiled.broken
        return [
            Cell(name, task.line, kind, (), message, source=text) for name in task.cell.functions
        ], []
    if compiled.unknown_settings and not task.line:
        program, advice = compiler.stages[-1].program, "It would compile for some other CPU."
        raise Problem(f"{program} says that {compiled.unknown_settings[0]}", detail=advice)
    is_ptx = compiled.triple.startswith("nvptx") and not compiler.prints_ir
    complaints: dict[str, str] = {}
    if is_ptx and assembler and compiled.bodies:
        complaints = judge(compiled, module, compiler, assembler)
    subtarget = None if compiler.prints_ir else Subtarget.of(compiled.triple, compiler.stages)
    cells = []
    for name in module.functions if module else compiled.bodies:
        source = module.source(name) if module else text
        if failure := compiled.failures.get(name):
            cells.append(Cell(name, task.line, failure.kind, (), failure.message, source=source))
        elif name in compiled.bodies:
            cell = _classified(name, task, compiled.bodies[name], subtarget)._replace(source=source)
            if (complaint := complaints.get(name)) is not None:
                verdict = cell._replace(ptxas="rejected" if complaint else "ok")
                cell = verdict._replace(ptxas_message=complaint)
            cells.append(cell)
    verdicts = _verdicts(compiled, module, compiler) if validates and module else {}
    cells = [_with_verdict(cell, verdicts.get(cell.function)) for cell in cells]
    return cells, list(_messages(task, compiled))


def _with_verdict(cell: Cell, verdict: Verdict | None) -> Cell:
    return cell._replace(behaviour=verdict.behaviour, detail=detail(verdict)) if verdict else cell


def _verdicts(compiled: Compiled, module: Module, compiler: Compiler) -> dict[str, Verdict]:
    names, shell = list(compiled.bodies), compiler.shell
    if not names:
        return {}
    reference = Reference(0, tuple(names), module.only(names))
    reference = for_stages(reference, compiler.stages, shell.default_triple)
    output = compiled.output or ("" if reference.reason else compile_only(module, compiler, names))
    return {verdict.function: verdict for verdict in verdicts_on(output, reference, names, shell)}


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


def _compile_whole(compiler: Compiler, text: str) -> Compiled:
    piped = compiler.run(text)
    output = "" if piped.failed else piped.stdout.decode(errors="surrogateescape")
    # The driver picks a GPU's triple by itself.
    triple = "nvptx64" if re.search(r"^\.target sm_", output, re.M) else compiler.triple("")
    broken = failure_of(piped) if piped.failed else None
    unknown = unknown_settings(piped.stderr.decode(errors="replace"))
    return Compiled(compiler.cut(output, triple, ()), {}, triple, output, broken, unknown)


def _classified(name: str, task: Task, output: str, subtarget: Subtarget | None) -> Cell:
    """`subtarget` is None if the output is IR."""
    # Without their names and the numbers of their labels, many functions are the same.
    code = tuple(
        _FUNCTION_NUMBER.sub("BB_", output.replace(f"{name}_param_", "param_")).split("\n")
    )
    lowering = _classify(code)
    cell = Cell(
        name,
        task.line,
        lowering.kind,
        tuple(operation.instruction for operation in lowering.operations),
        output=output,
        marked=tuple(operation.row for operation in lowering.operations),
        atomics=_tally(lowering, code),
    )
    if not subtarget or cell.kind == "libcall":
        return cell
    if not target_of(subtarget.triple).atomics:
        return cell._replace(kind="unknown", instructions=(), marked=(), atomics=())
    ir = task.module.annotated(name) if task.module else ""
    weaker, unchecked = weaker_than_asked(ir, code, subtarget), escapes_the_model(ir, subtarget)
    return cell._replace(weaker=weaker, is_ordering_unchecked=unchecked)


def _messages(task: Task, compiled: Compiled) -> Iterator[Message]:
    program, at = task.compiler.stages[-1].program, task.line or 1
    if compiled.broken and not task.expects_failure:
        cause = f"{program} fails" + (", and no one function is the cause" if task.module else "")
        line = compiled.broken.line
        place = f"Line {line} of its input: " if line else ""
        yield Message("error", cause, at, place + compiled.broken.message)
    for words in compiled.unknown_settings:
        yield Message("warning", f"{program} ignores a setting: {words}", at)
    if compiled.bodies and not task.compiler.prints_ir and not target_of(compiled.triple).atomics:
        cause = f"utc does not know the atomic instructions of {compiled.triple}"
        yield Message("warning", cause, at, "Only libcalls, errors and crashes are reliable.")

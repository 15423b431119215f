"""Judges each function of a module against the module that it was made from."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from checkgen.behaviour import limits
from checkgen.behaviour.evaluator.accesses import ALIAS_METADATA
from checkgen.behaviour.evaluator.machine import Evaluator, is_atomic
from checkgen.behaviour.ir.layout import Layout
from checkgen.behaviour.ir.module import Index, Module
from checkgen.behaviour.ir.syntax import Function, is_internal
from checkgen.behaviour.limits import Undecided, Unsupported
from checkgen.behaviour.passes import Pipeline, read_options
from checkgen.behaviour.search.inputs import Domain
from checkgen.behaviour.search.judge import judge
from checkgen.behaviour.search.trial import Sides
from checkgen.behaviour.verdict import Verdict

_COMMON_64_BIT = re.compile(r"(?:x86_64|aarch64|arm64|riscv64|nvptx64)(?!.*32)(?:-.*)?")
_VSCALE = 2
_SUBJECT_CHARACTERS = 80
_INVALID_IR = "IR that is not valid"
# The verifier checks only what bounds the work, so other IR that LLVM refuses ends in these.
_ILL_FORMED = (
    ArithmeticError, AssertionError, AttributeError, LookupError, RecursionError, TypeError,
    ValueError,
)  # fmt: skip


def validate_ir(
    source: str,
    target: str,
    *,
    functions: Collection[str] | None = None,
    options: Sequence[str] = (),
) -> list[Verdict]:
    """A verdict for each function that `source` defines, or for those among `functions`.

    `options` are the arguments of the tool that printed `target`, without its name. Function
    names have no `@`, quotes or escapes. This never raises, whatever the texts are.
    """
    pipeline = read_options(options)
    old_index, new_index = index_of(source), Index(target)
    layout = _layout(old_index, new_index, pipeline)
    old = Module(old_index, layout, _VSCALE)
    new = Module(new_index, layout, _VSCALE, source=old)
    wanted = old_index.spellings if functions is None else functions
    return each_guarded(old_index, wanted, partial(_validate, old=old, new=new, pipeline=pipeline))


def definition_of(source: str, name: str) -> Function | None:
    """None if there is none that can be read."""
    index = index_of(source)
    try:
        return Module(index, Layout(""), _VSCALE).function(index.spellings[name])
    except (Unsupported, *_ILL_FORMED):
        return None


index_of = lru_cache(2)(Index)
"""A source is asked about once for each RUN line, and by a review once for each function."""


def each_guarded(
    source: Index, functions: Collection[str], verdict: Callable[[str], Verdict]
) -> list[Verdict]:
    """What keeps one function from being judged is the reason why it is unknown."""
    spelled = ((name, source.spellings[name]) for name in functions if name in source.spellings)
    return [replace(_guarded(own, verdict), function=name) for name, own in spelled]


def _guarded(name: str, verdict: Callable[[str], Verdict]) -> Verdict:
    try:
        return verdict(name)
    except (Unsupported, Undecided) as cause:
        subject = str(cause)[:_SUBJECT_CHARACTERS]
    except _ILL_FORMED:
        subject = _INVALID_IR
    return Verdict(name, "unknown", reason="unsupported", subject=subject)


def _layout(source: Index, target: Index, pipeline: Pipeline) -> Layout:
    stated = target.properties.get("datalayout") or pipeline.data_layout
    if stated := stated or source.properties.get("datalayout"):
        return Layout(stated)
    triple = pipeline.triple or source.properties.get("triple", "")
    if _COMMON_64_BIT.fullmatch(triple):
        return Layout("e-i64:64-i128:128")
    # A whole module that names a triple and no layout has the default one.
    return Layout("", guessed=bool(triple) and "triple" not in target.properties)


def _validate(name: str, old: Module, new: Module, pipeline: Pipeline) -> Verdict:
    if name not in new.index.definitions:
        return Verdict(name, "unknown", reason="missing")
    if pipeline.obstacle:
        return Verdict(name, "unknown", reason="pass", subject=pipeline.obstacle)
    source, target = old.function(name), new.function(name)
    assert source and target
    if found := obstacle(source, old, pipeline):
        return found
    if _signature(source) != _signature(target):
        return Verdict(name, "unknown", reason="signature")
    if not allows_vscale(source, _VSCALE):
        least = int(source.attributes["vscale_range"][0])
        old = Module(old.index, old.layout, least)
        new = Module(new.index, new.layout, least, source=old)
        source, target = old.function(name), new.function(name)
        assert source and target
    sides = Sides(Evaluator(old, source, source), Evaluator(new, target, source), source.type)
    provable = not (source.body.partial or target.body.partial)
    return judge(name, sides, domain_of(source, target, pipeline), provable=provable)


def _signature(function: Function) -> list[object]:
    return [function.type, *(parameter.type for parameter in function.parameters)]


def allows_vscale(function: Function, vscale: int) -> bool:
    bounds = [int(word) for word in function.attributes.get("vscale_range", ("1", "0"))]
    return bounds[0] <= vscale <= (bounds[-1] or vscale)


def obstacle(function: Function, module: Module, pipeline: Pipeline) -> Verdict | None:
    """The verdict on a function whose behaviour the passes may rightly change."""
    if pipeline.obstacle:
        return Verdict(function.name, "unknown", reason="pass", subject=pipeline.obstacle)
    if (name := pipeline.interprocedural) and _reaches_internals(function, module):
        return Verdict(function.name, "unknown", reason="whole module", subject=name)
    return None


def _reaches_internals(function: Function, module: Module) -> bool:
    """Whether it is internal, or uses, through any callee, something internal that can change."""
    reached = list(module.reachable(function))
    variables = (module.variable(name) for own in reached for name in own.body.symbols())
    return any(is_internal(own.promises) for own in reached) or any(
        variable and not variable.initializer and is_internal(variable.attributes)
        for variable in variables
    )


def domain_of(source: Function, target: Function | None, pipeline: Pipeline) -> Domain:
    """The inputs on which to compare them. A target that is IR adds its constants."""
    instructions = list(source.body.instructions())
    atomics = any(map(is_atomic, instructions))
    # A plain access beside another thread's write would be a race.
    races = any(
        instruction.opcode in ("load", "store", "call") and not is_atomic(instruction)
        for instruction in instructions
    )
    is_unchanged = target is not None and all(
        getattr(source, part) == getattr(target, part)
        for part in ("body", "parameters", "promises")
    )
    samples = limits.SAMPLED_INPUTS_IF_ATOMIC if atomics else limits.SAMPLED_INPUTS
    return Domain(
        source.parameters,
        source.body.literals + (target.body.literals if target else []),
        aliasing=not any(
            instruction.promises.keys() & ALIAS_METADATA for instruction in instructions
        ),
        poison=not atomics,
        atomics=atomics,
        contention=atomics and not races and not pipeline.single_threaded,
        samples=limits.SAMPLED_INPUTS_IF_UNCHANGED if is_unchanged else samples,
    )

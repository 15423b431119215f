"""`llvm.vp.*`: the plain operation, on the lanes that a mask and a length leave on."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from checkgen.behaviour.evaluator.accesses import concrete
from checkgen.behaviour.evaluator.intrinsics import combination, intrinsic, stem_of
from checkgen.behaviour.evaluator.state import Context, State, Step
from checkgen.behaviour.ir.operands import BINARY, CASTS
from checkgen.behaviour.ir.syntax import Instruction, Operand
from checkgen.behaviour.ir.values import POISON, Special, Value, filled
from checkgen.behaviour.limits import Undecided, UndefinedBehaviour

_OPCODES = BINARY | CASTS | {"fneg", "icmp", "fcmp", "select"}
_ACCESSES = ("load", "store", "gather", "scatter")


def predicated(
    new: Instruction, context: Context, step_of: Callable[[Instruction, Context], Step]
) -> Step | None:
    name = stem_of(new.operation).removeprefix("vp.")
    is_choice = name in ("select", "merge")
    operands = new.operands[: -1 if is_choice else -2]
    if name in _ACCESSES:
        return _access(name, new, context)
    if name.startswith("reduce."):
        return _reduction(combination(name.removeprefix("reduce."), new, context))
    values = tuple(Operand(own.type.scalar, "") for own in operands if own.type.name != "metadata")
    lane = replace(new, type=new.type.scalar, operands=values, promises={}, operation="")
    if is_choice or name in _OPCODES:
        predicate = "".join(word for own in operands[len(values) :] for word in own.attributes)
        opcode = "select" if is_choice else name
        step: Step | None = step_of(replace(lane, opcode=opcode, operation=predicate), context)
    else:
        types = [own.type for own in values]
        step = intrinsic(replace(lane, operation=f"llvm.{name}"), types, context)
    if step is None or new.type.kind != "vector":
        return None

    def compute(state: State, *given: Value) -> Value:
        mask = (1,) * new.type.count if is_choice else given[-2]
        # The lanes past the length of a merge are those of its false operand.
        lanes = list(given[2] if name == "merge" else filled(new.type, POISON))
        for at in _lanes_on(mask, given[-1]):
            own = (value[at] if type(value) is tuple else value for value in given[: len(values)])
            lanes[at] = step(state, *own)
        return tuple(lanes)

    return compute


def _lanes_on(mask: Value, length: Value) -> list[int]:
    if concrete(length, "has a vector length of") > len(mask):
        raise UndefinedBehaviour("has a vector length beyond its vector")
    if any(type(flag) is Special for flag in mask[:length]):
        raise Undecided("a mask that is not defined")
    return [at for at in range(length) if mask[at]]


def _reduction(combine: Step) -> Step:
    def compute(state: State, start: Value, vector: Value, mask: Value, length: Value) -> Value:
        return reduce(
            partial(combine, state), (vector[at] for at in _lanes_on(mask, length)), start
        )

    return compute


def _access(name: str, new: Instruction, context: Context) -> Step | None:
    masked = intrinsic(replace(new, operation=f"llvm.masked.{name}"), [], context)
    others = () if new.type.kind == "void" else (filled(new.type, POISON),)
    pointer = new.operands[-3]
    element = (new.type if others else new.operands[0].type).scalar
    whole = new.type if others else new.operands[0].type
    usual = context.module.layout.alignment(element if pointer.type.kind == "vector" else whole)
    alignment = int(pointer.attributes.get("align", [usual])[0])

    def compute(state: State, *operands: Value) -> Value:
        *rest, mask, length = operands
        on = _lanes_on(mask, length)
        assert masked
        return masked(state, *rest, alignment, [at in on for at in range(len(mask))], *others)

    return masked and compute

"""Finds the meaning of an intrinsic from its name."""

import re
from collections.abc import Sequence
from functools import partial, reduce

from checkgen.behaviour.evaluator import accesses, arithmetic, floating, pointers, vectors
from checkgen.behaviour.evaluator.lanes import lanewise
from checkgen.behaviour.evaluator.state import Context, State, Step
from checkgen.behaviour.ir.syntax import Instruction
from checkgen.behaviour.ir.tokens import names
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import Value
from checkgen.behaviour.limits import Exits, UndefinedBehaviour

_TYPE_SUFFIX = re.compile(r"\.(?:(?:nx)?v\d+)?(?:[ip]\d+|b?f\d+|ppcf128)\w*(?:\.|$)")
_NO_EFFECT = names(
    """
    dbg.value dbg.declare dbg.label dbg.assign donothing sideeffect prefetch pseudoprobe
    experimental.noalias.scope.decl fake.use var.annotation
    """
)
_IDENTITY = names(
    """
    expect expect.with.probability ssa.copy arithmetic.fence threadlocal.address
    """
)


def stem_of(callee: str) -> str:
    """An intrinsic's name without its prefix and its types."""
    return _TYPE_SUFFIX.split(callee)[0].removeprefix("llvm.")


def intrinsic(new: Instruction, types: Sequence[Type], context: Context) -> Step | None:
    """None for one that is not modelled."""
    name = stem_of(new.operation)
    match name:
        case _ if name in _NO_EFFECT:
            return lambda state, *operands: None
        case _ if name in _IDENTITY:
            return lambda state, value, *rest: value
        case _ if name in floating.NAMES:
            return floating.operation(name, types, new.type, new.flags, context)
        case _ if name.startswith("vector.reduce."):
            combine = combination(name.removeprefix("vector.reduce."), new, context)
            return lambda state, *given: reduce(partial(combine, state), given[:-1] + given[-1])
        case _ if name.startswith("experimental.constrained."):
            return _constrained(name.removeprefix("experimental.constrained."), new, context)
        case "assume":
            return _assume
        case "trap" | "ubsantrap":
            return _trap
        case "vscale":
            return partial(_vscale, new.type)
        case "ptrmask" if types[0].scalar.bits == types[1].scalar.bits:
            return lanewise(pointers.masked, types, context, may_poison=False)
        case "amdgcn.is.shared" | "amdgcn.is.private":
            return partial(_is_in_address_space, name.removeprefix("amdgcn.is."))
    step = accesses.intrinsic(name, new, context)
    step = step or vectors.intrinsic(name, new.type, types, context.module.vscale)
    if step is None and types and types[0].scalar.kind == "int":
        return arithmetic.integer_intrinsic(name, types, new.type, context)
    return step


def _assume(state: State, condition: Value) -> None:
    if not accesses.concrete(condition, "assumes"):
        raise UndefinedBehaviour("assumes what is false")


def _trap(state: State, *operands: Value) -> None:
    raise Exits


def _vscale(type_: Type, state: State) -> Value:
    state.world.consulted = True
    return state.module.vscale & type_.mask


def _is_in_address_space(name: str, state: State, pointer: Value) -> Value:
    if state.choices.is_source:
        state.opaque = f"@llvm.amdgcn.is.{name}"
    state.asked_address_space = state.world.consulted = True
    return int(state.world.flat_address_space == name)


def _constrained(name: str, new: Instruction, context: Context) -> Step | None:
    """In the default environment, it is the plain operation."""
    types = [operand.type for operand in new.operands if operand.type.name != "metadata"]
    environment = {word for operand in new.operands[len(types) :] for word in operand.attributes}
    if name in ("fcmp", "fcmps"):
        name = next((word for word in environment if "." not in word), "")
        environment.discard(name)
    elif name not in floating.NAMES:
        return None
    if any(
        word.startswith("round.") for word in environment - {"round.tonearest", "round.dynamic"}
    ):
        return None
    step = floating.operation(name, types, new.type, new.flags, context)
    is_plain = environment <= {"round.tonearest", "fpexcept.ignore"}

    def compute(state: State, *operands: Value) -> Value:
        # Machine code is run in that environment, but IR must be right in any.
        if not (is_plain or state.world.is_emitted):
            state.opaque = "the floating-point environment"
        return step(state, *operands[: len(types)])

    return compute


def combination(name: str, new: Instruction, context: Context) -> Step:
    """How a reduction joins two lanes."""
    lane = new.type
    combine: Step | None
    if lane.kind == "float":
        name = {"fmax": "maxnum", "fmin": "minnum"}.get(name, name)
        name = name if name in floating.NAMES else name.removeprefix("f")
        combine = floating.operation(name, [lane, lane], lane, new.flags, context)
    else:
        combine = arithmetic.integer_intrinsic(name, [lane, lane], lane, context)
    return combine or arithmetic.integer(Instruction(name, lane), [lane, lane], context)

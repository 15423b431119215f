"""Extends an operation on plain scalars to poison, undef and vectors."""

from collections.abc import Sequence
from itertools import repeat

from checkgen.behaviour.evaluator.state import Context, State, Step
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import POISON, SOME, UNDEF, Special, Value
from checkgen.behaviour.limits import Unsupported


def strict(step: Step, types: Sequence[Type], context: Context, *, may_poison: bool) -> Step:
    """Poison in gives poison out, and each `undef` is some value."""
    if any(type_.scalar.is_compound for type_ in types):
        raise Unsupported("arithmetic on an aggregate")

    def compute(state: State, *operands: Value) -> Value:
        for operand in operands:
            if type(operand) is Special:
                break
        else:
            return step(state, *operands)
        if POISON in operands:
            return POISON
        chosen = [
            state.choices.arbitrary(type_.scalar, countable=context.single_uses)
            if operand is UNDEF
            else operand
            for operand, type_ in zip(operands, types, strict=True)
        ]
        if SOME in chosen:
            # A vague run must allow all that any choice would.
            return POISON if may_poison else SOME
        return step(state, *chosen)

    return compute


def each_lane(step: Step, types: Sequence[Type]) -> Step:
    """A scalar among vectors goes to every lane."""
    is_vector = [type_.kind == "vector" for type_ in types]
    if not any(is_vector):
        return step

    def compute(state: State, *operands: Value) -> Value:
        columns = [
            operand if has_lanes else repeat(operand)
            for operand, has_lanes in zip(operands, is_vector, strict=True)
        ]
        return tuple(map(step, repeat(state), *columns))

    return compute


def lanewise(step: Step, types: Sequence[Type], context: Context, *, may_poison: bool) -> Step:
    return each_lane(strict(step, types, context, may_poison=may_poison), types)

"""Integer instructions, `select` and `freeze`."""

from collections.abc import Sequence

from checkgen.behaviour.evaluator.lanes import each_lane, lanewise, strict
from checkgen.behaviour.evaluator.state import Context, State, Step
from checkgen.behaviour.ir.syntax import Instruction
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import POISON, SOME, UNDEF, Special, Value, scalars
from checkgen.behaviour.limits import Undecided, UndefinedBehaviour
from checkgen.behaviour.semantics import integers


def stateless(operation: integers.Operation) -> Step:
    return lambda state, *operands: operation(*operands)


def integer(new: Instruction, types: Sequence[Type], context: Context) -> Step:
    opcode, bits = new.opcode, types[0].scalar.bits
    if opcode == "icmp":
        operation = integers.comparison(new.operation, bits, new.flags)
    elif opcode in ("trunc", "zext", "sext"):
        operation = integers.resize(opcode, bits, new.type.scalar.bits, new.flags)
    else:
        operation = integers.binary(opcode, bits, new.flags)
    general = strict(stateless(operation), types, context, may_poison=bool(new.flags))
    if opcode in integers.DIVISIONS:
        general = _division(general, opcode, types[0].scalar)
    elif opcode in integers.SHIFTS:
        general = _shift(general, bits)
    elif opcode in ("add", "sub", "xor", "trunc") and not new.flags:
        general = _keeping_undef(general)

    def unary(state: State, a: Value) -> Value:
        return operation(a) if type(a) is int else general(state, a)

    def binary(state: State, a: Value, b: Value) -> Value:
        return operation(a, b) if type(a) is int and type(b) is int else general(state, a, b)

    return each_lane(unary if len(types) == 1 else binary, types)


def _division(step: Step, opcode: str, type_: Type) -> Step:
    def compute(state: State, a: Value, b: Value) -> Value:
        may_overflow = opcode[0] == "s" and b == type_.mask
        if b is SOME or (a is SOME and may_overflow):
            raise Undecided("a division that depends on undef")
        if type(b) is Special:
            raise UndefinedBehaviour(f"divides by {b.value}")
        if b == 0:
            raise UndefinedBehaviour("divides by zero")
        if may_overflow and type(a) is Special:
            raise UndefinedBehaviour(f"divides {a.value} by -1")
        return step(state, a, b)

    return compute


def _shift(step: Step, bits: int) -> Step:
    return lambda state, a, b: POISON if type(b) is Special or b >= bits else step(state, a, b)


def _keeping_undef(step: Step) -> Step:
    """For an operation that can give any result, if one operand can be anything."""
    return lambda state, *operands: (
        UNDEF if UNDEF in operands and POISON not in operands else step(state, *operands)
    )


def integer_intrinsic(
    name: str, types: Sequence[Type], result: Type, context: Context
) -> Step | None:
    operation = integers.intrinsic(name, types[0].scalar.bits, result.scalar.bits)
    if operation is None:
        return None
    may_poison = name in ("abs", "ctlz", "cttz", "sshl.sat", "ushl.sat")
    step = lanewise(stateless(operation), types, context, may_poison=may_poison)
    if result.kind != "struct":
        return step

    def pair(lane: Value) -> Value:
        return (lane, lane) if type(lane) is Special else lane

    if types[0].kind == "vector":
        return lambda state, a, b: tuple(zip(*map(pair, step(state, a, b)), strict=True))
    return lambda state, a, b: pair(step(state, a, b))


def select(condition: Type, result: Type, context: Context) -> Step:
    def compute(state: State, chosen: Value, a: Value, b: Value) -> Value:
        if chosen is UNDEF:
            chosen = state.choices.arbitrary(condition.scalar, countable=context.single_uses)
        if type(chosen) is not Special:
            return a if chosen else b
        return _like(a, POISON if chosen is POISON or POISON in scalars((a, b)) else SOME)

    return each_lane(compute, [condition] * 3)


def _like(value: Value, scalar: Special) -> Value:
    return tuple(_like(part, scalar) for part in value) if type(value) is tuple else scalar


def freeze(state: State, value: Value, type_: Type) -> Value:
    if type_.is_compound:
        return tuple(freeze(state, *part) for part in zip(value, type_.parts, strict=True))
    if value is POISON or value is UNDEF:
        return state.choices.arbitrary(type_, countable=type_.bits <= 4)
    return value

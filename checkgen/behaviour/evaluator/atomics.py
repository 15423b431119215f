"""`atomicrmw`, `cmpxchg` and the `__atomic_*` library, each as one step among another thread's."""

import re
from collections.abc import Sequence

from checkgen.behaviour.evaluator import floating
from checkgen.behaviour.evaluator.accesses import is_shared
from checkgen.behaviour.evaluator.arithmetic import stateless
from checkgen.behaviour.evaluator.lanes import lanewise
from checkgen.behaviour.evaluator.state import Context, State, Step
from checkgen.behaviour.ir.syntax import Instruction
from checkgen.behaviour.ir.types import Type, integer
from checkgen.behaviour.ir.values import NULL, Pointer, Special, Value
from checkgen.behaviour.limits import INTEGER_BITS, Undecided
from checkgen.behaviour.semantics import integers

LIBRARY = re.compile(
    r"__atomic_(load|store|exchange|compare_exchange|fetch_(?:add|sub|and|or|xor|nand))"
    r"(?:_(1|2|4|8|16))?"
)
_FLOAT_OPERATIONS = {
    "fadd": "fadd",
    "fsub": "fsub",
    "fmax": "maxnum",
    "fmin": "minnum",
    "fmaximum": "maximum",
    "fminimum": "minimum",
    "fmaximumnum": "maximumnum",
    "fminimumnum": "minimumnum",
}


def _old_value(
    state: State, pointer: Value, type_: Type, alignment: int = 1, shared: bool = True
) -> Value:
    """Lets the other thread go first."""
    size = state.module.layout.store_size(type_)
    state.spend(12 + size)
    if pointer == NULL:
        raise Undecided("an access to address 0")
    state.memory.prepare(pointer, type_, alignment)
    if shared:
        state.other_thread.aim(pointer, size)
        state.other_thread.interleave()
    return state.memory.load(pointer, type_)


def _update(operation: str, type_: Type, context: Context) -> Step:
    if operation == "xchg":
        return lambda state, old, value: value
    if operation in _FLOAT_OPERATIONS:
        name = _FLOAT_OPERATIONS[operation]
        return floating.operation(name, [type_, type_], type_, frozenset(), context)
    step = stateless(integers.update(operation, type_.scalar.bits))
    return lanewise(step, [type_, type_], context, may_poison=False)


def read_modify_write(new: Instruction, types: Sequence[Type], context: Context) -> Step:
    type_, shared = new.type, is_shared(types[0])
    update = _update(new.operation, type_, context)
    alignment = new.alignment or context.module.layout.store_size(type_)

    def compute(state: State, pointer: Value, value: Value) -> Value:
        if "elementwise" in new.flags and shared and type(pointer) is Pointer:
            # Only each lane is atomic, so the other thread keeps to one.
            size = type_.scalar.bits // 8
            address = pointer.address + state.world.seed // 8 % type_.lanes * size
            state.other_thread.aim(Pointer(address, pointer.allocation), size, neighbours=False)
        old = _old_value(state, pointer, type_, alignment, shared)
        state.memory.store(pointer, type_, update(state, old, value))
        return old

    return compute


def _is_expected(state: State, type_: Type, old: Value, expected: Value) -> bool:
    found, wanted = (state.memory.encoding.to_bytes(type_, value) for value in (old, expected))
    if any(type(byte) is Special for byte in found + wanted):
        raise Undecided("a `cmpxchg` of undefined bits")
    return found == wanted


def compare_exchange(new: Instruction, types: Sequence[Type], context: Context) -> Step:
    type_, shared = types[1], is_shared(types[0])
    alignment = new.alignment or context.module.layout.store_size(type_)

    def compute(state: State, pointer: Value, expected: Value, value: Value) -> Value:
        old = _old_value(state, pointer, type_, alignment, shared)
        if not _is_expected(state, type_, old, expected):
            return old, 0
        if "weak" in new.flags and not state.failed_spuriously and state.choices.pick(2):
            state.failed_spuriously = True
            return old, 0
        state.memory.store(pointer, type_, value)
        return old, 1

    return compute


def library_call(name: str, context: Context) -> Step | None:
    found = LIBRARY.fullmatch(name)
    if not found:
        return None
    operation, size = found.groups()
    if size:
        return _sized(operation, integer(8 * int(size)), context)

    def generic(state: State, size: Value, pointer: Value, *rest: Value) -> Value:
        """Takes and gives its values through pointers."""
        if type(size) is Special or not 0 < 8 * size <= INTEGER_BITS:
            raise Undecided(f"@{name} of this size")
        type_, memory = integer(8 * size), state.memory
        step = _sized(operation, type_, context)
        if operation == "compare_exchange":
            expected, desired, *_ = rest
            return step(state, pointer, expected, memory.load(desired, type_))
        if operation == "load":
            return memory.store(rest[0], type_, step(state, pointer))
        old = step(state, pointer, memory.load(rest[0], type_))
        return memory.store(rest[1], type_, old) if operation == "exchange" else None

    return generic


def _sized(operation: str, type_: Type, context: Context) -> Step:
    if operation == "load":
        return lambda state, pointer, *orderings: _old_value(state, pointer, type_)

    def compare(state: State, pointer: Value, expected: Value, value: Value, *_: Value) -> Value:
        old = _old_value(state, pointer, type_)
        succeeds = _is_expected(state, type_, old, state.memory.load(expected, type_))
        state.memory.store(pointer if succeeds else expected, type_, value if succeeds else old)
        return int(succeeds)

    if operation == "compare_exchange":
        return compare
    update = _update(operation[6:] if operation.startswith("fetch_") else "xchg", type_, context)

    def modify(state: State, pointer: Value, value: Value, *_: Value) -> Value:
        old = _old_value(state, pointer, type_)
        state.memory.store(pointer, type_, update(state, old, value))
        return old

    return modify

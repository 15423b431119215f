"""Calls. A function with a body is run; any other is an event with a made-up result."""

from collections.abc import Sequence

from checkgen.behaviour.evaluator import atomics, floating, library
from checkgen.behaviour.evaluator.accesses import concrete
from checkgen.behaviour.evaluator.intrinsics import intrinsic
from checkgen.behaviour.evaluator.lanes import each_lane
from checkgen.behaviour.evaluator.promises import enforcer
from checkgen.behaviour.evaluator.state import Context, State, Step, opaque
from checkgen.behaviour.ir.syntax import Attributes, Function, Instruction, Operand
from checkgen.behaviour.ir.tokens import names
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import (
    POISON,
    Byte,
    Pointer,
    Special,
    Value,
    filled,
    is_of_type,
    scalars,
)
from checkgen.behaviour.limits import EVENTS, Exits, UndefinedBehaviour, Unsupported
from checkgen.behaviour.semantics.outcome import Event

_LIMITS_ON_MEMORY = names(
    """
    memory readnone readonly writeonly argmemonly inaccessiblememonly
    inaccessiblemem_or_argmemonly initializes
    """
)
_OPAQUE_ATTRIBUTES = names(
    """
    allockind allocsize inalloca preallocated returns_twice dead_on_return
    vector-function-abi-variant
    """
)
_LIMITED_ARGUMENT = "an argument with limits on memory"
_STACK_BYTES_SEEN = 128
_COPY_ALIGNMENT = 256


def said_by(holder: Instruction | Function) -> Attributes:
    """The attributes of a call or a function, together with its arguments' limits on memory."""
    operands = holder.operands if isinstance(holder, Instruction) else holder.parameters
    found = dict(holder.attributes)
    if never_writes(found):
        found["readonly"] = ()
    for operand in operands:
        if operand.attributes.keys() & _LIMITS_ON_MEMORY:
            found[_LIMITED_ARGUMENT] = ()
        found |= dict.fromkeys(operand.attributes.keys() & _OPAQUE_ATTRIBUTES, ())
    return found


def never_writes(attributes: Attributes) -> bool:
    effects = attributes.get("memory", ["write"])
    writes = "write" in effects or "readwrite" in effects
    return not writes or "readnone" in attributes or "readonly" in attributes


def call(new: Instruction, types: Sequence[Type], context: Context) -> Step:
    step = intrinsic(new, types, context) if new.operation.startswith("llvm.") else None
    if step is None:
        step = _direct(new, new.operation, context) if new.operation else _indirect(new, context)
        if new.type.scalar.kind == "float" and new.flags:
            step = with_result_flags(step, new)
    if "operand bundle" in new.flags:
        step = opaque(step, "an operand bundle")
    step = _with_argument_promises(step, [operand.attributes for operand in new.operands], types)
    if new.type.kind == "void":
        return step

    def compute(state: State, *arguments: Value) -> Value:
        # Nothing checks the signature that an intrinsic is called with.
        if not is_of_type(result := step(state, *arguments), new.type):
            raise Unsupported(f"@{new.operation} with this signature")
        return result

    return compute


def with_result_flags(step: Step, new: Instruction) -> Step:
    """Applies fast-math flags to the result alone."""
    lane = new.type.scalar
    flagged = floating.with_flags(lambda state, a: a, [lane], lane, new.flags, rewrites=False)
    check = each_lane(flagged, [new.type])
    return lambda state, *operands: check(state, step(state, *operands))


def _with_argument_promises(
    step: Step, promises: Sequence[Attributes], types: Sequence[Type]
) -> Step:
    checks = list(map(enforcer, promises, types))
    if not any(checks):
        return step

    def compute(state: State, *arguments: Value) -> Value:
        checked = list(arguments)
        for position, check in enumerate(checks):
            if check:
                checked[position] = check(state, arguments[position])
        return step(state, *checked)

    return compute


def _indirect(new: Instruction, context: Context) -> Step:
    steps: dict[str, Step] = {}

    def compute(state: State, *operands: Value) -> Value:
        callee = concrete(operands[-1], "calls")
        if not callee.address:
            raise UndefinedBehaviour("calls null")
        if callee.allocation is None or callee.allocation.kind != "function":
            name = ""
        else:
            name, operands = callee.allocation.name[1:], operands[:-1]
        if name not in steps:
            steps[name] = _direct(new, name, context)
        return steps[name](state, *operands)

    return compute


def _convention(promises: Attributes) -> set[str]:
    return {name for name in promises if name.endswith("cc") and name != "ccc"}


def _direct(new: Instruction, name: str, context: Context) -> Step:
    module = context.module
    if step := atomics.library_call(name, context):
        return step
    types = tuple(operand.type for operand in new.operands)
    if name and not new.operation:
        types = types[:-1]
    callee = module.callee(name)
    if not (callee and callee.body.blocks) and (step := library.model(name, new, types, context)):
        return opaque(step, f"@{name}")
    if callee is None:
        return _copying(_UnknownCall(name, None, types, new.type, context), new.operands)
    declared = tuple(parameter.type for parameter in callee.parameters)
    if declared != types[: len(declared)] or callee.type != new.type:
        return opaque(_UnknownCall(name, None, types, new.type, context), "a mismatched call")
    if callee.body.blocks:
        step = _defined(callee)
    else:
        step = _declared(callee, _UnknownCall(name, callee, types, new.type, context))
    if _convention(callee.promises) != _convention(new.promises):
        step = opaque(step, "a mismatched call")
    by_value = any("byval" in parameter.attributes for parameter in callee.parameters)
    return _copying(step, callee.parameters if by_value else new.operands)


def _defined(callee: Function) -> Step:
    def compute(state: State, *arguments: Value) -> Value:
        return state.call(state, callee, arguments[: len(callee.parameters)])

    if library.is_known_to_llvm(callee.name) or said_by(callee).keys() & _OPAQUE_ATTRIBUTES:
        return opaque(compute, f"@{callee.name}")
    return compute


def _declared(callee: Function, step: Step) -> Step:
    promises = [parameter.attributes for parameter in callee.parameters]
    types = [parameter.type for parameter in callee.parameters]
    checked = _with_argument_promises(step, promises, types)
    if check := enforcer(callee.promises, callee.type):
        return lambda state, *arguments: check(state, checked(state, *arguments))
    return checked


def _copying(step: Step, parameters: Sequence[Operand]) -> Step:
    """Gives the callee its own copy of what is passed `byval`."""
    sizes = {
        position: int(parameter.attributes["byval"][0])
        for position, parameter in enumerate(parameters)
        if "byval" in parameter.attributes
    }

    def compute(state: State, *arguments: Value) -> Value:
        copies = list(arguments)
        for position, size in sizes.items():
            state.spend(size // 4)
            copies[position] = state.memory.allocate("byval", size, _COPY_ALIGNMENT)
            state.memory.write(copies[position], state.memory.read(arguments[position], size))
        return step(state, *copies)

    return compute if sizes else step


class _UnknownCall:
    """It does only what every callee with these attributes is allowed to do."""

    def __init__(
        self,
        name: str,
        callee: Function | None,
        types: tuple[Type, ...],
        result: Type,
        context: Context,
    ) -> None:
        self.name = f"@{name}" if name else "a function pointer"
        self.types = types
        self.result = result
        said = {**context.call_attributes.get(name, {}), **(said_by(callee) if callee else {})}
        source = context.module.source or context.module
        self.is_opaque = bool(
            library.is_known_to_llvm(name)
            or said.keys() & _OPAQUE_ATTRIBUTES
            or (name and not source.index.has_function(name))
        )
        self.is_pure = never_writes(said)
        is_limited = bool(said.keys() & _LIMITS_ON_MEMORY)
        # A call that writes only to known places may be dropped or moved, as a store may.
        self.is_opaque |= is_limited and not self.is_pure
        self.sees_memory = not (
            is_limited or _LIMITED_ARGUMENT in said or context.attributes.keys() & _LIMITS_ON_MEMORY
        )
        self.may_exit = "willreturn" not in said and "willreturn" not in context.attributes
        self.exits = "noreturn" in said
        parameters = enumerate(callee.parameters if callee else ())
        self.returned = [at for at, parameter in parameters if "returned" in parameter.attributes]

    def __call__(self, state: State, *arguments: Value) -> Value:
        if self.is_opaque:
            state.opaque = self.name
        if not self.is_pure:
            self._record(state, arguments)
        if self.exits or (len(state.events) > EVENTS and self.may_exit and not self.is_pure):
            state.world.consulted |= not self.exits
            raise Exits
        if self.returned:
            return arguments[self.returned[0]]
        if self.result.kind == "void":
            return None
        state.spend(self.result.lanes)
        if not self.is_pure:
            return state.world.made_up((self.name, len(state.events)), self.name, self.result)
        # A pass may merge, move or drop such calls, so the result depends on the arguments alone.
        key = [state.choices.bits_of(scalar) for scalar in scalars(arguments)]
        if any(type(scalar) is Special for scalar in key):
            state.choices.left_open = True
            return filled(self.result, POISON)
        if any(type(scalar) is Pointer and scalar.is_local for scalar in key):
            state.opaque = self.name
            key = []
        key = [scalar.address if type(scalar) is Pointer else scalar for scalar in key]
        return state.world.made_up((self.name, tuple(key)), self.name, self.result)

    def _record(self, state: State, arguments: tuple[Value, ...]) -> None:
        event = Event(self.name, self.types, arguments, may_exit=self.may_exit)
        state.events.append(event)
        if not self.sees_memory:
            return
        event.memory = {}
        if state.uses_memory:
            state.spend(len(state.memory.written) // 8)
            event.memory = dict(state.memory.written)
            local = [value for value in arguments if type(value) is Pointer and value.is_local]
            event.stack = tuple(_read_and_overwrite(state, pointer) for pointer in local)


def _read_and_overwrite(state: State, pointer: Pointer) -> tuple[Byte, ...]:
    """What a callee does to the part of an `alloca` that it is given."""
    assert pointer.allocation
    size = min(
        pointer.allocation.address + pointer.allocation.size - pointer.address, _STACK_BYTES_SEEN
    )
    if size <= 0 or pointer.address < pointer.allocation.address:
        return ()
    state.spend(size // 4)
    seen = state.memory.read(pointer, size)
    state.world.consulted = True
    if state.world.seed % 4:
        number = hash((state.world.seed, len(state.events))) >> 8
        state.memory.write(pointer, [number >> at % 32 & 1 for at in range(size)])
    return tuple(seen)

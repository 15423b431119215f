"""Instructions and intrinsics that use memory."""

from collections.abc import Sequence

from checkgen.behaviour import limits
from checkgen.behaviour.evaluator.state import Context, State, Step
from checkgen.behaviour.ir.syntax import Instruction
from checkgen.behaviour.ir.types import I8, Type
from checkgen.behaviour.ir.values import NULL, SOME, UNDEF, Pointer, Special, Value
from checkgen.behaviour.limits import Undecided, UndefinedBehaviour
from checkgen.behaviour.semantics.outcome import Event

ALIAS_METADATA = (
    "tbaa",
    "noalias",
    "alias.scope",
    "invariant.load",
    "invariant.group",
    "llvm.access.group",
)
_THREAD_LOCAL_ADDRESS_SPACE = 5
"""On both AMDGPU and NVPTX."""


def concrete(value: Value, use: str) -> Value:
    """For a use that is undefined on poison and undef."""
    if value is SOME:
        raise Undecided("control that depends on undef")
    if type(value) is Special:
        raise UndefinedBehaviour(f"{use} {value.value}")
    return value


def is_ordered(new: Instruction) -> bool:
    """Whether it is an atomic step that no pass may treat as a plain access."""
    if new.opcode in ("atomicrmw", "cmpxchg"):
        return True
    return "atomic" in new.flags and "unordered" not in new.flags


def is_shared(pointer: Type) -> bool:
    return pointer.address_space != _THREAD_LOCAL_ADDRESS_SPACE


def alloca(new: Instruction, context: Context) -> Step:
    layout = context.module.layout
    size, alignment = layout.size(new.element), new.alignment or layout.alignment(new.element)

    def compute(state: State, count: Value) -> Value:
        if type(count) is Special:
            raise Undecided("an `alloca` of undefined size")
        return state.memory.allocate(new.name, size * count, alignment)

    return compute


def load_or_store(new: Instruction, types: Sequence[Type], context: Context) -> Step:
    layout, address_type = context.module.layout, types[-1]
    type_ = new.type if new.opcode == "load" else types[0]
    size, alignment = layout.store_size(type_), new.alignment or layout.alignment(type_)
    null_is_valid = address_type.address_space or "null_pointer_is_valid" in context.attributes
    is_volatile = "volatile" in new.flags and "atomic" not in new.flags
    is_atomic = is_ordered(new) and is_shared(address_type)
    tags = [new.promises[kind] for kind in ALIAS_METADATA if kind in new.promises]
    is_invariant = any(kind.startswith("invariant.") for kind in new.promises)

    def begin(state: State, pointer: Value) -> None:
        if tags and state.choices.is_source and type(pointer) is Pointer:
            # The source may break these promises, and so be undefined.
            addresses = range(pointer.address, pointer.address + size)
            if is_invariant or any(
                state.alias_tags.setdefault(at, tags) != tags for at in addresses
            ):
                state.opaque = "alias metadata"
        state.spend(4 + size // 2)
        if (null_is_valid or is_volatile) and pointer == NULL:
            raise Undecided("an access to address 0")
        if is_atomic:
            state.memory.prepare(pointer, type_, alignment)
            state.other_thread.aim(pointer, size)
            state.other_thread.interleave()

    def load(state: State, pointer: Value) -> Value:
        begin(state, pointer)
        value = state.memory.load(pointer, type_, alignment)
        if is_volatile and not (pointer.is_local or state.world.is_emitted):
            state.events.append(
                Event(f"load volatile of {size} bytes", (address_type,), (pointer,))
            )
        return value

    def store(state: State, value: Value, pointer: Value) -> None:
        begin(state, pointer)
        data = state.memory.encoding.to_bytes(type_, value)
        if state.world.other_writes and not is_atomic and is_shared(address_type):
            # A plain store in place of an atomic update loses what came just before it.
            state.memory.check(pointer, size, alignment)
            if not pointer.is_local:
                state.other_thread.interleave()
        state.memory.write(pointer, data, alignment)
        if is_volatile and not (pointer.is_local or state.world.is_emitted):
            state.events.append(
                Event("store volatile", (address_type, *[I8] * size), (pointer, *data))
            )

    return load if new.opcode == "load" else store


def intrinsic(name: str, new: Instruction, context: Context) -> Step | None:
    match name.removesuffix(".inline"):
        case "memcpy" | "memmove" | "memset" as kind:
            return transfer(kind)
        case "lifetime.start" | "lifetime.end":
            return lambda state, *operands: _lifetime(state, operands[-1], name.endswith("start"))
        case "masked.load" | "masked.gather" | "masked.store" | "masked.scatter":
            return _masked(name, new, context)
    return None


def transfer(kind: str) -> Step:
    def compute(state: State, to: Value, source: Value, size: Value, *rest: Value) -> None:
        memory = state.memory
        # Old tests still pass an alignment before `isvolatile`.
        if rest[-1]:
            state.opaque = f"a volatile llvm.{kind}"
        if not concrete(size, "has a length of"):
            return
        memory.check(to, size)
        if size > limits.BYTES_AT_ONCE:
            raise Undecided(f"a {kind} this long")
        state.spend(size // 4)
        data = [source] * size if kind == "memset" else memory.read(source, size)
        if kind == "memcpy" and 0 < abs(to.address - source.address) < size:
            raise UndefinedBehaviour("copies between ranges that overlap")
        memory.write(to, data)

    return compute


def _lifetime(state: State, pointer: Value, starts: bool) -> None:
    if type(pointer) is Special:
        return
    slot, memory = pointer.allocation, state.memory
    if not pointer.is_local or pointer.address != slot.address:
        raise Undecided("a lifetime of something other than an `alloca`")
    if not starts:
        memory.dead.add(slot)
        return
    memory.dead.discard(slot)
    state.spend(len(memory.private) // 16)
    for address in memory.private:
        if 0 <= address - slot.address < slot.size:
            memory.private[address] = UNDEF


def _masked(name: str, new: Instruction, context: Context) -> Step | None:
    loads = name in ("masked.load", "masked.gather")
    element = (new.type if loads else new.operands[0].type).scalar
    size, odd_bits = divmod(element.bits, 8)
    if odd_bits:
        return None

    def enabled(state: State, pointers: Value, *rest: Value) -> dict[int, Value]:
        """The address of each lane that is on. Before LLVM 22, an alignment precedes the mask."""
        *stated, mask = rest
        if any(type(flag) is Special for flag in mask):
            raise Undecided("a mask that is not defined")
        addresses = {}
        for lane in (lane for lane, flag in enumerate(mask) if flag):
            state.spend(4 + size // 2)
            base = pointers[lane] if type(pointers) is tuple else pointers
            if concrete(base, "accesses memory through").address % max([1, *stated]):
                raise UndefinedBehaviour(f"accesses memory that is not aligned to {stated[0]}")
            offset = 0 if type(pointers) is tuple else lane * size
            addresses[lane] = Pointer(base.address + offset, base.allocation)
        return addresses

    def load(state: State, *operands: Value) -> Value:
        *selection, others = operands
        lanes = list(others)
        for lane, pointer in enabled(state, *selection).items():
            lanes[lane] = state.memory.load(pointer, element)
        return tuple(lanes)

    def store(state: State, values: Value, *selection: Value) -> None:
        for lane, pointer in enabled(state, *selection).items():
            state.memory.store(pointer, element, values[lane])

    return load if loads else store

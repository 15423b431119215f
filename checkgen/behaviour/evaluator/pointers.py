"""Operations on addresses."""

from collections.abc import Sequence

from checkgen.behaviour.evaluator.lanes import lanewise
from checkgen.behaviour.evaluator.state import Context, State, Step
from checkgen.behaviour.ir.syntax import Instruction, is_internal
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import POISON, Allocation, Pointer, Value, signed
from checkgen.behaviour.limits import Undecided, Unsupported
from checkgen.behaviour.semantics import integers
from checkgen.behaviour.semantics.world import SPACING

_AMDGPU_SEGMENTS = {3: "shared", 5: "private"}


def address_of(state: State, name: str) -> Pointer:
    if name in state.globals:
        return state.globals[name]
    module, address = state.module, state.world.addresses.of(f"@{name}")
    variable = module.variable(name)
    if variable is None:
        if module.callee(name) is None:
            raise Unsupported(f"the undeclared @{name}")
        allocation = Allocation(f"@{name}", address, 1, "function")
    else:
        is_added = module.source and name not in module.source.index.variables
        if is_added and "constant" not in variable.attributes:
            state.opaque = f"@{name}"  # It may stand in for those of the source.
        # A declaration does not say where the object ends.
        least = SPACING // 4 if "external" in variable.attributes else 0
        size = max(least, module.layout.size(variable.type))
        if size > SPACING // 2:
            raise Unsupported("a global this large")
        allocation = Allocation(
            f"@{name}",
            address,
            size,
            "constant" if "constant" in variable.attributes else "global",
            hidden=is_internal(variable.attributes),
        )
    state.world.allocations[address // SPACING] = allocation
    pointer = state.globals[name] = Pointer(address, allocation)
    if variable and variable.initializer:
        state.spend(allocation.size // 4)
        value = state.call(state, variable.initializer, ())
        data = state.memory.encoding.to_bytes(variable.type, value)
        state.memory.private.update(enumerate(data, address))
    return pointer


def element_pointer(new: Instruction, types: Sequence[Type], context: Context) -> Step:
    layout = context.module.layout
    bits = layout.index_bits(types[0].scalar)
    if bits < 32:
        raise Unsupported(f"an index of {bits} bits")
    inbounds, nuw = "inbounds" in new.flags, "nuw" in new.flags
    nusw, mask = inbounds or "nusw" in new.flags, (1 << bits) - 1
    widths = [type_.scalar.bits for type_ in types[1:]]
    stride = layout.size(new.element)

    def compute(state: State, base: Pointer, *indices: int) -> Value:
        address, total, type_ = base.address & mask, 0, None
        for written, width in zip(indices, widths, strict=True):
            exact = signed(written, width)
            index = signed(exact & mask, bits)
            if (nusw and index != exact) or (nuw and width > bits and written >> bits):
                return POISON
            if type_ is None:
                offset, unsigned, type_ = index * stride, (index & mask) * stride, new.element
            else:
                offset = layout.offset(type_, index)
                unsigned = layout.offset(type_, index & mask) if index < 0 else offset
                type_ = type_.member(index)
            total += offset
            if nuw and (address + unsigned) >> bits:
                return POISON
            if nusw and not (
                integers.fits_signed(offset, bits) and integers.fits_signed(total, bits)
            ):
                return POISON
            if nusw and (address + offset) >> bits:
                return POISON
            address = address + offset & mask
            if inbounds and offset and not in_bounds(base, address):
                return POISON
        return Pointer(base.address & ~mask | address, base.allocation)

    def in_bounds(base: Pointer, address: int) -> bool:
        if base.allocation is None:
            if base.address or types[0].scalar.address_space or _null_is_valid(context):
                raise Undecided("an address made from an integer")
            return False
        start, size = base.allocation.address, base.allocation.size
        return 0 <= base.address - start <= size and 0 <= address - start <= size

    return lanewise(compute, types, context, may_poison=bool(new.flags))


def _null_is_valid(context: Context) -> bool:
    return "null_pointer_is_valid" in context.attributes


def comparison(new: Instruction, types: Sequence[Type], context: Context) -> Step:
    compare = integers.comparison(new.operation, types[0].scalar.bits, new.flags)

    def is_inside(pointer: Pointer) -> bool:
        if pointer.allocation is None:
            return not pointer.address
        return 0 <= pointer.address - pointer.allocation.address < pointer.allocation.size

    def compute(state: State, a: Pointer, b: Pointer) -> Value:
        result = compare(a.address, b.address)
        if not (a.is_local or b.is_local):
            return result
        is_equality, is_same = new.operation in ("eq", "ne"), a.allocation == b.allocation
        inside = is_inside(a) and is_inside(b)
        if (is_equality and (is_same or inside)) or (is_same and inside):
            return result
        return state.choices.such_as(result)

    return lanewise(compute, types, context, may_poison=bool(new.flags))


def cast(new: Instruction, types: Sequence[Type], context: Context) -> Step:
    mask = new.type.scalar.mask

    def to_integer(state: State, pointer: Pointer) -> Value:
        state.world.consulted = True
        number = pointer.address & mask
        return state.choices.such_as(number) if pointer.is_local else number

    def to_pointer(state: State, number: int) -> Value:
        return state.memory.locate(number & mask)

    def to_address_space(state: State, pointer: Pointer) -> Value:
        if pointer.allocation is None or pointer.address > mask:
            raise Undecided("an `addrspacecast` of an address outside any object")
        segment = _AMDGPU_SEGMENTS.get(new.type.scalar.address_space)
        if state.asked_address_space and segment not in (None, state.world.flat_address_space):
            return POISON
        return pointer

    steps: dict[str, Step] = {"inttoptr": to_pointer, "addrspacecast": to_address_space}
    return lanewise(steps.get(new.opcode, to_integer), types, context, may_poison=False)


def masked(state: State, pointer: Pointer, mask: int) -> Value:
    result = Pointer(pointer.address & mask, pointer.allocation)
    return state.choices.such_as(result) if pointer.is_local else result

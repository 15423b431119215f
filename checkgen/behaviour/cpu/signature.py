"""How a function's arguments and result lie in the mailbox, and how IR spells its call."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checkgen.behaviour.emitted import as_bytes, as_value
from checkgen.behaviour.evaluator.state import State
from checkgen.behaviour.ir import types
from checkgen.behaviour.ir.layout import Layout, round_up
from checkgen.behaviour.ir.syntax import Attributes, Function, Instruction, Operand
from checkgen.behaviour.ir.tokens import names
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import Value, signed
from checkgen.behaviour.limits import UndefinedBehaviour, Unsupported

ROOM = 0x4000
"""For the arguments, and as much for the result."""
_MOST_LEAVES = 100
_CONVENTIONS = names(
    """
    fastcc coldcc tailcc swiftcc swifttailcc preserve_mostcc preserve_allcc x86_stdcallcc
    x86_fastcallcc x86_thiscallcc x86_regcallcc x86_64_sysvcc win64cc aarch64_vector_pcs
    aarch64_sve_vector_pcs riscv_vector_cc
    """
)
_PASSED_ON = _CONVENTIONS | {"signext", "zeroext", "inreg", "nest", "swiftself"}
_OTHER_ABI = re.compile(r"(?!ccc)\w*cc\d*|\w+_pcs|swift\w+|inalloca|preallocated|alignstack|byref")


class Leaf(NamedTuple):
    """A scalar or vector in a value."""

    type: Type
    indices: tuple[int, ...]
    carrier: Type
    """What it is in the mailbox: whole bytes, and for a narrow integer a whole register."""
    offset: int


class Parcel(NamedTuple):
    """An argument or a result."""

    type: Type
    attributes: str
    """Those that decide how it is passed."""
    leaves: tuple[Leaf, ...]

    def packed(self, state: State, value: Value) -> Iterator[tuple[int, bytes]]:
        """The bits that mean nothing are set or clear by chance, as a caller may leave them."""
        for leaf in self.leaves:
            own = value
            for index in leaf.indices:
                own = own[index]
            if leaf.type.kind == "int" and type(own) is int:
                own |= hash((state.world.seed, leaf.offset)) << leaf.type.bits & leaf.carrier.mask
            yield leaf.offset, as_bytes(state, leaf.carrier, own)

    def unpacked(self, state: State, data: bytes) -> Value:
        values = (self._narrowed(state, leaf, data) for leaf in self.leaves)
        return _assembled(self.type, values)

    def _narrowed(self, state: State, leaf: Leaf, data: bytes) -> Value:
        value, lane = as_value(state, leaf.carrier, data[leaf.offset :]), leaf.type.scalar
        if leaf.carrier == leaf.type:
            return value
        if leaf.type.kind == "vector":
            return tuple(bits & lane.mask for bits in value)
        own = value & lane.mask
        if value != (signed(own, lane.bits) if self.is_signed else own) & leaf.carrier.mask:
            raise UndefinedBehaviour(f"does not extend an {lane.name} as promised")
        return own

    @property
    def is_signed(self) -> bool:
        return "signext" in self.attributes


class Signature(NamedTuple):
    convention: str
    result: Parcel
    parameters: tuple[Parcel, ...]

    @classmethod
    def of(cls, function: Function | Instruction, layout: Layout) -> "Signature":
        operands = function.operands if isinstance(function, Instruction) else function.parameters
        promises = {name: () for name in function.promises if name not in _CONVENTIONS}
        [result] = _parcels([Operand(function.type, "", promises)], layout)
        convention = "".join(_CONVENTIONS & function.promises.keys())
        return cls(convention, result, tuple(_parcels(operands, layout)))

    def takes(self, call: "Signature") -> bool:
        """A call may leave to the declaration how a value is passed."""
        own, other = ((side.result, *side.parameters) for side in (self, call))
        if self.convention != call.convention or len(own) != len(other):
            return False
        pairs = zip(own, other, strict=True)
        return all(a.type == b.type and b.attributes in ("", a.attributes) for a, b in pairs)

    @property
    def returns(self) -> str:
        """What stands between `call` or `define` and the name."""
        return f"{self.convention} {self.result.attributes} {spelled(self.result.type)}"

    def listed(self, values: Sequence[str]) -> str:
        pairs = zip(self.parameters, values, strict=True)
        return ", ".join(f"{spelled(own.type)} {own.attributes} {value}" for own, value in pairs)


def spelled(type_: Type) -> str:
    """With no name of the test's module in it."""
    members = ", ".join(map(spelled, type_.members))
    if type_.kind == "struct":
        return f"<{{{members}}}>" if type_.packed else f"{{{members}}}"
    return f"[{type_.count} x {members}]" if type_.kind == "array" else type_.name


def extent(parcels: Sequence[Parcel], layout: Layout) -> int:
    ends = (leaf.offset + layout.store_size(leaf.carrier) for own in parcels for leaf in own.leaves)
    return max(ends, default=0)


def _parcels(operands: Sequence[Operand], layout: Layout) -> Iterator[Parcel]:
    offset = 0
    for operand in operands:
        leaves = []
        for indices, type_ in _leaves(operand.type):
            carrier = _carrier(type_, layout)
            leaves.append(Leaf(type_, indices, carrier, offset))
            offset += round_up(layout.store_size(carrier), 16)
            if offset > ROOM or len(leaves) > _MOST_LEAVES:
                raise Unsupported("arguments this large")
        yield Parcel(operand.type, _passing(operand.attributes), tuple(leaves))


def _leaves(type_: Type, path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Type]]:
    if type_.kind in ("struct", "array"):
        for index, part in enumerate(type_.parts):
            yield from _leaves(part, (*path, index))
    elif type_.kind != "void":
        yield path, type_


def _assembled(type_: Type, leaves: Iterator[Value]) -> Value:
    if type_.kind in ("struct", "array"):
        return tuple(_assembled(part, leaves) for part in type_.parts)
    return None if type_.kind == "void" else next(leaves)


def _carrier(type_: Type, layout: Layout) -> Type:
    lane = type_.scalar
    is_long = lane.kind == "float" and lane.bits > 64
    # llc cannot load or store these.
    is_uneven = "vscale" in type_.name and type_.count.bit_count() > 1
    if lane.kind == "other" or lane.address_space or is_long or is_uneven:
        raise Unsupported(f"{type_.name} as a parameter")
    if lane.kind != "int":
        return type_
    least = 8 if type_.kind == "vector" else layout.pointer(0).bits
    wide = types.integer(max(least, 1 << (lane.bits - 1).bit_length()))
    if type_.kind == "int":
        return wide
    name = type_.name.replace(f"{lane.name}>", f"{wide.name}>")
    return Type("vector", name, members=(wide,), count=type_.count)


def _passing(attributes: Attributes) -> str:
    words = sorted(_PASSED_ON & attributes.keys())
    if other := next(filter(_OTHER_ABI.fullmatch, attributes.keys() - _PASSED_ON), None):
        raise Unsupported(f"`{other}`")
    if "byval" in attributes:
        if "align" not in attributes:
            raise Unsupported("`byval` without an alignment")
        words.append(f"byval([{attributes['byval'][0]} x i8]) align {attributes['align'][0]}")
    return " ".join([*words, "sret(i8)"] if "sret" in attributes else words)

"""The memory of one run."""

from collections.abc import Sequence

from checkgen.behaviour.ir.layout import Layout, round_up
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import (
    SOME,
    UNDEF,
    Allocation,
    Byte,
    Pointer,
    Special,
    Value,
)
from checkgen.behaviour.limits import Undecided, UndefinedBehaviour
from checkgen.behaviour.semantics.choices import Choices
from checkgen.behaviour.semantics.encoding import Encoding
from checkgen.behaviour.semantics.world import SPACING, STACK_ADDRESS, World

_GAP = 64
_WORD = 8


class Memory:
    def __init__(self, world: World, layout: Layout, choices: Choices) -> None:
        self.world = world
        self.layout = layout
        self.encoding = Encoding(layout, choices, self.locate)
        self.written: dict[int, Byte] = {}
        """Outside the stack."""
        self.private: dict[int, Byte] = {}
        """The stack, and this side's constants."""
        self.dead: set[Allocation] = set()
        self.whole_words = False
        """An access may cover the rest of a word, as that of an expanded atomic does."""
        self._stack: list[Allocation] = []
        self._top = STACK_ADDRESS

    def allocate(self, name: str, size: int, alignment: int) -> Pointer:
        if size > SPACING or alignment > SPACING or len(self._stack) > 200:
            raise Undecided("a stack this large")
        # Aligned as promised and no better, to catch an access that assumes more.
        address = round_up(self._top + _GAP, 2 * alignment) + alignment
        self._top = address + size
        self._stack.append(Allocation(name, address, size, "stack"))
        return Pointer(address, self._stack[-1])

    def free(self, allocation: Allocation) -> None:
        self.dead.add(allocation)
        inside = range(allocation.address, allocation.address + allocation.size)
        self.written = {at: byte for at, byte in self.written.items() if at not in inside}

    def locate(self, address: int) -> Pointer:
        if address >= STACK_ADDRESS:
            near = (slot for slot in self._stack if -_WORD < address - slot.address <= slot.size)
            return Pointer(address, next(near, None))
        return Pointer(address, self.world.allocations.get(address // SPACING))

    def check(self, pointer: Value, size: int, alignment: int = 1) -> Allocation:
        """Raises unless `size` bytes can be accessed."""
        if pointer is SOME:
            raise Undecided("an address that depends on undef")
        if type(pointer) is Special:
            raise UndefinedBehaviour(f"accesses memory through {pointer.value}")
        allocation: Allocation | None = pointer.allocation
        if allocation is None:
            if pointer.address:
                raise Undecided("an address made from an integer")
            raise UndefinedBehaviour("accesses memory through null")
        if allocation.kind == "function" or (self.dead and allocation in self.dead):
            raise Undecided("an access to a function, or outside a lifetime")
        start, end = allocation.address, allocation.address + allocation.size
        if self.whole_words:
            start, end = start - start % _WORD, round_up(end, _WORD)
        if not start <= pointer.address <= end - size:
            raise UndefinedBehaviour("accesses memory out of bounds")
        if pointer.address % alignment:
            raise UndefinedBehaviour(f"accesses memory that is not aligned to {alignment}")
        return allocation

    def read(self, pointer: Value, size: int, alignment: int = 1) -> list[Byte]:
        self.check(pointer, size, alignment)
        addresses = range(pointer.address, pointer.address + size)
        if pointer.is_local or pointer.address in self.private:
            return [self.private.get(address, UNDEF) for address in addresses]
        return list(map(self.byte, addresses))

    def byte(self, address: int) -> Byte:
        byte = self.written.get(address)
        if byte is None:
            byte = self.world.memory.get(address)
        return self.world.initial_byte(address) if byte is None else byte

    def put(self, address: int, byte: Byte) -> None:
        """As another thread."""
        self.written[address] = byte

    def write(self, pointer: Value, data: Sequence[Byte], alignment: int = 1) -> None:
        kind = self.check(pointer, len(data), alignment).kind
        if kind == "constant":
            raise UndefinedBehaviour("writes to a constant")
        store = self.private if kind == "stack" else self.written
        store.update(enumerate(data, pointer.address))

    def prepare(self, pointer: Value, type_: Type, alignment: int = 1) -> None:
        """Gives untouched memory a telling value of the type that is about to be loaded."""
        size = self.layout.store_size(type_)
        kind, address = self.check(pointer, size, alignment).kind, pointer.address
        initial = self.world.memory
        if kind == "stack" or address in self.private:
            return
        if address not in initial and address not in self.written:
            value = self.world.made_up(address, pointer, type_)
            for position, byte in enumerate(self.encoding.to_bytes(type_, value), address):
                initial.setdefault(position, byte)

    def load(self, pointer: Value, type_: Type, alignment: int = 1) -> Value:
        self.prepare(pointer, type_, alignment)
        return self.encoding.from_bytes(type_, self.read(pointer, self.layout.store_size(type_)))

    def store(self, pointer: Value, type_: Type, value: Value, alignment: int = 1) -> None:
        self.write(pointer, self.encoding.to_bytes(type_, value), alignment)

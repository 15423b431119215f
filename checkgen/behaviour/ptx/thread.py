"""The registers and the memory of one thread."""

from collections.abc import Mapping, Set

from checkgen.behaviour.evaluator.pointers import address_of
from checkgen.behaviour.evaluator.state import State
from checkgen.behaviour.ir.values import Allocation, Pointer, scalars
from checkgen.behaviour.limits import UndefinedBehaviour
from checkgen.behaviour.ptx.syntax import Routine
from checkgen.behaviour.semantics.world import STACK_ADDRESS

STATE_SPACES = {0: "generic", 1: "global", 3: "shared", 4: "const", 5: "local", 7: "shared"}
_NEVER_WRITTEN = 0xCD


class Thread:
    def __init__(self, state: State, routine: Routine) -> None:
        self.state, self.memory = state, state.memory
        self.registers: dict[str, int] = {}
        self.spaces: dict[Allocation, set[str]] = {}
        """The state spaces in which an allocation may be accessed, where that is known."""
        self._addresses = {
            name: self.memory.allocate(name, size, alignment).address
            for name, size, alignment in routine.variables.values()
        }

    def address_of(self, symbol: str) -> int:
        return self._addresses.get(symbol) or address_of(self.state, symbol).address

    def note_spaces(
        self, spaces: Mapping[int, Set[str]], arguments: list[tuple[int, object]]
    ) -> None:
        """`arguments` have the address space of their type, and `spaces` say what each allows."""
        for address_space, value in arguments:
            for pointer in scalars(value):
                if type(pointer) is Pointer and pointer.allocation:
                    self.spaces.setdefault(pointer.allocation, set()).update(spaces[address_space])

    def check(self, address: int, size: int, space: str) -> None:
        """A load may cover more than its object, as that of an aligned word does."""
        allocation = self.memory.locate(address).allocation
        if allocation is None:
            raise UndefinedBehaviour(f"accesses 0x{address:X}, where there is no memory")
        if address % size:
            raise UndefinedBehaviour(f"accesses memory that is not aligned to {size}")
        if space not in self.spaces.get(allocation, (space,)):
            raise UndefinedBehaviour(f"accesses {allocation.name} as {space} memory")

    def read(self, address: int, size: int) -> bytes:
        private, memory = self.memory.private, self.memory
        data = (
            private.get(at, _NEVER_WRITTEN)
            if at >= STACK_ADDRESS or at in private
            else memory.byte(at)
            for at in range(address, address + size)
        )
        return bytes(byte if isinstance(byte, int) else _NEVER_WRITTEN for byte in data)

    def write(self, address: int, data: bytes) -> None:
        store = self.memory.private if address >= STACK_ADDRESS else self.memory.written
        store.update(enumerate(data, address))

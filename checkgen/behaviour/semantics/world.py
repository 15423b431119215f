"""One input: the arguments, and all else that a function can learn from outside.

Memory and the results of callees are made up when they are first asked for, since only then is
their type known. Every later run on this input, of either side, finds the same.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import Allocation, Byte, Value
from checkgen.behaviour.limits import Undecided

# Allocations lie far apart, aligned beyond what code asks for, and within 31 bits.
FIRST_ADDRESS = 0x1000_0000
SPACING = 0x10_0000
STACK_ADDRESS = 0x7000_0000


class Addresses:
    """Gives each name one address, for all the inputs of a function."""

    def __init__(self, symbols: Sequence[str] = ()) -> None:
        """The `symbols` get the first addresses."""
        self._addresses = {
            f"@{name}": FIRST_ADDRESS + SPACING * at for at, name in enumerate(symbols)
        }

    def of(self, name: str) -> int:
        address = FIRST_ADDRESS + SPACING * len(self._addresses)
        if name not in self._addresses and address >= STACK_ADDRESS:
            raise Undecided("too many allocations")
        return self._addresses.setdefault(name, address)


@dataclass
class World:
    arguments: tuple[Value, ...]
    seed: int
    addresses: Addresses
    invent: Callable[[Type], Value]
    allocations: dict[int, Allocation] = field(default_factory=dict)
    """By `address // SPACING`."""
    contended: bool = False
    """Another thread writes to the memory of the first atomic access."""
    other_writes: list[tuple[int, int]] | None = None
    """That thread's steps: an address, and the bits that it flips there."""
    atomic_address: int = 0
    """Of that access."""
    memory: dict[int, Byte] = field(default_factory=dict)
    """As it is on entry."""
    given: dict[Hashable, tuple[Value, Type, Value]] = field(default_factory=dict)
    """What was made up: the pointer or callee that it came from, its type, and the value."""
    is_emitted: bool = False
    """The target is machine code, in which a volatile access looks like any other."""
    consulted: bool = False
    """A run depended on more than the arguments."""

    def made_up(self, key: Hashable, origin: Value, type_: Type) -> Value:
        self.consulted = True
        if (key, type_) not in self.given:
            self.given[key, type_] = (origin, type_, self.invent(type_))
        _, _, value = self.given[key, type_]
        return value

    def initial_byte(self, address: int) -> Byte:
        self.consulted = True
        return self.memory.setdefault(address, hash((self.seed, address)) >> 8 & 0xFF)

    @property
    def flat_address_space(self) -> str:
        """What a GPU's flat pointers point into."""
        return ("global", "global", "global", "shared", "private")[self.seed % 5]

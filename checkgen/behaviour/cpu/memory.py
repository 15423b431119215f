"""The evaluator's memory, kept in a machine."""

from collections.abc import Iterable, Mapping, Sequence
from random import Random

from checkgen.behaviour.cpu.machine import WORLD, Machine
from checkgen.behaviour.evaluator.state import State
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import Allocation, Byte, Pointer, Value
from checkgen.behaviour.limits import Undecided, UndefinedBehaviour
from checkgen.behaviour.semantics.memory import Memory

_BLOCK = 64
_MARGIN = 16


class MachineMemory(Memory):
    """Only the blocks around what the source touches are set up, and looked at afterwards."""

    def __init__(self, state: State, machine: Machine, stack: range) -> None:
        super().__init__(state.world, state.module.layout, state.choices)
        self._machine, self._stack_range = machine, stack
        self._initial: dict[range, bytes] = {}
        self._open: list[int] = []
        """Where the source has no number, so that whatever is there may have been written."""

    def set_up(self, written_by_source: Iterable[int]) -> int:
        """Returns how many bytes that took."""
        for address in written_by_source:
            self.world.initial_byte(address)
        known: Mapping[int, Byte] = self.world.memory | self.private
        chunks = {address // _MARGIN for address in known}
        blocks = {(chunk + side) * _MARGIN // _BLOCK for chunk in chunks for side in (-1, 1)}
        if any(block * _BLOCK >= WORLD.stop for block in blocks):
            raise Undecided("too many allocations")
        filler = Random(self.world.seed).randbytes(_BLOCK) if blocks else b""
        data = {block: bytearray(filler) for block in sorted(blocks) if block * _BLOCK in WORLD}
        for address, byte in known.items():
            if isinstance(byte, int):
                data[address // _BLOCK][address % _BLOCK] = byte
            elif address not in self.private:
                self._open.append(address)
        for block, content in data.items():
            self._initial[range(block * _BLOCK, (block + 1) * _BLOCK)] = bytes(content)
            self._machine.write(block * _BLOCK, bytes(content))
        return _BLOCK * len(data)

    def note_writes(self) -> None:
        self.written, now = {}, {}
        for place, new in zip(self._initial, self._machine.read([*self._initial]), strict=True):
            now[place.start // _BLOCK] = new
            if new != (old := self._initial[place]):
                changes = zip(place, old, new, strict=True)
                self.written.update((at, byte) for at, was, byte in changes if byte != was)
        self.written.update((at, now[at // _BLOCK][at % _BLOCK]) for at in self._open)

    def locate(self, address: int) -> Pointer:
        if address in self._stack_range:
            rest = self._stack_range.stop - address
            return Pointer(address, Allocation("the stack", address, rest, "stack"))
        return super().locate(address) if address in WORLD else Pointer(address)

    def check(self, pointer: Value, size: int, alignment: int = 1) -> Allocation:
        start = pointer.address
        if not any(start in own and start + size <= own.stop for own in (WORLD, self._stack_range)):
            raise UndefinedBehaviour("passes on an address where there is no memory")
        return Allocation("", start, size, "heap")

    def prepare(self, pointer: Value, type_: Type, alignment: int = 1) -> None:
        """The source's run has done so."""

    def read(self, pointer: Value, size: int, alignment: int = 1) -> list[Byte]:
        self.check(pointer, size)
        return [*self._machine.read([range(pointer.address, pointer.address + size)])[0]]

    def write(self, pointer: Value, data: Sequence[Byte], alignment: int = 1) -> None:
        self.check(pointer, len(data))
        self._machine.write(pointer.address, bytes(b if isinstance(b, int) else 0 for b in data))

    def byte(self, address: int) -> Byte:
        return self.read(Pointer(address), 1)[0]

    def put(self, address: int, byte: Byte) -> None:
        self.write(Pointer(address), [byte])

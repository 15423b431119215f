"""Another thread, which writes to an atomic's word and to its neighbours.

It makes the same few writes in every run on one input. In the target, one comes before each
atomic step. The source may place them anywhere between its own steps, and one placing must
explain the target. They flip bits, so that a late write hides nothing that came before it.
"""

from random import Random

from checkgen.behaviour.ir.values import Pointer
from checkgen.behaviour.semantics.choices import Choices
from checkgen.behaviour.semantics.memory import Memory

_WORD = 4


class OtherThread:
    def __init__(self, memory: Memory, choices: Choices) -> None:
        self._memory = memory
        self._choices = choices
        self.writes_done = 0

    def aim(self, pointer: Pointer, size: int, *, neighbours: bool = True) -> None:
        """The source's first atomic access to shared memory decides where the writes go."""
        world = self._memory.world
        if not world.contended or world.other_writes is not None or not self._choices.is_source:
            return
        if pointer.allocation is None or pointer.allocation.kind not in ("heap", "global"):
            return
        random, world.atomic_address = Random(world.seed), pointer.address
        own = range(pointer.address, pointer.address + size)
        start = pointer.address - pointer.address % _WORD
        word = range(start, start + max(size, _WORD)) if neighbours else own
        world.other_writes = [
            (random.choice(random.choice((own, word))), random.choice((1, 0x80, 0x55, 0xFF)))
            for _ in range(random.randint(1, 3))
        ]
        if random.random() < 0.25:
            # The old value comes back.
            world.other_writes.append(world.other_writes[-1])

    def interleave(self) -> None:
        """Before an atomic step."""
        if left := len(self._memory.world.other_writes or ()) - self.writes_done:
            self._write(self._choices.pick(left + 1) if self._choices.is_source else 1)

    def finish(self) -> None:
        self._write(len(self._memory.world.other_writes or ()))

    def _write(self, count: int) -> None:
        memory = self._memory
        for address, flipped in (memory.world.other_writes or [])[self.writes_done :][:count]:
            old = memory.byte(address)
            memory.put(address, old ^ flipped if isinstance(old, int) else old)
            self.writes_done += 1

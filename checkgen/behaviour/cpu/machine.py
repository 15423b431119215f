"""What is asked of the tools and the emulators, which are outside `checkgen`."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol

from checkgen.behaviour.cpu.cpus import Cpu
from checkgen.behaviour.cpu.linking import Image, ObjectFile
from checkgen.behaviour.semantics.world import FIRST_ADDRESS, SPACING

Emulator = Literal["unicorn", "qemu"]

MAILBOX = range(0x80_0000, 0x81_0000)
"""Where the harness finds what to call, and leaves what comes of it."""
WORLD = range(FIRST_ADDRESS, FIRST_ADDRESS + 256 * SPACING)
STACK_SIZE = 0x40_0000

START = "utc.start"
PAUSE = "utc.pause"
"""A machine stops when this is called. Under qemu it serves requests on its pipes."""
RESUME = "utc.resume"
"""It only returns."""


class UnknownInstruction(Exception):
    """The emulator lacks it."""


class Setting(NamedTuple):
    emulator: Emulator
    vector_bits: int
    watches_reads: bool


class Machine(Protocol):
    """It starts anew by itself if its last run did not end in a pause."""

    on_read: Callable[[int, int], None] | None
    """Given the address and size of a load from `WORLD`, before it happens."""

    def read(self, ranges: Sequence[range]) -> list[bytes]: ...

    def write(self, address: int, data: bytes) -> None: ...

    def run(self, instructions: int) -> None:
        """Until the next pause.

        Raises `UndefinedBehaviour` on a fault, `Exits` on a trap, `LoopsForEver` after that many
        instructions, and `UnknownInstruction`.
        """

    def restart(self) -> None:
        """Forget the call that is under way."""


class Host(Protocol):
    """Each method raises `Unsupported` if it cannot."""

    def assemble(self, text: str, cpu: Cpu) -> ObjectFile: ...

    def compile(self, ir: str, cpu: Cpu) -> ObjectFile: ...

    def start(self, image: Image, cpu: Cpu, setting: Setting) -> Machine: ...

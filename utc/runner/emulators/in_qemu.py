"""A machine in a process of qemu-user, whose harness reads and writes memory through pipes."""

import os
import signal
import struct
import tempfile
from collections.abc import Callable, Sequence

from checkgen.behaviour.cpu.cpus import Cpu
from checkgen.behaviour.cpu.linking import IMAGE_ADDRESS, Image
from checkgen.behaviour.cpu.machine import MAILBOX, START, WORLD, Setting, UnknownInstruction
from checkgen.behaviour.ir.layout import Layout
from checkgen.behaviour.limits import Exits, LoopsForEver, UndefinedBehaviour, Unsupported
from utc.system.process import Ended, LimitExceeded, Server

_PAGE = 0x1000
_REQUEST = struct.Struct("<4Q")
_INSTRUCTIONS_A_SECOND = 5_000_000
"""Far fewer than qemu runs."""
_SECONDS_TO_SERVE = 5
_READ, _WRITE, _EXECUTE = 4, 2, 1


class QemuMachine:
    on_read: Callable[[int, int], None] | None = None

    def __init__(self, program: str, image: Image, cpu: Cpu, setting: Setting, folder: str) -> None:
        self._program, self._qemu, self._folder = program, cpu.qemu, folder
        bits = setting.vector_bits
        self._models = [model.format(bits=bits, bytes=bits // 8) for model in cpu.qemu.models]
        descriptor, self._path = tempfile.mkstemp(dir=folder)
        os.fchmod(descriptor, 0o700)
        with open(descriptor, "wb") as file:
            file.write(_executable(image, Layout(cpu.layout).pointer(0).bits))
        self._unsent = b""
        self._server: Server | None = None
        self._running()

    def read(self, ranges: Sequence[range]) -> list[bytes]:
        for own in filter(None, ranges):
            self._unsent += _REQUEST.pack(self._qemu.write, 1, own.start, len(own))
        data = iter(self._exchange(sum(map(len, ranges)), _SECONDS_TO_SERVE))
        return [bytes(next(data) for _ in own) for own in ranges]

    def write(self, address: int, data: bytes) -> None:
        if data:
            self._unsent += _REQUEST.pack(self._qemu.read, 0, address, len(data)) + data

    def run(self, instructions: int) -> None:
        self._unsent += _REQUEST.pack(0, 0, 0, 0)
        self._exchange(1, instructions / _INSTRUCTIONS_A_SECOND)

    def restart(self) -> None:
        if self._server:
            self._server.close()
        self._server, self._unsent = None, b""

    close = restart

    def _exchange(self, size: int, cpu_seconds: float) -> bytes:
        server, sent, self._unsent = self._running(), self._unsent, b""
        try:
            return server.exchange(sent, size, cpu_seconds)
        except LimitExceeded:
            stop: Exception = LoopsForEver()
        except Ended as ended:
            stop = _cause_of(ended)
        self.restart()
        raise stop

    def _running(self) -> Server:
        while not self._server:
            if not self._models:
                raise Unsupported("with a qemu that cannot start")
            self._server = Server(
                [self._program, "-cpu", self._models[0], self._path], self._folder
            )
            try:
                self._server.exchange(b"", 1, _SECONDS_TO_SERVE)
            except (Ended, LimitExceeded):
                self._server.close()
                self._server = None
                del self._models[0]
        return self._server


def _cause_of(ended: Ended) -> Exception:
    # qemu itself fails an assertion on some instructions, and then dies as if the code had faulted.
    is_the_codes = all("uncaught target signal" in line for line in ended.stderr.splitlines())
    if is_the_codes and -ended.status in (signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE):
        return UndefinedBehaviour("makes the CPU fault")
    return Exits() if -ended.status == signal.SIGTRAP else UnknownInstruction()


def _executable(image: Image, bits: int) -> bytes:
    """An ELF file with the image on its second page."""
    segments = [
        (MAILBOX.start, 0, len(MAILBOX), _READ | _WRITE),
        (IMAGE_ADDRESS, len(image.data), len(image.data), _READ | _EXECUTE),
        (WORLD.start, 0, len(WORLD), _READ | _WRITE),
    ]
    table = b"".join(
        struct.pack("<2I6Q", 1, access, _PAGE, address, address, stored, size, _PAGE)
        if bits == 64
        else struct.pack("<8I", 1, _PAGE, address, address, stored, size, access, _PAGE)
        for address, stored, size, access in segments
    )
    header = struct.Struct(f"<4s3B9x2HI3{'Q' if bits == 64 else 'I'}I6H")
    identity = b"\x7fELF", bits // 32, 1, 1, 2, image.machine, 1
    places = image.functions[START], header.size, 0, 0
    sizes = header.size, len(table) // len(segments), len(segments), 0, 0, 0
    return (header.pack(*identity, *places, *sizes) + table).ljust(_PAGE, b"\0") + image.data

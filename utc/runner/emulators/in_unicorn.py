"""A machine in this process. It has no operating system to call."""

from collections.abc import Callable, Sequence

import unicorn
from unicorn import unicorn_const

from checkgen.behaviour.cpu.cpus import Cpu
from checkgen.behaviour.cpu.linking import IMAGE_ADDRESS, Image
from checkgen.behaviour.cpu.machine import (
    MAILBOX,
    PAUSE,
    RESUME,
    STACK_SIZE,
    START,
    WORLD,
    Setting,
    UnknownInstruction,
)
from checkgen.behaviour.ir.layout import round_up
from checkgen.behaviour.limits import Exits, LoopsForEver, UndefinedBehaviour, Unsupported
from checkgen.behaviour.semantics.world import STACK_ADDRESS

_PAGE = 0x1000
_INSTRUCTIONS_TO_START = 1000


class UnicornMachine:
    on_read: Callable[[int, int], None] | None = None

    def __init__(self, image: Image, cpu: Cpu, setting: Setting) -> None:
        self._cpu, self._functions, own = cpu, image.functions, cpu.unicorn
        self._constants = vars(getattr(unicorn, f"{own.architecture.lower()}_const"))
        mode = getattr(unicorn_const, f"UC_MODE_{own.mode}")
        self._uc = uc = unicorn.Uc(getattr(unicorn_const, f"UC_ARCH_{own.architecture}"), mode)
        uc.ctl_set_cpu_model(self._constants[f"UC_CPU_{own.model}"])
        code = unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC
        uc.mem_map(IMAGE_ADDRESS, round_up(len(image.data), _PAGE) + _PAGE, code)
        uc.mem_write(IMAGE_ADDRESS, image.data)
        stack = range(STACK_ADDRESS, STACK_ADDRESS + STACK_SIZE + 2 * _PAGE)
        for data in (MAILBOX, WORLD, stack):
            uc.mem_map(data.start, len(data), unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE)
        for name, value in {**own.reset, own.stack: stack.stop - _PAGE}.items():
            uc.reg_write(self._register(name), value)
        self._interrupt: int | None = None
        uc.hook_add(unicorn.UC_HOOK_INTR, self._interrupted)
        if setting.watches_reads:
            uc.hook_add(unicorn.UC_HOOK_MEM_READ, self._reading, None, WORLD.start, WORLD.stop)
        self._reset = uc.context_save()
        self.restart()

    def read(self, ranges: Sequence[range]) -> list[bytes]:
        return [bytes(self._uc.mem_read(own.start, len(own))) if own else b"" for own in ranges]

    def write(self, address: int, data: bytes) -> None:
        self._uc.mem_write(address, data)

    def run(self, instructions: int) -> None:
        if stop := self._run_from(RESUME, instructions):
            self.restart()
            raise stop

    def restart(self) -> None:
        self._uc.context_restore(self._reset)
        if self._run_from(START, _INSTRUCTIONS_TO_START):
            raise Unsupported("a subtarget that Unicorn cannot start")

    def _run_from(self, function: str, instructions: int) -> Exception | None:
        """What kept it from the next pause."""
        self._interrupt, error, pause = None, 0, self._functions[PAUSE]
        try:
            self._uc.emu_start(self._functions[function], pause, count=instructions)
        except unicorn.UcError as raised:
            error = raised.errno
        counter = self._uc.reg_read(self._register(self._cpu.unicorn.counter))
        if not error and self._interrupt is None:
            return None if counter == pause else LoopsForEver()
        if self._is_trap(counter):
            return Exits()
        if error == unicorn.UC_ERR_INSN_INVALID or self._interrupt == self._cpu.unicorn.illegal:
            return UnknownInstruction()
        return UndefinedBehaviour("makes the CPU fault")

    def _is_trap(self, address: int) -> bool:
        try:
            return bytes(self._uc.mem_read(address, len(self._cpu.trap))) == self._cpu.trap
        except unicorn.UcError:
            return False

    def _register(self, name: str) -> int:
        return int(self._constants[f"UC_{self._cpu.unicorn.architecture}_REG_{name}"])

    def _interrupted(self, uc: unicorn.Uc, number: int, _: object) -> None:
        self._interrupt = number
        uc.emu_stop()

    def _reading(self, uc: unicorn.Uc, access: int, address: int, size: int, *_: object) -> None:
        if self.on_read:
            self.on_read(address, size)

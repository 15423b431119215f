"""Makes object files with the tools of one RUN line, and starts machines for them."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.enums import ENUM_E_MACHINE
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import SymbolTableSection

from checkgen.behaviour.cpu.cpus import Cpu
from checkgen.behaviour.cpu.linking import Fixup, Image, ObjectFile, Section, Symbol
from checkgen.behaviour.cpu.machine import Machine, Setting
from checkgen.behaviour.limits import Unsupported
from checkgen.behaviour.runs import Backend
from checkgen.problems import Problem
from checkgen.testfile.runs import Stage
from utc.runner.emulators.in_qemu import QemuMachine
from utc.runner.emulators.in_unicorn import UnicornMachine
from utc.runner.shell import Shell
from utc.system.process import Killed, text_of

_ASSEMBLER = "llvm-mc"
_UNWINDING = (".eh_frame", ".gcc_except_table")


class Tools(ExitStack):
    """A `Host`. Its machines end when it is closed."""

    def __init__(self, shell: Shell, backend: Backend) -> None:
        super().__init__()
        self._shell, self._backend = shell, backend

    def assemble(self, text: str, cpu: Cpu) -> ObjectFile:
        # Only the compiler's own release is sure to know its instructions.
        compiler = os.path.realpath(self._shell.program(self._backend.stage))
        beside = os.path.join(os.path.dirname(compiler), _ASSEMBLER)
        program = beside if os.access(beside, os.X_OK) else _ASSEMBLER
        features = cpu.assembler_features or ",".join(self._backend.stage.values("mattr"))
        options = [f"-triple={self._backend.triple}", f"-mattr={features}", "--no-warn"]
        return self._object([program, *options], text, "assembly")

    def compile(self, ir: str, cpu: Cpu) -> ObjectFile:
        features = [f"-mattr={cpu.caller_features}"] if cpu.caller_features else []
        options = [*self._backend.abi_options, *features]
        return self._object([self._backend.stage.args[0], *options], ir, "a caller")

    def start(self, image: Image, cpu: Cpu, setting: Setting) -> Machine:
        if setting.emulator == "unicorn":
            return UnicornMachine(image, cpu, setting)
        program = self._shell.tools.find(cpu.qemu.program)
        if not program:
            raise Unsupported("without qemu-user")
        machine = QemuMachine(program, image, cpu, setting, self._shell.scratch)
        return self.enter_context(closing(machine))

    def _object(self, argv: Sequence[str], text: str, subject: str) -> ObjectFile:
        stage = Stage((*argv, "-filetype=obj", "-o", "-"))
        try:
            piped = self._shell.run([stage], text.encode(errors="surrogateescape"))
        except Killed:
            raise
        except Problem:
            raise Unsupported(f"{subject}, since {stage.program} is not found") from None
        if piped.failed or not piped.stdout.startswith(b"\x7fELF"):
            cause = re.search(r"(?:error|ERROR): (?!.*error: )(.*)", text_of(piped.stderr))
            raise Unsupported(
                f"{subject} that {stage.program} rejects: {cause[1] if cause else '?'}"
            )
        return _read(ELFFile(io.BytesIO(piped.stdout)))


def _read(elf: ELFFile) -> ObjectFile:
    every = list(elf.iter_sections())
    [table] = (section for section in every if isinstance(section, SymbolTableSection))
    symbols = list(_symbols(table))
    kept = {
        index: section
        for index, section in enumerate(every)
        if section["sh_flags"] & (SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_WRITE) == SH_FLAGS.SHF_ALLOC
        if not section.name.startswith(_UNWINDING)
    }
    fixups = {
        section["sh_info"]: [
            Fixup(own["r_offset"], own["r_info_type"], symbol, own.entry.get("r_addend", 0))
            for own in section.iter_relocations()
            for symbol in [symbols[own["r_info_sym"]]]
        ]
        for section in every
        if isinstance(section, RelocationSection) and section["sh_info"] in kept
    }
    sections = {
        index: Section(
            section.data(),
            section["sh_addralign"] or 1,
            fixups.get(index, ()),
            bool(section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR),
        )
        for index, section in kept.items()
    }
    functions = {own.name: own for own in symbols if own.function_size and own.section in kept}
    return ObjectFile(ENUM_E_MACHINE[elf["e_machine"]], sections, functions)


def _symbols(table: SymbolTableSection) -> Iterator[Symbol]:
    for symbol in table.iter_symbols():
        section = symbol["st_shndx"] if isinstance(symbol["st_shndx"], int) else None
        size = symbol["st_size"] if symbol["st_info"]["type"] == "STT_FUNC" else 0
        yield Symbol(symbol.name, section, symbol["st_value"], size)

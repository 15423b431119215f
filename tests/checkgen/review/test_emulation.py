"""Whatever the prover calls equivalent must compute the same in an emulator."""

import os
import random
import subprocess
from typing import NamedTuple

import pytest
import unicorn
from unicorn import arm64_const, riscv_const, x86_const

from checkgen.code.machines import machine_for
from checkgen.code.subtarget import Subtarget
from checkgen.review.dataflow.difference import Dataflow
from tests.checkgen.review.programs import AARCH64, RISCV, SOURCE, X86, edited, program

PAIRS = int(os.environ.get("UTC_TEST_EMULATED_PAIRS", "1000"))
CODE, SLOT, DATA, STACK, EXIT = 0x10_0000, 0x200, 0x1000, 0x3800, 0x100


class Emulated(NamedTuple):
    architecture: tuple[int, int]
    constants: object
    prefix: str
    result: str
    saved: tuple[str, ...]


EMULATED = {
    "x86_64": Emulated(
        (unicorn.UC_ARCH_X86, unicorn.UC_MODE_64), x86_const, "UC_X86_REG_", "rax",
        ("rbx", "rbp", "r12", "r13", "rsp"),
    ),
    "aarch64": Emulated(
        (unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM), arm64_const, "UC_ARM64_REG_", "x0",
        ("x19", "x20", "x21", "x22", "d8", "sp"),
    ),
    "riscv64": Emulated(
        (unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV64), riscv_const, "UC_RISCV_REG_", "a0",
        ("s1", "s2", "s3", "s4", "fs0", "sp"),
    ),
}  # fmt: skip


def assemble(processor, functions, llvm, folder):
    """Each function in a slot of its own, with the callee after them."""
    parts = [
        f".balign {SLOT}\n" + "\n".join(lines).replace(".LBB0_", f".LBB{number}_")
        for number, lines in enumerate(functions)
    ]
    callee = processor.callee.replace(" / ", "\n")
    (folder / "all.s").write_text("\n".join([*parts, "g:", callee, ""]))
    target = [f"-triple={processor.triple}", f"-mattr={processor.features}"]
    for command in (
        ["llvm-mc", *target, "-filetype=obj", "all.s", "-o", "all.o"],
        ["llvm-objcopy", "-O", "binary", "-j", ".text", "all.o", "all.bin"],
    ):
        subprocess.run([os.path.join(llvm, command[0]), *command[1:]], cwd=folder, check=True)
    return (folder / "all.bin").read_bytes()


class Emulator:
    def __init__(self, processor, code):
        self._processor, self._spec = processor, EMULATED[processor.triple]
        self._cpu = cpu = unicorn.Uc(*self._spec.architecture)
        if processor is AARCH64:
            cpu.ctl_set_cpu_model(arm64_const.UC_CPU_ARM64_MAX)
            self._set("cpacr_el1", 3 << 20)  # Switches the FPU on, as the next one does.
        if processor is RISCV:
            self._set("mstatus", 3 << 13)
        cpu.mem_map(0, 0x4000)
        cpu.mem_map(CODE, (len(code) | 0xFFF) + 1)
        cpu.mem_write(CODE, code)
        self._fresh = cpu.context_save()

    def _number(self, name):
        return getattr(self._spec.constants, self._spec.prefix + name.lstrip("%").upper())

    def _set(self, name, value):
        self._cpu.reg_write(self._number(name), value)

    def outcome(self, slot, seed):
        """The result, the caller's registers and the memory; None if it crashes or runs on."""
        cpu, processor, dice = self._cpu, self._processor, random.Random(seed)
        cpu.context_restore(self._fresh)
        for register in processor.general:
            self._set(register["x"], dice.getrandbits(dice.choice([2, 64, 64])))
        for register in processor.vectors:
            bits = 64 if processor is RISCV else 128
            self._set(register.get("q", register["v"]), dice.getrandbits(bits))
        for pointer in processor.pointers:  # They often overlap.
            self._set(pointer, DATA + 4 * dice.randrange(4))
        cpu.mem_write(DATA, dice.randbytes(512))
        cpu.mem_write(STACK, EXIT.to_bytes(8, "little"))
        self._set(self._spec.saved[-1], STACK)
        if processor is not X86:
            self._set("lr" if processor is AARCH64 else "ra", EXIT)
        try:
            cpu.emu_start(CODE + SLOT * slot, EXIT, count=2000)
        except unicorn.UcError:
            return None
        if cpu.reg_read(self._number("rip" if processor is X86 else "pc")) != EXIT:
            return None
        names = (self._spec.result, *self._spec.saved)
        return [cpu.reg_read(self._number(each)) for each in names], cpu.mem_read(DATA, 512)


@pytest.mark.parametrize("processor", [X86, AARCH64, RISCV], ids=lambda each: each.triple)
def test_equivalent_functions_compute_the_same(processor, llvm_bin, tmp_path):
    dice, pairs = random.Random(processor.triple), []
    while len(pairs) < PAIRS:
        old = new = program(processor, dice)
        for _ in range(dice.choice([1, 1, 2])):
            new = edited(processor, new, dice)
        pairs += [(old, new)] * (old != new)
    code = assemble(processor, [each for pair in pairs for each in pair], llvm_bin, tmp_path)
    emulator = Emulator(processor, code)
    machine = machine_for(Subtarget(processor.triple, abi="lp64d"))
    proved = told_apart = 0
    for number, (old, new) in enumerate(pairs):
        flow = Dataflow(machine, old, new, SOURCE)
        runs = ([emulator.outcome(2 * number + side, seed) for side in (0, 1)] for seed in range(6))
        differs = any(before and before != after for before, after in runs)
        assert not (flow.is_equivalent and differs), "\n".join([*old, "is not", *new])
        proved += flow.is_equivalent and emulator.outcome(2 * number, 0) is not None
        told_apart += differs
    print(f"{processor.triple}: {proved} of {PAIRS} proved, {told_apart} differ in the emulator")
    # Neither the prover nor the emulator may pass by saying nothing.
    assert min(proved, told_apart) > PAIRS // 10

"""The CPUs whose code can be run. One more is one more row, and its relocations."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from checkgen.behaviour.cpu import relocations
from checkgen.behaviour.cpu.relocations import Relocation

_NOTHING = r"(?!)"


class Unicorn(NamedTuple):
    """Its constants, without their prefixes."""

    architecture: str
    mode: str
    model: str
    counter: str
    stack: str
    reset: Mapping[str, int]
    """Registers that a kernel would have set, to turn on floating point."""
    illegal: int
    """The interrupt for an instruction that it lacks."""
    misreads: str = _NOTHING
    """Instructions that it takes for others."""


class Qemu(NamedTuple):
    program: str
    adds: str
    models: tuple[str, ...]
    """For `-cpu`, since releases differ. `{bits}` and `{bytes}` are the length of a vector."""
    system_call: str
    """The instruction, and the constraints for its number and three arguments."""
    registers: str
    read: int
    write: int


class Cpu(NamedTuple):
    name: str
    architectures: str
    layout: str
    relocations: Mapping[int, Relocation]
    trap: bytes
    unicorn: Unicorn
    qemu: Qemu
    refused: str
    """What cannot be run outside a real process, or is misread by both emulators."""
    doubts: tuple[tuple[str, str], ...] = ()
    """Instructions beside which a difference shows no miscompile, each with the reason."""
    vscale_bits: int = 128
    assembler_features: str = ""
    directives: str = ""
    """Before each function, to keep the assembler from encodings that an emulator misreads."""
    caller_features: str = ""
    """Likewise for the compiler of the callers and stubs."""


_X86_RESET = {"FPCW": 0x37F, "FPTAG": 0xFFFF, "MXCSR": 0x1F80}
_VEX = r"^\s*(?:\{\w+\}\s+)?(?:v[a-z]{2}|k[a-z]{3}|bzhi|bextr|bls|adcx|adox|pdep|pext)"
# Both emulators read the prefix of XOP and TBM as `pop`.
_XOP = (
    r"^\s*(?:vp(?:rot|sha|shl[bwdq]\b|perm|cmov|com[^p]|macs|madcs|h(?:add|sub)u?[bwd][wdq])|vfrcz"
    r"|bl(?:c|sfill|sic)|t1mskc|tzmsk|bextr\w*(?=\s+(?:\$|.*, \d))|[ls]?lwp)\w*"
)
_X86_REFUSED = rf"%?\b[fg]s:|{_XOP}"
_X87 = r"^\s*fi?(?:add|sub|mul|div|sqrt)|^\s*fild", "excess precision"
_RISCV_FEATURES = "v=true,vext_spec=v1.0,Zfh=true,zbkb=true,zbkx=true"
_RISCV_VECTORS = "vlen={bits},rvv_ta_all_1s=true,rvv_ma_all_1s=true"
_RISCV_REFUSED = r"z[fdh]inx|^\s*csrr.*(?:cycle|time|instret)"
# Where the word is zero, qemu 7 counts on into the register's upper half.
_CTZW = r"^\s*ctzw\b", "`ctzw`"

X86_64 = Cpu(
    "x86-64",
    r"x86[_-]64h?|amd64",
    "e-i64:64-i128:128-f80:128",
    relocations.X86_64,
    b"\x0f\x0b",
    Unicorn("X86", "64", "X86_EPYC_ROME", "RIP", "RSP", _X86_RESET, 6, _VEX),
    Qemu(
        "qemu-x86_64",
        "AVX2 and BMI",
        ("max",),
        "syscall",
        "={ax},{ax},{di},{si},{dx},~{cx},~{r11}",
        0,
        1,
    ),
    _X86_REFUSED,
    (_X87,),
    caller_features="-xop,-tbm",
)
I386 = Cpu(
    "i386",
    r"x86|i[3-6]86",
    "e-p:32:32-i128:128-f64:32:64-f80:32",
    relocations.I386,
    b"\x0f\x0b",
    Unicorn("X86", "32", "X86_EPYC_ROME", "EIP", "ESP", _X86_RESET, 6, _VEX),
    Qemu("qemu-i386", "AVX2 and BMI", ("max",), "int $$0x80", "={ax},{ax},{bx},{cx},{dx}", 3, 4),
    # Without SSE, a stub would return `bfloat` as a `float`, where the routine returns its bits.
    rf"{_X86_REFUSED}|__trunc\wfbf2",
    (_X87,),
    caller_features="-xop,-tbm",
)
AARCH64 = Cpu(
    "AArch64",
    r"aarch64|arm64",
    "e-i64:64-i128:128",
    relocations.AARCH64,
    b"\x20\x00\x20\xd4",
    Unicorn("ARM64", "ARM", "ARM64_MAX", "PC", "SP", {"CPACR_EL1": 3 << 20}, 1),
    Qemu(
        "qemu-aarch64",
        "SVE",
        ("max,pauth=off,sve-default-vector-length={bytes}",),
        "svc 0",
        "={x0},{x8},{x0},{x1},{x2}",
        63,
        64,
    ),
    r"^\s*(?:mrs\s.*(?i:tpidr)|smstart|smstop)",
    assembler_features="+all",
)


def _riscv(bits: int, layout: str) -> Cpu:
    models = (f"max,{_RISCV_VECTORS}", f"rv{bits},{_RISCV_FEATURES},{_RISCV_VECTORS}")
    return Cpu(
        f"RV{bits}",
        f"riscv{bits}",
        layout,
        relocations.RISCV,
        b"\x73\x10\x00\xc0",
        Unicorn("RISCV", f"RISCV{bits}", f"RISCV{bits}_ANY", "PC", "SP", {"MSTATUS": 3 << 13}, 2),
        Qemu(
            f"qemu-riscv{bits}",
            "V, Zfh and Zb*",
            models,
            "ecall",
            "={x10},{x17},{x10},{x11},{x12}",
            63,
            64,
        ),
        _RISCV_REFUSED,
        (_CTZW,),
        vscale_bits=64,
        # Of the compressed instructions, the emulators know only C's, and skip or misread the rest.
        directives=".option norvc\n.option rvc\n",
        caller_features="-c,-zca",
    )


CPUS = (X86_64, I386, AARCH64, _riscv(32, "e-p:32:32-i64:64"), _riscv(64, "e-i64:64-i128:128"))
_OTHER_ABI = re.compile(
    r"apple|darwin|macos|ios|macho|win|mingw|cygnus|coff|uefi|x32|ilp32|iamcu|nacl|pauth"
)


def cpu_of(triple: str) -> Cpu | None:
    """Only for ELF, with the usual size of pointers."""
    architecture, _, system = triple.partition("-")
    found = (cpu for cpu in CPUS if re.fullmatch(cpu.architectures, architecture))
    return None if _OTHER_ABI.search(system) else next(found, None)

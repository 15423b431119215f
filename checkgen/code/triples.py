"""The table of targets, and the one way to tell which a RUN line compiles for."""

import re
from collections.abc import Sequence
from functools import lru_cache

from checkgen.code.atomic import AtomicReader
from checkgen.code.control import Control
from checkgen.code.target import Bounds, Target
from checkgen.code.targets.aarch64.target import AARCH64
from checkgen.code.targets.amdgpu.target import AMDGPU, R600
from checkgen.code.targets.nvptx.target import NVPTX
from checkgen.code.targets.powerpc.target import POWERPC
from checkgen.code.targets.riscv.target import RISCV
from checkgen.code.targets.small import SMALL_TARGETS
from checkgen.code.targets.webassembly.target import WEBASSEMBLY
from checkgen.code.targets.x86.target import X86
from checkgen.testfile.runs import Stage

TRIPLE_OPTIONS = ("march", "mtriple", "triple", "target")
CPU_OPTIONS = ("mcpu", "target-cpu", "offload-arch", "mattr", "target-feature")
TARGETS = (X86, AARCH64, RISCV, NVPTX, AMDGPU, R600, POWERPC, WEBASSEMBLY, *SMALL_TARGETS)

# A test need not name its triple, and the targets' spellings hardly collide, so all are tried.
CONTROL = Control(target.branches for target in TARGETS)
ATOMICS = AtomicReader(target.atomics for target in TARGETS)
SYNCHRONISATION = tuple(target.synchronisation for target in TARGETS)

_ARCHITECTURE = re.compile(
    r"x86(?:_64h?)?|i[3-6]86|amd64|aarch64(?:_be|_32)?|arm64(?:ec?|_32)?"
    r"|(?:arm|thumb)(?:eb)?(?:v[2-9][\w.]*)?|nvptx(?:64)?|spirv(?:32|64)?(?:v?1\.\d)?"
    r"|amdgcn|amdgpu(?:\d+(?:\.\w+)?)?|r600"
    r"|(?:powerpc|ppc)(?:32|64)?(?:le|spe)?|riscv(?:32|64)(?:be)?|(?:loongarch|wasm)(?:32|64)"
    r"|mips(?:isa)?(?:32|64|n32)?(?:r6)?(?:e[lb])?|s390x|systemz|sparc(?:v9|64|el)?"
    r"|bpf(?:e[lb])?|dxil(?:v1\.\d)?|arc|avr|csky|hexagon|lanai|m68k|msp430|ve|xcore|xtensa"
)


@lru_cache(1 << 10)
def target_of(triple: str) -> Target:
    """The target of a triple or an architecture. One that is not known gets general rules."""
    known = (target for target in TARGETS if triple.startswith(target.architectures))
    return next(known, Target(triple.partition("-")[0], ()))


def is_spelled_right(triple: str) -> bool:
    """Whether its architecture is one that LLVM can have a back end for."""
    return bool(_ARCHITECTURE.fullmatch(triple.partition("-")[0]))


def bounds_of(triple: str) -> Bounds:
    target = target_of(triple)
    special = (bounds for start, bounds in target.other_bounds.items() if triple.startswith(start))
    return next(special, target.bounds)


def triple_of(stages: Sequence[Stage], fallback: str) -> str:
    """As llc decides it: the last triple that is named, with the architecture of `-march`."""
    named = (stage.value("mtriple", "triple", "target") for stage in reversed(stages))
    triple = next(filter(None, named), fallback)
    # To clang, `-march` names a processor.
    march = next((stage.value("march") for stage in reversed(stages) if stage.program == "llc"), "")
    architecture, *rest = triple.split("-")
    if not march or target_of(march) is target_of(architecture):
        return triple
    return "-".join([march.replace("-", "_"), *rest])


def unknown_settings(stderr: str) -> list[str]:
    """LLVM only warns about a misspelt `-mcpu` or feature, and compiles for something else."""
    return list(dict.fromkeys(re.findall(r"'.*' is not a recognized \w+ for this target", stderr)))

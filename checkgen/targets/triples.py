"""The table of targets, and the one way to tell which a RUN line compiles for."""

import re
from collections.abc import Sequence
from functools import lru_cache

from checkgen.targets.arm import AARCH64, ARM
from checkgen.targets.gpus import AMDGPU, NVPTX, R600, SPIRV
from checkgen.targets.model import Bounds, Target
from checkgen.targets.others import OTHERS
from checkgen.targets.powerpc import POWERPC
from checkgen.targets.x86 import X86
from checkgen.testfile.runs import Stage

TRIPLE_OPTIONS = ("march", "mtriple", "triple", "target")
CHIP_OPTIONS = ("mcpu", "target-cpu", "offload-arch", "mattr", "target-feature")
TARGETS = (X86, AARCH64, ARM, NVPTX, AMDGPU, R600, SPIRV, POWERPC, *OTHERS)
_ARCHITECTURE = re.compile(
    r"x86(?:_64h?)?|i[3-6]86|amd64|aarch64(?:_be|_32)?|arm64(?:ec?|_32)?"
    r"|(?:arm|thumb)(?:eb)?(?:v[2-9][\w.]*)?|nvptx(?:64)?|amdgcn|r600|spirv(?:32|64)?(?:v?1\.\d)?"
    r"|(?:powerpc|ppc)(?:32|64)?(?:le|spe)?|riscv(?:32|64)(?:be)?|(?:loongarch|wasm)(?:32|64)"
    r"|mips(?:isa)?(?:32|64|n32)?(?:r6)?(?:e[lb])?|s390x|systemz|sparc(?:v9|64|el)?"
    r"|bpf(?:e[lb])?|dxil(?:v1\.\d)?|arc|avr|csky|hexagon|lanai|m68k|msp430|ve|xcore|xtensa"
)


@lru_cache(1 << 10)
def target_of(triple: str) -> Target:
    """The target of a triple or an architecture. One that is not known gets general rules."""
    known = (each for each in TARGETS if triple.startswith(each.architectures))
    return next(known, Target(triple.partition("-")[0], ()))


def is_spelled_right(triple: str) -> bool:
    """Whether its architecture is one that LLVM can have a back end for."""
    return bool(_ARCHITECTURE.fullmatch(triple.partition("-")[0]))


def bounds_of(triple: str) -> Bounds:
    target = target_of(triple)
    special = (each for start, each in target.other_bounds.items() if triple.startswith(start))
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

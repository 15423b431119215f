"""The targets whose assembly can be read as dataflow.

The table is apart from that of `triples`, so that a command which proves nothing starts sooner.
"""

from collections.abc import Callable
from functools import lru_cache

from checkgen.code.machine import Machine
from checkgen.code.subtarget import Subtarget
from checkgen.code.targets.aarch64 import machine as aarch64
from checkgen.code.targets.amdgpu import machine as amdgpu
from checkgen.code.targets.nvptx import machine as nvptx
from checkgen.code.targets.riscv import machine as riscv
from checkgen.code.targets.x86 import machine as x86
from checkgen.code.triples import target_of

_MACHINES: dict[str, Callable[[Subtarget], Machine | None]] = {
    "aarch64": aarch64.machine_for,
    "amdgpu": amdgpu.machine_for,
    "nvptx": nvptx.machine_for,
    "riscv": riscv.machine_for,
    "x86": x86.machine_for,
}


@lru_cache(1 << 10)
def machine_for(subtarget: Subtarget) -> Machine | None:
    choose = _MACHINES.get(target_of(subtarget.triple).name)
    return choose(subtarget) if choose else None

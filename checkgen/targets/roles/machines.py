"""The machine for a RUN line. Chips that read alike share one, and with it one comparison."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from checkgen.targets.roles.cpus.aarch64 import AArch64
from checkgen.targets.roles.cpus.riscv import RiscV
from checkgen.targets.roles.cpus.x86 import X86
from checkgen.targets.roles.gpus.amdgpu import Amdgpu
from checkgen.targets.roles.gpus.nvptx import Nvptx
from checkgen.targets.roles.model import Chip, Machine
from checkgen.targets.triples import target_of

_WINDOWS = re.compile(r"win32|windows|mingw|cygwin|uefi")
_CODE_NAMES = {
    6: ("tahiti", "pitcairn", "verde", "oland", "hainan"),
    7: ("bonaire", "kaveri", "hawaii", "kabini", "mullins"),
    8: ("tonga", "fiji", "carrizo", "iceland", "stoney", "polaris10", "polaris11"),
}


@lru_cache(1 << 10)
def machine_for(chip: Chip) -> Machine | None:
    triple = chip.triple
    match target_of(triple).name:
        case "x86":
            return _shared(X86, "64" in triple.partition("-")[0], bool(_WINDOWS.search(triple)))
        case "aarch64" if "arm64ec" not in triple:
            return _shared(AArch64, bool(re.search(r"apple|darwin|win|android|fuchsia", triple)))
        case "riscv":
            features = chip.features.split(",")
            width = 32 if "32" in triple else 64
            has_pairs = width == 32 and not {"+zdinx", "+zilsd"}.isdisjoint(features)
            return _shared(RiscV, width, chip.abi, "+v" in features, has_pairs)
        case "amdgpu" if not triple.startswith("r600"):
            generation = _generation(chip)
            has_flat_scratch = generation >= 11 or chip.cpu.startswith(("gfx94", "gfx95"))
            return _shared(Amdgpu, generation, has_flat_scratch)
        case "nvptx":
            return _shared(Nvptx)
    return None


@cache
def _shared(kind: Callable[..., Machine], *settings: object) -> Machine:
    return kind(*settings)


def _generation(chip: Chip) -> int:
    if found := re.match(r"gfx(1\d|\d)", chip.cpu):
        return int(found[1])
    named = (number for number, names in _CODE_NAMES.items() if chip.cpu in names)
    return next(named, 7 if "hsa" in chip.triple else 6)

"""The code sequences of AMDGPU's memory model, as a table.

The facts are those of the chapter "Memory Model" in LLVM 21's AMDGPU user guide.
"""

import re
from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from checkgen.code.requests import Asked
from checkgen.code.subtarget import Subtarget

Space = Literal["global", "generic", "local"]


class Reach(NamedTuple):
    """What it takes to synchronise global memory as far as one scope."""

    load: str = ""
    """The scope bits of a load. The next two are those of a store and of a read-modify-write."""
    store: str = ""
    update: str = ""
    write_back: str = ""
    invalidate: tuple[str, ...] = ()
    """In their order. Without any, the threads share a cache and need not wait for it."""


class Generation(NamedTuple):
    number: int
    cpus: str
    counters: Mapping[str, str]
    """The counter of each sort of operation."""
    reaches: Mapping[str, Reach]
    """By scope. `split` is a work-group that may run on several compute units."""
    splits_by_default: bool = False
    """Such CPUs also order global memory around an atomic on LDS."""


def _scoped(scope: str, write_back: str = "") -> Reach:
    bits = f"scope:SCOPE_{scope}"
    return Reach(bits, bits, bits, write_back, (f"global_inv {bits}",))


_L1 = ("buffer_wbinvl1_vol",)
_GL0, _GL1_AND_GL0 = ("buffer_gl0_inv",), ("buffer_gl1_inv", "buffer_gl0_inv")
_GFX9_COUNTERS = {"load": "vmcnt", "store": "vmcnt", "ds": "lgkmcnt", "scalar": "lgkmcnt"}
_GFX10_COUNTERS = _GFX9_COUNTERS | {"store": "vscnt"}
_GFX12_COUNTERS = {name: f"{name}cnt" for name in ("load", "store", "sample", "bvh")}

GENERATIONS = (
    Generation(
        9,
        r"gfx90[02469c]|gfx908|gfx9-generic",
        _GFX9_COUNTERS,
        {"agent": Reach("glc", invalidate=_L1), "system": Reach("glc", invalidate=_L1)},
    ),
    Generation(
        9,
        r"gfx90a",
        _GFX9_COUNTERS,
        {
            "split": Reach("glc", invalidate=_L1),
            "agent": Reach("glc", invalidate=_L1),
            "system": Reach("glc", "", "", "buffer_wbl2", ("buffer_invl2", *_L1)),
        },
    ),
    Generation(
        9,
        r"gfx942|gfx950|gfx9-4-generic",
        _GFX9_COUNTERS,
        # On a read-modify-write, `sc0` asks for the old value and says nothing of the scope.
        {
            "workgroup": Reach("sc0", "sc0"),
            "split": Reach("sc0", "sc0", "", "", ("buffer_inv sc0",)),
            "agent": Reach("sc1", "sc1", "", "buffer_wbl2 sc1", ("buffer_inv sc1",)),
            "system": Reach(
                "sc0 sc1", "sc0 sc1", "sc1", "buffer_wbl2 sc0 sc1", ("buffer_inv sc0 sc1",)
            ),
        },
    ),
    Generation(
        10,
        r"gfx10\w\w|gfx10-\d-generic",
        _GFX10_COUNTERS,
        {
            "split": Reach("glc", invalidate=_GL0),
            "agent": Reach("glc dlc", invalidate=_GL1_AND_GL0),
            "system": Reach("glc dlc", invalidate=_GL1_AND_GL0),
        },
        splits_by_default=True,
    ),
    Generation(
        11,
        r"gfx11\w\w|gfx11-generic",
        _GFX10_COUNTERS,
        {
            "split": Reach("glc", invalidate=_GL0),
            "agent": Reach("glc", invalidate=_GL1_AND_GL0),
            "system": Reach("glc", invalidate=_GL1_AND_GL0),
        },
        splits_by_default=True,
    ),
    Generation(
        12,
        r"gfx120\w|gfx12-generic",
        _GFX12_COUNTERS | {"ds": "dscnt"},
        {
            "split": _scoped("SE"),
            "agent": _scoped("DEV"),
            "system": _scoped("SYS", "global_wb scope:SCOPE_SYS"),
        },
        splits_by_default=True,
    ),
)

_REACHES = [reach for generation in GENERATIONS for reach in generation.reaches.values()]
INVALIDATIONS = frozenset(text.split()[0] for reach in _REACHES for text in reach.invalidate)
_WIDER = {
    "sc0": ("sc1",),
    "scope:SCOPE_SE": ("scope:SCOPE_DEV", "scope:SCOPE_SYS"),
    "scope:SCOPE_DEV": ("scope:SCOPE_SYS",),
}


class Processor(NamedTuple):
    generation: Generation
    is_split: bool
    """Whether a work-group may run on several compute units: WGP mode, or `tgsplit`."""

    @property
    def has_lds(self) -> bool:
        return self.generation.splits_by_default or not self.is_split


class CodeSequence(NamedTuple):
    """What must stand around one atomic, in this order. A fence has no instruction of its own."""

    write_back: str = ""
    waits_before: tuple[str, ...] = ()
    """The sorts of earlier operations that must be complete."""
    bits: str = ""
    waits_after: tuple[str, ...] = ()
    """`memory` and `ds`: where the atomic itself must be complete."""
    invalidate: tuple[str, ...] = ()


def processor_of(subtarget: Subtarget) -> Processor | None:
    """None for a CPU that the table does not cover."""
    for generation in GENERATIONS:
        if re.fullmatch(generation.cpus, subtarget.cpu):
            if generation.splits_by_default:
                return Processor(generation, not subtarget.has("cumode"))
            return Processor(generation, subtarget.has("tgsplit") and "split" in generation.reaches)
    return None


def covers(operands: Collection[str], bits: str) -> bool:
    """Whether an instruction with these operands has the scope of `bits`, or a wider one."""
    wider = _WIDER.get(bits, ())
    return all(bit in operands for bit in bits.split()) or any(bit in operands for bit in wider)


def scope_of(asked: Asked) -> str:
    return asked.syncscope.removesuffix("one-as").rstrip("-") or "system"


def sequence_for(asked: Asked, space: Space, processor: Processor) -> CodeSequence:
    scope, is_fence = scope_of(asked), asked.family == "fence"
    # The guide's "If OpenCL": each address space is ordered by itself, and LDS is so already.
    alone = asked.syncscope.endswith("one-as")
    if scope in ("singlethread", "wavefront") or asked.ordering == "unordered":
        return CodeSequence()
    if space == "local" and (alone or not processor.has_lds):
        return CodeSequence()
    if space == "local" or scope == "workgroup":
        scope = "split" if processor.is_split else "workgroup"
    reach = processor.generation.reaches.get("agent" if scope == "cluster" else scope, Reach())
    fenced = (is_fence and asked.fenced_spaces) or {"global", "local"}
    if "global" not in fenced:
        reach = Reach()
    memory = ("load", "store", "sample", "bvh") if reach.invalidate else ()
    lds = ("ds",) if processor.has_lds and not alone and "local" in fenced else ()

    sequence = CodeSequence()
    if space != "local" and not is_fence:
        sequence = CodeSequence(bits=getattr(reach, asked.family))
    if "release" in asked.needs:
        sequence = sequence._replace(write_back=reach.write_back)
    if asked.needs & {"release", "sc"}:
        # Until gfx12, one LDS operation cannot overtake another.
        in_order = space == "local" and processor.generation.counters["ds"] == "lgkmcnt"
        sequence = sequence._replace(waits_before=memory + (() if in_order else lds))
    elif is_fence:
        sequence = CodeSequence(waits_before=memory[:2] + lds)  # No image operation is atomic.
    if "acquire" in asked.needs:
        waits = ("memory",) if memory and space != "local" else ()
        own_lds = () if space == "global" else lds
        sequence = sequence._replace(invalidate=reach.invalidate)
        sequence = sequence._replace(waits_after=() if is_fence else waits + own_lds)
    return sequence

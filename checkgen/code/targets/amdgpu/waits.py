"""AMDGPU's counters: which operations each counts, and what a wait leaves under way."""

import re
from functools import lru_cache
from typing import Literal

from checkgen.code.atomic import Queue
from checkgen.code.instruction import Words, parse_line

WAIT = re.compile(
    r"s_waitcnt(?:_(?:vs|vm|lgkm|exp)cnt)? |s_wait_(?:(?:load|store|ds|km|exp|sample|bvh)cnt_?)+ "
)
MEMORY = re.compile(
    r"(?:t?buffer|global|flat|scratch|image|ds|s_(?:buffer_)?(?=load|store|atomic))_?"
)
CACHE_CONTROL = Words(r"buffer_(?:wb|inv|gl[01]_inv)\w* global_(?:wb|inv|wbinv) s_dcache_\w+")
_DS_RESULTS = re.compile(r"ds_(?:read|load|b?permute|swizzle|append|consume)|_rtn")
_COUNT = re.compile(r"((?:vm|lgkm|exp)cnt)\((\d{1,3})\)")
_QUEUES = {
    "vmcnt": ("load", "sample", "flat load"),
    "vscnt": ("store", "flat store"),
    "lgkmcnt": ("ds", "scalar", "flat ds"),
    "expcnt": ("export",),
    "loadcnt": ("load", "flat load"),
    "storecnt": ("store", "flat store"),
    "dscnt": ("ds", "flat ds"),
    "kmcnt": ("scalar",),
    "samplecnt": ("sample",),
    "bvhcnt": ("bvh",),
}


def access_of(opcode: str, code: str) -> tuple[Literal["load", "store", "barrier"], bool]:
    """What a memory instruction does, and whether it has a result."""
    is_store = re.search(r"_(?:store|write)(?!xchg)", opcode) and "cmpstore" not in opcode
    is_load = not is_store and bool(re.search(r"_(?:load|read|sample|gather|get)", opcode))
    if opcode.startswith("ds_"):
        has_result = bool(_DS_RESULTS.search(opcode))
    else:
        asks_for_it = not is_store and re.search(r" (?:glc|sc0)\b|RETURN|_RT_", code)
        has_result = is_load or bool(asks_for_it)
    return "load" if is_load else "store" if is_store else "barrier", has_result


@lru_cache(1 << 12)
def queues_of(
    mnemonic: str, has_result: bool, generation: int, flat_is_global: bool
) -> tuple[Queue, ...]:
    if mnemonic in ("exp", "export"):
        return (Queue("export", holds_sources=True),)
    if mnemonic == "global_inv":
        return (Queue("load"),)
    if mnemonic in CACHE_CONTROL:
        if "wb" not in mnemonic or "wbinvl1" in mnemonic or mnemonic[0] == "s":
            return ()
    elif not MEMORY.match(mnemonic):
        return ()
    if mnemonic.startswith("s_"):
        return (Queue("scalar", is_in_order=False),)
    if mnemonic.startswith("ds_"):
        return (Queue("ds"),)
    name = "load" if has_result or generation < 10 else "store"
    if mnemonic.startswith("flat_") and not flat_is_global:
        counted = Queue(name) if generation >= 10 else Queue(f"flat {name}", is_in_order=False)
        return counted, Queue("flat ds", is_in_order=False)
    if generation >= 12 and mnemonic.startswith(("image_sample", "image_gather", "image_msaa")):
        name = "sample"
    elif mnemonic.startswith("image_bvh"):
        name = "bvh" if generation >= 12 else "load"
    if generation == 6 and "_store" in mnemonic:
        return Queue(name), Queue("export", holds_sources=True)
    return (Queue(name),)


@lru_cache(1 << 12)
def counts_of(line: str) -> dict[str, int]:
    """The count that a wait names for each counter. Empty for any other line."""
    if not WAIT.match(line):
        return {}
    wait = parse_line(line.partition(";")[0].rstrip())
    number = re.fullmatch(r"(?:null, )?(0x[\da-f]{1,4}|\d{1,5})", wait.operand_text)
    if not number:
        return {counter: int(count) for counter, count in _COUNT.findall(wait.operand_text)}
    value = int(number[1], 16 if "x" in number[1] else 10)
    counters = re.findall(r"_(?!wait)([a-z]+cnt)", wait.opcode)
    if not counters:
        return {} if value else dict.fromkeys(("vmcnt", "lgkmcnt", "expcnt"), 0)
    # Of two counters, the first has the high byte.
    return dict(zip(counters, divmod(value, 256) if counters[1:] else [value], strict=False))


@lru_cache(1 << 12)
def limits_of(line: str) -> dict[str, int]:
    """How many operations of each queue a wait lets go on."""
    counts = counts_of(line).items()
    return {queue: count for counter, count in counts for queue in _QUEUES.get(counter, ())}

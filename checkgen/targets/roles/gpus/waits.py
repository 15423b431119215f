"""AMDGPU's counters: which operations each counts, and what a wait leaves under way."""

import re
from functools import lru_cache
from typing import NamedTuple

from checkgen.targets.roles.gpus.amdgpu import CACHE_CONTROL, MEMORY, WAIT

_COUNT = re.compile(r"(vm|lgkm|exp)cnt\((\d{1,3})\)")
_QUEUES = {
    "vm": ("load", "sample", "flat load"),
    "vs": ("store", "flat store"),
    "lgkm": ("ds", "scalar", "flat ds"),
    "exp": ("export",),
    "load": ("load", "flat load"),
    "store": ("store", "flat store"),
    "ds": ("ds", "flat ds"),
    "km": ("scalar",),
    "sample": ("sample",),
}


class Queue(NamedTuple):
    """Operations that one counter counts."""

    name: str
    is_in_order: bool = True
    """Whether they end in the order of their start, so that a count above 0 says something."""
    holds_sources: bool = False
    """Whether it is their inputs that must be left alone, not their results."""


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
    reads_late = generation == 6 and "_store" in mnemonic
    return (Queue(name), *[Queue("export", holds_sources=True)] * reads_late)


@lru_cache(1 << 12)
def limits_of(line: str) -> dict[str, int]:
    """How many operations of each queue a wait lets go on. Empty for any other line."""
    if not WAIT.match(line):
        return {}
    name, _, operands = line.partition(";")[0].strip().partition(" ")
    counts = [(counter, int(count)) for counter, count in _COUNT.findall(operands)]
    if number := re.fullmatch(r"(?:null, )?(0x[\da-f]{1,4}|\d{1,5})", operands):
        value = int(number[1], 16 if "x" in number[1] else 10)
        counters = re.findall(r"_([a-z]+)cnt", name.replace("s_waitcnt", ""))
        if not counters and not value:
            counts = [("vm", 0), ("lgkm", 0), ("exp", 0)]
        elif counters:
            # Of two counters, the first has the high byte.
            counts = list(
                zip(counters, divmod(value, 256) if counters[1:] else [value], strict=False)
            )
    return {queue: count for counter, count in counts for queue in _QUEUES.get(counter, ())}

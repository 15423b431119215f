"""What code is compiled for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from checkgen.testfile.runs import Stage

CPU_ATTRIBUTE = re.compile(r'"target-cpu"="([^"]*)"')
_AMDGPU_VERSION = re.compile(r"amdgpu(\d+)(?:\.(\w+))?")
_FEATURES_ATTRIBUTE = re.compile(r'"target-features"="([^"]*)"')


class Subtarget(NamedTuple):
    triple: str = ""
    cpu: str = ""
    features: tuple[str, ...] = ()
    """Each with its sign. The last mention of a feature decides."""
    abi: str = ""

    @classmethod
    def of(cls, triple: str, stages: Sequence[Stage]) -> "Subtarget":
        """What a pipeline's options ask for."""

        def given(*options: str) -> list[str]:
            return [value for stage in stages for value in stage.values(*options)]

        cpu, abi = "".join(given("mcpu", "target-cpu")[-1:]), "".join(given("target-abi")[-1:])
        return cls(triple, cpu or _cpu_in(triple), _listed(given("mattr", "target-feature")), abi)

    def for_function(self, ir: str) -> "Subtarget":
        """As in llc, a function's own CPU beats `-mcpu`, and `-mattr` beats its own features.

        `ir` should have its `Annotations` written into it.
        """
        own_cpu = CPU_ATTRIBUTE.search(ir)
        features = _listed(_FEATURES_ATTRIBUTE.findall(ir)) + self.features
        return self._replace(cpu=own_cpu[1] if own_cpu else self.cpu, features=features)

    def has(self, feature: str) -> bool:
        """Whether it is turned on by name. What the CPU implies is not known."""
        mentions = [signed for signed in self.features if signed.lstrip("+-") == feature]
        return bool(mentions) and not mentions[-1].startswith("-")


def _cpu_in(triple: str) -> str:
    """`amdgpu9.42` is gfx942, and `amdgpu10.3` all of that family."""
    if not (found := _AMDGPU_VERSION.match(triple)):
        return ""
    major, rest = found[1], found[2] or ""
    return (
        f"gfx{major}{rest}"
        if rest[1:]
        else "-".join(filter(None, (f"gfx{major}", rest, "generic")))
    )


def _listed(lists: Sequence[str]) -> tuple[str, ...]:
    return tuple(filter(None, ",".join(lists).split(",")))

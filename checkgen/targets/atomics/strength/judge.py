"""Choose the memory model that a function's code is held to."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from checkgen.targets.atomics.strength.amdgpu import amdgpu_shortfalls
from checkgen.targets.atomics.strength.amdgpu_rules import chip_named
from checkgen.targets.atomics.strength.nvptx import nvptx_shortfalls
from checkgen.targets.atomics.strength.requests import Asked, operations_of
from checkgen.testfile.runs import Stage

_REMEMBERED_FUNCTIONS = 4096
_ENTRY_POINT = re.compile(r"\b(?:amdgpu_(?:kernel|[cpvghel]s)|spir_kernel)\b")


class Subtarget(NamedTuple):
    """What a command compiles for. A function's attributes may add to it."""

    triple: str
    chip: str = ""
    features: tuple[str, ...] = ()
    """Each with its sign."""

    @classmethod
    def of(cls, triple: str, stages: Sequence[Stage]) -> "Subtarget":
        chips = [each for stage in stages for each in stage.values("mcpu", "target-cpu")]
        lists = [each for stage in stages for each in stage.values("mattr", "target-feature")]
        return cls(triple, "".join(chips[-1:]), tuple(",".join(lists).split(",")))


def weaker_than_asked(ir: str, code: Sequence[str], subtarget: Subtarget) -> tuple[str, ...]:
    """How a function's assembly falls short of its IR, as sentences. Empty when it does not.

    `ir` should have its `Annotations` written into it.
    """
    operations = operations_of(ir.split("\n"))
    if not any(each.ordering for each in operations):
        return ()
    own_chip = re.findall(r'"target-cpu"="([^"]*)"', ir)
    own_features = ",".join(re.findall(r'"target-features"="([^"]*)"', ir)).split(",")
    subtarget = subtarget._replace(
        chip=own_chip[0] if own_chip else subtarget.chip,
        features=(*own_features, *subtarget.features),
    )
    is_kernel = bool(_ENTRY_POINT.search(ir.partition("@")[0]))
    return _shortfalls(operations, tuple(code), subtarget, is_kernel)


@lru_cache(_REMEMBERED_FUNCTIONS)
def _shortfalls(
    operations: tuple[Asked, ...], code: tuple[str, ...], subtarget: Subtarget, is_kernel: bool
) -> tuple[str, ...]:
    signs = {each.lstrip("+-"): not each.startswith("-") for each in subtarget.features}
    found: Iterable[str] = ()
    if subtarget.triple.startswith("nvptx"):
        found = nvptx_shortfalls([each for each in operations if each.ordering], code)
    elif chip := chip_named(subtarget.chip, [name for name, is_on in signs.items() if is_on]):
        found = amdgpu_shortfalls(operations, code, chip, is_kernel)
    return tuple(dict.fromkeys(found))

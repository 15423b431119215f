"""Choose the memory model that a function's code is held to."""

from collections.abc import Sequence
from functools import lru_cache

from checkgen.code.requests import Asked, operations_of, requests_of
from checkgen.code.shortfall import Shortfall
from checkgen.code.subtarget import Subtarget
from checkgen.code.targets.amdgpu import strength as amdgpu
from checkgen.code.targets.amdgpu.memory_model import processor_of
from checkgen.code.targets.nvptx import strength as nvptx
from checkgen.code.triples import target_of

_REMEMBERED_FUNCTIONS = 4096
_MEMORY_MODELS = {"amdgpu": amdgpu.shortfalls, "nvptx": nvptx.shortfalls}


def weaker_than_asked(ir: str, code: Sequence[str], subtarget: Subtarget) -> tuple[Shortfall, ...]:
    """How a function's assembly falls short of its IR. Empty when it does not.

    `ir` should have its `Annotations` written into it.
    """
    operations = operations_of(ir.split("\n"))
    if not any(operation.ordering for operation in operations):
        return ()
    return _shortfalls(operations, tuple(code), subtarget.for_function(ir), ir.partition("@")[0])


def escapes_the_model(ir: str, subtarget: Subtarget) -> bool:
    """Whether it asks for an ordering, on a CPU whose memory model is not known."""
    name = target_of(subtarget.triple).name
    is_known = (
        processor_of(subtarget.for_function(ir)) if name == "amdgpu" else name in _MEMORY_MODELS
    )
    return not is_known and bool(requests_of(ir.split("\n")))


@lru_cache(_REMEMBERED_FUNCTIONS)
def _shortfalls(
    operations: tuple[Asked, ...], code: tuple[str, ...], subtarget: Subtarget, head: str
) -> tuple[Shortfall, ...]:
    """`head` is what stands before the function's name, such as its calling convention."""
    judge = _MEMORY_MODELS.get(target_of(subtarget.triple).name)
    return tuple(dict.fromkeys(judge(operations, code, subtarget, head))) if judge else ()

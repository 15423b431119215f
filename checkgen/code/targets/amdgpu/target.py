"""How AMDGPU's assembly is cut into functions, and how it spells things."""

import re
from collections.abc import Sequence

from checkgen.code.atomic import INTRINSIC, Synchronisation
from checkgen.code.control import Branches
from checkgen.code.instruction import Instruction
from checkgen.code.target import (
    NUMBER,
    Bounds,
    Target,
)
from checkgen.code.targets.amdgpu.waits import limits_of

_ATOMIC = r"(?:global|flat|buffer|image|scratch|ds|s|s_buffer)_atomic_"
_PLAIN_ACCESS = re.compile(r"(?:global|flat|buffer|scratch)_(?:load|store)")
_SCOPE_BIT = re.compile(r" (glc|dlc|sc[01]|scope:SCOPE_(?:SE|DEV|SYS))\b")
_LONG_BRANCH = re.compile(r"s_add\w+ .*\(([\w.$]+)-\.Lpost_getpc")
_WATERFALL_STEP = re.compile(r"s_xor_b(?:32|64) exec(?:_lo)?, exec")
_PADDING = ("s_wait", "s_nop", "s_delay")


def _scope_bits(access: Instruction) -> list[str] | None:
    return _SCOPE_BIT.findall(access.code) if _PLAIN_ACCESS.match(access.opcode) else None


def _amend_jumps(code: Sequence[Instruction], jumps: list[list[int]]) -> None:
    for node, instruction in enumerate(code):
        if instruction.opcode == "s_cbranch_execnz":
            jumps[node] = [head for head in jumps[node] if not _is_waterfall(code[head:node])]
        elif far := _LONG_BRANCH.match(instruction.code):
            jumps[node] = [other for other, line in enumerate(code) if line.label == far[1]]


def _is_waterfall(loop: Sequence[Instruction]) -> bool:
    """It goes over the lanes' distinct buffer descriptors; each lane passes only once."""
    body = [line.code for line in loop if not line.opcode.startswith(_PADDING)]
    return bool(body and _WATERFALL_STEP.match(body[-1])) and any(
        text.startswith("v_readfirstlane") for text in body
    )


AMDGPU = Target(
    "amdgpu",
    ("amdgcn", "amdgpu"),
    Bounds(end=r"[ \t]*(?:\.Lfunc_end\d+:|\.section)"),
    registers=rf"(?<![\w$.])(?:[vsa]|ttmp)(?:{NUMBER}|\[\d+:\d+\])",
    atomics={
        "fence": r"buffer_(?:wbl2|inv|invl2|wbinvl1\w*|gl[01]_inv)|global_(?:wb|inv|wbinv)",
        "cas": rf"{_ATOMIC}f?cmpswap\w*|ds_cmpst\w+",
        "rmw": rf"{_ATOMIC}\w+"
        r"|ds_(?:pk_add|add|r?sub|cond_sub|inc|dec|min|max|and|x?or|mskor|wrap)_\w+"
        r"|ds_(?:(?:wr|store?|cond)xchg\w+|append|consume|ordered_count)"
        rf"|{INTRINSIC}amdgcn\.ds\.f(?:add|min|max)[\w.]*",
    },
    synchronisation=Synchronisation(
        widths=(
            (r"(?:global|flat|buffer|ds|s)_\w*_pk_|ds_pk_", 32),
            (r"(?:global|flat|buffer|ds|s)_\w+_[biuf](\d+)\b", 1),
            (r"(?:global|flat|buffer|s|s_buffer)_atomic_\w+_x2\b", 64),
            (r"(?:global|flat|buffer|s|s_buffer)_atomic_", 32),
        ),
        scope=r"scope:\w+|\bsc[01]\b",
        address_space=r"^(?:global|flat)(?=_)",
        decoration=r"_rtn\b|_rtn(?=_)|^(?:global|flat)_",
        loop_overhead=r"[sv]_(?:dual_|pk_)?mov|s_(?:wait|nop|delay|clause)|v_accvgpr"
        r"|(?:buffer|global)_(?:wb|inv|gl)",
        barrier=r"s_barrier\w*|S_BARRIER\w*",
        barrier_intrinsic=r"amdgcn\.(?:s|wave)\.barrier",
        scope_bits=_scope_bits,
        wait_limits=limits_of,
    ),
    branches=Branches(
        call=r"s_swap_?pc_[bi]64",
        end=r"s_branch|s_endpgm|s_set_?pc_[bi]64|\w*ENDPGM\w*",
        amend=_amend_jumps,
    ),
)
R600 = Target("amdgpu", ("r600",), AMDGPU.bounds, registers=rf"\bT{NUMBER}(?:\.[XYZW]+)?")

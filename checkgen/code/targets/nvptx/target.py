"""How PTX is cut into functions, and how it spells things."""

import re
from collections.abc import Sequence

from checkgen.code.atomic import INTRINSIC, Synchronisation
from checkgen.code.control import Branches
from checkgen.code.instruction import Instruction
from checkgen.code.target import (
    END_COMMENT,
    Bounds,
    Target,
)

LABELS = r"(?<=\b__local_depot)\d+|(?<=\bprototype_)\d+|(?<=// callseq )\d+"
"""The numbers that are handed out like those of blocks."""
LOCAL_FRAME = re.compile(r"\.local .*__local_depot\d+\[(\d+)\]")
TELLTALE = re.compile(r"\.reg \.|\b(?:ld|st)\.(?:param|global)\.|%r[ds]\d")
"""What shows checks to be about PTX where no triple does."""


def _essence(name: str, line: str) -> str:
    if name.startswith(("ld.", "st.")):
        return re.sub(r"\.[buf](?=\d+$)", ".b", name)
    # Only a minimum and a maximum depend on the sign.
    if name.startswith(("atom.", "red.")) and ".m" not in name:
        return re.sub(r"\.[bsu](?=\d+$)", ".b", name)
    return ""


def _only_reads(code: Sequence[Instruction], node: int) -> bool:
    """128 bits may be loaded by a CAS that stores the value which it compares with."""
    above = [line.code.partition(", ") for line in code[max(node - 2, 0) : node]]
    moves, values = [move for move, _, _ in above], {value for _, _, value in above}
    return moves == ["mov.b128 cmp", "mov.b128 swap"] and len(values) == 1


NVPTX = Target(
    "nvptx",
    ("nvptx",),
    Bounds(end=END_COMMENT, shape="ptx"),
    registers="(?!)",
    virtual_registers=r"%(?:r[sdq]?|fd?|p|hh?)\d+\b",
    atomics={
        "fence": rf"(?:fence|membar)(?:\.[\w.:]+)?|{INTRINSIC}nvvm\.(?:membar|fence)[\w.]*",
        "cas": r"atom(?:\.[\w:]+)*?\.cas\.[\w.:]+",
        "rmw": r"(?:atom|red)\.[\w.:]+",
        "access": r"(?:ld|st)(?:\.mmio)?\.(?:relaxed|acquire|release)\.[\w.:]+",
    },
    synchronisation=Synchronisation(
        widths=((r"(?:atom|red|ld|st)\..*?(?:\.v(\d))?\.(?:[bsuf]|bf)(\d+)(?:x(\d))?(?: |$)", 1),),
        ordering=r"\brelaxed\b|(?<=\.)sc(?=\.)",
        scope=r"(?<=\.)(?:cta|cluster|gpu|sys|gl)\b",
        address_space=r"\.(?:global|shared(?:::cluster)?|local)\b",
        decoration=r"\.(?:relaxed|acquire|release|acq_rel|cta|cluster|gpu|sys|global|shared(?:::\w+)?)\b",
        essence=_essence,
        only_reads=_only_reads,
        loop_overhead=r"ld\.|membar",
        barrier=r"m?bar(?:rier)?\.[\w.:]+",
        barrier_intrinsic=r"nvvm\.m?bar",
    ),
    branches=Branches(
        call=r"call(?:\.uni)?", end=r"bra(?:\.uni)?|brx\.idx|ret|exit|trap", indirect=r"brx\.idx"
    ),
)

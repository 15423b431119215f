"""What an instruction of MIR does to memory, which its memory operands say."""

import re

from checkgen.code.atomic import Atomic, libcall_in
from checkgen.code.instruction import Instruction

_ORDERED_ACCESS = re.compile(
    r' :: .*?\b(load store|load|store) ((?:syncscope\("[^"]*"\) )?'
    r"(?:(?:unordered|monotonic|acquire|release|acq_rel|seq_cst) )+)"
)
_COMPARES = re.compile(r"CMP_?(?:SWAP|XCHG)|CMPST|^CAS")
_FENCE = re.compile(r"\w*(?:FENCE|MEMBARRIER)\w*|(?:t2)?D[MS]B|(?:LW)?SYNC|BUFFER_(?:WB|INV)\w*")
_ACCESSED_TYPE = re.compile(r" :: .*?(\([sp]\d+\)|\(<[^>]*>\))")


def atomic_in(instruction: Instruction) -> Atomic | None:
    opcode, code = instruction.opcode, instruction.code
    if not opcode:
        return None
    access = _ORDERED_ACCESS.search(code)
    ordering = access[2].rstrip() if access else ""
    if access and access[1] != "load store":
        return Atomic("access", opcode, ordering)
    if _FENCE.fullmatch(opcode):
        return Atomic("fence", opcode, re.split(r"(?:^|, )implicit", instruction.operand_text)[0])
    # One that comes from an intrinsic states no ordering.
    if access or "_ATOMIC_" in opcode:
        return Atomic("cas" if _COMPARES.search(opcode) else "rmw", opcode, ordering)
    return libcall_in(code) if "&__" in code else None


def accessed_type(line: str) -> str:
    """Such as `(s32)`; empty if the line has no memory operand."""
    found = _ACCESSED_TYPE.search(line)
    return found[1] if found else ""


def is_spill(opcode: str, line: str) -> bool:
    return " into %stack." in line or (opcode.endswith("_SAVE") and "SPILL" in opcode)

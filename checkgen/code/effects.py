"""The instructions whose loss a test is there to notice, in any language and for any target."""

import re
from collections.abc import Sequence
from typing import Literal

from checkgen.code.instruction import Instruction, Words
from checkgen.code.tokens import Token, opcode_at
from checkgen.code.triples import CONTROL

Effect = Literal["call", "store"]

_STORES = Words(
    r"store \w+\.(?:\w+\.)*\w*store\w* \w+\.transfer_write OpStore G_STORE"  # IR, MLIR, SPIR-V, MIR
    r" st\.(?!param).* (?!s_wait)\w+_store\w* ds_write\w*"  # PTX, AMDGPU
    r" st(?:l|u|n)?[rp][bhd]?(?:\.w)? st[1-4][bhwdq]? vstr\S* vst[1-4]\S*"  # Arm
    r" (?:c\.)?f?s[bhwd] vs[ers]\w*\.v f?st[bhwdf]\w{0,3} st [fxv]*st\.[bhwds]"  # RISC-V and others
)
_MLIR_CALL = re.compile(r"\w+\.(?:call|invoke)\w*")
_X86_STORE = re.compile(r"v?(?:mov|pextr|extract)\w* .*, *[^,]*\([^()]*\)")


def effect_in(tokens: Sequence[Token]) -> Effect | None:
    """That of the instruction which these tokens start."""
    if (at := opcode_at(tokens)) is None:
        return None
    opcode, operands = tokens[at].text, "".join(token.text for token in tokens[at + 1 :])
    instruction = Instruction(f"{opcode} {operands}", opcode, operands)
    if opcode in _STORES or _X86_STORE.fullmatch(instruction.code):
        return "store"
    return "call" if CONTROL.is_call(instruction) or _MLIR_CALL.fullmatch(opcode) else None

"""How RISC-V's assembly is cut into functions, and how it spells things."""

from checkgen.code import target
from checkgen.code.atomic import Synchronisation
from checkgen.code.control import SYMBOL, Branches
from checkgen.code.target import (
    STARTPROC,
    Bounds,
    Target,
)

RISCV = Target(
    "riscv",
    ("riscv",),
    target.FROM_FIRST_BLOCK,
    {"riscv32-apple-none-macho": Bounds(STARTPROC, target.END_COMMENT_OR_ENDPROC)},
    target.LETTER_AND_NUMBER,
    atomics={
        "fence": r"fence(?:\.\w+)?",
        "cas": r"(?:sc|amocas)\.[bhwdq](?:\.\w+)?",
        "rmw": r"amo[a-z]+\.[bhwd](?:\.\w+)?",
        "access": r"lr\.[wd](?:\.\w+)?|[ls][bhwd]\.(?:aq|rl|aqrl)",
    },
    synchronisation=Synchronisation(
        widths=(
            (r"(?:amo\w+|lr|sc)\.q\b", 128),
            (r"(?:amo\w+|lr|sc)\.d\b", 64),
            (r"(?:amo\w+|lr|sc)\.w\b", 32),
            (r"amo\w+\.h\b", 16),
            (r"amo\w+\.b\b", 8),
        ),
        ordering=r"(?<=\.)(?:aq|rl|aqrl)\b",
        decoration=r"\.(?:aq|rl|aqrl)\b",
        loop_overhead=r"mv$|lr\.",
    ),
    branches=Branches(
        call=r"call|tail|(?:c\.)?jalr?|JALR?|PseudoTAIL\w*",
        tail_call=rf"(?:j|jump) {SYMBOL}",
        end=r"(?:c\.)?jr?|tail|[ms]?ret|unimp|PseudoBR",
        indirect=r"jr (?!\$?ra).*",
        address="l?la",
    ),
)

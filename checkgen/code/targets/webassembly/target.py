"""How WebAssembly's text is cut into functions, and how it spells things."""

from collections.abc import Sequence

from checkgen.code.atomic import Synchronisation
from checkgen.code.control import Branches
from checkgen.code.instruction import Instruction
from checkgen.code.target import (
    Bounds,
    Target,
)

_CONSTRUCTS = ("block", "loop", "try", "try_table")


def _amend_jumps(code: Sequence[Instruction], jumps: list[list[int]]) -> None:
    """`br N` repeats the Nth construct around it, if that is a loop, and else leaves it."""
    around: list[int] = []
    for node, instruction in enumerate(code):
        opcode, depth = instruction.opcode, instruction.operand_text.partition(",")[0]
        # Leaving a block is taken for going on, which reaches its end too.
        following = min(node + 1, len(code) - 1)
        if opcode in _CONSTRUCTS:
            around.append(node)
        elif opcode.removeprefix("end_") in _CONSTRUCTS:
            del around[-1:]
        elif opcode in ("br", "br_if") and depth.isdigit() and int(depth) < len(around):
            start = around[-1 - int(depth)]
            jumps[node].append(start if code[start].opcode == "loop" else following)
        elif opcode == "return" and around:
            jumps[node].append(following)


WEBASSEMBLY = Target(
    "webassembly",
    ("wasm",),
    Bounds(end=r"[ \t]*(?:end_function|\.Lfunc_end\d+:)"),
    registers=r"\$\d+",
    virtual_registers=r"(?:(?<=\$push)|(?<=\$pop))\d+",
    atomics={
        "fence": r"atomic\.fence",
        "cas": r"i\d\d\.atomic\.rmw\d*\.cmpxchg\w*",
        "rmw": r"i\d\d\.atomic\.rmw\d*\.\w+",
        "access": r"i\d\d\.atomic\.(?:load|store)\w*",
    },
    synchronisation=Synchronisation(
        widths=((r"i\d\d\.atomic\.[a-z]+(\d+)", 1), (r"i(\d\d)\.atomic\.", 1))
    ),
    branches=Branches(call=r"return_call\w*", end="return|end_function", amend=_amend_jumps),
)

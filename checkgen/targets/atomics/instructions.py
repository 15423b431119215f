"""Which instructions are atomics and fences, on every supported target.

The spellings hardly collide, so all targets' are tried and no triple is needed.
"""

import re
from functools import lru_cache
from typing import NamedTuple, cast

from checkgen.targets.atomics.bare import REMEMBERED_LINES, bare_lines
from checkgen.targets.model import INTRINSIC, Role
from checkgen.targets.triples import TARGETS

# The first role that matches wins.
_IN_IR: dict[Role, str] = {
    "fence": "fence",
    "cas": rf"cmpxchg|{INTRINSIC}[\w.]*(?:cmpxchg|atomic\.(?:cmpswap|cas))[\w.]*",
    "rmw": rf"atomicrmw(?: volatile)?(?: elementwise)? \w+|{INTRINSIC}(?!mem)[\w.]*\.atomic[\w.]*",
    "access": "(?:load|store) atomic",
}
_SPELLINGS = {
    role: [in_ir, *(each.atomics[role] for each in TARGETS if role in each.atomics)]
    for role, in_ir in _IN_IR.items()
}
_INSTRUCTION = re.compile(
    r"(?:\S+ = |@\S+ )?(?:"
    + "|".join(f"(?P<{role}>{'|'.join(each)})" for role, each in _SPELLINGS.items())
    + r")(?=[ (]|$)"
)
_LIBCALL = re.compile(
    r"(?<![\w$])_?(__(?:atomic_(?:load|store|(?:compare_)?exchange|fetch_[a-z]+|[a-z]+_fetch)"
    r"(?:_\d+)?|sync_[a-z_]+?(?:_\d+)?(?<!_param_\d)|aarch64_(?:cas|swp|ld[a-z]+)\d+_[a-z_]+)"
    # OpenCL's, which take a pointer to volatile.
    r"|_Z\d+atom(?:ic)?_[a-z_]+P(?:U\d+(?:AS\d|CL[a-z]+))?V\w+(?<!_param_\d))\b"
)
_QUALIFIER = re.compile(
    r'syncscope\("[^"]*"\)|\b(?:unordered|monotonic|acquire|release|acq_rel|seq_cst)\b(?![.\w])'
    r"|(?<= )(?:scope:\w+|sc[01]|glc|gds)(?!\S)"
)


class Instruction(NamedTuple):
    role: Role
    name: str
    """The mnemonic, or the function that is called."""
    qualifiers: str = ""
    """Operands that set an ordering or a scope, such as `ish` or `scope:SCOPE_SYS`."""

    @property
    def spelling(self) -> str:
        return f"{self.name} {self.qualifiers}".rstrip()


@lru_cache(REMEMBERED_LINES)
def recognise_statement(text: str) -> Instruction | None:
    """Like `recognise`, for the text of a `BareLine`."""
    if ("__" in text or "_Z" in text) and (call := _LIBCALL.search(text)):
        if text.startswith(("define ", "declare ")):
            return None
        return Instruction("fence" if call[1] == "__sync_synchronize" else "libcall", call[1])
    found = _INSTRUCTION.match(text)
    if not found:
        return None
    role = cast(Role, found.lastgroup)
    name, operands = found[role].rpartition("@")[2], text[found.end() :]
    if role == "fence" and not name.startswith(("lock", "llvm.")):
        return Instruction(role, name, operands.partition(", !")[0].strip())
    return Instruction(role, name, " ".join(_QUALIFIER.findall(operands)))


@lru_cache(REMEMBERED_LINES)
def recognise(line: str) -> Instruction | None:
    """The atomic instruction, libcall or fence on a line of assembly, IR or FileCheck pattern."""
    texts = (each.text for each in bare_lines([line]) if not each.is_label)
    return next(filter(None, map(recognise_statement, texts)), None)


def is_atomic(line: str) -> bool:
    """Whether a line holds an atomic instruction or a call to an atomic library function."""
    found = recognise(line)
    return found is not None and found.role != "fence"

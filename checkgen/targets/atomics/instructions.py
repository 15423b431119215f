"""Which instructions are atomics and fences, on every supported target.

The spellings hardly collide, so one table serves all targets and no triple is needed.
"""

import re
from functools import lru_cache
from typing import Literal, NamedTuple, cast

from checkgen.targets.atomics.statements import REMEMBERED_LINES, read_statements

Role = Literal["cas", "rmw", "access", "fence", "libcall"]
"""`cas` includes a store-conditional; `access` is an atomic load or store, or a load-linked."""

_KNOWN_ARCHITECTURES = re.compile(
    r"nvptx|amdgcn|x86|i[3-6]86|amd64|aarch64|arm|thumb|riscv|p(?:ower)?pc|mips|loongarch|sparc"
    r"|s390x|systemz"
)
_A64_ORDER = r"(?:a|l|al)?[bh]?"
_A32_SIZE = r"[bhd]?(?:eq|ne)?"
_INTRINSIC = r"(?:tail )?call [^@]*@llvm\."
_AMDGPU_ATOMIC = r"(?:global|flat|buffer|image|scratch|ds|s|s_buffer)_atomic_"

# The first role that matches wins. Each pattern must reach the end of the mnemonic.
_SPELLINGS: dict[Role, tuple[str, ...]] = {
    "fence": (
        r"(?:fence|membar)(?:\.[\w.:]+)?",  # NVPTX, RISC-V, SPARC, IR
        r"buffer_(?:wbl2|inv|invl2|wbinvl1\w*|gl[01]_inv)|global_(?:wb|inv|wbinv)",  # AMDGPU
        r"[mls]fence|lock or[lq]?(?= \$0, ?-?\d*\(%[er]sp\)| dword ptr \[[er]sp[^\]]*\], ?0$)",
        r"dmb|dsb|(?:lw|hw|i|m)?sync|dbar",  # Arm, PowerPC, MIPS, LoongArch
        r"bcr(?= 1[45], ?%r0)",  # SystemZ
        _INTRINSIC + r"(?:arm\.dmb|ppc\.(?:(?:lw|i)?sync|cfence)|nvvm\.(?:membar|fence))[\w.]*",
    ),
    "cas": (
        r"atom(?:\.[\w:]+)*?\.cas\.[\w.:]+",  # NVPTX
        _AMDGPU_ATOMIC + r"f?cmpswap\w*|ds_cmpst\w+",
        r"(?:lock )?cmpxchg\w*",  # x86, IR
        rf"casp?{_A64_ORDER}|stl?x(?:r[bh]?|p)|st[rl]ex{_A32_SIZE}",  # Arm, SPARC
        r"(?:sc|amocas)\.[bhwdq](?:\.\w+)?|amcas(?:_db)?\.[bhwd]",  # RISC-V, LoongArch
        r"st[bhwdq]cx\.|sc[de]?|casx|cd?s[gy]?",  # PowerPC, MIPS, SPARC, SystemZ
        _INTRINSIC + r"(?:aarch64\.stl?x[rp]|arm\.st[rl]ex|ppc\.st[bhwd]cx"
        r"|[\w.]*(?:cmpxchg|atomic\.(?:cmpswap|cas)))[\w.]*",
    ),
    "rmw": (
        r"(?:atom|red)\.[\w.:]+",  # NVPTX
        _AMDGPU_ATOMIC + r"\w+",
        r"ds_(?:pk_add|add|r?sub|cond_sub|inc|dec|min|max|and|x?or|mskor|wrap)_\w+",
        r"ds_(?:(?:wr|store?|cond)xchg\w+|append|consume|ordered_count)",
        r"lock \w+|xchg[bwlq]?(?= .*[(\[])",  # x86
        rf"(?:(?:ld|st)(?:add|clr|eor|set|[su]m(?:ax|in)|b?f(?:add|m(?:ax|in)(?:nm)?))|swp)p?"
        rf"{_A64_ORDER}",
        r"amo[a-z]+\.[bhwd](?:\.\w+)?",  # RISC-V
        r"am(?:swap|add|and|x?or|max|min)(?:_db)?\.[bhwd]u?",  # LoongArch
        r"(?:lw|ld|stw|std)at|la(?:al?|[nox])g?(?= %r)|swap(?= \[)",  # PowerPC, SystemZ, SPARC
        r"atomicrmw(?: volatile)?(?: elementwise)? \w+",
        _INTRINSIC + r"(?:amdgcn\.ds\.f(?:add|min|max)|(?!mem)[\w.]*\.atomic(?:rmw)?)[\w.]*",
    ),
    "access": (
        r"(?:ld|st)(?:\.mmio)?\.(?:relaxed|acquire|release)\.[\w.:]+",  # NVPTX
        r"(?:ldar|ldapu?r|stlu?r)s?[bhw]?|ldiapp|stilp|lda?x(?:r[bh]?|p)",  # AArch64
        rf"ld[ra]ex{_A32_SIZE}|(?:lda|stl)[bh]?(?= \w+, ?\[)",  # Arm
        r"lr\.[wd](?:\.\w+)?|[ls][bhwd]\.(?:aq|rl|aqrl)",  # RISC-V
        r"l[bhwdq]arx|ll[de]?|ll\.[wd]",  # PowerPC, MIPS, LoongArch
        r"(?:load|store) atomic",
        _INTRINSIC + r"(?:aarch64\.lda?x[rp]|arm\.ld[ra]ex|ppc\.l[bhwd]arx)[\w.]*",
    ),
}
_INSTRUCTION = re.compile(
    r"(?:\S+ = |@\S+ )?(?:"
    + "|".join(f"(?P<{role}>{'|'.join(each)})" for role, each in _SPELLINGS.items())
    + r")(?=[ (]|$)"
)
_LIBCALL = re.compile(
    r"(?<![\w$])_?(__(?:atomic_(?:load|store|(?:compare_)?exchange|fetch_[a-z]+|[a-z]+_fetch)"
    r"(?:_\d+)?|sync_[a-z_]+?(?:_\d+)?(?<!_param_\d)|aarch64_(?:cas|swp|ld[a-z]+)\d+_[a-z_]+))\b"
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


def knows_target(triple: str) -> bool:
    """Whether the table has the instructions of this target."""
    return bool(_KNOWN_ARCHITECTURES.match(triple))


@lru_cache(REMEMBERED_LINES)
def recognise_statement(text: str) -> Instruction | None:
    """Like `recognise`, for the text of a `Statement`."""
    if "__" in text and (call := _LIBCALL.search(text)):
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
    texts = (each.text for each in read_statements([line]) if not each.is_label)
    return next(filter(None, map(recognise_statement, texts)), None)


def is_atomic(line: str) -> bool:
    """Whether a line holds an atomic instruction or a call to an atomic library function."""
    found = recognise(line)
    return found is not None and found.role != "fence"


def is_fence(line: str) -> bool:
    """Whether a line holds a fence, or a cache write-back or invalidation that serves as one."""
    found = recognise(line)
    return found is not None and found.role == "fence"

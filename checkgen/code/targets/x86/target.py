"""How x86's assembly is cut into functions and scrubbed, and how it spells things."""

import re

from checkgen.code.atomic import Synchronisation
from checkgen.code.control import SYMBOL, Branches
from checkgen.code.target import (
    BEGIN_LABEL,
    LOCAL_ALIAS,
    Bounds,
    Target,
    without_first_kill,
)
from checkgen.testfile.options import Options
from checkgen.testfile.releases import Change, Release

_UNWIND = r"(?:[ \t]*\.(?:cfi_startproc|cfi_personality|cfi_lsda|seh_proc|seh_handler)\b.*\n)*"
_END = (
    r"[ \t]*(?:\.(?:cfi_endproc|globl|comm|section|subsection)|#+ -- End function)"
    r"|[^:\n]+:\n\s*\.size"
)
_SHUFFLE = re.compile(
    r"^( *\w+) [^#\n]+#+ ((?:[xyz]mm\d+|mem)(?: \{%k\d+\}(?: \{z\})?)? = (.*))$", re.M
)
_SPILL = re.compile(r"-?\d+\(%([er])[sb]p\)(.*(?:Spill|Reload))$", re.M)
_STACK_OFFSET = re.compile(r"\d+(?=\(%[er]sp\))")
_RIP_SYMBOL = re.compile(r"[\w.]+(?=\(%rip\))")
_CONSTANT_POOL = re.compile(r"\.?LCPI\d+_\d+")


def _either_return(body: str) -> str:
    """A body that serves both 32 and 64 bits, if only the returns differ."""
    return re.sub(r"ret[lq|]", "ret{{[l|q]}}", body)


def _scrub(body: str, options: Options, release: Release) -> str:
    def hide_operands(shuffle: re.Match[str]) -> str:
        if not options.x86_scrub_mem_shuffle and "mem" in shuffle[3]:
            return shuffle[0]
        return f"{shuffle[1]} {{{{.*#+}}}} {shuffle[2]}"

    if " = " in body:
        body = _SHUFFLE.sub(hide_operands, body)
    keeps_spills = not options.x86_scrub_sp and release.has(Change.SP_OPTION_COVERS_SPILLS)
    if not keeps_spills and ("Spill" in body or "Reload" in body):
        body = _SPILL.sub(r"{{[-0-9]+}}(%\1{{[sb]}}p)\2", body)
    if options.x86_scrub_sp and "sp)" in body:
        body = _STACK_OFFSET.sub("{{[0-9]+}}", body)
    if options.x86_scrub_rip:
        body = _RIP_SYMBOL.sub("{{.*}}", body)
    if "LCPI" in body:
        body = _CONSTANT_POOL.sub(r"{{\\.?LCPI[0-9]+_[0-9]+}}", body)
    return without_first_kill(body, options, release)


X86 = Target(
    "x86",
    ("x86", "i386", "i486", "i586", "i686", "amd64"),
    Bounds(BEGIN_LABEL + LOCAL_ALIAS + _UNWIND, _END),
    registers=r"(?<=\b[xyz]mm)\d+|(?<![\w$.])%?(?:r(?:[89]|1[0-5]|[23]\d|1[6-9])[dwb]?|[er]?[abcd]x"
    r"|[abcd][lh]|[er]?(?:si|di|bp)l?|k[0-7]|t?mm[0-7])",
    atomics={
        "fence": r"[mls]fence"
        r"|lock or[lq]?(?= \$0, ?-?\d*\(%[er]sp\)| dword ptr \[[er]sp[^\]]*\], ?0$)",
        "cas": r"(?:lock )?cmpxchg\w*",
        "rmw": r"lock \w+|xchg[bwlq]?(?= .*[(\[])",
    },
    scrub=_scrub,
    loosen=_either_return,
    synchronisation=Synchronisation(
        widths=(
            (r"lock cmpxchg16b", 128),
            (r"lock cmpxchg8b|(?:lock \w+|xchg)q ", 64),
            (r"(?:lock \w+|xchg)l ", 32),
            (r"(?:lock \w+|xchg)w ", 16),
            (r"(?:lock \w+|xchg)b ", 8),
        ),
        ordering=r"^lock\b",
    ),
    branches=Branches(
        call=r"call[lq]?",
        tail_call=rf"jmp[lq]? {SYMBOL}",
        end=r"(?:notrack )?jmp[lq]?|i?ret[lq]?|ud2|JMP_\d",
        indirect=r"(?:notrack )?jmp[lq]? \*.*",
        address=r"lea\w*|mov\w*",
    ),
)

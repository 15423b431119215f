"""How AArch64's assembly is cut into functions, and how it spells things."""

import re

from checkgen.code import target
from checkgen.code.atomic import INTRINSIC, Synchronisation
from checkgen.code.control import SYMBOL, Branches
from checkgen.code.target import (
    NUMBER,
    STARTPROC,
    Bounds,
    Target,
    without_first_kill,
)

_A64_ORDER = r"(?:a|l|al)?[bh]?"
_APPLE = [
    f"{arch}-apple-{os}" for arch in ("aarch64", "arm64") for os in ("darwin", "ios", "macosx")
]
_OPERATION = r"(?:ld|st)(?:add|clr|eor|set|[su]m(?:ax|in))"
_ACCESS = r"(?:cas|swp|ld|st)[a-z]*"
_WITHOUT_ORDERING = re.compile(
    rf"(?:(cas|swp|{_OPERATION})(p?)a?l?|(ld|st)(?:apu?|a|lu?)?(x?[rp]s?))([bhw]?)"
)
_DATA_REGISTER = re.compile(r"([wx])(?:\d+|zr), \[")


def _essence(name: str, line: str) -> str:
    if (parts := _WITHOUT_ORDERING.fullmatch(name)) and (width := _DATA_REGISTER.search(line)):
        return f"{''.join(filter(None, parts.groups()))} {width[1]}"
    return ""


AARCH64 = Target(
    "aarch64",
    ("aarch64", "arm64"),
    Bounds(STARTPROC, r"[ \t]*(?:\.Lfunc_end\d+|// -- End function)"),
    dict.fromkeys(
        (*_APPLE, "arm64_32", "arm64e-"),
        Bounds(r"(?:[ \t]*\.cfi_startproc\s*)?", target.END_COMMENT_OR_ENDPROC, "keep"),
    ),
    rf"(?<=[ ,\[{{][wxbhsdqvzp]){NUMBER}",
    atomics={
        "fence": r"dmb|dsb",
        "cas": rf"casp?{_A64_ORDER}|stl?x(?:r[bh]?|p)|{INTRINSIC}aarch64\.stl?x[rp][\w.]*",
        "rmw": r"(?:(?:ld|st)(?:add|clr|eor|set|[su]m(?:ax|in)|b?f(?:add|m(?:ax|in)(?:nm)?))|swp)p?"
        + _A64_ORDER,
        "access": r"(?:ldar|ldapu?r|stlu?r)s?[bhw]?|ldiapp|stilp|lda?x(?:r[bh]?|p)"
        rf"|{INTRINSIC}aarch64\.lda?x[rp][\w.]*",
    },
    scrub=without_first_kill,
    synchronisation=Synchronisation(
        widths=(
            (rf"{_ACCESS}b w", 8),
            (rf"{_ACCESS}h w", 16),
            (rf"(?:casp[al]*|{_ACCESS}p[al]*) .*\bx\w+, \[", 128),
            (rf"(?:casp[al]*|{_ACCESS}xp) .*\bw\w+, \[|{_ACCESS} .*\bx\w+, \[", 64),
            (rf"{_ACCESS} .*\bw\w+, \[", 32),
        ),
        ordering=rf"^(?:cas|swp|{_OPERATION})p?(al|a|l)[bh]?$|(?<=_)(?:relax|acq_rel|acq|rel)\b"
        r"|(?<=^ld)ap?(?=u?r|x)|(?<=^st)l(?=[rx]|ur)",
        scope=r"(?<= )(?:[ion]sh|sy)(?=(?:ld|st)?$)",
        decoration=r"_(?:relax|acq_rel|acq|rel)\b",
        essence=_essence,
        acquires_nothing=r"(?:swp|ld[a-z]{3,4}?)al?[bh]? \w+, [wx]zr,|casal?[bh]? [wx]zr,",
        loop_overhead="lda?x",
        barrier="isb|ISB",
    ),
    branches=Branches(
        call=r"bl|blr(?= )|blra[ab]z?|BLR?",
        tail_call=rf"b {SYMBOL}",
        end=r"br?|ret(?:a[ab])?|eret|brk|udf|B",
        indirect=r"br x\d+",
        address=r"adrp?|ldr\S*",
    ),
)

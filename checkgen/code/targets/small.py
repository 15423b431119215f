"""The targets that need no more than a row."""

from collections.abc import Mapping

from checkgen.code import target
from checkgen.code.atomic import INTRINSIC, Role, Synchronisation
from checkgen.code.control import SYMBOL, Branches
from checkgen.code.target import (
    BEGIN_LABEL,
    END_COMMENT,
    LOCAL_ALIAS,
    NUMBER,
    STARTPROC,
    Bounds,
    Target,
    without_first_kill,
)

_LIKE_MIPS = rf"\$(?:[a-z]{{0,3}}{NUMBER}|fp|ra|gp)"
_AFTER_PERCENT = rf"%(?:[a-z]|vm){NUMBER}"
_R_AND_NUMBER = rf"(?<![\w$.])%?r{NUMBER}"
_MIPS_FRAME = r"[ \t]+\.(?:frame|f?mask|set).*\n"
_A32_SIZE = r"[bhd]?(?:eq|ne)?"
_APPLE_32 = ("armv7-apple-ios", "thumbv7-apple-ios", "armv7-apple-darwin")
_WATCH = ("armv7k-apple-watchos", "thumbv7k-apple-watchos")

ARM = Target(
    "arm",
    ("arm", "thumb"),
    Bounds(LOCAL_ALIAS + r"(?:[ \t]*\.fnstart\n)?", tail="keep"),
    {
        **dict.fromkeys(_APPLE_32 + _WATCH, Bounds("", END_COMMENT, "keep")),
        "thumbv7-apple-darwin": Bounds("", END_COMMENT, "one"),
        "thumbv7s-apple-darwin": Bounds("", r"[ \t]*\.data_region\n", "one"),
        **dict.fromkeys(
            ("thumb-macho", "thumbv5-macho", "thumbv7em-apple-none-macho"),
            Bounds(r"(?:[ \t]*\.cfi_startproc\n[ \t]*)?", r"[ \t]*\.cfi_endproc\n", "one"),
        ),
    },
    rf"(?<=[ ,\[{{-][sdq]){NUMBER}|(?<![\w$.])(?:r{NUMBER}|lr)",
    atomics={
        "fence": rf"dmb|dsb|{INTRINSIC}arm\.dmb[\w.]*",
        "cas": rf"st[rl]ex{_A32_SIZE}|{INTRINSIC}arm\.st[rl]ex[\w.]*",
        "access": rf"ld[ra]ex{_A32_SIZE}|(?:lda|stl)[bh]?(?= \w+, ?\[)"
        rf"|{INTRINSIC}arm\.ld[ra]ex[\w.]*",
    },
    scrub=without_first_kill,
    synchronisation=Synchronisation(ordering=r"(?<=^ld)a(?=ex|[bh]?$)|(?<=^st)l(?=ex|[bh]?$)"),
    branches=Branches(
        call=r"blx?|t?BLX?(?:_pred|[ir])?",
        tail_call=rf"b(?:\.w)? {SYMBOL}",
        end=r"b(?:\.[wn]|x)?|tb[bh]|pop(?:\.w)? .*\bpc\}.*|mov pc,.*|udf|t?2?B",
        indirect="tb[bh]",
        address=r"adr|ldr\S*|mov\w*",
    ),
)
SPIRV = Target(
    "spirv",
    ("spirv",),
    Bounds(shape="spirv"),
    registers="(?!)",
    virtual_registers=r"%\d+\b",
    atomics={
        "fence": "OpMemoryBarrier",
        "cas": r"OpAtomicCompareExchange\w*",
        "rmw": r"OpAtomic(?!Load|Store)\w+",
        "access": "OpAtomic(?:Load|Store)",
    },
    synchronisation=Synchronisation(barrier="OpControlBarrier"),
    branches=Branches(call="OpFunctionCall"),
)
LOONGARCH = Target(
    "loongarch",
    ("loongarch",),
    Bounds(BEGIN_LABEL + target.TO_FIRST_BLOCK),
    registers=_LIKE_MIPS,
    atomics={
        "fence": "dbar",
        "cas": r"sc\.[wdq]|amcas(?:_db)?\.[bhwd]",
        "rmw": r"am(?:swap|add|and|x?or|max|min)(?:_db)?\.[bhwd]u?",
        "access": r"ll\.[wd]",
    },
    synchronisation=Synchronisation(ordering=r"(?<=_)db\b", decoration=r"_db\b"),
)
MIPS = Target(
    "mips",
    ("mips",),
    Bounds(
        rf"(?:(?:(?:\.?Ltmp.*|[^:\n]*)\n)*?(?:{_MIPS_FRAME})+)?",
        r"(?:[ \t]+\.set.*\n)*[ \t]+\.end\b",
        "one",
    ),
    registers=_LIKE_MIPS,
    atomics={"fence": "sync", "cas": "sc[de]?", "access": "ll[de]?"},
    branches=Branches(call="jal(?:rc?|s|x)?|bal", end="jr?|b|eret"),
)
SYSTEMZ = Target(
    "systemz",
    ("s390x", "systemz"),
    Bounds(STARTPROC, tail="one"),
    registers=_AFTER_PERCENT,
    atomics={"fence": "bcr(?= 1[45], ?%r0)", "cas": "cd?s[gy]?", "rmw": "la(?:al?|[nox])g?(?= %r)"},
    branches=Branches(call="brasl|basr", tail_call=f"jg {SYMBOL}", end="j|br"),
)
SPARC = Target(
    "sparc",
    ("sparc",),
    Bounds(),
    registers=_AFTER_PERCENT,
    atomics={"fence": "membar", "cas": "cas[ax]?", "rmw": r"swap(?= \[)"},
)
_BPF_ATOMICS: dict[Role, str] = {
    "cas": r"cmpxchg(?:32_32|_64)",
    "rmw": r"atomic_fetch_[a-z]+|xchg(?:32_32|_64)|lock(?= \*\()",
    "access": "load_acquire|store_release",
}
_HEXAGON_ATOMICS: dict[Role, str] = {
    "cas": r"mem[wd]_locked(?=\(\w+, ?p)",
    "access": "mem[wd]_locked",
}
_VE_ATOMICS: dict[Role, str] = {"fence": "fencem", "cas": r"cas\.[wl]", "rmw": r"ts1am\.[wl]"}


def _row(
    name: str,
    bounds: Bounds,
    registers: str,
    atomics: Mapping[Role, str] = {},
    call: str = "",
    end: str = "",
) -> Target:
    branches = Branches(call=call, end=end)
    return Target(name, (name,), bounds, registers=registers, atomics=atomics, branches=branches)


SMALL_TARGETS = (
    *(ARM, SPIRV, LOONGARCH, MIPS, SYSTEMZ, SPARC),
    _row("avr", Bounds(tail="one"), _R_AND_NUMBER, call="[ri]call"),
    _row(
        "bpf",
        Bounds(r"(?:[ \t]*\.(?:cfi_startproc|seh_proc.*)\n)?"),
        rf"(?<=\b[rw]){NUMBER}",
        _BPF_ATOMICS,
    ),
    _row("csky", LOONGARCH.bounds, target.LETTER_AND_NUMBER, call=r"jsri?\d*|bsr\d*")._replace(
        scrub=without_first_kill
    ),
    _row("hexagon", Bounds(tail="one"), rf"(?<![\w$.])[rvpq]{NUMBER}(?::\d+)?", _HEXAGON_ATOMICS),
    _row("lanai", Bounds(STARTPROC), _AFTER_PERCENT),
    _row("m68k", Bounds(LOCAL_ALIAS), _AFTER_PERCENT, call="jsr|bsr", end="rts"),
    _row("msp430", Bounds(end=r"(?:\.L|\$)func_end\d+:", tail="one"), _R_AND_NUMBER),
    _row("ve", target.FROM_FIRST_BLOCK, _AFTER_PERCENT, _VE_ATOMICS, call="bsic"),
    _row("xtensa", Bounds(tail="one"), target.LETTER_AND_NUMBER),
    *(Target(name, (name,), registers=_R_AND_NUMBER) for name in ("arc", "xcore")),
    Target("directx", ("dxil",)),
)

"""The targets that need no more than a row."""

from collections.abc import Mapping

from checkgen.targets import model
from checkgen.targets.model import NUMBER, STARTPROC, Bounds, Role, Target, without_first_kill

_LIKE_RISCV = rf"(?<![\w$.])(?:f?[astxrl]|[fvb]|[vf]r){NUMBER}"
_LIKE_MIPS = rf"\$(?:[a-z]{{0,3}}{NUMBER}|fp|ra|gp)"
_AFTER_PERCENT = rf"%(?:[a-z]|vm){NUMBER}"
_R_AND_NUMBER = rf"(?<![\w$.])%?r{NUMBER}"
_MIPS_FRAME = r"[ \t]+\.(?:frame|f?mask|set).*\n"
_FROM_FIRST_BLOCK = Bounds(model.LOCAL_ALIAS + model.BEGIN_LABEL + model.TO_FIRST_BLOCK)

RISCV = Target(
    "riscv",
    ("riscv",),
    _FROM_FIRST_BLOCK,
    {"riscv32-apple-none-macho": Bounds(STARTPROC, model.END_COMMENT_OR_ENDPROC)},
    _LIKE_RISCV,
    atomics={
        "fence": r"fence(?:\.\w+)?",
        "cas": r"(?:sc|amocas)\.[bhwdq](?:\.\w+)?",
        "rmw": r"amo[a-z]+\.[bhwd](?:\.\w+)?",
        "access": r"lr\.[wd](?:\.\w+)?|[ls][bhwd]\.(?:aq|rl|aqrl)",
    },
)
LOONGARCH = Target(
    "loongarch",
    ("loongarch",),
    Bounds(model.BEGIN_LABEL + model.TO_FIRST_BLOCK),
    registers=_LIKE_MIPS,
    atomics={
        "fence": "dbar",
        "cas": r"sc\.[wdq]|amcas(?:_db)?\.[bhwd]",
        "rmw": r"am(?:swap|add|and|x?or|max|min)(?:_db)?\.[bhwd]u?",
        "access": r"ll\.[wd]",
    },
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
)
SYSTEMZ = Target(
    "systemz",
    ("s390x", "systemz"),
    Bounds(STARTPROC, tail="one"),
    registers=_AFTER_PERCENT,
    atomics={"fence": "bcr(?= 1[45], ?%r0)", "cas": "cd?s[gy]?", "rmw": "la(?:al?|[nox])g?(?= %r)"},
)
SPARC = Target(
    "sparc",
    ("sparc",),
    Bounds(),
    registers=_AFTER_PERCENT,
    atomics={"fence": "membar", "cas": "cas[ax]?", "rmw": r"swap(?= \[)"},
)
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


def _row(name: str, bounds: Bounds, registers: str, atomics: Mapping[Role, str] = {}) -> Target:
    return Target(name, (name,), bounds, registers=registers, atomics=atomics)


OTHERS = (
    *(RISCV, LOONGARCH, MIPS, SYSTEMZ, SPARC, WEBASSEMBLY),
    _row("avr", Bounds(tail="one"), _R_AND_NUMBER),
    _row(
        "bpf",
        Bounds(r"(?:[ \t]*\.(?:cfi_startproc|seh_proc.*)\n)?"),
        rf"(?<=\b[rw]){NUMBER}",
        _BPF_ATOMICS,
    ),
    _row("csky", LOONGARCH.bounds, _LIKE_RISCV)._replace(scrub=without_first_kill),
    _row("hexagon", Bounds(tail="one"), rf"(?<![\w$.])[rvpq]{NUMBER}(?::\d+)?", _HEXAGON_ATOMICS),
    _row("lanai", Bounds(STARTPROC), _AFTER_PERCENT),
    _row("m68k", Bounds(model.LOCAL_ALIAS), _AFTER_PERCENT),
    _row("msp430", Bounds(end=r"(?:\.L|\$)func_end\d+:", tail="one"), _R_AND_NUMBER),
    _row("ve", _FROM_FIRST_BLOCK, _AFTER_PERCENT, _VE_ATOMICS),
    _row("xtensa", Bounds(tail="one"), _LIKE_RISCV),
    *(Target(name, (name,), registers=_R_AND_NUMBER) for name in ("arc", "xcore")),
    Target("directx", ("dxil",)),
)

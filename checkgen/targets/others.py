"""The targets that need no more than a row."""

from checkgen.targets import model
from checkgen.targets.model import NUMBER, STARTPROC, Bounds, Target, without_first_kill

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
)


def _row(name: str, bounds: Bounds, registers: str) -> Target:
    return Target(name, (name,), bounds, registers=registers)


OTHERS = (
    *(RISCV, LOONGARCH, MIPS, SYSTEMZ, SPARC, WEBASSEMBLY),
    _row("avr", Bounds(tail="one"), _R_AND_NUMBER),
    _row("bpf", Bounds(r"(?:[ \t]*\.(?:cfi_startproc|seh_proc.*)\n)?"), rf"(?<=\b[rw]){NUMBER}"),
    _row("csky", LOONGARCH.bounds, _LIKE_RISCV)._replace(scrub=without_first_kill),
    _row("hexagon", Bounds(tail="one"), rf"(?<![\w$.])[rvpq]{NUMBER}(?::\d+)?"),
    _row("lanai", Bounds(STARTPROC), _AFTER_PERCENT),
    _row("m68k", Bounds(model.LOCAL_ALIAS), _AFTER_PERCENT),
    _row("msp430", Bounds(end=r"(?:\.L|\$)func_end\d+:", tail="one"), _R_AND_NUMBER),
    _row("ve", _FROM_FIRST_BLOCK, _AFTER_PERCENT),
    _row("xtensa", Bounds(tail="one"), _LIKE_RISCV),
    *(Target(name, (name,), registers=_R_AND_NUMBER) for name in ("arc", "xcore")),
    Target("directx", ("dxil",)),
)

"""How each target spells its physical registers."""

import re
from functools import cache

_NUMBER = r"\d{1,3}"

# A letter that sets an operation's width stays outside the match: `w0` for `x0` is a real change.
_REGISTERS = {
    "x86|i[3-6]86|amd64": (
        r"(?<=\b[xyz]mm)\d+|(?<![\w$.])%?(?:r(?:[89]|1[0-5]|[23]\d|1[6-9])[dwb]?|[er]?[abcd]x"
        r"|[abcd][lh]|[er]?(?:si|di|bp)l?|k[0-7]|t?mm[0-7])"
    ),
    "aarch64|arm64": rf"(?<=[ ,\[{{][wxbhsdqvzp]){_NUMBER}",
    "arm|thumb": rf"(?<=[ ,\[{{-][sdq]){_NUMBER}|(?<![\w$.])(?:r{_NUMBER}|lr)",
    "amdgcn": rf"(?<![\w$.])(?:[vsa]|ttmp)(?:{_NUMBER}|\[\d+:\d+\])",
    "r600": rf"\bT{_NUMBER}(?:\.[XYZW]+)?",
    "riscv|csky|xtensa": rf"(?<![\w$.])(?:f?[astxrl]|[fvb]|[vf]r){_NUMBER}",
    "mips|loongarch": rf"\$(?:[a-z]{{0,3}}{_NUMBER}|fp|ra|gp)",
    "p(?:ower)?pc": rf"(?<![\w$.])%?(?:[rfv]|vs|cr){_NUMBER}",
    "s390x|systemz|sparc|ve|lanai|m68k": rf"%(?:[a-z]|vm){_NUMBER}",
    "hexagon": rf"(?<![\w$.])[rvpq]{_NUMBER}(?::\d+)?",
    "bpf": rf"(?<=\b[rw]){_NUMBER}",
    "avr|msp430|xcore|arc": rf"(?<![\w$.])%?r{_NUMBER}",
    "wasm": r"\$\d+",
    "nvptx|spirv": r"(?!)",
}
_ANY_TARGET = (
    rf"%[a-z]{{1,3}}\d{{0,2}}[dwb]?(?!\()|(?<=\b[wx]){_NUMBER}|(?<![\w$.])[rvsat]{_NUMBER}"
)

# PowerPC prints registers as bare numbers. These rows say how many leading operands are registers.
_POWER_OPERANDS = (
    (re.compile(r"(?:f[n]?m(?:add|sub)s?|fsel|vperm|vsel|xxsel|madd[lh]du?)"), 4),
    (
        re.compile(
            r"add[ce]?|sub[fc]?[ce]?|mul[lh][wd]u?|div[wd]u?|n?and|andc|[nx]?or|orc|eqv|s[lr]a?[wd]"
            r"|f(?:add|sub|mul|div)s?|fcmp[uo]|cmpl?[wd]|isel\w*|(?:l|st)\w+x|st\w+cx|xxl\w+"
            r"|x[sv](?:add|sub|mul|div|n?m(?:add|sub)[am]|max|min|cmp)\w+|xxmrg\w+"
            r"|v(?:add|sub|mul|n?and|[nx]?or|mrg|cmp|pk|max|min|s[lr]a?[bhwd]$)\w*"
        ),
        3,
    ),
    (
        re.compile(
            r"[fv]?mr|neg|not|exts[bhw]|f(?:neg|abs|rsp|c[ft]i\w+)|(?:cnt[lt]z|popcnt)[wd]"
            r"|(?:add|and|x?or)i[sc]?|subfic|mulli|s[lr]a?[wd]i|(?:rl|rot|clr)[a-z]+"
            r"|m[ft](?:vsr|fpr)\w+|x[sv]cv\w+|xx(?:swapd|splt[wd])"
        ),
        2,
    ),
    (re.compile(r"lis?|(?:l|st)(?:[bhw][za]?|d|f[sd]|xv)u?|m[ft](?:lr|ctr|cr)|cmpl?[wd]i"), 1),
)
_POWER_NUMBER = re.compile(r"(?<=[ (])\d+(?=[,)]| #|$)")


@cache
def register_pattern(target: str) -> str:
    """A regular expression for the physical registers of a triple or architecture."""
    known = (each for start, each in _REGISTERS.items() if re.match(start, target))
    return rf"(?:{next(known, _ANY_TARGET)})(?![\w@$])"


def is_power(target: str) -> bool:
    return target.startswith(("ppc", "powerpc"))


def power_registers(text: str) -> list[tuple[int, int]]:
    """Where a PowerPC instruction has bare numbers that are certain to be registers."""
    opcode = text.partition(" ")[0].rstrip(".")
    leading = next((count for names, count in _POWER_OPERANDS if names.fullmatch(opcode)), 0)
    return [
        number.span()
        for number in _POWER_NUMBER.finditer(text.partition("#")[0].rstrip())
        if text[number.start() - 1] == "(" or text.count(",", 0, number.start()) < leading
    ]

"""How PowerPC's assembly is cut into functions and scrubbed, and how it spells things."""

import re

from checkgen.code.atomic import INTRINSIC
from checkgen.code.control import SYMBOL, Branches
from checkgen.code.target import (
    NUMBER,
    Bounds,
    Target,
)

# Registers are bare numbers. These rows say how many leading operands are registers.
_OPERANDS = (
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
_BARE_NUMBER = re.compile(r"(?<=[ (])\d+(?=[,)]| #|$)")
_LOOP_COMMENT = re.compile(r"# (?:=>This Inner Loop Header:|in Loop:).*")
_EMPTY_COMMENT = re.compile(r"(?<=\S) +#$|(?<=\S)#$", re.M)


def _bare_registers(text: str) -> list[tuple[int, int]]:
    """Where an instruction has bare numbers that are certain to be registers."""
    opcode = text.partition(" ")[0].rstrip(".")
    leading = next((count for names, count in _OPERANDS if names.fullmatch(opcode)), 0)
    return [
        number.span()
        for number in _BARE_NUMBER.finditer(text.partition("#")[0].rstrip())
        if text[number.start() - 1] == "(" or text.count(",", 0, number.start()) < leading
    ]


POWERPC = Target(
    "powerpc",
    ("powerpc", "ppc"),
    Bounds(
        r"(?:(?:[^#\n]*\n)*(?=.*# ))?",
        r"(?:[ \t]*\.(?:long|quad|v?byte)[ \t].*\n)*(?:\.Lfunc_end|L\.\.(?!BB|tmp)\S*?)\d+:",
        "one",
    ),
    registers=rf"(?<![\w$.])%?(?:[rfv]|vs|cr){NUMBER}",
    bare_registers=_bare_registers,
    atomics={
        "fence": rf"(?:lw|hw|i|m)?sync|{INTRINSIC}ppc\.(?:(?:lw|i)?sync|cfence)[\w.]*",
        "cas": rf"st[bhwdq]cx\.|{INTRINSIC}ppc\.st[bhwd]cx[\w.]*",
        "rmw": r"(?:lw|ld|stw|std)at",
        "access": rf"l[bhwdq]arx|{INTRINSIC}ppc\.l[bhwd]arx[\w.]*",
    },
    scrub=lambda body, options, release: _EMPTY_COMMENT.sub("", _LOOP_COMMENT.sub("#", body)),
    branches=Branches(
        call=r"bl|bctrl|BL(?:8\w*)?",
        tail_call=rf"b {SYMBOL}",
        end=r"b|ba|bctr|blr$|trap|B",
        indirect="bctr",
        address="bcl",
    ),
)

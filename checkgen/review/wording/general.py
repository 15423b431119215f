"""Take out of an edit the types and constants that it only carries along.

A constant that is new stays as it is, so no group can hide one.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from checkgen.words import quote

_SCALAR = r"(?:i\d+|half|bfloat|float|double|(?:ppc_)?fp128|x86_fp80|ptr|[sp]\d+(?=[>)]))"
_VECTOR = rf"<(?:vscale x )?\d+ x {_SCALAR}>"
_NUMBER = r"-?(?:0x[HKLMR]?[\dA-Fa-f]+|\d+(?:\.\d+(?:e[-+]\d+)?)?)"
ATOM = (
    rf'target\("[^"]*"[^()]*\)|{_VECTOR}|<{_SCALAR} [^<>]*>|splat \([^()]*\)'
    rf"|\{{ (?:(?:{_VECTOR}|{_SCALAR}),? )+\}}"
)
"""A type or a constant of IR that an edit replaces whole."""

_TYPE = re.compile(rf"{_VECTOR}|(?<![\w.%@$]){_SCALAR}\b(?<!ptr)")
_TARGET_TYPE = re.compile(r'(target\("[^"]*"), [^()]*\)')
_OVERLOAD = re.compile(
    r"(@llvm(?:\.[a-z]\w*)*?)(?:\.(?:(?:nx)?v\d+|t(?=riscv)|b?[ifp]\d)[\w.]*)(?=\()"
)
_UNIFORM = re.compile(r"([<{] ?)([^,<>{}]++)(?:, \2)+( ?[>}])")
_CONSTANT = re.compile(rf"(?<![\w.]){_NUMBER}(?![\w.])|\b(?:true|false)\b")
_SIZED_WORD = re.compile(r"(?<= )[a-z]{1,2}\d+\b|(?<=\.)\d+[bhsd]\b")


def generalised(
    old: Sequence[str], new: Sequence[str], has_types: bool
) -> tuple[list[str], list[str]]:
    """`T` stands for a type of the old lines, `U` for another, and `N` for a constant of both."""
    sides = ["\n".join(old), "\n".join(new)]
    general = _without_types(*sides) if has_types else sides
    carried = set(_CONSTANT.findall(general[1]))
    names = [each for each in dict.fromkeys(_CONSTANT.findall(general[0])) if each in carried]
    letters = {name: "N" + str(index + 1) * bool(index) for index, name in enumerate(names)}
    general = [_CONSTANT.sub(lambda found: letters.get(found[0], found[0]), e) for e in general]
    if not has_types:
        kept = set(_SIZED_WORD.findall(general[0])).intersection(_SIZED_WORD.findall(general[1]))
        general = [_SIZED_WORD.sub(lambda w: "W" if w[0] in kept else w[0], e) for e in general]
    before, after = (each.split("\n") if each else [] for each in general)
    return before, after


@lru_cache(1 << 10)
def _without_types(old: str, new: str) -> list[str]:
    known = set(_TYPE.findall(old))
    general = [
        _TYPE.sub(lambda found: "T" if found[0] in known else "U", _OVERLOAD.sub(r"\1.*", each))
        for each in (_TARGET_TYPE.sub(r"\1, …)", side) for side in (old, new))
    ]
    general = [_UNIFORM.sub(r"\1\2, …\3", each) for each in general]
    # Where the types are all that changed, they are the edit.
    return [old, new] if general[0] == re.sub(r"\bU\b", "T", general[1]) else general


def rewrite(old: Sequence[str], new: Sequence[str], has_types: bool) -> str:
    """The summary for lines that went and came together, in which letters stand for the values."""
    gone, come = (
        " ".join(quote(e, len(e)) for e in side) for side in generalised(old, new, has_types)
    )
    if gone and come:
        return f"{gone} became {come}"
    return f"{gone} was removed" if gone else f"{come} was added"


def changes_constant(summary: str) -> bool:
    """Whether an edit puts one constant in the place of another."""
    before, became, after = summary.partition("` became `")
    sides = before.removeprefix("`"), after.partition("`")[0]
    old, new = (_CONSTANT.sub("", _UNIFORM.sub(r"\1\2\3", side)) for side in sides)
    constants = [set(_CONSTANT.findall(side)) for side in sides]
    is_respelled = "splat" in new and old[:1] == "<"
    return bool(became) and constants[0] != constants[1] and (old == new or is_respelled)


def letter(index: int) -> str:
    """A name for a value. The letters that stand for types and constants are passed over."""
    return "ABCDEFGHJKLMPQRS"[index % 16] + "'" * (index // 16)

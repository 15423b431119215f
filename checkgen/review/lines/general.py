"""Take out of a rewrite the types and constants that it only carries along.

A constant that is new stays as it is, so no group can hide one.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from checkgen.code.ir_types import SCALAR
from checkgen.review.rewrites import Rewrite

_SCALAR = rf"(?:{SCALAR}|ppc_fp128|x86_fp80|[sp]\d+(?=[>)]))"
_VECTOR = rf"<(?:vscale x )?\d+ x {_SCALAR}>"
_NUMBER = r"-?(?:0x[HKLMR]?[\dA-Fa-f]+|\d+(?:\.\d+(?:e[-+]\d+)?)?)"
ATOM = (
    rf'target\("[^"]*"[^()]*\)|{_VECTOR}|<{_SCALAR} [^<>]*>|splat \([^()]*\)'
    rf"|\{{ (?:(?:{_VECTOR}|{_SCALAR}),? )+\}}"
)
"""A type or a constant of IR that an edit replaces whole."""

_TYPE = re.compile(rf"{_VECTOR}|(?<![\w.%@$]){_SCALAR}\b(?<!ptr)")
_TARGET_TYPE = re.compile(r'(target\("[^"]*"), [^()]*\)')
OVERLOAD = re.compile(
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
    names = [
        constant for constant in dict.fromkeys(_CONSTANT.findall(general[0])) if constant in carried
    ]
    letters = {name: f"N{index + 1}" if index else "N" for index, name in enumerate(names)}
    general = [
        _CONSTANT.sub(lambda found: letters.get(found[0], found[0]), text) for text in general
    ]
    if not has_types:
        kept = set(_SIZED_WORD.findall(general[0])).intersection(_SIZED_WORD.findall(general[1]))
        general = [
            _SIZED_WORD.sub(lambda w: "W" if w[0] in kept else w[0], text) for text in general
        ]
    before, after = (text.split("\n") if text else [] for text in general)
    return before, after


@lru_cache(1 << 10)
def _without_types(old: str, new: str) -> list[str]:
    known = set(_TYPE.findall(old))
    general = [
        _TYPE.sub(lambda found: "T" if found[0] in known else "U", OVERLOAD.sub(r"\1.*", text))
        for text in (_TARGET_TYPE.sub(r"\1, …)", side) for side in (old, new))
    ]
    general = [_UNIFORM.sub(r"\1\2, …\3", text) for text in general]
    # Where the types are all that changed, they are the edit.
    return [old, new] if general[0] == re.sub(r"\bU\b", "T", general[1]) else general


def rewrite(old: Sequence[str], new: Sequence[str], has_types: bool) -> Rewrite:
    """For lines that went and came together, in which letters stand for the values."""
    before, after = generalised(old, new, has_types)
    return Rewrite("lines", tuple(before), tuple(after))


def changes_constant(rewrite: Rewrite) -> bool:
    """Whether it puts one constant in the place of another."""
    if len(rewrite.old) != 1 or not rewrite.new:
        return False
    sides = rewrite.old[0], rewrite.new[0]
    old, new = (_CONSTANT.sub("", _UNIFORM.sub(r"\1\2\3", side)) for side in sides)
    constants = [set(_CONSTANT.findall(side)) for side in sides]
    is_respelled = "splat" in new and old[:1] == "<"
    return constants[0] != constants[1] and (old == new or is_respelled)


def letter(index: int) -> str:
    """A name for a value. The letters that stand for types and constants are passed over."""
    return "ABCDEFGHJKLMPQRS"[index % 16] + "'" * (index // 16)

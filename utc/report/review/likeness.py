"""Whether two diffs make the same change, to lines that differ only in what it leaves alone."""

import re
from collections.abc import Hashable, Sequence
from itertools import groupby

from checkgen.align import differences
from checkgen.review.lines.general import OVERLOAD

_NAME = r"\[\[[^]]*(?:\]\+?)?\]\]|%[\w.']+|(?<![\w.])[a-z]{1,2}(?:\d+|\[\d+:\d+\])(?!\w)"
_TYPE = r'target\("[^"]*"[^()]*\)|<(?:vscale x )?\d+ x \w+>|\b(?:half|bfloat|float|double)\b'
_TOKEN = re.compile(rf"{_NAME}|{_TYPE}|[\w.]+|\S")
_IS_NAME = re.compile(rf"{_NAME}|{_TYPE}").fullmatch
"""A register, a value, a type or a width."""
_OF_THIS_FUNCTION = re.compile(r"(?<=^. define )([^@]*)@[\w.$]+|(?<=CPI)\d+_")


def essence(diff: Sequence[str]) -> Hashable:
    """It keeps each opcode and constant that came or went, and how values and types flow."""
    letters: dict[str, int] = {}

    def lettered(tokens: Sequence[str]) -> tuple[int | str, ...]:
        names = (own.partition(":")[0].rstrip("]") if _IS_NAME(own) else "" for own in tokens)
        return tuple(
            letters.setdefault(name, len(letters)) if name else token
            for name, token in zip(names, tokens, strict=True)
        )

    found: list[Hashable] = []
    for _, stretch in groupby(diff, key=lambda line: line[0] in "-+"):
        lines = [_OF_THIS_FUNCTION.sub(r"\1", OVERLOAD.sub(r"\1", line)) for line in stretch]
        found += (
            tuple(line.partition("←")[2].split()[1:]) or line for line in lines if line[0] == "!"
        )
        old, new = ([_TOKEN.findall(own[1:]) for own in lines if own[0] == sign] for sign in "-+")
        if len(old) == len(new) and all(map(_is_retouched, old, new)):
            found += map(_edits, old, new)
        else:
            found += ((sign, lettered(own)) for sign, side in enumerate((old, new)) for own in side)
    return tuple(found)


def _is_retouched(old: list[str], new: list[str]) -> bool:
    return 2 * sum(len(gone) for gone, _ in differences(old, new)) < len(old) and old[0] == new[0]


def _edits(old: list[str], new: list[str]) -> Hashable:
    """Names stay as they are, since nothing else tells which value an operand now is."""
    return tuple(
        ((*old[gone.start : gone.stop],), (*new[come.start : come.stop],))
        for gone, come in differences(old, new)
    )

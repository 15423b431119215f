"""Say what an edit does, in words that are the same wherever it is made."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from checkgen.align import matches
from checkgen.filecheck.pattern import Pattern
from checkgen.words import quote

_TOKEN = re.compile(r"[%@$]?\w+|\s+|.")
_INSIDE = re.compile(r"(?<=[(<\[{]).*")
_MOST_TOLD = 3


class Replacement(NamedTuple):
    """Whole words. What is only added comes with the word beside it."""

    old: str
    new: str

    def __str__(self) -> str:
        if not self.new:
            return f"{quote(self.old, 60)} is gone"
        return f"{quote(self.old, 60)} became {quote(self.new, 60)}"


def replacements(old: Pattern, new: Pattern) -> list[Replacement]:
    before, after = _tokens(old), _tokens(new)
    # Blanks and marks that happen to be shared would cut one change into several.
    words = [[at for at, each in enumerate(side) if _is_word(each)] for side in (before, after)]
    same = matches(
        *([side[at] for at in ats] for side, ats in zip((before, after), words, strict=True))
    )
    anchors = [(-1, -1), *((words[0][i], words[1][j]) for i, j in same), (len(before), len(after))]
    found = []
    for (i, j), (i_end, j_end) in pairwise(anchors):
        gone, come = before[i + 1 : i_end], after[j + 1 : j_end]
        if gone == come:
            continue
        head = tail = ""
        while gone and come and gone[0] == come[0]:
            head += gone.pop(0)
            come.pop(0)
        while gone and come and gone[-1] == come[-1]:
            tail = gone.pop() + tail
            come.pop()
        was, now = "".join(gone), "".join(come)
        if not was.strip() and (now.strip() or not was or not now):
            if i >= 0 and (before[i][:2] not in ("{{", "[[") or i_end == len(before)):
                was, now = (before[i] + head + each for each in (was, now))
            elif i_end < len(before):
                was, now = (each + tail + before[i_end] for each in (was, now))
        found.append(Replacement(was.strip(), now.strip()))
    return [each for each in found if each.old != each.new]


def summarise(old: Pattern, new: Pattern) -> str:
    found = list(dict.fromkeys(_with_brackets_paired(replacements(old, new))))
    if len(found) > _MOST_TOLD:
        return str(Replacement(str(old), str(new)))
    return ", ".join(map(str, found)) or "the spacing changed"


def _with_brackets_paired(found: Sequence[Replacement]) -> Iterator[Replacement]:
    """What changes at both ends of a pair of brackets is one change, whatever they hold."""
    waiting = list(found)
    while waiting:
        first = waiting.pop(0)
        depths = [_depth(side) for side in first]
        if waiting and max(depths) > 0 and depths == [-_depth(side) for side in waiting[0]]:
            sides = zip(first, waiting.pop(0), strict=True)
            first = Replacement(*(f"{_INSIDE.sub('', a, 1)}…{b[-1:]}" for a, b in sides))
        yield first


def _depth(text: str) -> int:
    return sum(map(text.count, "(<[{")) - sum(map(text.count, ")>]}"))


def _tokens(pattern: Pattern) -> list[str]:
    return [
        " " if token.isspace() else token
        for piece in pattern.pieces
        for token in (_TOKEN.findall(piece.written) if piece.kind == "text" else [piece.written])
    ]


def _is_word(token: str) -> bool:
    return len(token) > 1 or token.isalnum()

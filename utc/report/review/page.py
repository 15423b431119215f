"""The review as one HTML page that needs no other file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

from checkgen.align import matches
from checkgen.review import digest
from checkgen.review.groups import is_explained
from checkgen.review.model import CLASSES, FLAGS, GAP, Review, Row
from utc.report import templating
from utc.report.terminal import visible

_WORD = re.compile(r"\w+|\W")

Pieces = list[tuple[str, bool]]
"""Stretches of text, each marked or not."""


class _PageRow(NamedTuple):
    kind: str
    old: Pieces | None
    new: Pieces | None


def render(review: Review) -> str:
    functions = [function for _, function in digest.places(review)]
    classes = Counter(function.change for function in functions)
    flags = Counter(name for each in functions for name in {flag.name for flag in each.flags})
    flags |= Counter(flag.name for file in review.files for flag in file.flags)
    return templating.render(
        "review.html.j2",
        review=review,
        digest=digest,
        classes=[(name, classes[name]) for name in reversed(CLASSES) if classes[name]],
        flags=[(name, flags[name]) for name in FLAGS if flags[name]],
        numbers={file.path: number for number, file in enumerate(review.files)},
        side_by_side=_side_by_side,
        is_explained=is_explained,
        visible=visible,
    )


def _side_by_side(rows: Sequence[Row]) -> Iterator[_PageRow]:
    for is_lone, stretch in groupby(rows, key=lambda row: (row.old is None) != (row.new is None)):
        if not is_lone:
            yield from map(_facing, stretch)
            continue
        lone = list(stretch)
        kind = "explained" if all(row.explained for row in lone) else "differs"
        old = [[(visible(row.old), False)] for row in lone if row.old is not None]
        new = [[(visible(row.new), False)] for row in lone if row.new is not None]
        yield from (_PageRow(kind, *sides) for sides in zip_longest(old, new))


def _facing(row: Row) -> _PageRow:
    if row == GAP:
        return _PageRow("gap", None, None)
    old, new = visible(row.old or ""), visible(row.new or "")
    if not row.edits:
        return _PageRow("same", [(old, False)], [(new, False)])
    words = _WORD.findall(old), _WORD.findall(new)
    common = matches(*words)
    sides = (_marked(words[side], {pair[side] for pair in common}) for side in (0, 1))
    return _PageRow("explained" if row.explained else "differs", *sides)


def _marked(words: Sequence[str], common: set[int]) -> Pieces:
    stretches = groupby(enumerate(words), key=lambda each: each[0] not in common)
    return [("".join(word for _, word in stretch), marked) for marked, stretch in stretches]

"""The review as one HTML page that needs no other file."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import groupby, zip_longest
from typing import NamedTuple

from checkgen.align import matches
from checkgen.review import digest, ranking
from checkgen.review.groups import is_explained
from checkgen.review.model import CLASSES, FLAGS, GAP, FileReview, FunctionReview, Review, Row
from checkgen.review.wording.stories import stories
from utc.report import templating
from utc.report.review import table
from utc.report.terminal import visible

_WORD = re.compile(r"\w+|\W")

Pieces = list[tuple[str, bool]]
"""Stretches of text, each marked or not."""


class _PageRow(NamedTuple):
    kind: str
    old: Pieces | None
    new: Pieces | None
    note: str = ""


class _Section(NamedTuple):
    title: str
    file: FileReview | None
    """None for a section that draws on all files."""
    places: list[tuple[FileReview, FunctionReview]]


def render(review: Review) -> str:
    functions = [function for _, function in digest.places(review)]
    classes = Counter(function.change for function in functions)
    flags = Counter(name for each in functions for name in {flag.name for flag in each.flags})
    flags |= Counter(flag.name for file in review.files for flag in file.flags)
    return templating.render(
        "review.html.j2",
        review=review,
        digest=digest,
        ranking=ranking,
        table=table,
        stories=stories(review),
        sections=_sections(review),
        classes=[(name, classes[name]) for name in reversed(CLASSES) if classes[name]],
        flags=[(name, flags[name]) for name in FLAGS if flags[name]],
        chips=sorted(Counter(chip for each in functions for chip in _chips(each)).items()),
        chips_of=_chips,
        numbers={file.path: number for number, file in enumerate(review.files)},
        fingerprint=_fingerprint,
        side_by_side=_side_by_side,
        is_explained=is_explained,
        visible=visible,
    )


def _sections(review: Review) -> list[_Section]:
    """Flagged functions, then those that got worse, then the others by file. None stands twice."""
    worse = [(file, function) for file, function, _ in ranking.regressions(review)]
    by_file = (_Section(e.path, e, [(e, each) for each in e.functions]) for e in review.files)
    sections = [
        _Section("Flagged", None, digest.risky(review)),
        _Section("Worse", None, worse),
        *by_file,
    ]
    placed: set[int] = set()
    for section in sections:
        section.places[:] = [each for each in section.places if id(each[1]) not in placed]
        placed.update(id(function) for _, function in section.places)
    return [each for each in sections if each.places or each.file]


def _chips(function: FunctionReview) -> list[str]:
    chips = (chip for each in function.comparisons for chip in each.chips)
    return list(dict.fromkeys(visible(table.chip_name(*chip)) for chip in chips))


def _fingerprint(path: str, name: str, diffs: Iterable[Sequence[Row]]) -> str:
    """What the browser remembers as read. It changes when the diff does."""
    lines = [row[:2] for rows in diffs for row in rows if row.edits]
    return sha256(ascii((path, name, lines)).encode()).hexdigest()[:16]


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
    return _PageRow(
        "explained" if row.explained else "differs", next(sides), next(sides), visible(row.note)
    )


def _marked(words: Sequence[str], common: set[int]) -> Pieces:
    stretches = groupby(enumerate(words), key=lambda each: each[0] not in common)
    return [("".join(word for _, word in stretch), marked) for marked, stretch in stretches]

"""The review as one HTML page that needs no other file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import groupby, zip_longest
from typing import NamedTuple

from checkgen.align import matches
from checkgen.review import ranking
from checkgen.review.causes import causes
from checkgen.review.flags import FLAGS
from checkgen.review.groups import is_explained
from checkgen.review.results import (
    CLASSES,
    GAP,
    Comparison,
    FileReview,
    FunctionReview,
    Review,
    Row,
)
from utc.report import templating
from utc.report.review import digest, table
from utc.report.terminal import visible
from utc.report.wording import flag_detail, rewrite_title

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
    classes = {function.change for function in functions}
    flags = {flag.name for function in functions for flag in function.flags}
    flags.update(flag.name for file in review.files for flag in file.flags)
    return templating.render(
        "review.html.j2",
        review=review,
        digest=digest,
        ranking=ranking,
        table=table,
        causes=causes(review.groups),
        rewrite_title=rewrite_title,
        sections=_sections(review),
        classes=[name for name in reversed(CLASSES) if name in classes],
        flags=[name for name in FLAGS if name in flags],
        cpus=sorted({cpu for function in functions for cpu in _cpus(function.comparisons)}),
        cpus_of=_cpus,
        anchor=_anchor,
        fingerprint=_fingerprint,
        side_by_side=_side_by_side,
        is_explained=is_explained,
        flag_detail=flag_detail,
        visible=visible,
    )


def _sections(review: Review) -> list[_Section]:
    """Flagged functions, then those that got worse, then the others by file. None stands twice."""
    worse = [(file, function) for file, function, _ in ranking.regressions(review)]
    by_file = (
        _Section(file.path, file, [(file, function) for function in file.functions])
        for file in review.files
    )
    sections = [
        _Section("Flagged", None, digest.risky(review)),
        _Section("Worse", None, worse),
        *by_file,
    ]
    placed: set[int] = set()
    for section in sections:
        section.places[:] = [
            (file, function) for file, function in section.places if id(function) not in placed
        ]
        placed.update(id(function) for _, function in section.places)
    return [section for section in sections if section.places or section.file]


def _anchor(path: str, name: str) -> str:
    """The same in the next review, so that a link to a function lasts."""
    return f"f{_fingerprint(path, name, ())}"


def _cpus(comparisons: Iterable[Comparison]) -> list[str]:
    cpus = (cpu for comparison in comparisons for cpu in comparison.cpus)
    return list(dict.fromkeys(visible(table.cpu_name(*cpu)) for cpu in cpus))


def _fingerprint(path: str, name: str, diffs: Iterable[Sequence[Row]]) -> str:
    """What the browser remembers as read. It changes when the diff does."""
    lines = [(row.old, row.new) for rows in diffs for row in rows if row.rewrites]
    return sha256(ascii((path, name, lines)).encode()).hexdigest()[:16]


def _side_by_side(rows: Sequence[Row]) -> Iterator[_PageRow]:
    for is_lone, stretch in groupby(rows, key=lambda row: row.is_lone):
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
    if not row.rewrites:
        return _PageRow("same", [(old, False)], [(new, False)])
    words = _WORD.findall(old), _WORD.findall(new)
    common = matches(*words)
    sides = (_marked(words[side], {pair[side] for pair in common}) for side in (0, 1))
    return _PageRow(
        "explained" if row.explained else "differs", next(sides), next(sides), visible(row.note)
    )


def _marked(words: Sequence[str], common: set[int]) -> Pieces:
    stretches = groupby(range(len(words)), key=lambda at: at not in common)
    return [("".join(words[at] for at in stretch), marked) for marked, stretch in stretches]

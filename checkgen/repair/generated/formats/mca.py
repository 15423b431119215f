"""Checks for llvm-mca's reports: paragraphs aligned across runs, shared where they agree."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from checkgen.filecheck.spelling import escape_openers
from checkgen.problems import Problem
from checkgen.repair.generated.model import Run

Paragraph = list[tuple[str, bool, str]]
"""Check lines that stand together: each one's prefix, whether it opens a block, and its text."""


def check_paragraphs(runs: Sequence[Run]) -> Iterator[Paragraph]:
    columns = _aligned([_blocks(run.output) for run in runs])
    common = min(set.intersection(*(set(run.prefixes) for run in runs)), default="")
    for texts in zip(*columns, strict=True):
        by_prefix = _by_prefix(runs, texts)
        split = {prefix: by_prefix[prefix].split("\n") for prefix in sorted(by_prefix)}
        shapes = {(len(lines), lines[0]) for lines in split.values()}
        if common and len(set(texts)) > 1 and len(shapes) == 1 and all(texts):
            yield from _line_by_line(split, common)
        else:
            for prefix, lines in split.items():
                yield [(prefix, number == 0, line) for number, line in enumerate(lines)]


def _blocks(output: str) -> list[str]:
    text = re.sub(r"(?m)^[ \t]+$", "", escape_openers(output))
    return [block.lstrip("\n").rstrip() for block in text.split("\n\n")]


def _aligned(lists: list[list[str]]) -> list[list[str]]:
    """Insert empty blocks so that equal ones stand at the same index in every list."""
    latest: defaultdict[str, int] = defaultdict(int)
    aligned: list[list[str]] = []

    def first_misplaced() -> tuple[list[str], int] | None:
        for blocks in aligned:
            for block in filter(None, blocks):
                latest[block] = max(latest[block], blocks.index(block))
        early = (
            (blocks, index)
            for blocks in aligned
            for index in range(1, len(blocks))
            if blocks[index] and blocks[index - 1] and index < latest[blocks[index]]
        )
        return next(early, None)

    for each in lists:
        aligned.append(list(each))
        # Blocks that two runs print in opposite orders would push each other on for ever.
        for _ in range(sum(map(len, lists))):
            if not (misplaced := first_misplaced()):
                break
            blocks, index = misplaced
            blocks[index:index] = [""] * (latest[blocks[index]] - index)
    length = max(map(len, aligned))
    return [blocks + [""] * (length - len(blocks)) for blocks in aligned]


def _by_prefix(runs: Sequence[Run], texts: Sequence[str]) -> dict[str, str]:
    by_prefix = {}
    for text in filter(None, dict.fromkeys(texts)):
        pairs = list(zip(runs, texts, strict=True))
        elsewhere = {prefix for run, other in pairs if other != text for prefix in run.prefixes}
        members = [run for run, other in pairs if other == text]
        free = [set(run.prefixes) - elsewhere for run in members]
        if not any(free):
            cause = "this RUN line's report differs from another's, but they share every prefix"
            raise Problem(cause, members[0].line, "Give it a prefix of its own.")
        shared = set.intersection(*free)
        for prefix in [min(shared)] if shared else [min(each) for each in free if each]:
            by_prefix[prefix] = text
    return by_prefix


def _line_by_line(split: dict[str, list[str]], common: str) -> Iterator[Paragraph]:
    """Lines on which all runs agree go under the common prefix; the others once per prefix."""
    rows = enumerate(zip(*split.values(), strict=True))
    for agreed, group in groupby(rows, key=lambda row: len(set(row[1])) == 1):
        stretch = list(group)
        versions = [
            [(prefix, number == 0, lines[column]) for number, lines in stretch]
            for column, prefix in enumerate([common] if agreed else split)
        ]
        yield from versions if len(stretch) > 1 else [[line for each in versions for line in each]]

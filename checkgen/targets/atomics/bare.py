"""Reduce lines of assembly, IR or FileCheck patterns to their labels and instructions."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from checkgen.filecheck.pattern import Pattern

REMEMBERED_LINES = 1 << 14
"""Generated code repeats itself, so whatever is worked out about a line is kept."""

# A comment marker follows a space. That keeps PTX's closing `;`, ARM's `#1` and IR's `@name`.
_COMMENT = re.compile(r"//|(?<!\S)(?:;|(?:#+|@|!)(?!\S))")
# The lookahead keeps `atom.shared::cluster.add` from being read as a label.
_LABEL = re.compile(r'([-\w.$]+|"[^"]*"):(?!:)\s*')


class BareLine(NamedTuple):
    row: int
    """The index of its line."""
    text: str
    """An instruction with single spaces, or the name of a label."""
    is_label: bool = False


def bare_lines(lines: Sequence[str]) -> list[BareLine]:
    """The labels and instructions of `lines`. A FileCheck variable is replaced by its name."""
    found = [
        BareLine(row, text, is_label)
        for row, line in enumerate(lines)
        for text, is_label in _read_line(line)
    ]
    for index in reversed([n for n, each in enumerate(found[:-1]) if each[1:] == ("lock", False)]):
        row, text, _ = found.pop(index + 1)
        found[index] = BareLine(row, f"lock {text}")
    return found


@lru_cache(REMEMBERED_LINES)
def _read_line(line: str) -> tuple[tuple[str, bool], ...]:
    line = Pattern.parse(line).respelled(lambda piece: piece.name.removeprefix("$"))
    if comment := _COMMENT.search(line):
        line = line[: comment.start()]
    found = []
    for piece in line.split(";"):
        text = " ".join(piece.split()).lstrip("{ ")
        while ":" in text and (label := _LABEL.match(text)):
            found.append((label[1], True))
            text = text[label.end() :]
        if text and text[0] not in ".#":
            found.append((text, False))
    return tuple(found)

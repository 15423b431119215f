"""Reduce lines of assembly, IR or FileCheck patterns to bare statements."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# A comment marker follows a space. That keeps PTX's closing `;`, ARM's `#1` and IR's `@name`.
_COMMENT = re.compile(r"//|(?<!\S)(?:;|(?:#+|@|!)(?!\S))")
_VARIABLE = re.compile(r"\[\[[#$]?(\w+)(?::(?:\[[^\]]*\]|[^\]])*?)?\]\]")
_REGEX = re.compile(r"\{\{.*?\}\}+")
# The lookahead keeps `atom.shared::cluster.add` from being read as a label.
_LABEL = re.compile(r'([-\w.$]+|"[^"]*"):(?!:)\s*')


class Statement(NamedTuple):
    row: int
    """The index of its line."""
    text: str
    """An instruction with single spaces, or the name of a label."""
    is_label: bool = False


def read_statements(lines: Sequence[str]) -> list[Statement]:
    """The labels and instructions of `lines`. A FileCheck variable is replaced by its name."""
    found: list[Statement] = []
    for row, line in enumerate(lines):
        if "[[" in line or "{{" in line:
            line = _VARIABLE.sub(r"\1", _REGEX.sub("", line))
        if comment := _COMMENT.search(line):
            line = line[: comment.start()]
        for piece in line.split(";"):
            text = " ".join(piece.split()).lstrip("{ ")
            while ":" in text and (label := _LABEL.match(text)):
                found.append(Statement(row, label[1], True))
                text = text[label.end() :]
            if not text or text[0] in ".#":
                continue
            if found and found[-1].text == "lock":
                text = f"{found.pop().text} {text}"
            found.append(Statement(row, text))
    return found

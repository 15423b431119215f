"""`INSTS=` templates, which stand for every combination of their values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, takewhile

from checkgen.problems import Problem

_START = "//  INSTS="
_NAME = re.compile(r"//  (\S.*)=")
_VALUE = re.compile(r"//      (\S.*)")
_MOST_LINES = 100_000
_DEEPEST = 200


def expand_template(lines: Sequence[str], numbers: Sequence[int]) -> tuple[int, list[str]] | None:
    """How many lines lead the file, and the test lines that take the place of all the others."""
    start = next((i for i, line in enumerate(lines) if _without_comment(line) == _START), None)
    if start is None:
        return None
    lead = list(takewhile(lambda line: not line or line.startswith("//"), lines))
    if len(lead) <= start:
        raise Problem("a test line stands above this template", numbers[start], "Move it below.")
    while not lead[-1]:
        lead.pop()
    template = takewhile(lambda line: line.startswith("//"), lines[start:])
    values = _definitions(zip(numbers[start:], template, strict=False))
    tests = list(islice(_expansions(values, numbers[start]), _MOST_LINES + 1))
    if len(tests) > _MOST_LINES:
        raise Problem(f"this template makes more than {_MOST_LINES:,} lines", numbers[start])
    return len(lead), tests


def _definitions(template: Iterator[tuple[int, str]]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    name = ""
    for number, line in template:
        text = _without_comment(line)
        if text == "//":
            name = name if "#" in line else ""
        elif name and (value := _VALUE.fullmatch(text)):
            values[name].append(value[1])
        elif not name and (named := _NAME.fullmatch(text)):
            if (name := named[1]) in values:
                raise Problem(f"this template defines `{name}` twice", number)
            values[name] = []
        else:
            advice = "A name takes two blanks and `=`, a value six, and a bare `//` ends a list."
            raise Problem("this line does not fit its template", number, advice)
    return values


def _expansions(values: Mapping[str, Sequence[str]], line: int) -> Iterator[str]:
    pending = [("INSTS", 0)]
    while pending:
        text, depth = pending.pop()
        name = next((each for each in values if each in text), None)
        if name is None:
            yield text
        elif depth > _DEEPEST:
            raise Problem(f"`{name}` stands for itself in this template", line)
        else:
            pending += ((text.replace(name, each, 1), depth + 1) for each in values[name][::-1])


def _without_comment(line: str) -> str:
    return line.partition("#")[0].rstrip()

"""Reads what clang's `-verify` and MLIR's `-verify-diagnostics` say when they fail."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_CLANG_HEADING = re.compile(
    r"^error: (?:'[\w-]*?|diagnostics with ')(error|warning|remark|note)' (?:diagnostics|severity) "
    r"(expected but not seen|seen but not expected): ?\n((?:(?!error: |\d+ \w+ .*generated).*\n)*)",
    re.M,
)
_CLANG_ITEM = re.compile(
    r"^  (?:\(frontend\)|(?:File (.+?) )?Line (\d+|\*))(?: \(directive at (.+?):(\d+)\))?"
    r"(?: '[\w-]+')?: (.*)",
    re.M,
)
_MLIR_ITEM = re.compile(
    r"^(?:within split at (?P<whole>.+?):(?P<start>\d+) offset |(?P<file>.+?))"
    r":(?P<line>\d+)(?::\d+)?: error: (?:unexpected (?P<seen>\w+): (?P<message>.*)"
    r'|expected (?P<missed>\w+) "(?P<text>.*)" was not produced'
    r"|'(?P<instead>\w+)' diagnostic emitted when expecting a '(?P<wanted>\w+)')",
    re.M,
)
_WANTS_SILENCE = "no expected directives found"


class Complaint(NamedTuple):
    kind: str
    """`unexpected`, `missing`, `severity` for MLIR's one that is right but for that, or `empty`."""
    severity: str = ""
    text: str = ""
    file: str = ""
    line: int = 0
    """Of the diagnostic, or else of the comment that expects it."""


def complaints(printed: str) -> Iterator[Complaint]:
    for severity, how, items in _CLANG_HEADING.findall(printed + "\n"):
        for file, line, own_file, own_line, text in _CLANG_ITEM.findall(items):
            if how.startswith("seen"):
                yield Complaint("unexpected", severity, text, file, int(line or 0))
            elif own_line or line.isdecimal():
                yield Complaint("missing", severity, text, own_file or file, int(own_line or line))
    for found in _MLIR_ITEM.finditer(printed):
        place = found["whole"] or found["file"], int(found["line"]) + int(found["start"] or 1) - 1
        if found["seen"]:
            yield Complaint("unexpected", found["seen"], found["message"], *place)
        elif found["missed"]:
            yield Complaint("missing", found["missed"], found["text"], *place)
        else:
            yield Complaint("severity", found["instead"], found["wanted"], *place)
    if _WANTS_SILENCE in printed:
        yield Complaint("empty")

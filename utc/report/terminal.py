"""Where reports go, and keeping what a test says from acting on what shows it."""

import os
import re
import sys
from pathlib import Path
from typing import TextIO

from checkgen.problems import Problem
from utc.system import files

# Controls, line separators, marks that reverse the direction of text, and undecodable bytes.
_UNSAFE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)


def visible(text: str) -> str:
    """One line of text, with each character that could do harm spelled as an escape."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def uses_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def deliver(report: str, path: str | None) -> None:
    """Write a report as UTF-8, whatever the locale, to a file or to standard output."""
    data = report.encode(errors="backslashreplace")
    if not path or path == "-":
        sys.stdout.buffer.write(data)
    elif os.path.exists(path) and not os.path.isfile(path):
        Path(path).write_bytes(data)  # Such as /dev/stdout, which must not be replaced.
    else:
        try:
            files.replace(path, data)
        except Problem as problem:
            raise Problem(problem.message.cause, 1, problem.message.detail, path) from None

"""Where reports go, and keeping what a test says from acting on what shows it."""

import os
import sys
from pathlib import Path
from typing import TextIO

from checkgen.problems import Problem
from checkgen.words import printable, visible, without_commands
from utc.system import files

__all__ = ["coloured", "deliver", "say", "styled", "uses_colour", "visible"]

_STYLES = {
    "error": "red",
    "warning": "yellow",
    "note": "cyan",
    "+": "green",
    "-": "red",
    "@": "cyan",
}


def say(text: str) -> None:
    """Tell the user something that may quote a test, a path or a tool."""
    print(printable(text), file=sys.stderr)


def uses_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def styled(text: str, style: str) -> str:
    """`style` is one of rich's, such as `bold red`. All colour comes from here."""
    from rich.style import Style  # Only a terminal needs it.

    return Style.parse(style).render(text)


def coloured(text: str, key: str) -> str:
    """`key` is a message's severity, or the first character of a diff's line."""
    return styled(text, _STYLES.get(key, ""))


def deliver(report: str, path: str | None) -> None:
    """Write a report as UTF-8, whatever the locale, to a file or to standard output."""
    text = "\n".join(map(visible, report.split("\n")))
    data = text.encode()
    if not path or path == "-":
        # In a page, only a style sheet can start a line with `::`.
        is_page = text.lstrip().startswith("<!doctype")
        sys.stdout.buffer.write(data if is_page else without_commands(text).encode())
    elif os.path.exists(path) and not os.path.isfile(path):
        Path(path).write_bytes(data)  # Such as /dev/stdout, which must not be replaced.
    else:
        try:
            for warning in files.replace(path, data):
                print(warning.render(path), file=sys.stderr)
        except Problem as problem:
            raise Problem(problem.message.cause, 1, problem.message.detail, path) from None

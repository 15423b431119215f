"""Annotations for GitHub Actions."""

import os
from collections.abc import Iterable

from checkgen.problems import Message
from checkgen.words import counted, visible
from utc.workspace.builds import checkout_of

_MOST_SHOWN = 10
"""GitHub shows this many errors of a step, and as many warnings and notices."""


def print_annotations(found: Iterable[tuple[str, Message]]) -> None:
    """For messages and their paths. What GitHub would drop is counted, and stays in the log."""
    by_severity: dict[str, list[tuple[str, Message]]] = {}
    for path, message in found:
        by_severity.setdefault(message.severity, []).append((path, message))
    for severity, pairs in by_severity.items():
        left_out = pairs[_MOST_SHOWN - 1 :] if len(pairs) > _MOST_SHOWN else []
        for pair in pairs[: len(pairs) - len(left_out)]:
            print(_annotation(*pair))
        if left_out:
            lines = [message._replace(detail="").render(path) for path, message in left_out]
            cause = (
                f"{counted(len(left_out), f'more {severity}')} left out: "
                f"GitHub's limit is {_MOST_SHOWN} annotations of a kind. The log lists them all."
            )
            path, first = left_out[0]
            print(_annotation(path, first._replace(cause=cause, detail="")), *lines, sep="\n")


def _from_the_top(path: str) -> str:
    """GitHub looks for it from the top of the repository."""
    top = checkout_of(os.path.dirname(path) or os.curdir)
    return os.path.relpath(os.path.realpath(path), top) if top else path


def _annotation(path: str, message: Message) -> str:
    def escaped(text: str, also: str = "") -> str:
        return visible("".join(f"%{ord(c):02X}" if c in f"%\r\n{also}" else c for c in text))

    level = "notice" if message.severity == "note" else message.severity
    text = "\n".join(filter(None, (message.cause, message.detail)))
    return (
        f"::{level} file={escaped(_from_the_top(path), ':,')},line={message.line}::{escaped(text)}"
    )

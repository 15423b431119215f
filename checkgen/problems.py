"""What can go wrong with one file, as values."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from checkgen.words import printable, shown_path, visible


class Message(NamedTuple):
    """Something to tell the user about a file."""

    severity: Literal["error", "warning", "note"]
    cause: str
    line: int = 1
    detail: str = ""
    """Further lines: a tool's own words, then what to do."""

    def render(self, path: str) -> str:
        head = f"{shown_path(path)}:{self.line}" if path else "utc"
        detail = "".join(f"\n  {line}".rstrip() for line in self.detail.splitlines())
        return f"{head}: {self.severity}: {visible(self.cause)}{printable(detail)}"


def has_errors(messages: Iterable[Message]) -> bool:
    return any(each.severity == "error" for each in messages)


class Problem(Exception):
    """Stops the work on one file. `path` is set when another file is at fault."""

    def __init__(self, cause: str, line: int = 1, detail: str = "", path: str = "") -> None:
        super().__init__(cause, line, detail, path)
        self.message = Message("error", cause, line, detail)
        self.path = path

    def __str__(self) -> str:
        return self.message.render(self.path)


class Skip(Exception):
    """The file is not for utc to update, for the reason given."""

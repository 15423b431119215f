"""A TOML document whose values know their lines, which `tomllib` does not report."""

import re
import tomllib
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple, TypeVar

from checkgen.problems import Problem

_Path = tuple[str | int, ...]
_Value = TypeVar("_Value")

_KEY = r"""(?:[-\w]+|"[^"\n]*"|'[^'\n]*')"""
_DOTTED = rf"{_KEY}(?:[ \t]*\.[ \t]*{_KEY})*"
_TOKEN = re.compile(
    rf"^[ \t]*(?P<open>\[\[?)[ \t]*(?P<table>{_DOTTED})[ \t]*\]\]?(?=[ \t]*(?:#|$))"
    rf"|(?P<key>{_DOTTED})[ \t]*="
    r"""|(?P<value>"{3}(?:\\.|[^\\])*?"{3,5}|'{3}[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|[-+\w.:]+)"""
    r"|(?P<mark>[\[\]{}])|#[^\n]*",
    re.M | re.S,
)
_KINDS = {
    str: "a string",
    bool: "true or false",
    int: "an integer",
    list: "a list",
    dict: "a table",
}


class Located(NamedTuple):
    """A value, and where it stands."""

    value: Any
    path: _Path
    lines: dict[_Path, int]

    @property
    def line(self) -> int:
        prefixes = (self.path[:size] for size in range(len(self.path), 0, -1))
        return next((self.lines[path] for path in prefixes if path in self.lines), 1)

    @property
    def key(self) -> str:
        return next((step for step in reversed(self.path) if isinstance(step, str)), "")

    def problem(self, cause: str, detail: str = "") -> Problem:
        return Problem(cause, self.line, detail)

    def expect(self, kind: type[_Value]) -> _Value:
        if type(self.value) is not kind:
            each = "each entry of " * isinstance(self.path[-1], int)
            raise self.problem(f"{each}`{self.key}` must be {_KINDS[kind]}")
        return self.value

    def get(self, key: str, default: object = None) -> "Located":
        return Located(self.expect_table().get(key, default), (*self.path, key), self.lines)

    def entries(self) -> list["Located"]:
        """The members of a table."""
        return [self.get(key) for key in self.expect_table()]

    def members(self) -> list["Located"]:
        """The members of a list. Any other value is a list of one."""
        if not isinstance(self.value, list):
            return [self]
        return [Located(member, (*self.path, n), self.lines) for n, member in enumerate(self.value)]

    def expect_table(self) -> dict[str, Any]:
        return self.expect(dict)

    def allow_only(self, keys: Collection[str], what: str = "key") -> None:
        for entry in self.entries():
            if entry.key not in keys:
                raise entry.problem(f"unknown {what} `{entry.key}`", suggestion(entry.key, keys))


def suggestion(word: str, choices: Collection[str]) -> str:
    close = get_close_matches(word, list(choices), 1)
    return f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(choices)}."


def read_toml(text: str) -> Located:
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).rpartition(" (at ")
        line = re.match(r"line (\d+)", place)
        last = text.rstrip().count("\n") + 1
        raise Problem(f"bad TOML: {cause or error}", int(line[1]) if line else last) from None
    lines: dict[_Path, int] = {}
    for path, line_number in _positions(text):
        for size in range(1, len(path)):
            lines.setdefault(path[:size], line_number)
        lines[path] = line_number
    return Located(document, (), lines)


def _positions(text: str) -> Iterator[tuple[_Path, int]]:
    """Where each table, key and value of valid TOML starts."""
    table: _Path = ()
    slot: _Path = ()
    """Where the next value goes."""
    open_values: list[_Path] = []
    counts: dict[_Path, int] = {}
    line, counted, position = 1, 0, 0
    while token := _TOKEN.search(text, position):
        line += text.count("\n", counted, token.start())
        counted, position = token.start(), token.end()
        mark = token["mark"]
        if token["table"] and open_values:  # A nested list that only looks like a header.
            mark, position = "[", token.start("open") + 1
        elif token["table"]:
            table = _keys(token["table"])
            if token["open"] == "[[":
                counts[table] = counts.get(table, -1) + 1
                table = (*table, counts[table])
            yield table, line
        elif token["key"]:
            slot = (*(open_values[-1] if open_values else table), *_keys(token["key"]))
        if token["value"] or mark in ("[", "{"):
            # TOML drops a newline that directly follows the opening quotes.
            yield slot, line + token[0].startswith(('"""\n', "'''\n"))
        if mark in ("[", "{"):
            open_values.append(slot)
            slot = (*slot, 0)
        elif token["value"] or mark:
            slot = open_values.pop() if mark and open_values else slot
            if slot and isinstance(index := slot[-1], int):
                slot = (*slot[:-1], index + 1)


def _keys(dotted: str) -> _Path:
    return tuple(key.strip("\"'") for key in re.findall(_KEY, dotted))

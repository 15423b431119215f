"""FileCheck directives: the one place that parses them."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from checkgen.filecheck.options import FileCheckOptions
from checkgen.filecheck.pattern import MATCH_ANYTHING, Pattern

CHAINED = ("NEXT", "EMPTY")
"""These match the line after the check before them."""
ATTACHED = (*CHAINED, "SAME")

_DEFAULTS = FileCheckOptions()
_MODIFIERS = r"\{[ \t]*LITERAL[ \t]*(?:,[ \t]*LITERAL[ \t]*)*\}"
SUFFIXES = ("NEXT", "SAME", "NOT", "DAG", "LABEL", "EMPTY")
"""All but `COUNT-n`."""
_SUFFIX = rf"(?:-({'|'.join(SUFFIXES)}|COUNT-\d+))?({_MODIFIERS})?"
_BEFORE_COLON = re.compile(rf"\s*(?:;|#|//)\s*([^:]+?)(?:-({'|'.join(SUFFIXES)}))?")

ANY_DIRECTIVE = rf"([\w-]+?){_SUFFIX}:"
"""A regular expression for one under any prefix, which is its first group."""


class Spans(NamedTuple):
    """Where the parts of a directive stand in its line."""

    name: slice
    """The prefix with its suffix."""
    after_colon: slice
    pattern: slice


class Directive(NamedTuple):
    line: int
    prefix: str
    suffix: str
    """Empty, `NEXT`, `SAME`, `NOT`, `DAG`, `LABEL`, `EMPTY` or `COUNT-n`."""
    pattern: str
    literal: bool = False

    @property
    def parsed(self) -> Pattern:
        return Pattern.parse(self.pattern, self.literal)

    @property
    def times(self) -> int:
        """How often it must match."""
        return int(self.suffix.removeprefix("COUNT-")) if self.suffix.startswith("COUNT-") else 1

    @property
    def is_stub(self) -> bool:
        """Whether it is there only so that FileCheck finds its prefix in use."""
        return self.pattern == MATCH_ANYTHING

    def spans(self, line: str) -> Spans:
        """Found on demand, since a generated test has many directives and few are ever cut."""
        found = _finder(frozenset([self.prefix]), ()).search(line)
        assert found
        name = slice(found.start(), max(found.end(1), found.end(2)))
        start = line.index(self.pattern, found.start(4))
        return Spans(name, slice(*found.span(4)), slice(start, start + len(self.pattern)))


def parse_directives(
    text: str, prefixes: Iterable[str], options: FileCheckOptions = _DEFAULTS
) -> Iterator[Directive]:
    """Every directive that FileCheck would read in `text` under these prefixes."""
    wanted = frozenset(prefixes)
    pieces = _finder(wanted, options.comment_prefixes).split(text)
    line, keeps_blanks = 1, options.keeps_blanks
    for gap, prefix, suffix, literal, pattern in zip(*[iter(pieces)] * 5, strict=False):
        line += gap.count("\n")
        if prefix in wanted:
            pattern = pattern.removesuffix("\r") if keeps_blanks else pattern.strip()
            yield Directive(line, prefix, suffix or "", pattern, literal is not None)


@lru_cache(1 << 8)
def _finder(wanted: frozenset[str], comment_prefixes: tuple[str, ...]) -> re.Pattern[str]:
    """Its groups are the prefix, the suffix, the modifiers and the rest of the line."""
    names = sorted(wanted.union(comment_prefixes), key=lambda name: (-len(name), name))
    # With a literal first, `re` skips ahead to it; with the look-behind first it tries everywhere.
    starts = "|".join(
        rf"{re.escape(name)}(?<![\w-]{re.escape(name)}){'' if name in wanted else '(?=:)'}"
        for name in names
    )
    return re.compile(rf"({starts}){_SUFFIX}:(.*)", re.A)


def parse_check_line(line: str) -> tuple[str, str, str] | None:
    """The prefix, suffix and pattern of a line that is shaped like a generated check.

    This is narrower than what FileCheck reads: `-COUNT-2`, `{LITERAL}` and checks that follow
    code are never generated, so they are never replaced either.
    """
    start, colon, pattern = line.partition(":")
    prefix, suffix = _prefix_and_suffix(start) if colon else ("", "")
    return (prefix, suffix, pattern.strip()) if prefix else None


def check_prefix(line: str) -> str:
    """The prefix that `parse_check_line` would give, or an empty string."""
    start, colon, _ = line.partition(":")
    return colon and _prefix_and_suffix(start)[0]


@lru_cache(1 << 10)  # The checks of a test start in only a few ways.
def _prefix_and_suffix(start: str) -> tuple[str, str]:
    found = _BEFORE_COLON.fullmatch(start)
    return (found[1], found[2] or "") if found else ("", "")

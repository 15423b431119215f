"""FileCheck directives: the one place that parses them."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from checkgen.filecheck.pattern import MATCH_ANYTHING, Pattern

_COMMENT_PREFIXES = ("COM", "RUN")
_MODIFIERS = r"\{[ \t]*LITERAL[ \t]*(?:,[ \t]*LITERAL[ \t]*)*\}"
_SUFFIX = rf"(?:-(NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?({_MODIFIERS})?"
_BEFORE_COLON = re.compile(r"\s*(?:;|#|//)\s*([^:]+?)(?:-(NEXT|NOT|DAG|LABEL|SAME|EMPTY))?")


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
    def is_stub(self) -> bool:
        """Whether it is there only so that FileCheck finds its prefix in use."""
        return self.pattern == MATCH_ANYTHING


def parse_directives(text: str, prefixes: Iterable[str]) -> Iterator[Directive]:
    """Every directive that FileCheck would read in `text` under these prefixes."""
    wanted = set(prefixes)
    names = sorted(wanted.union(_COMMENT_PREFIXES), key=lambda name: (-len(name), name))
    # With a literal first, `re` skips ahead to it; with the look-behind first it tries everywhere.
    starts = "|".join(
        rf"{re.escape(name)}(?<![\w-]{re.escape(name)}){'' if name in wanted else '(?=:)'}"
        for name in names
    )
    finder = re.compile(rf"({starts}){_SUFFIX}:(.*)", re.A)
    pieces = finder.split(text)
    line = 1
    for gap, prefix, suffix, literal, pattern in zip(*[iter(pieces)] * 5, strict=False):
        line += gap.count("\n")
        if prefix in wanted:
            yield Directive(line, prefix, suffix or "", pattern.strip(), literal is not None)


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

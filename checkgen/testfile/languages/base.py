"""What a language must supply."""

import re
from collections import Counter
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple


class SourceFunction(NamedTuple):
    """A function definition. Lines count from 1."""

    name: str
    start: int
    line: int
    """The line with its name."""
    end: int
    part: str = ""
    """The `split-file` part that holds it."""


def numbered(symbol: str, seen: Counter[str]) -> str:
    """A name for one more function, where a file may define a symbol again and again."""
    seen[symbol] += 1
    return symbol if seen[symbol] == 1 else f"{symbol} ({seen[symbol]})"


def unnumbered(name: str) -> str:
    return re.sub(r" \(\d+\)$", "", name) if name.endswith(")") else name


class Language(NamedTuple):
    name: str
    comments: tuple[str, ...]
    """What starts a comment. Notes are written with the first."""
    functions: Callable[[Sequence[str]], list[SourceFunction]] | None = None
    """None if utc cannot tell them."""
    long_strings: re.Pattern[str] | None = None
    """Steps through the text; its first group is a string of several lines."""
    conditional_lines: Callable[[Sequence[str]], Container[int]] = lambda lines: ()
    """The lines that a RUN line may not compile."""

    @property
    def is_c(self) -> bool:
        """Whether clang reads it, so that only the output tells which symbols it defines."""
        return self.name == "c"

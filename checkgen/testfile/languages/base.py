"""What a language must supply."""

import re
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

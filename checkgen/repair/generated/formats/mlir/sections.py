"""An output as sections of lines, and the variables in them."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

_PLAIN_NAME = re.compile(r"[a-z0-9_]+")
_LONGEST_STEM = 16


@dataclass(eq=False, slots=True)
class Variable:
    """A value, a block or an alias. Its sigil is part of the text around it."""

    printed: str
    stem: str
    """What it would be called if it were the only one of its sort."""
    lasts: bool = False
    """Whether it must outlive a label."""
    is_argument: bool = False
    is_always_numbered: bool = False

    @property
    def pattern(self) -> str:
        if self.is_always_numbered:
            return "[0-9]+"
        return "[a-z0-9_]+" if _PLAIN_NAME.fullmatch(self.printed) else "[-a-zA-Z0-9_.$]+"


SectionLine = list[str | Variable]
"""Text and variables in turn, with text at both ends."""


class Section(NamedTuple):
    """What gets one block of checks. Its lines are `start` up to `stop` of the output."""

    role: Literal["alias", "head", "symbol", "other"]
    start: int
    stop: int
    lines: list[SectionLine]
    operation: str = ""
    symbol: str = ""
    is_function: bool = False


def stem_of(word: str) -> str:
    """A variable's name for an operation's or a value's. A long one keeps its last words."""
    word = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", word)
    words = re.findall(r"[A-Z0-9]+", re.sub(r"^c-(?=\d)", "cm", word).upper())
    while words[1:] and len("_".join(words)) > _LONGEST_STEM:
        del words[0]
    stem = "_".join(words)
    return stem if stem[:1].isalpha() else f"V{stem}"


class Names:
    """Hands out `ADD`, `ADD_1`, `ADD_2`, passing over those that are `taken`."""

    def __init__(self, taken: frozenset[str]) -> None:
        self._taken = set(taken)
        self._counts: Counter[str] = Counter()

    def fresh(self, stem: str) -> str:
        name = stem
        while name in self._taken:
            self._counts[stem] += 1
            name = f"{stem}_{self._counts[stem]}"
        self._taken.add(name)
        return name

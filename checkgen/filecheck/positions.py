"""Match as POSIX does: the leftmost match, the longest there, and the longest for each part.

A backtracking engine finds other matches, and can take for ever to. Here a set of positions is
the bits of an integer, and an expression takes all of them to where it can end, or start, at once.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase
from typing import Literal, NamedTuple

_LOWER_CASE = str.maketrans(ascii_uppercase, ascii_lowercase)


class Atom(NamedTuple):
    kind: Literal["text", "class", "^", "$"]
    written: str = ""
    """The text, or the class in Python's spelling."""

    @property
    def width(self) -> int:
        return 1 if self.kind == "class" else len(self.written)

    def step(self, text: "Text", positions: int, forward: bool) -> int:
        if not forward:
            return (positions >> self.width) & text.starts_of(self)
        text.is_exhausted |= positions.bit_length() + self.width > len(text.text)
        return (positions & text.starts_of(self)) << self.width


class Chain(NamedTuple):
    links: tuple["Expression", ...]

    def step(self, text: "Text", positions: int, forward: bool) -> int:
        for link in self.links if forward else reversed(self.links):
            positions = positions and link.step(text, positions, forward)
        return positions


class Choice(NamedTuple):
    alternatives: tuple["Expression", ...]

    def step(self, text: "Text", positions: int, forward: bool) -> int:
        reached = 0
        for alternative in self.alternatives:
            reached |= alternative.step(text, positions, forward)
        return reached


class Repeat(NamedTuple):
    body: "Expression"
    least: int
    most: int | None

    def step(self, text: "Text", positions: int, forward: bool) -> int:
        for _ in range(self.least):
            before, positions = positions, self.body.step(text, positions, forward)
            if positions == before:
                break
        times, reached = self.least, positions
        if self.most is None and isinstance(self.body, Atom) and self.body.width:
            positions = reached = _along_runs(self.body, text, positions, forward)
        while positions and times != self.most:
            positions = self.body.step(text, positions, forward) & ~reached
            times, reached = times + 1, reached | positions
        return reached


Expression = Atom | Chain | Choice | Repeat
Part = Expression | int
"""A number stands for the text that the part with that index matched."""

_ANYTHING = Repeat(Atom("class", r"[\s\S]"), 0, None)


class Text:
    def __init__(self, text: str, ignore_case: bool = False) -> None:
        self.text, self._ignore_case = (
            text.translate(_LOWER_CASE) if ignore_case else text,
            ignore_case,
        )
        self.everywhere = (2 << len(text)) - 1
        self.is_exhausted = False
        """Whether more text at the end could have changed a match."""
        self._starts: dict[Atom, int] = {}

    def starts_of(self, atom: Atom) -> int:
        if atom not in self._starts:
            self._starts[atom] = self._find_all(atom)
        return self._starts[atom]

    def _find_all(self, atom: Atom) -> int:
        text = self.text
        match atom.kind:
            case "^":
                return self.starts_of(Atom("text", "\n")) << 1 | 1
            case "$":
                return self.starts_of(Atom("text", "\n")) | 1 << len(text)
            case "class":
                digits = text.translate(_digits_for(atom.written, self._ignore_case))
                return int(digits[::-1] or "0", 2)
        wanted = atom.written.translate(_LOWER_CASE) if self._ignore_case else atom.written
        bits, at = bytearray(len(text) // 8 + 1), -1
        while (at := text.find(wanted, at + 1)) >= 0:
            bits[at // 8] |= 1 << at % 8
        return int.from_bytes(bits, "little")


class _Digits(dict[int, str]):
    """For `str.translate`: 1 for the members of a class, and 0 for other characters."""

    def __init__(self, written: str, ignore_case: bool) -> None:
        self._class = re.compile(written, re.A | re.I if ignore_case else re.A)

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, "1" if self._class.match(chr(code)) else "0")


_digits_for = lru_cache(1 << 10)(_Digits)


def search(parts: Sequence[Part], text: Text) -> list[int] | None:
    """Where each part of the match starts, and where the last one ends."""
    regular = [_ANYTHING if isinstance(part, int) else part for part in parts]
    viable = _backwards(regular, text, text.everywhere)
    if not viable[0]:
        return None
    if repeated := [part for part in parts if isinstance(part, int)]:
        return _search_by_value(parts, repeated[0], viable, text)
    start = next(members(viable[0]))
    # An earlier start has no match here, but it might have one in a longer text.
    ends = Chain(tuple(regular)).step(text, (2 << start) - 1, forward=True)
    goals = _backwards(regular, text, 1 << ends.bit_length() - 1)
    bounds = [start]
    for part, goal in zip(regular, goals[1:], strict=True):
        bounds.append((part.step(text, 1 << bounds[-1], forward=True) & goal).bit_length() - 1)
    return bounds


def members(positions: int) -> Iterator[int]:
    while positions:
        lowest = positions & -positions
        yield lowest.bit_length() - 1
        positions ^= lowest


def _search_by_value(
    parts: Sequence[Part], index: int, viable: Sequence[int], text: Text
) -> list[int] | None:
    """Try each text that a part can match, in its place and in that of its repetitions."""
    definition, text.is_exhausted = parts[index], True
    assert not isinstance(definition, int)
    before = Chain(tuple(_ANYTHING if isinstance(part, int) else part for part in parts[:index]))
    values = {
        text.text[start:end]
        for start in members(before.step(text, viable[0], forward=True) & viable[index])
        for end in members(definition.step(text, 1 << start, forward=True) & viable[index + 1])
        if text.text.find(text.text[start:end], end) >= 0
    }
    found = (
        search(
            [Atom("text", value) if index in (at, part) else part for at, part in enumerate(parts)],
            text,
        )
        for value in values
    )
    return max(
        filter(None, found), key=lambda bounds: (-bounds[0], bounds[-1], bounds), default=None
    )


def _backwards(parts: Sequence[Expression], text: Text, ends: int) -> list[int]:
    """For each part, where it can start if the last is to stop at one of `ends`; and then those."""
    starts = [ends]
    for part in reversed(parts):
        starts.append(starts[-1] and part.step(text, starts[-1], forward=False))
    return starts[::-1]


def _along_runs(atom: Atom, text: Text, positions: int, forward: bool) -> int:
    """Any number of repetitions, in strides that double."""
    runs, stride = text.starts_of(atom), atom.width
    while runs:
        positions |= (positions & runs) << stride if forward else (positions >> stride) & runs
        runs, stride = runs & (runs >> stride), 2 * stride
    return positions

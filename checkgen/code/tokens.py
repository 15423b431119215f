"""A pattern or a line of output as whole tokens, and how two of them differ."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from checkgen.align import matches
from checkgen.filecheck.pattern import Pattern

Sort = Literal["word", "number", "name", "use", "definition", "regex", "mark"]

_PART = r"[\w$\x01-\x03]"
_WORD = rf"(?:-(?=\d))?\.?{_PART}+(?:(?:\.|::|-(?=[A-Za-z])|(?<=\de)[-+]){_PART}+)*"
_TOKEN = re.compile(rf'[%@]"[^"]*"?|[%@$!#^]*{_WORD}|\S')
_NUMBER = re.compile(r"[#$]?-?(?:0x[0-9a-fA-F]+|\d+(?:\.\d+(?:e[-+]?\d+)?)?)")
_BRACKETS = re.compile(r"\([^()]*\)|\[[^][]*\]|\{[^{}]*\}|<[^<>]*>")
_MODIFIERS = ("tail", "musttail", "notail", "frame-setup", "frame-destroy", "lock")


class Token(NamedTuple):
    text: str
    sort: Sort

    @property
    def is_value(self) -> bool:
        """Whether it tells one operand from another."""
        return self.sort in ("number", "use") or (self.sort == "name" and self.text[0] not in "!#")


class Difference(NamedTuple):
    start: int
    """Its place among the old tokens."""
    old: tuple[Token, ...]
    new: tuple[Token, ...]


@lru_cache(1 << 12)
def tokens_of(pattern: Pattern) -> tuple[Token, ...]:
    written = str(pattern)
    spans = _TOKEN.finditer(pattern.masked)
    return tuple(_token(written[span.start() : span.end()], span[0]) for span in spans)


def tokens_in(text: str) -> tuple[Token, ...]:
    return tokens_of(Pattern.parse(text, literal=True))


def _token(text: str, masked: str) -> Token:
    if "\x02" in masked:
        defines = any(piece.definition is not None for piece in Pattern.parse(text).pieces)
        return Token(text, "definition" if defines else "use")
    if "\x01" in masked and not re.search(r"[A-Za-z]{3}", masked):
        return Token(text, "regex")
    if _NUMBER.fullmatch(text):
        return Token(text, "number")
    if len(text) == 1 and not text.isalnum() and text not in "%@":
        return Token(text, "mark")
    return Token(text, "name" if text[0] in "%@$!#^" else "word")


def differences(old: Sequence[Token], new: Sequence[Token]) -> Iterator[Difference]:
    i = j = 0
    for kept_old, kept_new in [*matches(old, new), (len(old), len(new))]:
        if (i, j) != (kept_old, kept_new):
            yield Difference(i, tuple(old[i:kept_old]), tuple(new[j:kept_new]))
        i, j = kept_old + 1, kept_new + 1


def opcode_at(tokens: Sequence[Token]) -> int | None:
    """Where the opcode is, if these start an instruction: the first word after any results."""
    start = 0
    for at, token in enumerate(tokens):
        if token.text == "=":
            start = at + 1
        if token.text == "=" or token.sort == "word":
            break
    for at, token in enumerate(tokens[start:], start):
        if token.sort == "word" and token.text not in _MODIFIERS:
            return at
        if token.sort not in ("word", "regex") and token.text not in '"(':
            break
    return None


def opcode_of(tokens: Sequence[Token]) -> str:
    at = opcode_at(tokens)
    return "" if at is None else tokens[at].text


def text_of(tokens: Sequence[Token]) -> str:
    return " ".join(token.text for token in tokens)


def separators(text: str) -> int:
    """How many commas part its operands. Those within brackets that close are part of one."""
    removed = 1
    while removed:
        text, removed = _BRACKETS.subn("", text)
    return text.count(",")

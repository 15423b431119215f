"""Splits IR into tokens, and steps through them."""

import re
from collections.abc import Callable, Container
from typing import TypeVar

from checkgen.behaviour.limits import ENTITY_CHARACTERS, Unsupported

NAME = r'(?:[-\w$.]+|"[^"\n]*")'
_TOKEN = re.compile(
    rf"""
    ;[^\n]* | /\*(?s:.*?)(?:\*/|\Z)
    | ( [-+]?\d+\.\d*(?:[eE][-+]?\d+)?(?![\w.:]) | c"[^"]*" | [%@!\#]{NAME} | {NAME}:? | \S )
    """,
    re.VERBOSE | re.ASCII,
)
_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2}|\\)")
_CLOSING = {"(": ")", "[": "]", "{": "}"}
Item = TypeVar("Item")


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def unescaped(text: str) -> bytes:
    return _ESCAPE.sub(
        lambda found: b"\\" if found[1] == b"\\" else bytes([int(found[1], 16)]),
        text.encode(errors="replace"),
    )


def unquoted(token: str) -> str:
    """`%"a"` and `%a` are one name."""
    return token.replace('"', "")


class Tokens:
    def __init__(self, text: str) -> None:
        if len(text) > ENTITY_CHARACTERS:
            raise Unsupported("a definition this long")
        self._rest: list[str] = [token for token in reversed(_TOKEN.findall(text)) if token]

    def peek(self, ahead: int = 0) -> str:
        return self._rest[-1 - ahead] if ahead < len(self._rest) else ""

    def take(self) -> str:
        if not self._rest:
            raise Unsupported("text that ends early")
        return self._rest.pop()

    def accept(self, token: str) -> bool:
        found = self.peek() == token
        if found:
            self._rest.pop()
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise Unsupported(f"`{self.peek()}` in place of `{token}`")

    def number(self) -> int:
        token = self.take()
        if not token.isdecimal() or len(token) > 20:
            raise Unsupported(f"`{token}` in place of a number")
        return int(token)

    def keywords(self, known: Container[str]) -> frozenset[str]:
        found = set()
        while self.peek() in known:
            found.add(self.take())
        return frozenset(found)

    def listed(self, read: Callable[[], Item], closing: str) -> list[Item]:
        """The items up to `closing`, between commas."""
        items: list[Item] = []
        while not self.accept(closing):
            if items:
                self.expect(",")
            items.append(read())
        return items

    def bracketed(self) -> tuple[str, ...]:
        """The words inside the brackets that open here, if any do."""
        opening = self.peek()
        if opening not in _CLOSING:
            return ()
        words, depth = [self.take()], 1
        while depth:
            words.append(self.take())
            depth += (words[-1] == opening) - (words[-1] == _CLOSING[opening])
        return tuple(word for word in words[1:-1] if word != ",")

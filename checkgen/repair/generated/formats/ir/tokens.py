"""Find the values in IR text that become FileCheck variables, in one pass."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from checkgen.testfile.releases import Change, Release

_ATTACHMENT_STEMS = {
    "dbg": "DBG",
    "DIAssignID": "DIASSIGNID",
    "prof": "PROF",
    "tbaa": "TBAA",
    "tbaa.struct": "TBAA_STRUCT",
    "range": "RNG",
    "llvm.loop": "LOOP",
    "llvm.access.group": "ACC_GRP",
}
_NAME = r"[-\w.$]++"
_NAMED_GLOBAL = r"[a-zA-Z0-9_$\"\\.-]*[a-zA-Z_$\"\\.-][a-zA-Z0-9_$\"\\.-]*"


class Token(NamedTuple):
    """One mention of a value."""

    key: str
    """The value: its sigil and identifier."""
    stem: str
    lead: str
    """What precedes the identifier, such as `label %`."""
    colon: str = ""
    pattern: str = ""
    """What a value that outlives its function looks like. Empty for a local one."""


class Tokenised(NamedTuple):
    """Text as `literals[0]`, `tokens[0]`, `literals[1]` and so on."""

    literals: list[str]
    tokens: list[Token]

    def joined(self, spellings: list[str]) -> str:
        pieces = [""] * (2 * len(spellings) + 1)
        pieces[::2], pieces[1::2] = self.literals, spellings
        return "".join(pieces)


class Tokeniser:
    def __init__(self, version: int, release: Release) -> None:
        bracket = r"\]" if release.has(Change.BRACKET_ENDS_TOKEN) else ""
        end = rf"(?![^,()}}\s{bracket}])"
        attachments = "|".join(map(re.escape, _ATTACHMENT_STEMS))
        labels = rf"label %{_NAME}|\n{_NAME}:|" if version >= 5 else ""
        self._in_functions = re.compile(
            rf'({labels}%{_NAME}|#\d+|@[-a-zA-Z0-9_$"\\.]++|!(?:(?:{attachments}) !)?\d+){end}'
        )
        self._in_globals = re.compile(rf"(attributes #\d+|@\d+|!\d+){end}")
        self._dot = "." if release.has(Change.DOT_NAMES_ARE_ONE) else "dot"
        self._token = lru_cache(1 << 14)(self._classify)

    def function_text(self, text: str) -> Tokenised:
        pieces = self._in_functions.split(f"\n{text}")
        literals = [pieces[0]]
        tokens: list[Token] = []
        for spelling, after in zip(pieces[1::2], pieces[2::2], strict=True):
            first = spelling[0]
            if first == "\n":
                literals[-1] += first
            elif first in "@!" and spelling[1:].isdigit() == (first == "!"):
                # Quirk: `@name` and a bare `!N` count only at the start of a line or one
                # character after another token; `!N` also after a space, comma or parenthesis.
                before = literals[-1]
                if before[-1:] != "\n" and not (tokens and len(before) == 1):
                    if first == "@" or before[-1:] not in (" ", ",", "("):
                        literals[-1] += spelling + after
                        continue
                    literals[-1], spelling = before[:-1], before[-1] + spelling
            tokens.append(self._token(spelling))
            literals.append(after)
        literals[0] = literals[0][1:]
        return Tokenised(literals, tokens)

    def global_line(self, line: str) -> Tokenised:
        pieces = self._in_globals.split(line)
        return Tokenised(pieces[::2], list(map(self._token, pieces[1::2])))

    def _classify(self, spelling: str) -> Token:
        if spelling[0] == "\n":
            return Token(f"%{spelling[1:-1]}", "BB", "", ":")
        lead, sigil, name = spelling.partition("%")
        if sigil:
            name = self._dot + name[1:] if name[0] == "." else name
            return Token(sigil + name, "BB" if lead else "TMP", lead + sigil)
        if spelling[0] == "@":
            if spelling[1:].isdigit():
                return Token(spelling, "GLOB", "@", pattern="[0-9]+")
            return Token(spelling, "GLOBNAMED", "@", pattern=_NAMED_GLOBAL)
        lead, sigil, name = spelling.rpartition("#")
        if sigil:
            return Token(sigil + name, "ATTR", lead + sigil, pattern="[0-9]+")
        lead, sigil, name = spelling.rpartition("!")
        stem = _ATTACHMENT_STEMS.get(lead[1:-1], "META")
        return Token(sigil + name, stem, lead, pattern="![0-9]+")


@cache  # Tests have most of their tokens in common.
def tokeniser(version: int, release: Release) -> Tokeniser:
    return Tokeniser(version, release)

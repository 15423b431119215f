"""A pattern cut into the smallest parts that an edit keeps or replaces."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Literal, NamedTuple

from checkgen.filecheck.matching import MatchOptions, compiled, regex_of, substitutions
from checkgen.filecheck.pattern import Pattern, Piece
from checkgen.filecheck.posix import ELEMENT, in_python

TOKEN = re.compile(r"[A-Za-z]+|[0-9]+|[ \t]+|.", re.S)
WORD = re.compile(r"[A-Za-z]+|[0-9]+")

Sort = Literal["word", "mark", "blank", "wildcard", "regex", "capture", "use", "line"]
_WEIGHTS: dict[Sort, int] = {
    "mark": 3,
    "blank": 1,
    "wildcard": 0,
    "regex": 4,
    "capture": 4,
    "use": 16,
    "line": 40,
}


class Atom(NamedTuple):
    sort: Sort
    written: str
    text: str | None
    """What it matches, if that is one text."""
    regex: str = ""
    """Or else this POSIX expression. With neither, it matches nothing."""
    piece: Piece | None = None
    weight: int = 0
    """How much it says of a line that the atom is found in it."""

    @property
    def is_literal(self) -> bool:
        return self.piece is None

    @property
    def is_open(self) -> bool:
        """Whether it can take any number of words."""
        return ".*" in self.regex or ".+" in self.regex


@lru_cache(1 << 14)
def literal(written: str, text: str) -> Atom:
    sort = sort_of(written)
    weight = min(5 + len(written), 14) if sort == "word" else _WEIGHTS[sort]
    return Atom(sort, written, text, weight=weight)


def sort_of(token: str) -> Sort:
    return "word" if token.isalnum() else "blank" if token.isspace() else "mark"


@lru_cache(1 << 14)
def resemblance(old: str, new: str) -> float:
    if old.isdigit() or new.isdigit():
        return 0.5 * (old.isdigit() == new.isdigit())
    ratio = SequenceMatcher(None, old[:40].lower(), new[:40].lower()).ratio()
    return max(ratio * (ratio > 0.55), 0.4 * (len(old) <= 2 and len(new) <= 2))


@lru_cache(1 << 12)
def atoms_of(
    pattern: Pattern, known: tuple[str | None, ...], options: MatchOptions
) -> tuple[Atom, ...]:
    """`known` holds the text for each of the pattern's substitutions."""
    texts = dict(zip(substitutions(pattern), known, strict=True))
    own = {each.name: each.definition for each in pattern.pieces if each.definition}
    atoms: list[Atom] = []
    for piece in pattern.pieces:
        if piece.kind == "text":
            tokens = TOKEN.findall(piece.written)
            atoms += (literal(each, options.canonical(each)) for each in tokens)
        elif piece in texts:
            sort: Sort = "line" if "@LINE" in piece.written else "use"
            atoms.append(Atom(sort, piece.written, texts[piece], "", piece, _WEIGHTS[sort]))
        else:
            regex = options.canonical(regex_of(piece) or own.get(piece.name) or "()")
            sort = "capture" if piece.name else "wildcard" if regex in (".*", ".+") else "regex"
            atoms.append(Atom(sort, piece.written, None, regex, piece, _WEIGHTS[sort]))
    return tuple(atoms)


class Variant(NamedTuple):
    """An expression with one of its literal words left open, as the `f` in `%f[0-9]+`."""

    before: str
    word: str
    after: str
    regex: re.Pattern[str]
    """Its one group is what stands in place of the word."""


@lru_cache(1 << 10)
def variants(regex: str) -> tuple[Variant, ...]:
    return tuple(_variants(regex)) if "|" not in regex and "(" not in regex else ()


def _variants(regex: str) -> Iterator[Variant]:
    masked = "".join(e if len(e) == 1 else "\0" * len(e) for e in ELEMENT.findall(regex))
    for word in WORD.finditer(masked):
        before, after = regex[: word.start()], regex[word.end() :]
        if not after.startswith(("*", "+", "?", "{")):
            hole = "([0-9]+)" if word[0].isdigit() else "([A-Za-z]+)"
            opened = compiled(in_python(before) + hole + in_python(after))
            yield Variant(before, word[0], after, opened)

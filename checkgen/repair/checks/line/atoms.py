"""A pattern cut into the smallest parts that an edit keeps or replaces."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Literal, NamedTuple

from checkgen.filecheck.matching import regex_of, substitutions
from checkgen.filecheck.options import FileCheckOptions
from checkgen.filecheck.pattern import Pattern, Piece
from checkgen.filecheck.positions import Text, search
from checkgen.filecheck.posix import ELEMENT, parse
from checkgen.repair.checks import prices

TOKEN = re.compile(r"[A-Za-z]+|[0-9]+|[ \t]+|.", re.S)
WORD = re.compile(r"[A-Za-z]+|[0-9]+")

Sort = Literal["word", "mark", "blank", "wildcard", "regex", "capture", "use", "line"]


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
    weight = (
        min(prices.WORD + len(written), prices.HEAVIEST_WORD)
        if sort == "word"
        else prices.WEIGHT[sort]
    )
    return Atom(sort, written, text, weight=weight)


def sort_of(token: str) -> Sort:
    return "word" if token.isalnum() else "blank" if token.isspace() else "mark"


@lru_cache(1 << 14)
def resemblance(old: str, new: str) -> float:
    if old.isdigit() or new.isdigit():
        return prices.TWO_NUMBERS * (old.isdigit() == new.isdigit())
    ratio = SequenceMatcher(None, old[:40].lower(), new[:40].lower()).ratio()
    least = prices.TWO_SHORT_WORDS if len(old) <= 2 and len(new) <= 2 else 0
    return max(ratio if ratio > prices.CHANCE else 0, least)


@lru_cache(1 << 12)
def atoms_of(
    pattern: Pattern, known: tuple[str | None, ...], options: FileCheckOptions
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
            atoms.append(Atom(sort, piece.written, texts[piece], "", piece, prices.WEIGHT[sort]))
        else:
            regex = options.canonical(regex_of(piece) or own.get(piece.name) or "()")
            regex = options.regex(regex)
            sort = "capture" if piece.name else "wildcard" if regex in (".*", ".+") else "regex"
            atoms.append(Atom(sort, piece.written, None, regex, piece, prices.WEIGHT[sort]))
    return tuple(atoms)


class Variant(NamedTuple):
    """An expression with one of its literal words left open, as the `f` in `%f[0-9]+`."""

    before: str
    word: str
    after: str

    @property
    def regex(self) -> str:
        return self.before + self._any_word + self.after

    def word_in(self, text: str) -> str | None:
        """What stands in place of the word, if all of the text matches."""
        parts = [parse(f"^{self.before}"), parse(self._any_word), parse(f"{self.after}$")]
        bounds = search(parts, Text(text))
        return text[bounds[1] : bounds[2]] if bounds else None

    @property
    def _any_word(self) -> str:
        return "[0-9]+" if self.word[0].isdigit() else "[A-Za-z]+"


@lru_cache(1 << 10)
def variants(regex: str) -> tuple[Variant, ...]:
    return tuple(_variants(regex)) if "|" not in regex and "(" not in regex else ()


def _variants(regex: str) -> Iterator[Variant]:
    masked = "".join(e if len(e) == 1 else "\0" * len(e) for e in ELEMENT.findall(regex))
    for word in WORD.finditer(masked):
        before, after = regex[: word.start()], regex[word.end() :]
        if not after.startswith(("*", "+", "?", "{")):
            yield Variant(before, word[0], after)

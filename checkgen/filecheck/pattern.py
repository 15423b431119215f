"""What a check matches: the one place that takes `{{...}}` and `[[...]]` apart."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Literal, NamedTuple

from checkgen.filecheck.options import single_blanks

MATCH_ANYTHING = "{{.*}}"
MASKED_REGEX = "\x01+"
MASKED_VARIABLE = "\x02\x03*"
"""Regular expressions for what stands in `Pattern.masked`."""

_UNBRACKETED = r"[^\[\]\\\n]++|\\."
_BRACKETED = rf"\[(?>(?:{_UNBRACKETED}|\[(?>(?:{_UNBRACKETED})*)\])*)\]"
# Of `[[[`, the first is text. What is never closed takes the rest of its line, in one look.
_SPECIAL = re.compile(
    rf"(\{{\{{(?:.*?\}}\}}|.*)|\[\[(?!\[)(?:(?>(?:{_UNBRACKETED}|{_BRACKETED})*)\]\]|.*))"
)
_VARIABLE = re.compile(r"\[\[(\$?[A-Za-z_]\w*)(?::(.*))?\]\]", re.A)
_NUMBER = re.compile(
    r"\[\[(?:#\s*(?:%[^,]*,)?|(?=@))\s*([$@]?[A-Za-z_]\w*+(?!\())?\s*(?::(.*)|.*)\]\]", re.A
)
_LINE_OFFSET = re.compile(r"\[\[#? ?@LINE(?: ?([-+]) ?(\d{1,9}))?\]\]")


class Piece(NamedTuple):
    kind: Literal["text", "regex", "variable", "number"]
    written: str
    name: str = ""
    """The variable that it defines, or else the one that it starts with."""
    definition: str | None = None
    """What follows the colon, if it defines a variable."""

    @property
    def beside_name(self) -> str:
        """What a variable's brackets hold besides its name."""
        return self.written[2:-2].replace(self.name, "", 1) if self.name else ""

    @property
    def line_offset(self) -> int | None:
        """The n of `[[@LINE+n]]`."""
        found = _LINE_OFFSET.fullmatch(self.written) if self.kind == "number" else None
        return int((found[1] or "") + (found[2] or "0")) if found else None


class Pattern(NamedTuple):
    """What FileCheck would reject, such as a `{{` that is never closed, counts as text."""

    pieces: tuple[Piece, ...]

    @staticmethod
    def parse(text: str, literal: bool = False) -> "Pattern":
        if literal:
            return Pattern((Piece("text", text),))
        return Pattern(tuple(map(read_piece, filter(None, _SPECIAL.split(text)))))

    def __str__(self) -> str:
        return "".join([piece.written for piece in self.pieces])

    @property
    def variables(self) -> list[Piece]:
        """Each use and definition of a variable."""
        return [piece for piece in self.pieces if piece.name]

    def respelled(self, spell: Callable[[Piece], str]) -> str:
        """The pattern with another spelling for each piece that is not text."""
        return "".join([p.written if p.kind == "text" else spell(p) for p in self.pieces])

    @property
    def fragments(self) -> list[str]:
        """The texts that a line must have, in this order, to match; each with single blanks."""
        texts = (" ".join(piece.written.split()) for piece in self.pieces if piece.kind == "text")
        return list(filter(None, texts))

    def fits(self, line: str) -> bool:
        """Whether a line with single blanks has the pattern's texts, and room for the rest."""
        position = 0
        for piece in self.pieces:
            if piece.kind == "text":
                text = single_blanks(piece.written)
                if (position := line.find(text, position)) < 0:
                    return False
                position += len(text)
            elif piece.name or piece.written.endswith("+}}"):
                position += 1
        return True

    @property
    def masked(self) -> str:
        """A text of the same length, in which only what is matched literally can be found."""
        return self.respelled(_mask)


def special_pieces(text: str) -> list[Piece]:
    """The `{{...}}` and `[[...]]` of any number of patterns, which stand one to a line."""
    return list(map(read_piece, _SPECIAL.findall(text)))


@lru_cache(1 << 14)
def read_piece(written: str) -> Piece:
    if written.startswith("{{") and written.endswith("}}"):
        return Piece("regex", written)
    if found := _VARIABLE.fullmatch(written):
        return Piece("variable", written, *found.groups())
    if found := _NUMBER.fullmatch(written):
        name = found[1] or ""
        return Piece("number", written, "" if name.startswith("@") else name, found[2])
    return Piece("text", written)


def _mask(piece: Piece) -> str:
    return "\x02".ljust(len(piece.written), "\x03") if piece.name else "\x01" * len(piece.written)

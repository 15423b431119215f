"""Where FileCheck would find a pattern. This serves to plan edits; FileCheck has the last word."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from checkgen.filecheck.numbers import Number, Numeric, Values
from checkgen.filecheck.options import FileCheckOptions
from checkgen.filecheck.pattern import Pattern, Piece
from checkgen.filecheck.positions import Atom, Part, Text, search
from checkgen.filecheck.posix import may_cross_lines, parse

_FIRST_WINDOW = 256


class Hit(NamedTuple):
    start: int
    end: int
    defined: tuple[tuple[str, str | Number], ...] = ()

    def ends_of_overlapping(self, others: Iterable["Hit"]) -> list[int]:
        return [other.end for other in others if other.start < self.end and self.start < other.end]


@dataclass(frozen=True, eq=False)
class _Form:
    """A pattern whose variables have values."""

    literals: tuple[str, ...]
    """The texts that a match holds, in order."""
    parts: tuple[Part, ...]
    """Empty if the one literal is all."""
    definitions: tuple[tuple[int, Piece], ...]
    """Each with the index of its part."""
    crosses_lines: bool


class Input:
    """What FileCheck reads. Positions are those in `text`, and rows count from 0."""

    def __init__(self, output: str, options: FileCheckOptions) -> None:
        self.options = options
        self.printed = output.replace("\r\n", "\n").split("\n")
        self.text = options.canonical(output.replace("\r\n", "\n"))
        self.rows = self.text.split("\n")
        self.starts = [0, *accumulate(len(row) + 1 for row in self.rows)]

    def row_at(self, position: int) -> int:
        return bisect_right(self.starts, position) - 1

    def row_end(self, row: int) -> int:
        return self.starts[min(row + 1, len(self.rows))] - 1

    def find(self, pattern: Pattern, values: Values, line: int, start: int, end: int) -> Hit | None:
        """The first match between two positions. `line` is the value of `@LINE`."""
        return self._find(_form(pattern, _known(pattern, values, line), self.options), start, end)

    def find_forbidden(
        self, pattern: Pattern, values: Values, line: int, start: int, end: int
    ) -> Hit | None:
        """As `find`, for a `-NOT`, which `--match-full-lines` does not anchor."""
        options = self.options._replace(match_full_lines=False)
        return self._find(_form(pattern, _known(pattern, values, line), options), start, end)

    def find_empty_line(self, start: int, end: int) -> Hit | None:
        """The first below the row of `start`."""
        rows = range(self.row_at(start) + 1, self.row_at(end) + 1)
        blank = next((self.starts[row] for row in rows if not self.rows[row]), None)
        return None if blank is None else Hit(blank, blank)

    def _find(self, form: _Form | None, start: int, end: int) -> Hit | None:
        if not form or start > end:
            return None
        text = self.text
        if not form.parts:
            at = text.find(form.literals[0], start, end)
            return Hit(at, at + len(form.literals[0])) if at >= 0 else None
        if form.crosses_lines or not form.literals:
            return self._search(form, start, end)
        # Most rows lack the texts, which are far quicker to look for.
        while start <= end:
            stop = start
            for literal in form.literals:
                if (at := text.find(literal, stop, end)) < 0:
                    return None
                stop = at + len(literal)
            row = self.row_at(stop - 1)
            if self.starts[row] > start:
                start = self.starts[row]
            elif hit := self._search(form, start, min(end, self.row_end(row))):
                return hit
            else:
                start = self.starts[row + 1]
        return None

    def _search(self, form: _Form, start: int, end: int) -> Hit | None:
        # The match is usually near, and the end may be far.
        size = _FIRST_WINDOW
        while True:
            window = self.text[start : min(start + size, end)]
            look = _remembered if size == _FIRST_WINDOW else _bounds_in
            bounds, is_exhausted = look(form, window, self.options.ignore_case)
            if start + size >= end or (bounds and not is_exhausted):
                break
            size *= 4
        if not bounds:
            return None
        defined = [
            (piece.name, _captured(piece, window[bounds[index] : bounds[index + 1]]))
            for index, piece in form.definitions
        ]
        return Hit(start + bounds[0], start + bounds[-1], tuple(defined))


def _bounds_in(form: _Form, window: str, ignore_case: bool) -> tuple[list[int] | None, bool]:
    text = Text(window, ignore_case)
    return search(form.parts, text), text.is_exhausted


_remembered = lru_cache(1 << 13)(_bounds_in)
"""Planning, judging and verifying an edit all try the same pattern on the same line."""


def _captured(definition: Piece, text: str) -> str | Number:
    return Numeric.parse(definition.written).read(text) if definition.kind == "number" else text


def regex_of(piece: Piece) -> str | None:
    """The POSIX expression of a piece that matches more than one text."""
    if piece.kind == "number":
        numeric = Numeric.parse(piece.written)
        return None if numeric.expression else numeric.regex
    return piece.written[2:-2] if piece.kind == "regex" else piece.definition


@lru_cache(1 << 14)
def substitutions(pattern: Pattern) -> tuple[Piece, ...]:
    """The pieces that stand for a value which is known before the pattern is matched."""
    found, own = [], set()
    for piece in pattern.pieces:
        if piece.kind == "variable" and piece.definition is not None:
            own.add(piece.name)
        elif piece.kind != "text" and regex_of(piece) is None and piece.name not in own:
            found.append(piece)
    return tuple(found)


def names_used(pattern: Pattern) -> list[str]:
    return [
        name
        for piece in substitutions(pattern)
        for name in (Numeric.parse(piece.written).uses if piece.kind == "number" else [piece.name])
    ]


def text_for(piece: Piece, values: Values, line: int) -> str | None:
    """What a substitution matches; None if it uses an undefined variable."""
    value = _value(piece, values, line)
    return None if value is None else str(value)


def _known(pattern: Pattern, values: Values, line: int) -> tuple[str | Number | None, ...]:
    return tuple([_value(piece, values, line) for piece in substitutions(pattern)])


def _value(piece: Piece, values: Values, line: int) -> str | Number | None:
    if piece.kind == "number":
        return Numeric.parse(piece.written).evaluate(values, line)
    return values.get(piece.name)


@lru_cache(1 << 14)
def _form(
    pattern: Pattern, known: tuple[str | Number | None, ...], options: FileCheckOptions
) -> _Form | None:
    if None in known:
        return None
    value_of = dict(zip(substitutions(pattern), known, strict=True))
    blanks = "" if options.strict_whitespace else " *"
    literals, crosses = [""], False
    parts: list[Part] = [parse(f"^{blanks}")] if options.match_full_lines else []
    definitions: list[tuple[int, Piece]] = []
    defined_at: dict[str, int] = {}
    for piece in pattern.pieces:
        value, regex = value_of.get(piece), regex_of(piece)
        if piece.kind == "text" or (value is not None and piece.name not in defined_at):
            text = options.canonical(piece.written) if value is None else str(value)
            literals[-1] += text
            parts.append(Atom("text", text))
            crosses = crosses or "\n" in text
        else:
            literals.append("")
            parts.append(
                defined_at[piece.name]
                if regex is None
                else parse(options.regex(options.canonical(regex)))
            )
            crosses = crosses or may_cross_lines(regex or "")
        if piece.name and piece.definition is not None:
            if isinstance(value, Number):
                piece = piece._replace(written=f"[[#%{value.format},{piece.name}:]]")
            defined_at[piece.name] = len(parts) - 1
            definitions.append((len(parts) - 1, piece))
    if options.match_full_lines:
        parts.append(parse(f"{blanks}$"))
    if options.ignore_case:
        return _Form((), tuple(parts) or (Atom("text"),), tuple(definitions), crosses)
    if len(literals) == 1 and not (definitions or options.match_full_lines):
        return _Form(tuple(literals), (), (), crosses)
    return _Form(tuple(filter(None, literals)), tuple(parts), tuple(definitions), crosses)

"""Where FileCheck would find a pattern. This serves to plan edits; FileCheck has the last word."""

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from checkgen.filecheck.numbers import Number, Numeric, Values
from checkgen.filecheck.pattern import Pattern, Piece
from checkgen.filecheck.posix import in_python, may_cross_lines

_BLANKS = re.compile(r"[ \t]{2,}|\t")


class MatchOptions(NamedTuple):
    """FileCheck's options of the same names."""

    strict_whitespace: bool = False
    match_full_lines: bool = False
    ignore_case: bool = False
    enable_var_scope: bool = False
    allow_deprecated_dag_overlap: bool = False

    def canonical(self, text: str) -> str:
        return text if self.strict_whitespace else _BLANKS.sub(" ", text)


class Hit(NamedTuple):
    start: int
    end: int
    defined: tuple[tuple[str, str | Number], ...] = ()


class _Form(NamedTuple):
    """A pattern whose variables have values."""

    literals: tuple[str, ...]
    """The texts that a match holds, in order."""
    regex: str
    """Empty if the one literal is all."""
    definitions: tuple[Piece, ...]
    crosses_lines: bool


class Input:
    """What FileCheck reads. Positions are those in `text`, and rows count from 0."""

    def __init__(self, output: str, options: MatchOptions) -> None:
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
        known = tuple([_value(each, values, line) for each in substitutions(pattern)])
        form = _form(pattern, known, self.options)
        if not form or start > end:
            return None
        text = self.text
        if not form.regex:
            at = text.find(form.literals[0], start, end)
            return Hit(at, at + len(form.literals[0])) if at >= 0 else None
        if form.crosses_lines or not form.literals:
            return self._search(form, start, end)
        # Wildcards make a failing search slow, and so does compiling: look for the texts first.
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
        regex = compiled(form.regex)
        # To FileCheck, the place where it resumes is the start of a line.
        text, offset = (self.text[start:end], start) if "^" in form.regex else (self.text, 0)
        if not (found := regex.search(text, start - offset, end - offset)):
            return None
        defined = [
            (each.name, Numeric.parse(each.written).read(text) if each.kind == "number" else text)
            for each, text in zip(form.definitions, found.groups(), strict=False)
        ]
        return Hit(found.start() + offset, found.end() + offset, tuple(defined))


@lru_cache(1 << 13)
def compiled(regex: str) -> re.Pattern[str]:
    """What Python cannot read matches nothing."""
    try:
        return re.compile(regex, re.M | re.A)
    except (re.error, OverflowError):
        return re.compile("(?!)")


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
        for each in substitutions(pattern)
        for name in (Numeric.parse(each.written).uses if each.kind == "number" else [each.name])
    ]


def text_for(piece: Piece, values: Values, line: int) -> str | None:
    """What a substitution matches; None if it uses an undefined variable."""
    value = _value(piece, values, line)
    return None if value is None else str(value)


def _value(piece: Piece, values: Values, line: int) -> str | Number | None:
    if piece.kind == "number":
        return Numeric.parse(piece.written).evaluate(values, line)
    return values.get(piece.name)


@lru_cache(1 << 14)
def _form(
    pattern: Pattern, known: tuple[str | Number | None, ...], options: MatchOptions
) -> _Form | None:
    if None in known:
        return None
    value_of = dict(zip(substitutions(pattern), known, strict=True))
    literals, parts = [""], []
    definitions: list[Piece] = []
    groups: dict[str, int] = {}
    crosses = False
    for piece in pattern.pieces:
        value, regex = value_of.get(piece), regex_of(piece)
        if piece.kind == "text" or (value is not None and piece.name not in groups):
            text = options.canonical(piece.written) if value is None else str(value)
            literals[-1] += text
            part, crosses = re.escape(text), crosses or "\n" in text
        else:
            literals.append("")
            crosses = crosses or may_cross_lines(regex or "")
            part = in_python(options.canonical(regex or ""))
            part = f"(?:\\{groups.get(piece.name)})" if regex is None else part
        if piece.name and piece.definition is not None:
            if isinstance(value, Number):
                piece = piece._replace(written=f"[[#%{value.format},{piece.name}:]]")
            definitions.append(piece)
            part, groups[piece.name] = f"({part})", len(definitions)
        parts.append(part)
    whole = "".join(parts)
    if options.match_full_lines:
        whole = f"^{whole}$" if options.strict_whitespace else f"^ *{whole} *$"
    if options.ignore_case:
        return _Form((), f"(?i){whole}", tuple(definitions), crosses)
    if len(literals) == 1 and not (definitions or options.match_full_lines):
        return _Form(tuple(literals), "", (), crosses)
    return _Form(tuple(filter(None, literals)), whole, tuple(definitions), crosses)

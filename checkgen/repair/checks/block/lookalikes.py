"""Find the lines of output that a check could be reworded for."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from checkgen.code.tokens import tokens_of
from checkgen.filecheck.matching import Hit, Input, substitutions, text_for
from checkgen.filecheck.numbers import Values
from checkgen.filecheck.pattern import Pattern
from checkgen.repair.checks import prices
from checkgen.repair.checks.block.model import Wanted
from checkgen.repair.checks.line.atoms import WORD, Atom, atoms_of, resemblance
from checkgen.repair.checks.line.reword import Rewording, respell, reword
from checkgen.repair.checks.line.style import Style
from checkgen.testfile.edits import Swap
from checkgen.verify.subject import loses_effect

_ROWS_A_WORD = 300
"""Only a word's nearest rows are looked at, so that time grows in step with the output."""
_BEST_ROWS = 3
_FIRST_ROWS = 2
_STEM = 3


class Lookalike(NamedTuple):
    """A check, reworded so that it matches."""

    pattern: Pattern
    hit: Hit
    rewording: Rewording


def likeness(rewording: Rewording, *known: Container[Swap]) -> float:
    """From 0, if nothing of the check stays, to 1."""
    return rewording.kept / (rewording.kept + _size(rewording, known) + 1e-9)


def price(rewording: Rewording, *known: Container[Swap]) -> float:
    return prices.REWORD + prices.UNLIKENESS * (1 - likeness(rewording, *known))


def _size(rewording: Rewording, known: Iterable[Container[Swap]]) -> float:
    return sum(
        each.size * (prices.FAMILIAR if any(each.swap in swaps for swaps in known) else 1)
        for each in rewording.differences
    )


class Lookalikes:
    def __init__(self, output: Input, style: Style) -> None:
        self._output, self._style = output, style
        self._tried: dict[Hashable, Lookalike | None] = {}

    def between(
        self,
        check: Wanted,
        values: Values,
        start: int,
        end: int,
        least: float = 0,
        taken: Container[int] = (),
    ) -> list[Lookalike]:
        """For the likeliest rows not `taken` that have the `least` share of the check's words."""
        output = self._output
        rows = range(output.row_at(start), output.row_at(end) + 1)
        found: dict[Pattern, Lookalike] = {}
        respelt = (row for word in self._respellings(check) for row in self._first_row(word, rows))
        for row in (*self._likely(self._atoms(check, values), rows, least, taken), *respelt):
            left, right = max(start, output.starts[row]), min(end, output.row_end(row))
            if each := self.within(check, values, left, right, least):
                found.setdefault(each.pattern, each)
        return list(found.values())

    def within(
        self, check: Wanted, values: Values, start: int, end: int, least: float = 0
    ) -> Lookalike | None:
        """For a stretch of one row. The search and the doubts ask about the same ones."""
        key = check, tuple(values.items()), start, end, least
        if key not in self._tried:
            self._tried[key] = self._reworded(check, values, start, end, least)
        return self._tried[key]

    def _reworded(
        self, check: Wanted, values: Values, start: int, end: int, least: float
    ) -> Lookalike | None:
        output, options = self._output, self._output.options
        text = output.text[start:end]
        exact = options.match_full_lines and options.strict_whitespace
        if not (check.editable and text.strip()):
            return None
        atoms, line = self._atoms(check, values), text if exact else text.strip()
        rewording = reword(atoms, line, options.match_full_lines, least)
        for word in self._respellings(check):
            if whole := re.search(rf"\b{word}\w*", line):
                rewording = respell(atoms, whole[0])
        if str(check.pattern).isdecimal() and line.isdecimal():
            rewording = respell(atoms, line)
        if not rewording or not rewording.differences:
            return None
        if loses_effect(tokens_of(check.pattern), output.rows[output.row_at(start)]):
            return None
        written = rewording.pattern(None if check.literal else self._style, values, check.line)
        pattern = Pattern.parse(written if exact else written.strip(), check.literal)
        hit = output.find(pattern, values, check.line, start, end) if written.strip() else None
        return hit and Lookalike(pattern, hit, rewording)

    def _atoms(self, check: Wanted, values: Values) -> tuple[Atom, ...]:
        known = tuple([text_for(each, values, check.line) for each in substitutions(check.pattern)])
        return atoms_of(check.pattern, known, self._output.options)

    @cached_property
    def _rows_with(self) -> dict[str, list[int]]:
        rows: defaultdict[str, list[int]] = defaultdict(list)
        for row, text in enumerate(self._output.rows):
            for word in set(WORD.findall(text)):
                rows[word].append(row)
        return dict(rows)

    def _respellings(self, check: Wanted) -> list[str]:
        """For a check of one word that is printed nowhere: the words that start like it."""
        old = str(check.pattern)
        if not (old.isascii() and old.isalpha()) or len(old) < _STEM or old in self._rows_with:
            return []
        alike = self._words_by_stem.get(old[:_STEM].lower(), ())
        return [word for word in alike if resemblance(old, word) >= prices.RESPELT]

    @cached_property
    def _words_by_stem(self) -> dict[str, list[str]]:
        words: dict[str, list[str]] = {}
        for word in sorted(self._rows_with):
            words.setdefault(word[:_STEM].lower(), []).append(word)
        return words

    def _first_row(self, word: str, rows: range) -> list[int]:
        places = self._rows_with[word]
        return [row for row in places[bisect_left(places, rows.start) :][:1] if row in rows]

    def _likely(
        self, atoms: Iterable[Atom], rows: range, least: float, taken: Container[int]
    ) -> Iterator[int]:
        scores: defaultdict[int, float] = defaultdict(float)
        total, texts = 0.0, self._output.rows
        text = "".join([each.text or "\0" for each in atoms])
        for word in dict.fromkeys(WORD.findall(text)):
            places = self._rows_with.get(word, ())
            # A rare word says more of a line. One that is nowhere tells no two lines apart.
            weight = 1 + prices.RARITY * math.log(len(texts) / len(places)) if places else 1
            total += weight
            first = bisect_left(places, rows.start)
            for row in places[first : min(first + _ROWS_A_WORD, bisect_left(places, rows.stop))]:
                scores[row] += weight
        enough = max(least * total, prices.OF_THE_BEST * max(scores.values(), default=0))
        free = [row for row in sorted(scores) if scores[row] >= enough and row not in taken]
        # A check matches the first of several equal rows, but only part of the very first is left.
        in_order = sorted({(texts[r], r == rows.start): r for r in reversed(free)}.values())
        # Words say little of their order and of the marks between them.
        words = [each.strip(",()<>[]") for each in text.replace("\0", " ").split()]
        phrases = {*words, *map(" ".join, pairwise(words))}
        for row in in_order:
            scores[row] += sum([each in texts[row] for each in phrases])
        best = sorted(in_order, key=lambda row: -scores[row])[:_BEST_ROWS]
        close = prices.OF_THE_BEST_IF_EARLY * max(map(scores.__getitem__, best), default=0)
        early = [row for row in in_order[: 4 * _FIRST_ROWS] if scores[row] > close]
        yield from sorted({*best, *early[:_FIRST_ROWS]})

"""The cheapest way to keep, replace, drop and add atoms so that a pattern matches a line."""

import heapq
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

from checkgen.filecheck.posix import ends_of
from checkgen.repair.checks import prices
from checkgen.repair.checks.line.anchors import Anchor, anchors, stands_at
from checkgen.repair.checks.line.atoms import (
    TOKEN,
    WORD,
    Atom,
    resemblance,
    sort_of,
    variants,
)
from checkgen.repair.checks.line.edges import before_comment, up_to_closers

_MOST_STATES = 800
_NEAR = 30
"""How many tokens before its first anchor a pattern may start."""

Action = Literal["keep", "vary", "replace", "drop", "add"]
_State = tuple[int, int, bool]
"""The next atom, the place in the line, and whether the last move was an edit."""


class Move(NamedTuple):
    action: Action
    atom: int
    """The atom that it is about, or that it adds text before."""
    start: int
    end: int


def route(atoms: tuple[Atom, ...], line: str, whole: bool, least: float) -> list[Move] | None:
    """`whole` says that the pattern must cover the line.

    None if less than the `least` share of the pattern's text is there, or `@LINE` is not.
    """
    chain = anchors(atoms, line)
    kept = sum(each.weight for a in chain for each in atoms[a.first : a.stop])
    if kept < least * sum(each.weight for each in atoms if not each.regex):
        return None
    moves: list[Move] = []
    index = at = 0
    for anchor in [*chain, Anchor(len(atoms), len(atoms), len(line), len(line))]:
        open_start, open_end = not (whole or moves), not whole and anchor.first == len(atoms)
        gap = atoms[index : anchor.first]
        if gap or (at < anchor.start and not (open_start or open_end)):
            text = line[at : anchor.start]
            if open_end and at and not any(each.regex for each in gap):
                text = before_comment(line[at - 1 :])[1:]
                if closed := up_to_closers("".join(e.written for e in gap if e.is_literal), text):
                    text, open_end = closed, False
            moved = _has_moved_word(gap, f"{line[:at]} {line[anchor.start :]}")
            found = _across(gap, text, open_start, open_end, moved)
            if found is None:
                return None
            moves += [Move(m.action, m.atom + index, m.start + at, m.end + at) for m in found]
        index, at = anchor.stop, anchor.start
        for each in range(anchor.first, anchor.stop):
            moves.append(Move("keep", each, at, at := at + len(atoms[each].text or "")))
    return moves


def _has_moved_word(gap: Sequence[Atom], elsewhere: str) -> bool:
    """Whether a long word beside a wildcard has a new spelling in another part of the line."""
    words = [each for each in gap if each.sort == "word" and len(each.written) > 5]
    if not (words and any(each.is_open for each in gap)):
        return False
    others = [each for each in WORD.findall(elsewhere) if len(each) > 5]
    return any(
        prices.RESPELT < resemblance(word.written, each) < 1 for word in words for each in others
    )


@lru_cache(1 << 13)
def _across(
    atoms: tuple[Atom, ...], text: str, open_start: bool, open_end: bool, moved: bool
) -> list[Move] | None:
    """The moves from one anchor to the next. At an open end, text may be left over."""
    has_choices = any(e.regex for e in atoms) or ((open_start or open_end) and len(atoms) < 12)
    if has_choices and (moves := _Router(atoms, text, open_start, open_end, moved).cheapest()):
        return moves
    if any(each.sort in ("line", "capture") for each in atoms):
        return None
    tokens = TOKEN.findall(text)
    start = len("".join(tokens[: -len(atoms)])) if open_start else 0
    end = len("".join(tokens[: len(atoms)])) if open_end and not open_start else len(text)
    drops = [Move("drop", index, start, start) for index in range(len(atoms))]
    return [*drops, Move("add", len(atoms), start, end)]


class _Router:
    def __init__(
        self, atoms: Sequence[Atom], line: str, open_start: bool, open_end: bool, moved: bool
    ) -> None:
        self._atoms, self._line = atoms, line
        self._open_start, self._open_end = open_start, open_end
        self._bounds = [0, *accumulate(map(len, TOKEN.findall(line)))]
        self._is_bound = set(self._bounds)
        self._swallowed = prices.SWALLOWED * (any(each.is_open for each in atoms) and not moved)
        # What is nowhere in the line must be paid for on any route.
        missing = [
            prices.DROP_PART[each.sort] // 2
            if each.text is not None and each.text not in line
            else 0
            for each in atoms
        ]
        self._owed = [*accumulate(missing[::-1], initial=0)][::-1]

    def cheapest(self) -> list[Move] | None:
        owed, last = self._owed, len(self._atoms)
        queue: list[tuple[float, int, float, _State, _State | None, Action]] = [
            (owed[0], 0, 0, (0, start, False), None, "keep") for start in self._starts()
        ]
        came: dict[_State, tuple[_State | None, Action]] = {}
        # Without a route, the stretch is replaced as a whole, which a definition cannot be.
        most = _MOST_STATES * (8 if any(each.sort == "capture" for each in self._atoms) else 1)
        while queue and len(came) < most:
            _, _, cost, state, parent, action = heapq.heappop(queue)
            if state in came:
                continue
            came[state] = parent, action
            if state[0] == last and (self._open_end or state[1] == len(self._line)):
                return _moves(came, state)
            for price, action, atom, end in self._options(*state):
                following = atom, end, action not in ("keep", "vary")
                total = cost + price + prices.NEW_PLACE * (following[2] and not state[2])
                if following not in came and total < prices.NEVER:
                    entry = total + owed[atom], -atom, total, following, state, action
                    heapq.heappush(queue, entry)
        return None

    def _starts(self) -> list[int]:
        if not self._open_start or self._atoms[0].regex in (".*", ".+"):
            return [0]
        return self._bounds[:_NEAR] if self._open_end else self._bounds[-_NEAR:]

    def _options(
        self, index: int, at: int, editing: bool
    ) -> Iterator[tuple[float, Action, int, int]]:
        line, atoms = self._line, self._atoms
        following = bisect_right(self._bounds, at)
        end = self._bounds[following] if at < len(line) else at
        token = line[at:end]
        if index < len(atoms):
            atom = atoms[index]
            if atom.regex:
                yield from self._expression_options(index, at, following)
            elif atom.text is not None and stands_at(atoms, index, line, at):
                yield 0, "keep", index + 1, at + len(atom.text)
                if not editing and index:
                    return
            is_exposed = at or not self._open_start
            yield (
                prices.DROP_PART[atom.sort] + self._swallowed * bool(is_exposed),
                "drop",
                index + 1,
                at,
            )
            is_stray = self._open_end and atom.sort == "mark" and token not in ")]}>,;:"
            if token and not is_stray and (price := _replacing(atom, token)):
                # Beside a wildcard, any word that it matches could be taken for the new one.
                is_unlike = atom.sort == "mark" or (
                    atom.sort == "word" and not resemblance(atom.written, token)
                )
                is_guess = is_unlike and any(each.is_open for each in atoms)
                yield price + is_guess * prices.GUESS, "replace", index + 1, end
        if token and (index or not self._open_start):
            yield prices.ADD_PART[sort_of(token)], "add", index, end

    def _expression_options(
        self, index: int, at: int, following: int
    ) -> Iterator[tuple[float, Action, int, int]]:
        line, source = self._line, self._atoms[index].regex
        possible = ends_of(source, line, at)
        if not possible:
            for variant in variants(source):
                if varied := ends_of(variant.regex, line, at):
                    yield prices.VARY, "vary", index + 1, varied[-1]
            return
        longest = possible[-1]
        if index + 1 == len(self._atoms) and (self._open_end or longest == len(line)):
            yield 0, "keep", index + 1, longest
            return
        ends = [at, *self._bounds[following : bisect_right(self._bounds, longest)], longest]
        after = self._atoms[index + 1].text if index + 1 < len(self._atoms) else None
        if after and after.isalnum() and (inside := line.find(after, at)) >= 0:
            ends.append(inside)
        is_capture = self._atoms[index].sort == "capture"
        for end in ends:
            is_cut = end not in self._is_bound and not (after and line.startswith(after, end))
            if is_cut and not any(each.regex for each in self._atoms[index + 1 : index + 2]):
                continue
            if end in possible:
                oddness = prices.BLANK_IN_CAPTURE if line[end - 1 : end] == " " else 0
                oddness = prices.EMPTY_CAPTURE if end == at else oddness
                yield oddness if is_capture else 0, "keep", index + 1, end


def _replacing(atom: Atom, token: str) -> float:
    """0 if the token cannot take the atom's place."""
    sort, price = sort_of(token), prices.DROP_PART[atom.sort] - prices.REPLACE_SAVES
    if atom.sort == "word" == sort:
        return price - prices.RESEMBLANCE_SAVES * resemblance(atom.written, token)
    return price if atom.sort == sort or (sort != "blank" and not atom.is_literal) else 0


def _moves(came: dict[_State, tuple[_State | None, Action]], state: _State) -> list[Move]:
    moves = []
    while (parent := came[state][0]) is not None:
        moves.append(Move(came[state][1], parent[0], parent[1], state[1]))
        state = parent
    return moves[::-1]

"""The stretches of a pattern that stand in a line as they are, and so frame what has changed."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from checkgen.repair.checks import prices
from checkgen.repair.checks.line.atoms import Atom

_MOST_PLACES = 12
_MOST_ANCHORS = 40
_UNLIMITED = 1000


class Anchor(NamedTuple):
    """The atoms from `first` to before `stop` match the line from `start` to before `end`."""

    first: int
    stop: int
    start: int
    end: int


def anchors(atoms: Sequence[Atom], line: str) -> list[Anchor]:
    """The chain of them, in order, that keeps most and adds least."""
    weight = [
        0,
        *accumulate([each.weight + prices.ASSIGNMENT * (each.text == "=") for each in atoms]),
    ]
    reach = [0, *accumulate([_reach(each) for each in atoms])]
    offset = [0, *accumulate([len(each.text or "") for each in atoms])]
    found = sorted(_stretches(atoms, line), key=lambda a: weight[a.first] - weight[a.stop])
    chains: list[tuple[float, list[Anchor]]] = []
    for anchor in sorted(found[:_MOST_ANCHORS], key=lambda each: (each.stop, each.end)):
        best: tuple[float, list[Anchor], Anchor]
        best = weight[anchor.stop] - weight[anchor.first], [], anchor
        for score, chain in chains:
            last = chain[-1]
            if last.stop >= anchor.stop or last.end >= anchor.end:
                continue
            # Neighbours often share a blank or a comma.
            first, start = anchor.first, anchor.start
            while first < anchor.stop and (first < last.stop or start < last.end):
                first, start = first + 1, start + offset[first + 1] - offset[first]
            room = reach[first] - reach[last.stop]
            extra = start - last.end - offset[first] + offset[last.stop] - room
            # Text that is added costs less and less, and edits in two places more than one.
            cost = prices.BETWEEN_CHARACTER * (start - last.end)
            cost += prices.BETWEEN_ADDED * max(extra, 0) ** 0.5 + prices.BETWEEN_PLACE * (not room)
            score += weight[anchor.stop] - weight[first] - cost
            if score > best[0] and first < anchor.stop:
                best = score, chain, Anchor(first, anchor.stop, start, anchor.end)
        chains.append((best[0], [*best[1], best[2]]))
    return max(chains, key=lambda chain: chain[0])[1] if chains else []


def _reach(atom: Atom) -> int:
    """Roughly how much text an expression may take."""
    if not atom.regex:
        return 0
    return _UNLIMITED if atom.regex in (".*", ".+") else 30 if "." in atom.regex else 12


def _stretches(atoms: Sequence[Atom], line: str) -> Iterator[Anchor]:
    covered: set[tuple[int, int]] = set()
    for index, atom in enumerate(atoms):
        if not atom.text or (atom.sort in ("mark", "blank") and atom.text != "="):
            continue
        at, places = line.find(atom.text), 0
        while at >= 0 and places < _MOST_PLACES:
            if (index, at) not in covered and stands_at(atoms, index, line, at):
                places += 1
                first, start = stop, end = index, at
                while stop < len(atoms) and stands_at(atoms, stop, line, end):
                    covered.add((stop, end))
                    stop, end = stop + 1, end + len(atoms[stop].text or "")
                while first and (text := atoms[first - 1].text) and start >= len(text):
                    if not stands_at(atoms, first - 1, line, start - len(text)):
                        break
                    first, start = first - 1, start - len(text)
                yield Anchor(first, stop, start, end)
            at = line.find(atom.text, at + 1)


def stands_at(atoms: Sequence[Atom], index: int, line: str, at: int) -> bool:
    """A word is found inside another only where an expression or a variable adjoins it."""
    text = atoms[index].text
    if text is None or not line.startswith(text, at):
        return False
    if atoms[index].sort in ("mark", "blank"):
        return True
    end = at + len(text)
    for beside, inner, outer in (
        (index - 1, text[:1], line[at - 1 : at]),
        (index + 1, text[-1:], line[end : end + 1]),
    ):
        if outer.isalnum() and inner.isalnum() and _is_closed(atoms, index, beside):
            # A letter or two turn up in any hexadecimal number.
            is_short = len(text) < 3 and atoms[index].is_literal
            is_alone = is_short and 0 <= beside < len(atoms) and atoms[beside].sort != "word"
            if is_alone or inner.isdigit() == outer.isdigit():
                return False
    return True


def _is_closed(atoms: Sequence[Atom], index: int, beside: int) -> bool:
    if not 0 <= beside < len(atoms):
        return not atoms[index].is_literal or len(atoms[index].written) < 4
    return atoms[beside].is_literal and (atoms[index].is_literal or atoms[beside].sort != "word")

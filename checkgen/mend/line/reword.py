"""Change only the words of a pattern that differ from a line of output."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from checkgen.filecheck.numbers import Numeric, Values
from checkgen.mend.line import edges
from checkgen.mend.line.atoms import TOKEN, WORD, Atom, literal, resemblance, variants
from checkgen.mend.line.route import Move, route
from checkgen.mend.line.spelling import Spelling, without_stray_syntax

_NEAR_THE_END = 6
_LONG = 30

Swap = tuple[str, str]
"""Some text of a check, and the text of the output that stands in its place."""


class Difference(NamedTuple):
    """A stretch of atoms that gives way to other text."""

    atoms: tuple[Atom, ...]
    text: str
    size: float
    respelled: str = ""
    """The atom's new spelling, if it stays but for one word of its expression."""

    @property
    def swap(self) -> Swap:
        return "".join(each.written for each in self.atoms).strip(), self.text.strip()


class Rewording(NamedTuple):
    parts: tuple[Atom | Difference, ...]
    kept: float
    """The weight of the atoms that stay."""
    differences: tuple[Difference, ...]

    def pattern(self, spelling: Spelling | None, values: Values, line: int) -> str:
        """There is no `spelling` for a `{LITERAL}` check."""
        written = "".join(
            part.written if isinstance(part, Atom) else _spelled(part, spelling, values, line)
            for part in self.parts
        )
        return without_stray_syntax(written) if spelling else written


@lru_cache(1 << 13)
def reword(atoms: tuple[Atom, ...], line: str, whole: bool, least: float) -> Rewording | None:
    """`whole` and `least` are as for `route`."""
    moves = route(atoms, line, whole, least) if atoms else None
    if not moves:
        return None
    parts: list[Atom | Difference] = []
    first, end = moves[0].start, moves[-1].end
    for stays, group in groupby(moves, lambda move: move.action in ("keep", "vary")):
        stretch = list(group)
        if stays:
            parts += (_kept(atoms[each.atom], each, line) for each in stretch)
            continue
        gone = tuple(atoms[each.atom] for each in stretch if each.action != "add")
        start, stop = stretch[0].start, stretch[-1].end
        size = _size(gone, line[start:stop], line)
        if not parts and start < stop:
            first = start = edges.start_of_word(line, start, stop)
        parts.append(Difference(gone, line[start:stop], size))
    differences = tuple(each for each in parts if isinstance(each, Difference))
    kept = sum(each.weight for each in parts if isinstance(each, Atom))
    if len(parts) > 1 and isinstance(parts[0], Atom) and isinstance(parts[1], Difference):
        # What stays of the first word may be a letter that happens to recur.
        stop = first + len(parts[0].written) + len(parts[1].text)
        wider = edges.start_of_word(line, first, stop) if parts[0].is_literal else first
        parts.insert(0, Difference((), line[wider:first], 0))
    if differences and not atoms[-1].is_open:
        further = _further_end(atoms, parts, differences, line, first, end)
        if isinstance(last := parts[-1], Difference) and not last.respelled:
            parts[-1] = last._replace(text=last.text + line[end:further])
        elif further > end:
            parts.append(Difference((), line[end:further], 0))
    return Rewording(tuple(parts), kept, differences)


def respell(atoms: tuple[Atom, ...], word: str) -> Rewording:
    """A check of one word takes another spelling of it. The letters that they share stay."""
    [old] = atoms
    difference = Difference(atoms, word, _size(atoms, word, ""))
    return Rewording((difference,), old.weight * resemblance(old.written, word), (difference,))


def restate(atoms: tuple[Atom, ...], line: str) -> Rewording | None:
    """A sentence gives way to another as a whole."""
    old, new = "".join(each.written for each in atoms), edges.message_in(line)
    if not (new and edges.is_sentence(old) and all(each.is_literal for each in atoms)):
        return None
    if old != edges.message_in(old):
        return None  # Its place and severity are words like any other.
    difference = Difference(atoms, new, _size(atoms, new, ""))
    return Rewording((difference,), 0, (difference,))


def _further_end(
    atoms: Sequence[Atom],
    parts: Sequence[Atom | Difference],
    differences: Sequence[Difference],
    line: str,
    start: int,
    end: int,
) -> int:
    if edges.is_prose(line) and any(isinstance(p, Difference) for p in parts[-_NEAR_THE_END:]):
        return len(line)
    if isinstance(last := parts[-1], Difference) and not last.respelled:
        lost_word = any(each.sort not in ("mark", "blank") for each in last.atoms)
        is_cut = not WORD.search(last.text) or last.text.endswith((",", ":", "="))
        if lost_word and is_cut and not last.text.endswith(last.atoms[-1].written):
            end = edges.end_of_next_word(line, end)
        elif last.text:
            end = edges.end_of_word(line, end)
    gone = [atom for each in differences for atom in each.atoms]
    dropped = [atom for each in differences if not each.text.strip() for atom in each.atoms]
    moved = edges.end_of_moved_word(line, end, dropped)
    changed = [*(e.text for e in differences), *(e.written for e in gone), line[end:moved]]
    return edges.end_of_brackets(line, start, moved, atoms, "".join(changed))


def _kept(atom: Atom, move: Move, line: str) -> Atom | Difference:
    for variant in variants(atom.regex) if move.action == "vary" else ():
        if found := variant.regex.fullmatch(line, move.start, move.end):
            head, _, tail = atom.written.rpartition(atom.regex)
            written = head + variant.before + found[1] + variant.after + tail
            old = (literal(variant.word, variant.word),)
            return Difference(old, found[1], _size(old, found[1], ""), written)
    return atom


def _size(gone: Sequence[Atom], text: str, line: str) -> float:
    """How much a difference speaks against the line. What is repeated counts for little."""
    old, new = {each.written: each for each in gone}, set(TOKEN.findall(text))
    lost = sum(
        each.weight * (0.4 if len(gone) > 4 and each.written in line else 1)
        if each.is_literal
        else max(each.weight, 8)
        for each in old.values()
    )
    gained = 0.5 * sum(literal(each, each).weight for each in new)
    alike = resemblance("".join(old), text) if lost and gained and len(gone) < 3 else 0
    size = (max(lost, gained) + 0.3 * min(lost, gained)) * (1 - 0.6 * alike)
    # One operand has changed, however long it is.
    return 4 + min(size, _LONG + (size - _LONG) / 2)


def _spelled(part: Difference, spelling: Spelling | None, values: Values, line: int) -> str:
    if part.respelled or not spelling:
        return part.respelled or part.text
    uses = [each.piece for each in part.atoms if each.sort == "use" and each.piece]
    is_number = len(part.atoms) == 1 and uses and uses[0].kind == "number"
    if is_number and (shifted := _shifted(uses[0].written, part.text, values, line)):
        return shifted
    return spelling.spell(part.text, values, len(uses) == len(part.atoms) > 0, not part.atoms)


def _shifted(written: str, text: str, values: Values, line: int) -> str:
    """`[[#BASE+1]]` with the offset that makes it match `text`."""
    now = Numeric.parse(written).evaluate(values, line)
    if not now or not re.fullmatch((numeric := Numeric(now.format, "", "")).regex, text):
        return ""
    found = re.fullmatch(r"(.*?)(?:( ?)([-+]) ?(\d+))?\]\]", written)
    assert found
    offset = int((found[3] or "") + (found[4] or "0")) + numeric.read(text).value - now.value
    gap, sign = found[2] or "", "-" if offset < 0 else "+"
    return found[1] + (f"{gap}{sign}{gap}{abs(offset)}" if offset else "") + "]]"

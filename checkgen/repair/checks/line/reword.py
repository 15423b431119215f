"""Change only the words of a pattern that differ from a line of output."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from checkgen.code.tokens import separators
from checkgen.filecheck.numbers import Numeric, Values
from checkgen.repair.checks import prices
from checkgen.repair.checks.line import edges
from checkgen.repair.checks.line.atoms import TOKEN, WORD, Atom, literal, resemblance, variants
from checkgen.repair.checks.line.route import Move, route
from checkgen.repair.checks.line.style import Style, finished
from checkgen.testfile.edits import Swap

_NEAR_THE_END = 6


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

    def pattern(self, style: Style | None, values: Values, line: int) -> str:
        """There is no `style` for a `{LITERAL}` check."""
        written = "".join(
            part.written if isinstance(part, Atom) else _spelled(part, style, values, line)
            for part in self.parts
        )
        return finished(written) if style else written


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
    gone = [atom for difference in differences for atom in difference.atoms]
    ends_otherwise = isinstance(last, Difference) and not last.respelled
    lost_last = ends_otherwise and any(
        atom.sort in ("word", "use") for atom in differences[-1].atoms
    )
    missing = separators("".join(atom.written for atom in atoms)) - separators(line[start:end])
    if lost_last or missing > 0:
        end = edges.end_of_operands(line, end, missing)
    changed = [*(difference.text for difference in differences), *(atom.written for atom in gone)]
    return edges.end_of_brackets(line, start, end, atoms, "".join(changed))


def _kept(atom: Atom, move: Move, line: str) -> Atom | Difference:
    for variant in variants(atom.regex) if move.action == "vary" else ():
        if word := variant.word_in(line[move.start : move.end]):
            head, _, tail = atom.written.rpartition(atom.regex)
            written = head + variant.before + word + variant.after + tail
            old = (literal(variant.word, variant.word),)
            return Difference(old, word, _size(old, word, ""), written)
    return atom


def _size(gone: Sequence[Atom], text: str, line: str) -> float:
    """How much a difference speaks against the line. What is repeated counts for little."""
    old, new = {each.written: each for each in gone}, set(TOKEN.findall(text))
    lost = sum(
        each.weight * (prices.REPEATED if len(gone) > 4 and each.written in line else 1)
        if each.is_literal
        else max(each.weight, prices.LOST_PATTERN)
        for each in old.values()
    )
    gained = prices.GAINED * sum(literal(each, each).weight for each in new)
    alike = resemblance("".join(old), text) if lost and gained and len(gone) < 3 else 0
    size = (max(lost, gained) + prices.ALSO_CHANGED * min(lost, gained)) * (
        1 - prices.ALIKE * alike
    )
    return prices.DIFFERENCE + min(size, (size + prices.LONG) / 2)


def _spelled(part: Difference, style: Style | None, values: Values, line: int) -> str:
    if part.respelled or not style:
        return part.respelled or part.text
    uses = [each.piece for each in part.atoms if each.sort == "use" and each.piece]
    is_number = len(part.atoms) == 1 and uses and uses[0].kind == "number"
    if is_number and (shifted := _shifted(uses[0].written, part.text, values, line)):
        return shifted
    return style.spell(part.text, values, len(uses) == len(part.atoms) > 0, not part.atoms)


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

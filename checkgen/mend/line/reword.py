"""Change only the words of a pattern that differ from a line of output."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from checkgen.filecheck.numbers import Numeric, Values
from checkgen.mend.line.atoms import TOKEN, WEIGHTS, Atom, sort_of, variants
from checkgen.mend.line.route import Move, resemblance, route
from checkgen.mend.line.spelling import Spelling

_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_WORD_END = re.compile(r"\w*(?:\.\w+)*")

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
        return "".join(
            part.written if isinstance(part, Atom) else _spelled(part, spelling, values, line)
            for part in self.parts
        )


@lru_cache(1 << 13)
def reword(
    atoms: tuple[Atom, ...], line: str, whole: bool, to_the_end: bool, least: float
) -> Rewording | None:
    """A pattern must cover the `whole` line, or should go `to_the_end` if its own end changes."""
    moves = route(atoms, line, whole, least) if atoms else None
    if not moves:
        return None
    parts: list[Atom | Difference] = []
    stretches = [list(each) for _, each in groupby(moves, lambda m: m.action in ("keep", "vary"))]
    for stretch in stretches:
        if stretch[0].action in ("keep", "vary"):
            parts += (_kept(atoms[each.atom], each, line) for each in stretch)
            continue
        gone = tuple(atoms[each.atom] for each in stretch if each.action != "add")
        start, end = stretch[0].start, stretch[-1].end
        core = line[start:end]
        if stretch is stretches[0] and not whole:
            start = _widened_start(line, start, end)
        if stretch is stretches[-1] and not whole:
            end = (
                len(line.rstrip()) if to_the_end else _widened_end(line, moves[0].start, end, atoms)
            )
        parts.append(Difference(gone, line[start:end], _size(gone, core)))
    kept = sum(WEIGHTS[each.sort] for each in parts if isinstance(each, Atom))
    return Rewording(tuple(parts), kept, tuple(p for p in parts if isinstance(p, Difference)))


def _kept(atom: Atom, move: Move, line: str) -> Atom | Difference:
    for variant in variants(atom.regex) if move.action == "vary" else ():
        if found := variant.regex.fullmatch(line, move.start, move.end):
            head, _, tail = atom.written.rpartition(atom.regex)
            written = head + variant.before + found[1] + variant.after + tail
            old = (Atom("word", variant.word, variant.word),)
            return Difference(old, found[1], _size(old, found[1]), written)
    return atom


def _widened_start(line: str, start: int, end: int) -> int:
    """A pattern does not begin in the middle of a word."""
    while start < end and start and (line[start - 1].isalnum() or line[start - 1] in "_.%@$"):
        start -= 1
    return start


def _widened_end(line: str, start: int, end: int, atoms: Sequence[Atom]) -> int:
    """Nor does it end in one, or inside brackets if it closed its own."""
    if line[end - 1 : end].isalnum() or line[end - 1 : end] in "_.":
        end += len((_WORD_END.match(line, end) or [""])[0])
    old = "".join(each.written for each in atoms if each.is_literal)
    for opener, closer in _CLOSERS.items():
        allowed = old.count(opener) - old.count(closer)
        while line.count(opener, start, end) - line.count(closer, start, end) > allowed:
            if closer not in line[end:]:
                break
            end = line.index(closer, end) + 1
    return end


def _size(gone: Sequence[Atom], text: str) -> float:
    """How much a difference speaks against the line. What it repeats counts once."""
    old, new = {each.written: each for each in gone}, set(TOKEN.findall(text))
    lost = sum(max(WEIGHTS[each.sort], 8 * (not each.is_literal)) for each in old.values())
    gained = 0.5 * sum(WEIGHTS[sort_of(each)] for each in new)
    alike = resemblance("".join(old), text) if lost and gained and len(gone) < 3 else 0
    return 2 + (max(lost, gained) + 0.3 * min(lost, gained)) * (1 - 0.6 * alike)


def _spelled(part: Difference, spelling: Spelling | None, values: Values, line: int) -> str:
    if part.respelled or not spelling:
        return part.respelled or part.text
    uses = [each.piece for each in part.atoms if each.sort == "use" and each.piece]
    if len(part.atoms) == 1 and uses and uses[0].kind == "number":
        if shifted := _shifted(uses[0].written, part.text, values, line):
            return shifted
    return spelling.spell(part.text, values, not part.atoms, bool(uses))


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

"""Which line of the new checks continues which of the old ones."""

import re
from collections.abc import Callable, Hashable
from operator import attrgetter

from checkgen.align import Keys, Pair, align
from checkgen.review.edits import declared, untyped
from checkgen.review.renaming import Asserted
from checkgen.review.statements import PHYSICAL, Statement

_Likeness = Callable[[Statement], Hashable]

_STEM = re.compile(r"[A-Za-z]+(?:_[A-Za-z]+)?")
_NUMBERS = re.compile(r"(?<!\w)[-\d. ]+")


def line_up(old: Asserted, new: Asserted) -> tuple[list[Pair], list[tuple[Statement, Statement]]]:
    """Pair the lines that are most alike first, and less alike ones in the gaps between them.

    Also gives the lines that compute the same value in another place.
    """
    shape: _Likeness = loose_shape if new.language == "ptx" else attrgetter("shape")
    if list(map(_exact_shape, old.statements)) == list(map(_exact_shape, new.statements)):
        return [(index, index) for index in range(len(old.statements))], []
    loose = (
        (_words, _first_words) if new.language == "text" else (_stem_and_operands, _stem, _operands)
    )
    numbers: dict[Hashable, int] = {}
    old_values, new_values = (_values(body, shape, numbers) for body in (old, new))
    keys: list[Keys[int]] = [(old_values.__getitem__, new_values.__getitem__)]
    keys += [(_by_row(old, key), _by_row(new, key)) for key in (shape, *loose)]
    pairs = align(range(len(old_values)), range(len(new_values)), *keys)
    left = {old_values[i]: old.statements[i] for i, j in pairs if j is None and i is not None}
    arrived = ((new_values[j], new.statements[j]) for i, j in pairs if i is None and j is not None)
    return pairs, [(left[value], each) for value, each in arrived if value in left]


def _values(body: Asserted, shape: _Likeness, numbers: dict[Hashable, int]) -> list[int]:
    """A number for each line, equal for lines of one shape whose operands have equal sources."""
    values = []
    sources: dict[str, int] = {}
    for each in body.statements:
        operands = [sources.get(name, name) for name in each.names if name not in each.defines]
        values.append(numbers.setdefault((shape(each), *operands), len(numbers)))
        for name in each.defines:
            if name[0] != PHYSICAL:
                sources[name] = values[-1]
    return values


def _by_row(body: Asserted, key: _Likeness) -> Callable[[int], Hashable]:
    return lambda row: key(body.statements[row])


def _exact_shape(statement: Statement) -> str:
    return statement.shape.partition("<")[0] if statement.shape[:5] == ".reg " else statement.shape


def loose_shape(statement: Statement) -> str:
    """The shape, less what PTX changes without changing the operation."""
    opcode = statement.opcode
    return declared(statement) or statement.shape.replace(opcode, untyped(opcode), 1)


def _stem(statement: Statement) -> str:
    if statement.directive == "LABEL":
        return "LABEL"
    word = _STEM.search(statement.opcode or statement.shape)
    return declared(statement) or (word[0] if word else statement.shape)


def _stem_and_operands(statement: Statement) -> Hashable:
    return _stem(statement), statement.shape.partition(statement.opcode or " ")[2]


def _operands(statement: Statement) -> str:
    return statement.shape.replace(statement.opcode, "", 1)


def _words(statement: Statement) -> str:
    return _NUMBERS.sub("", statement.shape)


def _first_words(statement: Statement) -> str:
    return _words(statement)[:12]

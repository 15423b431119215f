"""Which line of the new checks continues which of the old ones."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from operator import attrgetter

from checkgen.align import Keys, Pair, align
from checkgen.review.lines.edits import declared, untyped
from checkgen.review.names.renaming import Asserted
from checkgen.review.names.statements import PHYSICAL, Statement

_Likeness = Callable[[Statement], Hashable]

_STEM = re.compile(r"[A-Za-z]+(?:_[A-Za-z]+)?")
_NUMBERS = re.compile(r"(?<!\w)[-\d. ]+")
NAMES_VALUES = ("ir", "mir")
"""In these, a line is known by the value that it computes."""


def line_up(old: Asserted, new: Asserted) -> tuple[list[Pair], list[tuple[int, int]]]:
    """Pair the lines that are most alike first, and less alike ones in the gaps between them.

    Also gives the lines that compute the same value in another place.
    """
    shape: _Likeness = loose_shape if new.language == "ptx" else attrgetter("shape")
    is_in_step = list(map(_exact_shape, old.statements)) == list(map(_exact_shape, new.statements))
    in_step: list[Pair] = [(index, index) for index in range(len(old.statements))]
    if is_in_step and new.language not in NAMES_VALUES:
        return in_step, []
    numbers: dict[Hashable, int] = {}
    values = [[_values(body, shape, numbers) for body in (old, new)]]
    if is_in_step and (
        values[0][0] == values[0][1] or sorted(values[0][0]) != sorted(values[0][1])
    ):
        return in_step, []
    if (
        new.language in NAMES_VALUES
    ):  # A new flag or spelling changes one line, not all that follow.
        values.append([_values(body, _opcode_or_shape, numbers) for body in (old, new)])
    loose = (
        (_words, _first_words) if new.language == "text" else (_stem_and_operands, _stem, _operands)
    )
    # A line that has its like elsewhere must not be set against another.
    twins = _twins(values) if new.language in NAMES_VALUES else ({}, {})
    keys: list[Keys[int]] = [(was.__getitem__, now.__getitem__) for was, now in values[:1]]
    keys += [(_by_row(old, key, twins[0]), _by_row(new, key, twins[1])) for key in (shape, *loose)]
    pairs = align(range(len(old.statements)), range(len(new.statements)), *keys)
    old_values, new_values = (
        [t.get(r, v) for r, v in enumerate(side)] for t, side in zip(twins, values[0], strict=True)
    )
    left = {old_values[i]: i for i, j in pairs if j is None and i is not None}
    arrived = [j for i, j in pairs if i is None and j is not None]
    return pairs, [(left.pop(new_values[j]), j) for j in arrived if new_values[j] in left]


def _twins(values: Sequence[Sequence[list[int]]]) -> tuple[dict[int, int], dict[int, int]]:
    """For each version, the rows whose value both have exactly once, with that value."""
    old: dict[int, int] = {}
    new: dict[int, int] = {}
    for before, after in values:
        was, now = Counter(before), Counter(after)
        rows = {value: row for row, value in enumerate(after) if row not in new}
        for row, value in enumerate(before):
            if was[value] == now[value] == 1 and row not in old and value in rows:
                old[row] = new[rows[value]] = value
    return old, new


def _values(body: Asserted, shape: _Likeness, numbers: dict[Hashable, int]) -> list[int]:
    """A number for each line, equal for lines of one shape whose operands have equal sources."""
    values = []
    # What a `phi` takes from further down has no number yet, and its name means nothing.
    sources: dict[str, Hashable] = dict.fromkeys(
        body.defined if body.language in NAMES_VALUES else ()
    )
    for statement in body.statements:
        operands = [
            sources.get(name, name) for name in statement.names if name not in statement.defines
        ]
        values.append(numbers.setdefault((shape(statement), *operands), len(numbers)))
        for index, name in enumerate(statement.defines):
            if name[0] != PHYSICAL:
                sources[name] = index if statement.directive == "LABEL" else (values[-1], index)
    return values


def _opcode_or_shape(statement: Statement) -> str:
    has_operands = len(statement.names) > len(statement.defines)
    return statement.opcode if statement.opcode and has_operands else statement.shape


def _by_row(body: Asserted, key: _Likeness, twins: Mapping[int, int]) -> Callable[[int], Hashable]:
    return lambda row: twins[row] if row in twins else key(body.statements[row])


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

"""A reworded check stays on the same instruction or statement.

The old output is not known, so a change to what tells one line from another needs evidence.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checkgen.code.effects import effect_in
from checkgen.code.tokens import Token, opcode_at, opcode_of, text_of, tokens_in
from checkgen.review.flags import Flag
from checkgen.testfile.edits import Swap
from checkgen.verify.placement import Revision

_SIZES = ("align", "dereferenceable", "dereferenceable_or_null", "range", "initializes")
"""The numbers after these describe an operand, and are none."""
_FEWEST_WORDS = 4
"""So many plain words make a message."""


class Doubt(NamedTuple):
    flag: Flag
    settled_by: frozenset[Swap] = frozenset()
    """If each of these was made in another check too, it is the compiler's doing."""


def loses_effect(old: Sequence[Token], line: str) -> bool:
    """Whether a check of a call or a store would be on a line that is none."""
    effect = effect_in(old)
    if not effect:
        return False
    printed = tokens_in(line)
    return effect != effect_in(printed) and all(t.text != opcode_of(old) for t in printed)


def other_subject(revision: Revision) -> Doubt | None:
    old, new = revision.old, revision.new
    was, now = opcode_of(old), opcode_of(new)
    gone = {token for token in _values(old) - _values(new) if not _is_mangled_anew(token, new)}
    chains = sum(map(revision.is_chained, (-1, 1)))
    swaps = frozenset(swaps_of(revision))
    if not swaps or chains == 2:
        return None
    if _is_message(old):
        is_kept = 2 * sum(word in new for word in _words(old)) >= len(_words(old))
        return None if is_kept else Doubt(Flag("lost-checks", "other-message"))
    if _has_other_opcode(revision):
        # A word may be a type, which tells nothing, unless only the opcode's ending changed.
        is_respelled = now.startswith(was) or was.startswith(f"{now}.")
        is_all_kept = is_respelled and len(old) > 1 and old[1:] == new[1:]
        places = _operand_sorts(old)
        has_same_operands = (is_all_kept or places) and places == _operand_sorts(new) and not gone
        if has_same_operands and (not _is_printed(was, revision) or _is_alone(revision)):
            return None
        return Doubt(Flag("lost-checks", "other-opcode", old=(was,), new=(now,)), swaps)
    # A symbol that is still there has not been renamed.
    if any(token.text[0] == "@" and _is_printed(token.text, revision) for token in gone):
        return Doubt(_other_instance(revision))
    if effect_in(old) or effect_in(revision.printed):
        # If its line is gone, another call or store is near, and may well be alone.
        replaced = [token for difference in revision.differences for token in difference.old]
        is_named = any(token.sort in ("name", "use") for token in old)
        is_same = not gone and all(token.sort != "regex" for token in replaced)
        return (
            None
            if is_same and (is_named or not replaced)
            else Doubt(_other_instance(revision), swaps)
        )
    if gone and not (chains or _is_alone(revision)):
        return Doubt(_other_instance(revision), swaps)
    return None


def swaps_of(revision: Revision) -> Iterator[Swap]:
    opcode = opcode_of(revision.old)
    return ((f"{opcode}: {text_of(old)}", text_of(new)) for _, old, new in revision.differences)


def _other_instance(revision: Revision) -> Flag:
    changes = [difference for difference in revision.differences if difference.old]
    _, old, new = max(changes, key=lambda change: any(token.is_value for token in change.old))
    opcode = opcode_of(revision.old)
    return Flag("lost-checks", "other-instance", opcode, (text_of(old),), (text_of(new),))


def _has_other_opcode(revision: Revision) -> bool:
    was = opcode_of(revision.old)
    if not was or any(token.text == was for token in revision.new):
        return False
    before, _ = revision.left_out
    return opcode_at(tokens_in(before)) is None


def _operand_sorts(tokens: Sequence[Token]) -> list[str]:
    return [token.sort for token in tokens if token.sort not in ("word", "mark")]


def _is_alone(revision: Revision) -> bool:
    """Whether no other line between its neighbours has its opcode and all that the check keeps."""
    opcode, rows = opcode_of(revision.printed), revision.placement.output.rows
    kept = [
        token.text for token in revision.old if token in revision.printed and token.sort != "mark"
    ]
    if not (kept or opcode_of(revision.new)):
        return False
    others = (rows[row] for row in revision.room if row != revision.row)
    alike = (line for line in others if opcode in line and all(text in line for text in kept))
    return not any(opcode_of(tokens_in(line)) == opcode for line in alike)


def _is_printed(text: str, revision: Revision) -> bool:
    """As a whole token, or as the start of one if a pattern follows."""
    literal, *rest = re.split(r"\{\{|\[\[", text, maxsplit=1)
    whole = rf"(?<![\w.]){re.escape(literal)}" + ("" if rest else r"(?![\w.])")
    return bool(literal[1:] and re.search(whole, revision.placement.output.text))


def _is_mangled_anew(token: Token, new: Sequence[Token]) -> bool:
    """An overloaded intrinsic names its types."""
    return token.text.startswith("@llvm.") and any(t.text.startswith(f"{token.text}.") for t in new)


def _words(tokens: Sequence[Token]) -> list[Token]:
    return [token for token in tokens if token.text.isalpha() and token.text.islower()]


def _is_message(tokens: Sequence[Token]) -> bool:
    is_code = effect_in(tokens) or any(t.text[0] in "%@=" or t.sort == "use" for t in tokens[1:])
    return len(_words(tokens)) >= _FEWEST_WORDS and not is_code


def _values(tokens: Sequence[Token]) -> set[Token]:
    found, is_size = set(), False
    for token in tokens:
        if token.sort == "word":
            is_size = token.text in _SIZES
        elif token.is_value and not (is_size and token.sort == "number"):
            found.add(token)
    return found

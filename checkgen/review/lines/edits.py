"""Find how one line became another, so that equal edits get equal rewrites."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from checkgen.align import common_ends, matches
from checkgen.code.instruction import HOLE
from checkgen.filecheck.pattern import MASKED_REGEX, Pattern
from checkgen.review.lines import general
from checkgen.review.names.statements import FIXED, PHYSICAL, Statement
from checkgen.review.results import Row
from checkgen.review.rewrites import OTHER, Rewrite

_TOKEN = re.compile(rf"{general.ATOM}| |[\w.$]+|{MASKED_REGEX}|(?<![\w\n])-[\w.$]+|.", re.S)
_PTX_TYPES = re.compile(r"(?:\.(?:v\d|[bsuf]\d+))+$")
_DECLARATION = re.compile(r"(\.reg \.\w+ %[a-z]+)<\d+>;")
_FIRST_WORD = re.compile(r"[.\w]*")
_APART = re.compile(r"[A-Za-z][ ,]|\n")
_MOST_EDITS = 3
LONGEST_REWRITE = 48
_LONGEST_LINE = 1000
_LONGEST_EDIT = 100


def declared(statement: Statement) -> str:
    """The type and class in PTX's `.reg .b32 %r<9>;`, whose count only follows the numbering."""
    found = statement.text.startswith(".reg") and _DECLARATION.fullmatch(statement.text)
    return found[1] if found else ""


def outline(shape: str) -> str:
    return shape.replace(HOLE, "_")


def directive_name(directive: str) -> str:
    return f"CHECK-{directive}".replace("-{", "{").rstrip("-")


def directive_rewrite(old: str, new: str) -> Rewrite:
    return Rewrite("directive", (directive_name(old),), (directive_name(new),))


def stretch_rewrite(
    old: Sequence[Statement], new: Sequence[Statement], renamed: Mapping[str, str], has_types: bool
) -> Rewrite | None:
    """For neighbouring lines that went and came; None if it would be too long.

    Letters stand for the names, so two rewrites are equal only if the values flow alike.
    """
    if len(old) + len(new) > LONGEST_REWRITE:
        return None
    letters: dict[str, str] = {}

    def lettered(statement: Statement, is_old: bool) -> str:
        names = [
            renamed.get(n, n if n[0] in PHYSICAL + FIXED else f"-{n}") if is_old else n
            for n in statement.names
        ]
        text = statement.respelled(
            spelling if name[0] == FIXED else letters.setdefault(name, general.letter(len(letters)))
            for name, spelling in zip(names, statement.spellings, strict=True)
        )
        return with_directive(statement, text, explicit=not text)

    before, after = (
        [lettered(statement, side is old) for statement in side] for side in (old, new)
    )
    if any(len(text) > _LONGEST_LINE for text in (*before, *after)):
        return None
    return general.rewrite(before, after, has_types)


def is_same_operation(old: Statement, new: Statement) -> bool:
    """Whether two lines can differ only in their operands and in the spelling of a type."""
    return len(old.names) == len(new.names) and (
        (untyped(old.opcode) == untyped(new.opcode) and len(old.shape) == len(new.shape))
        or not old.opcode
    )


def lone_row(text: str, is_old: bool, rewrite: Rewrite | None) -> Row:
    old, new = (text, None) if is_old else (None, text)
    return Row(old, new, (rewrite or OTHER,), unique=not rewrite)


def with_directive(statement: Statement, text: str, explicit: bool = False) -> str:
    if explicit or statement.directive not in ("", "NEXT", "LABEL"):
        return f"{directive_name(statement.directive)}: {text}".rstrip()
    return text


@lru_cache(maxsize=1 << 14)
def shape_rewrites(
    old: str, new: str, old_opcode: str, new_opcode: str, has_types: bool = False
) -> tuple[Rewrite, ...]:
    """Those that turn one shape into another; none if they are too long to tell."""
    found = []
    head = _PTX_TYPES.sub("", new_opcode) or _FIRST_WORD.findall(new)[0]
    if old_opcode != new_opcode and old_opcode and new_opcode:
        retyped = old.replace(old_opcode, new_opcode, 1)
        # Another operation with other operands is one edit, not two.
        if retyped == new or untyped(old_opcode) == untyped(new_opcode):
            found.append(Rewrite("opcode", (old_opcode,), (new_opcode,)))
            old = retyped
        else:
            whole = outline(old), outline(new)
            return _text_rewrites([whole], "", has_types)
    if old == new:
        return tuple(found)
    if not has_types:
        old, new = _differing_words(old, new)
    if max(len(old), len(new)) > _LONGEST_LINE * (4 if has_types else 1):
        return ()
    described = _text_rewrites(_differences(_tokens(old), _tokens(new)), head, has_types)
    return described and (*found, *described)


@lru_cache(maxsize=1 << 12)
def untyped(opcode: str) -> str:
    """A PTX opcode with `.32` for `.b32`, `.u32`, `.s32` or `.f32`."""
    return re.sub(r"\.[bsuf](?=\d+$)", ".", opcode)


def _text_rewrites(
    differences: Sequence[tuple[str, str]], head: str, has_types: bool
) -> tuple[Rewrite, ...]:
    found = []
    for removed, added in differences:
        removed, added = outline(removed).strip(), outline(added).strip()
        if removed and added == head:
            found.append(Rewrite("opcode", (removed,), (added,)))
            continue
        where = head
        if has_types and removed and added:
            (removed,), (added,) = general.generalised([removed], [added], has_types)
            where = "" if _stands_alone(removed, added) else head
        if max(len(removed), len(added)) > _LONGEST_EDIT:
            return ()
        old, new = ((text,) if text else () for text in (removed, added))
        found.append(Rewrite("text", old, new, where if old or new else ""))
    return tuple(dict.fromkeys(found))


def _tokens(shape: str) -> list[str]:
    return [shape[slice(*token.span())] for token in _TOKEN.finditer(Pattern.parse(shape).masked)]


def _differing_words(old: str, new: str) -> tuple[str, str]:
    """What lies between the words with which both shapes begin and end."""
    before, after = old.split(" "), new.split(" ")
    head, tail = common_ends(before, after)
    if any(Pattern.parse(shape).masked != shape for shape in (old, new)):
        head = tail = 0  # A regular expression may hold a space.
    middles = (words[max(head - 1, 0) : len(words) - max(tail - 1, 0)] for words in (before, after))
    old, new = map(" ".join, middles)
    return old, new


def _differences(old: list[str], new: list[str]) -> list[tuple[str, str]]:
    """The stretches that differ; one for all of them, unless each makes sense alone."""
    spans: list[list[int]] = []
    left = right = 0
    for i, j in [*matches(old, new), (len(old), len(new))]:
        if left < i or right < j:
            if spans and not _APART.search("".join(old[spans[-1][1] : left])):
                spans[-1][1], spans[-1][3] = i, j
            else:
                spans.append([left, i, right, j])
        left, right = i + 1, j + 1
    found = list(dict.fromkeys(("".join(old[a:b]), "".join(new[c:d])) for a, b, c, d in spans))
    if len(found) > _MOST_EDITS or (found[1:] and not all(_stands_alone(*span) for span in found)):
        return [
            ("".join(old[spans[0][0] : spans[-1][1]]), "".join(new[spans[0][2] : spans[-1][3]]))
        ]
    return found


def _stands_alone(removed: str, added: str) -> bool:
    """Not a bare number, a name or half of a bracket, which only their line explains."""
    return all(
        re.search("[A-Za-z]", text) and sum(map(text.count, "([{<")) == sum(map(text.count, ")]}>"))
        for text in (removed, added)
        if text
    )

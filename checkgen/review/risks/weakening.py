"""Checks that accept more than they did."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from checkgen.align import Pair
from checkgen.filecheck.pattern import Pattern
from checkgen.review.lines.renaming import Asserted
from checkgen.review.lines.statements import Statement
from checkgen.review.model import Flag
from checkgen.review.risks.finding import Finding
from checkgen.review.wording.edits import directive_name, outline
from checkgen.targets.atomics.flow import ends_block
from checkgen.words import counted, quote

_STRENGTH = {"NEXT": 2, "SAME": 2, "EMPTY": 2, "LABEL": 2, "": 1, "DAG": 0}
_GENERATED = re.compile(
    r"\{\{(?:\.\*#\+|\[-?0-9\]\+|\[sb\]|\[l\|q\]|\\\.\?LCPI.*|\[\^@\]\+| *\$|\^|(?:\\?[\[\]{}])+)\}\}"
)
"""What generated checks put in the place of a stack offset, a shuffle's operands and the like."""
_NAME_PATTERN = ("%", "!", "label ", "[a-zA-Z0-9_$")


def weaker_checks(
    old: Asserted, new: Asserted, pairs: Sequence[Pair], is_function: bool
) -> Iterator[Finding]:
    yield from _directives(old, new, pairs)
    yield from wildcards(old, new, pairs)
    if is_function:
        yield from _dropped_lines(old, new, pairs)


def _directives(old: Asserted, new: Asserted, pairs: Sequence[Pair]) -> Iterator[Finding]:
    found: dict[str, list[int]] = {}
    kept = {each.shape for each in new.statements if each.directive == "NOT"}
    # The first line of a block is a plain check, whichever line that is.
    plain = [sum(not each.directive for each in body.statements) for body in (old, new)]
    strict = [sum(each.directive == "NEXT" for each in body.statements) for body in (old, new)]
    looser = plain[1] > plain[0] and strict[1] < strict[0]
    for i, j in pairs:
        if i is None or (j is not None and old.statements[i] is new.statements[j]):
            continue
        before, after = old.statements[i], None if j is None else new.statements[j]
        if before.directive == "NOT" and before.shape not in kept:
            detail = f"{quote('CHECK-NOT: ' + outline(before.shape))} is gone"
            found.setdefault(detail, []).append(i)
        elif after and _is_weaker(before.directive, after.directive, looser):
            names = (quote(directive_name(each.directive)) for each in (before, after))
            found.setdefault(" became ".join(names), []).append(i)
    for detail, rows in found.items():
        yield Finding(Flag("weaker-checks", detail), rows, ())


def _is_weaker(before: str, after: str, has_more_gaps: bool) -> bool:
    counts = [int(each[6:15]) if each[6:].isdigit() else 1 for each in (before, after)]
    if counts[1] < counts[0]:
        return True
    weaker = _STRENGTH.get(after, 1) < _STRENGTH.get(before, 1)
    return weaker and (has_more_gaps or (before, after) != ("NEXT", ""))


def wildcards(old: Asserted, new: Asserted, pairs: Sequence[Pair]) -> Iterator[Finding]:
    """Regular expressions that stand where text was checked."""
    had, has = (_wildcards_by_row(body) for body in (old, new))
    if not has:
        return
    gained = Counter(e for each in has.values() for e in each)
    gained -= Counter(e for each in had.values() for e in each)
    found: dict[str, list[int]] = {}
    for _, group in groupby(pairs, key=lambda pair: None in pair or pair):
        stretch = list(group)
        replaced = [i for i, _ in stretch if i is not None]
        for j in (j for _, j in stretch if j is not None and j in has and replaced):
            own = Counter(has[j]) - Counter(had.get(replaced[0], ()) if len(stretch) == 1 else ())
            for wildcard in (each for each in own if each in gained):
                is_usual = _GENERATED.fullmatch(wildcard) or new.statements[j].text.count(
                    "{{.*}}(%rip)"
                )
                text = old.statements[replaced[0]].text
                if not is_usual or (len(stretch) == 1 and _may_match(new.statements[j].text, text)):
                    found.setdefault(wildcard, []).append(j)
    for wildcard, rows in found.items():
        detail = f"{quote(wildcard)} stands where text was checked"
        yield Finding(Flag("weaker-checks", detail), (), rows)


def _wildcards_by_row(body: Asserted) -> dict[int, list[str]]:
    """A variable for a name of IR is none, since the name means nothing."""
    found: dict[int, list[str]] = {}
    has_names = body.language in ("ir", "mir", "text")
    for row, each in enumerate(body.statements):
        text = each.text
        may_have = "{{" in text or "[[#" in text or (not has_names and "[[" in text)
        may_have = may_have or ":.*]]" in text or ":.+]]" in text or ":[0-9]+]]" in text
        if (
            not may_have
            or each.directive.endswith(("}", "NOT"))
            or (row == 0 and each.directive == "LABEL")
        ):
            continue
        pieces = Pattern.parse(text).pieces
        for index, piece in enumerate(pieces):
            lead = pieces[index - 1].written if index else ""
            is_name = (piece.definition or "").startswith(_NAME_PATTERN) or (
                has_names
                and (not each.opcode and not index or lead.endswith(("#", "@", "%", "!", "bb.")))
            )
            if piece.kind == "regex" or (piece.kind == "number" and not piece.name and not is_name):
                found.setdefault(row, []).append(piece.written)
            elif piece.definition is not None and not is_name:
                found.setdefault(row, []).append(f"[[_:{piece.definition}]]")
    return found


def _may_match(pattern: str, text: str) -> bool:
    """Whether the text has all that the pattern spells out, in that order."""
    position = 0
    for piece in Pattern.parse(pattern).pieces:
        if piece.kind == "text" and (position := text.find(piece.written, position)) < 0:
            return False
        position += len(piece.written) if piece.kind == "text" else 1
    return True


def _dropped_lines(old: Asserted, new: Asserted, pairs: Sequence[Pair]) -> Iterator[Finding]:
    """Lines that went where nothing says that the output went with them."""
    arrived = {new.statements[j].shape for i, j in pairs if i is None and j is not None}
    rows: list[int] = []
    last = -1
    for is_lone, group in groupby(pairs, key=lambda pair: None in pair):
        stretch = list(group)
        went = [i for i, _ in stretch if i is not None] if is_lone else []
        last = max([last, *(j for _, j in stretch if j is not None)])
        went = [
            i
            for i in went
            if _counts(old.statements[i], old) and old.statements[i].shape not in arrived
        ]
        is_replaced = any(j is not None for _, j in stretch)
        if went and not is_replaced and _is_open_after(new, last):
            rows += went
    if rows or new.lacks_labels_of(old):
        detail = (
            f"the checks skip {counted(len(rows), 'line')} that they had"
            if rows
            else "a block that is jumped to is no longer checked"
        )
        yield Finding(Flag("weaker-checks", detail), rows, ())


def _counts(statement: Statement, body: Asserted) -> bool:
    if body.language == "text" or not body.is_unbroken and not statement.opcode:
        return statement.directive in ("", "DAG") and not statement.text.endswith(":")
    return bool(statement.opcode)


def _is_open_after(body: Asserted, row: int) -> bool:
    """Whether the output may have more lines below this one than the checks have."""
    following = body.statements[row + 1] if row + 1 < len(body.statements) else None
    if following and following.directive.startswith(("NEXT", "EMPTY", "SAME")):
        return False
    above = (
        next((each for each in body.statements[row::-1][:4] if each.opcode), None)
        if row >= 0
        else None
    )
    if not above:
        return not following or bool(following.opcode) or not body.is_unbroken
    if following and following.opcode:
        return True
    return not (ends_block(above.opcode, above.text) or (body.may_not_return and not following))

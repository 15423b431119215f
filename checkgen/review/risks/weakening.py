"""Checks that accept more than they did."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby

from checkgen.align import Pair
from checkgen.filecheck.pattern import Pattern
from checkgen.review.model import Flag
from checkgen.review.names.renaming import Asserted
from checkgen.review.names.statements import Statement
from checkgen.review.risks.finding import Finding
from checkgen.review.wording.edits import directive_name, outline
from checkgen.targets.atomics.flow import ends_block
from checkgen.words import counted, quote

_STRENGTH = {"NEXT": 2, "SAME": 2, "EMPTY": 2, "LABEL": 2, "": 1, "DAG": 0}
_GENERATED = re.compile(
    r"\{\{(?:\.\*#\+|\[-?0-9\]\+|\[sb\]|\[l\|q\]|\\\.\?LCPI.*|\[\^@\]\+|(?:\\?[\[\]{}])+)\}\}"
)
"""What generated checks put in the place of a stack offset, a shuffle's operands and the like."""
_MATCHES_NOTHING = re.compile(r"\{\{[ ^$]*\}\}")
_MORE_THAN_NAMES = re.compile(r"\{\{|\[\[(?:#|\w+:[^%!])")
_ANYTHING = re.compile(r"[{:]\.[*+][}\]]")
_MOST_REPLACED = 16
_NAME_PATTERN = ("%", "!", "label ", "[a-zA-Z0-9_$")


def weaker_checks(
    old: Asserted, new: Asserted, pairs: Sequence[Pair], is_function: bool
) -> Iterator[Finding]:
    yield from _directives(old, new, pairs)
    yield from wildcards(old, new, pairs, is_function)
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


def wildcards(
    old: Asserted, new: Asserted, pairs: Sequence[Pair], is_function: bool = True
) -> Iterator[Finding]:
    """Regular expressions that stand where text was checked."""
    if not (has := _wildcards_by_row(new)):
        return
    had = _wildcards_by_row(old)
    gained = Counter(chain(*has.values())) - Counter(chain(*had.values()))
    found: dict[str, list[int]] = {}
    for _, group in groupby(pairs, key=lambda pair: None in pair or pair):
        stretch = list(group)
        replaced = [i for i, _ in stretch if i is not None][:_MOST_REPLACED]
        kept = Counter(chain(*(had.get(i, ()) for i in replaced)))
        for j in (j for _, j in stretch if j is not None and j in has and replaced):
            text = new.statements[j].text
            # One that takes the place of another is weaker only if it matches anything.
            has_more = len(has[j]) > max(len(had.get(i, ())) for i in replaced)
            fresh = (each for each in Counter(has[j]) - kept if each in gained)
            for wildcard in (each for each in fresh if has_more or _ANYTHING.search(each)):
                # What generators write is suspect only if the old line would still pass.
                is_usual = _GENERATED.fullmatch(wildcard) or f"{wildcard}(%rip)" in text
                may_match = (_may_match(text, old.statements[i].text) for i in replaced)
                if (is_function and not is_usual) or any(may_match):
                    found.setdefault(wildcard, []).append(j)
    for wildcard, rows in found.items():
        detail = f"{quote(wildcard)} stands where text was checked"
        yield Finding(Flag("weaker-checks", detail), (), rows)


def _wildcards_by_row(body: Asserted) -> dict[int, list[str]]:
    has_names = body.language in ("ir", "mir", "mlir", "text")
    return {
        row: found
        for row, each in enumerate(body.statements)
        if ("{{" in each.text or "[[" in each.text)
        and not each.directive.endswith(("}", "NOT", "LABEL"))
        and (not has_names or _MORE_THAN_NAMES.search(each.text))
        and (found := list(_wildcards_in(each, has_names)))
    }


def _wildcards_in(statement: Statement, has_names: bool) -> Iterator[str]:
    """A variable for a name of IR is none, since the name means nothing."""
    lead = ""
    for piece in Pattern.parse(statement.text).pieces:
        is_label = not (lead or statement.opcode)
        is_name = has_names and (is_label or lead.endswith(("#", "@", "%", "!", "^", "bb.")))
        is_name = is_name or (piece.definition or "").startswith(_NAME_PATTERN)
        if piece.kind == "regex" and not _MATCHES_NOTHING.fullmatch(piece.written):
            yield piece.written
        elif piece.definition is not None and not is_name:
            yield f"[[_:{piece.definition}]]"
        elif piece.kind == "number" and not (piece.name or is_name):
            yield piece.written
        lead = piece.written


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
    for _, group in groupby(pairs, key=lambda pair: None in pair):
        stretch = list(group)
        if kept := [j for _, j in stretch if j is not None]:
            last = kept[-1]
        elif _is_open_after(new, last):
            went = (
                i for i, _ in stretch if i is not None and _asserts_code(old.statements[i], old)
            )
            rows += [i for i in went if old.statements[i].shape not in arrived]
    if rows:
        detail = f"the checks skip {counted(len(rows), 'line')} that they had"
        yield Finding(Flag("weaker-checks", detail), rows, ())
    elif new.lacks_labels_of(old):
        yield Finding(Flag("weaker-checks", "a block that is jumped to is not checked"), (), ())


def _asserts_code(statement: Statement, body: Asserted) -> bool:
    """Generated checks lose comments and directives all the time, and hand-written ones do not."""
    is_loose = body.language == "text" or not body.is_unbroken
    is_plain = statement.directive in ("", "DAG") and not statement.text.endswith(":")
    return bool(statement.opcode) or (is_loose and is_plain)


def _is_open_after(body: Asserted, row: int) -> bool:
    """Whether the output may have instructions below this row that the checks do not have."""
    following = body.statements[row + 1] if row + 1 < len(body.statements) else None
    if following and following.directive.startswith(("NEXT", "EMPTY", "SAME")):
        return False
    if following and following.opcode:
        return True
    # Directives may follow a return.
    above = [each for each in body.statements[max(row - 3, 0) : row + 1] if each.opcode]
    if not above:
        return not following or not body.is_unbroken or body.language == "ir"
    is_closed = ends_block(above[-1].opcode, above[-1].text)
    return not (is_closed or (body.may_not_return and not following))

"""Checks that accept more than they did."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, groupby

from checkgen.align import Pair
from checkgen.code.tokens import differences, text_of, tokens_of
from checkgen.code.triples import CONTROL
from checkgen.filecheck.pattern import Pattern
from checkgen.review.flags import Flag
from checkgen.review.lines.edits import directive_name, outline
from checkgen.review.names.renaming import Asserted
from checkgen.review.names.statements import Statement
from checkgen.review.risks.finding import Finding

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
    found: dict[Flag, list[int]] = {}
    kept = {statement.shape for statement in new.statements if statement.directive == "NOT"}
    # The first line of a block is a plain check, whichever line that is.
    plain = [sum(not statement.directive for statement in body.statements) for body in (old, new)]
    strict = [
        sum(statement.directive == "NEXT" for statement in body.statements) for body in (old, new)
    ]
    looser = plain[1] > plain[0] and strict[1] < strict[0]
    for i, j in pairs:
        if i is None or (j is not None and old.statements[i] is new.statements[j]):
            continue
        before, after = old.statements[i], None if j is None else new.statements[j]
        if before.directive == "NOT" and before.shape not in kept:
            if _follows_the_others(before, old, new, pairs):
                continue
            flag = Flag("weaker-checks", "not-removed", outline(before.shape))
            found.setdefault(flag, []).append(i)
        elif after and _is_weaker(before.directive, after.directive, looser):
            was, now = directive_name(before.directive), directive_name(after.directive)
            found.setdefault(Flag("weaker-checks", "replaced", old=(was,), new=(now,)), []).append(
                i
            )
    for flag, rows in found.items():
        yield Finding(flag, rows, ())


def _follows_the_others(
    ban: Statement, old: Asserted, new: Asserted, pairs: Sequence[Pair]
) -> bool:
    """Whether a `-NOT` is still there, with words respelled as in the checks around it."""
    both = [
        (old.statements[i], new.statements[j]) for i, j in pairs if i is not None and j is not None
    ]
    made = {swap for was, now in both if was.directive != "NOT" for swap in _swaps(was, now)}
    bans = (statement for statement in new.statements if statement.directive == "NOT")
    return any(all(map(all, swaps)) and swaps <= made for swaps in map(partial(_swaps, ban), bans))


def _swaps(old: Statement, new: Statement) -> set[tuple[str, str]]:
    if old.text == new.text:
        return set()
    before, after = (tokens_of(Pattern.parse(side.text)) for side in (old, new))
    return {(text_of(was), text_of(now)) for _, was, now in differences(before, after)}


def _is_weaker(before: str, after: str, has_more_gaps: bool) -> bool:
    counts = [int(side[6:15]) if side[6:].isdigit() else 1 for side in (before, after)]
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
            fresh = (added for added in Counter(has[j]) - kept if added in gained)
            for wildcard in (added for added in fresh if has_more or _ANYTHING.search(added)):
                # What generators write is suspect only if the old line would still pass.
                is_usual = _GENERATED.fullmatch(wildcard) or f"{wildcard}(%rip)" in text
                may_match = (Pattern.parse(text).fits(old.statements[i].text) for i in replaced)
                if (is_function and not is_usual) or any(may_match):
                    found.setdefault(wildcard, []).append(j)
    for wildcard, rows in found.items():
        yield Finding(Flag("weaker-checks", "wildcard", wildcard), (), rows)


def _wildcards_by_row(body: Asserted) -> dict[int, list[str]]:
    has_names = body.language in ("ir", "mir", "mlir", "text")
    return {
        row: found
        for row, statement in enumerate(body.statements)
        if ("{{" in statement.text or "[[" in statement.text)
        and not statement.directive.endswith(("}", "NOT", "LABEL"))
        and (not has_names or _MORE_THAN_NAMES.search(statement.text))
        and (found := list(_wildcards_in(statement, has_names)))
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
        yield Finding(Flag("weaker-checks", "skipped-lines", after=len(rows)), rows, ())
    elif new.lacks_labels_of(old):
        yield Finding(Flag("weaker-checks", "unchecked-block"), (), ())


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
    above = [
        statement for statement in body.statements[max(row - 3, 0) : row + 1] if statement.opcode
    ]
    if not above:
        return not following or not body.is_unbroken or body.language == "ir"
    is_closed = CONTROL.ends_block(above[-1].instruction)
    return not (is_closed or (body.may_not_return and not following))

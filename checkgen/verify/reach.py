"""A check covers whole tokens and the operands that it covered, and says no less of them."""

import re
from collections.abc import Iterator, Sequence

from checkgen.code.instruction import parse_line
from checkgen.code.tokens import Token, separators, text_of
from checkgen.review.flags import Flag
from checkgen.verify.placement import Revision

_JOINED_BEFORE = re.compile(r"\w[-.]?$")
_JOINED_AFTER = re.compile(r"[-.]?\w")
_GOES_ON = re.compile(r" *[\w:%@(\[<]")
_NEXT_OPERAND = re.compile(r", *(?!!|align\b)\S")


def lost_reach(revision: Revision) -> Iterator[Flag]:
    old, new = revision.old, revision.new
    before, after = revision.left_out
    after = parse_line(f"x{after}").code[1:]
    if not (old and new):
        yield Flag("weaker-checks", "cut-operand", text_of(old))
        return
    if _is_word(new[0]) and _JOINED_BEFORE.search(before) and old[0].text[:2] != new[0].text[:2]:
        yield Flag("weaker-checks", "cut-token", new[0].text)
    is_open = _is_word(new[-1]) and old[-1].text[-2:] != new[-1].text[-2:]
    if is_open and _JOINED_AFTER.match(after):
        yield Flag("weaker-checks", "cut-token", new[-1].text)
    elif _lacks_operand(old, new, after):
        yield Flag("weaker-checks", "cut-operand", old[-1].text)
    for start, gone, come in revision.differences:
        is_cut_short = start + len(gone) == len(old) and not come and _GOES_ON.match(after)
        if is_cut_short and any(map(_is_word, gone)):
            yield Flag("weaker-checks", "cut-operand", text_of(gone))
        is_beyond = start == len(old) and not gone
        if is_beyond and (annotation := next((t for t in come if _is_annotation(t)), None)):
            yield Flag("weaker-checks", "widened", annotation.text)
    yield from _says_less(revision)


def _lacks_operand(old: Sequence[Token], new: Sequence[Token], after: str) -> bool:
    """Whether the line goes on with a further operand, or with the brackets of the last one."""
    if separators(text_of(new)) < separators(text_of(old)) and _NEXT_OPERAND.match(after):
        return True
    is_other_word = new[-1].sort == "word" and new[-1] != old[-1]
    return is_other_word and old[-1].sort != "name" and after.lstrip().startswith("(")


def _says_less(revision: Revision) -> Iterator[Flag]:
    for _, gone, come in revision.differences:
        lost = [token for token in gone if token not in revision.new]
        uses, new_uses = ([t for t in side if t.sort == "use"] for side in (lost, come))
        literals = [token for token in come if token.sort in ("name", "number", "word")]
        if len(uses) > len(new_uses) and literals:
            yield Flag("weaker-checks", "less-said", old=(uses[0].text,), new=(text_of(come),))
        elif any(token.sort == "number" for token in lost) and come and not _has_number(come):
            yield Flag("weaker-checks", "less-said", old=(text_of(gone),), new=(text_of(come),))


def _is_annotation(token: Token) -> bool:
    return token.text == "align" or (token.text[0] in "!#" and token.sort != "mark")


def _has_number(tokens: Sequence[Token]) -> bool:
    return any(token.sort == "number" for token in tokens)


def _is_word(token: Token) -> bool:
    return token.sort in ("word", "number", "name")

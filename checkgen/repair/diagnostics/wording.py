"""The text with which to expect a message."""

import re
from collections.abc import Sequence

from checkgen.align import differences, matches
from checkgen.review.diagnostics import likeness

_TOKEN = re.compile(r"\{\{.*?\}\}(?!\})|\w+|.")
_LITERAL_TOKEN = re.compile(r"\w+|.")
_CLAUSE = re.compile(r"; | \(|: (?=.)| \[-")
# What would end the expectation or its comment, or holds only on this machine.
_UNFIT = re.compile(r"\{\{|\}\}|\*/|\\|(?<=[ '\"])/\S+|\b0x[0-9a-f]{10,}")
_RELATED = 0.3


def expected_text(message: str) -> str:
    """All of it, or the longest piece that can stand in a comment."""
    first, *others = _UNFIT.split(message)
    if others:
        # It stops before the brackets that were cut.
        first = re.sub(r" [(\[][^)\]]*$", "", first)
    return max([first, *(piece for piece in others if len(piece) > 3 * len(first))], key=len).strip(
        " {}"
    )


def reworded(old: str, is_regex: bool, message: str) -> str:
    """The share of `message` that `old` had of the earlier one, with those patterns that fit."""
    if likeness(old, message) < _RELATED:
        return expected_text(message)
    was, now = (
        (_TOKEN if is_regex else _LITERAL_TOKEN).findall(old),
        _LITERAL_TOKEN.findall(message),
    )
    words = [[at for at, token in enumerate(side) if token.isidentifier()] for side in (was, now)]
    common = matches([was[at] for at in words[0]], [now[at] for at in words[1]])
    if not common:
        return expected_text(message)
    (first_old, first), (last_old, last) = (
        (words[0][i], words[1][j]) for i, j in (common[0], common[-1])
    )
    before = _reach("".join(was[:first_old])[::-1], "".join(now[:first])[::-1], backwards=True)
    after = _reach("".join(was[last_old + 1 :]), "".join(now[last + 1 :]), backwards=False)
    if not (before or after) and re.search(r"\w", "".join(was[:first_old])):
        # What stood before it now comes after.
        after = _reach("word", "".join(now[last + 1 :]), backwards=False)
    share = _whole(before[::-1] + "".join(now[first : last + 1]) + after, message)
    if is_regex:
        return _with_patterns(was, _LITERAL_TOKEN.findall(share))
    return expected_text(share)


def _whole(share: str, message: str) -> str:
    """To the end of its last word, and of a bracket that it opens."""
    rest = message.partition(share)[2]
    is_open = share.count("(") > share.count(")") and share[-1:] != "("
    more = re.match(r"[^)]*\)" if is_open else r"\w*" if share[-1:].isalnum() else "", rest)
    return share + (more[0] if more else "")


def _reach(old: str, new: str, backwards: bool) -> str:
    """How much of `new` lies beyond the outermost word that stayed, given that `old` did."""
    if new.startswith(old):
        return old
    if not re.search(r"\w|\{\{|\}\}", old):
        # Only marks, such as the quote that now stands beyond a qualifier.
        return new[: new.find(old.strip()[-1:]) + 1] if old.strip() else ""
    forwards = [text[::-1] if backwards else text for text in (old, new)]
    crossed = len(_CLAUSE.findall(forwards[0]))
    ends = [found.span() for found in _CLAUSE.finditer(forwards[1])]
    stops = [len(new) - end for _, end in reversed(ends)] if backwards else [at for at, _ in ends]
    stops = [stop for stop in stops if re.search(r"\w", new[:stop])]
    return new[: stops[crossed]] if crossed < len(stops) else new


def _with_patterns(old: Sequence[str], new: Sequence[str]) -> str:
    pieces = list(new)
    for gone, come in reversed(differences(old, new)):
        parts = (
            token[2:-2] if token[:2] == "{{" else re.escape(token)
            for token in old[gone.start : gone.stop]
        )
        try:
            fits = re.fullmatch(
                "".join(f"(?:{part})" for part in parts), "".join(new[come.start : come.stop])
            )
        except re.error:
            fits = None
        if fits:
            pieces[come.start : come.stop] = old[gone.start : gone.stop]
    return "".join(pieces)

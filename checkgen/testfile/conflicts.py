"""Merge conflicts, as git marks them."""

import re

from checkgen.problems import Problem

_LINES = r"(?:.*\n)*?"
_OPENING = re.compile(r"^(<{7,}(?= |$)|<{3,6}(?= \S))", re.M)
_USUAL_SIZE = 7


def conflict_in(text: str) -> re.Pattern[str]:
    """What a conflict in this text looks like: git's `conflict-marker-size` sets its markers'."""
    sizes = dict.fromkeys(map(len, _OPENING.findall(text) if "<<<" in text else ()))
    size = next((own for own in sizes if f"\n{'=' * own}\n" in text), _USUAL_SIZE)
    return re.compile(
        rf"^<{{{size}}}.*\n(?P<ours>{_LINES})(?:\|{{{size}}}.*\n(?P<base>{_LINES}))?"
        rf"={{{size}}}\n(?P<theirs>{_LINES})>{{{size}}}.*\n?",
        re.M,
    )


def their_side(text: str) -> str:
    return conflict_in(text).sub(r"\g<theirs>", text)


def our_side(text: str) -> str:
    """The text with our side of each conflict."""
    if "<<<" not in text:
        return text
    resolved = conflict_in(text).sub(r"\g<ours>", text)
    if stray := re.search(rf"^<{{{_USUAL_SIZE}}}(?: |$)", resolved, re.M):
        line = text.count("\n", 0, text.rfind(stray[0])) + 1
        raise Problem("this merge conflict has no end", line, "Resolve it by hand.")
    return resolved


def require_no_conflict(text: str, advice: str = "") -> None:
    if "<<<" in text and (conflict := conflict_in(text).search(text)):
        line = text.count("\n", 0, conflict.start()) + 1
        raise Problem("a merge conflict starts here", line, advice)

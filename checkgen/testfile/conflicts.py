"""Merge conflicts, as git marks them."""

import re

from checkgen.problems import Problem

_LINES = r"(?:.*\n)*?"
CONFLICT = re.compile(
    rf"^<<<<<<<.*\n(?P<ours>{_LINES})(?:\|{{7}}.*\n(?P<base>{_LINES}))?"
    rf"=======\n(?P<theirs>{_LINES})>>>>>>>.*\n?",
    re.M,
)
_OPENING = re.compile(r"^<{7}(?: |$)", re.M)


def their_side(text: str) -> str:
    return CONFLICT.sub(r"\g<theirs>", text)


def our_side(text: str) -> str:
    """The text with our side of each conflict."""
    resolved = CONFLICT.sub(r"\1", text)
    if stray := _OPENING.search(resolved):
        line = text.count("\n", 0, text.rfind(stray[0])) + 1
        raise Problem("this merge conflict has no end", line, "Resolve it by hand.")
    return resolved


def require_no_conflict(text: str, advice: str = "") -> None:
    if "<<<<<<<" in text and (conflict := CONFLICT.search(text)):
        line = text.count("\n", 0, conflict.start()) + 1
        raise Problem("a merge conflict starts here", line, advice)

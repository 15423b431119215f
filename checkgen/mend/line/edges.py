"""Where a reworded pattern starts and stops, so that it covers as much of its line as before."""

import re
from collections.abc import Sequence

from checkgen.mend.line.atoms import WORD, Atom, resemblance

_COMMENT = re.compile(r"(?<=\S) +(?:#+|//|;|@) ")
_DIAGNOSTIC = re.compile(r"\b(?:error|warning|note|remark): |^(?:[A-Za-z]+,? ){5}")
_REST_OF_WORD = re.compile(r"(?:(?<=[%@$!#-])|(?<=[\w.]))\w*(?:\.\w+)*")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


def before_comment(text: str) -> str:
    """Assembly without what the printer says about it."""
    return _COMMENT.split(text, 1)[0]


def is_prose(line: str) -> bool:
    return bool(_DIAGNOSTIC.search(line))


def start_of_word(line: str, start: int, stop: int) -> int:
    """Before the word, or the brackets, that the text from `start` to `stop` begins in."""
    for opener, closer in _CLOSERS.items():
        if closer in line[start:stop].partition(opener)[0] and opener in line[:start]:
            start = line.rindex(opener, 0, start)
    while start and (line[start - 1].isalnum() or line[start - 1] in "_.%@$"):
        start -= 1
    return start


def end_of_word(line: str, end: int) -> int:
    found = _REST_OF_WORD.match(line, end)
    return found.end() if found else end


def end_of_brackets(line: str, start: int, end: int, atoms: Sequence[Atom], added: str) -> int:
    """After the brackets and quotes that `added` opens, unless the old pattern left some open."""
    old = "".join(each.written for each in atoms if each.is_literal)
    for opener, closer in _CLOSERS.items():
        allowed = max(old.count(opener) - old.count(closer), 0)
        while opener in added and closer in line[end:]:
            if line.count(opener, start, end) - line.count(closer, start, end) <= allowed:
                break
            end = line.index(closer, end) + 1
    for quote in "'\"":
        if line.count(quote, start, end) % 2 > old.count(quote) % 2 and quote in line[end:]:
            end = line.index(quote, end) + 1
    return end


def end_of_moved_word(line: str, end: int, dropped: Sequence[Atom]) -> int:
    """After the next word, if that is one which the pattern lost further left."""
    following = re.match(r",? ?[^\s,]+", before_comment(line[max(end - 1, 0) :])[1:])
    word = WORD.search(following[0]) if following else None
    if not (following and word):
        return end
    lost = (each.written for each in dropped if each.sort == "word")
    is_moved = any(resemblance(each, word[0]) >= 0.5 for each in lost)
    return end + following.end() if is_moved else end

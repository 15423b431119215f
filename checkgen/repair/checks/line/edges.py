"""Where a reworded pattern starts and stops, so that it covers as much of its line as before."""

import re
from collections.abc import Sequence
from itertools import accumulate

from checkgen.repair.checks.line.atoms import Atom

_COMMENT = re.compile(r"(?<=\S) +(?:#+|//|;|@) ")
_SEVERITY = re.compile(r"\b(?:error|warning|note|remark): ")
_REST_OF_WORD = re.compile(r"(?:(?<=[%@$!#-])|(?<=[\w.]))\w*(?:\.\w+)*(?:\(\w+\))?")
_NEXT_OPERAND = re.compile(r", *(?!!|align\b)(?:[^,;(\[]|\([^)]*\)|\[[^]]*\])*[^,;\s]")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


def before_comment(text: str) -> str:
    """Assembly without what the printer says about it."""
    return _COMMENT.split(text, 1)[0]


def up_to_closers(old: str, text: str) -> str:
    """If `old` ends by closing brackets from further left, as much of `text` as closes as many."""
    wanted = _depths(old)
    if not wanted or wanted[-1] >= 0 or old[-1] not in _CLOSERS.values():
        return ""
    depths = _depths(text)
    return text[: depths.index(wanted[-1]) + 1] if wanted[-1] in depths else ""


def _depths(text: str) -> list[int]:
    marks = text.replace("->", "--")
    return list(accumulate((mark in _CLOSERS) - (mark in _CLOSERS.values()) for mark in marks))


def is_prose(line: str) -> bool:
    return bool(_SEVERITY.search(line) or re.match(r"(?:[A-Za-z]+,? ){5}", line))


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


def end_of_brackets(line: str, start: int, end: int, atoms: Sequence[Atom], changed: str) -> int:
    """After the brackets and quotes that are in `changed`, as far as the old pattern did."""
    old = "".join(each.written for each in atoms if each.is_literal)
    for opener, closer in _CLOSERS.items():
        allowed = max(old.count(opener) - old.count(closer), 0)
        while (opener in changed or closer in changed) and closer in line[end:]:
            if line.count(opener, start, end) - line.count(closer, start, end) <= allowed:
                break
            end = line.index(closer, end) + 1
    for quote in "'\"":
        if line.count(quote, start, end) % 2 > old.count(quote) % 2 and quote in line[end:]:
            end = line.index(quote, end) + 1
    return end


def end_of_next_word(line: str, end: int) -> int:
    following = re.match(r",? ?[^\s,]+", before_comment(line[max(end - 1, 0) :])[1:])
    return end + following.end() if following else end


def end_of_operands(line: str, end: int, missing: int) -> int:
    """After the operand that `end` is in, and after as many more as are `missing`."""
    code = line[:end] + before_comment(line[max(end - 1, 0) :])[1:]
    if line[:end][-1:].isalpha() and code[end:].lstrip().startswith("("):
        depths = _depths(code[end:])
        end += depths.index(0, depths.index(1)) + 1 if 0 in depths[depths.index(1) :] else 0
    for _ in range(missing):
        if following := _NEXT_OPERAND.match(code, end):
            end = following.end()
    return end

"""FileCheck's regular expressions, which are POSIX's, in Python's spelling."""

import re
from functools import lru_cache

ELEMENT = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\.|\{\d+,?\d*\}|.", re.S)
"""A bracket expression, an escape, a bound or one character."""

_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}


@lru_cache(1 << 12)
def in_python(regex: str) -> str:
    """Its groups capture nothing. Where alternatives overlap, it may match less than POSIX's."""
    return f"(?:{''.join(map(_element, ELEMENT.findall(regex)))})"


def may_cross_lines(regex: str) -> bool:
    return "[:space:]" in regex or "[:cntrl:]" in regex


def _element(written: str) -> str:
    if written == "(":
        return "(?:"
    if written[0] == "\\" or written == "{":
        return re.escape(written[-1])
    if written[0] != "[" or len(written) == 1:
        return written
    negated = written[1] == "^"
    members = re.findall(r"\[:(\w+):\]|(.)(?:-(.))?", written[1 + negated : -1])
    inside = "".join(
        _CLASSES.get(name, "") if name else re.escape(low) + (high and f"-{re.escape(high)}")
        for name, low, high in members
    )
    return rf"[^{inside}\n]" if negated else f"[{inside}]"

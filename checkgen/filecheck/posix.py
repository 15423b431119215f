"""FileCheck's regular expressions, which are POSIX's extended ones."""

import re
from functools import lru_cache

from checkgen.filecheck.positions import Atom, Chain, Choice, Expression, Repeat, Text, members

ELEMENT = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\.|\{\d+,?\d*\}|.", re.S)
"""A bracket expression, an escape, a bound or one character."""

_BOUNDS = {"*": "{0,}", "+": "{1,}", "?": "{0,1}"}
_BOUND = re.compile(r"\{(\d+)(,?)(\d*)\}")
_MOST_REPETITIONS = 255
_SHORTHANDS = {"d": "0-9", "w": "0-9A-Za-z_", "s": " \t"}
_IN_PYTHON = re.compile(
    r"(?P<assertion>\\[bBAZ]|\(\?<?[=!](?:\\.|[^()])*\))|(?P<group>\(\?(?::|P<\w+>))"
    r"|(?P<lazy>[*+?}])\?|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\\."
)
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
def parse(regex: str) -> Expression:
    """What FileCheck would reject matches nothing."""
    enclosing: list[list[list[Expression]]] = []
    alternatives: list[list[Expression]] = [[]]
    try:
        for written in ELEMENT.findall(regex):
            links = alternatives[-1]
            if written == "(":
                enclosing.append(alternatives)
                alternatives = [[]]
            elif written == ")":
                group, alternatives = _one_of(alternatives), enclosing.pop()
                alternatives[-1].append(group)
            elif written == "|":
                alternatives.append([])
            elif bound := _BOUND.fullmatch(_BOUNDS.get(written, written)):
                links.append(_repeated(links.pop(), *bound.groups()))
            else:
                links.append(_atom(written))
    except (IndexError, ValueError, re.error):
        return Choice(())
    return Choice(()) if enclosing else _one_of(alternatives)


def ends_of(regex: str, line: str, start: int) -> list[int]:
    """Wherever a match that starts there can end, in rising order."""
    return list(members(parse(regex).step(_text(line), 1 << start, forward=True)))


_text = lru_cache(1 << 6)(Text)


def from_python(regex: str) -> str:
    """One that matches at least as much: assertions are left out, and nothing is lazy."""

    def translated(found: re.Match[str]) -> str:
        written = found[0]
        if written[0] == "[":
            return re.sub(r"\\(.)", lambda escape: _SHORTHANDS.get(escape[1], escape[1]), written)
        if written[0] == "\\" and written[1].lower() in _SHORTHANDS:
            return f"[{'^' * written[1].isupper()}{_SHORTHANDS[written[1].lower()]}]"
        return found["lazy"] or ("(" if found["group"] else "" if found["assertion"] else written)

    return _IN_PYTHON.sub(translated, regex)


def may_cross_lines(regex: str) -> bool:
    return "[:space:]" in regex or "[:cntrl:]" in regex


def _one_of(alternatives: list[list[Expression]]) -> Expression:
    chains = [links[0] if len(links) == 1 else Chain(tuple(links)) for links in alternatives]
    return chains[0] if len(chains) == 1 else Choice(tuple(chains))


def _repeated(body: Expression, least: str, comma: str, most: str) -> Repeat:
    if not int(least) <= int(most or least) <= _MOST_REPETITIONS:
        raise ValueError("bad bound")
    return Repeat(body, int(least), None if comma and not most else int(most or least))


def _atom(written: str) -> Atom:
    if written in ("^", "$"):
        return Atom("^" if written == "^" else "$")
    if written == ".":
        return Atom("class", written)
    if written[0] == "[":
        return Atom("class", re.compile(_class_in_python(written)).pattern)
    return Atom("text", written[-1])


def _class_in_python(written: str) -> str:
    negated = written[1] == "^"
    ranges = re.findall(r"\[:(\w+):\]|(.)(?:-(.))?", written[1 + negated : -1])
    inside = "".join(
        _CLASSES.get(name, "") if name else re.escape(low) + (high and f"-{re.escape(high)}")
        for name, low, high in ranges
    )
    return rf"[^{inside}\n]" if negated else f"[{inside}]"

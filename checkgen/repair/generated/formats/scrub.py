"""Filter and scrub a function's lines, as several formats do."""

import re
from collections.abc import Sequence

from checkgen.testfile.options import Filter

# With a literal first, `re` skips ahead to it; with the look-behind first it tries everywhere.
_INNER_SPACES = re.compile(r"  (?<=\S  ) *")
_INNER_BLANKS = re.compile(r"(?<=\S)(?:[ \t]{2,}|\t)")
_INDENT_BEFORE_ONE_LETTER = re.compile(r"\n[ \t]++(?=\S )")
_SPACES = re.compile("  +")
_GROUP = re.compile(r"\(.*?\)")
_AS_POSIX = {r"\d": "[0-9]", r"\w": "[a-zA-Z0-9_]", "\\\\": "\\\\"}
_TRAILING_BLANKS = re.compile(r" +$", re.M)


def passes(line: str, filters: Sequence[Filter]) -> bool:
    """Whether `--filter` and `--filter-out` keep a line: the first that matches decides."""
    keep = True
    for flag, pattern in filters:
        if flag != "--filter-out-after" and re.search(pattern, line):
            return flag == "--filter"
        keep = keep and flag != "--filter"
    return keep


def ends_body(line: str, filters: Sequence[Filter]) -> bool:
    return any(flag == "--filter-out-after" and re.search(each, line) for flag, each in filters)


def apply_filters(body: str, filters: Sequence[Filter]) -> str:
    if not filters:
        return body
    kept = []
    for line in body_lines(body):
        if passes(line, filters):
            kept.append(line)
        if ends_body(line, filters):
            break
    return "\n".join(kept)


def body_lines(body: str) -> list[str]:
    """Like `splitlines`, which also breaks at form feeds and the like."""
    return body.removesuffix("\n").split("\n") if body else []


def collapse_blanks(body: str) -> str:
    """The whitespace rule of IR and analysis output: indents stay, other blanks collapse."""
    body = (_INNER_BLANKS if "\t" in body else _INNER_SPACES).sub(" ", body)
    # Quirk: a line whose first word is a single character loses its indent, or on the first
    # line all but one character of it.
    body = _INDENT_BEFORE_ONE_LETTER.sub("\n", body)
    body = re.sub(r"\A([ \t])[ \t]+(?=\S )", r"\1", body) if body[:1].isspace() else body
    return strip_line_ends(body.expandtabs(2))


def strip_line_ends(body: str) -> str:
    return _TRAILING_BLANKS.sub("", body) if " \n" in body or body.endswith(" ") else body


def cut_stress_test(name: str, body: str) -> str:
    """Quirk: a function called `stress...` is there to be compiled; only its end is checked."""
    return body.rpartition("\n")[2] if name.startswith("stress") else body


def normalise_blanks(body: str) -> str:
    """An indent keeps its first character, a tab as two spaces; all other blanks collapse."""
    marked = f"\n{body}".replace("\n\t", "\n\1").replace("\n ", "\n\2").replace("\t", " ")
    return _SPACES.sub(" ", marked).replace("\n\1", "\n  ").replace("\n\2", "\n ")[1:]


def replace_values(text: str, patterns: Sequence[str]) -> str:
    """`--replace-value-regex`: check unstable text, such as a hash in a name, by its pattern."""
    for pattern in patterns:
        matches = (found for found in re.finditer(pattern, text) if found[0])
        for specialised in dict.fromkeys(_specialise(pattern, found) for found in matches):
            spelled = re.sub(r"\\[dw\\]", lambda escape: _AS_POSIX[escape[0]], specialised)
            replacement = "{{" + spelled.replace("\\", "\\\\") + "}}"
            text = re.sub(specialised, replacement, text)
    return text


def _specialise(pattern: str, found: re.Match[str]) -> str:
    """The pattern with each group fixed to the text that it captured."""
    if not found.groups():
        return pattern
    captured = iter(found.groups(""))
    specialised = _GROUP.sub(lambda _: re.escape(next(captured)), pattern, len(found.groups()))
    try:
        return re.compile(specialised).pattern
    except re.error:
        return pattern  # Nested groups cannot be fixed one by one.

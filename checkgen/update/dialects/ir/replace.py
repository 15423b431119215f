"""`--replace-value-regex`: check unstable text, such as a hash in a name, by its pattern."""

import re
from collections.abc import Sequence

_GROUP = re.compile(r"\(.*?\)")
_AS_POSIX = {r"\d": "[0-9]", r"\w": "[a-zA-Z0-9_]", "\\\\": "\\\\"}


def replace_values(text: str, patterns: Sequence[str]) -> str:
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

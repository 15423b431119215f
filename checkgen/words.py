"""Phrases that every message and report shares."""

import re

# Controls, line separators, marks that reverse the direction of text, and undecodable bytes.
_UNSAFE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)
_WORKFLOW_COMMAND = re.compile(r"^([^\S\n]*):(?=:)", re.M)


def visible(text: str) -> str:
    """One line of text, with each character that could do harm spelled as an escape."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def without_commands(text: str) -> str:
    """GitHub Actions obeys a line that starts with `::`, on either stream."""
    return _WORKFLOW_COMMAND.sub(r"\1\\x3a", text)


def printable(text: str) -> str:
    """Lines that neither a terminal nor a CI runner acts on."""
    return without_commands("\n".join(map(visible, text.split("\n"))))


def shown_path(path: str) -> str:
    """A path for the start of a line. An editor can still open it."""
    return visible(f"./{path}" if path.lstrip().startswith("::") else path)


def as_argument(path: str) -> str:
    """A path for a command line, where it must not read as an option."""
    return f"./{path}" if path.startswith("-") else path


def quote(text: str, limit: int = 120) -> str:
    """Test text for a sentence. Backticks mark it, so that each renderer can escape it."""
    text = text.strip().replace("`", "\N{MODIFIER LETTER GRAVE ACCENT}")
    return f"`{text if len(text) <= limit else text[: limit - 1] + '…'}`"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"

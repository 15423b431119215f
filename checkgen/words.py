"""Phrases that every message and report shares."""


def quote(text: str, limit: int = 120) -> str:
    """Test text for a sentence. Backticks mark it, so that each renderer can escape it."""
    text = text.strip().replace("`", "\N{MODIFIER LETTER GRAVE ACCENT}")
    return f"`{text if len(text) <= limit else text[: limit - 1] + '…'}`"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"

"""A change to a test, as a value."""

from typing import NamedTuple


class Edit(NamedTuple):
    """Puts `lines` in place of `replaced` lines. If those are none, they go above `line`."""

    line: int
    replaced: int
    lines: tuple[str, ...]
    function: str = ""
    """The function whose checks these are, if any."""
    reason: str = ""

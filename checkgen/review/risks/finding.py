"""A flag with the lines that it is about."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from checkgen.review.model import Flag
from checkgen.words import quote


class Finding(NamedTuple):
    flag: Flag
    old_rows: Sequence[int]
    """The statements that it is about."""
    new_rows: Sequence[int]


def describe(before: Sequence[str], after: Sequence[str]) -> str:
    gone, come = (
        ", ".join(quote(text) + f" ({count} times)" * (count > 1) for text, count in each.items())
        for each in (Counter(before) - Counter(after), Counter(after) - Counter(before))
    )
    if gone and come:
        return f"{gone} became {come}"
    return (
        f"{gone} removed" if gone else f"{come} added" if come else "the same ones, in other places"
    )

"""A flag with the lines that it is about."""

from collections.abc import Sequence
from typing import NamedTuple

from checkgen.review.flags import Flag


class Finding(NamedTuple):
    flag: Flag
    old_rows: Sequence[int]
    """The statements that it is about."""
    new_rows: Sequence[int]

"""A check as one FileCheck run reads it, and what becomes of it."""

from typing import NamedTuple

from checkgen.filecheck.matching import Hit
from checkgen.filecheck.numbers import Values
from checkgen.filecheck.pattern import Pattern
from checkgen.repair.checks.line.reword import Rewording


class Wanted(NamedTuple):
    slot: int
    """Its line's place in the worksheet."""
    line: int
    """Its line in the test that was run, which `@LINE` stands for."""
    prefix: str
    suffix: str
    pattern: Pattern
    literal: bool = False
    editable: bool = True
    movable: bool = True
    """Whether its line holds nothing else, so that it can be moved or removed."""

    @property
    def times(self) -> int:
        return int(self.suffix[6:]) if self.suffix.startswith("COUNT") else 1


class PlacedCheck(NamedTuple):
    check: Wanted
    hit: Hit | None
    """None if it is dropped."""
    values: Values
    """The variables as the check finds them."""
    suffix: str
    """The directive that it needs here."""
    pattern: Pattern
    rewording: Rewording | None = None
    moved: bool = False
    """Whether its line of output is out of order with those of its neighbours."""

    @property
    def span(self) -> Hit:
        assert self.hit
        return self.hit

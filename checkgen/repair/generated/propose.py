"""The edits that take a test to its regenerated form, each within one function's checks."""

from collections.abc import Collection
from operator import attrgetter
from typing import NamedTuple

from checkgen.align import align, common_ends
from checkgen.filecheck.directives import check_prefix
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile


class _Stretch(NamedTuple):
    """Neighbouring checks of one function, or any one other line."""

    function: str
    lines: list[str]

    @property
    def key(self) -> tuple[str, str]:
        return self.function, "" if self.function else self.lines[0].strip()


def propose_edits(old: TestFile, new: TestFile, prefixes: Collection[str]) -> list[Edit]:
    """Leave out a function's edits, and it keeps its old checks wherever they stand."""
    head, tail = common_ends(old.lines, new.lines)
    if head == len(old.lines) == len(new.lines):
        return []
    before, after = (_stretches(each, prefixes, head, tail) for each in (old, new))
    key, edits, line = attrgetter("key"), [], head + 1
    for i, j in align(before, after, (key, key)):
        gone, come = [] if i is None else before[i].lines, [] if j is None else after[j].lines
        if gone != come:
            function = after[j or 0].function if i is None else before[i].function
            reason = "regenerated checks" if function else "lines outside any function's checks"
            edits.append(Edit(line, len(gone), tuple(come), function, reason))
        line += len(gone)
    return edits


def _stretches(test: TestFile, prefixes: Collection[str], head: int, tail: int) -> list[_Stretch]:
    """Those between the first `head` and the last `tail` lines."""
    numbers = range(head + 1, len(test.lines) - tail + 1)
    if not any(check_prefix(test.lines[number - 1]) in prefixes for number in numbers):
        return [_Stretch("", [test.lines[number - 1]]) for number in numbers]
    owners = {check.directive.line: check.function for check in test.checks(prefixes)}
    stretches: list[_Stretch] = []
    function = ""
    for number in range(1, numbers.stop):
        line = test.lines[number - 1]
        # A bare comment closes the block above it.
        function = owners.get(number, function if line.strip() in (";", "#", "//") else "")
        if function and stretches and stretches[-1].function == function:
            stretches[-1].lines.append(line)
        elif number > head:
            stretches.append(_Stretch(function, [line]))
    return stretches

"""Merge conflicts that regenerating resolves."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from checkgen.align import differences
from checkgen.filecheck.directives import parse_check_line
from checkgen.filecheck.pattern import MATCH_ANYTHING
from checkgen.problems import Problem
from checkgen.repair.generated.model import Job
from checkgen.repair.generated.survivors import surviving_tags, tagged
from checkgen.testfile import header
from checkgen.testfile.conflicts import conflict_in
from checkgen.testfile.file import TestFile


class _SideChange(NamedTuple):
    """What one side has in place of the base's lines from `start` up to `stop`."""

    start: int
    stop: int
    lines: list[str]


class Stages(NamedTuple):
    """The three versions of the whole file that git merged."""

    base: str
    ours: str
    theirs: str


class Merge:
    """A test with its conflicts settled. Raises `Problem` if its input cannot be merged.

    The generated checks are left out of the merge, and either side's are kept until the update.
    """

    def __init__(
        self, conflicted: TestFile, prefixes: Collection[str], stages: Stages | None = None
    ) -> None:
        self._conflicted, self._conflict = conflicted, conflict_in(conflicted.text)
        adopted = header.adopted_prefixes(conflicted.text)
        self._own = {*prefixes, *adopted} if header.HEADER in conflicted.text else set()
        side = stages and self._only_side_with_new_input(stages)
        self._hunks = {
            hunk.start(): _with_notes(_lines(hunk[side]) if side else self._merged(hunk), hunk)
            for hunk in self._conflict.finditer(conflicted.text)
        }
        self.test = self._with_hunks(lambda hunk: self._hunks[hunk.start()])

    def require_regenerated(self, job: Job) -> None:
        """Refuse if a disputed check is one that an update keeps, and so was written by hand."""

        def with_tags(hunk: re.Match[str]) -> list[str]:
            lines = self._hunks[hunk.start()]
            sides = _lines(hunk["ours"]), _lines(hunk["theirs"])
            checks = [{line for line in side if _is_check(line, job.prefixes)} for side in sides]
            disputed = {line for line in checks[0] ^ checks[1] if not line.endswith(MATCH_ANYTHING)}
            # clang places checks by line number, so its lines must not move.
            loose = (line for side in sides for line in self._outside_functions(side))
            missing = disputed.difference(lines)
            # Between their separators, checks on globals are known to be generated.
            dropped = (
                line for line in loose if line in missing or (missing and _is_separator(line))
            )
            lines = lines if job.test.language.is_c else [*lines, *dropped]
            return [tagged(line, hunk.start()) if line in disputed else line for line in lines]

        if hunks := surviving_tags(job._replace(test=self._with_hunks(with_tags))):
            raise _refusal(self._conflicted.text, hunks[0])

    def _outside_functions(self, side: list[str]) -> list[str]:
        """The checks in a whole function are generated, and go with it if it is deleted."""
        _, inside = self._whole_functions(side)
        return [line for number, line in enumerate(side, 1) if number not in inside]

    def _whole_functions(self, side: list[str]) -> tuple[TestFile, set[int]]:
        """A side as a test, and the lines of the functions that start and end in it."""
        # A function that is not closed takes in the empty line.
        test = self._conflicted.with_text("\n".join([*side, ""]))
        whole = (each for each in test.functions if each.end <= len(side))
        return test, {line for each in whole for line in range(each.start, each.end + 1)}

    def _with_hunks(self, lines_of: Callable[[re.Match[str]], list[str]]) -> TestFile:
        text = self._conflict.sub(
            lambda h: "".join(f"{e}\n" for e in lines_of(h)), self._conflicted.text
        )
        return self._conflicted.with_text(text)

    def _only_side_with_new_input(self, stages: Stages) -> str | None:
        base, ours, theirs = (self._source(each.split("\n")) for each in stages)
        return "ours" if theirs == base else "theirs" if ours == base else None

    def _source(self, lines: list[str]) -> list[str]:
        return [line.strip() for line in lines if _is_source(line, self._own)]

    def _merged(self, hunk: re.Match[str]) -> list[str]:
        ours, base, theirs = (_lines(hunk[side] or "") for side in ("ours", "base", "theirs"))
        mine, common, other = map(self._source, (ours, base, theirs))
        merged: list[str] | None
        if mine == other:
            merged = ours
        elif hunk["base"] is None:
            merged = None
        elif common in (mine, other):
            merged = ours if common == other else theirs
        elif not common:
            merged = self._both_added(ours, theirs)
        else:
            merged = self._three_way(ours, base, theirs)
        if merged is None:
            raise _refusal(self._conflicted.text, hunk.start())
        return merged

    def _both_added(self, ours: list[str], theirs: list[str]) -> list[str] | None:
        """Both sides, if each is whole functions that the other lacks."""
        names = []
        for side in (ours, theirs):
            test, inside = self._whole_functions(side)
            code = set(filter(test.is_code, range(1, len(test.lines))))
            if not inside or code - inside:
                return None
            names.append({each.name for each in test.functions})
        return None if names[0] & names[1] else ours + theirs

    def _three_way(self, ours: list[str], base: list[str], theirs: list[str]) -> list[str] | None:
        """Our lines with their changes to the input, if no two changes touch."""
        places = [i for i, line in enumerate(ours) if not self._is_generated(line)]
        mine = [ours[index] for index in places]
        base, theirs = ([e for e in side if not self._is_generated(e)] for side in (base, theirs))
        our_changes, merged = _changes(base, mine), list(ours)
        for start, stop, lines in reversed(_changes(base, theirs)):
            if _SideChange(start, stop, lines) in our_changes:
                continue
            if any(each.start <= stop and start <= each.stop for each in our_changes):
                return None
            shift = sum(len(c.lines) - (c.stop - c.start) for c in our_changes if c.stop < start)
            for index in reversed(places[start + shift : stop + shift]):
                del merged[index]
            above = [*places, len(ours)][start + shift]
            merged[above:above] = lines
        return merged

    def _is_generated(self, line: str) -> bool:
        return bool(line.strip()) and not _is_source(line, self._own)


def _with_notes(lines: list[str], hunk: re.Match[str]) -> list[str]:
    """A prefix that either side has handed to utc stays so."""
    notes = [line for line in _lines(hunk["ours"] + hunk["theirs"]) if header.ADOPTED in line]
    return lines + [note for note in notes if note not in lines]


def _changes(base: list[str], side: list[str]) -> list[_SideChange]:
    found = differences(base, side)
    return [
        _SideChange(gone.start, gone.stop, side[come.start : come.stop]) for gone, come in found
    ]


def _lines(side: str) -> list[str]:
    return side.split("\n")[:-1]


def _refusal(text: str, position: int) -> Problem:
    return Problem(
        "this merge conflict holds more than generated checks",
        text.count("\n", 0, position) + 1,
        "Resolve the other lines by hand; either side's checks will do. Then run again.",
    )


def _is_check(line: str, own: Collection[str]) -> bool:
    check = parse_check_line(line)
    return bool(check and check[0] in own and check[1] not in ("NOT", "DAG"))


def _is_separator(line: str) -> bool:
    return line.strip() in (";.", "//.")


def _is_source(line: str, own: Collection[str]) -> bool:
    bare = not line.strip().removesuffix(".").strip(";#/")
    return not (bare or _is_check(line, own) or header.TRAILER in line or header.ADOPTED in line)

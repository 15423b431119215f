"""A test's lines while one RUN line after another is mended, and the edits that they come to."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import partial
from itertools import groupby
from typing import NamedTuple

from checkgen.filecheck.directives import Directive, parse_directives
from checkgen.filecheck.pattern import Pattern, Piece
from checkgen.repair.checks.block.model import Wanted
from checkgen.testfile.checked import Checked
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile

_MARKER = re.compile(r"\s*(?:[;#@!%*|]+|//+|--)?\s*")


class WorkLine(NamedTuple):
    text: str | None
    """None once it is removed."""
    origin: int
    """The line of the test that it is, or that it was modelled on."""
    is_added: bool = False
    is_new: bool = False
    """Whether it is added, and no moved or copied version of its origin."""


class CheckLine(NamedTuple):
    """A check's line, cut so that any part can be changed and the spacing stays."""

    lead: str
    prefix: str
    suffix: str
    colon: str
    """With any `{LITERAL}` before it, and the blanks after it."""
    pattern: str
    tail: str

    @staticmethod
    def cut(text: str, prefix: str, suffix: str, pattern: str) -> "CheckLine":
        spans = Directive(0, prefix, suffix, pattern).spans(text)
        lead, colon = text[: spans.name.start], text[spans.name.stop : spans.pattern.start]
        return CheckLine(lead, prefix, suffix, colon, pattern, text[spans.pattern.stop :])

    def __str__(self) -> str:
        suffix = self.suffix and f"-{self.suffix}"
        return f"{self.lead}{self.prefix}{suffix}{self.colon}{self.pattern}{self.tail}"

    def renamed(self, prefix: str, suffix: str) -> "CheckLine":
        """Where the directive was padded to line up with others, the pattern keeps its column."""
        new = self._replace(prefix=prefix, suffix=suffix)
        growth = len(str(new)) - len(str(self))
        if growth > 0 and self.colon.endswith(" " * (growth + 1)):
            return new._replace(colon=self.colon[:-growth])
        if growth > 0 and self.lead.strip() and self.lead.endswith(" " * (growth + 1)):
            return new._replace(lead=self.lead[:-growth])
        return new


class Worksheet:
    def __init__(self, test: TestFile, generated: Container[int]) -> None:
        self.test, self._generated = test, generated
        self.lines = [WorkLine(text, number) for number, text in enumerate(test.lines, 1)]

    def checks(self, run: Checked) -> list[Wanted]:
        whole = "\n".join([line.text or "" for line in self.lines])
        found = []
        for each in parse_directives(whole, run.prefixes, run.options):
            text, origin = self.lines[each.line - 1][:2]
            assert text
            if run.lines is not None and origin not in run.lines:
                continue
            lead = text.partition(each.prefix)[0]
            pattern, editable = (
                Pattern.parse(each.pattern, each.literal),
                origin not in self._generated,
            )
            movable = editable and bool(_MARKER.fullmatch(lead))
            place = each.line - 1, origin - run.first_line + 1
            found.append(
                Wanted(*place, each.prefix, each.suffix, pattern, each.literal, editable, movable)
            )
        return found

    def cut(self, check: Wanted) -> CheckLine:
        text = self.lines[check.slot].text or ""
        return CheckLine.cut(text, check.prefix, check.suffix, str(check.pattern))

    def insert(self, additions: Iterable[tuple[int, WorkLine]]) -> None:
        """Each goes above the line that has its slot now. Slots are void afterwards."""
        above: dict[int, list[WorkLine]] = {}
        for slot, line in additions:
            above.setdefault(slot, []).append(line)
        old = enumerate([*self.lines, None])
        self.lines = [each for at, line in old for each in (*above.get(at, ()), line) if each]

    def edits(self) -> Iterator[Edit]:
        number = 1
        for line in self._without_idle_moves(self._with_offsets_kept()):
            old = None if line.is_added else self.test.lines[number - 1]
            if line.text != old:
                new = () if line.text is None else (line.text,)
                source = line.origin if line.is_added and not line.is_new else 0
                yield Edit(number, int(old is not None), new, source=source)
            number += not line.is_added

    def _without_idle_moves(self, lines: Iterable[WorkLine]) -> Iterator[WorkLine]:
        """A check that has only passed new lines stays where it is."""
        for _, stretch in groupby(lines, key=lambda line: line.is_added or line.text is None):
            own = list(stretch)
            gone = {line.origin: line for line in own if line.text is None}
            back = [line for line in own if line.is_added and not line.is_new]
            if len(gone) == len(back) == 1 and back[0].origin in gone:
                kept = gone[back[0].origin]._replace(text=back[0].text)
                own = [kept if line is back[0] else line for line in own if line.text is not None]
            yield from own

    def _with_offsets_kept(self) -> Iterator[WorkLine]:
        """An `@LINE` expression goes on naming the same line of the test."""
        numbers: list[int] = []
        now: dict[int, int] = {}
        count = 1
        for line in self.lines:
            numbers.append(count)
            if not line.is_added:
                now[line.origin] = count
            count += line.text is not None
        for line, number in zip(self.lines, numbers, strict=True):
            if line.text and "@LINE" in line.text and "{LITERAL}" not in line.text:
                respell = partial(_followed, origin=line.origin, number=number, now=now)
                line = line._replace(text=Pattern.parse(line.text).respelled(respell))
            yield line


def _followed(piece: Piece, origin: int, number: int, now: Mapping[int, int]) -> str:
    """For a piece of the line that was `origin` and is `number`. `now` maps the other lines."""
    offset = piece.line_offset
    if offset is None or now.get(origin + offset, number + offset) == number + offset:
        return piece.written
    new = now[origin + offset] - number
    return piece.written.partition("@LINE")[0] + (f"@LINE{new:+}]]" if new else "@LINE]]")

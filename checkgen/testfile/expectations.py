"""The diagnostics that a test expects, under clang's `-verify` or MLIR's `-verify-diagnostics`."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from checkgen.testfile.file import TestFile
from checkgen.testfile.languages import c
from checkgen.testfile.languages.mlir import MLIR
from checkgen.testfile.runs import Stage, Step

_GAP = r"(?:\s|\\\n)*"
_HEAD = re.compile(
    r"(?<![\w-])(?P<prefix>[A-Za-z][\w-]*?)-(?:(?P<silence>no-diagnostics)\b|"
    r"(?P<severity>error|warning|remark|note)(?P<regex>-re)?"
    rf"(?:(?P<gap>{_GAP})@ *(?P<place>[^\s{{]+))?{_GAP}(?P<count>\d+(?:-\d+|\+)?|\+)?{_GAP}"
    r"(?P<opening>\{\{+))"
)
_MARKER = re.compile(r"(?<![\w@-])#([A-Za-z_][\w-]*)")
_MLIR_COMMENT = re.compile(r"//.*")


def verified_prefixes(stage: Stage) -> tuple[str, ...]:
    """Those under which this program checks its own diagnostics."""
    words = [word.lstrip("-").partition("=") for word in stage.args[1:] if word[:1] == "-"]
    if stage.program.startswith("clang"):
        lists = (value or "expected" for name, _, value in words if name == "verify")
        return tuple(dict.fromkeys(prefix for listed in lists for prefix in listed.split(",")))
    return ("expected",) * any(name == "verify-diagnostics" for name, _, _ in words)


def verified_in(steps: Iterable[Step]) -> list[tuple[str, ...]]:
    found = (verified_prefixes(stage) for step in steps for stage in step.stages)
    return list(dict.fromkeys(filter(None, found)))


class Expectation(NamedTuple):
    prefix: str
    severity: str
    """Empty for `expected-no-diagnostics`."""
    text: str
    is_regex: bool
    place: str
    """What follows its `@`."""
    times: str
    """Its count, as it is written."""
    line: int
    """That of its comment's start, from which a place counts."""
    head: re.Match[str]
    """Up to its text, in the whole test."""
    end: int

    @property
    def least(self) -> int:
        return int(re.split(r"[-+]", self.times)[0] or 1)

    @property
    def written(self) -> str:
        return self.head.string[self.head.start() : self.end]


class Expectations:
    def __init__(self, test: TestFile, prefixes: Iterable[str]) -> None:
        self.test, self.is_mlir = test, test.language is MLIR
        self.starts = [0, *accumulate(len(line) + 1 for line in test.lines)]
        found = _MLIR_COMMENT.finditer(test.text) if self.is_mlir else c.comments(test.text)
        self.comments = [range(*comment.span()) for comment in found]
        wanted = set(prefixes)
        self.all = [
            own for span in self.comments for own in self._read(span) if own.prefix in wanted
        ]

    def line_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset)

    def target(self, expectation: Expectation) -> int | str:
        """The line that it is about, or else its place: another file's, or any."""
        place, line = expectation.place, expectation.line
        if not place or re.fullmatch(r"[-+]\d{1,9}", place):
            return line + int(place or 0)
        if place.isdecimal():
            return int(place[:9]) + self.lines_above(line)
        if place in ("above", "below"):
            while line in self._own_lines:
                line += 1 if place == "below" else -1
            return line
        return self._markers.get(place[1:], place)

    def lines_above(self, line: int) -> int:
        """How many of the test's lines the tool does not count, in a `split-file` part."""
        return 0 if "--leading-lines" in self.test.text else self.test.part_at(line).line

    @cached_property
    def code(self) -> list[str]:
        """Each line, without the comments that hold expectations."""
        text, position = self.test.text, 0
        kept: list[str] = []
        heads = {own.line for own in self.all}
        for span in (span for span in self.comments if self.line_at(span.start) in heads):
            kept += text[position : span.start], "\n" * text.count("\n", span.start, span.stop)
            position = span.stop
        return [" ".join(line.split()) for line in "".join([*kept, text[position:]]).split("\n")]

    @cached_property
    def _own_lines(self) -> set[int]:
        return {own.line for own in self.all}

    @cached_property
    def _markers(self) -> dict[str, int]:
        return {
            found[1]: self.line_at(span.start)
            for span in reversed(self.comments)
            for found in _MARKER.finditer(self.test.text, span.start, span.stop)
        }

    def _read(self, span: range) -> Iterator[Expectation]:
        text, position = self.test.text, span.start
        while head := _HEAD.search(text, position, span.stop):
            position = stop = head.end()
            if head["severity"]:
                if not (closing := self._closing(head, span.stop)):
                    continue
                stop, position = closing
            said = text[head.end() : stop]
            if self.is_mlir or head["regex"]:  # Further braces are the text's own.
                said = (head["opening"] or "")[2:] + said
            fields = (head[name] or "" for name in ("place", "count"))
            kind = head["prefix"], head["severity"] or "", said, bool(head["regex"])
            yield Expectation(
                *kind, next(fields), next(fields), self.line_at(span.start), head, position
            )

    def _closing(self, head: re.Match[str], limit: int) -> tuple[int, int] | None:
        text = self.test.text
        if self.is_mlir:
            at = text.rfind("}}", head.end(), limit)
            return (at, at + 2) if at >= 0 else None
        width = 2 if head["regex"] else len(head["opening"])
        braces, depth = re.compile(rf"\{{{{{width}}}|\}}{{{width}}}"), 0
        for found in braces.finditer(text, head.start("opening"), limit):
            depth += 1 if found[0][0] == "{" else -1
            if not depth:
                return found.span()
        return None

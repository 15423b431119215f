"""A test, parsed once by its language. Nothing else decides what a line of it is."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterable
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from checkgen.filecheck.directives import Directive, parse_directives
from checkgen.problems import Problem
from checkgen.testfile import header
from checkgen.testfile.attribution import Check, Finder, attribute
from checkgen.testfile.edits import Edit
from checkgen.testfile.languages import LANGUAGES, OTHER
from checkgen.testfile.languages.base import Language, SourceFunction
from checkgen.testfile.options import disabled_lines

_BOM = "\ufeff"
_PART = re.compile(r"(?:[;#]|//)--- +(\S+)")
_HEADER_BELOW = re.compile(rf"\n((?:;|#|//) {header.HEADER}.*)")
_LIT_KEYWORDS = ("RUN:", "REDEFINE:", "DEFINE:", "REQUIRES:", "UNSUPPORTED:", "XFAIL:", "END.")


class Part(NamedTuple):
    """A `split-file` part, or the nameless stretch above the first."""

    name: str
    line: int
    """That of its separator; 0 for the nameless one."""
    end: int
    language: Language


class LitLine(NamedTuple):
    """A line that lit reads, cut at its keyword."""

    line: int
    lead: str
    keyword: str
    rest: str


class TestFile:
    """Lines count from 1, and have no line ends. After a final newline comes an empty one."""

    __test__ = False  # pytest would take it for a class of tests.

    def __init__(self, saved: str, suffix: str) -> None:
        self.suffix = suffix
        self.language = LANGUAGES.get(suffix, OTHER)
        self.has_bom = saved.startswith(_BOM)
        saved = saved.removeprefix(_BOM)
        self.text = saved.replace("\r\n", "\n")
        self.lines = self.text.split("\n")
        self._ends = re.findall(r"\r?\n", saved) if saved != self.text else []
        if self.language is OTHER and not (self.comment_marker or "#").startswith(OTHER.comments):
            self.language = OTHER._replace(comments=(*OTHER.comments, self.comment_marker))

    @staticmethod
    def parse(data: bytes, suffix: str) -> "TestFile":
        """Bytes that are not UTF-8 become surrogates, so that they are written back unchanged."""
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise Problem("this file has a UTF-16 byte-order mark", detail="Save it as UTF-8.")
        if b"\0" in data[:8192].partition(b"RUN:")[0]:  # A test's input may hold one.
            line = data.count(b"\n", 0, data.index(b"\0")) + 1
            raise Problem("this is a binary file, not a test: it holds a NUL byte", line)
        return TestFile(data.decode(errors="surrogateescape"), suffix)

    def __bytes__(self) -> bytes:
        saved = self._saved_with(()) if self._ends else _BOM * self.has_bom + self.text
        return saved.encode(errors="surrogateescape")

    def edited(self, edits: Iterable[Edit]) -> "TestFile":
        """Other lines keep their bytes, and new ones get the commoner line end."""
        return TestFile(self._saved_with(edits), self.suffix)

    def with_text(self, text: str) -> "TestFile":
        """Saved as this test is, since a tool may count bytes."""
        other = TestFile(text, self.suffix)
        other.has_bom |= self.has_bom and self.language.is_c
        if self._ends and not other._ends:
            other._ends = [self._usual_end] * (len(other.lines) - 1)
        return other

    @property
    def _usual_end(self) -> str:
        return "\r\n" if 2 * self._ends.count("\r\n") > len(self._ends) else "\n"

    def _saved_with(self, edits: Iterable[Edit]) -> str:
        lines, ends, usual = list(self.lines), list(self._ends), self._usual_end
        ends += [usual] * (len(lines) - len(ends))
        limit = len(lines)
        for edit in sorted(edits, key=lambda each: (each.line, each.replaced > 0))[::-1]:
            span = slice(edit.line - 1, edit.line - 1 + edit.replaced)
            assert span.stop <= limit, "edits overlap"
            lines[span], ends[span], limit = edit.lines, [usual] * len(edit.lines), span.start
        ends[-1:] = [""]
        saved = "".join(map(str.__add__, lines, ends)) if self._ends else "\n".join(lines)
        return _BOM * self.has_bom + saved

    @cached_property
    def headers(self) -> list[str]:
        """The notes that say the checks are generated. One that slipped down still counts."""
        return list(filter(header.is_header, [self.lines[0], *_HEADER_BELOW.findall(self.text)]))

    @property
    def header(self) -> str:
        return "".join(self.headers[:1])

    @cached_property
    def lit_lines(self) -> tuple[LitLine, ...]:
        """lit's own scanner takes only a path, and tests also come from git and from templates."""
        text, lines = self.text, []
        line, counted = 1, 0
        # A search for one word is ten times as fast as one for several.
        present = "|".join(re.escape(each) for each in _LIT_KEYWORDS if each in text)
        for found in re.finditer(f"({present})(.*)", text) if present else ():
            line += text.count("\n", counted, found.start())
            counted = found.start()
            lead = text[text.rfind("\n", 0, counted) + 1 : counted]
            if found[1] != "END.":
                lines.append(LitLine(line, lead, found[1], found[2]))
            elif not found[2].strip():
                break
        return tuple(lines)

    @cached_property
    def comment_marker(self) -> str:
        """What stands before the first RUN line, if that is only marks."""
        found = "RUN:" in self.text and re.search(r"^[ \t]*([^\w\s]+)[ \t]*RUN:", self.text, re.M)
        return found[1] if found else ""

    @cached_property
    def parts(self) -> list[Part]:
        """The whole file, in order. A part's name may give it a language of its own."""
        lines = enumerate(self.lines if "split-file" in self.text else (), 1)
        starts = [(0, ""), *((n, found[1]) for n, line in lines if (found := _PART.match(line)))]
        ends = [*(line - 1 for line, _ in starts[1:]), len(self.lines)]
        return [
            Part(name, line, end, LANGUAGES.get(name[name.rfind(".") :], self.language))
            for (line, name), end in zip(starts, ends, strict=True)
        ]

    @property
    def part_names(self) -> tuple[str, ...]:
        return tuple(part.name for part in self.parts[1:])

    def part_at(self, line: int) -> Part:
        """A separator belongs to what is above it, since no tool reads it."""
        return self.parts[bisect_left(self.parts, line, key=attrgetter("line")) - 1]

    def is_comment(self, line: int) -> bool:
        """Whether a line holds nothing but a comment."""
        return line in self.comment_lines

    @cached_property
    def comment_lines(self) -> frozenset[int]:
        found: list[int] = []
        for part in self.parts:
            starts, lines = part.language.comments, self.lines[part.line : part.end + 1]
            numbered = enumerate(lines, part.line + 1)
            found += [number for number, text in numbered if text.lstrip().startswith(starts)]
        return frozenset(found) - self.string_lines

    def is_code(self, line: int) -> bool:
        return line not in self.comment_lines and bool(self.lines[line - 1].strip())

    @cached_property
    def string_lines(self) -> frozenset[int]:
        """The lines that start inside a string."""
        inside: set[int] = set()
        for part in self.parts:
            text = "\n".join(self.lines[part.line : part.end])
            line, counted = part.line + 1, 0
            strings = part.language.long_strings
            for found in strings.finditer(text) if strings else ():
                if found[1] and "\n" in found[1]:
                    line += text.count("\n", counted, found.start(1))
                    counted = found.start(1)
                    inside.update(range(line + 1, line + 1 + found[1].count("\n")))
        return frozenset(inside)

    @cached_property
    def conditional_lines(self) -> Container[int]:
        return self.language.conditional_lines(self.lines)

    @cached_property
    def functions(self) -> list[SourceFunction]:
        return self.functions_in(None)

    def functions_in(self, language: Language | None) -> list[SourceFunction]:
        """Those of one language wherever they stand, such as the IR in a MIR file."""
        return [
            SourceFunction(name, start + part.line, line + part.line, end + part.line, part.name)
            for part in self.parts
            if (find := (language or part.language).functions)
            for name, start, line, end, _ in find(self.lines[part.line : part.end])
        ]

    def directives(self, prefixes: Iterable[str]) -> list[Directive]:
        return list(parse_directives(self.text, prefixes))

    def generated_lines(self, prefixes: Iterable[str]) -> set[int]:
        """The checks that an update rewrites, given the prefixes that it owns."""
        return {check.line for check in self.directives(prefixes)} - disabled_lines(self.lines)

    def checks(self, prefixes: Iterable[str], keep_stubs: bool = False) -> list[Check]:
        """The checks under `prefixes` in file order, each with the function that it is about."""
        found = [each for each in self.directives(prefixes) if keep_stubs or not each.is_stub]
        finder = Finder(self.lines, self.is_code, self.functions, self.language.is_c)
        return attribute(found, finder)

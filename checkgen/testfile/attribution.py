"""Which function each check of a test is about."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from checkgen.filecheck.directives import Directive
from checkgen.filecheck.pattern import MASKED_REGEX, MASKED_VARIABLE, Pattern
from checkgen.testfile.languages.base import SourceFunction, unnumbered
from checkgen.testfile.languages.ir import IR_NAME, unquote

_LABEL_FORMS = tuple(
    re.compile(form)
    for form in (
        r"^name: +(.+)$",
        r'\bsym_name = ("[^"]*")',
        r"^(?:[^'@]* )?('[^']+'):?$",
        r'^("[^"]+"):?$',
        r"^([\w.$@?-]+):$",
        rf'@((?>(?:[-\w.$]|{MASKED_REGEX})+)|"[^"]*")',
        r"(?<![-\w.$])([-\w.$]++) ?[:(]?$",
        r"(?<![-\w.$])([-\w.$]++)\(",
    )
)
_MODULE_LEVEL = re.compile(
    rf"(?:declare|attributes|target|source_filename|module (?:asm|attributes))\b"
    rf"|[@!](?>(?:{IR_NAME}|{MASKED_VARIABLE}|{MASKED_REGEX})+) ="
    rf"|{MASKED_VARIABLE} = (?:!|distinct)"
    rf"|\S+ = (?:type|comdat)\b|#{MASKED_VARIABLE} ="
)
_LENGTH = re.compile(r"\d{1,9}")
_DEFINITION = re.compile(r"(?:define|(?:\w+\.)?func)\b.*@")


class Check(NamedTuple):
    directive: Directive
    function: str
    """The function's name; empty for a check on the whole file, such as one on a global."""
    source: SourceFunction | None
    """Its definition in the test, if it has one."""


def is_module_level(pattern: str) -> bool:
    """Whether a pattern is about IR outside any function."""
    return bool(_MODULE_LEVEL.match(Pattern.parse(pattern).masked))


@lru_cache(1 << 12)
def label_name(pattern: str) -> str:
    """The function that a label pattern names, in any of the kinds."""
    pattern = pattern.replace("{{[^@]+}}", "")
    if "@" not in pattern or pattern.startswith(("{{^}}", "name:")):
        pattern = (
            Pattern.parse(pattern).respelled(lambda p: p.written * (p.kind != "regex")).strip()
        )
    masked = Pattern.parse(pattern).masked
    for form in _LABEL_FORMS:
        if found := form.search(masked):
            name = pattern[slice(*found.span(1))]
            return unquote(name.removeprefix("@") if pattern.startswith("name:") else name)
    return pattern


@lru_cache(1 << 12)
def symbol_spellings(name: str) -> tuple[str, ...]:
    """How back ends may spell the IR function `name` in assembly."""
    plain = name.removeprefix("\1")
    marked = (mark + plain for mark in ("", "_", "#", ".L", "."))
    return *marked, re.sub(r"[^\w$]", "_$_", plain)


def by_spelling(names: Collection[str]) -> dict[str, str]:
    """The function that each symbol stands for. Its very name beats another's spelling."""
    spelled = {each: name for name in names for each in symbol_spellings(name)}
    return spelled | {name: name for name in names}


def source_name(symbol: str, known: Container[str]) -> str:
    """Which of the `known` names an Itanium or MSVC symbol most likely stands for, if any."""
    names = re.findall(r"^\?(\w+)@", symbol)
    position = 0
    while symbol.startswith("_Z") and (size := _LENGTH.search(symbol, position)):
        position = size.end() + int(size[0])
        names.append(symbol[size.end() : position])
    return next((name for name in names if name in known), "")


def attribute(directives: Iterable[Directive], finder: "Finder") -> list[Check]:
    """Give each check to the last label in the same stretch of comments; failing that, to the
    function around it or directly below it.
    """
    checks: list[Check] = []
    labelled: tuple[str, SourceFunction | None] | None = None
    previous = 0
    for directive in directives:
        line, _, kind, pattern, _ = directive
        if line != previous + 1 and finder.interrupted(previous, line):
            labelled = None
        previous = line
        if kind == "LABEL" or (not kind and _DEFINITION.match(pattern)):
            labelled = finder.named(label_name(pattern), line)
            if not labelled[1] and "{{" in pattern:
                labelled = finder.mentioned(pattern, line) or labelled
            if checks and checks[-1].directive.pattern.startswith("Function Attrs:"):
                checks[-1] = Check(checks[-1].directive, *labelled)
        elif kind not in ("NEXT", "SAME") and is_module_level(pattern):
            labelled = ("", None)
        checks.append(Check(directive, *(labelled or finder.near(line))))
    return checks


class Finder:
    """Finds source functions by label and by position."""

    def __init__(
        self,
        lines: Sequence[str],
        is_code: Callable[[int], bool],
        functions: Sequence[SourceFunction],
        mangles: bool,
    ) -> None:
        self._lines, self._is_code = lines, is_code
        self._functions, self._mangles = functions, mangles
        self._ends = [function.end for function in self._functions]
        named = {function.name: function for function in functions}
        self._by_name = {symbol: named[name] for symbol, name in by_spelling(named).items()}
        self._symbols: dict[SourceFunction, str] = {}
        self._code_below = (0, 0)

    def interrupted(self, above: int, below: int) -> bool:
        """Whether code or a divider stands between two lines."""
        between = range(above + 1, below)
        return any(self._is_code(n) or self._lines[n - 1].strip() in (";.", "//.") for n in between)

    def named(self, label: str, line: int) -> tuple[str, SourceFunction | None]:
        here = self.near(line)[1]
        if self._mangles:
            # An operator's symbol does not spell its name.
            if not (here and (here.name.lstrip("~") in label or here.name.startswith("operator"))):
                plain = label if label in self._by_name else source_name(label, self._by_name)
                here = self._by_name.get(plain, here)
            if here:
                self._symbols[here] = label
            return label, here
        if here and label == unnumbered(here.name):
            return here.name, here
        if here and label not in self._by_name:
            inside = here.line <= line or label in symbol_spellings(here.name)
            if inside or here.name in label:
                return here.name, here
        function = self._by_name.get(label)
        return (function.name if function else label), function

    def mentioned(self, pattern: str, line: int) -> tuple[str, SourceFunction] | None:
        """The function here, if a label has its name within a regular expression."""
        name, here = self.near(line)
        words = re.findall(r"[A-Za-z0-9]\w*", re.sub(r"\\.", " ", pattern))
        own = re.findall(r"[A-Za-z0-9]\w*", name)
        return (name, here) if here and own and set(own) <= set(words) else None

    def near(self, line: int) -> tuple[str, SourceFunction | None]:
        index = bisect_left(self._ends, line)
        if index < len(self._functions):
            function = self._functions[index]
            # One line of slack, for a return type or `---` above the name.
            if function.line <= line or function.line <= self._next_code(line) + 1:
                return self._symbols.get(function, function.name), function
        return "", None

    def _next_code(self, line: int) -> int:
        start, code = self._code_below
        if not start <= line < code:
            code = line + 1
            while code <= len(self._lines) and not self._is_code(code):
                code += 1
            self._code_below = line, code
        return code

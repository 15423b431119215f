"""One version of a test, taken apart into checks, input and lit directives."""

import re
from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import cached_property, partial
from itertools import chain, groupby

from checkgen.code.instruction import Syntax
from checkgen.code.requests import Annotations
from checkgen.code.subtarget import CPU_ATTRIBUTE, Subtarget
from checkgen.code.targets.nvptx.target import NVPTX, TELLTALE
from checkgen.code.triples import triple_of
from checkgen.filecheck.directives import Directive, parse_check_line
from checkgen.filecheck.options import single_blanks
from checkgen.filecheck.pattern import MATCH_ANYTHING, Pattern, Piece
from checkgen.review.names.renaming import default_variable
from checkgen.review.names.statements import Assertion
from checkgen.review.results import MODULE
from checkgen.testfile.attribution import Check, source_name
from checkgen.testfile.expectations import Expectations
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.base import SourceFunction
from checkgen.testfile.languages.ir import module_triple
from checkgen.testfile.languages.mlir import MLIR
from checkgen.testfile.runs import CheckRun

_COMMENT_WITH_EFFECT = re.compile(
    r"\bexpected-[a-z]+\b.*\{\{|\bLLVM-MCA-|^(?:[;#]|//)--- |^//@|END\.$"
)
_FOR_CPP = re.compile(r"#\s*(?:define|undef|include|if|ifn?def|elif\w*|else|endif|error|pragma)\b")
_IR = re.compile(r"define |@|%[-\w.]+ = ")
_PREFIX = re.compile(r"[A-Z][-A-Z\d_]+")
_REMARKS = ("NOTE", "TODO", "FIXME", "COM", "UTC_ARGS", "XXX", "SAFETY")


class Snapshot:
    def __init__(
        self, test: TestFile, runs: Sequence[CheckRun], verified: Collection[tuple[str, ...]] = ()
    ) -> None:
        """`verified` has the prefixes of each command that checks its own diagnostics."""
        self.test, self.lines, self.runs, self.verified = test, test.lines, runs, verified
        self.expected = Expectations(test, chain.from_iterable(verified)) if verified else None
        prefixes = {prefix for run in runs for prefix in run.prefixes}
        self.definitions: dict[str, list[SourceFunction]] = {}
        for function in test.functions:
            self.definitions.setdefault(function.name, []).append(function)
        self.checks = [
            check
            for check in test.checks(prefixes, keep_stubs=True)
            if check.directive.suffix or not check.directive.is_stub
        ]
        self.lit_directives = [
            single_blanks(lit_line.keyword + lit_line.rest).rstrip() for lit_line in test.lit_lines
        ]
        self.input: dict[int, str] = {}
        """The lines that the tools read, less comments, by number."""
        self.unread_checks: list[str] = []
        """Comments that look like checks, but under a prefix that no RUN line names."""
        self._sort_lines(prefixes)
        self.functions: dict[str, list[Check]] = {}
        """The checks of all prefixes, by what they are about."""
        self._views: dict[tuple[tuple[str, ...], int], dict[str, tuple[Assertion, ...]]] = {}
        self._owners: list[str] = []
        self._positions: dict[str, list[int]] = {prefix: [] for prefix in prefixes}
        for index, check in enumerate(self.checks):
            self._positions[check.directive.prefix].append(index)
        self._assertions: dict[int, list[Assertion]] = {}
        self._inputs: dict[str, list[str]] = {}
        self._prefixes: dict[str, set[str]] = {}
        self._triple = module_triple(test.text)
        self._languages = {id(run): run.output_language for run in runs}
        self._subtargets = {
            id(run): Subtarget.of(triple_of(run.producers, self._triple), run.producers)
            for run in runs
        }
        self.annotations = Annotations(test.text)
        self.group_checks(by_instruction=False)

    def group_checks(self, by_instruction: bool) -> None:
        """Assembler tests have no functions; each line of input can take the place of one."""
        self.functions, self._views = {}, {}
        self._owners = [check.function or MODULE for check in self.checks]
        if by_instruction:
            numbers = list(self.input)
            above = (
                numbers[bisect_left(numbers, check.directive.line + 1) - 1] for check in self.checks
            )
            self._owners = [single_blanks(self.input[number]) for number in above]
        start = 0
        for name, stretch in groupby(self._owners):
            end = start + len(list(stretch))
            self.functions.setdefault(name, []).extend(self.checks[start:end])
            start = end

    def checks_each_instruction(self) -> bool:
        """Whether this is an assembler test with each check directly below what it is about."""
        if not all(run.producers and run.producers[-1].program == "llvm-mc" for run in self.runs):
            return False
        numbers = {check.directive.line for check in self.checks}
        return all(
            line - 1 in numbers or line - 1 in self.input or line in self.input for line in numbers
        )

    def asserted(self, run: CheckRun) -> dict[str, tuple[Assertion, ...]]:
        """What a RUN line asserts about each function that it checks, in the order checked."""
        options = run.filecheck_options
        strictness = options.strict_whitespace + options.keeps_blanks
        key = (run.prefixes, strictness)
        if key not in self._views:
            found: dict[str, list[Assertion]] = {}
            # Merging by position takes time for a RUN line's own checks only.
            indices = sorted(chain(*map(self._positions.__getitem__, run.prefixes)))
            if strictness not in self._assertions:
                self._assertions[strictness] = self._all_assertions(strictness)
            assertions = self._assertions[strictness].__getitem__
            for name, stretch in groupby(indices, key=self._owners.__getitem__):
                found.setdefault(name, []).extend(map(assertions, stretch))
            self._views[key] = {name: tuple(checks) for name, checks in found.items()}
        return self._views[key]

    def layout(self, name: str) -> list[tuple[str, bool]]:
        """A function's check lines as written, and whether each is above its definition."""
        return [
            (self.lines[directive.line - 1], bool(source and directive.line < source.line))
            for directive, _, source in self.functions.get(name, ())
        ]

    @cached_property
    def instructions(self) -> set[str]:
        return {single_blanks(line) for line in self.input.values()}

    @cached_property
    def mentioned(self) -> set[str]:
        """Each word that the input follows with a parenthesis."""
        return set(re.findall(r"\b(\w+) ?\(", "\n".join(self.input.values())))

    def definition(self, name: str) -> SourceFunction | None:
        """Where the input defines what checks call `name`."""
        found = next((check.source for check in self.functions.get(name, ())[:1]), None)
        plain = name if name in self.definitions else source_name(name, self.definitions)
        return found or (self.definitions[plain][0] if plain else None)

    def input_of(self, name: str) -> list[str]:
        if name not in self._inputs:
            function = self.definition(name)
            numbers = range(function.line, function.end + 1) if function else ()
            self._inputs[name] = list(filter(None, map(self.input.get, numbers)))
        return self._inputs[name]

    def as_written(self, name: str) -> tuple[str, ...]:
        """A function's input, with its indentation."""
        function = self.definition(name)
        numbers = range(function.line, function.end + 1) if function else ()
        return tuple(self.lines[number - 1].rstrip() for number in numbers if number in self.input)

    def prefixes_of(self, name: str) -> set[str]:
        if name not in self._prefixes:
            self._prefixes[name] = {
                check.directive.prefix for check in self.functions.get(name, ())
            }
        return self._prefixes[name]

    def line_of(self, name: str) -> int:
        if name in self.functions:
            return self.functions[name][0].directive.line
        function = self.definition(name)
        return function.line if function else 1

    def syntax(self, run: CheckRun, assertions: Sequence[Assertion]) -> tuple[Syntax, str]:
        """The language and the target of some of a RUN line's checks."""
        language, target = self._languages[id(run)], self.subtarget(run).triple
        first = assertions[0][1] if assertions else ""
        if language == "mlir" or (not (language or target) and self.test.language is MLIR):
            return "mlir", ""
        if language == "text" or first.startswith(("'", "name: @")):
            return "text", ""
        if first.startswith("name:"):
            return "mir", ""
        as_printed = first
        if "[[" in first or "{{" in first:
            as_printed = Pattern.parse(first).respelled(
                lambda piece: "%v" if piece.definition == "%.*" else "_"
            )
        if language or _IR.match(as_printed):
            return language or "ir", ""
        if target.startswith(NVPTX.architectures) or (
            not target and any(TELLTALE.search(pattern) for _, pattern in assertions)
        ):
            return "ptx", ""
        return "asm", target

    def subtarget(self, run: CheckRun, function: str = "") -> Subtarget:
        """What a RUN line asks for, or what it compiles one function for."""
        asked = self._subtargets[id(run)]
        if not (function and self._has_target_attributes):
            return asked
        source = self.input_of(function)
        if source and source[0].startswith("define"):
            header = source[
                : next((row for row, line in enumerate(source) if line.endswith("{")), 0) + 1
            ]
            return asked.for_function(self.annotations.written_into(" ".join(header)))
        return asked._replace(cpu=asked.cpu or self._only_cpu)

    @cached_property
    def _has_target_attributes(self) -> bool:
        return '"target-' in self.test.text

    @cached_property
    def _only_cpu(self) -> str:
        """The CPU that the input's attributes name, if they name just one."""
        named = set(CPU_ATTRIBUTE.findall(self.test.text))
        return named.pop() if len(named) == 1 else ""

    @cached_property
    def types(self) -> set[str]:
        """The variables that generated checks would use for the input's named types."""
        lines = (line for line in self.input.values() if line[0] == "%" and " = type " in line)
        return {default_variable(line[1:].partition(" = ")[0].strip('"')) for line in lines}

    def _all_assertions(self, strictness: int) -> list[Assertion]:
        return [
            self._assertion(directive, strictness)
            if strictness or literal or "  " in pattern or "\t" in pattern or "@LINE" in pattern
            else (suffix, pattern)
            for directive, _, _ in self.checks
            for _, _, suffix, pattern, literal in [directive]
        ]

    def _assertion(self, directive: Directive, strictness: int) -> Assertion:
        line, pattern = directive.line, directive.pattern
        if strictness == 2:
            written = self.lines[line - 1]
            pattern = written[directive.spans(written).after_colon]
        elif not strictness and ("  " in pattern or "\t" in pattern):
            pattern = single_blanks(pattern)
        if "@LINE" in pattern and not directive.literal:
            pattern = Pattern.parse(pattern).respelled(partial(self._line_meant, line))
        return directive.suffix + ("{LITERAL}" if directive.literal else ""), pattern

    def _line_meant(self, line: int, piece: Piece) -> str:
        """`@LINE-1` and `@LINE-2` assert the same if they name the same line of input."""
        meant = piece.line_offset is not None and self.input.get(line + piece.line_offset)
        return f"<line of {single_blanks(meant)}>" if meant else piece.written

    def _sort_lines(self, prefixes: set[str]) -> None:
        checked = {check.directive.line: check.directive for check in self.checks}
        for_lit = {lit_line.line for lit_line in self.test.lit_lines}
        comments = self.test.comment_lines
        stages = (stage for run in self.runs for stage in run.producers)
        is_preprocessed = self.test.suffix in (".S", ".sx") or any(
            own.is_clang or own.program == "cpp" for own in stages
        )
        for_checks = comments.intersection(checked)
        for number, written in enumerate(self.lines, 1):
            if number in for_checks:
                continue
            line = written.strip()
            if self.expected and number not in checked:
                line = self.expected.code[number - 1]
            if number in self.test.string_lines:
                self.input[number] = f'"{written}'  # Its blanks count, even if it has nothing else.
                continue
            if not line or number in for_lit:
                continue
            is_comment = number in comments
            if number in checked:
                code = (
                    written[: checked[number].spans(written).name.start]
                    .lstrip()
                    .rstrip(" \t;#/*@!")
                )
                self.input.update({number: code} if code else {})
            elif (
                not is_comment
                or (is_preprocessed and _FOR_CPP.match(line))
                or _COMMENT_WITH_EFFECT.search(line)
            ):
                self.input[number] = line
            elif _looks_like_check(line, prefixes):
                self.unread_checks.append(line)


def _looks_like_check(line: str, known: set[str]) -> bool:
    prefix, suffix, pattern = (":" in line and parse_check_line(line)) or ("", "", "")
    if prefix in known or prefix in _REMARKS or (not suffix and pattern == MATCH_ANYTHING):
        return False
    return bool(_PREFIX.fullmatch(prefix))

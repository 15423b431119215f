"""Which commands can tell that a test's comments were edited: all but those known to be blind."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from checkgen.testfile.expectations import verified_prefixes
from checkgen.testfile.file import Part, TestFile
from checkgen.testfile.languages.base import Language
from checkgen.testfile.languages.mlir import MLIR, expectations, split_parts
from checkgen.testfile.runs import CheckRun, Stage, is_test_file, names_part

_IR_READERS = frozenset(
    {"llc", "opt", "lli", "llvm-as", "llvm-link", "llvm-extract", "verify-uselistorder"}
)
_ASKS_FOR_ITS_LINE = re.compile(
    r'__LINE__|__builtin_LINE|\bassert\s*\(|source_location|#\s*include\s*"'
    r"|-(?:error|warning|note|remark)(?:-re)?\s*@"
)
# Debug information, OpenMP's kernel names and locations, sanitisers, coverage and inline assembly.
_HOLDS_POSITIONS = re.compile(
    r"[Ll]ine: ?\d|\.(?:cv_)?loc\s|_l\d+\b|;\d+;\d+;;"
    r"|__ubsan_handle|__covrec|gcov|!srcloc|annotation|DW_AT_\w+_line|Line +Column"
)
# Locations, and what becomes of them in LLVM IR: debug information and OpenMP's names.
_MLIR_POSITIONS = re.compile(r"\.mlir(?![\w.])|<stdin>|:\d++:\d|line(?::| =) \d|_l\d++\b")
_POINTS = re.compile(r"@\s*[-+]\d")
_PLACE = re.compile(r":\d+:\d|:\d+: ")
# These keep comments, read them, or know no `//`.
_CLANG_READS_COMMENTS = re.compile(
    r"--?(?:E$|ansi|std=(?:c89|c90|gnu89|gnu90|iso9899:199[04])|ast-|dump-|rewrite-|traditional"
    r"|W(?:documentation|comment|everything)|gembed-source|fparse-all-comments|code-completion)"
)
# A line that is joined to a comment, or that -verify obeys.
_COMMENT_WITH_EFFECT = re.compile(r"\\\n\s*//|//(?!\s*RUN:).*\\\n|-(?:error|warning|note) *\{\{")

_EXPECTATION = re.compile(r"[\w-]*-(?:error|warning|note|remark|no-diagnostics)\b.*")
_WORD_FOR_WORD = re.compile(r"-e|(?:s([/|,#])[\w.%@()-]+\1[^\n;\\]*\1g?;? ?)+")


def _passes_text_on(stage: Stage) -> bool:
    """Whether comments stay comments on their way through a stage, as in `sed s/XLEN/i32/ %s`."""
    scripts = [word for word in stage.args[1:] if not is_test_file(word)]
    return stage.program in ("cat", "sed") and all(map(_WORD_FOR_WORD.fullmatch, scripts))


def _read_by_mlir(test: TestFile) -> list[tuple[str, int, bool]]:
    """The comments that MLIR's tools obey, each with the place in the code that it is about."""
    lines = test.lines
    targets = expectations(lines) | {part.stop: part.stop for part in split_parts(lines)[:-1]}
    is_code = [line.lstrip()[:2] not in ("", "//") for line in lines] if targets else []
    code_above = [0, *accumulate(is_code)]
    return [(lines[index], code_above[to], is_code[to]) for index, to in targets.items()]


class CommentEdit:
    """Two versions of a test. Any tool can tell them apart if their code differs."""

    def __init__(self, before: TestFile, after: TestFile) -> None:
        self._before, self._after = before, after
        self.changes_text = before.text != after.text

    def may_change(self, stages: Sequence[Stage], output: str | None) -> bool:
        """Whether a pipeline may behave otherwise. `output` is what it printed, if known."""
        readers = (
            (next((each for each in stages[index:] if not _passes_text_on(each)), stage), language)
            for index, stage in enumerate(stages)
            for word in (stage.words if stage.program != "split-file" else ())
            if (language := self._edited_language(word.rpartition("=")[2]))
        )
        return not all(self._is_blind(stage, language, output) for stage, language in readers)

    def changes_checks(self, run: CheckRun) -> bool:
        """Whether what a FileCheck reads under its prefixes differs."""

        def read(test: TestFile) -> list[object]:
            return [
                (test.lines[each.line - 1].lstrip(), each.line if "@LINE" in each.pattern else 0)
                for each in test.directives(run.prefixes)
            ]

        return read(self._before) != read(self._after)

    def _is_blind(self, stage: Stage, language: Language, output: str | None) -> bool:
        if self._changes_input or (verified_prefixes(stage) and self._changes_expectations):
            return False
        if stage.is_clang and language.is_c:
            if self._has_comments_with_effect or any(map(_CLANG_READS_COMMENTS.match, stage.args)):
                return False
            quiet = output is not None and not (
                _HOLDS_POSITIONS.search(output) or _PLACE.search(output)
            )
            asks = _ASKS_FOR_ITS_LINE.search(self._after.text)
            return (quiet and not asks) or not self._moves_code
        if language is MLIR and stage.program.endswith(("-opt", "-translate")):
            return self._is_mlir_blind(stage, output)
        reads_ir = stage.program in _IR_READERS and language.name in ("ir", "mir")
        if not (reads_ir or stage.program == "llvm-mca"):
            return False
        # Only their diagnostics name a line of the input.
        says_where = any(each.descriptor == 2 for each in stage.redirects) and (
            output is None or re.search(rf"(?:<stdin>|{re.escape(self._after.suffix)}):\d", output)
        )
        return not (says_where and self._moves_code)

    def _is_mlir_blind(self, stage: Stage, output: str | None) -> bool:
        has_own_marker = any("split-input-file=" in word for word in stage.args)
        if has_own_marker or not self._keeps_what_mlir_reads:
            return False
        quiet = output is not None and not _MLIR_POSITIONS.search(output)
        return quiet or not self._moves_code

    @cached_property
    def _changes_input(self) -> bool:
        old, new = (
            [line for n, line in enumerate(test.lines, 1) if n not in test.comment_lines and line]
            for test in (self._before, self._after)
        )
        return old != new

    @cached_property
    def _changes_expectations(self) -> bool:
        old, new = (_EXPECTATION.findall(test.text) for test in (self._before, self._after))
        return old != new

    @cached_property
    def _keeps_what_mlir_reads(self) -> bool:
        return _read_by_mlir(self._before) == _read_by_mlir(self._after)

    def _edited_language(self, word: str) -> Language | None:
        """That of the test or of the part which a word names, if it was edited."""
        if is_test_file(word):
            return self._after.language if self.changes_text else None
        return next((p.language for p in self._edited_parts if names_part(word, p.name)), None)

    @cached_property
    def _edited_parts(self) -> list[Part]:
        before, after = self._before, self._after
        old = {part.name: (part.line, before.lines[part.line : part.end]) for part in before.parts}
        keeps_numbers = "--leading-lines" in after.text
        return [
            part
            for part in after.parts[1:]
            for line, lines in [old.get(part.name, (0, []))]
            if lines != after.lines[part.line : part.end] or (keeps_numbers and line != part.line)
        ]

    @cached_property
    def _moves_code(self) -> bool:
        """Comments count if they point at another line."""
        old, new = (
            [n for n, line in enumerate(test.lines, 1) if test.is_code(n) or _POINTS.search(line)]
            for test in (self._before, self._after)
        )
        return old != new

    @cached_property
    def _has_comments_with_effect(self) -> bool:
        old, new = (_COMMENT_WITH_EFFECT.findall(each.text) for each in (self._before, self._after))
        return old != new

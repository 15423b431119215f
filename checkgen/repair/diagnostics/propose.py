"""Gathers what a test's verifying commands complain of, over several attempts to satisfy them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from checkgen.prefixes.cover import cover
from checkgen.problems import Problem
from checkgen.repair.diagnostics.complaints import Complaint
from checkgen.repair.diagnostics.wishes import Seen, Verification, Wishes, wishes
from checkgen.repair.diagnostics.writing import edits_for
from checkgen.testfile.edits import Edit, line_before
from checkgen.testfile.expectations import Expectation, Expectations
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.mlir import split_parts
from checkgen.testfile.runs import names_part


class Command(NamedTuple):
    line: int
    prefixes: tuple[str, ...]
    feeds_filecheck: bool


class Mender:
    """A tool tells only what is wrong. Whether a command that is content compiles some line under
    an `#if` shows when it complains of the edit to that line.
    """

    def __init__(self, test: TestFile, name: str, commands: Sequence[Command]) -> None:
        """`name` is that of the test's file."""
        self._test, self._name, self._commands = test, name, commands
        self._expected = Expectations(test, {p for own in commands for p in own.prefixes})
        self._missing: list[list[Expectation]] = [[] for _ in commands]
        self._unexpected: list[list[Seen]] = [[] for _ in commands]
        self._compiled: list[set[int]] = [set() for _ in commands]
        self._has_run: set[int] = set()
        self._empty: set[int] = set()

    def learn(self, index: int, complaints: Iterable[Complaint], edits: Sequence[Edit]) -> bool:
        """From a command's run on the text with these `edits`. Says whether anything was new."""
        edited, known = Expectations(self._test.edited(edits), ()), self._knowledge(index)
        touched = {edit.line for edit in edits}
        for complaint in complaints:
            place = self._place(complaint, edited, edits)
            if complaint.kind == "empty":
                self._empty.add(index)
            elif isinstance(place, int) and (place in touched or self._is_aimed_at(place, touched)):
                self._compiled[index].add(place)
            elif index not in self._has_run:
                self._note(index, complaint, place)
        if self._missing[index] or self._unexpected[index]:
            self._has_run.add(index)
        return self._knowledge(index) != known

    def edits(self, may_move: bool) -> list[Edit]:
        """Raises `Problem` if the complaints cannot all be met."""
        runs = [
            Verification(
                line, prefixes, self._missing[at], self._unexpected[at], partial(self._reads, at)
            )
            for at, (line, prefixes, _) in enumerate(self._commands)
        ]
        found = wishes(self._expected, runs)
        self._require_valid_input(found)
        speaking = {
            wish.prefix for own in (*found.added.values(), *found.instead.values()) for wish in own
        }
        for own in self._expected.all:
            readers = [run for run in runs if own.prefix in run.prefixes]
            if not own.severity and any(
                run.unexpected and speaking & {*run.prefixes} for run in readers
            ):
                found.instead[own] = []
        readers_of = {
            p: {at for at, run in enumerate(runs) if p in run.prefixes}
            for run in runs
            for p in run.prefixes
        }
        return edits_for(
            self._expected, found, cover(self._empty - self._speaking(), readers_of), may_move
        )

    def _speaking(self) -> set[int]:
        return {index for index, seen in enumerate(self._unexpected) if seen}

    def _knowledge(self, index: int) -> object:
        complaints = len(self._missing[index]) + len(self._unexpected[index])
        return complaints, len(self._compiled[index]), index in self._empty

    def _reads(self, index: int, line: int) -> bool:
        is_optional = line in self._test.conditional_lines or self._test.part_at(line).name
        targets = (self._expected.target(own) for own in self._expected.all if own.line == line)
        return not is_optional or not self._compiled[index].isdisjoint([line, *targets])

    def _is_aimed_at(self, line: int, comments: set[int]) -> bool:
        aimed = (own for own in self._expected.all if own.line in comments)
        return any(self._expected.target(own) == line for own in aimed)

    def _place(
        self, complaint: Complaint, edited: Expectations, edits: Sequence[Edit]
    ) -> int | str:
        """A line of the old test, or else a place as an expectation spells it."""
        file, line = complaint.file, complaint.line
        parts = (part for part in edited.test.parts[1:] if names_part(file, part.name))
        if part := next(parts, None):
            return line_before(edits, line + edited.lines_above(part.line + 1))
        name = file.rpartition("/")[2]
        if line and name in (self._name, "<stdin>", ""):
            return min(line_before(edits, line), len(self._test.lines))
        if self._expected.is_mlir:
            return "unknown"
        if not file or file[0] == "<":
            return "*:*"
        # The compiler's own headers change their lines with every release.
        return f"{name}:{'*' if '/lib/clang/' in file else line}"

    def _note(self, index: int, complaint: Complaint, place: int | str) -> None:
        kind, severity, text, *_ = complaint
        expected, missing = self._expected, self._missing[index]
        own = [e for e in expected.all if e.prefix in self._commands[index].prefixes]
        if kind == "unexpected":
            self._unexpected[index].append(Seen(place, severity, text))
        elif kind == "severity":
            for old in [e for e in own if e.severity == text and expected.target(e) == place][:1]:
                self._unexpected[index].append(Seen(place, severity, old.text))
        else:
            taken = Counter(missing)
            alike = (
                e for e in own if (e.line, e.severity) == (place, severity) and taken[e] < e.least
            )
            missing += [e for e in alike if e.text.partition("\\n")[0].strip() == text.strip()][:1]

    def _require_valid_input(self, found: Wishes) -> None:
        """An error in code that is there to be compiled and checked is no diagnostic to expect."""
        lines = self._test.lines
        sections = split_parts(lines) if self._expected.is_mlir else [range(len(lines))]
        errors = {own.line - 1 for own in self._expected.all if own.severity == "error"}
        for command, seen in zip(self._commands, self._unexpected, strict=True):
            for place, severity, message in seen if command.feeds_filecheck else ():
                section = next(
                    (s for s in sections if isinstance(place, int) and place - 1 in s), ()
                )
                if severity == "error" and errors.isdisjoint(section):
                    line = place if isinstance(place, int) else command.line
                    raise Problem(f"the input no longer compiles: {message}", line)

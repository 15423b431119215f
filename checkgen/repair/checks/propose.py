"""The edits that would make a test's hand-written checks hold for all of its RUN lines."""

from collections.abc import Container, Iterator, Sequence, Set
from functools import cache
from typing import NamedTuple

from checkgen.filecheck.matching import Input
from checkgen.prefixes.names import PrefixNamer, mentioned, traits
from checkgen.prefixes.rewrite import rewritten
from checkgen.problems import Message, Problem
from checkgen.repair.checks.negatives import respell_bans
from checkgen.repair.checks.one_run import Means, RunMender
from checkgen.repair.checks.rewrite.prefixes import combined
from checkgen.repair.checks.rewrite.worksheet import Worksheet
from checkgen.testfile.checked import Checked
from checkgen.testfile.edits import Choice, Edit, Swap
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun
from checkgen.words import quote


class Mended(NamedTuple):
    edits: tuple[Edit, ...] = ()
    """Those that are certain. Each is of one line."""
    obstacles: tuple[Message, ...] = ()
    """Why they will not make the test pass."""
    swaps: frozenset[Swap] = frozenset()
    """What this test shows to have changed in the output. Other tests' doubts may be settled so."""
    doubted: frozenset[Swap] = frozenset()
    """The swaps of which it would help to know."""
    run_lines: tuple[Edit, ...] = ()
    """They add the prefixes that the edits need."""
    choices: tuple[Choice, ...] = ()


def propose(
    test: TestFile,
    runs: Sequence[Checked],
    failing: Container[int],
    generated: Container[int] = (),
    known: Set[Swap] = frozenset(),
    paths: Sequence[str] = (),
    may_add_prefixes: bool = False,
) -> Mended:
    """Nothing is certain to pass until FileCheck has seen it.

    `failing` are the RUN lines that it rejects now. The `generated` lines are not edited, the
    `known` swaps are from other tests, and no check may name the `paths`.
    """
    proposer = _Proposer(test, runs, failing, generated)
    first = outcome = proposer.in_turn(Means(set(known), paths, may_move=True))
    if not (first.obstacles or proposer.holds(first)):
        outcome = proposer.apart(Means(set(known), paths, may_move=True), may_add_prefixes)
        if outcome.obstacles or not proposer.holds(outcome):
            plain = proposer.in_turn(Means(set(known), paths, may_move=False))
            outcome = plain if not plain.obstacles and proposer.holds(plain) else outcome
    respell_bans(outcome.sheet, runs)
    edits = tuple(outcome.sheet.edits())
    outcome.obstacles += _read_by_lit(test, edits)
    return Mended(
        edits,
        tuple(dict.fromkeys(outcome.obstacles)),
        frozenset(outcome.means.known - known),
        frozenset(outcome.doubted),
        tuple(rewritten(test, outcome.prefixes)),
        tuple(outcome.choices),
    )


def _read_by_lit(test: TestFile, edits: Sequence[Edit]) -> Iterator[Message]:
    """`{LITERAL}` leaves no way to disguise text that lit would obey."""
    for edit in edits:
        if edit.lines and test.with_text(edit.lines[0]).lit_lines:
            cause = f"lit would take {quote(edit.lines[0])} for one of its own lines"
            yield Message("error", cause, edit.line)


def _alike(run: Checked) -> object:
    return run[1:], run.prefixes


class _Attempt:
    def __init__(self, sheet: Worksheet, means: Means) -> None:
        self.sheet, self.means = sheet, means
        self.obstacles: list[Message] = []
        self.doubted: set[Swap] = set()
        self.choices: list[Choice] = []
        self.is_bent = False
        """Whether what was mended for one run was mended again for another."""
        self.prefixes: dict[CheckRun, list[str]] = {}
        """Of the RUN lines that get further ones."""
        self.unconfirmed: list[Checked] = []
        """The runs whose checks were not followed after the last change to them."""


class _Proposer:
    def __init__(
        self,
        test: TestFile,
        runs: Sequence[Checked],
        failing: Container[int],
        generated: Container[int],
    ) -> None:
        self._test, self._failing, self._generated = test, failing, generated
        distinct = {_alike(run): run for run in reversed(runs)}
        self._runs = sorted(distinct.values(), key=lambda run: (run.line not in failing, run.line))
        self._all, self._input = runs, cache(Input)

    def in_turn(self, means: Means) -> _Attempt:
        """Mend for one run after another. Mostly the first leaves nothing to do for the rest."""
        attempt = _Attempt(Worksheet(self._test, self._generated), means)
        changed: set[str] = set()
        for at, run in enumerate(self._runs):
            is_affected = run.line in self._failing or not changed.isdisjoint(run.prefixes)
            earlier = set(attempt.sheet.edits()) if changed and is_affected else set()
            if is_affected and (prefixes := self._mend(attempt.sheet, run, attempt)):
                # A check that is bent to suit two runs would be about another line in each.
                attempt.is_bent |= not earlier.issubset(attempt.sheet.edits())
                changed |= prefixes
                sharing = (e for e in self._runs[: at + 1] if not prefixes.isdisjoint(e.prefixes))
                attempt.unconfirmed += (e for e in sharing if e not in attempt.unconfirmed)
        return attempt

    def apart(self, means: Means, may_add_prefixes: bool) -> _Attempt:
        """Mend for each run alone, and give those that disagree checks of their own."""
        attempt = _Attempt(Worksheet(self._test, self._generated), means)
        sheets = [Worksheet(self._test, self._generated) for _ in self._runs]
        for sheet, run in zip(sheets, self._runs, strict=True):
            if run.line in self._failing:
                self._mend(sheet, run, attempt)
        namer = PrefixNamer([traits(run.command) for run in self._all], mentioned(self._test))

        def new_prefix(wanting: Set[int]) -> str:
            chosen = [_alike(self._runs[index]) for index in wanting]
            members = [index for index, run in enumerate(self._all) if _alike(run) in chosen]
            name = namer.name(frozenset(members))
            for run in (self._all[index] for index in members):
                attempt.prefixes.setdefault(run.command, [*run.prefixes]).append(name)
            return name

        try:
            attempt.sheet.lines = combined(
                sheets, self._runs, new_prefix if may_add_prefixes else None
            )
        except Problem as problem:
            attempt.obstacles.append(problem.message)
        attempt.unconfirmed = [
            run._replace(command=run.command._replace(prefixes=tuple(prefixes)))
            for run in self._runs
            for prefixes in [attempt.prefixes.get(run.command, run.prefixes)]
        ]
        return attempt

    def holds(self, attempt: _Attempt) -> bool:
        menders = (self._mender(attempt.sheet, run, attempt) for run in attempt.unconfirmed)
        return not attempt.is_bent and all(mender.holds() for mender in menders)

    def _mend(self, sheet: Worksheet, run: Checked, attempt: _Attempt) -> set[str]:
        mender = self._mender(sheet, run, attempt)
        prefixes = mender.mend()
        attempt.obstacles += mender.obstacles
        attempt.doubted |= mender.doubted
        attempt.choices += mender.choices
        return prefixes

    def _mender(self, sheet: Worksheet, run: Checked, attempt: _Attempt) -> RunMender:
        return RunMender(sheet, run, self._input(run.output, run.options), attempt.means)

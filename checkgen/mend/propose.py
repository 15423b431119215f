"""The edits that would make a test's hand-written checks hold for all of its RUN lines."""

from collections.abc import Container, Iterator, Sequence, Set
from functools import cache

from checkgen.filecheck.matching import Input
from checkgen.mend.line.reword import Swap
from checkgen.mend.model import Checked, Mending, Proposal
from checkgen.mend.negatives import outdated
from checkgen.mend.one_run import Means, RunMender
from checkgen.mend.rewrite.prefixes import combined
from checkgen.mend.rewrite.worksheet import Worksheet
from checkgen.mend.risks import with_flags
from checkgen.problems import Message, Problem
from checkgen.testfile.file import TestFile
from checkgen.words import quote


def propose(
    test: TestFile,
    runs: Sequence[Checked],
    failing: Container[int],
    generated: Container[int] = (),
    known: Set[Swap] = frozenset(),
    paths: Sequence[str] = (),
) -> Proposal:
    """Nothing is certain to pass until FileCheck has seen it.

    `failing` are the RUN lines that it rejects now. The `generated` lines are not edited, the
    `known` swaps are from other tests, and no check may name the `paths`.
    """
    proposer = _Proposer(test, runs, failing, generated)
    first = outcome = proposer.in_turn(Means(set(known), paths, may_move=True))
    if not (first.obstacles or proposer.holds(first)):
        outcome = proposer.apart(Means(set(known), paths, may_move=True))
        if outcome.obstacles or not proposer.holds(outcome):
            plain = proposer.in_turn(Means(set(known), paths, may_move=False))
            outcome = plain if not plain.obstacles and proposer.holds(plain) else outcome
    mendings = with_flags(test, [run.command for run in runs], list(outcome.sheet.mendings()))
    outcome.obstacles += _read_by_lit(test, mendings)
    return Proposal(
        mendings,
        tuple(dict.fromkeys(outcome.obstacles)),
        tuple(outdated(test, runs, mendings)),
        frozenset(outcome.means.known - known),
        frozenset(outcome.doubted),
    )


def _read_by_lit(test: TestFile, mendings: Sequence[Mending]) -> Iterator[Message]:
    """`{LITERAL}` leaves no way to disguise text that lit would obey."""
    for each in mendings:
        if each.new and test.with_text(each.new).lit_lines:
            cause = f"lit would take {quote(each.new)} for one of its own lines"
            yield Message("error", cause, each.edit.line)


class _Attempt:
    def __init__(self, sheet: Worksheet, means: Means) -> None:
        self.sheet, self.means = sheet, means
        self.obstacles: list[Message] = []
        self.doubted: set[Swap] = set()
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
        distinct = {run[1:] + run.prefixes: run for run in reversed(runs)}
        self._runs = sorted(distinct.values(), key=lambda run: (run.line not in failing, run.line))
        self._input = cache(Input)

    def in_turn(self, means: Means) -> _Attempt:
        """Mend for one run after another. Mostly the first leaves nothing to do for the rest."""
        attempt = _Attempt(Worksheet(self._test, self._generated), means)
        changed: set[str] = set()
        for at, run in enumerate(self._runs):
            is_affected = run.line in self._failing or not changed.isdisjoint(run.prefixes)
            if is_affected and (prefixes := self._mend(attempt.sheet, run, attempt)):
                changed |= prefixes
                sharing = (e for e in self._runs[: at + 1] if not prefixes.isdisjoint(e.prefixes))
                attempt.unconfirmed += (e for e in sharing if e not in attempt.unconfirmed)
        return attempt

    def apart(self, means: Means) -> _Attempt:
        """Mend for each run alone, and give those that disagree checks of their own."""
        attempt = _Attempt(Worksheet(self._test, self._generated), means)
        sheets = [Worksheet(self._test, self._generated) for _ in self._runs]
        for sheet, run in zip(sheets, self._runs, strict=True):
            if run.line in self._failing:
                self._mend(sheet, run, attempt)
        try:
            attempt.sheet.lines = combined(sheets, self._runs)
        except Problem as problem:
            attempt.obstacles.append(problem.message)
        attempt.unconfirmed = list(self._runs)
        return attempt

    def holds(self, attempt: _Attempt) -> bool:
        return all(self._mender(attempt.sheet, run, attempt).holds() for run in attempt.unconfirmed)

    def _mend(self, sheet: Worksheet, run: Checked, attempt: _Attempt) -> set[str]:
        mender = self._mender(sheet, run, attempt)
        prefixes = mender.mend()
        attempt.obstacles += mender.obstacles
        attempt.doubted |= mender.doubted
        return prefixes

    def _mender(self, sheet: Worksheet, run: Checked, attempt: _Attempt) -> RunMender:
        return RunMender(sheet, run, self._input(run.output, run.options), attempt.means)

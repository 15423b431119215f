"""The edits that would make a test's hand-written checks hold for all of its RUN lines."""

from collections.abc import Container, Sequence, Set

from checkgen.filecheck.matching import Input
from checkgen.mend.line.reword import Swap
from checkgen.mend.model import Checked, Proposal
from checkgen.mend.one_run import RunMender
from checkgen.mend.risks import with_flags
from checkgen.mend.worksheet import Worksheet
from checkgen.testfile.file import TestFile


def propose(
    test: TestFile,
    runs: Sequence[Checked],
    failing: Container[int],
    generated: Container[int] = (),
    known: Set[Swap] = frozenset(),
    paths: Sequence[str] = (),
) -> Proposal:
    sheet, swaps = Worksheet(test, generated), set(known)
    obstacles, doubted = [], set()
    for run in runs:
        mender = RunMender(sheet, run, Input(run.output, run.options), swaps)
        mender.mend()
        obstacles += mender.obstacles
        doubted |= mender.doubted
    return Proposal(
        with_flags(test, [run.command for run in runs], list(sheet.mendings())),
        tuple(obstacles),
        (),
        frozenset(swaps - known),
        frozenset(doubted),
    )

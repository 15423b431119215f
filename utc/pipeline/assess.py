"""Review a proposal as `utc review` would the written test."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from checkgen.behaviour.verdict import Verdict
from checkgen.change import assess as review
from checkgen.change.changes import FileChange, FunctionChange
from checkgen.change.setup import inseparable
from checkgen.repair.generated.propose import propose_edits
from checkgen.review.compared import as_checks
from checkgen.review.flags import Flag
from checkgen.review.results import COMPARED, MERGED
from checkgen.testfile.compared import comparisons
from checkgen.testfile.conflicts import our_side, require_no_conflict, their_side
from checkgen.testfile.edits import Edit
from checkgen.testfile.expectations import verified_in
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun
from utc.pipeline.case import Case, Proposal
from utc.runner.script import possible_runs


def assess(
    case: Case,
    proposal: Proposal,
    raised: Mapping[Edit, Sequence[Flag]],
    miscompiled: Sequence[Verdict],
) -> FileChange:
    """`raised` are the verifier's flags."""
    old, new, edits = case.on_disk, proposal.run.test, proposal.edits
    if old.text != our_side(old.text):
        if not case.policy.is_thorough:
            require_no_conflict(old.text, "It is settled whole: run a plain update on it.")
        return review.with_miscompiles(_of_merge(case, proposal), miscompiled)
    runs, new_runs = (_runs(case, proposal, test) for test in (old, new))
    verified = verified_in(proposal.run.steps)
    change = review.assess(
        case.path, old, runs, edits, proposal.hand_written, raised, new_runs, verified
    )
    outputs = tuple(_of_expected_outputs(case, proposal))
    if outputs or case.owner:
        change = change._replace(functions=(*outputs, *change.functions))
        change = inseparable(change, COMPARED if outputs else "", edits)
    return review.with_miscompiles(change, miscompiled)


def _runs(case: Case, proposal: Proposal, test: TestFile) -> list[CheckRun]:
    return (
        proposal.run.check_runs if case.owner else possible_runs(test, case.project.substitutions)
    )


def _of_expected_outputs(case: Case, proposal: Proposal) -> Iterator[FunctionChange]:
    tests = case.on_disk, proposal.run.test
    for pair in zip(*(comparisons(proposal.run.steps, test) for test in tests), strict=True):
        if pair[0].command in case.compared:
            old, new = (
                as_checks(test.lines[lines.start : lines.stop], command)
                for test, (command, lines) in zip(tests, pair, strict=True)
            )
            yield review.of_expected_output(case.path, old, new)


def _of_merge(case: Case, proposal: Proposal) -> FileChange:
    """What is a risk against only one side is the other side's own work."""
    old, new = case.on_disk, proposal.run.test
    new_runs, sides = _runs(case, proposal, new), []
    for side in (old.with_text(pick(old.text)) for pick in (our_side, their_side)):
        edits = propose_edits(side, new, proposal.prefixes)
        runs = _runs(case, proposal, side)
        sides.append(review.assess(case.path, side, runs, edits, new_runs=new_runs))
    ours, theirs = sides
    risks = {(own.function, flag.name) for own in theirs.functions for flag in own.flags}
    changes = (
        replace(own, flags=tuple(f for f in own.flags if (own.function, f.name) in risks))
        for own in ours.functions
    )
    return inseparable(
        ours._replace(old=bytes(old), functions=tuple(changes)), MERGED, proposal.edits
    )

"""All that speaks against some edits, given what the edited test's RUN lines print."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field

from checkgen.code.effects import effect_in
from checkgen.code.tokens import text_of
from checkgen.problems import Message
from checkgen.review.flags import Flag
from checkgen.testfile.checked import Checked
from checkgen.testfile.edits import Edit, Swap
from checkgen.verify import functions, negatives, structure, surroundings
from checkgen.verify.placement import Placement, Revision, Versions
from checkgen.verify.reach import lost_reach
from checkgen.verify.subject import loses_effect, other_subject, swaps_of
from checkgen.words import quote


@dataclass
class Findings:
    errors: list[Message] = field(default_factory=list)
    """Nothing is written with one of these."""
    flags: dict[Edit, list[Flag]] = field(default_factory=dict)
    """A person may accept these."""
    swaps: set[Swap] = field(default_factory=set)
    """What this test shows to have changed, as evidence for others."""
    doubted: set[Swap] = field(default_factory=set)
    """What evidence would settle a flag."""
    reordered: set[int] = field(default_factory=set)
    """The RUN lines for which checks have changed places."""
    unplaced: list[Message] = field(default_factory=list)
    """Errors unless FileCheck rejects the text anyway: an edited check could not be judged."""

    def flag(self, found: Iterable[tuple[Edit, Flag]]) -> None:
        for edit, flag in found:
            if flag not in self.flags.setdefault(edit, []):
                self.flags[edit].append(flag)


def examine(
    versions: Versions, runs: Sequence[Checked], known: Set[Swap] = frozenset(), folder: str = ""
) -> Findings:
    """`known` is what other tests have shown, and `folder` is where this one is."""
    findings = Findings()
    distinct = {(run.prefixes, run.output, run.options, run.lines): run for run in reversed(runs)}
    placements = [Placement(versions, run) for run in reversed(distinct.values())]
    for placement in placements:
        findings.errors += negatives.violations(placement)
        findings.flag(negatives.disarmed(placement, versions))
        if any(placed.edit for placed in placement.all) or placement.deleted:
            _examine_structure(placement, versions, findings)
            findings.errors += surroundings.matches_in_folder(placement, folder)
    findings.errors += functions.moved_out(versions, {p for run in runs for p in run.prefixes})
    revisions = [revision for placement in placements for revision in placement.revisions()]
    _examine_revisions(revisions, known, findings)
    made = {(text_of(old), text_of(new)) for r in revisions for _, old, new in r.differences}
    for placement in placements:
        findings.errors += negatives.reworded_bans(placement, made)
    findings.errors = list(dict.fromkeys(findings.errors))
    return findings


def _examine_structure(placement: Placement, versions: Versions, findings: Findings) -> None:
    findings.flag(structure.deletions(placement, versions))
    findings.flag(structure.moves(placement))
    findings.flag(structure.new_blocks(placement))
    findings.flag(functions.aimed_elsewhere(placement, versions))
    for check, hit, _, edit in placement.checks:
        if edit and edit.source:
            findings.reordered.add(placement.run.line)
        if edit and not hit:
            cause = f"utc cannot tell which line {quote(check.pattern)} would match"
            findings.unplaced.append(Message("error", cause, edit.line))


def _examine_revisions(revisions: Sequence[Revision], known: Set[Swap], findings: Findings) -> None:
    checks_with: defaultdict[Swap, set[int]] = defaultdict(set)
    for revision in revisions:
        for swap in swaps_of(revision):
            checks_with[swap].add(revision.was.line)
    repeated = {swap for swap, lines in checks_with.items() if len(lines) > 1}
    for revision in revisions:
        if loses_effect(revision.old, revision.line):
            cause = f"the {effect_in(revision.old)} of {quote(revision.was.pattern)} is gone"
            findings.errors.append(Message("error", cause, revision.was.line))
        findings.errors += surroundings.follows_discarded_names(revision)
        findings.flag((revision.edit, flag) for flag in lost_reach(revision))
        doubt = other_subject(revision)
        if doubt and not (doubt.settled_by and doubt.settled_by <= repeated | known):
            findings.flag([(revision.edit, doubt.flag)])
            findings.doubted |= doubt.settled_by
        else:
            findings.swaps.update(swaps_of(revision))

"""Carry out what was decided of each offer."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from checkgen.choice.model import FunctionChange, Offer, Ruling
from checkgen.choice.naming import read_names, rule_by_names
from checkgen.choice.offer import as_reviewed
from checkgen.problems import Message, Problem
from checkgen.review.snapshot import Snapshot
from checkgen.testfile.file import TestFile
from utc.runner.script import possible_runs
from utc.system import files

Rulings = Mapping[FunctionChange, Ruling]
Decide = Callable[[Sequence[Offer]], Rulings]

_MOST_SHOWN = 8


class Applied(NamedTuple):
    accepted: tuple[FunctionChange, ...]
    """Those that were written, or would have been."""
    is_whole: bool
    messages: tuple[Message, ...]
    diff: str = ""
    is_refused: bool = False
    """Whether the file could not be written."""


def deciding_by_names(
    tests: Sequence[str],
    accept: Sequence[str],
    reject: Sequence[str],
    risky: bool,
    is_watching: bool = False,
) -> Decide:
    def decide(offers: Sequence[Offer]) -> Rulings:
        changes = [change for offer in offers for change in offer.changes]
        spelled = {os.path.realpath(path): path for path in tests} if accept or reject else {}
        twins = _in_review_words(offers) if accept or reject else {}
        known = [*changes, *twins.values()]
        accepted, rejected = (
            read_names(names, known, lambda path: spelled.get(os.path.realpath(path)), is_watching)
            for names in (accept, reject)
        )
        return rule_by_names(changes, accepted, rejected, risky, twins)

    return decide


def _in_review_words(offers: Sequence[Offer]) -> dict[FunctionChange, FunctionChange]:
    twins: dict[FunctionChange, FunctionChange] = {}
    for offer in offers:
        if any(each.is_by_hand for each in offer.changes):
            suffix = os.path.splitext(offer.path)[1]
            tests = (TestFile.parse(data, suffix) for data in (offer.old, offer.new))
            twins |= as_reviewed(offer, *(Snapshot(each, possible_runs(each)) for each in tests))
    return twins


def apply(offer: Offer, rulings: Rulings, write: bool, want_diff: bool) -> Applied:
    accepted = tuple(each for each in offer.changes if rulings[each] == "accepted")
    is_whole = len(accepted) == len(offer.changes)
    messages = _about(offer, rulings)
    if not accepted:
        return Applied((), False, messages)
    new = offer.new if is_whole else with_changes(offer, accepted)
    try:
        if write:
            files.replace(offer.path, new, offer.old)
    except Problem as problem:
        return Applied((), False, (problem.message,), is_refused=True)
    diff = files.unified_diff(offer.path, offer.old, new) if want_diff else ""
    return Applied(accepted, is_whole, messages, diff)


def with_changes(offer: Offer, changes: Sequence[FunctionChange]) -> bytes:
    old = TestFile.parse(offer.old, os.path.splitext(offer.path)[1])
    return bytes(old.edited([*offer.along, *(edit for each in changes for edit in each.edits)]))


def _about(offer: Offer, rulings: Rulings) -> tuple[Message, ...]:
    messages = []
    for change in (each for each in offer.changes if each.flags):
        cause = f"{change.title}: {'; '.join(change.flags)}"
        if rulings[change] == "held":
            more = len(change.brief) - _MOST_SHOWN
            shown = [*change.brief[:_MOST_SHOWN], *[f"... and {more:,} more lines"] * (more > 0)]
            advice = "If the new output is right, --risky applies it; -i asks."
            detail = "\n".join([*shown, advice])
            messages.append(Message("error", f"held back {cause}", change.line, detail))
        elif rulings[change] == "accepted":
            messages.append(Message("warning", f"accepted {cause}", change.line))
    if rejected := [each for each in offer.changes if rulings[each] == "rejected"]:
        titles = list(dict.fromkeys(each.title for each in rejected))
        more = len(titles) - _MOST_SHOWN
        named = ", ".join(titles[:_MOST_SHOWN]) + f" and {more:,} more" * (more > 0)
        cause = f"still failing: the change to {named} was rejected"
        is_partial = any(rulings[each] == "accepted" for each in offer.changes)
        detail = "Its other changes were accepted." * is_partial
        messages.append(Message("note", cause, rejected[0].line, detail))
    return tuple(messages)

"""Carry out what was decided of each offer."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from checkgen.choice.model import FunctionChange, Offer, Ruling
from checkgen.choice.naming import read_names, rule_by_names
from checkgen.problems import Message, Problem
from checkgen.testfile.file import TestFile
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
        accepted, rejected = (
            read_names(
                names, changes, lambda path: spelled.get(os.path.realpath(path)), is_watching
            )
            for names in (accept, reject)
        )
        return rule_by_names(changes, accepted, rejected, risky)

    return decide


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
        messages.append(Message("note", cause, rejected[0].line))
    return tuple(messages)

"""`--accept` and `--reject`, which decide as `-i` does but by name."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from checkgen.change.changes import Decision, FunctionChange
from checkgen.problems import Problem
from checkgen.review.causes import cause_id
from checkgen.review.flags import FLAGS
from checkgen.review.rewrites import DECLARATIONS

EQUIVALENT = "equivalent"
"""The id of the group of all the equivalent functions."""
_ID = re.compile("[0-9a-f]{8}")


class Selection(NamedTuple):
    ids: frozenset[str] = frozenset()
    """Of groups, and of causes of risk."""
    flags: frozenset[str] = frozenset()
    paths: frozenset[str] = frozenset()
    functions: frozenset[tuple[str, str]] = frozenset()

    def names_function(self, change: FunctionChange) -> bool:
        names = change.miscompiled or [change.function]
        return all((change.path, name) in self.functions for name in names)

    def names_a_risk(self, change: FunctionChange) -> bool:
        raised = (flag.name for flag in (*change.flags, *change.cures))
        return change.risk in self.ids or not self.flags.isdisjoint(raised)

    def names_every_risk(self, change: FunctionChange) -> bool:
        return change.risk in self.ids or self.flags.issuperset(own.name for own in change.flags)

    def takes_in(self, change: FunctionChange) -> bool:
        in_bulk = change.path in self.paths or (change.is_equivalent and EQUIVALENT in self.ids)
        return in_bulk or self.names_function(change) or self.names_a_risk(change)


def read_names(
    names: Sequence[str],
    changes: Sequence[FunctionChange],
    test_at: Callable[[str], str | None],
    may_come_later: bool = False,
) -> Selection:
    """`test_at` spells a test's path as the changes do.

    A name that fits nothing is an error, unless a change that it fits `may_come_later`.
    """
    if not names:
        return Selection()
    meanings = {own: {own} for own in (EQUIVALENT, *(change.risk for change in changes)) if own}
    for rewrite in {rewrite for change in changes for rewrite in change.rewrites}:
        for name in (rewrite.id, cause_id(rewrite)):
            meanings.setdefault(name, set()).add(rewrite.id)
    known_functions = {
        (change.path, name) for change in changes for name in (change.function, *change.miscompiled)
    }
    ids, flags, paths, functions = set(), set(), set(), set()
    for name in names:
        cuts = ((name[:at], name[at + 1 :]) for at, letter in enumerate(name) if letter == ":")
        place = next(((path, rest) for file, rest in cuts if (path := test_at(file))), None)
        if name in meanings:
            ids |= meanings[name]
        elif path := test_at(name):
            paths.add(path)
        elif name in FLAGS:
            flags.add(name)
        elif place and (may_come_later or place in known_functions):
            functions.add(place)
        elif may_come_later and _ID.fullmatch(name):
            ids.add(name)
        elif place:
            changed = ", ".join(sorted(f for path, f in known_functions if path == place[0] and f))
            cause = f"the checks of `{place[1]}` in {place[0]} would not change"
            raise Problem(
                cause, detail=f"Those that would: {changed or 'none'}. Nothing was written."
            )
        else:
            advice = "`utc fix --check` lists the causes with their ids. Nothing was written."
            raise Problem(f"`{name}` is no flag, and no id or test of this run", detail=advice)
    return Selection(frozenset(ids), frozenset(flags), frozenset(paths), frozenset(functions))


def decide_by_names(
    changes: Sequence[FunctionChange],
    accept: Selection,
    reject: Selection,
    risky: bool,
) -> dict[FunctionChange, Decision]:
    """To reject beats to accept.

    A risky change needs `risky`, or the name of its cause, of all its flags or of its function.
    A miscompile needs the last.
    """
    # A risk is accepted to get its test to pass, which takes the test's other changes too.
    completed = {change.path for change in changes if accept.names_a_risk(change)}
    ids = accept.ids | {DECLARATIONS.id} if accept.ids else accept.ids

    def decision(change: FunctionChange) -> Decision:
        if reject.takes_in(change) or any(rewrite.id in reject.ids for rewrite in change.rewrites):
            return "rejected"
        if any(accept) and not (accept.takes_in(change) or change.is_covered_by(ids)):
            if change.path not in completed:
                return "rejected"
            return "held" if change.flags else "accepted"
        is_allowed = (risky or accept.names_every_risk(change)) and not change.miscompiled
        return "accepted" if is_allowed or accept.names_function(change) else "held"

    decisions = {change: decision(change) for change in changes}
    # Half an update is only made on request.
    whole = (
        set() if any(accept) else {change.path for change in changes if decisions[change] == "held"}
    )
    return {
        change: "held" if change.path in whole and found == "accepted" else found
        for change, found in decisions.items()
    }

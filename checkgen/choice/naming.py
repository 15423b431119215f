"""`--accept` and `--reject`, which decide as `-i` does but by name."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from checkgen.choice.model import FunctionChange, Ruling
from checkgen.problems import Problem

EQUIVALENT = "equivalent"
"""The id of the group of all the equivalent functions."""
_ID = re.compile("[0-9a-f]{8}")


class Named(NamedTuple):
    ids: frozenset[str] = frozenset()
    paths: frozenset[str] = frozenset()
    functions: frozenset[tuple[str, str]] = frozenset()

    def names_function(self, change: FunctionChange) -> bool:
        return (change.path, change.function) in self.functions

    def takes_in(self, change: FunctionChange) -> bool:
        in_bulk = change.path in self.paths or (change.is_equivalent and EQUIVALENT in self.ids)
        return in_bulk or self.names_function(change)


def read_names(
    names: Sequence[str],
    changes: Sequence[FunctionChange],
    test_at: Callable[[str], str | None],
    may_come_later: bool = False,
) -> Named:
    """`test_at` spells a test's path as the changes do.

    A name that fits nothing is an error, unless a change that it fits `may_come_later`.
    """
    known_ids = {like.id for change in changes for like in change.likes} | {EQUIVALENT}
    known_functions = {(change.path, change.function) for change in changes}
    ids, paths, functions = set(), set(), set()
    for name in names:
        cuts = ((name[:at], name[at + 1 :]) for at, letter in enumerate(name) if letter == ":")
        place = next(((path, rest) for file, rest in cuts if (path := test_at(file))), None)
        if name in known_ids:
            ids.add(name)
        elif path := test_at(name):
            paths.add(path)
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
            advice = "`utc fix --check` lists the groups with their ids. Nothing was written."
            raise Problem(f"`{name}` is no group of edits, and no test of this run", detail=advice)
    return Named(frozenset(ids), frozenset(paths), frozenset(functions))


def rule_by_names(
    changes: Sequence[FunctionChange],
    accept: Named,
    reject: Named,
    risky: bool,
    twins: Mapping[FunctionChange, FunctionChange],
) -> dict[FunctionChange, Ruling]:
    """To reject beats to accept. A risky change needs `risky`, or its function's own name.

    A change also answers to the ids of its twin, which is the same change in other words.
    """

    def ruling(change: FunctionChange) -> Ruling:
        twin = twins.get(change, change)
        if reject.takes_in(change) or any(e.id in reject.ids for e in change.likes + twin.likes):
            return "rejected"
        is_covered = change.is_covered_by(accept.ids) or twin.is_covered_by(accept.ids)
        if any(accept) and not (accept.takes_in(change) or is_covered):
            return "rejected"
        is_safe = risky or not change.flags or accept.names_function(change)
        return "accepted" if is_safe else "held"

    rulings = {change: ruling(change) for change in changes}
    # Half an update is only made on request.
    whole = set() if any(accept) else {each.path for each in changes if rulings[each] == "held"}
    return {
        change: "held" if change.path in whole and found == "accepted" else found
        for change, found in rulings.items()
    }

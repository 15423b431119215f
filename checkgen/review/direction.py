"""Whether a flagged change makes atomics weaker or stronger, and so how grave it is."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from typing import get_args

from checkgen.code.shortfall import ScopeSort, Shortfall
from checkgen.review.flags import FLAGS, Direction, Flag

_WORD = re.compile(r"\w+")
_ORDERINGS = {
    "unordered": -1, "relaxed": 0, "monotonic": 0, "volatile": 0, "acquire": 1, "release": 1,
    "aq": 1, "rl": 1, "acq_rel": 2, "aqrl": 2, "sc": 3, "seq_cst": 3,
}  # fmt: skip
# Without a word, PTX's scope is the GPU.
_SCOPES = {"cta": -2, "cluster": -1, "gpu": 0, "sys": 1}
_OF_STRENGTH = ("fence-changed", "ordering-changed", "scope-changed")
_WEAKENINGS = (
    "weaker-than-asked", "wait-weakened", "barrier-lost", "volatile-lost", "moved-across-fence",
)  # fmt: skip
_LOSSES = ("lost-work", "lost-checks")


def words_changed(old: Iterable[str], new: Iterable[str]) -> tuple[list[str], list[str]]:
    """Those that went and those that came, whatever they stand beside."""
    was, now = (Counter(_WORD.findall(" ".join(side))) for side in (old, new))
    return sorted(was - now), sorted(now - was)


def directed(flag: Flag, was: Sequence[Shortfall], now: Sequence[Shortfall]) -> Flag:
    """Given how the old and the new code fall short of their IR."""
    if flag.name not in _OF_STRENGTH:
        return flag
    trend, cured = _trend(flag), [own for own in was if not lacks(own) <= lacks(*now)]
    direction: Direction
    if not lacks(*now) <= lacks(*was):
        direction = "weaker"
    elif cured and (
        _spells_the_default(flag) or (trend == "strengthened" and _only_cures(flag, cured))
    ):
        direction = "cured"
    elif now:
        direction = "still weaker"
    else:
        direction = "stronger" if trend == "strengthened" else "enough"
    return flag._replace(direction=direction)


def lacks(*shortfalls: Shortfall) -> Set[object]:
    """What is missing, however the instruction is spelled."""
    return {
        own._replace(instruction="", missing=(missing,))
        for own in shortfalls
        for missing in own.missing or ("",)
    }


def direction_of(flag: Flag) -> Direction:
    """Against the IR if that is known, or else against the old code."""
    return flag.direction or (_trend(flag) if flag.name in _OF_STRENGTH else "")


def gravity(flag: Flag) -> tuple[int, int]:
    """The gravest is the least."""
    direction = direction_of(flag)
    is_no_atomic = flag.name == "atomic-lowering" and (
        flag.new == ("non-atomic",) or flag.sort == "atomics"
    )
    tiers = (
        flag.name == "miscompiled",
        flag.name in _WEAKENINGS or direction in ("weaker", "weakened") or is_no_atomic,
        flag.name in _LOSSES,
        direction in ("", "still weaker"),
        direction != "cured",
        True,
    )
    return tiers.index(True), FLAGS.index(flag.name)


def is_weakening(flag: Flag) -> bool:
    return gravity(flag)[0] <= 1


def _spells_the_default(flag: Flag) -> bool:
    """An `atom` is relaxed unless it says otherwise."""
    gone, come = words_changed(flag.old, flag.new)
    return flag.name == "ordering-changed" and not gone and _ORDERINGS.keys() & come == {"relaxed"}


def _trend(flag: Flag) -> Direction:
    if _spells_the_default(flag):
        return ""
    if flag.sort != "replaced":
        return "weakened"
    if bool(flag.old) != bool(flag.new):
        return "strengthened" if flag.new else "weakened"
    gone, come = words_changed(flag.old, flag.new)
    if not gone:
        is_narrowed = any({**_SCOPES, **_ORDERINGS}.get(word, 0) < 0 for word in come)
        return "weakened" if is_narrowed else "strengthened" if come else ""
    rises = []
    for ranks in (_ORDERINGS, _SCOPES):
        was, now = ([ranks[word] for word in side if word in ranks] or [0] for side in (gone, come))
        rises.append(min(now) - max(was))
    if min(rises) < 0:
        return "weakened"
    is_understood = set(gone) <= _ORDERINGS.keys() | _SCOPES.keys()
    return "strengthened" if max(rises) > 0 and is_understood else ""


def _only_cures(flag: Flag, cured: Sequence[Shortfall]) -> bool:
    """Whether it is about what was missing, and brings no more than was asked for."""
    _, come = words_changed(flag.old, flag.new)
    of_scope = [own for own in cured if own.sort in get_args(ScopeSort)]
    asked = _WORD.findall(" ".join(own.ordering for own in cured if own not in of_scope))
    if flag.name == "scope-changed":
        return bool(of_scope) and _SCOPES.keys() & come <= {own.scope for own in of_scope}
    # An older CPU has no weaker fence than `acq_rel`.
    is_fence = flag.name == "fence-changed"
    most = max([2 * is_fence, *(_ORDERINGS.get(word, 0) for word in asked)])
    is_wanted = asked or (is_fence and flag.old and of_scope)
    return bool(is_wanted) and all(_ORDERINGS.get(word, 0) <= most for word in come)

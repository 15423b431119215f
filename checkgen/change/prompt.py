"""The questions of `-i`, in order, and what the replies to them decide."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from checkgen.change.changes import Decision, FunctionChange, by_risk, groups_of
from checkgen.review.causes import Cause, causes
from checkgen.review.rewrites import DECLARATIONS, Rewrite

Reply = Literal["yes", "no", "split", "back", "all", "quit"]

_MOST_UNFLAGGED = 8
"""More questions about what `fix` would write unasked are put as one."""


class Question(NamedTuple):
    sort: Literal["risky", "unflagged", "edit", "equivalent", "function"]
    members: tuple[FunctionChange, ...]
    rewrites: frozenset[Rewrite] = frozenset()
    """Those of the cause that the members share."""

    @property
    def cause(self) -> Cause:
        groups = groups_of(self.members, everything=True)
        return Cause([group for group in groups if group.rewrite in self.rewrites])

    @property
    def ids(self) -> set[str]:
        return {rewrite.id for rewrite in self.rewrites}


class _State(NamedTuple):
    waiting: tuple[Question, ...]
    decisions: dict[FunctionChange, Decision]
    approved: frozenset[str] = frozenset([DECLARATIONS.id])
    """The ids of the rewrites that are accepted wherever they are made."""


class Prompt:
    """Each cause of risk comes first, the gravest first, and then what has no flag."""

    def __init__(self, changes: Sequence[FunctionChange]) -> None:
        self._changes = changes
        self._history = [_State(tuple(_questions(changes)), {})]
        self._asked_before = 0

    @property
    def question(self) -> Question | None:
        """The next one, without the members that are settled."""
        return next(iter(self._open_questions()), None)

    @property
    def can_go_back(self) -> bool:
        return len(self._history) > 1

    @property
    def progress(self) -> tuple[int, int]:
        """The next question's number, and how many there will be if every reply is yes."""
        now = self._history[-1]
        ids = now.approved.union(*(question.ids for question in now.waiting))
        left = [
            question
            for question in self._open_questions()
            if question.sort != "function" or not question.members[0].is_covered_by(ids)
        ]
        number = self._asked_before + len(self._history)
        return number, number - 1 + max(len(left), 1)

    @property
    def decisions(self) -> dict[FunctionChange, Decision]:
        """What was not accepted by the end is rejected."""
        made = self._history[-1].decisions
        return {change: made.get(change, "rejected") for change in self._changes}

    def start_anew(self, changes: Sequence[FunctionChange]) -> None:
        """After a test was edited. What was decided about the others stands."""
        now, known = self._history[-1], set(self._changes)
        new = [change for change in changes if change not in known]
        gone = dict.fromkeys(known.difference(changes), _REJECTED)
        self._changes = changes
        self._asked_before += len(self._history) - 1
        waiting = (*_questions(new), *now.waiting)
        self._history = [now._replace(waiting=waiting, decisions=now.decisions | gone)]

    def reply(self, reply: Reply) -> None:
        if reply == "back":
            del self._history[max(len(self._history) - 1, 1) :]
            return
        question, *waiting = self._open_questions()
        decisions, approved = self._history[-1].decisions, self._history[-1].approved
        decided: Sequence[FunctionChange] = ()
        if reply == "split":
            waiting[:0] = _parts_of(question)
        elif reply in ("all", "quit"):
            decided, waiting = [change for change in self._changes if change not in decisions], []
        elif reply == "yes" and question.rewrites:
            approved |= question.ids
            decided = [member for member in question.members if member.is_covered_by(approved)]
        else:
            decided = question.members
        decision: Decision = "accepted" if reply in ("yes", "all") else "rejected"
        decisions = decisions | dict.fromkeys(decided, decision)
        if reply == "all":
            # Only a yes to its own question accepts a miscompile.
            decisions |= {change: "held" for change in decided if change.miscompiled}
        self._history.append(_State(tuple(waiting), decisions, approved))

    def _open_questions(self) -> list[Question]:
        now = self._history[-1]
        return [
            question._replace(members=members)
            for question in now.waiting
            if (members := tuple(m for m in question.members if m not in now.decisions))
        ]


_REJECTED: Decision = "rejected"


def _questions(changes: Sequence[FunctionChange]) -> Iterator[Question]:
    for members in by_risk(changes).values():
        alike = Question("risky", tuple(members))
        yield from _parts_of(alike) if members[0].miscompiled else [alike]
    whole = Question("unflagged", tuple(change for change in changes if not change.flags))
    parts = _parts_of(whole)
    ids = {DECLARATIONS.id}.union(*(part.ids for part in parts))
    asked = [p for p in parts if p.sort != "function" or not p.members[0].is_covered_by(ids)]
    yield from parts if len(asked) <= _MOST_UNFLAGGED else [whole]


def _parts_of(question: Question) -> list[Question]:
    members = question.members
    if question.sort != "unflagged":
        return [Question("risky" if own.flags else "function", (own,)) for own in members]
    real = [change for change in members if not change.is_equivalent]
    making: dict[Rewrite, list[FunctionChange]] = {}
    for change in real:
        for rewrite in change.rewrites:
            making.setdefault(rewrite, []).append(change)
    parts = []
    for cause in causes(groups_of(real)):
        rewrites = [group.rewrite for group in cause.groups]
        sharing = dict.fromkeys(change for rewrite in rewrites for change in making[rewrite])
        parts.append(Question("edit", tuple(sharing), frozenset(rewrites)))
    parts.append(Question("equivalent", tuple(own for own in members if own.is_equivalent)))
    return [*parts, *(Question("function", (change,)) for change in real)]

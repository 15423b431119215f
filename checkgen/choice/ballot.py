"""The questions of `-i`, in order, and what the replies to them decide."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from checkgen.choice.model import FunctionChange, LikeEdit, Ruling, like_groups

Reply = Literal["yes", "no", "split", "back", "all", "quit"]


class Topic(NamedTuple):
    """One question."""

    sort: Literal["risky", "group", "equivalent", "function"]
    members: tuple[FunctionChange, ...]
    edit: LikeEdit | None = None
    """What the members of a group share."""


class _Tally(NamedTuple):
    waiting: tuple[Topic, ...]
    rulings: dict[FunctionChange, Ruling]
    approved: frozenset[str] = frozenset()
    """The ids of the edits that are accepted wherever they are made."""


class Ballot:
    """Risky changes come first, then each group, the equivalent functions, and the rest."""

    def __init__(self, changes: Sequence[FunctionChange]) -> None:
        self._changes = changes
        self._history = [_Tally(tuple(_agenda(changes)), {})]

    @property
    def topic(self) -> Topic | None:
        """The next question, without the members that are settled."""
        return next(iter(self._open_topics()), None)

    @property
    def progress(self) -> tuple[int, int]:
        """The next question's number, and how many there will be if every reply is yes."""
        now = self._history[-1]
        grouped = {each.edit.id for each in now.waiting if each.edit} | now.approved
        left = [
            topic
            for topic in self._open_topics()
            if topic.sort != "function" or not topic.members[0].is_covered_by(grouped)
        ]
        return len(self._history), len(self._history) - 1 + max(len(left), 1)

    @property
    def rulings(self) -> dict[FunctionChange, Ruling]:
        """What was not accepted by the end is rejected."""
        return {each: self._history[-1].rulings.get(each, "rejected") for each in self._changes}

    def reply(self, reply: Reply) -> None:
        if reply == "back":
            del self._history[max(len(self._history) - 1, 1) :]
            return
        topic, *waiting = self._open_topics()
        _, rulings, approved = self._history[-1]
        decided: Sequence[FunctionChange] = ()
        if reply == "split":
            sort: Literal["risky", "function"] = "risky" if topic.sort == "risky" else "function"
            waiting[:0] = (Topic(sort, (each,)) for each in topic.members)
        elif reply in ("all", "quit"):
            decided, waiting = [each for each in self._changes if each not in rulings], []
        elif reply == "yes" and topic.edit:
            approved |= {topic.edit.id}
            decided = [each for each in topic.members if each.is_covered_by(approved)]
        else:
            decided = topic.members
        ruling: Ruling = "accepted" if reply in ("yes", "all") else "rejected"
        self._history.append(
            _Tally(tuple(waiting), rulings | dict.fromkeys(decided, ruling), approved)
        )

    def _open_topics(self) -> list[Topic]:
        waiting, rulings, _ = self._history[-1]
        narrowed = (_narrowed(each, rulings) for each in waiting)
        return [each for each in narrowed if each.members]


def _agenda(changes: Sequence[FunctionChange]) -> Iterator[Topic]:
    by_flags: dict[tuple[str, ...], list[FunctionChange]] = {}
    for change in changes:
        by_flags.setdefault(change.flags, []).append(change)
    harmless = by_flags.pop((), [])
    yield from (Topic("risky", tuple(members)) for members in by_flags.values())
    real = [each for each in harmless if not each.is_equivalent]
    yield from (Topic("group", each.members, each.edit) for each in like_groups(real))
    yield Topic("equivalent", tuple(each for each in harmless if each.is_equivalent))
    yield from (Topic("function", (each,)) for each in real)


def _narrowed(topic: Topic, rulings: dict[FunctionChange, Ruling]) -> Topic:
    members = tuple(each for each in topic.members if each not in rulings)
    if not topic.edit or len(members) == len(topic.members):
        return topic._replace(members=members)
    checks = sum(e.checks for member in members for e in member.likes if e.id == topic.edit.id)
    return Topic(topic.sort, members, topic.edit._replace(checks=checks))

"""The changes that a user may accept or reject, as plain values."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from checkgen.review.ranking import Total
from checkgen.testfile.edits import Edit

Ruling = Literal["accepted", "rejected", "held"]
"""`held` is for a risky change that nobody was asked about."""


class LikeEdit(NamedTuple):
    """An edit that other functions may share."""

    id: str
    summary: str
    checks: int
    example: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class FunctionChange:
    """All the edits to one function's checks, which are made together or not at all."""

    path: str
    function: str
    """Empty for the checks outside any."""
    edits: tuple[Edit, ...]
    brief: tuple[str, ...] = ()
    """A diff of only what matters."""
    likes: tuple[LikeEdit, ...] = ()
    is_explained: bool = False
    """Whether `likes` is all that changes."""
    is_equivalent: bool = False
    is_by_hand: bool = False
    flags: tuple[str, ...] = ()
    """Why it could be blessing a regression."""
    totals: tuple[Total, ...] = ()

    @property
    def line(self) -> int:
        return self.edits[0].line

    def is_covered_by(self, ids: Container[str]) -> bool:
        """Whether to accept these edits is to accept all that changes."""
        return self.is_explained and bool(self.likes) and all(each.id in ids for each in self.likes)

    @property
    def title(self) -> str:
        return f"`{self.function}`" if self.function else "the checks outside functions"


class Offer(NamedTuple):
    """What could be written to one test."""

    path: str
    old: bytes
    new: bytes
    """With every change."""
    changes: tuple[FunctionChange, ...]
    along: tuple[Edit, ...] = ()
    """Those to notes and blanks, which go with any change."""


class LikeGroup(NamedTuple):
    edit: LikeEdit
    """With the shortest example, and the count of all members."""
    members: tuple[FunctionChange, ...]

    @property
    def tests(self) -> int:
        return len({each.path for each in self.members})

    @property
    def flags(self) -> list[str]:
        """Those that all of its members have."""
        return [
            flag for flag in self.members[0].flags if all(flag in e.flags for e in self.members)
        ]


def like_groups(changes: Iterable[FunctionChange]) -> list[LikeGroup]:
    """The widest first. In generated checks, an edit that is made once is no group."""
    found: dict[str, list[tuple[LikeEdit, FunctionChange]]] = {}
    for change in changes:
        for like in change.likes:
            found.setdefault(like.id, []).append((like, change))
    groups = [_group(pairs) for pairs in found.values() if pairs[1:] or pairs[0][1].is_by_hand]
    return sorted(
        groups, key=lambda each: (-len(each.members), -each.edit.checks, each.edit.summary)
    )


def _group(pairs: Sequence[tuple[LikeEdit, FunctionChange]]) -> LikeGroup:
    likes, members = zip(*pairs, strict=True)
    shortest = min(likes, key=lambda each: (sum(map(len, each.example)), each.example))
    return LikeGroup(shortest._replace(checks=sum(each.checks for each in likes)), members)

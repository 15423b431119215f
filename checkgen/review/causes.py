"""Rewrites and flags that differ only in what they did not touch have one cause."""

import json
import re
from collections.abc import Hashable, Iterable
from typing import NamedTuple
from zlib import crc32

from checkgen.review.direction import direction_of, words_changed
from checkgen.review.flags import Flag
from checkgen.review.lines.general import changes_constant
from checkgen.review.results import Group
from checkgen.review.rewrites import DECLARATIONS, Rewrite

_OPCODE = re.compile(r"(?:CHECK\S*: )?(?:[^=]* = )?(?:tail )?(?:call .*@)?([-\w.]*)")
_TARGET_INTRINSIC = re.compile(r"^llvm\.(\w+)\..*")
_NUMBER = re.compile(r"0x[\da-f]+|\d+")
_TOLD_BY_WORDS = ("replaced", "replaced-in-loop", "lowering", "torn", "other-opcode")


class Cause(NamedTuple):
    """Of edits."""

    groups: list[Group]
    """The widest first."""

    @property
    def rewrite(self) -> Rewrite:
        return self.groups[0].rewrite

    @property
    def id(self) -> str:
        return cause_id(self.rewrite) if self.groups[1:] else self.rewrite.id

    @property
    def changes_constant(self) -> bool:
        return changes_constant(self.rewrite)

    @property
    def whole(self) -> Group:
        """All its groups as one, for counting."""
        places = (place for group in self.groups for place in group.occurrences)
        return Group(self.rewrite, tuple(places))


def causes(groups: Iterable[Group]) -> list[Cause]:
    """Those that change a constant come first, and then those that reach the most functions."""
    alike: dict[str, list[Group]] = {}
    for group in groups:
        if group.rewrite != DECLARATIONS:  # They only follow the registers.
            alike.setdefault(cause_id(group.rewrite), []).append(group)
    found = map(Cause, alike.values())
    return sorted(found, key=lambda cause: (not cause.changes_constant, -cause.whole.functions))


def id_of(essence: object) -> str:
    return f"{crc32(json.dumps(essence).encode()):08x}"


def cause_id(rewrite: Rewrite) -> str:
    return id_of((changes_constant(rewrite), _essence(rewrite)))


def flag_essence(flag: Flag) -> Hashable:
    """What is left of a flag without its place, its counts, and what it did not touch."""
    detail: Hashable = flag.after > flag.before
    if flag.verdict:
        detail = flag.verdict.function
    elif flag.shortfall:
        detail = flag.shortfall.sort, flag.shortfall.counter, flag.shortfall.missing
    elif flag.sort in _TOLD_BY_WORDS:
        detail = _without_widths(*words_changed(flag.old, flag.new))
    elif flag.sort == "calls":
        detail = tuple(sorted({_NUMBER.sub("0", callee) for callee in flag.new}))
    elif flag.sort == "diagnostic":
        detail = tuple(text.partition(":")[0] for text in (*flag.old[:1], "", *flag.new[:1]))
    elif flag.sort == "resource":
        detail = flag.subject
    return flag.name, flag.sort, direction_of(flag), detail


def in_opcodes(rewrite: Rewrite) -> Rewrite:
    """The same, with only the opcodes of its lines."""
    old, new = (tuple(dict.fromkeys(map(_opcode, side))) for side in (rewrite.old, rewrite.new))
    return rewrite._replace(old=old, new=new)


def _opcode(line: str) -> str:
    found = _OPCODE.match(line)
    return (found and found[1].rstrip(".")) or line


def _without_widths(old: list[str], new: list[str]) -> Hashable:
    """Such as `u32` to `b32`, at any width. If the widths are all that changed, they stay."""
    was, now = (tuple(sorted({_NUMBER.sub("0", word) for word in side})) for side in (old, new))
    return (tuple(old), tuple(new)) if was == now else (was, now)


def _essence(rewrite: Rewrite) -> Hashable:
    """What is left of a rewrite without its place, its numbers and its widths."""
    if rewrite.kind == "opcode" and rewrite.old[0].split(".")[0] == rewrite.new[0].split(".")[0]:
        return _without_widths(*words_changed(rewrite.old, rewrite.new))
    if rewrite.spans_lines:
        rewrite = in_opcodes(rewrite)
    # A target's intrinsics change together.
    old, new = (
        tuple(_NUMBER.sub("0", _TARGET_INTRINSIC.sub(r"\1", text)) for text in side)
        for side in (rewrite.old, rewrite.new)
    )
    return rewrite.kind, old, new

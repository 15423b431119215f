"""The groups, with those together that have one cause."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from checkgen.review.model import Group, Review
from checkgen.words import quote

_QUOTED = re.compile(r"`([^`]*)`")
_OPCODE_EDIT = re.compile(r"`([\w.:]+)` became `([\w.:]+)`")
_WHERE = re.compile(r" (?:in|to|from) `[^`]*`$")
_OPCODE = re.compile(r"(?:CHECK\S*: )?(?:[^=]* = )?(?:tail )?(?:call .*@)?([-\w.]*)")
_LONGEST_TITLE = 100


class Story(NamedTuple):
    title: str
    functions: int
    groups: list[Group]
    """The first one gives the example."""
    variants: list[str]
    """What tells each of the other groups from the first, with its count."""


def stories(review: Review) -> list[Story]:
    """Those that change a constant come first, and then those that reach the most functions."""
    found: dict[Hashable, list[Group]] = {}
    for group in review.groups:
        found.setdefault((group.changes_constant, _cause(group.summary)), []).append(group)
    keys = {group.id: key for key, groups in found.items() for group in groups}
    reach: Counter[Hashable] = Counter()
    for function in (each for file in review.files for each in file.functions):
        reach.update({keys[id] for id in function.groups})
    told = [
        Story(_title(first.summary), reach[key], [first, *others], _variants(first, others))
        for key, (first, *others) in found.items()
    ]
    return sorted(told, key=lambda story: (not story.groups[0].changes_constant, -story.functions))


def _cause(summary: str) -> Hashable:
    if opcodes := _OPCODE_EDIT.fullmatch(summary):
        old, new = (each.rpartition(".") for each in opcodes.groups())
        if old[0] and old[0] == new[0] and old[2][1:] == new[2][1:]:
            return old[2][:1], new[2][:1]  # Such as `.u32` to `.b32`, at any width.
    told = _in_opcodes(summary) if "` `" in summary else _WHERE.sub("", summary)
    told = re.sub(r"`llvm\.(\w+)\.[^`]*", r"`\1", told)  # A target's intrinsics change together.
    return re.sub(r"0x[\da-f]+|\d+", "0", told)


def _title(summary: str) -> str:
    return summary if len(summary) <= _LONGEST_TITLE else _in_opcodes(summary)


def _in_opcodes(summary: str) -> str:
    """A rewrite, told by its opcodes alone."""
    sides = [
        ", ".join(dict.fromkeys(quote(_opcode(line)) for line in _QUOTED.findall(side)))
        for side in summary.replace("` became `", "`\n`", 1).split("\n")
    ]
    return " became ".join(sides) + summary.rpartition("`")[2]


def _opcode(line: str) -> str:
    found = _OPCODE.match(line)
    return (found and found[1].rstrip(".")) or line


def _words(summary: str) -> list[str]:
    """The opcodes of a rewrite, and the constants of its new lines."""
    constants = re.findall(r"(?<![\w.])-?\d[\w.]*", summary.partition("` became `")[2] or summary)
    return [*map(_opcode, _QUOTED.findall(summary)), *constants]


def _variants(first: Group, others: Sequence[Group]) -> list[str]:
    counts: Counter[str] = Counter()
    for other in others:
        counts[_variant(first, other)] += other.functions
    return [f"{words} ({count:,})" for words, count in counts.items()]


def _variant(first: Group, other: Group) -> str:
    """The words of a summary that the first one does not have."""
    known = _QUOTED.findall(first.summary)
    own = [each for each in _QUOTED.findall(other.summary) if each not in known]
    if "` `" in other.summary:
        words = set(_words(first.summary))
        own = [" ".join(dict.fromkeys(w for w in _words(other.summary) if w not in words))]
    elif len(own) > 1 and not _OPCODE_EDIT.fullmatch(other.summary):
        return other.summary
    named = " → ".join(quote(each, len(each)) for each in own if each)
    return named or "with other operands"

"""Keep a function's variable names across a regeneration, so that the diff stays small.

Old and new lines are aligned in the manner of a patience diff. Each aligned pair wishes that the
new line's variables took the old line's names; the largest consistent set of wishes is granted,
and the gaps between its lines are aligned again with that knowledge.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from checkgen.filecheck.directives import parse_check_line
from checkgen.filecheck.pattern import Pattern, Piece, special_pieces
from checkgen.repair.generated.fallbacks import NARROW_PATTERN
from checkgen.testfile.languages.ir import IR_NAME, unquote

HOLE = "\0"
TIGHT_DEFINE = "{{^define .*}}"

_FUNCTION_LABEL = re.compile(rf"(?:define [^@]*)?@({IR_NAME})\(")
_GENERATED_NAME = re.compile(r"[A-Z0-9_]+")
_WHOLE_LABEL = re.compile(rf"label %{HOLE}|(?:^|(?<={HOLE})|(?<=\]\])){HOLE}:")


class NamedLine(NamedTuple):
    shape: str
    names: Sequence[str]


_Match = tuple[int, int]
_Region = tuple[range, range]


def old_blocks(lines: Sequence[str]) -> dict[tuple[str, str], list[str]]:
    """The patterns of the existing body checks, by function and prefix."""
    blocks: dict[tuple[str, str], list[str]] = {}
    block, block_prefix = None, ""
    for line in lines:
        wanted = (block is not None or "-LABEL:" in line) and line.lstrip().startswith(";")
        check = parse_check_line(line) if wanted else None
        if check and check[1] == "LABEL":
            named = _FUNCTION_LABEL.match(check[2].removeprefix(TIGHT_DEFINE))
            block, block_prefix = None, check[0]
            if named:
                block = blocks[unquote(named[1]), block_prefix] = []
        elif not check or check[0] != block_prefix:
            block = None
        elif block is not None and check[1] != "SAME":
            block.append(check[2])
    return blocks


def mentioned_names(patterns: Sequence[str]) -> list[str]:
    """The names of all their `old_line`s, at a fraction of the cost."""
    return [piece.name for piece in filter(_is_hole, special_pieces("\n".join(patterns)))]


@lru_cache(1 << 14)  # Functions and prefixes repeat most of their lines.
def old_line(written: str, whole_labels: bool) -> NamedLine:
    pieces = Pattern.parse(written).pieces
    shape = "".join([HOLE if _is_hole(piece) else piece.written for piece in pieces])
    names = [piece.name for piece in pieces if _is_hole(piece)]
    return NamedLine(_WHOLE_LABEL.sub(HOLE, shape) if whole_labels else shape, names)


@lru_cache(1 << 14)
def _is_hole(piece: Piece) -> bool:
    """Quirk: a name in lower case, or a definition that holds a `]`, counts as text."""
    definition = (piece.definition or "").replace(NARROW_PATTERN, "")
    is_generated = piece.kind == "variable" and _GENERATED_NAME.fullmatch(piece.name)
    return bool(is_generated) and "]" not in definition


def keep_old_names(
    old: Sequence[NamedLine], new: Sequence[NamedLine], is_fixed: Callable[[str], bool]
) -> dict[str, str]:
    """The final name for each name of the new lines. Fixed names are neither given nor changed."""
    new_names = dict.fromkeys(name for line in new for name in line.names)
    old_names = {name for line in old for name in line.names}
    taken = set(filter(is_fixed, old_names.union(new_names)))
    settled = {name: name for name in new_names if name in taken}
    regions: list[_Region] = [(range(len(old)), range(len(new)))]
    while regions:
        olds, news = region = regions.pop()
        chain = _longest_chain(_candidate_pairs(old, new, region, settled, taken))
        pairs, wishes = _largest_consistent_group(old, new, chain, settled)
        if not pairs:
            continue
        settled |= wishes
        taken.update(wishes.values())
        edges = [(olds.start - 1, news.start - 1), *pairs, (olds.stop, news.stop)]
        gaps = [
            (range(above[0] + 1, below[0]), range(above[1] + 1, below[1]))
            for above, below in pairwise(edges)
        ]
        regions += (gap for gap in reversed(gaps) if gap[0] and gap[1])

    unsettled = [name for name in new_names if name not in settled]
    displaced = [name for name in unsettled if name in taken]
    settled |= {name: name for name in unsettled}
    taken.update(unsettled)
    searched: dict[str, range] = {}
    for name in displaced:
        stem = name.rstrip("0123456789")
        first = number = int(name[len(stem) :] or 1)
        if number in searched.get(stem, ()):
            first, number = searched[stem].start, searched[stem].stop
        while f"{stem}{number}" in taken or is_fixed(f"{stem}{number}"):
            number += 1
        searched[stem] = range(first, number)
        settled[name] = f"{stem}{number}"
        taken.add(settled[name])
    return settled


def _candidate_pairs(
    old: Sequence[NamedLine],
    new: Sequence[NamedLine],
    region: _Region,
    settled: dict[str, str],
    taken: set[str],
) -> Iterator[_Match]:
    """Pairs of alike lines, the rarest first, within a budget that keeps the work linear."""
    olds, news = region
    classes: dict[tuple[str | None, ...], tuple[list[int], list[int]]] = defaultdict(
        lambda: ([], [])
    )
    for index in olds:
        shape, names = old[index]
        classes[shape, *[name if name in taken else None for name in names]][0].append(index)
    for index in news:
        shape, names = new[index]
        if alike := classes.get((shape, *map(settled.get, names))):
            alike[1].append(index)
    budget = 2 * (len(olds) + len(news))
    for left, right in sorted(classes.values(), key=lambda sides: len(sides[0]) * len(sides[1])):
        budget -= len(left) * len(right)
        if budget < 0:
            return
        yield from ((before, after) for before in left for after in right)


def _longest_chain(pairs: Iterator[_Match]) -> list[_Match]:
    listed = sorted(pairs, key=lambda pair: (pair[0], -pair[1]))
    lowest_ends: list[int] = []
    ranks = []
    for _, after in listed:
        rank = bisect_left(lowest_ends, after)
        lowest_ends[rank : rank + 1] = [after]
        ranks.append(rank)
    chain: list[_Match] = []
    for pair, rank in zip(reversed(listed), reversed(ranks), strict=True):
        if rank == len(lowest_ends) - 1 - len(chain):
            chain.append(pair)
    return chain[::-1]


class _Group(NamedTuple):
    pairs: list[_Match]
    forward: dict[str, str]
    backward: dict[str, str]

    def accepts(self, wishes: Sequence[tuple[str, str]]) -> bool:
        return all(
            self.forward.get(name, wish) == wish and self.backward.get(wish, name) == name
            for name, wish in wishes
        )


def _largest_consistent_group(
    old: Sequence[NamedLine], new: Sequence[NamedLine], chain: list[_Match], settled: dict[str, str]
) -> tuple[list[_Match], dict[str, str]]:
    groups: list[_Group] = []
    for pair in chain:
        facing = zip(new[pair[1]].names, old[pair[0]].names, strict=True)
        wishes = list({(name, wish) for name, wish in facing if name not in settled})
        if len(wishes) > 1 and any(
            len(set(side)) < len(wishes) for side in zip(*wishes, strict=True)
        ):
            continue
        best = None
        for group in groups:
            if (best is None or len(group.pairs) > len(best.pairs)) and group.accepts(wishes):
                best = group
        if best is None:
            groups.append(best := _Group([], {}, {}))
        best.pairs.append(pair)
        for name, wish in wishes:
            best.forward[name], best.backward[wish] = wish, name
    winner = max(groups, key=lambda group: len(group.pairs), default=_Group([], {}, {}))
    return winner.pairs, winner.forward

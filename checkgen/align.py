"""Line up two sequences in time that grows in step with their length."""

from collections.abc import Callable, Hashable, Sequence
from itertools import compress, count, pairwise
from operator import ne
from typing import TypeVar

_Element = TypeVar("_Element")
Keys = tuple[Callable[[_Element], Hashable], Callable[[_Element], Hashable]]
"""How to tell which items may be paired: a function for each side."""
Pair = tuple[int | None, int | None]
"""An index into each sequence; None where an item has no partner."""

_WINDOW = 4096


def common_ends(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[int, int]:
    """How many items are equal at the start, and how many of the rest at the end."""
    shorter = min(len(old), len(new))
    head = next(compress(count(), map(ne, old, new)), shorter)
    tail = next(compress(count(), map(ne, reversed(old), reversed(new))), shorter)
    return head, min(tail, shorter - head)


def matches(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """A common subsequence: the longest one, unless the differences span thousands of items."""
    if len(old) == len(new) == 1:
        return [(0, 0)] if old[0] == new[0] else []
    head, tail = common_ends(old, new)
    found = [(index, index) for index in range(head)]
    left = right = head
    old_end, new_end = len(old) - tail, len(new) - tail
    while left < old_end and right < new_end:
        old_stop, new_stop = min(left + _WINDOW, old_end), min(right + _WINDOW, new_end)
        window = _longest_common(old[left:old_stop], new[right:new_stop])
        last = (old_stop, new_stop) == (old_end, new_end)
        if not last:
            # What lies beyond a window could change the best choice near its end.
            window = window[: (len(window) + 1) // 2]
        found += [(left + i, right + j) for i, j in window]
        if last:
            break
        step = window[-1] if window else (_WINDOW // 2, _WINDOW // 2)
        left, right = left + step[0] + 1, right + step[1] + 1
    return found + [(old_end + index, new_end + index) for index in range(tail)]


def differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[range, range]]:
    """Each stretch between two `matches`: the indices of the items that go, and that come."""
    kept = [(-1, -1), *matches(old, new), (len(old), len(new))]
    gaps = (
        (range(i + 1, next_i), range(j + 1, next_j)) for (i, j), (next_i, next_j) in pairwise(kept)
    )
    return [(gone, come) for gone, come in gaps if gone or come]


def align(old: Sequence[_Element], new: Sequence[_Element], *keys: Keys[_Element]) -> list[Pair]:
    """Pair items by the first keys, then what lies between them by the next keys, and so on."""
    pairs: list[Pair] = []
    _fill(pairs, (old, new), keys, range(len(old)), range(len(new)))
    return pairs


def _fill(
    pairs: list[Pair],
    sides: tuple[Sequence[_Element], Sequence[_Element]],
    keys: Sequence[Keys[_Element]],
    old: range,
    new: range,
) -> None:
    if not (keys and old and new):
        pairs += [(i, None) for i in old]
        pairs += [(None, j) for j in new]
        return
    left, right = old.start, new.start
    old_keys = list(map(keys[0][0], sides[0][left : old.stop]))
    for i, j in matches(old_keys, list(map(keys[0][1], sides[1][right : new.stop]))):
        i, j = old.start + i, new.start + j
        if left < i or right < j:
            _fill(pairs, sides, keys[1:], range(left, i), range(right, j))
        pairs.append((i, j))
        left, right = i + 1, j + 1
    if left < old.stop or right < new.stop:
        _fill(pairs, sides, keys[1:], range(left, old.stop), range(right, new.stop))


def _longest_common(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The textbook table, with each row held in one integer: a clear bit marks a step up."""
    if set(old).isdisjoint(new):
        return []
    places: dict[Hashable, int] = {}
    for index, item in enumerate(new):
        places[item] = places.get(item, 0) | 1 << index
    everything = row = (1 << len(new)) - 1
    rows = [row]
    for item in old:
        if hits := row & places.get(item, 0):
            row = ((row + hits) | (row - hits)) & everything
        rows.append(row)
    found = []
    i, j = len(old), len(new)
    while i and j:
        if old[i - 1] == new[j - 1]:
            i, j = i - 1, j - 1
            found.append((i, j))
        elif rows[i] >> (j - 1) & 1:
            j -= 1
        else:
            i -= 1
    return found[::-1]


def is_one_slip(written: str, meant: str) -> bool:
    """Whether one letter was added, dropped or mistyped, or two were swapped."""
    head, tail = common_ends(written, meant)
    was, now = (word[head : len(word) - tail] for word in (written, meant))
    return max(len(was), len(now)) == 1 or (len(was) == 2 and was == now[::-1])

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from checkgen.align import align, matches


def longest_common_length(old, new):
    row = [0] * (len(new) + 1)
    for item in old:
        above, row = row, [0]
        for index, other in enumerate(new):
            row.append(above[index] + 1 if item == other else max(row[-1], above[index + 1]))
    return row[-1]


@given(st.text("abc", max_size=20), st.text("abc", max_size=20))
def test_matches_are_a_longest_common_subsequence(old, new):
    found = matches(old, new)
    assert all(old[i] == new[j] for i, j in found)
    assert all(a < c and b < d for (a, b), (c, d) in pairwise(found))
    assert len(found) == longest_common_length(old, new)


def test_sequences_longer_than_a_window_stay_in_step():
    old = list(range(12_000))
    new = [-1 if number % 10 == 0 else number for number in old if number % 7]
    assert [old[i] for i, _ in matches(old, new)] == [number for number in new if number >= 0]


def test_later_keys_pair_what_earlier_ones_left():
    pairs = align("aBxc", "abcy", (str, str), (str.lower, str.lower))
    assert pairs == [(0, 0), (1, 1), (2, None), (3, 2), (None, 3)]

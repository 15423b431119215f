"""The matcher finds what trying every division of the text finds."""

import random
import re
from itertools import combinations_with_replacement, pairwise

from checkgen.filecheck.positions import Text, search
from checkgen.filecheck.posix import parse


def random_regex(rng, depth=2):
    if not depth or rng.random() < 0.4:
        atom = rng.choice(["a", "b", ".", "[^a]"])
    else:
        atom = (
            f"({random_regex(rng, depth - 1)}{rng.choice(['', '|'])}{random_regex(rng, depth - 1)})"
        )
    return atom + rng.choice(["", "", "*", "+", "?", "{2}", "{1,2}", "{2,}"])


def is_match(parts, texts):
    return all(
        text == texts[part] if isinstance(part, int) else re.fullmatch(part, text)
        for part, text in zip(parts, texts, strict=True)
    )


def test_the_match_is_leftmost_then_longest_then_longest_in_each_part():
    rng = random.Random(0)
    for _ in range(500):
        parts = [random_regex(rng), random_regex(rng), rng.choice([0, 1, random_regex(rng)])]
        text = "".join(rng.choices("abc", k=rng.randint(0, 6)))
        matches = (
            list(bounds)
            for bounds in combinations_with_replacement(range(len(text) + 1), 4)
            if is_match(parts, [text[start:end] for start, end in pairwise(bounds)])
        )
        best = max(matches, key=lambda bounds: (-bounds[0], bounds[-1], bounds), default=None)
        parsed = [part if isinstance(part, int) else parse(part) for part in parts]
        assert search(parsed, Text(text)) == best, (parts, text)

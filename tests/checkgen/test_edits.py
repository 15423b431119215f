from random import Random

from checkgen.testfile.edits import Edit, composed
from checkgen.testfile.file import TestFile


def random_edits(random, test, tag):
    edits, line = [], 1
    while (line := line + random.randint(0, 3)) < len(test.lines):
        replaced = min(random.randint(0, 3), len(test.lines) - line)
        lines = tuple(f"{tag}{line}.{n}" for n in range(random.randint(not replaced, 3)))
        edits.append(Edit(line, replaced, lines))
        line += max(replaced, 1)
    return edits


def test_composed_edits_do_what_one_after_the_other_does():
    random = Random(1)
    for _ in range(500):
        test = TestFile("".join(f"old{n}\n" for n in range(12)), ".ll")
        first = random_edits(random, test, "first")
        second = random_edits(random, test.edited(first), "second")
        both = composed(first, second)
        assert test.edited(both).text == test.edited(first).edited(second).text
        assert sorted(part for parts in both.values() for part in parts) == sorted(second)

"""Which deleted test became which added one."""

from collections import Counter
from collections.abc import Mapping

from checkgen.testfile.file import TestFile

_COMMON = 20
"""A line in more deleted files than this tells none of them apart."""


def pair_moves(deleted: Mapping[str, TestFile], added: Mapping[str, TestFile]) -> dict[str, str]:
    """The old path for each new one whose text is at least half the same, checks aside.

    Git counts check lines too, and so misses a test that was moved and regenerated at once.
    """
    old = {path: _own_lines(test) for path, test in deleted.items()}
    holders: dict[str, list[str]] = {}
    for path, test in deleted.items():
        for key in (*old[path], test.text, _base_name(path)):
            holders.setdefault(key, []).append(path)
    candidates = []
    for path, test in added.items():
        lines = _own_lines(test)
        lists = (holders.get(key, []) for key in (*lines, test.text, _base_name(path)))
        votes = Counter(holder for paths in lists if len(paths) <= _COMMON for holder in paths)
        for source in sorted(votes, key=lambda source: (-votes[source], source))[:3]:
            likeness = len(lines & old[source]) / max(len(lines), len(old[source]), 1)
            if likeness >= 0.5:
                namesake = _base_name(path) == _base_name(source)
                candidates.append(
                    (-likeness, test.text != deleted[source].text, not namesake, path, source)
                )
    moves: dict[str, str] = {}
    for *_, path, source in sorted(candidates):
        if path not in moves and old.pop(source, None) is not None:
            moves[path] = source
    return moves


def _base_name(path: str) -> str:
    return path.rpartition("/")[2]


def _own_lines(test: TestFile) -> set[str]:
    """Lines of input. Short ones, such as `ret void`, are in any test."""
    lines = [line.strip() for line in test.lines]
    own = {line for n, line in enumerate(lines, 1) if len(line) > 10 and not test.is_comment(n)}
    return own or set(lines)

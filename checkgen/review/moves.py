"""Which deleted test became which added one."""

from collections import Counter
from collections.abc import Mapping

_COMMON = 20
"""A line in more deleted files than this tells none of them apart."""


def pair_moves(deleted: Mapping[str, str], added: Mapping[str, str]) -> dict[str, str]:
    """The old path for each new one whose text is at least half the same, checks aside.

    Git counts check lines too, and so misses a test that was moved and regenerated at once.
    """
    old = {path: _own_lines(text) for path, text in deleted.items()}
    holders: dict[str, list[str]] = {}
    for path, text in deleted.items():
        for key in (*old[path], text, _base_name(path)):
            holders.setdefault(key, []).append(path)
    candidates = []
    for path, text in added.items():
        lines = _own_lines(text)
        lists = (holders.get(key, []) for key in (*lines, text, _base_name(path)))
        votes = Counter(each for paths in lists if len(paths) <= _COMMON for each in paths)
        for source in sorted(votes, key=lambda each: (-votes[each], each))[:3]:
            likeness = len(lines & old[source]) / max(len(lines), len(old[source]), 1)
            if likeness >= 0.5:
                namesake = _base_name(path) == _base_name(source)
                candidates.append((-likeness, text != deleted[source], not namesake, path, source))
    moves: dict[str, str] = {}
    for *_, path, source in sorted(candidates):
        if path not in moves and old.pop(source, None) is not None:
            moves[path] = source
    return moves


def _base_name(path: str) -> str:
    return path.rpartition("/")[2]


def _own_lines(text: str) -> set[str]:
    """Lines of input. Short ones, such as `ret void`, are in any test."""
    lines = {line.strip() for line in text.split("\n")}
    own = {line for line in lines if len(line) > 10 and not line.startswith((";", "//", "# "))}
    return own or lines

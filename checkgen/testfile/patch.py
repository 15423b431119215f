"""The difference between two texts as a unified diff, in time that grows with their length."""

import re
from collections.abc import Iterator

from checkgen.align import differences

_CONTEXT = 3
_Change = tuple[range, range]
"""The indices of the lines that go, and of those that come."""


def patch(path: str, before: str, after: str) -> str:
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    lines = [line for changes in _hunks(old, new) for line in _hunk(old, new, changes)]
    ended = (e if e.endswith("\n") else f"{e}\n\\ No newline at end of file\n" for e in lines)
    return f"--- {path}\n+++ {path}\n{''.join(ended)}" if lines else ""


def _hunks(old: list[str], new: list[str]) -> list[list[_Change]]:
    hunks: list[list[_Change]] = []
    for gone, come in differences(old, new):
        if not hunks or gone.start - hunks[-1][-1][0].stop > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append((gone, come))
    return hunks


def _hunk(old: list[str], new: list[str], changes: list[_Change]) -> Iterator[str]:
    above = min(_CONTEXT, changes[0][0].start)
    below = min(_CONTEXT, len(old) - changes[-1][0].stop)
    spans = [
        range(a.start - above, z.stop + below) for a, z in zip(changes[0], changes[-1], strict=True)
    ]
    yield f"@@ -{_place(spans[0])} +{_place(spans[1])} @@\n"
    position = spans[0].start
    for gone, come in changes:
        yield from (f" {line}" for line in old[position : gone.start])
        yield from (f"-{old[index]}" for index in gone)
        yield from (f"+{new[index]}" for index in come)
        position = gone.stop
    yield from (f" {line}" for line in old[position : spans[0].stop])


def _place(span: range) -> str:
    return str(span.stop) if len(span) == 1 else f"{span.start + bool(span)},{len(span)}"

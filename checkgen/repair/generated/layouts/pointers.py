"""Keep new checks from coming between a comment and the line that it points at."""

import re

from checkgen.filecheck.directives import check_prefix
from checkgen.repair.generated.model import GlobalsSite, Job, Placed, Site, Source

# `expected-warning@+1`, and `[[@LINE+1]]`.
_POINTER = re.compile(r"@(?:LINE)? ?\+ ?(\d{1,3})\b")


def above_pointers(items: list[Placed], source: Source, job: Job) -> list[Placed]:
    """The items, with each site above the comments that point across it."""
    reach = _reach(source, job) if _POINTER.search(source.test.text) else {}
    if not reach:
        return items
    starts = source.test.language.comments
    placed: list[Placed] = []
    waiting: list[Placed] = []
    for item in items:
        if isinstance(item, Site | GlobalsSite):
            waiting.append(item)
            continue
        if sites := [each for each in waiting if isinstance(each, Site)]:
            top = len(placed)
            for index in reversed(range(len(placed))):
                line = placed[index]
                if not isinstance(line, str) or (line and not line.lstrip().startswith(starts)):
                    break
                top = index if reach.get(line.strip(), 0) >= len(placed) - index else top
            comments, placed[top:] = placed[top:], []
            while comments and placed[-1:] == [sites[0].marker]:
                placed.pop()
            waiting += comments
        placed += (*waiting, item)
        waiting = []
    return placed + waiting


def _reach(source: Source, job: Job) -> dict[str, int]:
    """How far down each comment points. One that counts in the old checks is left to do so."""
    reach, own = {}, job.prefixes
    for index, line in enumerate(source.lines):
        offset = max(map(int, _POINTER.findall(line)), default=0)
        crossed = source.lines[index : index + offset + 1] if offset else ()
        if len(crossed) > offset and not any(check_prefix(each) in own for each in crossed):
            reach[line.strip()] = offset if source.test.is_code(index + offset + 1) else 0
    return reach

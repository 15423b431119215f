"""A change to a test, as a value."""

from collections.abc import Sequence
from typing import NamedTuple

from checkgen.problems import Message

Swap = tuple[str, str]
"""Some text of a check, and the text of the output that stands in its place."""


class Edit(NamedTuple):
    """Puts `lines` in place of `replaced` lines. If those are none, they go above `line`."""

    line: int
    replaced: int
    lines: tuple[str, ...]
    function: str = ""
    """The function whose checks these are, if any."""
    reason: str = ""
    source: int = 0
    """For a check that is added as the moved or copied version of another, the line of that."""


def composed(first: Sequence[Edit], second: Sequence[Edit]) -> dict[Edit, tuple[Edit, ...]]:
    """Edits that do what `first` and then `second` do, each with those of `second` in it.

    Edits that touch each other's lines become one.
    """
    spans, growth = [], 0
    for edit in sorted(first, key=_position):
        spans.append(_Span(edit.line + growth, len(edit.lines), edit, is_first=True))
        growth += len(edit.lines) - edit.replaced
    spans += (_Span(edit.line, edit.replaced, edit, is_first=False) for edit in second)
    clusters: list[list[_Span]] = []
    end = 0
    for span in sorted(spans, key=lambda span: (span.line, span.length > 0, not span.is_first)):
        if span.line >= end:
            clusters.append([])
        clusters[-1].append(span)
        end = max(end, span.line + span.length)
    found, growth = {}, 0
    for cluster in clusters:
        earlier = [span.edit for span in cluster if span.is_first]
        later = tuple(span.edit for span in cluster if not span.is_first)
        grown = sum(len(edit.lines) - edit.replaced for edit in earlier)
        start, stop = cluster[0].line, max(span.line + span.length for span in cluster)
        lines = _lines_of(cluster, start, stop)
        edit = (*earlier, *later)[0]
        edit = edit._replace(source=edit.source and line_before(first, edit.source))
        found[edit._replace(line=start - growth, replaced=stop - start - grown, lines=lines)] = (
            later
        )
        growth += grown
    return found


class _Span(NamedTuple):
    """An edit's lines in the text between the two."""

    line: int
    length: int
    edit: Edit
    is_first: bool


def _lines_of(cluster: Sequence[_Span], start: int, stop: int) -> tuple[str, ...]:
    lines = [""] * (stop - start)
    last_first = cluster[::-1]
    for span in sorted(last_first, key=lambda span: not span.is_first):
        lines[span.line - start : span.line - start + span.length] = span.edit.lines
    return tuple(lines)


def line_before(edits: Sequence[Edit], line: int) -> int:
    """The number that a line had before these edits. One that they wrote has its edit's."""
    for edit in sorted(edits, key=_position):
        if edit.line + len(edit.lines) <= line:
            line -= len(edit.lines) - edit.replaced
        elif edit.line <= line:
            return min(line, edit.line + max(edit.replaced - 1, 0))
    return line


def _position(edit: Edit) -> tuple[int, bool]:
    return edit.line, edit.replaced > 0


class Choice(NamedTuple):
    """A check that may mean one of several lines, which only a person can tell."""

    message: Message
    candidates: tuple[tuple[str, Edit], ...]
    """Each line of the output, with the edit that aims the check at it."""

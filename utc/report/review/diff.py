"""Rows as the lines of a unified diff."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import groupby

from checkgen.align import common_ends
from checkgen.review.results import GAP, Comparison, Row
from checkgen.review.rewrites import DECLARATIONS, Rewrite
from checkgen.words import counted

_WIDTH = 150
_VALUE = re.compile(r"\b[a-z]?A\b")


def diff_of(
    comparison: Comparison, told: Container[Rewrite] = (), limit: int = 0, width: int = _WIDTH
) -> list[str]:
    """In a diff by dataflow, a line's neighbours have nothing to do with it, and are left out."""
    if not comparison.by_dataflow:
        return short_diff(comparison.rows, told, limit, width=width)
    rows = [row for row in comparison.rows if row.rewrites and not _may_be_left_out(row, told)]
    return short_diff(rows, limit=limit, context=0, width=width)


def _may_be_left_out(row: Row, told: Container[Rewrite]) -> bool:
    """Without the lines that make and take its values, the rest of a diff would mislead."""
    is_whole = not row.is_lone and not any(rewrite.spans_lines for rewrite in row.rewrites)
    first = row.rewrites[0]
    has_values = any(map(_VALUE.search, (*first.old, *first.new)))
    return _is_told(row, told) and (is_whole or not has_values)


def short_diff(
    rows: Sequence[Row],
    told: Container[Rewrite] = (),
    limit: int = 0,
    context: int = 1,
    width: int = _WIDTH,
) -> list[str]:
    """A row whose rewrites are all in `told` counts as unchanged. `!` marks a line that reads the
    same as before, with what is different about it.
    """
    shown = [_narrowed(row, width) for row in _untold(rows, told)]
    lines = _unified(shown, context)
    if not limit or len(lines) <= limit:
        return lines
    total = _count_changes(lines)
    if any(row.flagged for row in shown):
        # What a flag is about comes before what happens to be first.
        near = {at + step for at, row in enumerate(shown) if row.flagged for step in (-1, 0, 1)}
        flagged = [row if at in near else GAP for at, row in enumerate(shown)]
        lines = _unified(flagged, context) or lines
    lines = lines[: limit - 1]
    hidden = total - _count_changes(lines)
    return [*lines, f"  … and {counted(hidden, 'more changed line')}"] if hidden else lines


def _unified(rows: Sequence[Row], context: int) -> list[str]:
    lines: list[str] = []
    for sign, group in groupby(rows, key=_sign):
        stretch = [(row.old, row.new, f"  ← {row.note}" if row.note else "") for row in group]
        if sign == "-":
            lines += [f"- {old}" for old, _, _ in stretch if old is not None]
            lines += [f"+ {new}{note}" for _, new, note in stretch if new is not None]
        else:
            lines += ["  …" if new is None else f"{sign} {new}{note}" for _, new, note in stretch]
    return _near_changes(lines, context)


def _sign(row: Row) -> str:
    return " " if not row.rewrites else "!" if row.note and row.old == row.new else "-"


def _count_changes(lines: Sequence[str]) -> int:
    return sum(line[0] != " " for line in lines)


def _is_told(row: Row, told: Container[Rewrite]) -> bool:
    return row.explained and all(rewrite in told for rewrite in row.rewrites)


def _untold(rows: Sequence[Row], told: Container[Rewrite]) -> Iterator[Row]:
    for row in rows:
        if not _is_told(row, told):
            yield row
        elif row.old is not None and row.new is not None:
            yield Row(row.new, row.new)
        elif row.rewrites != (DECLARATIONS,):
            yield row  # Without it, the lines around it would make no sense.


def _narrowed(row: Row, width: int) -> Row:
    """Long lines, cut so that the first difference shows."""
    start = 0
    if row.old and row.new and row.rewrites and max(len(row.old), len(row.new)) > width:
        start = max(common_ends(row.old, row.new)[0] - width // 3, 0)
    old, new = (text and _window(text, start, width) for text in (row.old, row.new))
    return row._replace(old=old, new=new)


def _window(text: str, start: int, width: int) -> str:
    head, tail = "…" if start else "", "…" if len(text) > start + width else ""
    return head + text[start : start + width] + tail


def _near_changes(lines: Sequence[str], context: int) -> list[str]:
    changed = [index for index, line in enumerate(lines) if line[0] != " "]
    near = {index + step for index in changed for step in range(-context, context + 1)}
    kept: list[str] = []
    for index, line in enumerate(lines):
        if index in near and line != "  …":
            kept.append(line.rstrip() or " ")
        elif kept and kept[-1] != "  …":
            kept.append("  …")
    return kept[:-1] if kept[-1:] == ["  …"] else kept

"""Rows as the lines of a unified diff."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import groupby

from checkgen.align import common_ends
from checkgen.review.model import GAP, Comparison, Row
from checkgen.review.wording.edits import DECLARATIONS
from checkgen.words import counted

_WIDTH = 150
_VALUE = re.compile(r"\b[a-z]?A\b")


def diff_of(comparison: Comparison, told: Container[str] = (), limit: int = 0) -> list[str]:
    """In a diff by dataflow, a line's neighbours have nothing to do with it, and are left out."""
    if not comparison.by_dataflow:
        return short_diff(comparison.rows, told, limit)
    rows = [row for row in comparison.rows if row.edits and not _may_be_left_out(row, told)]
    return short_diff(rows, limit=limit, context=0)


def _may_be_left_out(row: Row, told: Container[str]) -> bool:
    """Without the lines that make and take its values, the rest of a diff would mislead."""
    is_whole = None not in row[:2] and not any("` `" in edit for edit in row.edits)
    return _is_told(row, told) and (is_whole or not _VALUE.search(row.edits[0]))


def short_diff(
    rows: Sequence[Row], told: Container[str] = (), limit: int = 0, context: int = 1
) -> list[str]:
    """A row whose edits are all in `told` counts as unchanged. `!` marks a line that reads the
    same as before, with what is different about it.
    """
    shown = list(_untold(rows, told))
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
    return lines + [f"  … and {counted(hidden, 'more changed line')}"] * bool(hidden)


def _unified(rows: Sequence[Row], context: int) -> list[str]:
    lines: list[str] = []
    for sign, group in groupby(rows, key=_sign):
        stretch = [(*_narrowed(row), f"  ← {row.note}" * bool(row.note)) for row in group]
        if sign == "-":
            lines += [f"- {old}" for old, _, _ in stretch if old is not None]
            lines += [f"+ {new}{note}" for _, new, note in stretch if new is not None]
        else:
            lines += ["  …" if new is None else f"{sign} {new}{note}" for _, new, note in stretch]
    return _near_changes(lines, context)


def _sign(row: Row) -> str:
    return " " if not row.edits else "!" if row.note and row.old == row.new else "-"


def _count_changes(lines: Sequence[str]) -> int:
    return sum(line[0] != " " for line in lines)


def _is_told(row: Row, told: Container[str]) -> bool:
    return row.explained and all(each in told for each in row.edits)


def _untold(rows: Sequence[Row], told: Container[str]) -> Iterator[Row]:
    for row in rows:
        if not _is_told(row, told):
            yield row
        elif row.old is not None and row.new is not None:
            yield Row(row.new, row.new)
        elif row.edits != (DECLARATIONS,):
            yield row  # Without it, the lines around it would make no sense.


def _narrowed(row: Row) -> tuple[str | None, str | None]:
    """Long lines, cut so that the first difference shows."""
    start = 0
    if row.old and row.new and row.edits and max(len(row.old), len(row.new)) > _WIDTH:
        start = max(common_ends(row.old, row.new)[0] - _WIDTH // 3, 0)
    old, new = (
        text and "…" * bool(start) + text[start:][:_WIDTH] + "…" * (len(text) > start + _WIDTH)
        for text in (row.old, row.new)
    )
    return old, new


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

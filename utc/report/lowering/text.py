"""A lowering report for a terminal: what agrees is shown once, and it fits the width."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from checkgen.lowering.cells import Column, Report
from utc.report.lowering.formats import Grid, Line, grids, summary
from utc.report.terminal import styled, visible

Box = tuple[Line, ...]
"""The lines of one cell or heading."""
Strip = list[Box]
"""A column from top to bottom, with its heading first."""

_GAP = "  "
_NARROWEST = 20
_STYLES = {
    "native": "bold green",
    "cas-loop": "bold yellow",
    "mixed": "bold cyan",
    "libcall": "bold magenta",
    "non-atomic": "bold",
    "unknown": "bold",
    "error": "bold red",
    "crash": "bold reverse red",
    "heading": "bold",
    "change": "bold",
    "flag": "red",
    "plain": "dim",
}


def as_text(report: Report, brief: bool, width: int) -> str:
    """A `width` of 0 sets no limit."""
    lines = ("".join(text for _, text in line) for line in _page(report, brief, width))
    return "".join(f"{line.rstrip()}\n" for line in lines)


def show_in_colour(report: Report, brief: bool, width: int) -> None:
    for line in _page(report, brief, width):
        print("".join(styled(text, _STYLES.get(style, "")) for style, text in line).rstrip())


def _page(report: Report, brief: bool, width: int) -> Iterator[Sequence[Line]]:
    """Each line of the page, as its pieces."""
    for grid in grids(report, brief):
        yield from ([line] for line in _folded((Line("heading", grid.table.path),), width))
        names, *strips = _merged(grid)
        names = _fitted(names, width // 2)
        room = max(width - _width(names) - len(_GAP), 1) if width else 0
        for count, panel in enumerate(_panels(strips, room)):
            yield from [[]] if count else []
            yield from _draw([names, *panel])
        notes = tuple(Line("", f"[{number}] {note}") for number, note in enumerate(grid.notes, 1))
        yield from ([line] for line in _folded(notes, width))
        yield []
    yield from ([line] for line in _folded((Line("", summary(report)),), width))


def _merged(grid: Grid) -> list[Strip]:
    """The functions' names, then the cells. Rows that agree are one, and so are columns."""
    rows: dict[tuple[Box, ...], list[Line]] = {}
    for name, cells in grid.rows:
        rows.setdefault(tuple(map(tuple, cells)), []).append(Line("", name))
    columns: dict[tuple[Box, ...], list[Column]] = {}
    for column, boxes in zip(grid.table.columns, zip(*rows, strict=True), strict=True):
        columns.setdefault(boxes, []).append(column)
    names = [(Line("heading", "function"),), *map(tuple, rows.values())]
    return [names, *([_heading(alike), *boxes] for boxes, alike in columns.items())]


def _heading(columns: Sequence[Column]) -> Box:
    labels = [Line("heading", column.label) for column in columns]
    numbers = [str(column.line) for column in columns if column.line]
    place = Line("plain", f"{'lines' if len(numbers) > 1 else 'line'} {', '.join(numbers)}")
    return (*labels, place) if numbers else tuple(labels)


def _panels(strips: Sequence[Strip], room: int) -> Iterator[list[Strip]]:
    """All side by side, if folding long lines is enough; else as many at a time as fit."""
    for limit in range(room, _NARROWEST - 1, -1):
        widths = [min(limit, _width(strip)) for strip in strips]
        if sum(widths) + len(_GAP) * (len(strips) - 1) <= room:
            words = (
                word
                for strip in strips
                for box in strip
                for line in box
                for word in line.text.split()
            )
            if limit >= max(map(len, words)):
                yield [_fitted(strip, limit) for strip in strips]
                return
    panel: list[Strip] = []
    for strip in (_fitted(whole, room) for whole in strips):
        if room and sum(_width(placed) + len(_GAP) for placed in panel) + _width(strip) > room:
            yield panel
            panel = []
        panel.append(strip)
    yield panel


def _draw(strips: Sequence[Strip]) -> Iterator[list[Line]]:
    widths = list(map(_width, strips))
    heading, *rows = zip(*strips, strict=True)
    rule = tuple((Line("plain", "-" * width),) for width in widths)
    rows = [row for row in rows if any(row[1:])]
    # Without a gap, it would not show where one list of names ends and the next begins.
    gap = [((Line("", ""),),) * len(strips)] if any(len(row[0]) > 1 for row in rows) else []
    for boxes in (heading, rule, *[shown for row in rows for shown in (*gap, row)][len(gap) :]):
        for lines in zip_longest(*boxes, fillvalue=Line("", "")):
            yield [
                piece
                for line, width in zip(lines, widths, strict=True)
                for piece in (line, Line("", " " * (width - len(line.text)) + _GAP))
            ]


def _width(strip: Strip) -> int:
    return max(len(line.text) for box in strip for line in box)


def _fitted(strip: Strip, width: int) -> Strip:
    return [_folded(box, width) for box in strip]


def _folded(box: Box, width: int) -> Box:
    folded: list[Line] = []
    for style, text in box:
        pieces = [visible(text)]
        if 0 < width < len(pieces[0]):
            indent = " " * (width > 2)
            pieces = textwrap.wrap(
                pieces[0], width, subsequent_indent=indent, break_on_hyphens=False
            )
        folded += (Line(style, piece) for piece in pieces)
    return tuple(folded)

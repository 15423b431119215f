"""A lowering report as a grid of lines, and as Markdown, JSON and HTML."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from checkgen.lowering.cells import CLASSES, Cell, Report, Table
from checkgen.words import counted
from utc.report import templating
from utc.report.atomics import shortfall_text, tally_text
from utc.report.behaviour import tally

_LONGEST_NOTE = 160


class Line(NamedTuple):
    """A line of a cell."""

    style: str
    """A class, or `code`, `flag`, `change` or `plain`."""
    text: str


class Grid(NamedTuple):
    """A table as it is shown. Long messages are notes below it, which cells cite by number."""

    table: Table
    rows: list[tuple[str, list[list[Line]]]]
    notes: list[str]


def grids(report: Report, brief: bool) -> Iterator[Grid]:
    for table in report.tables:
        notes: dict[str, int] = {}
        rows = [
            (
                name,
                [_lines(column.cells.get(name), report, notes, brief) for column in table.columns],
            )
            for name in table.functions
        ]
        if rows:
            yield Grid(table, rows, list(notes))


def summary(report: Report) -> str:
    cells = [cell for table in report.tables for cell in table.cells]
    share = f"{len(cells)} of {counted(report.compared, 'cell')}"
    chosen = f" are {' or '.join(report.only)}" if report.only else ""
    if report.against:
        compilers = f"{report.compiler} and {report.against}"
        return f"{share}{chosen}{' and' if chosen else ''} differ between {compilers}."
    counts = Counter(cell.kind for cell in cells)
    classes = ", ".join(f"{counts[kind]} {kind}" for kind in CLASSES if counts[kind])
    shown = share + chosen if chosen else counted(len(cells), "cell")
    text = f"{shown} with {report.compiler}{': ' if cells else ''}{classes}."
    if weaker := sum(bool(cell.weaker) for cell in cells):
        text += f" {weaker} weaker than asked."
    if unchecked := sum(cell.is_ordering_unchecked for cell in cells):
        text += f" The ordering of {unchecked} is not checked."
    if any(cell.behaviour != "unknown" for cell in cells):
        text += f" Behaviour: {tally(cell.behaviour for cell in cells if cell.detail)}."
    verdicts = Counter(cell.ptxas for cell in cells)
    if verdicts["ok"] or verdicts["rejected"]:
        text += f" ptxas accepts {verdicts['ok']} and rejects {verdicts['rejected']}."
    return text


def as_markdown(report: Report, brief: bool) -> str:
    return templating.render("lowering.md.j2", grids=grids(report, brief), summary=summary(report))


def as_json(report: Report) -> str:
    cells = [
        {"path": table.path, "function": name, "run_line": cell.run_line, "column": column.label}
        | _facts(cell)
        | ({"against": cell.against and _facts(cell.against)} if report.against else {})
        | ({"change": _change(cell)} if report.against else {})
        for table in report.tables
        for name in table.functions
        for column in table.columns
        if (cell := column.cells.get(name))
    ]
    messages = [
        {"path": path, "line": message.line, "severity": message.severity, "message": message.cause}
        | {"detail": message.detail}
        for table in report.tables
        for path, message in table.messages
    ]
    about = {"compiler": report.compiler} | ({"against": report.against} if report.against else {})
    return json.dumps(about | {"cells": cells, "messages": messages}) + "\n"


def as_html(report: Report) -> str:
    # Many cells have the same IR, and many the same output; the page holds each text once.
    texts: dict[str, int] = {}

    def details(cell: Cell) -> dict[str, Any]:
        source, output = (texts.setdefault(text, len(texts)) for text in (cell.source, cell.output))
        shown = {"source": source, "output": output, "marked": cell.marked, "line": cell.run_line}
        shown |= {"tally": _change(cell) or (tally_text(cell.atomics) if cell.atomics else "")}
        return _facts(cell) | shown | {"against": cell.against and details(cell.against)}

    tables = [
        {
            "path": table.path,
            "columns": [[column.label, column.command] for column in table.columns],
            "rows": [
                [(cell := column.cells.get(name)) and details(cell) for column in table.columns]
                for name in table.functions
            ],
        }
        for table in report.tables
        if table.functions
    ]
    data = {"tables": tables, "texts": list(texts), "compilers": [report.compiler, report.against]}
    counts = Counter(cell.kind for table in report.tables for cell in table.cells)
    return templating.render(
        "lowering.html.j2",
        report=report,
        summary=summary(report),
        counts={kind: counts[kind] for kind in CLASSES if counts[kind]},
        data=data,
    )


def _facts(cell: Cell) -> dict[str, Any]:
    return {
        "class": cell.kind,
        "instructions": [atomic.name for atomic in cell.instructions],
        "spellings": [atomic.spelling for atomic in cell.instructions],
        "fences": [atomic.name for atomic in cell.instructions if atomic.role == "fence"],
        "atomics": [
            {"form": own.form, "bits": own.bits or None, "count": own.number}
            for own in cell.atomics
        ],
        "message": cell.message,
        "weaker": list(map(shortfall_text, cell.weaker)),
        "ordering_unchecked": cell.is_ordering_unchecked,
        "behaviour": cell.behaviour,
        "detail": cell.detail,
        "ptxas": cell.ptxas,
        "ptxas_message": cell.ptxas_message,
    }


def _change(cell: Cell) -> str:
    """How the other compiler's atomics became these, if their number, form or width differs."""
    if not cell.against or cell.against.atomics == cell.atomics:
        return ""
    was, now = (
        {"error": "an error", "crash": "a crash"}.get(side.kind) or tally_text(side.atomics)
        for side in (cell.against, cell)
    )
    return f"{was} became {now}"


def _lines(cell: Cell | None, report: Report, notes: dict[str, int], brief: bool) -> list[Line]:
    if cell is None:
        return []
    lines = list(_describe(cell, notes, brief))
    if report.against:
        other = list(_describe(cell.against, notes, brief)) if cell.against else []
        style, text = other.pop(0) if other else ("plain", "no such function")
        lines += Line(style, f"against: {text}"), *other
        if change := _change(cell):
            lines.append(Line("change", change))
    return lines


def _describe(cell: Cell, notes: dict[str, int], brief: bool) -> Iterator[Line]:
    def cite(*texts: str) -> str:
        firsts = (_shortened(text.partition("\n")[0]) for text in texts if text)
        return "".join(f" [{notes.setdefault(text, len(notes) + 1)}]" for text in firsts)

    yield Line(cell.kind, cell.kind + cite(cell.message))
    if cell.atomics and not brief:
        yield Line("plain", tally_text(cell.atomics))
    for spelling, run in () if brief else groupby(atomic.spelling for atomic in cell.instructions):
        count = len(list(run))
        yield Line("code", f"{spelling} x{count}" if count > 1 else spelling)
    if cell.weaker:
        yield Line("flag", "weaker" + ("" if brief else cite(*map(shortfall_text, cell.weaker))))
    elif cell.is_ordering_unchecked and not brief:
        yield Line("plain", "ordering not checked")
    if cell.behaviour == "wrong":
        yield Line("flag", "wrong" + cite(cell.detail))
    elif cell.detail and not brief:
        yield Line("plain", "not run" if cell.behaviour == "unknown" else cell.behaviour)
    if cell.ptxas == "rejected":
        yield Line("flag", "ptxas: rejected" + cite(cell.ptxas_message))
    elif cell.ptxas == "ok" and not brief:
        yield Line("plain", "ptxas: ok")


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_NOTE else f"{text[:_LONGEST_NOTE]}..."

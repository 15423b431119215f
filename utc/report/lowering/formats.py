"""A lowering report as a grid of lines, and as Markdown, JSON and HTML."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from checkgen.lowering.model import CLASSES, Cell, Report, Table
from checkgen.targets.atomics.tally import in_words
from checkgen.words import counted
from utc.report import templating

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
            (name, [_lines(each.cells.get(name), report, notes, brief) for each in table.columns])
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
        return f"{share}{chosen}{' and' * bool(chosen)} differ between {compilers}."
    counts = Counter(cell.kind for cell in cells)
    classes = ", ".join(f"{counts[kind]} {kind}" for kind in CLASSES if counts[kind])
    shown = share + chosen if chosen else counted(len(cells), "cell")
    text = f"{shown} with {report.compiler}{': ' * bool(cells)}{classes}."
    if weaker := sum(bool(cell.weaker) for cell in cells):
        text += f" {weaker} weaker than asked."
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
        | ({"change": cell.change} if report.against else {})
        for table in report.tables
        for name in table.functions
        for column in table.columns
        if (cell := column.cells.get(name))
    ]
    messages = [
        {"path": path, "line": each.line, "severity": each.severity, "message": each.cause}
        | {"detail": each.detail}
        for table in report.tables
        for path, each in table.messages
    ]
    about = {"compiler": report.compiler} | ({"against": report.against} if report.against else {})
    return json.dumps(about | {"cells": cells, "messages": messages}) + "\n"


def as_html(report: Report) -> str:
    # Many cells have the same IR, and many the same output; the page holds each text once.
    texts: dict[str, int] = {}

    def details(cell: Cell) -> dict[str, Any]:
        source, output = (texts.setdefault(each, len(texts)) for each in (cell.source, cell.output))
        shown = {"source": source, "output": output, "marked": cell.marked, "line": cell.run_line}
        shown |= {"tally": cell.change or (in_words(cell.atomics) if cell.atomics else "")}
        return _facts(cell) | shown | {"against": cell.against and details(cell.against)}

    tables = [
        {
            "path": table.path,
            "columns": [[each.label, each.command] for each in table.columns],
            "rows": [
                [(cell := each.cells.get(name)) and details(cell) for each in table.columns]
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
        "instructions": [each.name for each in cell.instructions],
        "spellings": [each.spelling for each in cell.instructions],
        "fences": [each.name for each in cell.instructions if each.role == "fence"],
        "atomics": [
            {"form": each.form, "bits": each.bits or None, "count": each.number}
            for each in cell.atomics
        ],
        "message": cell.message,
        "weaker": cell.weaker,
        "ptxas": cell.ptxas,
        "ptxas_message": cell.ptxas_message,
    }


def _lines(cell: Cell | None, report: Report, notes: dict[str, int], brief: bool) -> list[Line]:
    if cell is None:
        return []
    lines = list(_describe(cell, notes, brief))
    if report.against:
        other = list(_describe(cell.against, notes, brief)) if cell.against else []
        style, text = other.pop(0) if other else ("plain", "no such function")
        lines += Line(style, f"against: {text}"), *other
        lines += [Line("change", cell.change)] if cell.change else []
    return lines


def _describe(cell: Cell, notes: dict[str, int], brief: bool) -> Iterator[Line]:
    def cite(*texts: str) -> str:
        firsts = (_shortened(text.partition("\n")[0]) for text in texts if text)
        return "".join(f" [{notes.setdefault(text, len(notes) + 1)}]" for text in firsts)

    yield Line(cell.kind, cell.kind + cite(cell.message))
    if cell.atomics and not brief:
        yield Line("plain", in_words(cell.atomics))
    for spelling, run in () if brief else groupby(each.spelling for each in cell.instructions):
        count = len(list(run))
        yield Line("code", f"{spelling} x{count}" if count > 1 else spelling)
    if cell.weaker:
        yield Line("flag", "weaker" + ("" if brief else cite(*cell.weaker)))
    if cell.ptxas == "rejected":
        yield Line("flag", "ptxas: rejected" + cite(cell.ptxas_message))
    elif cell.ptxas == "ok" and not brief:
        yield Line("plain", "ptxas: ok")


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_NOTE else f"{text[:_LONGEST_NOTE]}..."

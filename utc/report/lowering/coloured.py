"""A lowering report in colour, fitted to the terminal's width."""

from checkgen.lowering.model import Report
from utc.report.lowering.formats import grids, summary
from utc.report.terminal import visible

_STYLES = {
    "native": "bold green",
    "cas-loop": "bold yellow",
    "mixed": "bold cyan",
    "libcall": "bold magenta",
    "non-atomic": "bold",
    "error": "bold red",
    "crash": "bold reverse red",
    "flag": "red",
    "plain": "dim",
}


def show(report: Report, brief: bool) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(highlight=False)  # It honours NO_COLOR.
    for table, rows, notes in grids(report, brief):
        console.print(Text(visible(table.path), "bold"))
        shown = Table(box=box.SIMPLE_HEAD if brief else box.HORIZONTALS, show_lines=not brief)
        shown.add_column("function", overflow="fold")
        for column in table.columns:
            shown.add_column(Text(f"{visible(column.label)}\nline {column.line}"), overflow="fold")
        for name, cells in rows:
            styled = (
                Text("\n").join(Text(visible(text), _STYLES.get(style, "")) for style, text in cell)
                for cell in cells
            )
            shown.add_row(Text(visible(name)), *styled)
        console.print(shown)
        for number, note in enumerate(notes, 1):
            console.print(Text(f"[{number}] {visible(note)}"))
        console.print()
    console.print(Text(summary(report)))

"""Which tests a command is to work on."""

from utc.commands.selection.choose import Choice, Selection, changed_tests, select
from utc.commands.selection.paths import expand, has_header, has_run_line, sources

__all__ = [
    "Choice",
    "Selection",
    "changed_tests",
    "expand",
    "has_header",
    "has_run_line",
    "select",
    "sources",
]

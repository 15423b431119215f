"""`utc lowering`."""

import argparse
import gc
import os
import sys

from checkgen.lowering.model import Report
from checkgen.problems import Problem
from utc.cli.common import add_tool_options, tool_request
from utc.commands.lowering.survey import survey
from utc.report.lowering import coloured
from utc.report.lowering.formats import as_html, as_json, as_markdown, as_text
from utc.report.terminal import deliver

_EXAMPLES = """\
examples:
  utc lowering atomics.ll                        a row for each function, a column for each RUN line
  utc lowering fadd.toml --brief                 a matrix spec, before any test is written
  utc lowering tests/ --format html -o grid.html
  utc lowering tests/ --against /usr/lib/llvm-21/bin

classes:
  native, cas-loop, mixed, libcall, non-atomic, error, crash

exit status: 0 fine, whatever the classes; 2 an error that is no one function's"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "Compile tests, and say how each function's atomics were lowered."
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    add("paths", nargs="+", metavar="TEST", help="a test, a folder of tests, or a matrix spec")
    add("--format", choices=("text", "markdown", "json", "html"), default="text")
    add("-o", "--output", metavar="FILE", help="write the report here, not to standard output")
    add("--brief", action="store_true", help="in text and Markdown, leave out the instructions")
    add(
        "--against",
        metavar="LLVM_BIN",
        default="",
        help="show only the cells that differ with the tools in this folder",
    )
    add("--no-ptxas", action="store_true", help="do not ask ptxas for its verdict")
    add_tool_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.against and not os.path.isdir(arguments.against):
        raise Problem(f"--against needs a folder of LLVM's tools; {arguments.against} is no folder")
    gc.disable()  # A report is many small values without cycles, which it would only scan again.
    request = tool_request(arguments)
    report = survey(arguments.paths, request, arguments.against, not arguments.no_ptxas)
    messages = [pair for table in report.tables for pair in table.messages]
    for path, message in messages:
        print(message.render(path), file=sys.stderr)
    failed = any(message.severity == "error" for _, message in messages)
    has_cells = report.compared or any(table.functions for table in report.tables)
    if has_cells or not failed or arguments.format == "json":
        _show(report, arguments.format, arguments.brief, arguments.output)
    return 2 if failed else 0


def _show(report: Report, style: str, brief: bool, output: str | None) -> None:
    if style == "text" and not output and sys.stdout.isatty():
        coloured.show(report, brief)
    elif style in ("text", "markdown"):
        deliver((as_text if style == "text" else as_markdown)(report, brief), output)
    else:
        deliver((as_json if style == "json" else as_html)(report), output)

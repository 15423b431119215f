"""`utc lowering`."""

import argparse
import os
import shlex
import shutil
import sys

from checkgen.lowering.cells import CLASSES, FAULTS, Report
from checkgen.problems import Problem
from utc.cli.common import add_tool_options, tool_setup
from utc.commands.lowering.cpus import read_cpus
from utc.commands.lowering.survey import Inquiry, survey
from utc.report.lowering.formats import as_html, as_json, as_markdown
from utc.report.lowering.text import as_text, show_in_colour
from utc.report.terminal import deliver, uses_colour

_EXAMPLES = """\
examples:
  utc lowering kernel.hip --chips sm_90,gfx942   IR, CUDA, HIP or OpenCL, with no RUN line
  utc lowering atomics.ll                        a row for each function, a column for each RUN line
  utc lowering fadd.toml --brief                 a matrix spec, before any test is written
  utc lowering tests/ --only weaker,crash
  utc lowering tests/ --format html -o grid.html
  utc lowering tests/ --against /usr/lib/llvm-21/bin

classes:
  native, cas-loop, mixed, libcall, non-atomic, unknown, error, crash
faults:
  wrong (when it is run), weaker (than the IR asked), rejected (by ptxas)

exit status: 0 fine, whatever the classes; 2 an error that is no one function's"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "Compile tests, and say how each function's atomics were lowered."
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    add("paths", nargs="+", metavar="TEST", help="a test, a folder of tests, or a matrix spec")
    add("--chips", metavar="LIST", help="compile for these GPUs, not by the RUN lines")
    add("--clang-args", metavar="ARGS", default="", help="with --chips, more flags for a source")
    add(
        "--only",
        metavar="CLASS-OR-FAULT",
        action="extend",
        type=_traits,
        default=[],
        help="show only such cells; a list with commas",
    )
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
    add("--no-validate", action="store_true", help="do not run each cell's code")
    add_tool_options(parser)


def _traits(text: str) -> list[str]:
    for word in (words := text.split(",")):
        if word not in CLASSES + FAULTS:
            raise argparse.ArgumentTypeError(f"`{word}` is none of {', '.join(CLASSES + FAULTS)}")
    return words


def _inquiry(arguments: argparse.Namespace) -> Inquiry:
    if arguments.against and not os.path.isdir(arguments.against):
        raise Problem(f"--against needs a folder of LLVM's tools; {arguments.against} is no folder")
    cpus = () if arguments.chips is None else read_cpus(arguments.chips)
    if arguments.clang_args and not cpus:
        raise Problem("--clang-args goes with --chips; a RUN line has its own flags")
    try:
        clang_args = tuple(shlex.split(arguments.clang_args))
    except ValueError as error:
        raise Problem(f"bad --clang-args: {error}") from None
    only = tuple(dict.fromkeys(arguments.only))
    use_ptxas, validates = not arguments.no_ptxas, not arguments.no_validate
    return Inquiry(arguments.against, use_ptxas, cpus, clang_args, only, validates)


def run(arguments: argparse.Namespace) -> int:
    inquiry = _inquiry(arguments)
    report = survey(arguments.paths, tool_setup(arguments), arguments.jobs, inquiry)
    messages = [pair for table in report.tables for pair in table.messages]
    for path, message in messages:
        print(message.render(path), file=sys.stderr)
    failed = any(message.severity == "error" for _, message in messages)
    if report.compared or not failed or arguments.format == "json":
        _show(report, arguments.format, arguments.brief, arguments.output)
    return 2 if failed else 0


def _show(report: Report, style: str, brief: bool, output: str | None) -> None:
    # A file or a pipe has no width, unless COLUMNS gives it one.
    width = 0 if output else shutil.get_terminal_size((0, 0)).columns
    if style == "text" and not output and uses_colour(sys.stdout):
        show_in_colour(report, brief, width)
    elif style == "text":
        deliver(as_text(report, brief, width), output)
    elif style == "markdown":
        deliver(as_markdown(report, brief), output)
    else:
        deliver((as_json if style == "json" else as_html)(report), output)

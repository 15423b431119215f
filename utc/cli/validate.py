"""`utc validate`."""

import argparse

from checkgen.problems import Message
from utc.cli.common import add_choice_options, add_tool_options, chosen_tests
from utc.commands.selection import has_run_line
from utc.commands.validate import ValidateResult, validate_files
from utc.report.update import with_progress
from utc.report.validate import report_verdicts

_EXAMPLES = """\
examples:
  utc validate llvm/test/Transforms/InstCombine   is any of these functions miscompiled?
  utc validate -v test.ll                         the verdict on each function
  utc validate --changed                          the tests that differ from HEAD

The input of each function is the reference, so its checks play no part, and nothing is written.
Like lit, this executes the tests' RUN lines.
Exit status: 0 nothing is wrong, 1 a function is miscompiled, 2 an error."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "Run each function before and after the compiler, and compare."
    parser.usage = "%(prog)s [OPTION...] PATH..."
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    add("-v", "--verbose", action="store_true", help="list every function with its verdict")
    add("--format", choices=("text", "json", "github"), default="text", help="how to report")
    add_choice_options(parser)
    add_tool_options(parser)


def run(arguments: argparse.Namespace) -> int:
    chosen = chosen_tests(arguments, has_run_line)
    finished = validate_files(chosen.paths, arguments.jobs, chosen.workspace)
    by_path = {done.path: done for done in with_progress(finished, len(chosen.paths), "Validating")}
    results = [by_path[path] for path in chosen.paths]
    unwanted = (Message("note", "skipped: it has no RUN line"),)
    results += (ValidateResult(path, "skipped", unwanted) for path in chosen.unwanted)
    report_verdicts(results, arguments.format, arguments.verbose)
    statuses = {result.status for result in results}
    return 2 if chosen.has_errors or "failed" in statuses else int("wrong" in statuses)

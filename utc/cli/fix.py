"""`utc fix`."""

import argparse
import os

from checkgen.problems import Message, Problem
from utc.cli import load
from utc.cli.common import add_choice_options, add_tool_options, chosen_tests
from utc.cli.selecting import manner_of, selected
from utc.cli.selecting_options import add_selecting_options, replacements, selects_changes
from utc.commands.fix import FIX, still_fails
from utc.commands.selection import has_run_line
from utc.pipeline.request import Request
from utc.pipeline.result import Result
from utc.report.fix import report_fixes

_EXAMPLES = """\
examples:
  utc fix                             after a build: the tests that you last ran
  utc fix llvm/test/CodeGen/NVPTX     run these, and fix those that fail
  utc fix -i                          decide each change
  utc fix --accept scope-changed      what is held back by this flag alone
  utc fix --reject a.ll:add           all but one function
  utc fix --replace old-pass new-pass what a tool now rejects
  utc fix --watch a.ll                again after each rebuild

Generated checks are updated and hand-written ones mended. A change that could bless a regression
is held back. Like lit, this executes the tests' RUN lines.
Exit status: 0 all pass now, 1 some still fail, 2 an error."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "Take failing tests to green, and account for each that stays red."
    parser.usage = "%(prog)s [OPTION...] [PATH...]"
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    add("--check", action="store_true", help="write nothing; say what would change")
    add("--diff", action="store_true", help="write nothing; print the changes")
    add("--risky", action="store_true", help="also apply changes that could bless a regression")
    add(
        "--replace",
        nargs=2,
        action="append",
        default=[],
        metavar=("OLD", "NEW"),
        help="try this edit on the RUN lines and input of each test that a tool rejects",
    )
    add(
        "-v",
        "--verbose",
        action="store_true",
        help="show every message and edit, not one for each cause",
    )
    add("--watch", action="store_true", help="run again when a test or a compiler changes")
    add("--format", choices=("text", "json", "github"), default="text", help="how to report")
    add_selecting_options(parser)
    add_choice_options(parser)
    add_tool_options(parser)


def run(arguments: argparse.Namespace) -> int:
    selects_changes(arguments)
    if not arguments.paths and arguments.failed is None and not arguments.changed:
        arguments.failed = ""
    if arguments.watch:
        if "-" in arguments.paths or arguments.check or arguments.diff:
            raise Problem("--watch cannot be combined with `-`, --check or --diff")
        return int(load("cli.watch").watch(arguments))
    chosen = chosen_tests(arguments, has_run_line, distrusts_record=True)
    write = not (arguments.check or arguments.diff)
    request = Request(
        write, validate=not arguments.no_validate, jobs=arguments.jobs, want_diff=arguments.diff
    )
    request = request._replace(replacements=replacements(arguments))
    results = selected(chosen, FIX, request, arguments, arguments.risky)
    results = [_noted(result, result.path in chosen.failed) for result in results]
    unrunnable = (Message("error", "lit has failed it, but it has no RUN line"),)
    results += (Result(path, "error", unrunnable) for path in chosen.unwanted)
    if chosen.last_run and write:
        passes = {result.path: not still_fails(result) for result in results}
        chosen.last_run.remember(passes, were_named=arguments.failed is None)
    report_fixes(results, manner_of(arguments, write))
    if chosen.has_errors or not all(map(os.path.exists, chosen.paths)):
        return 2
    return int(any(still_fails(result) or (result.accepted and not write) for result in results))


def _noted(result: Result, has_failed: bool) -> Result:
    if has_failed and result.outcome in ("unchanged", "expected failure"):
        return result._replace(messages=(Message("note", "lit failed it, but it passes now"),))
    return result

"""`utc mend`."""

import argparse

from checkgen.problems import Message
from utc.cli.common import add_choice_options, add_tool_options, chosen_tests
from utc.cli.selecting import selected
from utc.cli.selecting_options import add_selecting_options, selects_changes
from utc.commands.mend import MEND
from utc.commands.selection import has_run_line
from utc.pipeline.request import Request
from utc.report.mend import MendResult, mend_result, report_mending

_EXAMPLES = """\
examples:
  utc mend test.ll                    repair one test's failing checks
  utc mend --diff clang/test/CodeGen  see what would be repaired in a folder
  utc mend --failed                   the tests that failed in lit's last run
  utc mend --risky test.ll            also when an atomic changed, or a check must go

Like lit, this executes the tests' RUN lines.
Exit status: 0 all pass now, 1 a test was left or (with --check) is stale, 2 an error."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "Repair failing hand-written checks with the smallest edit."
    parser.usage = "%(prog)s [OPTION...] PATH..."
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    add("--check", action="store_true", help="write nothing; exit 1 if a test fails")
    add("--diff", action="store_true", help="write nothing; print the changes")
    add("--risky", action="store_true", help="also apply edits that could bless a regression")
    add("--format", choices=("text", "json", "github"), default="text", help="how to report")
    add_choice_options(parser)
    add_selecting_options(parser)
    add_tool_options(parser)


def run(arguments: argparse.Namespace) -> int:
    selects_changes(arguments)
    chosen = chosen_tests(arguments, has_run_line)
    write = not (arguments.check or arguments.diff)
    request = Request(
        write, validate=not arguments.no_validate, jobs=arguments.jobs, want_diff=arguments.diff
    )
    results = [*map(mend_result, selected(chosen, MEND, request, arguments, arguments.risky))]
    unwanted = (Message("note", "skipped: it has no RUN line"),)
    results += (MendResult(path, "skipped", unwanted) for path in chosen.unwanted)
    report_mending(results, arguments.format)
    statuses = {result.status for result in results}
    if chosen.has_errors or "failed" in statuses:
        return 2
    return int("left" in statuses or (arguments.check and "stale" in statuses))

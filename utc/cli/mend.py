"""`utc mend`."""

import argparse

from checkgen.problems import Message
from utc.cli import by_choice
from utc.cli.common import add_choice_options, add_tool_options, chosen_tests
from utc.cli.deciding import add_deciding_options, wants_a_say
from utc.commands.mend.batch import mend_files
from utc.commands.mend.results import MendRequest, MendResult
from utc.commands.selection import has_run_line
from utc.report.mend import report_mending
from utc.report.update import with_progress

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
    add_deciding_options(parser)
    add_tool_options(parser)


def run(arguments: argparse.Namespace) -> int:
    chosen = chosen_tests(arguments, has_run_line)
    write = not (arguments.check or arguments.diff)
    request = MendRequest(write, arguments.risky, arguments.diff, chosen.setup, arguments.jobs)
    if wants_a_say(arguments):
        finished = by_choice.mend(chosen.paths, request, arguments)
    else:
        finished = [*with_progress(mend_files(chosen.paths, request), len(chosen.paths), "Mending")]
    by_path = {result.path: result for result in finished}
    unwanted = (Message("note", "skipped: it has no RUN line"),)
    results = [by_path[path] for path in chosen.paths]
    results += (MendResult(path, "skipped", unwanted) for path in chosen.unwanted)
    report_mending(results, arguments.format)
    statuses = {result.status for result in results}
    if chosen.has_errors or "failed" in statuses:
        return 2
    return int("left" in statuses or (arguments.check and "stale" in statuses))

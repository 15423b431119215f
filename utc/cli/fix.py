"""`utc fix`."""

import argparse
import os

from checkgen.problems import Message, Problem
from utc.cli.by_choice import decider
from utc.cli.common import add_choice_options, add_tool_options, chosen_tests, tool_words
from utc.cli.deciding import add_deciding_options, wants_a_say
from utc.cli.watch import diagnosed, watch
from utc.commands.fix.batch import Fixed, conclude
from utc.commands.selection import has_run_line
from utc.report.fix import report_fixes

_EXAMPLES = """\
examples:
  utc fix                             the tests that failed in the build's last run of lit
  utc fix llvm/test/CodeGen/NVPTX     run these, and fix those that fail
  utc fix -i                          decide each change
  utc fix --reject a.ll:add           all but one function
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
    add("--watch", action="store_true", help="run again when a test or a compiler changes")
    add("--format", choices=("text", "json", "github"), default="text", help="how to report")
    add_deciding_options(parser)
    add_choice_options(parser)
    add_tool_options(parser)


def run(arguments: argparse.Namespace) -> int:
    wants_a_say(arguments)
    if not arguments.paths and arguments.failed is None and not arguments.changed:
        arguments.failed = ""
    if arguments.watch:
        if "-" in arguments.paths or arguments.check or arguments.diff:
            raise Problem("--watch cannot be combined with `-`, --check or --diff")
        return watch(arguments)
    chosen = chosen_tests(arguments, has_run_line)
    write = not (arguments.check or arguments.diff)
    found = diagnosed(chosen, chosen.paths, arguments.jobs)
    decide = decider(arguments, chosen.paths, arguments.risky)
    rulings = decide([each.offer for each in found if each.offer])
    results = [conclude(each, rulings, write, arguments.diff) for each in found]
    results = [_noted(each, each.path in chosen.failed) for each in results]
    unrunnable = (Message("error", "lit has failed it, but it has no RUN line"),)
    results += (Fixed(path, "needs-person", unrunnable) for path in chosen.unwanted)
    report_fixes(results, arguments.format, write, tool_words(chosen.setup))
    if chosen.has_errors or not all(map(os.path.exists, chosen.paths)):
        return 2
    return int(any(each.still_fails or (each.accepted and not write) for each in results))


def _noted(result: Fixed, has_failed: bool) -> Fixed:
    if has_failed and result.outcome == "passing":
        return result._replace(messages=(Message("note", "lit failed it, but it passes now"),))
    return result

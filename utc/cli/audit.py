"""`utc audit`."""

import argparse

from checkgen.problems import Message
from checkgen.words import counted, shown_path
from utc.cli import load
from utc.cli.common import add_tool_options, tool_setup
from utc.commands.audit.reading import DeadCheck, audit_paths
from utc.commands.selection import Choice, has_run_line, select
from utc.report.audit import report_audit
from utc.report.update import print_message, with_progress
from utc.report.wording import first_of

_EXAMPLES = """\
examples:
  utc audit llvm/test/CodeGen/NVPTX
  utc audit --run llvm/test/CodeGen/AArch64
  utc audit --format json test.ll

Without --run, no tool is run. Exit status: 0 fine, 1 unchecked functions, 2 an error.
Dead checks are warnings, and count only with --fail-on-dead."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "List the functions that a RUN line does not check, and dead checks."
    parser.epilog = _EXAMPLES
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a test, or a folder of tests")
    formats = ("text", "json", "github")
    parser.add_argument("--format", choices=formats, default="text", help="how to report")
    words = "exit 1 also if FileCheck never reads some check"
    parser.add_argument("--fail-on-dead", action="store_true", help=words)
    words = "also execute the tests, to find checks that cannot fail"
    parser.add_argument("--run", action="store_true", help=words)
    add_tool_options(parser)


def run(arguments: argparse.Namespace) -> int:
    audit, unread = audit_paths(arguments.paths, tuple(arguments.subst or ()))
    if arguments.run:
        audit = audit._replace(dead=sorted({*audit.dead, *_by_running(arguments)}))
    report_audit(audit, unread, arguments.format)
    return 2 if audit.errors else int(bool(audit.holes or (arguments.fail_on_dead and audit.dead)))


def _by_running(arguments: argparse.Namespace) -> list[DeadCheck]:
    running = load("commands.audit.running")
    chosen = select(Choice(tuple(arguments.paths)), tool_setup(arguments), has_run_line)
    each = running.run_each(chosen.paths, arguments.jobs, chosen.workspace)
    tests = list(with_progress(each, len(chosen.paths), "Running"))
    for message in chosen.messages:
        print_message(message)
    if idle := sorted(shown_path(test.path) for test in tests if not test.has_run):
        cause = f"{counted(len(idle), 'test')} could not be run here: {first_of(idle, 3)}"
        print_message(Message("note", cause))
    return list(running.dead_checks(tests))

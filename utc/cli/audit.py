"""`utc audit`."""

import argparse

from utc.cli.common import add_subst_option
from utc.commands.audit import audit_paths
from utc.report.audit import report_audit

_EXAMPLES = """\
examples:
  utc audit llvm/test/CodeGen/NVPTX
  utc audit --format json test.ll

No tool is run. Exit status: 0 no hole, 1 holes, 2 an error.
Dead checks are warnings, and count only with --fail-on-dead."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "List the functions that a RUN line does not check, and dead checks."
    parser.epilog = _EXAMPLES
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a test, or a folder of tests")
    formats = ("text", "json", "github")
    parser.add_argument("--format", choices=formats, default="text", help="how to report")
    words = "exit 1 also if FileCheck never reads some check"
    parser.add_argument("--fail-on-dead", action="store_true", help=words)
    add_subst_option(parser)


def run(arguments: argparse.Namespace) -> int:
    audit, unread = audit_paths(arguments.paths, tuple(arguments.subst or ()))
    report_audit(audit, unread, arguments.format)
    return 2 if audit.errors else int(bool(audit.holes or (arguments.fail_on_dead and audit.dead)))

"""`utc doctor`: show which tools and ptxas features were found, and where."""

import argparse

from utc.commands.doctor import examine
from utc.report.doctor import report_discoveries

_EXAMPLES = """examples:
  utc doctor                         what commands run in this folder would use
  utc doctor suites/                 what the tests in suites/ would use
  utc doctor --build build-debug     what a build of LLVM offers

A tool that is merely absent is not an error. A setting that cannot be followed is (exit 2)."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "Show which tools and lit features were found, and where."
    parser.epilog = _EXAMPLES
    parser.add_argument("path", nargs="?", default=".", help="a test or folder; default: here")
    parser.add_argument("--build", metavar="DIR", default="", help="the CMake build to use")
    parser.add_argument("--llvm-bin", metavar="DIR", default="", help="the folder with llc")
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(arguments: argparse.Namespace) -> int:
    found, problems = examine(arguments.path, arguments.llvm_bin, arguments.build)
    report_discoveries(found, problems, arguments.format)
    return 2 if problems else 0

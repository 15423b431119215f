"""`utc audit`."""

import argparse
import json
import sys

from checkgen.problems import Message
from utc.cli.common import add_subst_option
from utc.commands.audit import Hole, audit_paths
from utc.report.update import annotation

_EXAMPLES = """\
examples:
  utc audit llvm/test/CodeGen/NVPTX
  utc audit --format json test.ll

No tool is run. Exit status: 0 no hole, 1 holes, 2 an error."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "List the functions that some RUN line does not check."
    parser.epilog = _EXAMPLES
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a test, or a folder of tests")
    formats = ("text", "json", "github")
    parser.add_argument("--format", choices=formats, default="text", help="how to report")
    add_subst_option(parser)


def run(arguments: argparse.Namespace) -> int:
    holes, errors, file_count = audit_paths(arguments.paths, tuple(arguments.subst or ()))
    for error in errors:
        print(error, file=sys.stderr)
    if arguments.format == "json":
        print(json.dumps({"holes": [hole._asdict() for hole in holes]}, indent=2))
    elif arguments.format == "github":
        for hole in holes:
            print(annotation(hole.path, Message("warning", _describe(hole), hole.line)))
    else:
        for hole in holes:
            print(f"{hole.path}:{hole.line}: {_describe(hole)}")
    sys.stdout.flush()
    audited = _count(file_count - len(errors), "file")
    if holes:
        where = f"{len({hole.path for hole in holes})} of {audited}"
        advice = "`utc update --fix-prefixes` closes those where RUN lines disagree"
        print(f"{_count(len(holes), 'hole')} in {where}; {advice}", file=sys.stderr)
    else:
        print(f"no holes in {audited}", file=sys.stderr)
    return 2 if errors else 1 if holes else 0


def _describe(hole: Hole) -> str:
    prefixes = ",".join(hole.prefixes)
    return f"`{hole.function}` is not checked by RUN line {hole.run_line} ({prefixes})"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"

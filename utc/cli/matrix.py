"""`utc matrix`."""

import argparse
import shlex

from utc.cli.common import add_tool_options, tool_setup
from utc.commands.matrix.generate import generate
from utc.pipeline.request import Request
from utc.report.behaviour import listed
from utc.report.terminal import say
from utc.report.update import report
from utc.runner.project import Workspace

_OUT_OF_DATE = ("stale", "missing", "left-over")
_EXAMPLES = """\
examples:
  utc matrix fadd.toml           write the spec's tests, with their checks
  utc matrix --check tests/      are the tests of every spec in a folder up to date?

a spec:
  version = 2
  source = '''
  define {{ type }} @{{ name }}(ptr %p, {{ type }} %v) {
    %old = atomicrmw {{ op }} ptr %p, {{ type }} %v monotonic
    ret {{ type }} %old
  }
  '''
  [axes]
  op = ["add", "nand"]
  type = ["i32", "i128"]
  [[targets]]
  llc = "-mtriple=nvptx64 -mcpu=sm_90 -mattr=+ptx84"

exit status: 0 fine; 1 --check found a stale, missing or left-over file; 2 an error"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "Write tests from axes and a template, and generate their checks."
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    add("specs", nargs="+", metavar="SPEC", help="a TOML spec, or a folder to search for specs")
    add("--check", action="store_true", help="write nothing; exit with 1 if a file would change")
    add("--diff", action="store_true", help="like --check, and show the changes")
    add("--format", choices=("text", "json"), default="text")
    add("--no-ptxas", action="store_true", help="keep the verdicts that the files already record")
    add("--no-validate", action="store_true", help="do not run the code of new and changed cells")
    add("-v", "--verbose", action="store_true", help="list the verdict on each of those cells")
    add_tool_options(parser)


def run(arguments: argparse.Namespace) -> int:
    write = not (arguments.check or arguments.diff)
    request = Request(write=write, jobs=arguments.jobs, want_diff=arguments.diff)
    request = request._replace(validate=not arguments.no_validate)
    workspace = Workspace(tool_setup(arguments))
    outputs = list(generate(arguments.specs, request, workspace, not arguments.no_ptxas))
    for output in outputs if arguments.verbose and arguments.format == "text" else ():
        for line in listed(output.path, output.functions):
            print(line)
    report(outputs, arguments.format, listed=("updated", "removed", *_OUT_OF_DATE))
    statuses = {each.status for each in outputs}
    if statuses.intersection(_OUT_OF_DATE):
        # argparse accepts any abbreviation of an option.
        checking = [flag[:size] for flag in ("--check", "--diff") for size in range(3, 8)]
        words = [word for word in arguments.words if word not in checking]
        say(f"To update, run:\n  utc matrix {shlex.join(words)}")
    return 2 if "failed" in statuses else int(bool(statuses.intersection(_OUT_OF_DATE)))

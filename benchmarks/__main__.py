"""Time utc's commands, and print the table of docs/performance.md."""

import argparse
import os
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from itertools import chain, islice
from pathlib import Path

from benchmarks import lowering, repair, review, update, validate
from benchmarks.measure import HEADING, ROOT, UTC, Case, against, row
from utc.workspace.tools import require_llvm

GROUPS = ("update", "mend", "fix", "validate", "lowering", "scaling")
_EXPANDER = ROOT / "suites" / "atomic-expand"


def cases(group: str, arguments: argparse.Namespace) -> Iterator[Case]:
    """Of the many shapes of input, only the first are taken without --all."""
    if group == "update":
        yield from update.cases(arguments.tests or ROOT / "suites", arguments.scripts)
    elif group in ("mend", "fix"):
        for options in (["--no-validate"], []):
            yield repair.case([group, *options], arguments.tests)
    elif group == "validate":
        yield validate.case(arguments.tests or _EXPANDER)
    elif group == "lowering":
        yield from islice(lowering.cases(), None if arguments.all else 2)
    else:
        for shapes in (update.scaling(), repair.scaling(), review.scaling()):
            yield from islice(shapes, None if arguments.all else 1)


def _path(text: str) -> Path:
    if not os.path.exists(text):
        raise argparse.ArgumentTypeError(f"there is no {text}")
    return Path(text).absolute()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("groups", nargs="*", metavar="GROUP", help=f"only these of: {', '.join(GROUPS)}")
    add("--tests", type=_path, metavar="PATH", help="for update, mend, fix and validate: these")
    add("--against", type=_path, metavar="UTC", help="take another utc program as the baseline")
    add("--scripts", type=_path, metavar="DIR", help="for update: llvm/utils, as the baseline")
    add("--llvm-bin", type=_path, metavar="DIR", help="the LLVM to use (LLVM 22)")
    add("--rounds", type=int, default=3, metavar="N", help="(3)")
    add("--all", action="store_true", help="every shape of input for lowering and scaling")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups).difference(GROUPS):
        parser.error(f"there is no group {min(unknown)}; choose from {', '.join(GROUPS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")

    llvm_bin = str(arguments.llvm_bin or require_llvm(22, str(ROOT)))
    search = os.pathsep.join([str(UTC.parent), llvm_bin, os.environ["PATH"]])
    os.environ.update(UTC_LLVM_BIN=llvm_bin, PATH=search)
    print(HEADING, flush=True)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        chosen = (cases(group, arguments) for group in arguments.groups or GROUPS)
        for case in chain.from_iterable(chosen):
            timed = against(case, arguments.against) if arguments.against else case
            print(row(timed, arguments.rounds), flush=True)
        if "validate" in (arguments.groups or GROUPS):
            print(f"\n{validate.cost_of_functions(arguments.tests or _EXPANDER)}")


main()

"""Regenerate the tests of an llvm-project checkout in a scratch copy, and count the identical ones.

Run it with `make conformance LLVM_SRC=... LLVM_BIN=...`. The checkout is only read.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from checkgen.filecheck.directives import parse_check_line
from checkgen.filecheck.pattern import MATCH_ANYTHING
from checkgen.problems import Problem
from checkgen.repair.generated.kinds import kind_of_script
from checkgen.repair.generated.model import Job
from checkgen.repair.generated.plan import plan_runs
from checkgen.testfile.edits import Edit
from checkgen.testfile.header import ARGUMENTS, TRAILER, header_script
from checkgen.testfile.options import Options
from utc import api
from utc.commands import selection
from utc.runner.script import possible_runs
from utc.system import files

OUTCOMES = ("identical", "different", "skipped", "failed")


def without_generated_checks(test, kind):
    plan = plan_runs(Job(test, kind, Options(), (), None, commands=possible_runs(test)), ())
    own = {prefix for run in plan.runs if run.managed for prefix in run.prefixes}
    in_functions = {check.directive.line for check in test.checks(own) if check.function}
    edits, enabled, removing = [], True, False
    for number, line in enumerate(test.lines, 1):
        if ARGUMENTS in line and ("--disable" in line or "--enable" in line):
            enabled = "--enable" in line
        prefix, _, pattern = parse_check_line(line) or ("", "", "")
        if prefix in own:
            generated = number in in_functions or pattern == MATCH_ANYTHING
            removing = removing or generated or kind.output_format.line_by_line
        else:
            bare = line.strip() in (";", "//")
            removing = (removing and bare) or line.strip() in (";.", "//.") or TRAILER in line
        if removing and enabled:
            edits.append(Edit(number, 1, ()))
    return test.edited(edits)


def copy_stripped(source, target):
    """Link every file but the generated tests, which are copied without their checks."""
    kinds = {}

    def copy(original, duplicate):
        if selection.has_header(original):
            try:
                test = files.read(original)
                if kind := kind_of_script(header_script(test.header) or ""):
                    Path(duplicate).write_bytes(bytes(without_generated_checks(test, kind)))
                    kinds[duplicate] = kind.name, original
                    return
            except Problem as problem:
                print(f"not tried: {problem.message.render(original)}", file=sys.stderr)
        os.symlink(os.path.abspath(original), duplicate)

    shutil.copytree(source, target, symlinks=True, copy_function=copy)
    return kinds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="llvm-project, or any folder of tests in it")
    parser.add_argument("llvm_bin", type=Path, help="the tools built from it")
    arguments = parser.parse_args()
    if not (arguments.llvm_bin / "llc").exists():
        parser.error("give LLVM_SRC, a checkout, and LLVM_BIN, the folder with its llc")
    suites = [arguments.source / project / "test" for project in ("llvm", "clang")]
    tally = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as scratch:
        kinds = {}
        for number, suite in enumerate(
            [each for each in suites if each.is_dir()] or [arguments.source]
        ):
            kinds |= copy_stripped(suite, os.path.join(scratch, str(number)))
        for result in api.update(kinds, llvm_bin=arguments.llvm_bin, allow_lost_checks=True):
            kind, original = kinds[result.path]
            same = Path(result.path).read_bytes() == Path(original).read_bytes()
            outcome = result.status if result.status in OUTCOMES else OUTCOMES[not same]
            tally[kind][outcome] += 1
            if outcome != "identical":
                print(f"{outcome}: {original}")
    print(f"{'kind':8}" + "".join(f"{outcome:>11}" for outcome in OUTCOMES))
    for kind, counts in sorted(tally.items()):
        print(f"{kind:8}" + "".join(f"{counts[outcome]:11}" for outcome in OUTCOMES))


if __name__ == "__main__":
    main()

"""Time `utc fix` against one run of lit, on a folder in which a third of the tests fail."""

import argparse
import os
import resource
import sys
import tempfile
from operator import truediv
from pathlib import Path
from statistics import median

from tests.benchmark import ROOT, UTC, run_quietly, timed_rounds
from utc.toolchain.tools import require_llvm

LIT_CONFIG = "from utc import litsuite\nlitsuite.configure(config, lit_config, __file__)\n"
RUNS = "".join(
    f"; RUN: llc < %s -mtriple={target} | FileCheck %s --check-prefix={prefix}\n"
    for target, prefix in (("nvptx64", "PTX"), ("x86_64--", "X64"))
)
MEASURED = """
import atexit, resource, sys
from utc.cli import main
atexit.register(lambda: open(sys.argv[1], "w").write(str(sum(resource.getrusage(0)[:2]))))
main(sys.argv[2:])
"""


def write_tests(folder, count):
    """Ten functions each. Half of the tests have generated checks, and half hand-written ones."""
    texts = []
    for by_hand in (False, True):
        checks = "; PTX-LABEL: f{0}(\n; PTX: xor.b32 {{{{.*}}}}, {1};\n"
        checks += "; X64-LABEL: f{0}:\n; X64: xorl ${1},\n"
        body = "  %r = xor i32 %a, {1}\n  ret i32 %r\n}}\n"
        function = "define i32 @f{0}(i32 %a) {{\n" + checks * by_hand + body
        sample = folder / "sample.ll"
        sample.write_text(RUNS + "".join(function.format(n, n + 2) for n in range(10)))
        if not by_hand:
            run_quietly([UTC, "update", sample], check=True)
        texts.append(sample.read_text())
        sample.unlink()
    (folder / "lit.cfg.py").write_text(LIT_CONFIG)

    def reset():
        for number in range(count):
            text = texts[number % 2]
            stale = text.replace("xor.b32", "xor.u32")
            (folder / f"t{number}.ll").write_text(text if number % 3 else stale)

    return reset


def coordinator_share(folder):
    """Of the CPU time of a run, the part that its first process uses itself."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    own = folder / "own-time"
    run_quietly([sys.executable, "-c", MEASURED, own, "fix", folder], check=True)
    return float(own.read_text()) / (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=3, help="0 for only the coordinator's share")
    arguments = parser.parse_args()
    os.environ["UTC_LLVM_BIN"] = require_llvm(22, str(ROOT))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        reset = write_tests(folder, arguments.tests)
        contenders = {
            "lit": lambda: run_quietly([Path(UTC).with_name("lit"), "-q", folder]),
            "utc fix": lambda: run_quietly([UTC, "fix", folder], check=True),
        }
        times = timed_rounds(contenders, arguments.rounds, reset)
        for name in contenders if arguments.rounds else ():
            ratio = median(map(truediv, times[name], times["lit"]))
            print(f"{name:10}{median(times[name]):8.2f} s {ratio:6.2f}x")
        reset()
        print(f"the coordinator's share of the CPU time: {coordinator_share(folder):.1%}")


if __name__ == "__main__":
    main()

"""Time `utc mend`: against lit on a folder of failing tests, or on ten times the input.

    python -m tests.benchmark_mend FOLDER [--every N]
    python -m tests.benchmark_mend --scaling

The tools are those on PATH. Each figure is the median, over the rounds, of a ratio within a round.
"""

import argparse
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LIT_CONFIG = """\
import os, subprocess, lit.formats
config.name = "benchmark"
config.test_format = lit.formats.ShTest()
config.suffixes = {suffixes!r}
config.environment["PATH"] = os.environ["PATH"]
include = subprocess.check_output(["clang", "-print-resource-dir"], text=True).strip() + "/include"
cc1 = f"clang -cc1 -internal-isystem {{include}} -nostdsysteminc"
config.substitutions.append(("%clang_cc1", cc1))
"""
# For each shape, the checks for step `n` and what is printed now.
SHAPES = {
    "functions": (
        ["-LABEL: @f{n}(", ": [[P:%.*]] = gep inbounds i8, ptr %p, i64 {n}", ": load ptr [[P]]"],
        ["define @f{n}(", "%a = gep inbounds nuw i8, ptr %p, i64 {n}", "nop", "load ptr %a"],
    ),
    "one block": (
        [": [[P{n}:%.*]] = gep inbounds i8, ptr %p, i64 {n}", ": load i32, ptr [[P{n}]],"],
        ["%a{n} = gep inbounds nuw i8, ptr %p, i64 {n}", "nop", "load i32, ptr %a{n}, align 4"],
    ),
    "one chain": (
        ["-NEXT: ld.u32 %r{n}, [a+{n}]", "-NEXT: st.b32 [b+{n}], %r{n}"],
        ["ld.b32 %r{n}, [a+{n}]", "prefetch [c]", "st.b32 [b+{n}], %r{n}"],
    ),
    "pairs that trade places": (
        [": @name{n} = constant", ": @info{n} = global"],
        ["@info{n} = global", "@name{n} = constant"],
    ),
    "one -DAG group": (["-DAG: ld.u32 %r{n}, [a+{n}]"], ["ld.b32 %r{n}, [a+{n}]"]),
}


def timed(*command, cwd):
    """Wall and CPU seconds, and the exit status."""

    def clocks():
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.monotonic(), used.ru_utime + used.ru_stime

    before = clocks()
    done = subprocess.run(command, cwd=cwd, capture_output=True)
    return *(now - then for now, then in zip(clocks(), before, strict=True)), done.returncode


def against_lit(tests, folder, work):
    """lit runs the failing tests, and so stops each at its first failing RUN line."""
    times = []
    for command in (["lit", "-q"], [sys.executable, "-m", "utc", "mend"]):
        copy = Path(tempfile.mkdtemp(dir=work)) / "tests"
        shutil.copytree(folder, copy)
        if command[0] == "lit":
            suffixes = sorted({each.suffix for each in tests})
            (copy / "lit.cfg.py").write_text(LIT_CONFIG.format(suffixes=suffixes))
        times.append(timed(*command, *tests, cwd=copy))
    return times


def scaled(shape, steps, work):
    checks, output = ([line.format(n=n) for n in range(steps) for line in side] for side in shape)
    (work / "output").write_text("\n".join(["start", *output, ""]))
    lines = ["; RUN: cat %S/output | FileCheck %s", "; CHECK: start"]
    (work / "test.ll").write_text("\n".join([*lines, *(f"; CHECK{each}" for each in checks), ""]))
    wall, cpu, status = timed(sys.executable, "-m", "utc", "mend", "test.ll", cwd=work)
    assert status == 0, "the test was not mended"
    return wall, cpu


def print_row(name, rounds):
    wall, cpu = (statistics.median(b[at] / a[at] for a, b in rounds) for at in (0, 1))
    first, second = (statistics.median(each[at][1] for each in rounds) for at in (0, 1))
    print(f"| {name} | {first:.1f} s | {second:.1f} s | {cpu:.2f} | {wall:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N")
    parser.add_argument("--scaling", action="store_true")
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=3)
    chosen = parser.parse_args()
    if not (chosen.folder or chosen.scaling):
        parser.error("name a folder, or --scaling")
    print("| Work | CPU before | CPU after | Ratio | On the clock |")
    with tempfile.TemporaryDirectory() as name:
        work, rounds = Path(name), range(chosen.rounds)
        for name, shape in SHAPES.items() if chosen.scaling else ():
            sizes = chosen.steps, 10 * chosen.steps
            print_row(name, [[scaled(shape, size, work) for size in sizes] for _ in rounds])
        if folder := chosen.folder:
            found = sorted(each.relative_to(folder) for each in folder.rglob("*") if each.is_file())
            tests = found[:: chosen.every]
            print_row("lit, then utc mend", [against_lit(tests, folder, work) for _ in rounds])


if __name__ == "__main__":
    main()

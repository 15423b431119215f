"""Time `utc review` on ten times the input, or against another utc.

Each figure is the median, over the rounds, of a ratio of CPU times within one round.
"""

import argparse
import gc
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.checkgen.review.samples import checks, function, make
from utc.report.review import text
from utc.review import review

UTC = Path(sys.executable).with_name("utc")


def run_line(prefix, option=""):
    return f"; RUN: llc -mtriple=x86_64 {option} < %s | FileCheck %s --check-prefix={prefix}\n"


def run_lines_with_own_checks(count):
    def version(opcode):
        runs = "".join(run_line(f"P{n}", f"-x={n}") for n in range(count))
        blocks = (checks("f:", [f"{opcode} ${n}, %eax", "retq"], f"P{n}") for n in range(count))
        return runs + function("f", *blocks)

    return version("addl"), version("subl")


def run_lines_with_own_functions(count):
    def version(opcode):
        runs = "".join(run_line(f"P{n}", f"-x={n}") for n in range(count))
        return runs + "".join(
            function(f"f{n}", checks(f"f{n}:", [f"{opcode} %eax", "retq"], f"P{n}"))
            for n in range(count)
        )

    return version("incl"), version("decl")


def run_lines_all_replaced(count):
    def version(side):
        runs = "".join(run_line(f"{side}{n}", f"-x={side}{n}") for n in range(count))
        return runs + function("f", *(checks("f:", ["retq"], f"{side}{n}") for n in range(count)))

    return version("A"), version("B")


def run_lines_added(count):
    new = run_lines_with_own_checks(count)[0]
    return run_lines_with_own_checks(count // 2)[0], new


def braces_on_one_line(piece):
    def versions(count):
        return tuple(make("x86_64", [f"{opcode} {piece * count}"]) for opcode in ("addl", "subl"))

    return versions


def braces_that_change(count):
    return tuple(make("x86_64", [f"addl {piece * count}"]) for piece in ("{{a}}, ", "{{.*}}, "))


def braces_in_a_label(count):
    label = f"LABEL: {'{{.*}}a' * count} + "
    return tuple(make("x86_64", [opcode]).replace("LABEL: ", label) for opcode in ("nop", "ud2"))


def shuffled(target, work, end):
    """One function whose stretches of work come in the opposite order, in other registers."""

    def versions(count):
        old, new = ([work(n, side) for n in range(count)] for side in (0, 1))
        new[count // 2] = work(count, 1)
        lines = (" / ".join([*each, end]).split(" / ") for each in (old, new[::-1]))
        return tuple(make(target, each) for each in lines)

    return versions


def x86_work(n, side):
    register = ("%rcx", "%r8")[side]
    return f"leaq {n}(%rsi), {register} / notq {register} / movq {register}, {8 * n}(%rdi)"


def amdgpu_work(n, side):
    load, store = f"global_load_dword v{4 + side}, v[0:1]", f"ds_write_b32 v2, v{4 + side}"
    return f"{load}, off offset:{4 * n} / s_waitcnt vmcnt(0) / {store} offset:{4 * n}"


def ir_work(n, side):
    return f"%v{side}.{n} = add i32 %a, {n} / %w{side}.{n} = mul i32 %v{side}.{n}, %a"


def many_blocks(count):
    def version(register):
        blocks = (
            f".LBB0_{n}: / add {register}, {register}, #{n} / cbz {register}, .LBB0_{n // 2 * 2}"
            for n in range(count)
        )
        lines = [f"mov {register}, #0", *blocks, f"str {register}, [x0]", "ret"]
        return make("aarch64", " / ".join(lines).split(" / "))

    return version("x8"), version("x9")


def many_functions(count):
    def version(side):
        bodies = (
            checks(f"f{n}:", [*x86_work(n + side * (n % 2), side).split(" / "), "retq"])
            for n in range(count)
        )
        return run_line("CHECK") + "".join(function(f"f{n}", e) for n, e in enumerate(bodies))

    return version(0), version(1)


SHAPES = {
    "functions": (many_functions, 100),
    "blocks in one function": (many_blocks, 200),
    "stores in reverse, x86": (shuffled("x86_64", x86_work, "retq"), 600),
    "loads and waits in reverse, AMDGPU": (shuffled("amdgcn", amdgpu_work, "s_endpgm"), 600),
    "values in reverse, IR": (shuffled("ir", ir_work, "ret void"), 600),
    "RUN lines, each with its own checks": (run_lines_with_own_checks, 100),
    "RUN lines, each with its own function": (run_lines_with_own_functions, 100),
    "RUN lines, all replaced": (run_lines_all_replaced, 100),
    "RUN lines, half of them new": (run_lines_added, 100),
    "`{{.*}}` on one line": (braces_on_one_line("{{.*}} "), 3000),
    "`{{` on one line, never closed": (braces_on_one_line("{{ "), 3000),
    "`{{` on one line, all changed": (braces_that_change, 3000),
    "`{{.*}}` in a label": (braces_in_a_label, 3000),
}


def seconds(old, new):
    """The CPU time of reviewing one pair and writing its report, without Python's start."""
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "before.ll"), Path(folder, "after.ll")
        before.write_text(old)
        after.write_text(new)
        gc.collect()
        start = time.process_time()
        found = review(before=before, after=after)
        text.render(found, 0)
        assert found.files and not found.errors
        return time.process_time() - start


def scaling(rounds):
    for name, (versions, count) in SHAPES.items():
        # Each round has another size, so that no cache knows its lines.
        sizes = range(count, count + rounds)
        ratio = median(seconds(*versions(10 * n)) / seconds(*versions(n)) for n in sizes)
        print(f"{count:,} to {10 * count:,} {name}: {ratio:.1f} times", flush=True)


def command_seconds(utc, before, after):
    """The CPU time of a whole command, with Python's start and the uncut text report."""
    argv = [utc, "review", "--before", before, "--after", after, "--diff-lines", "0", "-j1"]
    start = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(argv, stdout=subprocess.DEVNULL, check=True)
    end = resource.getrusage(resource.RUSAGE_CHILDREN)
    return end.ru_utime + end.ru_stime - start.ru_utime - start.ru_stime


def real_tests(folder, baseline, rounds):
    sides = folder / "before", folder / "after"
    if baseline:
        ratios = [
            command_seconds(UTC, *sides) / command_seconds(baseline, *sides) for _ in range(rounds)
        ]
        print(f"{folder} against {baseline}: {median(ratios):.2f} times", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        copies = [Path(scratch, side.name) for side in sides]
        for number in range(10):
            for side, copy in zip(sides, copies, strict=True):
                shutil.copytree(side, copy / str(number))
        ratio = command_seconds(UTC, *copies) / command_seconds(UTC, *sides)
    print(f"ten copies of {folder}: {ratio:.1f} times")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--tests", type=Path, help="time this folder's before/ and after/ instead")
    parser.add_argument("--baseline", help="another utc program, to compare with on --tests")
    arguments = parser.parse_args()
    if arguments.tests:
        real_tests(arguments.tests, arguments.baseline, arguments.rounds)
        return
    gc.disable()  # As the command does.
    seconds(*run_lines_with_own_checks(2))  # Imports and compiled patterns are not the input's.
    scaling(arguments.rounds)


if __name__ == "__main__":
    main()

"""Time `utc review` on ten times the input: `python -m tests.benchmark_review`.

Each figure is the median, over the rounds, of a ratio of CPU times within one round.
"""

import argparse
import gc
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.checkgen.review.samples import checks, function, make
from utc.report.review import text
from utc.review import review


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


SHAPES = {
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    gc.disable()  # As the command does.
    seconds(*run_lines_with_own_checks(2))  # Imports and compiled patterns are not the input's.
    scaling(arguments.rounds)


if __name__ == "__main__":
    main()

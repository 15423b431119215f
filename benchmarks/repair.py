"""`utc mend` and `utc fix` against one run of lit; and `utc mend` on ten times the input."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.measure import LIT, Case, Files, copy_of, new_folder, run, tenfold, texts, write
from benchmarks.update import with_checks
from utc.commands import selection

_TEST_COUNT = 60
_LIT_CONFIG = """\
from utc import litsuite
config.suffixes = {suffixes!r}
litsuite.configure(config, lit_config, __file__)
"""
_RUN_LINES = """\
; RUN: llc < %s -mtriple=nvptx64 | FileCheck %s --check-prefix=PTX
; RUN: llc < %s -mtriple=x86_64-- | FileCheck %s --check-prefix=X64
"""
_FUNCTION = """\
define i32 @f{n}(i32 %a) {{
{checks}  %r = xor i32 %a, {n}
  ret i32 %r
}}
"""
_HAND_WRITTEN = """\
; PTX-LABEL: f{n}(
; PTX: xor.b32 {{{{.*}}}}, {n};
; X64-LABEL: f{n}:
; X64: xorl ${n},
"""
# For each shape, the checks for step `n` and what is printed now.
_SHAPES = {
    "labelled blocks": (
        ["-LABEL: @f{n}(", ": [[P:%.*]] = gep inbounds i8, ptr %p, i64 {n}", ": load ptr [[P]]"],
        ["define @f{n}(", "%a = gep inbounds nuw i8, ptr %p, i64 {n}", "nop", "load ptr %a"],
    ),
    "steps in one block": (
        [": [[P{n}:%.*]] = gep inbounds i8, ptr %p, i64 {n}", ": load i32, ptr [[P{n}]],"],
        ["%a{n} = gep inbounds nuw i8, ptr %p, i64 {n}", "nop", "load i32, ptr %a{n}, align 4"],
    ),
    "steps in one -NEXT chain": (
        ["-NEXT: ld.u32 %r{n}, [a+{n}]", "-NEXT: st.b32 [b+{n}], %r{n}"],
        ["ld.b32 %r{n}, [a+{n}]", "prefetch [c]", "st.b32 [b+{n}], %r{n}"],
    ),
    "pairs that trade places": (
        [": @name{n} = constant", ": @info{n} = global"],
        ["@info{n} = global", "@name{n} = constant"],
    ),
    "checks in one -DAG group": (["-DAG: ld.u32 %r{n}, [a+{n}]"], ["ld.b32 %r{n}, [a+{n}]"]),
}


def case(command: Sequence[str], source: Path | None) -> Case:
    """lit stops each failing test at its first failing RUN line, and utc runs them all."""
    if source:
        folder = copy_of(source)
        tests = texts(folder, selection.expand([str(folder)], selection.has_run_line))
        work = f"{len(tests)} tests of `{source.name}`"
    elif command[0] == "mend":
        folder, tests = new_folder(), _tests([_test(_HAND_WRITTEN)], failing_every=1)
        work = f"{len(tests)} hand-written tests that all fail"
    else:
        samples = [with_checks(_test("")), _test(_HAND_WRITTEN)]
        folder, tests = new_folder(), _tests(samples, failing_every=3)
        work = f"{len(tests)} tests, half of them generated; a third fail"
    if not (folder / "lit.cfg.py").exists():
        suffixes = sorted({Path(name).suffix for name in tests})
        write(folder, {"lit.cfg.py": _LIT_CONFIG.format(suffixes=suffixes)})
    return Case(
        f"`{' '.join(command)}`, {work}",
        [*command, folder],
        "one run of lit",
        partial(run, [LIT, "-q", folder], may_fail=True),
        partial(write, folder, tests),
        may_fail=bool(source),
    )


def _test(checks: str) -> str:
    """Ten functions."""
    functions = (_FUNCTION.format(n=n, checks=checks.format(n=n)) for n in range(2, 12))
    return _RUN_LINES + "".join(functions)


def _tests(samples: Sequence[str], failing_every: int) -> Files:
    tests = {}
    for number in range(_TEST_COUNT):
        text = samples[number % len(samples)]
        fails = number % failing_every == 0
        tests[f"t{number}.ll"] = text.replace("xor.b32", "xor.u32") if fails else text
    return tests


def scaling() -> Iterator[Case]:
    for name, (checks, output) in _SHAPES.items():
        inputs = partial(_failing_steps, checks, output)
        yield tenfold(f"`mend`, {{}} {name}", 200, inputs, lambda folder: ["mend", folder])


def _failing_steps(checks: Sequence[str], output: Sequence[str], steps: int) -> Files:
    test = ["; RUN: cat %S/output | FileCheck %s", "; CHECK: start"]
    test += (f"; CHECK{line.format(n=n)}" for n in range(steps) for line in checks)
    printed = ["start", *(line.format(n=n) for n in range(steps) for line in output)]
    return {"test.ll": "\n".join(test) + "\n", "output": "\n".join(printed) + "\n"}

"""`update`, `mend` and `fix` share one pipeline, so they agree."""

import pytest

from tests.utc.test_mend import FLAGS, MENDED

OFFLOADING = """\
// RUN: %clang_cc1 -fopenmp -triple x86_64-linux -fopenmp-targets=x86_64-linux -emit-llvm \\
// RUN:   -o - %s | FileCheck %s
// CHECK: @.__omp_offloading_f_l5.region_id = weak constant i8 0
void f(void) {
#pragma omp target
  {}
}
"""


@pytest.mark.parametrize("verb", ["mend", "fix"])
def test_an_inode_becomes_a_pattern(bench, utc, verb):
    path = bench.write(OFFLOADING, "kernel.c")
    done = utc(verb, path)
    assert done.returncode == 0, done.stderr
    assert "@.{{__omp_offloading_[0-9a-f]+_[0-9a-f]+_}}f_l5.region_id" in path.read_text()
    bench.assert_passes(path)


@pytest.mark.parametrize("verb", ["mend", "fix"])
@pytest.mark.parametrize(
    ("condition", "checks", "status", "says"),
    [
        ("*", FLAGS, 0, ""),
        ("*", MENDED, 1, "it passes, but is expected to fail"),
        ("some-feature", FLAGS, 1, "its XFAIL line may expect that"),
        ("some-feature", MENDED, 0, ""),
    ],
)
def test_xfail_means_the_same(bench, utc, verb, condition, checks, status, says):
    text = f"; XFAIL: {condition}\n{checks}"
    path = bench.write(text)
    done = utc(verb, path)
    assert (done.returncode, path.read_text()) == (status, text)
    assert says in done.stderr

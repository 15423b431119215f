"""What a test asserted before an update is compared with what it asserts after."""

import pytest

from tests.samples import NEGATE, OPT, X86, source

BY_HAND = NEGATE.replace("{\n", "{\n; CHECK-LABEL: negate:\n; CHECK: subl\n")
CONFLICTED = "<<<<<<< ours\n{}||||||| base\n{}=======\n{}>>>>>>> theirs\n"


def test_a_failing_check_is_replaced_only_on_request(bench):
    assert "line 5: ; CHECK: subl" in bench.refuse(source(X86, body=BY_HAND))
    bench.update(source(X86, body=BY_HAND), "--allow-lost-checks")
    assert "test.ll:5: warning: generated checks replace a hand-written check" in bench.last.stderr
    assert "line 5: ; CHECK: subl" in bench.last.stderr
    bench.update(source(X86, body=BY_HAND.replace("subl", "negl")), "--strict")


def test_a_function_that_the_filter_empties(bench):
    body = NEGATE + NEGATE.replace("negate", "other")
    old = bench.update(source(X86, body=body), "--filter", "negl")
    said = bench.refuse(old.replace("sub i32 0", "add i32 1", 1))
    assert "`negate` would lose its checks" in said and "the filter leaves only its label" in said


def test_an_unknown_feature_only_warns_while_the_checks_stay(bench):
    old = bench.update(source(f"{X86} -mattr=+nonsense"))
    assert "warning: '+nonsense' is not a recognized feature" in bench.last.stderr
    assert "its checks would change" in bench.refuse(old.replace("sub i32 0", "add i32 1"))


def test_several_labels_may_share_a_body(bench):
    clang = "%clang_cc1 -triple x86_64-linux -emit-llvm -o - %s"
    body = """
// CHECK-C-LABEL: @one(
// CHECK-CXX-LABEL: @_Z3onev(
// CHECK-NEXT: entry:
// CHECK-NEXT: ret i32 1
int one(void) { return 1; }
"""
    runs = (
        f"{clang} -x {x} | FileCheck %s --check-prefixes=CHECK,CHECK-{p}"
        for x, p in (("c", "C"), ("c++", "CXX"))
    )
    new = bench.update(source(*runs, body=body, marker="//"), name="t.c")
    assert "CHECK-C-NEXT:    ret i32 1" in new and "CHECK-CXX-NEXT:    ret i32 1" in new


@pytest.mark.parametrize(
    "condition, skipped", [("*", True), ("mystery", True), ("system-aix", False)]
)
def test_an_expected_failure_stays_one(bench, utc, condition, skipped):
    text = f"; XFAIL: {condition}\n" + source(X86, body=BY_HAND)
    path = bench.write(text)
    done = utc("update", "--allow-lost-checks", path)
    assert done.returncode == 0
    assert (path.read_text() == text) == skipped == ("expected to fail" in done.stderr)


def test_a_branch_that_is_not_taken_is_run_only_if_it_just_compiles(bench):
    bench.update(source(X86, f"%if elsewhere %{{ touch %S/ran && {X86} | FileCheck %s %}}"))
    assert not (bench.folder / "ran").exists()


def steps(first, last):
    return f"  %a1 = add i32 %a, {first}\n  %a2 = xor i32 %a1, 5\n  %r = mul i32 %a2, {last}\n"


@pytest.mark.parametrize("theirs, merged", [(steps(1, 7), steps(2, 7)), (steps(4, 3), None)])
def test_the_input_is_merged_three_ways_without_its_checks(bench, theirs, merged):
    def generated(code):
        return bench.update(
            source(OPT, body=f"\ndefine i32 @f(i32 %a) {{\n{code}  ret i32 %r\n}}\n")
        )

    sides = [generated(code).splitlines(True) for code in (steps(2, 3), steps(1, 3), theirs)]
    hunk = CONFLICTED.format(*("".join(side[6:-2]) for side in sides))
    text = "".join([*sides[0][:6], hunk, *sides[0][-2:]])
    if merged:
        assert bench.update(text) == generated(merged)
    else:
        assert "test.ll:7: error: this merge conflict" in bench.refuse(text)

"""A mended test still catches what it caught, though each of these could be made to pass."""

import pytest

from tests.checkgen.repair.checks.test_blocks import checks, lines

REGRESSIONS = {
    "a call is only declared": (
        [": call void @release(", ": ret void"],
        ["declare void @release(ptr)", "ret void"],
    ),
    "a store's operands are parameters too": (
        [": store i32 %v, ptr %p"],
        ["define void @f(i32 %v, ptr %p) {", "ret void"],
    ),
    "another call is near": (
        [": call void @lock(ptr %p)", ": call void @unlock(ptr %p)", ": ret"],
        ["call void @lock(ptr %p)", "call void @log(ptr %p)", "ret"],
    ),
    "a chain loses a store": (
        [": load i32", "-NEXT: store i32 %v, ptr %p", "-NEXT: ret void"],
        ["load i32", "ret void"],
    ),
    "a chain loses most of its lines": (
        [": entry:", *(f"-NEXT: add i32 %a, {n}" for n in range(12)), "-NEXT: ret i32"],
        ["entry:", "ret i32"],
    ),
    "a result becomes poison": (
        [": [[R:%.*]] = add i32 %a, 1", "-NEXT: ret i32 [[R]]"],
        ["%r = add i32 %a, 1", "ret i32 poison"],
    ),
    "a variable becomes a literal": (
        [": [[R:%.*]] = add i32 %a, 1", "-NEXT: mul i32 [[R]], 3"],
        ["%r = add i32 %a, 1", "mul i32 %a, 3"],
    ),
    "a kernel needs scratch memory": ([": ScratchSize: 0"], ["; ScratchSize: 4096"]),
    "a count becomes a symbol": ([": .amdhsa_next_free_vgpr 4"], [".amdhsa_next_free_vgpr f.num"]),
    "a chain loses a remark": (
        [": remark: a.c:1:1: inlined", "-NEXT: remark: a.c:2:1: vectorized", "-NEXT: done"],
        ["remark: a.c:1:1: inlined", "done"],
    ),
    "another complaint is printed": (
        [": error: the value is out of range for this operand"],
        ["error: unknown directive"],
    ),
    "another instruction names the same type": (
        [": %[[#PTR:]] = OpTypePointer", ": %[[#]] = OpAccessChain %[[#PTR]] %[[#]] %[[#]]"],
        ["%4 = OpTypePointer", "%5 = OpTypeFunction %6 %4 %7"],
    ),
    "the symbol is still there, but unused": (
        [": load i32, ptr @counter"],
        ["@counter = global i32 0", "%r = load i32, ptr @other"],
    ),
}


@pytest.mark.parametrize(("old", "output"), REGRESSIONS.values(), ids=REGRESSIONS)
def test_a_regression_is_not_mended_unasked(mend, old, output):
    assert not mend(checks(*old), lines(*output)).is_mended


def test_a_lost_call_is_not_aimed_at_its_declaration_even_if_asked(mend):
    outcome = mend(checks(": call void @release("), "declare void @release(ptr)\n")
    assert "declare" not in outcome.checks and "CHECK: void" not in outcome.checks


def test_another_opcode_on_the_same_operands_is_the_same_instruction(mend):
    old = checks(": ld [[A:%r[0-9]+]]", ": add.s32 %r2, [[A]], 1", ": ret")
    outcome = mend(old, lines("ld %r1", "add.u32 %r2, %r1, 1", "ret"))
    assert outcome.is_mended and outcome.checks == old.replace("s32", "u32")


def test_another_opcode_without_operands_needs_the_same_edit_elsewhere(mend):
    old, output = checks(": ld.u32"), "ld.b32 %r1, [%rd1]\n"
    assert mend(old, output).flags == {"lost-checks"}
    assert mend(old * 2, output * 2).is_mended


def test_a_check_still_covers_its_last_operand(mend):
    outcome = mend(checks(": call void @f(ptr %p"), "call void @f(ptr noundef %p, i32 1)\n")
    assert outcome.checks == checks(": call void @f(ptr noundef %p")


def test_a_check_stays_in_its_function(mend):
    source = "define void @{}() {{\n{}  ret void\n}}\n"
    old = source.format("f", checks(": @f(", ": mul i32 %a, 7")) + source.format(
        "g", checks(": @g(", ": ret")
    )
    output = lines("define void @f(", "ret", "define void @g(", "mul i32 %a, 7", "ret")
    assert not mend(old, output).is_mended


def test_an_implicit_ban_on_a_retired_spelling_holds_the_test_back(mend):
    outcome = mend(checks(": ld.u32 %a"), "ld.b32 %a\n", options=["--implicit-check-not=ld.u32"])
    assert outcome.passes and outcome.flags == {"weaker-checks"}

"""Each row has a function, a version that is equivalent to it, and versions that only look so."""

import pytest

from tests.checkgen.review.samples import review, whole
from utc.report.review.diff import diff_of

X86 = "llc -mtriple=x86_64", "i64 @f(ptr %p, i64 %a)"
X86_VECTOR = X86[0], "<4 x float> @f(<4 x float> %a)"
A64 = "llc -mtriple=aarch64", X86[1]
SVE = A64[0], "<vscale x 4 x i32> @f(<vscale x 4 x i32> %a)"
RV = "llc -mtriple=riscv64 -mattr=+v", X86[1]
RVV = RV[0], SVE[1]
GFX9 = "llc -mtriple=amdgcn -mcpu=gfx900", "i32 @f(ptr addrspace(1) %p, i32 %a)"
GFX11 = "llc -mtriple=amdgcn -mcpu=gfx1100", GFX9[1]
PTX = "llc -mtriple=nvptx64", X86[1]
IR = "opt -S", "i32 @f(ptr %p, i32 %a)"

RETURN = "s_setpc_b64 s[30:31]"
LOADS = "global_load_dword v3, v[0:1], off / global_load_dword v4, v[0:1], off offset:4"
THEN = "v_cmp_eq_u32_e32 vcc, 0, v2 / s_and_saveexec_b64 s[4:5], vcc"
END_IF = "s_or_b64 exec, exec, s[4:5]"
E32 = "vsetvli a0, zero, e32, m2, ta, ma"
SUM, LOAD = "[[S:%.*]] = add i32 [[A:%.*]], 1", "[[L:%.*]] = load i32, ptr [[P:%.*]]"
USE = "[[R:%.*]] = sub i32 [[S]], [[L]] / ret i32 [[R]]"
SWAPPED = USE.replace("[[S]], [[L]]", "[[L]], [[S]]")

CASES = {
    "copies": (
        X86,
        "movq %rsi, %rax / addq (%rdi), %rax / retq",
        "addq (%rdi), %rsi / movq %rsi, %rax / retq",
        "addq (%rdi), %rsi / movl %esi, %eax / retq",
        "addq (%rdi), %rsi / movq %rsi, %rdx / retq",
    ),
    "stores through one pointer": (
        X86,
        "movl %esi, (%rdi) / movq %rdx, 4(%rdi) / movl %ecx, 8(%rdi) / retq",
        "movq %rdx, 4(%rdi) / movl %esi, (%rdi) / movl %ecx, 8(%rdi) / retq",
        "movl %esi, (%rdi) / movl %ecx, 8(%rdi) / movq %rdx, 4(%rdi) / retq",
    ),
    "a value kept across a call": (
        X86,
        "movq %rsi, %r11 / movq %r11, %rbx / callq g / movq %rbx, %rax / retq",
        "movq %rsi, %rbx / callq g / movq %rbx, %rax / retq",
        "movq %rsi, %rbx / movq %rsi, %r11 / callq g / movq %r11, %rax / retq",
    ),
    "offsets that the checks hide": (
        X86,
        "movq {{[0-9]+}}(%rsp), %rax / movq {{[0-9]+}}(%rsp), %rcx / subq %rcx, %rax / retq",
        "movq {{[0-9]+}}(%rsp), %rax / movq {{[0-9]+}}(%rsp), %r8 / subq %r8, %rax / retq",
        "movq {{[0-9]+}}(%rsp), %rcx / movq {{[0-9]+}}(%rsp), %rax / subq %rcx, %rax / retq",
    ),
    "constants in comments, and masks": (
        X86_VECTOR,
        "vmulps .LCPI0_0(%rip), %xmm0, %xmm1 # [1,2] / vaddps %xmm1, %xmm1, %xmm0 {%k1} / retq",
        "vmulps .LCPI3_0(%rip), %xmm0, %xmm2 # [1,2] / vaddps %xmm2, %xmm2, %xmm0 {%k1} / retq",
        "vmulps .LCPI0_0(%rip), %xmm0, %xmm1 # [1,3] / vaddps %xmm1, %xmm1, %xmm0 {%k1} / retq",
        "vmulps .LCPI0_0(%rip), %xmm0, %xmm0 # [1,2] / vaddps %xmm0, %xmm0, %xmm0 {%k1} / retq",
    ),
    "unknown instructions": (
        X86,
        "notq %rsi / negq %rdx / leaq (%rsi,%rdx), %rax / retq",
        "negq %rdx / notq %rsi / leaq (%rsi,%rdx), %rax / retq",
        "negq %rdx / notq %rsi / leaq (%rsi,%rdx), %rax / cpuid / retq",
    ),
    "a helper with its own convention": (
        A64,
        "add x9, x1, #1 / neg x10, x1 / b OUTLINED_FUNCTION_0",
        "neg x10, x1 / add x9, x1, #1 / b OUTLINED_FUNCTION_0",
        "add x10, x1, #1 / neg x9, x1 / b OUTLINED_FUNCTION_0",
    ),
    "a branch's target": (
        A64,
        "cbz x1, .LBB0_2 / .LBB0_1: / str x1, [x0] / .LBB0_2: / mov x8, #1 / neg x0, x8 / ret",
        "cbz x1, .LBB1_2 / .LBB1_1: / str x1, [x0] / .LBB1_2: / mov x9, #1 / neg x0, x9 / ret",
        "cbz x1, .LBB0_1 / .LBB0_1: / str x1, [x0] / .LBB0_2: / mov x9, #1 / neg x0, x9 / ret",
    ),
    "merging predicates": (
        SVE,
        "mov z1.d, z0.d / abs z1.s, p0/m, z2.s / mov z0.d, z1.d / ret",
        "abs z0.s, p0/m, z2.s / ret",
        "abs z1.s, p0/m, z2.s / mov z0.d, z1.d / ret",
    ),
    "the rounding mode": (
        RV,
        "fsrmi 1 / fadd.d fa5, fa0, fa1 / fsd fa5, 0(a0) / ret",
        "fsrmi 1 / fadd.d fa4, fa0, fa1 / fsd fa4, 0(a0) / ret",
        "fadd.d fa5, fa0, fa1 / fsrmi 1 / fsd fa5, 0(a0) / ret",
    ),
    "groups of vector registers": (
        RVV,
        f"{E32} / vid.v v10 / vmv2r.v v12, v10 / vadd.vv v8, v8, v12 / ret",
        f"{E32} / vid.v v14 / vadd.vv v8, v14, v8 / ret",
        f"{E32} / vid.v v12 / vmv1r.v v13, v0 / vadd.vv v8, v8, v12 / ret",
        f"vid.v v10 / {E32} / vadd.vv v8, v8, v10 / ret",
    ),
    "a tail that is kept": (
        RVV,
        "vsetvli zero, a0, e32, m2, tu, ma / vid.v v10 / vmv2r.v v8, v10 / ret",
        "vsetvli zero, a0, e32, m2, tu, ma / vmv2r.v v8, v10 / vid.v v8 / ret",
        "vsetvli zero, a0, e32, m2, tu, ma / vid.v v8 / ret",
    ),
    "waits for loads": (
        GFX9,
        f"{LOADS} / s_waitcnt vmcnt(0) / v_not_b32 v3, v3 / v_or_b32 v0, v3, v4 / {RETURN}",
        f"{LOADS} / s_waitcnt vmcnt(1) / v_not_b32 v3, v3 / s_waitcnt vmcnt(0)"
        f" / v_or_b32 v0, v3, v4 / {RETURN}",
        f"{LOADS} / s_waitcnt vmcnt(1) / v_not_b32 v3, v3 / v_or_b32 v0, v3, v4 / {RETURN}",
        f"{LOADS} / s_waitcnt lgkmcnt(0) / v_not_b32 v3, v3 / v_or_b32 v0, v3, v4 / {RETURN}",
    ),
    "scalar loads, which end in any order": (
        GFX9,
        "s_load_dword s6, s[4:5], 0 / s_load_dword s7, s[4:5], 4 / s_waitcnt lgkmcnt(0)"
        f" / v_mov_b32 v0, s6 / {RETURN}",
        "s_load_dword s6, s[4:5], 4 / s_load_dword s7, s[4:5], 0 / s_waitcnt lgkmcnt(0)"
        f" / v_mov_b32 v0, s7 / {RETURN}",
        "s_load_dword s6, s[4:5], 0 / s_load_dword s7, s[4:5], 4 / s_waitcnt lgkmcnt(1)"
        f" / v_mov_b32 v0, s6 / s_waitcnt lgkmcnt(0) / {RETURN}",
    ),
    "lanes that are switched off": (
        GFX9,
        f"v_mov_b32 v0, 0 / {THEN} / v_not_b32 v3, v2 / v_not_b32 v0, v3 / {END_IF} / {RETURN}",
        f"v_mov_b32 v0, 0 / {THEN} / v_not_b32 v7, v2 / v_not_b32 v0, v7 / {END_IF} / {RETURN}",
        f"v_mov_b32 v0, 0 / {THEN} / v_not_b32 v3, v2 / v_not_b32 v3, v3 / {END_IF}"
        f" / v_mov_b32 v0, v3 / {RETURN}",
        f"{THEN} / v_mov_b32 v0, 0 / v_not_b32 v3, v2 / v_not_b32 v0, v3 / {END_IF} / {RETURN}",
    ),
    "dual issue": (
        GFX11,
        f"v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v2, v1 / v_sub_nc_u32 v0, v1, v2 / {RETURN}",
        f"s_delay_alu instid0(VALU_DEP_1) / v_sub_nc_u32 v0, v2, v1 / {RETURN}",
        f"v_mov_b32 v1, v2 / v_mov_b32 v2, v1 / v_sub_nc_u32 v0, v1, v2 / {RETURN}",
    ),
    "address spaces and predicates": (
        PTX,
        "st.shared.b32 [%rd1], 1; / @%p1 ld.global.b32 %r1, [%rd2]; / st.b32 [%rd3], %r1; / ret;",
        "@%p1 ld.global.b32 %r1, [%rd2]; / st.shared.b32 [%rd1], 1; / st.b32 [%rd3], %r1; / ret;",
        "@%p1 ld.global.b32 %r1, [%rd2]; / st.b32 [%rd3], %r1; / st.shared.b32 [%rd1], 1; / ret;",
        "ld.global.b32 %r1, [%rd2]; / st.shared.b32 [%rd1], 1; / st.b32 [%rd3], %r1; / ret;",
    ),
    "IR": (
        IR,
        f"entry: / {SUM} / {LOAD} / store i32 0, ptr @g / {USE}",
        f"entry: / {LOAD} / store i32 0, ptr @g / {SUM} / {USE}",
        f"entry: / {SUM} / store i32 0, ptr @g / {LOAD} / {USE}",
        f"entry: / {LOAD} / store i32 0, ptr @g / {SUM} / {SWAPPED}",
    ),
    "IR lines of one shape": (
        IR,
        "entry: / %1 = shl i32 %a, 1 / %2 = shl i32 %b, 1 / %3 = sub i32 %1, %2 / ret i32 %3",
        "entry: / %1 = shl i32 %b, 1 / %2 = shl i32 %a, 1 / %3 = sub i32 %2, %1 / ret i32 %3",
        "entry: / %1 = shl i32 %b, 1 / %2 = shl i32 %a, 1 / %3 = sub i32 %1, %2 / ret i32 %3",
    ),
}


def compared(setting, old, new, body="ret void"):
    (found,) = review(whole(*setting, old, body), whole(*setting, new, body)).functions
    return found


@pytest.mark.parametrize("name", CASES)
def test_the_same_computation_is_equivalent_and_shows_no_diff(name):
    setting, old, same, *_ = CASES[name]
    found = compared(setting, old, same)
    assert (found.equivalent, found.flags, found.comparisons[0].rows) == (True, (), ())


@pytest.mark.parametrize("name", CASES)
def test_a_near_miss_is_not_equivalent_and_is_shown(name):
    setting, old, _, *others = CASES[name]
    for other in others:
        found = compared(setting, old, other)
        assert not found.equivalent and diff_of(found.comparisons[0]), other


def test_an_unknown_instruction_stops_the_proof_and_is_named():
    found = compared(X86, "notq %rsi / negq %rdx / cpuid", "negq %rdx / notq %rsi / cpuid")
    assert not found.equivalent and "`cpuid`" in found.comparisons[0].note


def test_loads_keep_their_order_if_one_may_be_volatile():
    old, new = "lw a1, 0(a0) / lw a2, 4(a0) / ret", "lw a2, 4(a0) / lw a1, 0(a0) / ret"
    assert compared(RV, old, new, "%v = load i32, ptr %p").equivalent
    assert not compared(RV, old, new, "%v = load volatile i32, ptr %p").equivalent


def test_a_callee_reads_the_registers_that_its_signature_needs():
    old, new = (f"addi {each}, a1, 1 / sd {each}, 0(a0) / tail g" for each in ("a2", "a3"))
    assert compared(RV, old, new, "call void @g(ptr %p, i64 %a)").equivalent
    assert not compared(RV, old, new, "call void @g(ptr %p, i128 %a)").equivalent
    assert not compared(RV, old, new, "call fastcc void @g(ptr %p)").equivalent


def test_only_the_real_difference_is_shown():
    old = "ldr x8, [x0] / lsl x9, x1, #3 / eor x8, x8, x9 / neg x10, x1 / sub x0, x8, x10 / ret"
    new = "neg x8, x1 / lsl x11, x1, #4 / ldr x9, [x0] / eor x9, x9, x11 / sub x0, x9, x8 / ret"
    assert diff_of(compared(A64, old, new).comparisons[0]) == [
        "- lsl x9, x1, #3",
        "+ lsl x11, x1, #4",
    ]


def test_a_line_that_reads_another_value_says_where_it_comes_from():
    old, new = (f"not a2, a1 / neg a3, a1 / sd {each}, 0(a0) / ret" for each in ("a2", "a3"))
    assert diff_of(compared(RV, old, new).comparisons[0]) == [
        "! sd a3, 0(a0)  ← a3 is from `neg a3, a1`, not `not a2, a1`"
    ]


@pytest.mark.parametrize("name", CASES)
def test_a_line_that_is_cut_short_is_a_difference(name):
    setting, old, *_ = CASES[name]
    lines = old.split(" / ")
    for row, line in enumerate(lines):
        for cut in (end for end, each in enumerate(line) if each in " ,("):
            new = " / ".join([*lines[:row], line[:cut], *lines[row + 1 :]])
            assert not compared(setting, old, new).equivalent, new


@pytest.mark.parametrize(
    ("other", "is_equivalent"), [("%1:_(s32) = G_CONSTANT i32 2", True), ("$w1 = COPY $w0", False)]
)
def test_only_generic_instructions_of_mir_may_move(other, is_equivalent):
    def version(*moving):
        lines = [*moving, "$w0 = COPY %0(s32)", "RET_ReallyLR"]
        checks = "".join(f"    ; CHECK-NEXT: {line}\n" for line in lines)
        run = "# RUN: llc -mtriple=aarch64 -run-pass=legalizer %s -o - | FileCheck %s\n"
        head = "---\nname: f\nbody: |\n  bb.0:\n    ; CHECK-LABEL: name: f\n"
        return f"{run}{head}{checks}    RET\n...\n"

    first = "%0:_(s32) = G_CONSTANT i32 1" if is_equivalent else "$w0 = COPY $w2"
    [function] = review(version(first, other), version(other, first), ".mir").functions
    assert function.equivalent == is_equivalent

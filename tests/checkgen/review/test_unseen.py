"""Changes that running one thread cannot show, and that only look equivalent."""

import pytest

from checkgen.code.subtarget import Subtarget
from tests.checkgen.review.samples import review, whole

GFX = "llc -mtriple=amdgcn -mcpu=gfx900"
STORE = "store atomic i64 %a, ptr %p release, align 8 / ret void"
VOLATILE = "%v = load volatile i32, ptr %p / ret void"
ADD = "atomicrmw add ptr %p, i64 %a seq_cst / ret void"
IR_CAS = "[[R:%.*]] = cmpxchg ptr [[P:%.*]], i32 0, i32 1 seq_cst seq_cst, align 4 / ret void"
IR_CALL = "[[R:%.*]] = call i32 @__atomic_fetch_add_4(ptr [[P:%.*]], i32 2, i32 5) / ret void"
GFX_LOOP = (
    ".LBB0_1: / v_add_u32_e32 v2, v3, v5 / global_atomic_cmpswap v4, v[0:1], v[2:3], off glc"
    " / s_waitcnt vmcnt(0) / v_cmp_eq_u32_e32 vcc, v4, v3 / v_mov_b32_e32 v3, v4"
    " / s_or_b64 s[4:5], vcc, s[4:5] / s_andn2_b64 exec, exec, s[4:5] / s_cbranch_execnz .LBB0_1"
    " / v_mul_lo_u32 v6, v6, v6 / global_store_dword v[0:1], v6, off / s_setpc_b64 s[30:31]"
)
PPC_LOOP = ".LBB0_1: / lwarx 5, 0, 3 / add 6, 4, 5 / stwcx. 6, 0, 3 / bne 0, .LBB0_1 / blr"


def changed(run, body, lines, old, new):
    assert old in lines
    versions = (lines, lines.replace(old, new))
    texts = (whole(run, "void @f(ptr %p, i64 %a)", own, body) for own in versions)
    [function] = review(*texts).functions
    return function


def llc(triple):
    return f"llc -mtriple={triple}"


@pytest.mark.parametrize(
    ("flag", "run", "body", "lines", "old", "new"),
    [
        ("atomic-changed", llc("x86_64"), STORE, "movq %rsi, (%rdi) / retq", "q %r", "l %e"),
        (
            "volatile-lost",
            llc("x86_64"),
            VOLATILE,
            "movl (%rdi), %eax / retq",
            "movl (%rdi), %eax / ",
            "",
        ),
        ("atomic-changed", llc("aarch64"), STORE, "str x1, [x0] / ret", "x1", "w1"),
        ("atomic-changed", llc("riscv64"), STORE, "sd a1, 0(a0) / ret", "sd", "sw"),
        ("atomic-changed", llc("ppc64"), STORE, "std 4, 0(3) / blr", "std", "stw 5, 4(3) / stw"),
        ("atomic-changed", llc("nvptx64"), STORE, "st.volatile.b64 [%rd1], 1; / ret;", "64", "32"),
        (
            "atomic-changed",
            GFX,
            STORE,
            "flat_store_dwordx2 v[0:1], v[2:3]",
            "x2 v[0:1], v[2:3]",
            " v[0:1], v2",
        ),
        (
            "atomic-changed",
            llc("nvptx64"),
            ADD,
            "atom.global.add.u64 %rd1, [p], 1;",
            "global",
            "shared",
        ),
        ("atomic-changed", "opt -S", ADD, IR_CAS, "cmpxchg", "cmpxchg weak"),
        ("atomic-changed", "opt -S", ADD, IR_CAS, "align 4", "align 2"),
        ("atomic-changed", "opt -S", ADD, IR_CAS, "ptr", "ptr addrspace(3)"),
        (
            "atomic-changed",
            "opt -S",
            ADD,
            IR_CAS,
            "align 4",
            "align 4, !amdgpu.no.remote.memory !0",
        ),
        ("ordering-changed", "opt -S", ADD, IR_CALL, "i32 5", "i32 0"),
        ("ordering-changed", llc("riscv32"), ADD, "li a2, 5 / call __atomic_fetch_add_8", "5", "2"),
        ("ordering-changed", llc("i686"), ADD, "pushl $5 / calll __atomic_fetch_add_8", "5", "0"),
        ("atomic-changed", GFX, ADD, GFX_LOOP, "v_cmp_eq", "v_cmp_ne"),
        ("atomic-changed", GFX, ADD, GFX_LOOP, "v2, v3, v5", "v2, v3, v3"),
        ("atomic-changed", GFX, ADD, GFX_LOOP, "execnz", "execz"),
        ("atomic-changed", llc("ppc64"), ADD, PPC_LOOP, "bne", "beq"),
        (None, GFX, ADD, GFX_LOOP, "v_mul_lo", "v_mul_hi"),
        (None, "opt -S", ADD, IR_CAS, "align 4", "align 8"),
        (None, "opt -S", ADD, IR_CALL, "i32 2", "i32 3"),
        (None, llc("x86_64"), STORE, "movq %rsi, (%rdi) / retq", "(%rdi)", "8(%rdi)"),
    ],
)
def test_what_one_thread_cannot_see_is_flagged(flag, run, body, lines, old, new):
    assert [own.name for own in changed(run, body, lines, old, new).flags] == [flag] * bool(flag)


LOADS = "movl (%rdi), %ecx / movl (%rsi), %edx / subl %ecx, %edx / movl %edx, (%rdi) / retq"
ASM = "st.b32 [%rd1], 1; / // begin inline asm / // end inline asm / ret;"
SAMPLE = "s_mov_b64 s[12:13], exec / s_wqm_b64 exec, exec / v_mov_b32_e32 v3, v0"
NARROWED = "s_and_b64 exec, exec, s[12:13]"
FROM_TABLE = "movl $1, (%rdi) / movl myCPI(%rip), %ecx / movl %ecx, (%rsi) / retq"


@pytest.mark.parametrize(
    ("run", "body", "lines", "old", "new"),
    [
        (llc("x86_64"), "ret void", "movq %rsi, %rcx / .Ltmp0: / retq", "movq %rsi, %rcx / ", ""),
        (llc("aarch64"), "ret void", "// %bb.0: / mov x9, x1 / ret", "x9", "x10"),
        (GFX, "ret void", "s_mov_b32 m0, s0 / s_sendmsg 1 / s_endpgm", "m0", "s1"),
        (llc("x86_64"), ADD, LOADS, LOADS[:37], "movl (%rsi), %edx / movl (%rdi), %ecx"),
        (
            llc("x86_64"),
            "ret void",
            FROM_TABLE,
            FROM_TABLE[:40],
            "movl myCPI(%rip), %ecx / movl $1, (%rdi)",
        ),
        (llc("nvptx64"), "ret void", ASM, ASM[:-7], f"{ASM[20:-7]} / {ASM[:17]}"),
        (
            GFX,
            "ret void",
            f"{SAMPLE} / {NARROWED} / image_sample v[0:3], v[2:3], s[0:7], s[8:11] / s_endpgm",
            f"v_mov_b32_e32 v3, v0 / {NARROWED}",
            f"{NARROWED} / v_mov_b32_e32 v3, v0",
        ),
        (llc("aarch64"), "unreachable", "sub w0, w1, w0", "sub w0", "sub w8"),
    ],
)
def test_what_is_not_understood_is_not_equivalent(run, body, lines, old, new):
    assert not changed(run, body, lines, old, new).equivalent


@pytest.mark.parametrize(
    ("version", "cpu"), [("9.42", "gfx942"), ("9.0a", "gfx90a"), ("10.3", "gfx10-3-generic")]
)
def test_a_triple_may_name_the_cpu(version, cpu):
    assert Subtarget.of(f"amdgpu{version}-amd-amdhsa", ()).cpu == cpu

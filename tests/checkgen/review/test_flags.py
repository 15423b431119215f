import pytest

from tests.checkgen.review.samples import change

PTX_ADD = "atom.add.u32 %r1, [%rd1], 1;"
PTX_LOOP = "$L__BB0_1: / atom.cas.b32 %r1, [%rd1], %r2, %r3; / @%p1 bra $L__BB0_1;"
IR_ADD = "[[R:%.*]] = atomicrmw add ptr [[P:%.*]], i32 1 {}, align 4"
IR_LOOP = (
    "br label [[RETRY:%.*]] / : retry: / [[R:%.*]] = cmpxchg ptr [[P:%.*]], i32 0, i32 1 seq_cst"
    " seq_cst / br i1 [[OK:%.*]], label [[DONE:%.*]], label [[RETRY]] / : done:"
)
MIR_ADD = "%1:_ = G_ATOMICRMW_ADD %0 :: (load store {} (s32) on %ir.p)"
MIR_LOOP = "bb.1: / %1:_ = G_ATOMIC_CMPXCHG %0 :: (load store seq_cst seq_cst (s32)) / G_BR %bb.1"

CASES = [
    ("atomic-lowering", "nvptx64", PTX_ADD, PTX_LOOP),
    ("atomic-lowering", "nvptx64", PTX_LOOP, PTX_ADD),
    ("atomic-lowering", "nvptx64", PTX_ADD, "add.u32 %r1, %r2, 1;"),
    ("atomic-lowering", "x86_64", "lock xaddl %eax, (%rdi)", "callq __atomic_fetch_add_4@PLT"),
    ("atomic-lowering", "x86_64", "lock incl (%rdi)", "incl (%rdi)"),
    (
        "atomic-lowering",
        "aarch64",
        "ldadd w1, w0, [x0]",
        ".LBB0_1: / stxr w9, w8, [x0] / cbnz w9, .LBB0_1",
    ),
    ("atomic-lowering", "ir", IR_ADD.format("seq_cst"), IR_LOOP),
    ("atomic-lowering", "mir", MIR_ADD.format("seq_cst"), MIR_LOOP),
    ("fence-changed", "nvptx64", f"fence.sc.sys; / {PTX_ADD}", PTX_ADD),
    ("fence-changed", "riscv64", "fence rw, rw", "fence r, rw"),
    ("fence-changed", "amdgcn", "buffer_gl0_inv / s_endpgm", "s_endpgm"),
    ("fence-changed", "amdgcn", "buffer_gl0_inv / s_endpgm", "buffer_gl1_inv / s_endpgm"),
    ("fence-changed", "mir", "G_FENCE 7, 1", "G_FENCE 4, 1"),
    ("ordering-changed", "nvptx64", "ld.acquire.sys.b32 %r1, [p];", "ld.relaxed.sys.b32 %r1, [p];"),
    ("ordering-changed", "nvptx64", "fence.sc.sys;", "fence.acq_rel.sys;"),
    ("ordering-changed", "aarch64", "ldaddal w1, w0, [x0]", "ldadd w1, w0, [x0]"),
    ("ordering-changed", "aarch64", "ldaxr w1, [x0]", "ldxr w1, [x0]"),
    ("ordering-changed", "aarch64", "ldar w1, [x0]", "ldapr w1, [x0]"),
    ("ordering-changed", "aarch64", "bl __aarch64_swp4_acq_rel", "bl __aarch64_swp4_relax"),
    ("ordering-changed", "riscv64", "amoadd.w.aqrl a0, a1, (a0)", "amoadd.w a0, a1, (a0)"),
    ("ordering-changed", "ir", IR_ADD.format("seq_cst"), IR_ADD.format("monotonic")),
    ("ordering-changed", "mir", MIR_ADD.format("seq_cst"), MIR_ADD.format("acquire")),
    (
        "scope-changed",
        "nvptx64",
        PTX_ADD.replace(".add", ".sys.add"),
        PTX_ADD.replace(".add", ".cta.add"),
    ),
    ("scope-changed", "ir", IR_ADD.format("seq_cst"), IR_ADD.format('syncscope("agent") seq_cst')),
    (
        "scope-changed",
        "amdgcn",
        "global_atomic_add_u32 v0, v1 scope:SCOPE_SYS",
        "global_atomic_add_u32 v0, v1",
    ),
    ("scope-changed", "amdgcn", "global_load_b32 v0, v1 scope:SCOPE_SYS", "global_load_b32 v0, v1"),
    (
        "moved-across-fence",
        "x86_64",
        "movl $1, (%rdi) / mfence / retq",
        "mfence / movl $1, (%rdi) / retq",
    ),
    (
        "moved-across-fence",
        "nvptx64",
        "st.b32 [a], 1; / membar.gl; / st.b32 [b], 1;",
        "st.b32 [b], 1; / membar.gl; / st.b32 [a], 1;",
    ),
    (
        "moved-across-fence",
        "x86_64",
        "movl %eax, (%rdi) / mfence / movl %ecx, (%rsi)",
        "movl %ecx, (%rsi) / mfence / movl %eax, (%rdi)",
    ),
    (
        "moved-across-fence",
        "aarch64",
        "str w1, [x1] / stlr w0, [x0]",
        "stlr w0, [x0] / str w1, [x1]",
    ),
    (
        "moved-across-fence",
        "ir",
        "fence acquire / store i32 0, ptr @g",
        "store i32 0, ptr @g / fence acquire",
    ),
    (
        "moved-across-fence",
        "x86_64",
        "movl $1, (%rdi) / mfence / mfence / movl (%rsi), %eax",
        "movl (%rsi), %eax / mfence / mfence / movl $1, (%rdi)",
    ),
    ("new-spills", "x86_64", "retq", "movq %rax, 8(%rsp) # 8-byte Spill / retq"),
    ("new-spills", "mir", "RET 0", "MOV64mr %stack.0, $rdi :: (store (s64) into %stack.0) / RET 0"),
    ("new-spills", "nvptx64", "ret;", ".local .align 4 .b8 __local_depot0[8]; / ret;"),
    ("new-calls", "x86_64", "retq", "callq memcpy@PLT / retq"),
    ("new-calls", "x86_64", "retq", "jmp sinf@PLT # TAILCALL"),
    ("new-calls", "aarch64", "bl one", "bl two"),
    ("new-calls", "nvptx64", "ret;", "call.uni (retval0), g, (param0); / ret;"),
    ("new-calls", "ir", "ret void", "tail call void @g() / ret void"),
    ("new-calls", "mir", "RET 0", "CALL64pcrel32 &memset / RET 0"),
    ("weaker-checks", "x86_64", "nop / retq", "nop / : retq"),
    ("weaker-checks", "x86_64", "nop / retq", "DAG: nop / DAG: retq"),
    ("weaker-checks", "x86_64", "NOT: call / : retq", "retq"),
    ("weaker-checks", "x86_64", "addl $1, %eax", "addl {{.*}}"),
]
QUIET = [
    ("nvptx64", PTX_LOOP, PTX_LOOP.replace("%r3", "5")),
    ("x86_64", "incl %eax / decl %ecx / mfence", "decl %ecx / incl %eax / mfence"),
    ("x86_64", "incl %eax / mfence / incl %ecx", "incl %edx / mfence / incl %esi"),
    ("x86_64", "incl %eax / retq", "nop / incl %eax / retq"),
    ("x86_64", "callq g / retq", "retq"),
    ("powerpc64le", "nop", "nop / blr"),
    ("ir", "ret void", "call void @llvm.assume(i1 true) / ret void"),
]


@pytest.mark.parametrize(("name", "target", "old", "new"), CASES)
def test_flag(name, target, old, new):
    assert name in [flag.name for flag in change(target, old, new).flags]


@pytest.mark.parametrize(("target", "old", "new"), QUIET)
def test_no_flag(target, old, new):
    assert change(target, old, new).flags == ()


def test_the_detail_says_which_way_an_atomic_went():
    assert (
        change("nvptx64", PTX_ADD, PTX_LOOP)
        .flags[0]
        .detail.startswith("a native atomic became a CAS loop")
    )


def test_a_flag_admits_that_the_old_checks_could_not_have_shown_it():
    (flag,) = change("x86_64", "nop / : retq", "nop / callq g / retq").flags
    assert flag.detail == "1 new call, to `g` (the old checks skip lines)"

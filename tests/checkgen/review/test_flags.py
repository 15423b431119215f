import pytest

from tests.checkgen.review.samples import change, make, review, whole
from utc.report.wording import flag_detail

PTX_ADD = "atom.add.u32 %r1, [%rd1], 1;"
A64_LOOP = ".LBB0_1: / ldxr w8, [x0] / {} w9, w8, w1 / stxr w10, w9, [x0] / cbnz w10, .LBB0_1"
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
    ("weaker-checks", "x86_64", "addl {{[0-9]}}, %eax", "addl {{.+}}, %eax"),
    ("weaker-checks", "x86_64", "addl $1, %eax / retq", "addl ${{[0-9]+}}, %eax / retq"),
    ("weaker-checks", "x86_64", "movl 8(%rsp), %eax / retq", "movl {{[0-9]+}}(%rsp), %eax / retq"),
    ("weaker-checks", "aarch64", "lsl w0, w0, #7 / ret", "lsl w0, w0, #[[#]] / ret"),
    ("weaker-checks", "aarch64", "lsl w0, w0, #7 / ret", "[[OP:[a-z]+]] w0, w0, #7 / ret"),
    (
        "weaker-checks",
        "ir",
        "%r = add i32 %a, 7 / ret void",
        "%r = add i32 %a, [[N:.*]] / ret void",
    ),
    ("weaker-checks", "ir", "%r = add nsw i32 %a, 7", "%r = add {{(nsw )?}}i32 %a, 7"),
    ("weaker-checks", "ir", "store i32 0, ptr @g / ret void", "store i32 0, ptr @g"),
    ("weaker-checks", "amdgcn", "v_not_b32 v0, v0 / s_endpgm", "v_not_b32 v0, v0"),
    ("weaker-checks", "nvptx64", "st.b32 [a], 1; / ret;", "st.b32 [a], 1;"),
    ("weaker-checks", "mir", "$eax = COPY $edi / RET 0", "$eax = COPY $edi"),
    ("weaker-checks", "x86_64", "je .LBB0_1 / retq / .LBB0_1: / ud2", "je .LBB0_1 / retq"),
    ("weaker-checks", "x86_64", "nop / COUNT-4: incl", "nop / COUNT-2: incl"),
    ("atomic-changed", "x86_64", "lock xaddq %rax, (%rdi)", "lock xaddl %eax, (%rdi)"),
    ("atomic-changed", "aarch64", "ldaddal x1, x0, [x0]", "ldaddal w1, w0, [x0]"),
    ("atomic-changed", "aarch64", "stlr w1, [x0]", "stlrh w1, [x0]"),
    ("atomic-changed", "aarch64", "bl __aarch64_ldadd8_acq", "bl __aarch64_ldadd4_acq"),
    ("atomic-changed", "aarch64", A64_LOOP.format("add"), A64_LOOP.format("sub")),
    ("atomic-changed", "riscv64", "amomin.w a0, a1, (a0)", "amominu.w a0, a1, (a0)"),
    ("atomic-changed", "amdgcn", "ds_max_i32 v0, v1", "ds_max_u32 v0, v1"),
    ("atomic-changed", "nvptx64", "red.min.s32 [p], 1;", "red.min.u32 [p], 1;"),
    (
        "atomic-changed",
        "ir",
        IR_ADD.format("acquire"),
        IR_ADD.replace("i32", "i8").format("acquire"),
    ),
    (
        "atomic-changed",
        "ir",
        IR_ADD.format("acquire"),
        IR_ADD.replace("add", "or").format("acquire"),
    ),
    (
        "atomic-changed",
        "mir",
        MIR_ADD.format("acquire"),
        MIR_ADD.replace("ADD", "OR").format("acquire"),
    ),
    ("ordering-changed", "aarch64", "swpal w1, w8, [x0]", "swpal w1, wzr, [x0]"),
    ("barrier-lost", "nvptx64", "bar.sync 0; / ret;", "bar.arrive 0, 32; / ret;"),
    ("barrier-lost", "amdgcn", "s_barrier_signal -1 / s_barrier_wait -1", "s_barrier_signal -1"),
    ("barrier-lost", "ir", "call void @llvm.amdgcn.s.barrier() / ret void", "ret void"),
    ("volatile-lost", "ir", "store volatile i32 0, ptr @g", "store i32 0, ptr @g"),
    ("volatile-lost", "nvptx64", "st.volatile.b32 [a], 1;", "st.b32 [a], 1;"),
    (
        "moved-across-fence",
        "nvptx64",
        "st.b32 [a], 1; / bar.sync 0;",
        "bar.sync 0; / st.b32 [a], 1;",
    ),
    ("wait-weakened", "amdgcn", ": s_waitcnt vmcnt(0) / s_barrier / : x", ": s_barrier / : x"),
]
QUIET = [
    ("nvptx64", PTX_LOOP, PTX_LOOP.replace("%r3", "5")),
    ("x86_64", "incl %eax / decl %ecx / mfence", "decl %ecx / incl %eax / mfence"),
    ("x86_64", "incl %eax / mfence / incl %ecx", "incl %edx / mfence / incl %esi"),
    ("x86_64", "incl %eax / retq", "nop / incl %eax / retq"),
    ("x86_64", "incl %eax / mfence / retq", "mfence / incl %eax / retq"),
    ("x86_64", "retq / .LBB0_1: / ud2", "retq"),
    ("x86_64", "movl (%rsp), %eax / retq", "movl {{[0-9]+}}(%rsp), %eax / retq"),
    ("nvptx64", "atom.add.u32 %r1, [p], 1;", "atom.add.s32 %r1, [p], 1;"),
    ("ir", "store i8 0, ptr @g, !a !0", "store i8 0, ptr @g, !a [[META0:![0-9]+]]"),
    ("nvptx64", "neg.f32 {{%f[0-9]+}};", "neg.f32 {{%r[0-9]+}};"),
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
    assert flag_detail(change("nvptx64", PTX_ADD, PTX_LOOP).flags[0]).startswith(
        "a native atomic became a CAS loop"
    )


def test_a_call_that_vanishes_is_lost_work():
    assert [flag.name for flag in change("x86_64", "callq g / retq", "retq").flags] == ["lost-work"]


def test_a_flag_admits_that_the_old_checks_could_not_have_shown_it():
    (flag,) = change("x86_64", "nop / : retq", "nop / callq g / retq").flags
    assert flag_detail(flag) == "1 new call, to `g` (the old checks skip lines)"


def wait_flags(old, new, body):
    setting = "llc -mtriple=amdgcn -mcpu=gfx900", "amdgpu_kernel void @f()"
    (found,) = review(*(whole(*setting, f"{e} / s_endpgm", body) for e in (old, new))).functions
    return [flag.name for flag in found.flags], found.equivalent


STORE, WAIT = "global_store_dword v[0:1], v4, off", "s_waitcnt vmcnt(0)"
ATOMIC = "global_atomic_add v[2:3], v5, off"


@pytest.mark.parametrize(
    ("old", "new", "body"),
    [
        (f"{STORE} / {WAIT} / {ATOMIC}", f"{STORE} / {ATOMIC} / {WAIT}", "atomicrmw add release"),
        (
            f"{STORE} / {WAIT} / {ATOMIC}",
            f"v_nop / {WAIT} / {STORE} / {ATOMIC}",
            "atomicrmw release",
        ),
        (f"{STORE} / {WAIT} / {STORE}", f"{STORE} / {STORE}", "store atomic i32 1, ptr @g release"),
        (f"{ATOMIC} / {WAIT} / buffer_wbinvl1_vol", f"{ATOMIC} / buffer_wbinvl1_vol", "atomicrmw"),
        (f"v_not_b32 v5, v5 / {WAIT} / {ATOMIC}", f"v_not_b32 v5, v5 / {ATOMIC}", "xchg release"),
        (f"{STORE} / {WAIT}", STORE, "fence release"),
        (f"{STORE} / {WAIT}", STORE, "store volatile i32 1, ptr @g"),
    ],
)
def test_a_wait_that_ordered_memory_is_missed(old, new, body):
    flags, is_equivalent = wait_flags(old, new, body)
    assert (set(flags) - {"weaker-than-asked"}, is_equivalent) == ({"wait-weakened"}, False)


def test_a_wait_that_moves_with_the_schedule_is_no_flag():
    work = "v_not_b32 v5, v5"
    old, new = f"{STORE} / {work} / {WAIT} / {ATOMIC}", f"{STORE} / {WAIT} / {work} / {ATOMIC}"
    assert wait_flags(old, new, "atomicrmw add release") == ([], True)


@pytest.mark.parametrize(
    ("flag", "run"),
    [
        ("lost-checks", "{} || :"),
        ("lost-checks", "{}; true"),
        ("lost-checks", "true || {}"),
        ("lost-checks", "%if false %{{ {} %}}"),
        ("lost-checks", "%if true %{{ true %}} %else %{{ {} %}}"),
        ("lost-checks", "%if !true %{{ \\\n; RUN: {} %}}"),
        ("weaker-checks", "%if rare %{{ {} %}}"),
        ("weaker-checks", "{} --ignore-case"),
        ("weaker-checks", "{}\n; REQUIRES: rare"),
        ("run-lines-changed", "{} && echo '|| true'"),
    ],
)
def test_a_run_line_that_can_no_longer_fail(flag, run):
    old = make("x86_64", ["nop"])
    command = old.partition("\n")[0].removeprefix("; RUN: ")
    assert review(old, old.replace(command, run.format(command))).flags[0].name == flag


def test_a_blank_inside_a_string_is_input():
    old = make("x86_64", ["nop"]) + '@s = constant [4 x i8] c"a\n b"\n'
    assert [each.name for each in review(old, old.replace(' b"', 'b"')).flags] == ["input-changed"]


def test_a_release_must_wait_for_the_stores_of_the_caller():
    def flags(*lines):
        setting = "llc -mtriple=amdgcn -mcpu=gfx1010", "void @f()"
        orders = (work, wait, ATOMIC), lines
        texts = (whole(*setting, " / ".join(each), "atomicrmw add release") for each in orders)
        return [flag.name for flag in review(*texts).functions[0].flags]

    work, wait = "v_not_b32 v5, v5", "s_waitcnt_vscnt null, 0x0"
    assert flags(wait, work, ATOMIC) == []
    assert "wait-weakened" in flags(work, ATOMIC, wait)

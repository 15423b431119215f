import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from checkgen.atomics.classify import classify, is_atomic
from checkgen.code.triples import ATOMICS

ADD = "atomicrmw add ptr %p, i32 %v seq_cst"
NAND = "atomicrmw nand ptr %p, i32 %v seq_cst"
CAS = "cmpxchg ptr %p, i32 %v, i32 1 seq_cst seq_cst"
WIDE = "atomicrmw add ptr %p, i256 1 seq_cst"
BUFFER = 'ptr addrspace(7) %b, {} syncscope("agent") monotonic'
GFX90A = "amdgcn-amd-amdhsa -mcpu=gfx90a"
FLAT_F64 = 'atomicrmw fadd ptr %p, double 1.0 syncscope("agent") monotonic'


def compile_lines(program, flags, operation):
    body = f"define void @f(ptr %p, i32 %v, ptr addrspace(7) %b) {{\n{operation}\nret void\n}}"
    if "%b" not in operation:
        body = body.replace(", ptr addrspace(7) %b", "")
    done = subprocess.run(
        [program, *f"-mtriple={flags}".split()], input=body, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize(
    ("target", "operation", "kind", "name"),
    [
        ("nvptx64 -mcpu=sm_90", CAS, "native", "atom.acquire.sys.cas.b32"),
        ("nvptx64 -mcpu=sm_90", NAND, "cas-loop", "atom.acquire.sys.cas.b32"),
        ("nvptx64 -mcpu=sm_90", CAS.replace("i32 %v, i32", "i8 0, i8"), "cas-loop", None),
        ("nvptx64 -mcpu=sm_90", "store atomic i32 1, ptr %p release, align 4", "native", None),
        (GFX90A, FLAT_F64, "mixed", "ds_add_f64"),
        (GFX90A, "cmpxchg ptr %p, i64 0, i64 1 monotonic monotonic", "native", None),
        (GFX90A, "atomicrmw add " + BUFFER.format("i32 1"), "native", "buffer_atomic_add"),
        (GFX90A, "atomicrmw nand " + BUFFER.format("i32 1"), "cas-loop", None),
        (GFX90A, f"cmpxchg {BUFFER.format('i32 0, i32 1')} monotonic", "native", None),
        (GFX90A + " -amdgpu-s-branch-bits=4", NAND, "cas-loop", "flat_atomic_cmpswap"),
        (
            "amdgcn -mcpu=gfx1200",
            f"cmpxchg {BUFFER.format('i32 0, i32 1')} monotonic",
            "native",
            None,
        ),
        ("x86_64", ADD, "native", "lock addl"),
        ("x86_64", "atomicrmw xchg ptr %p, i32 %v seq_cst", "native", "xchgl"),
        ("x86_64", NAND, "cas-loop", "lock cmpxchgl"),
        ("x86_64 -x86-asm-syntax=intel", NAND, "cas-loop", "lock cmpxchg"),
        ("x86_64", CAS, "native", "lock cmpxchgl"),
        ("x86_64", "fence seq_cst", "non-atomic", None),
        ("x86_64-apple-macos", WIDE, "libcall", "__atomic_compare_exchange"),
        ("aarch64", ADD, "cas-loop", "stlxr"),
        ("aarch64 -mattr=+lse", ADD, "native", "ldaddal"),
        ("arm64-apple-macos -mattr=+lse", NAND, "cas-loop", "casal"),
        ("aarch64 -mattr=+outline-atomics", ADD, "libcall", "__aarch64_ldadd4_acq_rel"),
        ("armv7", CAS, "cas-loop", "strex"),
        ("armv7", CAS.replace("cmpxchg", "cmpxchg weak"), "native", "strex"),
        ("thumbv7", ADD, "cas-loop", "strex"),
        ("thumbv6m", ADD, "libcall", "__atomic_fetch_add_4"),
        ("riscv64 -mattr=+a", ADD, "native", "amoadd.w.aqrl"),
        ("riscv64 -mattr=+a", NAND, "cas-loop", "sc.w.rl"),
        ("riscv64 -mattr=+a,+zacas", CAS, "native", "amocas.w.aqrl"),
        ("powerpc64le", ADD, "cas-loop", "stwcx."),
        ("mips", ADD, "cas-loop", "sc"),
        ("loongarch64", ADD, "native", "amadd_db.w"),
        ("s390x", NAND, "cas-loop", "cs"),
        ("s390x -mcpu=z13", ADD, "native", "laa"),
        ("sparcv9", ADD, "cas-loop", "cas"),
        ("bpfel -mcpu=v3", ADD, "native", "atomic_fetch_add"),
        ("bpfel -mcpu=v3", ADD.replace("seq_cst", "monotonic"), "native", "lock"),
        ("bpfel -mcpu=v3", CAS, "native", "cmpxchg32_32"),
        ("wasm32 -mattr=+atomics", ADD, "native", "i32.atomic.rmw.add"),
        ("wasm32 -mattr=+atomics", CAS, "native", "i32.atomic.rmw.cmpxchg"),
        ("wasm32 -mattr=+atomics", NAND, "cas-loop", "i32.atomic.rmw.cmpxchg"),
        ("hexagon", ADD, "cas-loop", "memw_locked"),
        ("ve", ADD, "cas-loop", "cas.w"),
        ("spirv64", ADD, "native", "OpAtomicIAdd"),
    ],
)
def test_real_assembly(tools, target, operation, kind, name):
    lowering = classify(compile_lines(tools.require("llc"), target, operation))
    assert lowering.kind == kind
    assert name is None or name in lowering.atomics


@pytest.mark.parametrize(
    ("target", "operation", "kind", "atomics"),
    [
        (GFX90A, ADD, "native", ("atomicrmw add",)),
        (GFX90A, NAND, "cas-loop", ("cmpxchg",)),
        (GFX90A, FLAT_F64, "mixed", ("atomicrmw fadd", "cmpxchg")),
        ("aarch64", CAS, "cas-loop", ("llvm.aarch64.ldaxr.p0", "llvm.aarch64.stlxr.p0")),
        ("thumbv6m", ADD, "libcall", ("__atomic_fetch_add_4",)),
    ],
)
def test_expanded_ir(tools, target, operation, kind, atomics):
    flags = f"{target} -S -passes=atomic-expand" + " -codegen-opt-level=2" * (target == "aarch64")
    lowering = classify(compile_lines(tools.require("opt"), flags, operation))
    assert (lowering.kind, lowering.atomics) == (kind, atomics)


@pytest.mark.parametrize(
    "text",
    [
        """br label [[ATOMICRMW_START:%.*]]
        atomicrmw.start:
        [[TMP4:%.*]] = cmpxchg ptr [[P:%.*]], i32 [[A]], i32 [[B]] seq_cst seq_cst, align 4
        br i1 [[OK]], label [[ATOMICRMW_END:%.*]], label [[ATOMICRMW_START]]""",
        """[[LOOP]]:
        [[TMP4:%.*]] = cmpxchg ptr [[P]], i32 [[A]], i32 [[B]] seq_cst seq_cst, align 4
        br i1 [[OK]], label %[[END:.*]], label %[[LOOP]]""",
        "3:\n[[R:%.*]] = cmpxchg ptr [[P]], i32 0, i32 1 acquire acquire\nbr label [[TMP3]]",
        """[[LOOP:\\.LBB[0-9]+_[0-9]]]: ; %atomicrmw.start
        global_atomic_cmpswap v{{[0-9]+}}, v[{{[0-9:]+}}], off glc
        s_cbranch_execnz [[LOOP]]""",
        "$L__BB0_1: // %start\natom.cas.b32 %r1, [%rd1], %r2, %r3;\n@%p1 bra $L__BB0_1;",
        "{ L: atom.cas.b32 r, [a], b, c; @!p bra L; }",
        "1: lock\ncmpxchgl %ecx, (%rdi)\njne 1b",
        ".LBB0_1:\njmpq *.LJTI0_0(,%rax,8)\n.LBB0_2:\nlock cmpxchgl %ecx, (%rdi)\njmp .LBB0_1",
    ],
)
def test_loops_in_check_patterns_and_inline_assembly(text):
    assert classify(text.splitlines()).kind == "cas-loop"


@pytest.mark.parametrize(
    "text",
    [
        "jmp .L2\n.L1:\nretq\n.L2:\nlock cmpxchgl %ecx, (%rdi)\njmp .L1",
        "f:\ncasal w0, w1, [x2]\nbl f\nret",
        ".Lhi:\nauipc a0, %pcrel_hi(x)\namocas.w a1, a2, (a3)\naddi a0, a0, %pcrel_lo(.Lhi)",
        "atom.shared::cluster.cas.b32 %r1, [%rd1], 0, 1; // Loop Header %atomicrmw.start",
    ],
)
def test_a_backward_reference_is_not_a_cycle(text):
    assert classify(text.splitlines()).kind == "native"


def test_fences_keep_their_operands():
    lowering = classify(
        ["\tdmb\tish", "global_inv scope:SCOPE_SYS", "fence.sc.sys;", "fence rw, w"]
    )
    assert lowering.fences == (
        "dmb ish",
        "global_inv scope:SCOPE_SYS",
        "fence.sc.sys",
        "fence rw, w",
    )


def test_single_lines():
    assert is_atomic("[[R:%.*]] = atomicrmw fadd ptr [[P]], half 0xH0 monotonic")
    assert ATOMICS.on_line("lock orl $0, -{{[0-9]+}}(%rsp)").role == "fence"
    for line in (
        "; atom.add.u32",
        "atomicrmw.start:",
        "cmpxchg:",
        "ld.param.b32 %r1, [__atomic_load_param_0];",
        "declare i32 @__atomic_load_4(ptr, i32)",
        "xchgl %eax, %ebx",
        "ds_read_b32 v0, v1",
        "redux.sync.add.s32 %r1, %r2, 1;",
    ):
        assert ATOMICS.on_line(line) is None, line


@given(st.lists(st.text("ab1:;[]{}%@ .lock", max_size=12) | st.just("casal w0, w1, [x0]")))
def test_any_text_is_classified(lines):
    assert all(lines[each.row] for each in classify(lines).operations)

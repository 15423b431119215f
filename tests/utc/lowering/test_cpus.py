"""`--chips`, and atomics that another compiler splits."""

import json

import pytest

CHIPS = "--chips=sm_70,sm_90,gfx90a,gfx942"
WIDE = """\
define void @f(ptr addrspace(1) %p, <4 x i32> %v) {
  %i = bitcast <4 x i32> %v to i128
  atomicrmw add ptr addrspace(1) %p, i128 %i monotonic
  ret void
}
"""
LANES = "".join(
    f"  %p{n} = getelementptr i32, ptr addrspace(1) %p, i32 {n}\n"
    f"  atomicrmw add ptr addrspace(1) %p{n}, i32 1 monotonic\n"
    for n in range(4)
)
SPLIT = f"define void @f(ptr addrspace(1) %p, <4 x i32> %v) {{\n{LANES}  ret void\n}}\n"
SENTENCE = "one 128-bit loop became four native 32-bit atomics"
CUDA = """\
extern "C" __global__ void kernel(int *p) { __atomic_fetch_add(p, 1, __ATOMIC_RELAXED); }
extern "C" __device__ int device(int *p) { return __atomic_fetch_nand(p, N, __ATOMIC_RELAXED); }
"""
OPENCL = """\
kernel void kernel_(global atomic_int *p) {
  __opencl_atomic_fetch_add(p, N, memory_order_relaxed, memory_scope_device);
}
kernel void library(global int *p) { atomic_add(p, 1); }
"""


@pytest.fixture
def lower(utc, bench):
    def run(text, *options, name="t.ll"):
        done = utc("lowering", bench.write(text, name), "--format=json", "--no-ptxas", *options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)["cells"]

    return run


def classes(cells):
    found = {}
    for cell in cells:
        found.setdefault(cell["function"], []).append(cell["class"])
    return found


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_plain_ir_needs_no_run_line(lower, line_end):
    cells = lower(WIDE.replace("\n", line_end), CHIPS + ",sm_90+ptx78,sm_120a")
    assert [(cell["column"], cell["class"]) for cell in cells] == [
        *(("sm_70", "error"), ("sm_90", "cas-loop"), ("gfx90a", "error"), ("gfx942", "error")),
        *(("sm_90+ptx78", "error"), ("sm_120a", "cas-loop")),
    ]


def test_the_named_cpu_beats_the_file(lower):
    text = '; RUN: llc < %s -mtriple=x86_64\ntarget triple = "amdgcn-amd-amdhsa"\n'
    text += SPLIT.replace(") {", ') "target-cpu"="gfx900" "target-features"="+wavefrontsize64" {')
    cells = lower(text, "--chips=gfx1200,sm_80")
    assert [cell["instructions"][0] for cell in cells] == [
        *("global_atomic_add_u32", "atom.global.add.u32")
    ]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("k.cu", CUDA, {"kernel": "native", "device": "cas-loop"}),
        ("k.hip", CUDA, {"kernel": "native", "device": "cas-loop"}),
        ("k.cl", OPENCL, {"kernel_": "native", "library": "libcall"}),
    ],
)
def test_sources_need_no_toolkit(lower, bench, name, text, expected):
    bench.write("#define N 3\n", "include/n.h")
    cells = lower(text, CHIPS, "--clang-args=-Iinclude -include n.h", name=name)
    assert classes(cells) == {function: [kind] * 4 for function, kind in expected.items()}


def test_mistakes_are_explained(utc, bench):
    bench.write(WIDE, "t.ll")
    bench.write("\n__global__ void k(int *p) { atomicAdd(p, 1); }\n", "k.cu")
    for words, said in (
        (["t.ll"], "--chips sm_90"),
        (["t.ll", "--chips=hopper"], "does not know `hopper`"),
        (["t.ll", "--chips=sm_91"], "sm_91"),
        (["t.ll", "--chips=gfx999"], "gfx999"),
        (["t.ll", "--clang-args=-O0"], "goes with --chips"),
        (["k.cu", "--chips=sm_90"], "include <cuda_runtime.h>"),
    ):
        done = utc("lowering", *words)
        assert done.returncode == 2 and said in done.stderr, (words, done.stderr)


def test_a_folder_with_clang_alone_serves(lower, clang_23):
    text = WIDE.replace("add ptr", "elementwise add ptr").replace("i128 %i", "<4 x i32> %v")
    [cell] = lower(text, "--chips=sm_90", "--llvm-bin", clang_23.parent)
    assert cell["atomics"] == [{"form": "cas-loop", "bits": 128, "count": 1}]


@pytest.fixture
def splitting_llc(bench, llvm_bin):
    """Stands for a compiler that splits the vector: the real one, given the lanes."""
    return bench.tool("llc", f'exec "{llvm_bin}/llc" "$@" < "{bench.write(SPLIT, "lanes.ll")}"')


RUN = "; RUN: llc < %s -mtriple=nvptx64 -mcpu=sm_90 -mattr=+ptx84 | FileCheck %s\n"


def test_against_says_that_a_loop_was_split(lower, utc, llvm_bin, splitting_llc):
    options = ("--llc-binary", splitting_llc, "--against", llvm_bin)
    assert [cell["change"] for cell in lower(RUN + WIDE, *options)] == [SENTENCE]
    assert SENTENCE in utc("lowering", "t.ll", "--brief", *options).stdout


def test_review_says_that_a_loop_was_split(utc, bench, splitting_llc):
    bench.write(before := bench.update(RUN + WIDE, lit=False), "before.ll")
    bench.update(before, "--llc-binary", splitting_llc, "--no-validate", lit=False)
    assert SENTENCE in utc("review", "--before=before.ll", "--after=test.ll").stdout


def test_against_replaces_a_pinned_clang(lower, bench, clang_23):
    clang = bench.tool("clang", f'exec "{clang_23}" "$@" < "{bench.write(SPLIT, "lanes.ll")}"')
    run = (
        "; RUN: clang-23 -cc1 -triple nvptx64 -target-cpu sm_90 -target-feature +ptx84 -S %s -o -\n"
    )
    (bench.folder / ".llvm23").symlink_to(clang_23.parent.parent)
    [cell] = lower(run + WIDE, "--against", clang.parent)
    assert cell["change"] == "four native 32-bit atomics became one 128-bit loop"

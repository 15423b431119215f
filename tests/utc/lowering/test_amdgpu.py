"""LLVM 22's code against AMDGPU's memory model, as it is and with one step taken out."""

import json
import re
import subprocess
from functools import cache
from itertools import product

import pytest

from checkgen.atomics.strength import weaker_than_asked
from checkgen.code.assembly import cut_assembly
from checkgen.code.subtarget import Subtarget
from checkgen.lowering.subset import Module
from utc.report.atomics import shortfall_text

TRIPLE = "amdgcn-amd-amdhsa"
CPUS = ["gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200"]
MODES = ["gfx90a+tgsplit", "gfx942+tgsplit", "gfx1030+cumode", "gfx1200+cumode"]
SCOPES = ["", "one-as", "agent", "agent-one-as", "workgroup", "workgroup-one-as", "wavefront"]
OPERATIONS = {
    "load": ("%r = load atomic i32, {p} {how}, align 4", "monotonic acquire seq_cst"),
    "store": ("store atomic i32 1, {p} {how}, align 4", "monotonic release seq_cst"),
    "swap": ("%r = atomicrmw xchg {p}, i32 1 {how}", "monotonic acquire release acq_rel seq_cst"),
    "add": ("atomicrmw add {p}, i32 1 {how}", "acquire acq_rel"),
    "loop": ("%r = atomicrmw nand {p}, i32 1 {how}", "acq_rel"),
    "fence": ("fence {how}", "acquire release acq_rel seq_cst"),
}
# With nothing under way, llc leaves out the waits.
BUSY = "store i32 1, ptr addrspace(3) %lds\nstore i32 2, ptr addrspace(1) %data\n"
CACHE_CONTROL = re.compile(r"buffer_(?:wb|inv|gl)|global_(?:wb|inv)")


def function(operation, ordering, scope, space, setting):
    how = f'syncscope("{scope}") ' * bool(scope) + ordering
    body = OPERATIONS[operation][0].format(p=f"ptr addrspace({space}) %p", how=how)
    name = f"{operation}.{ordering}.{scope.replace('-', '_') or 'system'}.{space}.{setting}"
    return (
        f"define {'amdgpu_kernel ' * (setting == 'kernel')}void @{name}(ptr addrspace({space}) %p,"
        " ptr addrspace(3) %lds, ptr addrspace(1) %data, ptr addrspace(1) %out) {\n"
        f"{BUSY * (setting == 'busy')}{body}\n"
        f"store i32 {'%r' if '%r' in body else 3}, ptr addrspace(1) %out\nret void\n}}\n"
    )


@cache
def matrix(scopes, settings):
    return Module(
        "".join(
            function(operation, *rest)
            for operation, (_, orderings) in OPERATIONS.items()
            for rest in product(
                orderings.split(), scopes, [1] if operation == "fence" else [0, 1, 3], settings
            )
        )
    )


class Compiled:
    def __init__(self, llvm_bin, module, cpu):
        name, *features = cpu.split("+")
        self.module = module
        self.subtarget = Subtarget(TRIPLE, name, tuple(f"+{each}" for each in features))
        flags = [f"-mtriple={TRIPLE}", f"-mcpu={name}", *(f"-mattr=+{e}" for e in features)]
        output = subprocess.check_output([llvm_bin / "llc", *flags], input=module.text, text=True)
        self.code = {
            each.name: list(
                filter(None, (e.partition(";")[0].strip() for e in each.body.split("\n")))
            )
            for each in cut_assembly(output, TRIPLE, module.functions)
        }
        assert self.code.keys() == module.functions.keys()

    def faults(self, name, code):
        return weaker_than_asked(self.module.annotated(name), code, self.subtarget)


def has_unawaited_write_back(code):
    """The bug of suites/amdgpu/bug-write-back-not-awaited.ll."""
    return bool(re.search(r"buffer_wbl2.*\n(?!s_waitcnt vmcnt\(0\))", "\n".join(code)))


@pytest.mark.parametrize("cpu", CPUS + MODES)
def test_llvm_is_flagged_only_for_its_known_bug(llvm_bin, cpu):
    scopes = SCOPES if cpu in CPUS else SCOPES[4:6]
    compiled = Compiled(llvm_bin, matrix(tuple(scopes), ("idle", "kernel")), cpu)
    for name, code in compiled.code.items():
        faults = compiled.faults(name, code)
        assert len(faults) == has_unawaited_write_back(code), (name, faults)
        assert all(
            "no wait for vmcnt after buffer_wbl2" in shortfall_text(fault) for fault in faults
        )


def deletions(name, code):
    """Each line of a code sequence with one thing less. A wait counts if an ordering needs one."""
    operation, ordering, scope, space, _ = name.split(".")
    releases = ordering in ("release", "acq_rel", "seq_cst")
    for row, line in enumerate(code):
        if CACHE_CONTROL.match(line):
            yield row, ""
        # On a read-modify-write, these two ask for the old value.
        returning = ("glc", "sc0") if "_atomic" in line else ()
        for bit in set(re.findall(r"\b(?:glc|dlc|sc[01]|scope:\w+)", line)).difference(returning):
            yield row, line.replace(f" {bit}", "")
        if not line.startswith("s_wait") or not re.search(r"\(0\)|0x0$", line) or row < 6:
            continue
        following = next(each for each in code[row:] if not each.startswith("s_wait"))
        opens = (
            releases and operation != "loop" and re.search("_atomic|_wrxchg|_storexchg", following)
        )
        is_shared = scope != "wavefront" and space != "3" and not scope.startswith("workgroup")
        if (CACHE_CONTROL.match(following) and "inv" in following) or (opens and is_shared):
            yield row, ""


@pytest.mark.parametrize("cpu", CPUS)
def test_each_deletion_from_a_code_sequence_is_flagged(llvm_bin, cpu):
    compiled = Compiled(llvm_bin, matrix(tuple(SCOPES), ("busy",)), cpu)
    tried, missed = 0, []
    for name, code in compiled.code.items():
        known = compiled.faults(name, code)
        for row, line in deletions(name, code):
            tried += 1
            if set(compiled.faults(name, [*code[:row], line, *code[row + 1 :]])) <= set(known):
                missed.append((name, code[row], line))
    assert tried > 150 and missed == []


RELEASE = 'store atomic i32 1, ptr addrspace(1) %p syncscope("agent") release, align 4'
RELAXED = RELEASE.replace("release", "monotonic")
ACQUIRE = '%r = load atomic i32, ptr addrspace(1) %p syncscope("agent") acquire, align 4'
DATA, FENCE = "store i32 1, ptr addrspace(1) %q", 'fence syncscope("agent") release'
LOAD, STORE = "global_load_dword v0, v1, off glc", "global_store_dword v0, v1, off"
WAIT, VSCNT = "s_waitcnt vmcnt(0) lgkmcnt(0)", "s_waitcnt_vscnt null, 0x0"


@pytest.mark.parametrize(
    ("cpu", "ir", "code", "lacking"),
    [
        ("gfx900", RELEASE, [WAIT, STORE], ""),
        ("gfx900", RELEASE, ["s_waitcnt vmcnt(0)", STORE], "wait for lgkmcnt"),
        ("gfx900", RELEASE, ["s_waitcnt vmcnt(1) lgkmcnt(0)", STORE], "wait for vmcnt"),
        ("gfx900", RELEASE.replace("agent", "agent-one-as"), ["s_waitcnt vmcnt(0)", STORE], ""),
        ("gfx900", RELEASE.replace("agent", "workgroup"), ["s_waitcnt lgkmcnt(0)", STORE], ""),
        ("gfx900", RELEASE.replace("agent", "workgroup"), [STORE], "wait for lgkmcnt"),
        (
            "gfx900",
            RELEASE,
            ["s_cbranch_scc1 .L1", WAIT, ".L1:", "s_waitcnt lgkmcnt(0)", STORE],
            "wait for vmcnt",
        ),
        ("gfx900", RELEASE, ["s_swappc_b64 s[30:31], s[4:5]", STORE], ""),
        ("gfx1100", RELEASE, ["s_swappc_b64 s[30:31], s[4:5]", STORE], "wait for vscnt"),
        ("gfx900", f"{DATA}\n{RELEASE}", [WAIT, STORE, STORE], "wait for vmcnt"),
        ("gfx900", f"{DATA}\n{FENCE}\n{DATA}", [WAIT, STORE, WAIT, STORE], ""),
        ("gfx900", f"{DATA}\n{FENCE}\n{DATA}", [WAIT, STORE, STORE, WAIT], "wait for vmcnt"),
        ("gfx1100", ACQUIRE, [LOAD, WAIT, "buffer_gl1_inv", "buffer_gl0_inv"], ""),
        ("gfx1100", ACQUIRE, [LOAD, WAIT, "buffer_gl0_inv", "buffer_gl1_inv"], "buffer_gl1_inv"),
        ("gfx900", ACQUIRE, [LOAD, "buffer_wbinvl1_vol", WAIT], "wait for vmcnt"),
        ("gfx900", ACQUIRE, [LOAD, WAIT, "buffer_wbinvl1"], ""),
        ("gfx942", ACQUIRE, [f"{LOAD} sc0 sc1", WAIT, "buffer_inv sc0 sc1"], ""),
        ("gfx942", ACQUIRE, [f"{LOAD} sc1", WAIT, "buffer_inv sc0"], "buffer_inv sc1"),
        ("gfx900", f"{RELEASE}\nbr label %b\n{RELEASE}", [WAIT, STORE, STORE], "wait for vmcnt"),
        ("gfx900", f"{RELEASE}\nbr label %b\n{RELEASE}", [WAIT, STORE], ""),
        ("gfx900", f"{RELAXED}\nbr label %b\n{RELEASE}", [WAIT, STORE, STORE], ""),
        ("gfx1250", ACQUIRE, [LOAD], ""),
    ],
)
def test_sequences_by_hand(cpu, ir, code, lacking):
    faults = weaker_than_asked(ir, [*code, "s_setpc_b64 s[30:31]"], Subtarget(TRIPLE, cpu))
    assert [shortfall_text(fault).rpartition(" no ")[2] for fault in faults] == [lacking] * bool(
        lacking
    )


ANNOTATED = """\
; RUN: llc < %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
define void @lds_fence() {
  fence syncscope("agent") acq_rel, !mmra !0
  ret void
}
define void @one_compute_unit() #0 {
  fence syncscope("workgroup") acq_rel
  ret void
}
define void @two_compute_units() {
  fence syncscope("workgroup") acq_rel
  ret void
}
attributes #0 = { "target-features"="+cumode" }
!0 = !{!"amdgpu-synchronize-as", !"local"}
"""


def test_the_command_flags_a_compiler_that_forgets_to_invalidate(utc, bench, llvm_bin):
    bench.write(ANNOTATED)
    forgetful = bench.tool("llc", f'"{llvm_bin}/llc" "$@" | grep -v gl0_inv')

    def weaker(*options):
        done = utc("lowering", "test.ll", "--only=weaker", "--format=json", *options)
        return {cell["function"]: cell["weaker"] for cell in json.loads(done.stdout)["cells"]}

    assert weaker() == {}
    wanted = "an acq_rel fence at workgroup scope was asked for"
    assert weaker("--llc-binary", forgetful) == {
        "two_compute_units": [f"ordering: {wanted}, but it has no buffer_gl0_inv"]
    }


def test_review_flags_what_became_weaker(utc, bench, llvm_bin):
    run = f"; RUN: llc < %s -mtriple={TRIPLE} -mcpu=gfx1100 | FileCheck %s\n"
    before = bench.update(run + function("store", "release", "agent", 1, "busy"), lit=False)
    bench.write(before, "before.ll")
    hasty = bench.tool("llc", f'"{llvm_bin}/llc" "$@" | grep -v vscnt')
    bench.update(before, "--llc-binary", hasty, lit=False)
    worse = utc("review", "--before=before.ll", "--after=test.ll", "--fail-on=weaker-than-asked")
    assert worse.returncode == 1
    assert "global_store_b32 follows no wait for vscnt" in " ".join(worse.stdout.split())
    better = utc("review", "--before=test.ll", "--after=before.ll", "--fail-on=weaker-than-asked")
    assert better.returncode == 0

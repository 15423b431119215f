import pytest

from checkgen.atomics.strength import weaker_than_asked
from checkgen.code.subtarget import Subtarget
from utc.report.atomics import shortfall_text

ADD = "%r = atomicrmw add ptr %p, i32 1 {}"
CAS = "%r = cmpxchg ptr %p, i32 0, i32 1 {}"
LOAD = "%r = load atomic i32, ptr %p {}, align 4"
STORE = "store atomic i32 1, ptr %p {}, align 4"
DEVICE = 'syncscope("device") '


def faults(ir, ptx):
    found = weaker_than_asked(ir, [f"{each};" for each in ptx.split(" | ")], Subtarget("nvptx64"))
    return [shortfall_text(shortfall).partition(":")[0] for shortfall in found]


@pytest.mark.parametrize(
    ("ir", "ptx", "expected"),
    [
        (ADD.format("seq_cst"), "atom.add.u32", ["scope", "ordering"]),
        (ADD.format("monotonic"), "atom.add.u32", ["scope"]),
        (ADD.format(DEVICE + "monotonic"), "atom.add.u32", []),
        (ADD.format('syncscope("block") monotonic'), "atom.add.u32", []),
        (ADD.format('syncscope("singlethread") seq_cst'), "atom.add.u32", []),
        (ADD.format(DEVICE + "monotonic"), "atom.cta.add.u32", ["scope"]),
        (ADD.format(DEVICE + "acquire"), "atom.add.u32", ["ordering"]),
        (ADD.format(DEVICE + "acquire"), "atom.add.u32 | fence.acq_rel.gpu", []),
        (ADD.format(DEVICE + "acquire"), "fence.acq_rel.gpu | atom.add.u32", ["ordering"]),
        (ADD.format(DEVICE + "acquire"), "atom.add.u32 | fence.acq_rel.cta", ["ordering"]),
        (ADD.format(DEVICE + "release"), "membar.gl | atom.add.u32", []),
        (ADD.format("acq_rel"), "atom.acq_rel.sys.add.u32", []),
        (ADD.format("seq_cst"), "atom.acq_rel.sys.add.u32", ["ordering"]),
        (ADD.format("seq_cst"), "fence.sc.sys | atom.acquire.sys.add.u32", []),
        (ADD.format("seq_cst"), "fence.sc.sys | atom.relaxed.sys.add.u32", ["ordering"]),
        (CAS.format("release acquire"), "atom.release.sys.cas.b32", ["ordering"]),
        (LOAD.format("seq_cst"), "fence.sc.sys | ld.acquire.sys.b32", []),
        (STORE.format("seq_cst"), "fence.sc.sys | st.relaxed.sys.b32", []),
        (STORE.format("release"), "st.relaxed.sys.b32", ["ordering"]),
        (LOAD.format("monotonic"), "ld.volatile.b32", []),
        (LOAD.format("acquire"), "ld.volatile.b32", ["ordering"]),
        (LOAD.format("acquire"), "ld.local.b32", []),
        ("fence seq_cst", "fence.acq_rel.sys", ["ordering"]),
        ("fence seq_cst", "membar.sys", []),
        (
            "define { i32, i1 } @f(ptr %p) #0 { " + ADD.format("monotonic"),
            "atom.add.u32",
            ["scope"],
        ),
        ("fence acquire", "ret", ["ordering"]),
    ],
)
def test_one_operation(ir, ptx, expected):
    assert faults(ir, ptx) == expected


def test_a_strong_neighbour_hides_nothing():
    ir = f"{CAS.format('seq_cst seq_cst')}\n{ADD.format('seq_cst')}"
    assert faults(ir, "fence.sc.sys | atom.acquire.sys.cas.b32 | atom.sys.add.u32") == ["ordering"]


def test_a_fence_at_the_top_of_a_loop_does_not_follow_its_last_cas():
    loop = "L: membar.sys | atom.sys.cas.b32 | @p bra L"
    assert faults(ADD.format("seq_cst"), f"{loop} | ret") == ["ordering"]
    assert faults(ADD.format("seq_cst"), f"{loop} | membar.sys | ret") == []


def test_fences_are_found_along_the_flow_and_not_the_text():
    ptx = "bra.uni A | B: fence.acq_rel.sys | ret | A: atom.sys.add.u32 | bra.uni B"
    assert faults(ADD.format("acquire"), ptx) == []
    assert faults(ADD.format("release"), ptx) == ["ordering"]


def test_another_targets_scope_is_named():
    ir = ADD.format('syncscope("agent") monotonic')
    [fault] = weaker_than_asked(ir, ["atom.add.u32;"], Subtarget("nvptx64"))
    assert "NVPTX knows no scope agent" in shortfall_text(fault)

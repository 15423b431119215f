"""Lines, control flow, waits and subtargets, as every analysis sees them."""

import pytest

from checkgen.atomics.classify import classify
from checkgen.code.instruction import parse_line
from checkgen.code.subtarget import Subtarget
from checkgen.code.targets.amdgpu.waits import counts_of
from checkgen.code.triples import CONTROL
from checkgen.testfile.runs import Stage


@pytest.mark.parametrize(
    ("syntax", "line", "opcode", "operands", "label", "comment"),
    [
        ("asm", "ldr x0, [x1, #8] // Reload", "ldr", ["x0", "[x1, #8]"], "", "Reload"),
        ("asm", "lock xaddl %eax, (%rdi,%rsi)", "lock xaddl", ["%eax", "(%rdi,%rsi)"], "", ""),
        ("asm", ".LBB0_1: # %loop", "", [], ".LBB0_1", "%loop"),
        ("ptx", "@!%p1 ld.shared::cta.b32 %r1, [a];", "ld.shared::cta.b32", ["%r1", "[a]"], "", ""),
        ("ir", "%r = tail call i8 @f(i8 0, i8 1)", "call", ["i8 @f(i8 0, i8 1)"], "", ""),
        ("ir", "declare void @f()", "", [], "", ""),
        ("mir", "%2:_(s32) = nsw G_ADD %0, %1", "G_ADD", ["%0", "%1"], "", ""),
        ("mir", "bb.1.loop (align 16):", "", [], "bb.1", ""),
    ],
)
def test_a_line_is_taken_apart(syntax, line, opcode, operands, label, comment):
    read = parse_line(line, syntax)
    assert (read.opcode, read.operands) == (opcode, operands)
    assert (read.label, read.comment) == (label, comment)


@pytest.mark.parametrize(
    ("syntax", "line", "is_call", "ends_block"),
    [
        ("asm", "blr x8", True, False),
        ("asm", "blr", False, True),
        ("asm", "jmp memcpy", True, True),
        ("asm", "jmp .LBB0_1", False, True),
        ("asm", "pop {r4, pc}", False, True),
        ("ptx", "@%p1 bra $L__BB0_1;", False, False),
        ("ir", "tail call void @f()", True, False),
        ("ir", "invoke void @f()", True, True),
        ("mir", "BLR8 implicit $lr8", False, False),
        ("mir", "S_CBRANCH_SCC1 %bb.1, implicit $scc", False, False),
        ("mir", "S_BRANCH %bb.1", False, True),
    ],
)
def test_calls_and_ends_of_blocks(syntax, line, is_call, ends_block):
    instruction = parse_line(line, syntax)
    assert (CONTROL.is_call(instruction), CONTROL.ends_block(instruction)) == (is_call, ends_block)


def test_a_loop_in_mir_is_found_and_its_atomic_named_by_opcode():
    cas = "%1:_ = G_ATOMIC_CMPXCHG %0 :: (load store acquire monotonic (s32))"
    code = ["bb.1.retry:", "%3:_ = G_PHI %2, %bb.0, %1, %bb.1", cas, "G_BRCOND %4, %bb.1", "bb.2:"]
    found = classify(code, "mir")
    assert (found.kind, found.atomics) == ("cas-loop", ("G_ATOMIC_CMPXCHG",))
    assert classify([line for line in code if "BRCOND" not in line], "mir").kind == "native"


@pytest.mark.parametrize(
    ("line", "counts"),
    [
        ("s_waitcnt vmcnt(2) lgkmcnt(0)", {"vmcnt": 2, "lgkmcnt": 0}),
        ("s_waitcnt 0", {"vmcnt": 0, "lgkmcnt": 0, "expcnt": 0}),
        ("s_waitcnt_vscnt null, 0x0", {"vscnt": 0}),
        ("s_wait_loadcnt_dscnt 0x102 ; note", {"loadcnt": 1, "dscnt": 2}),
        ("s_wait_alu 0xfffe", {}),
    ],
)
def test_what_a_wait_counts(line, counts):
    assert counts_of(line) == counts


def test_a_function_chooses_its_cpu_and_the_command_its_features():
    llc = Stage(("llc", "-mcpu=gfx900", "-mattr=-cumode"))
    ir = 'define void @f() "target-cpu"="gfx1200" "target-features"="+cumode,+tgsplit" {'
    subtarget = Subtarget.of("amdgcn", [llc]).for_function(ir)
    assert subtarget.cpu == "gfx1200"
    assert subtarget.has("tgsplit") and not subtarget.has("cumode")

"""MC tests beyond one check for each line."""

import pytest

from tests.samples import source

ASSEMBLE = "llvm-mc -triple=riscv32 -show-encoding %s"
TEMPLATE = """
//  INSTS=
//      add <to>, a1, a2   # a comment
//
//  <to>=
//      a0
//      t0
"""


def mc(*commands, body):
    return source(*commands, body=body, marker="//")


def test_a_template_replaces_what_it_made_before(bench):
    old = bench.update(mc(ASSEMBLE, body=TEMPLATE), name="t.s")
    assert "\n\nadd a0, a1, a2\n// CHECK: add" in old and "\nadd t0, a1, a2\n" in old
    new = bench.update(old.replace("//      t0", "//      t1"), name="t.s")
    assert "\nadd t1, a1, a2\n" in new and "add t0" not in new


@pytest.mark.parametrize(
    "wrong, right, cause",
    [
        ("//     a0", "//      a0", "t.s:7: error: this line does not fit its template"),
        ("//  INSTS=\n//      a0", "//  <to>=\n//      a0", "defines `INSTS` twice"),
        ("//      <to>x", "//      t0", "`<to>` stands for itself"),
        ("//      t0\n\nnop", "//      t0", "t.s:10: error: the template would replace this line"),
    ],
)
def test_a_bad_template_is_named(bench, wrong, right, cause):
    assert cause in bench.refuse(mc(ASSEMBLE, body=TEMPLATE.replace(right, wrong)), name="t.s")


def test_disassembler_tests_sort_by_their_instructions(bench):
    sub, add = "0x33,0x85,0xc5,0x40", "0xb3,0x02,0x73,0x00"
    run = "llvm-mc -triple=riscv32 -disassemble -show-encoding %s"
    text = bench.update(source(run, body=f"\n{sub}\n\n{add}\n", marker="#"), "--sort", name="t.txt")
    assert text.index(add) < text.index(sub)


def test_lines_that_only_work_together_are_checked_together(bench):
    body = "\n.cfi_startproc\nadd a0, a1, a2\n.cfi_endproc\n"
    assert "[0x33,0x85,0xc5,0x00]" in bench.update(mc(ASSEMBLE, body=body), name="t.s")


def test_a_line_that_stops_printing_does_not_lose_its_check_silently(bench):
    run = "not llvm-mc -triple=riscv32 -filetype=null %s 2>&1"
    old = bench.update(mc(run, body="\nmul a0, a1, a2\n\nnonsense\n"), name="t.s")
    said = bench.refuse(old.replace("riscv32", "riscv32 -mattr=+m"), name="t.s")
    assert "`mul a0, a1, a2` would lose its checks" in said


def test_a_protected_report_leaves_its_empty_lines(bench):
    run = "llvm-mca -mtriple=x86_64 -mcpu=btver2 < %s"
    text = source(
        f"{run} -all-views=false -summary-view | FileCheck %s --check-prefix=BRIEF",
        f"{run} -iterations=1 | FileCheck %s --check-prefix=FULL",
        body="\naddl %eax, %eax\n\n# BRIEF-NOT: Resources\n",
        marker="#",
    )
    assert "Resources\n\n\n# FULL:" in bench.update(text, name="t.s")


def test_errors_that_reach_filecheck_through_a_file(bench):
    runs = (
        f"// RUN: not {ASSEMBLE} 2>%t | FileCheck %s\n// RUN: FileCheck %s -check-prefix=ERR < %t\n"
    )
    text = bench.update(f"{runs}add a0, a1, a2\nadd a0, a1, q9\n", name="test.s")
    assert "a2\n// CHECK: add" in text
    assert "q9\n// ERR: :[[@LINE-1]]:13: error: " in text


def test_errors_in_a_conditional_block(bench):
    run = f"// RUN: not {ASSEMBLE} --defsym=BAD=1 2>&1 | FileCheck %s\n"
    text = bench.update(f"{run}.ifdef BAD\nwrong\n.endif\n", name="test.s")
    assert ".ifdef BAD\nwrong\n// CHECK: :[[@LINE-1]]:1: error: unrecognized" in text
    assert text.endswith(".endif\n")


def test_a_replaced_check_that_no_line_gives_alone_is_quoted(bench):
    run = f"// RUN: not {ASSEMBLE} 2>&1 | FileCheck %s\n"
    body = "a:\n// CHECK: 'a' is already defined\na:\n// CHECK: error: unrecognized\nwrong\n"
    said = bench.refuse(run + body, name="test.s")
    assert "1 hand-written line that no new check repeats" in said
    assert "line 3: 'a' is already defined" in said

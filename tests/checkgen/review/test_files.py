import pytest

from checkgen.review.groups import with_groups
from checkgen.review.moves import pair_moves
from checkgen.review.rewrites import Rewrite
from checkgen.testfile.file import TestFile
from tests.checkgen.review.samples import checks, classes, function, make, review, whole
from utc.report.wording import flag_detail

RUN_A = "; RUN: llc -mtriple=x86_64 < %s | FileCheck %s --check-prefixes=ALL,A\n"
RUN_B = "; RUN: llc -mtriple=i686 < %s | FileCheck %s --check-prefixes=ALL,B\n"
RUNS = RUN_A + RUN_B


def block(prefix, *lines, name="f"):
    return checks(f"{name}:", lines or ["nop", "ret"], prefix)


def flags(found):
    return [flag.name for flag in found.flags]


def test_splitting_a_shared_prefix_is_regrouped():
    old, new = RUNS + function("f", block("ALL")), RUNS + function("f", block("A"), block("B"))
    assert classes(old, new) == classes(new, old) == {"f": "regrouped"}


def test_checks_that_trade_run_lines_are_changed():
    old = RUNS + function("f", block("A", "nop"), block("B", "ret"))
    new = RUNS + function("f", block("B", "nop"), block("A", "ret"))
    assert classes(old, new) == {"f": "changed"}


def test_run_lines_that_trade_prefixes_change_what_each_asserts():
    body = function("f", block("A", "nop"), block("B", "ret"))
    traded = RUN_A.replace("ALL,A", "ALL,B") + RUN_B.replace("ALL,B", "ALL,A")
    assert classes(RUNS + body, traded + body) == {"f": "changed"}


def test_the_class_is_the_most_serious_over_the_run_lines():
    old, new = RUNS + function("f", block("ALL")), RUNS + function("f", block("A", "ret"))
    (found,) = review(old, new).functions
    assert (found.change, flags(found)) == ("lost-checks", ["lost-checks"])
    assert flag_detail(found.flags[0]) == "no longer checked by the RUN line at 2"
    assert [(each.change, each.run_lines) for each in found.comparisons] == [
        ("changed", (1,)),
        ("lost-checks", (2,)),
    ]


@pytest.mark.parametrize("left", ["", "; ALL-LABEL: f:\n", "; ALL: {{.*}}\n", block("TYPO")])
def test_checks_are_lost_however_they_go(left):
    old, new = RUNS + function("f", block("ALL")), RUNS + function("f", left)
    assert classes(old, new) == {"f": "lost-checks"}


def test_functions_come_and_go_and_untouched_ones_are_left_out():
    kept = RUNS + function("f", block("ALL"))
    old = kept + function("g", block("ALL", name="g"))
    new = kept + function("h", block("ALL", name="h")) + function("unchecked")
    assert classes(old, new) == {"g": "removed", "h": "added", "unchecked": "added"}


def test_a_function_that_gains_checks_is_not_new():
    assert classes(RUNS + function("f"), RUNS + function("f", block("ALL"))) == {"f": "changed"}


def test_functions_that_come_out_in_another_order_are_reported():
    head, one, other = RUN_A + function("f"), block("A", name="one"), block("A", name="other")
    assert classes(head + one + other, head + other + one) == {"(module)": "reordered"}


def test_reordered_run_lines_only_flag_the_file():
    body = function("f", block("A", "nop"), block("B", "ret"))
    found = review(RUNS + body, RUN_B + RUN_A + body)
    assert (found.functions, flags(found)) == ((), ["run-lines-changed"])


def test_a_removed_run_line_loses_checks_and_an_added_one_does_not():
    body = function("f", block("ALL"))
    assert classes(RUNS + body, RUN_A + body) == {"f": "lost-checks"}
    assert classes(RUNS + body, body) == {"f": "lost-checks"}
    assert classes(RUN_A + body, RUNS + body) == {}
    assert classes(RUN_A + RUN_A + body, RUN_A + body) == {}


def test_an_edited_run_line_is_compared_with_its_old_self():
    old = RUN_A + function("f", block("A", "nop"))
    found = review(old, old.replace("llc", "llc -O0").replace("nop", "ud2"))
    assert flag_detail(found.flags[0]) == "1 RUN line edited"
    assert [(f.change, flags(f)) for f in found.functions] == [("changed", ["run-lines-changed"])]


def test_a_test_that_is_switched_off_is_flagged():
    old = make("x86_64", ["nop"])
    assert flags(review(old, "; XFAIL: *\n" + old)) == ["lost-checks", "run-lines-changed"]


def test_changed_input_is_flagged_but_comments_and_indentation_are_not():
    old = make("x86_64", ["nop"])
    found = review(old, old.replace("ret void", "unreachable").replace("nop", "ud2"))
    assert flags(found) == flags(found.functions[0]) == ["input-changed"]
    found = review(old, "; A remark.\n" + old.replace("  ret", "\tret"))
    assert (found.flags, found.functions, found.not_understood) == ((), (), "")


def test_checks_that_no_run_line_reads_are_not_passed_over():
    old = RUN_A + function("f", block("A"), block("OTHER", "nop"))
    found = review(old, old.replace("OTHER: nop", "OTHER: ud2"))
    assert "no RUN line reads" in found.not_understood


def test_spacing_counts_under_strict_whitespace():
    old = make("x86_64", ["nop  a"]).replace("FileCheck", "FileCheck --strict-whitespace")
    assert classes(old, old.replace("nop  a", "nop a")) == {"f": "changed"}


def test_names_in_an_analysis_are_the_inputs_own():
    run = "; RUN: opt -passes='print<da>' -disable-output < %s 2>&1 | FileCheck %s\n"
    old, new = (run + function("f", checks("'f'", [f"%{name} = load"])) for name in "ab")
    assert classes(old, new) == {"f": "changed"}


def test_assembler_tests_are_reviewed_instruction_by_instruction():
    head = "// RUN: not llvm-mc %s 2>&1 | FileCheck %s --check-prefixes=A,B\n\n"
    old = head + "nop\n// A: nop [0x90]\n\nbad\n// A: :[[@LINE-1]]:1: error\n\nret\n// A: ret\n"
    new = head + "nop\n// A: nop [0x91]\n\nbad\n// B: :[[@LINE-1]]:1: error\n\nret\n"
    assert classes(old, new, ".s") == {"nop": "changed", "bad": "regrouped", "ret": "lost-checks"}


def test_a_file_without_functions_is_reviewed_as_a_whole():
    old = "# RUN: llvm-mca < %s | FileCheck %s\nadd %eax, %ebx\n\n# CHECK: Total Cycles: 103\n"
    assert classes(old, old.replace("103", "203"), ".s") == {"(module)": "changed"}


def test_c_functions_lose_checks_unless_they_are_gone_or_have_another_symbol():
    run = "// RUN: %clang_cc1 -emit-llvm -o - %s | FileCheck %s\n"
    source = "static int f(int x) { return x; }\n"
    old = run + checks("@_ZL1fi(", ["ret i32 0"], lead="//") + source
    assert classes(old, run + source, ".cpp") == {"_ZL1fi": "lost-checks"}
    assert classes(old, run, ".cpp") == {"_ZL1fi": "removed"}
    new = old.replace("1fi", "1fl").replace("int x", "long x")
    assert classes(old, new, ".cpp") == {"_ZL1fi": "removed", "_ZL1fl": "added"}


def grouped(*changes):
    pairs = ([make("nvptx64", lines.split(" / ")) for lines in change] for change in changes)
    return with_groups([review(*pair)._replace(path=f"{n}.ll") for n, pair in enumerate(pairs)])


def test_an_edit_that_repeats_folds_the_functions_that_it_explains():
    plain = "ld.u32 %r1, [a];", "ld.b32 %r5, [a];"
    more = "ld.u32 %r1, [b]; / shl.b32 %r2, %r1, 2;", "ld.b32 %r1, [b]; / shl.b32 %r2, %r1, 3;"
    found = grouped(plain, plain, more)
    assert [(group.rewrite, group.functions) for group in found.groups] == [
        (Rewrite("opcode", ("ld.u32",), ("ld.b32",)), 3)
    ]
    assert [file.functions[0].folded for file in found.files] == [True, True, False]


@pytest.mark.parametrize(
    "change",
    [
        ("sub.s32 %r3, %r1, %r2;", "sub.u32 %r3, %r2, %r1;"),
        ("fence.sc.sys; / ret;", "ret;"),
        ("st.b32 [a], 1; / ld.b32 %r1, [b];", "ld.b32 %r1, [b]; / st.b32 [a], 1;"),
    ],
)
def test_swaps_moves_and_flags_are_not_folded_however_often_they_repeat(change):
    assert not any(file.functions[0].folded for file in grouped(change, change, change).files)


def test_a_moved_test_is_known_by_its_input_whatever_its_checks():
    old = make("x86_64", ["nop"] * 20)
    moved, other = make("x86_64", ["ud2"] * 20), old.replace("@f", "@something_else")
    old, other, moved = (TestFile(text, ".ll") for text in (old, other, moved))
    assert pair_moves({"a.ll": old}, {"b.ll": other, "c.ll": moved}) == {"c.ll": "a.ll"}


def test_a_renamed_cpu_and_a_removed_duplicate_lose_no_checks():
    def on(cpu):
        run = RUN_A.replace("llc", f"llc -mcpu={cpu}").replace("ALL,A", cpu.upper())
        return run + function("f", block(cpu.upper()))

    assert classes(on("slm"), on("silvermont")) == {"f": "regrouped"}
    rest = RUN_A.replace("ALL,A", "B") + function("f", block("A"), block("B", "ud2"))
    assert classes(RUN_A + RUN_A + rest, RUN_A + rest) == {}


def test_a_function_is_counted_under_its_own_cpu():
    run, attributes = (
        "llc -mtriple=amdgcn -mcpu=gfx900",
        'attributes #0 = { "target-cpu"="gfx1200" }',
    )
    old, new = (
        whole(run, "void @f() #0", f"v_mov_b32 v0, {value} / s_endpgm") + attributes
        for value in (0, 1)
    )
    (changed,) = review(old, new).functions
    assert changed.comparisons[0].cpus == (("amdgcn", "gfx1200"),)

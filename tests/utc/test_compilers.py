"""clang as a back end, and functions that stop compiling."""

import pytest

CLANG = "%clang_cc1 -triple nvptx64 -target-cpu sm_70 -O2 -S %s -o -"
IR = "define void @f(ptr %p) {\nentry:\n  atomicrmw nand ptr %p, i32 1 monotonic\n  ret void\n}\n"
C = "void f(int *p) { __atomic_fetch_nand(p, 1, __ATOMIC_RELAXED); }\n"


@pytest.mark.parametrize(("name", "marker", "source"), [("t.ll", ";", IR), ("t.c", "//", C)])
def test_clang_gives_assembly_and_expanded_ir(bench, name, marker, source):
    text = bench.update(
        f"{marker} RUN: {CLANG} | FileCheck %s --check-prefix=ASM\n"
        f"{marker} RUN: {CLANG} -mllvm -stop-after=atomic-expand | FileCheck %s --check-prefix=IR\n"
        f"\n{source}",
        name=name,
    )
    assert "ASM-LABEL: f(" in text and "ASM-NEXT:    atom." in text
    assert "IR-LABEL: define" in text and "= cmpxchg ptr [[P]]" in text
    assert "ModuleID" not in text and "frameInfo" not in text


TEST = """\
; RUN: llc < %s -mtriple=nvptx64 -mcpu=sm_70 | FileCheck %s --check-prefix=SM70
; RUN: llc < %s -mtriple=nvptx64 -mcpu=sm_90 -mattr=+ptx84 | FileCheck %s --check-prefix=SM90

define void @caller(ptr %p) {
  call void @widened(ptr %p)
  ret void
}

; Why it is here.
define void @widened(ptr %p) {
  atomicrmw xchg ptr %p, i64 1 monotonic
  ret void
}

define void @aborts() {
  fence syncscope("block") acquire
  ret void
}
"""


def widened(text):
    return text.replace("i64 1", "i128 1")


def test_the_function_that_fails_is_named(bench):
    said = bench.refuse(widened(bench.update(TEST, lit=False)))
    assert "test.ll:2: error: llc failed with exit status 1 on `widened`" in said
    assert "--move-failing" in said


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_functions_that_fail_move_to_an_error_test(bench, utc, line_end):
    text = widened(bench.update(TEST, lit=False)).replace('"block"', '"singlethread"')
    path = bench.write(text.replace("\n", line_end))
    mine = bench.write("mine", "test-errors.ll")
    errors = bench.folder / "test-errors-2.ll"
    assert utc("update", "--check", "--move-failing", path).returncode == 1
    assert not errors.exists() and "@aborts" in path.read_text()

    done = utc("update", "--move-failing", path)
    assert done.returncode == 0 and "moved `widened`, `aborts` to" in done.stderr
    rest, pinned = path.read_text(), errors.read_text()
    assert "declare void @widened" in rest and "aborts" not in rest and "Why" not in rest
    assert path.read_bytes().count(line_end.encode()) == rest.count("\n")
    assert pinned.count("RUN: not llc") == 1 and pinned.count("RUN: not --crash llc") == 2
    assert "; Why it is here.\ndefine" in pinned and "exch.b128" in pinned
    assert mine.read_text() == "mine"
    for each in (path, errors):
        bench.assert_passes(each)
    again = utc("update", "--check", path, errors)
    assert again.returncode == 0 and "warning" not in again.stderr


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda text: text.replace("  ret void", "  ret i1", 1), "does not parse"),
        (
            lambda text: (
                widened(text)
                .replace(
                    "\n\n", "\n; RUN: llc < %s -o %t && FileCheck %s -check-prefix=MINE < %t\n\n", 1
                )
                .replace("  atomicrmw", "; MINE: lock\n  atomicrmw")
            ),
            "`widened` has hand-written checks",
        ),
    ],
)
def test_nothing_moves_if_something_would_be_lost(bench, edit, reason):
    assert reason in bench.refuse(edit(bench.update(TEST, lit=False)), "--move-failing")
    assert not list(bench.folder.glob("*errors*"))

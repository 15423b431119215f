"""`utc audit` finds unchecked functions; `--fix-prefixes` and `--merge-prefixes` mend them."""

import json
import re

import pytest

from tests.samples import CLANG, F16_RUNS, HALF_ADD, NEGATE, NVPTX, X86, labels, source
from utc import api

GFX = "llc < %s -mtriple=amdgcn -mcpu="
SUM = "\ndefine i32 @sum(i32 %a, i32 %b) {\n  %r = add i32 %a, %b\n  ret i32 %r\n}\n"


def prefix_lists(text):
    return re.findall(r"RUN: .*-check-prefix(?:es)?=([\w,-]+)", text)


def test_the_f16_test_on_plain_check_gets_three_blocks(bench, utc):
    text = source(*F16_RUNS, body=HALF_ADD)
    bench.update(text)
    done = utc("audit", "--format=json", "test.ll")
    unchecked = [
        (h["path"], h["function"], h["run_line"]) for h in json.loads(done.stdout)["holes"]
    ]
    assert done.returncode == 1 and unchecked == [("test.ll", "add", line) for line in (2, 3, 4)]
    result = bench.update(text, "--fix-prefixes")
    assert prefix_lists(result) == ["CHECK,PTX63-NVPTX", "CHECK,NVPTX64", "CHECK,PTX62"]
    assert len(labels(result)) == 3 and utc("audit", "test.ll").returncode == 0


def test_runs_that_always_agree_share_one_new_prefix(bench):
    text = source(*(GFX + chip for chip in ("gfx900", "gfx906", "gfx1100")), body=SUM)
    lists = prefix_lists(bench.update(text, "--fix-prefixes"))
    assert lists == ["CHECK,GFX900-GFX906", "CHECK,GFX900-GFX906", "CHECK,GFX1100"]


def test_only_the_run_with_an_unchecked_function_is_edited(bench):
    runs = [
        f"{GFX}gfx900 | FileCheck -check-prefixes=GCN,OLD %s",
        f"{GFX}gfx90a -O0 | FileCheck -check-prefix GCN %s",
    ]
    result = bench.update(source(*runs, body=SUM), "--fix-prefixes")
    assert runs[0] in result and "FileCheck -check-prefixes=GCN,GFX90A %s" in result


@pytest.mark.parametrize(
    "script",
    [
        "; DEFINE: %{check} = FileCheck %s\n; RUN: FIRST | %{check}\n; RUN: SECOND | %{check}\n",
        "; RUN: FIRST \\\n; RUN: | FileCheck %s\n; RUN: %if true %{ SECOND | FileCheck %s %}\n",
    ],
)
def test_prefixes_reach_run_lines_of_any_shape(bench, script):
    text = script.replace("FIRST", X86).replace("SECOND", NVPTX) + NEGATE
    assert len(labels(bench.update(text, "--fix-prefixes"))) == 2


def test_merging_shares_blocks_and_drops_unused_prefixes(bench):
    runs = [
        f"{run} | FileCheck %s --check-prefixes=R{n},SPARE{n}" for n, run in enumerate(F16_RUNS)
    ]
    apart = bench.update(source(*runs, body=HALF_ADD + NEGATE))
    merged = bench.update(apart, "--merge-prefixes")
    assert prefix_lists(merged) == ["CHECK,R0", "CHECK,R1", "CHECK,R2"]
    assert labels(merged)[3:] == [("CHECK", "negate(")] and "SPARE" not in merged


def unchecked(bench, text, name="test.ll"):
    audit = api.audit(bench.write(text, name))
    assert not audit.errors
    return [(found.function, found.run_line) for found in audit.holes]


def test_audit_reads_hand_written_tests(bench):
    runs = [f"{X86} | FileCheck %s --check-prefixes=ALL,{p}" for p in "AB"]
    body = "\n; ALL-LABEL: negate:\n; A: negl" + NEGATE + SUM.replace("{\n", "{\n; ALL: lea\n")
    assert unchecked(bench, source(*runs, body=body)) == [("negate", 2)]


def test_audit_passes_over_runs_that_check_no_function(bench):
    runs = [
        f"not {X86} 2>&1 | FileCheck %s --check-prefix=E",
        f"{X86} | FileCheck %s --check-prefix=G",
    ]
    assert unchecked(bench, source(*runs, body="; E: error\n; G-NOT: call\n" + NEGATE)) == []


def test_audit_sees_both_branches_each_part_and_c(bench):
    branches = (
        f"%if x %{{ {X86} | FileCheck %s %}} %else %{{ {X86} | FileCheck %s --check-prefix=B %}}"
    )
    assert unchecked(bench, source(branches, body=NEGATE.replace("{\n", "{\n; CHECK: neg\n"))) == [
        ("negate", 1)
    ]
    parts = "; RUN: split-file %s %t\n; RUN: llc < %t/a.ll | FileCheck %s\n"
    parts += f";--- a.ll{SUM};--- b.ll{NEGATE}"
    assert unchecked(bench, parts) == [("sum", 2)]
    body = "// CHECK-LABEL: @a(\n// CHECK: ret\nint a() { return 1; }\nint b() { return 2; }\n"
    assert unchecked(bench, source(CLANG, body=body, marker="//"), "a.c") == [("b", 1)]


def test_audit_knows_operators_and_the_two_sides_of_hip(bench):
    body = "// CHECK-LABEL: @_ZN1SC1Ev(\n// CHECK: ret\nS::S() {}\n"
    body += "// CHECK-LABEL: @_ZN1SplEi(\n// CHECK: ret\nint S::operator+(int) { return 1; }\n"
    assert unchecked(bench, source(CLANG, body=body, marker="//"), "a.cpp") == []
    sides = source(CLANG, f"{CLANG} | FileCheck %s --check-prefix=HOST", body=body, marker="//")
    assert unchecked(bench, sides, "a.hip") == []


def test_audit_runs_nothing_and_goes_on_after_a_bad_file(bench, utc):
    bench.write(source(f"touch {bench.folder}/ran && {X86}"), "suite/a.ll")
    bench.write("open('ran', 'w')\n", "suite/lit.cfg.py")
    done = utc("audit", "missing.ll", "suite")
    assert done.returncode == 2 and "missing.ll:1: error" in done.stderr
    assert done.stdout == "suite/a.ll:3: `negate` is not checked by RUN line 1 (CHECK)\n"
    assert not (bench.folder / "ran").exists()

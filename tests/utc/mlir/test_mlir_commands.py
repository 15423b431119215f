"""The other commands, on MLIR tests."""

import json
import shutil

FUNCTION = """
func.func @f(%a: i32, %i: index) -> (i32, index) {{
  %zero = arith.constant 0 : i32
  %0 = arith.{} %a, %zero : i32
  %1 = affine.apply affine_map<(d0) -> (d0 floordiv 3)>(%i)
  return %0, %1 : i32, index
}}
"""
RUN = "// RUN: mlir-opt %s -split-input-file {} | FileCheck %s\n"
THRICE = "// -----\n".join(map(FUNCTION.format, ("addi", "subi", "ori")))


def test_fix_prefixes_checks_the_functions_that_audit_finds(mlir):
    same = "// -----\nfunc.func @same() {\n  return\n}\n"
    mlir.test.write_text(RUN.format("") + RUN.format("-canonicalize") + THRICE + same)
    assert "`f (2)` gets no checks" in mlir.run("utc", "update", mlir.test).stderr
    found = json.loads(mlir.run("utc", "audit", "--format", "json", mlir.test).stdout)
    assert {hole["function"] for hole in found["holes"]} == {"f", "f (2)", "f (3)"}
    text = mlir.update(None, "--fix-prefixes")
    assert text.count("-LABEL:") == 7
    assert mlir.run("utc", "audit", mlir.test).returncode == 0


def reviewed(mlir, *edits):
    mlir.update(RUN.format("") + THRICE)
    before = shutil.copy(mlir.test, mlir.folder / "before.mlir")
    for edit in edits:
        mlir.edit(*edit)
    sides = "--before", before, "--after", mlir.test
    return json.loads(mlir.run("utc", "review", *sides, "--format", "json").stdout)


def classes(review):
    return [each["class"] for file in review["files"] for each in file["functions"]]


def test_review_folds_a_renaming(mlir):
    assert classes(reviewed(mlir, ("C0_I32", "ZERO"), ("APPLY", "THIRD"))) == ["renamed"] * 3


def test_review_sees_swapped_operands_in_one_part(mlir):
    review = reviewed(mlir, ("subi %[[A]], %[[C0_I32]]", "subi %[[C0_I32]], %[[A]]"))
    assert classes(review) == ["registers"]


def test_review_groups_an_edit(mlir):
    review = reviewed(mlir, ("= affine.apply #", "= affine.min #"))
    assert len(review["groups"]) == 1
    assert "affine.min" in json.dumps(review["groups"])


def test_fix_takes_generated_and_hand_written_tests_to_green(mlir):
    mlir.update(RUN.format("") + THRICE)
    mlir.edit("%0 = arith.ori %a, %zero", "%0 = arith.ori %a, %a")
    checks = "// CHECK-LABEL: func @f(\n// CHECK: %[[R:.*]] = arith.addi {{.*}} : i64\n"
    by_hand = mlir.folder / "by-hand.mlir"
    by_hand.write_text(RUN.format("") + checks + FUNCTION.format("addi"))
    done = mlir.run("utc", "fix", "--format", "json", mlir.folder)
    assert sorted(each["outcome"] for each in json.loads(done.stdout)["tests"]) == [
        "mended",
        "updated",
    ]
    assert mlir.run("lit", mlir.folder).returncode == 0

"""MLIR tests, from the real tools to lit."""

import difflib
import re
import shutil
from pathlib import Path

import pytest

MANUAL = Path(__file__).resolve().parents[3] / "docs" / "mlir.md"
ADD = """\
func.func @add(%lhs: i32, %rhs: i32) -> i32 {
  %0 = arith.addi %lhs, %rhs : i32
  %1 = arith.addi %0, %rhs : i32
  return %1 : i32
}
"""


def run_line(options="", tool="mlir-opt", check=""):
    return f"// RUN: {tool} %s {options} | FileCheck %s {check}".rstrip() + "\n"


def short(text):
    """With single blanks, and without the patterns of variables."""
    return re.sub(r" +", " ", re.sub(r":\[[^]]*\]\+\]\]", ":]]", text))


def source(text):
    return [line for line in text.split("\n") if not re.match(r"\s*//( CHECK| NOTE|$)", line)]


def changes(old, new):
    lines = difflib.ndiff(short(old).split("\n"), short(new).split("\n"))
    return [line for line in lines if line[0] in "+-" and "CHECK" in line]


def test_the_manual_shows_what_is_written(mlir):
    example = re.search(r"```mlir\n(.*?)```", MANUAL.read_text(), re.S)[1]
    assert mlir.update("\n".join(source(example)), "--version=5") == example


def test_an_out_of_tree_tool_needs_no_configuration(without_mlir):
    body = ADD.replace("return", "%dead = arith.muli %0, %0 : i32\n  func.return")
    head = run_line("-p dce --split-input-file", "xdsl-opt")
    text = short(without_mlir.update(f"{head}{body}// -----\n{body}"))
    assert text.count("CHECK-LABEL: func.func @add(\n// CHECK-SAME: %[[LHS:]]: i32,") == 2
    assert text.count("%[[ADDI_1:]] = arith.addi %[[ADDI]], %[[RHS]]") == 2
    without_mlir.edit("-p dce", "")
    assert not without_mlir.passes()


def test_parts_repeat_a_symbol_and_keep_their_diagnostics(mlir):
    rejected = "// expected-error @below {{redefinition}}\n"
    twice = "// expected-note @+1 {{see existing}}\nfunc.func private @f()\n"
    parts = [ADD, f"{twice}{rejected}func.func private @f()\n", "", ADD.replace("addi", "muli")]
    before = run_line("-split-input-file -verify-diagnostics") + "// -----\n".join(["", *parts])
    text = mlir.update(before)
    assert source(text) == source(before)
    checks = [part.count("CHECK-LABEL") for part in text.split("// -----")]
    assert checks == [0, 1, 0, 0, 1]
    assert "arith.muli %[[LHS]]" in text.split("// -----")[-1]
    assert mlir.run("utc", "audit", mlir.test).returncode == 0


REMARK = """\
{}
func.func @f() {{
  return
}}
module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%root: !transform.any_op {{transform.readonly}}) {{
    %f = transform.structured.match ops{{["func.func"]}} in %root
      : (!transform.any_op) -> !transform.any_op
    transform.debug.emit_remark_at %f, "here" : !transform.any_op
    transform.yield
  }}
}}
"""


@pytest.mark.parametrize(
    "pointer",
    [
        "// expected-remark @below {{here}}",
        "// expected-remark @+2 {{here}}\n// A comment.",
        "// expected-remark @+2 {{here}}\n// CHECK: func.func @f",
    ],
)
def test_an_expectation_keeps_pointing_at_its_line(mlir, pointer):
    text = mlir.update(
        run_line("-transform-interpreter -verify-diagnostics") + REMARK.format(pointer)
    )
    assert text.index("CHECK-LABEL: func.func @f") < text.index("expected-remark")


def test_aliases_blocks_results_and_outer_values_become_variables(mlir):
    body = """
%outer = "my.source"() {a = "{[[x]]} {{y}} // ----\\2D", b = "expected\\2Derror {{z}}"} : () -> i1
"my.keywords"() {a = "RUN\\3A CHECK\\3A"} : () -> ()
module @inner {
  func.func @f(%i: index) -> index {
    %r:2 = "my.pair"() {cells = [[1, 2]]} : () -> (i1, index)
    cf.cond_br %r#0, ^done(%r#1 : index), ^more
  ^more:
    %m = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
    cf.br ^done(%m : index)
  ^done(%v: index):
    return %v : index
  }
}
"my.sink"(%outer) : (i1) -> ()
"""
    options = "-allow-unregistered-dialect -split-input-file -verify-diagnostics"
    text = short(mlir.update(run_line(options) + body))
    for expected in (
        "CHECK-DAG: #[[$MAP:]] = affine_map<(d0) -> (d0 + 1)>",
        "CHECK-LABEL: module @inner {",
        '%[[PAIR:]]:2 = "my.pair"',
        "cf.cond_br %[[PAIR]]#0, ^[[BB2:]](%[[PAIR]]#1 : index), ^[[BB1:]]",
        "affine.apply #[[$MAP]](%[[I]])",
        '"my.sink"(%[[$SOURCE]])',
    ):
        assert expected in text


def test_the_generic_form_has_labels(mlir):
    text = short(mlir.update(run_line("-mlir-print-op-generic") + ADD))
    assert re.search(r'CHECK-LABEL: "func.func".*sym_name = "add"', text)
    assert '"arith.addi"(%[[ADDI]], %[[ARG_1]])' in text


@pytest.mark.parametrize("reads", ["%s", "< %s"])
def test_locations_do_not_depend_on_the_folder_or_the_line(mlir, reads):
    mlir.update(run_line("-mlir-print-debuginfo -split-input-file").replace("%s", reads, 1) + ADD)
    mlir.edit("// RUN", "\n\n// RUN")
    (mlir.folder / "elsewhere").mkdir()
    mlir.test = Path(shutil.move(mlir.test, mlir.folder / "elsewhere"))
    assert mlir.passes()


def test_a_location_within_a_string_is_hidden_too(mlir):
    load = "func.func @f(%m: memref<?xi8>, %i: index) {\n  memref.load %m[%i] : memref<?xi8>\n"
    text = mlir.update(run_line("-generate-runtime-verification") + load + "  return\n}\n")
    assert "loc(\\22{{.*}}/test.mlir\\22:{{[0-9]+}}:3)" in text


def test_a_removed_function_must_stay_away(mlir):
    unused = "func.func private @unused() {\n  return\n}\n"
    assert "CHECK-NOT: @unused(\nfunc.func private" in short(
        mlir.update(run_line("-symbol-dce") + unused + ADD)
    )
    mlir.edit("-symbol-dce", "")
    assert not mlir.passes()
    assert "CHECK-NOT" not in mlir.update()


def test_an_added_function_follows_the_one_that_it_came_from(mlir):
    first = ADD.replace("i32 {", "i32 attributes {llvm.emit_c_interface} {")
    text = mlir.update(run_line("-convert-func-to-llvm") + first + ADD.replace("@add", "@next"))
    order = ["llvm.func @add(", "func.func @add(", "@_mlir_ciface_add(", "llvm.func @next("]
    assert sorted(order, key=text.index) == order


def test_a_renamed_function_keeps_its_place(mlir):
    renamed = run_line("| sed s/@add/@plus/ | mlir-opt")
    text = mlir.update(renamed + ADD.replace("@add", "@first") + ADD)
    assert text.index("\nfunc.func @first") < text.index("@plus(") < text.index("\nfunc.func @add")
    assert mlir.run("utc", "audit", mlir.test).returncode == 0


def test_one_new_operation_is_one_new_line_and_names_stay(mlir):
    apply = "  %a = affine.apply affine_map<(d0) -> (d0 * 2)>(%i)\n"
    mlir.update(
        run_line()
        + ADD.replace("%rhs: i32)", "%rhs: i32, %i: index)").replace("{\n", "{\n" + apply)
    )
    for old, new in (("ADDI_1", "total"), ("[[LHS", "[[first"), ("$MAP", "$DOUBLE")):
        mlir.edit(old, new)
    old = mlir.test.read_text()
    assert mlir.update() == old
    mlir.edit("  %0 = arith", "  %new = arith.addi %lhs, %rhs : i32\n  %0 = arith")
    mlir.edit(apply, apply.replace("* 2", "* 3").replace("%a", "%b") + apply)
    assert changes(old, mlir.update()) == [
        "+ // CHECK-DAG: #[[$MAP:]] = affine_map<(d0) -> (d0 * 3)>",
        "+ // CHECK-NEXT: %[[APPLY_1:]] = affine.apply #[[$MAP]](%[[I]])",
        "+ // CHECK-NEXT: %[[ADDI_1:]] = arith.addi %[[first]], %[[RHS]] : i32",
    ]
    mlir.test.write_text(re.sub(r"(?m)^(?!//).*", lambda m: m[0].replace("i32", "i64"), old))
    assert "return %[[total]] : i64" in mlir.update()
    assert "total" not in mlir.update(None, "--reset-variable-names")


def test_a_translation_gets_ir_checks(mlir):
    body = ADD.replace("func.func", "llvm.func").replace("arith.addi", "llvm.add")
    body = body.replace("return", "llvm.return")
    head = run_line("-mlir-to-llvmir -split-input-file", "mlir-translate")
    text = short(mlir.update(f"{head}{body}// -----\n{body}"))
    assert text.count("// CHECK-LABEL: define i32 @add(\n// CHECK-SAME: i32 %[[LHS:]],") == 2
    assert text.count("// CHECK-NEXT: ret i32 %[[ADD_1]]") == 2


def test_an_offloaded_kernel_does_not_depend_on_its_file(mlir):
    mlir.update(
        run_line("-mlir-to-llvmir", "mlir-translate")
        + 'module attributes {omp.is_target_device = false, omp.target_triples = ["nvptx64"]} {\n'
        "  llvm.func @f() {\n    omp.target {\n      omp.terminator\n    }\n"
        "    llvm.return\n  }\n}\n"
    )
    mlir.edit("// RUN", "\n" * 100 + "// RUN")
    (mlir.folder / "elsewhere").mkdir()
    mlir.test = Path(shutil.copy(mlir.test, mlir.folder / "elsewhere"))
    assert mlir.passes()


def test_imported_ir_gets_mlir_checks(mlir):
    mlir.test = mlir.folder / "import.ll"
    head = "; RUN: mlir-translate -import-llvm %s | FileCheck %s\n"
    text = short(mlir.update(head + "define i32 @f(i32 %a) {\n  ret i32 %a\n}\n"))
    assert "llvm.return %[[ARG0]] : i32\n; CHECK-NEXT: }\ndefine i32 @f" in text


def test_split_file_parts_and_other_text(mlir):
    mlir.update(
        "// RUN: split-file %s %t\n"
        "// RUN: mlir-opt %t/a.mlir -cse -mlir-print-ir-after-all 2>&1 | FileCheck %t/a.mlir\n"
        "// RUN: mlir-opt %t/b.mlir -convert-to-emitc | mlir-translate -mlir-to-cpp"
        " | FileCheck %s --check-prefix=CPP\n"
        f"//--- a.mlir\n{ADD}//--- b.mlir\n{ADD}"
    )
    _, first, second = short(mlir.test.read_text()).split("//--- ")
    assert "IR Dump After CSE" in first and "CPP" not in first
    assert "// CPP: int32_t add(int32_t v1, int32_t v2) {" in second


def test_the_input_keeps_its_bytes(mlir):
    before = run_line() + ADD.replace("  %0", "\t%0").replace(": i32\n", ": i32  \n")
    clean = mlir.update(before)
    assert source(clean) == source(before)
    assert mlir.update(before.replace("\n", "\r\n")) == clean.replace("\n", "\r\n")


def test_disabled_checks_stay_and_filters_apply(mlir):
    by_hand = "// UTC_ARGS: --disable\n// CHECK: func.func @own\n"
    own = ADD.replace("@add", "@own") + "// UTC_ARGS: --enable\n"
    text = mlir.update(run_line() + by_hand + own + ADD, "--filter", "return")
    assert by_hand + own in text
    assert "// CHECK: return %[[ADDI:]] : i32" in short(text)


def test_a_test_of_mlirs_own_script_is_regenerated_only_by_name(mlir):
    header = "// NOTE: Assertions have been autogenerated by utils/generate-test-checks.py\n"
    trimmed = header + run_line() + "// CHECK: %[[SUM:.*]] = arith.addi {{.*}} : i64\n" + ADD
    mlir.test.write_text(trimmed)
    mlir.run("utc", "update", mlir.folder)
    assert mlir.test.read_text() == trimmed
    assert mlir.run("utc", "mend", mlir.folder).returncode == 0
    assert mlir.test.read_text() == trimmed.replace("i64", "i32")
    assert "generate-test-checks" not in mlir.update()

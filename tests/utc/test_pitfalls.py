"""Inputs that are easy to get wrong. Their expected results are model-labelled."""

import json
import os
import sys
from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
CASES = [
    case | {"path": FIXTURES / folder / case["file"]}
    for folder in ("pitfalls", "faults/guard", "faults/kinds", "faults/update")
    for case in json.loads((FIXTURES / folder / "cases.json").read_text())
]
# lit reports these as unsupported.
NOT_UNDER_LIT = ("unneeded-substitution-copy.ll", "unneeded-shell-if.ll")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_pitfall(bench, request, case):
    name, options, text = case["file"], case.get("args", ()), case["path"].read_text()
    if "needs" in case:
        bench.add_to_path(request.getfixturevalue(case["needs"]))
    if case["outcome"] == "refused":
        said = bench.refuse(text, *options, name=name)
    else:
        result = bench.update(text, *options, name=name, lit=name not in NOT_UNDER_LIT)
        said = bench.last.stderr
        assert [part for part in case["contains"] if part not in result] == []
        assert [part for part in case.get("lacks", ()) if part in result] == []
    assert "internal error" not in said
    assert [word for word in case.get("says", ()) if word not in said.replace(name, "")] == []


def test_a_tool_that_is_not_installed_is_named(bench, llvm_bin, tmp_path):
    """LLVM's folder, or PATH, may well hold MLIR too, so the test gets neither."""
    only_opt = tmp_path / "bin"
    only_opt.mkdir()
    (only_opt / "opt").symlink_to(llvm_bin / "opt")
    bench.env["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), str(only_opt)])
    text = (FIXTURES / "faults/guard/mlir-into-opt.mlir").read_text()
    assert "cannot find mlir-translate" in bench.refuse(text, name="test.mlir")

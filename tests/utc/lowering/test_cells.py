"""`utc lowering` against single operations whose lowering is known."""

import json
import tomllib
from pathlib import Path

import pytest

from utc.workspace import ptxas
from utc.workspace.tools import find_llvm

ROOT = Path(__file__).resolve().parents[3]
CELLS = tomllib.loads((ROOT / "fixtures/lowering/cells.toml").read_text())["cell"]


def source_of(cell):
    ir = cell["ir"]
    space = next((f" addrspace({n})" for n in range(8) if f"addrspace({n}) %p" in ir), "")
    kind = ir.partition(" %v")[0].rpartition(", ")[2]
    result = f"{{ {kind}, i1 }}" if ir.startswith("cmpxchg") else kind
    returned = f"{result} %r" if cell.get("used", True) else "void"
    return (
        f"; RUN: llc < %s {cell['flags']} | FileCheck %s\n"
        f"define {returned.removesuffix(' %r')} @f(ptr{space} %p, {kind} %c, {kind} %v) {{\n"
        f"  %r = {ir}\n  ret {returned}\n}}\n!0 = !{{}}\n"
        "declare float @llvm.amdgcn.ds.fadd.f32(ptr addrspace(3), float, i32, i32, i1)\n"
    )


@pytest.mark.parametrize("cell", CELLS, ids=lambda cell: f"{cell['ir']} {cell['flags']}")
def test_class_and_verdict(utc, tmp_path, llvm_bin, cell):
    folder = find_llvm(cell["llvm"], str(ROOT)) if "llvm" in cell else llvm_bin
    if not folder:
        pytest.skip(f"LLVM {cell['llvm']} is not installed")
    (tmp_path / "t.ll").write_text(source_of(cell))
    done = utc("lowering", "t.ll", "--format", "json", "--llvm-bin", folder)
    assert done.returncode == 0, done.stderr
    (found,) = json.loads(done.stdout)["cells"]
    assert (found["path"], found["function"], found["run_line"]) == ("t.ll", "f", 1)
    assert found["class"] == cell["class"]
    for words in cell["shows"]:
        assert words in found["instructions"] or words in found["message"]
    verdict = cell.get("ptxas") if ptxas.find_ptxas() else None
    assert found["ptxas"] == {None: "skipped", "ok": "ok"}.get(verdict, "rejected")
    assert verdict in (None, "ok") or verdict in found["ptxas_message"]

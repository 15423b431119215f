"""Inputs on which LLVM's scripts write a failing test, lose checks or crash."""

import json
from pathlib import Path

import pytest

PITFALLS = Path(__file__).resolve().parents[2] / "fixtures" / "pitfalls"
CASES = json.loads((PITFALLS / "cases.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_pitfall(bench, case):
    name, options = case["file"], case.get("args", ())
    text = (PITFALLS / name).read_text()
    if case["outcome"] == "refused":
        said = bench.refuse(text, *options, name=name)
    else:
        result = bench.update(text, *options, name=name)
        said = bench.last.stderr
        assert [part for part in case["contains"] if part not in result] == []
        assert [part for part in case.get("lacks", ()) if part in result] == []
    assert [word for word in case.get("says", ()) if word not in said.replace(name, "")] == []

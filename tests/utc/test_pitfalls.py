"""Inputs that are easy to get wrong. Their expected results are model-labelled."""

import json
from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
CASES = [
    case | {"path": FIXTURES / folder / case["file"]}
    for folder in ("pitfalls", "faults/guard", "faults/kinds")
    for case in json.loads((FIXTURES / folder / "cases.json").read_text())
]
# lit reports these as unsupported.
NOT_UNDER_LIT = ("unneeded-substitution-copy.ll", "unneeded-shell-if.ll")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_pitfall(bench, utc, case):
    name, options, outcome = case["file"], case.get("args", ()), case["outcome"]
    text = case["path"].read_text()
    if outcome == "safe":
        refuses = utc("update", bench.write(text, name), *options).returncode
        outcome = "refused" if refuses else "updated"
    if outcome == "refused":
        said = bench.refuse(text, *options, name=name)
    else:
        result = bench.update(text, *options, name=name, lit=name not in NOT_UNDER_LIT)
        said = bench.last.stderr
        assert [part for part in case["contains"] if part not in result] == []
        assert [part for part in case.get("lacks", ()) if part in result] == []
    assert "internal error" not in said
    assert [word for word in case.get("says", ()) if word not in said.replace(name, "")] == []

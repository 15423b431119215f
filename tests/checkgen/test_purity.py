"""`checkgen` is text in, text out."""

import ast
from pathlib import Path

import pytest

import checkgen

ROOT = Path(checkgen.__file__).parent
# An allow list, so that a new import is a decision. `importlib` only loads the kinds.
PURE_MODULES = {
    *("argparse", "bisect", "checkgen", "collections", "difflib", "enum", "functools", "heapq"),
    *("importlib", "itertools", "json", "math", "operator", "re", "shlex", "string"),
    *("hashlib", "keyword", "tomllib", "types", "typing"),
}
IMPURE_BUILTINS = {"open", "print", "input", "exec", "eval", "__import__", "breakpoint"}


def impurities(code):
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = (
                [node.module] if isinstance(node, ast.ImportFrom) else [n.name for n in node.names]
            )
            yield from (name for name in names if name.partition(".")[0] not in PURE_MODULES)
        elif isinstance(node, ast.Name) and node.id in IMPURE_BUILTINS:
            yield node.id
        elif isinstance(node, ast.Global):
            yield "global"


def test_checkgen_imports_neither_utc_nor_anything_that_does_io():
    found = {path.name: list(impurities(path.read_text())) for path in ROOT.rglob("*.py")}
    assert "splice.py" in found
    assert {name: each for name, each in found.items() if each} == {}


@pytest.mark.parametrize("code", ["import os", "from utc import files", "def f():\n  print(1)"])
def test_the_check_can_fail(code):
    assert list(impurities(code))

"""Where clang says that functions are defined, from `-ast-dump=json`."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from checkgen.testfile.runs import Stage

_SCOPES = frozenset(
    {"TranslationUnitDecl", "NamespaceDecl", "LinkageSpecDecl", "CXXRecordDecl"}
    | {"ClassTemplateSpecializationDecl"}
)
_FUNCTIONS = frozenset(
    {"FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXDestructorDecl"}
    | {"CXXConversionDecl"}
)


class Definition(NamedTuple):
    line: int
    symbol: str
    name: str
    word: str
    """Text that the line must hold, in case it is a line of another file."""
    has_body: bool
    hidden: bool
    """LLVM's script misses it: a macro made it, or the dump leaves its line implicit."""
    part: str = ""


def ast_command(clang: Stage) -> Stage:
    """The command that dumps the syntax tree which `clang` compiles."""
    dump = ("-ast-dump=json",) if "-cc1" in clang.args else ("-Xclang", "-ast-dump=json")
    redirects = tuple(each for each in clang.redirects if each.descriptor == 0)
    return clang._replace(
        args=(*clang.args, "-fsyntax-only", "-o", "-", *dump), redirects=redirects
    )


def definitions(dump: str, ir: str) -> Iterator[Definition]:
    """The functions of a dump, named as in `ir`, the same command's usual output."""
    underscored = bool(re.search(r'^target datalayout = ".*m:[ox]', ir, re.M))
    last_line = 0

    def note_line(node: dict[str, Any]) -> dict[str, Any]:
        """A location has no line if it is that of the one before."""
        nonlocal last_line
        if "offset" in node:
            last_line = node["knownLine"] = node.get("line", last_line)
        elif node.get("kind", "").endswith("Stmt"):
            return {"kind": "Stmt"}  # Bodies are most of the dump, and of no use.
        return node

    decoder = json.JSONDecoder(object_hook=note_line)
    position = dump.find("{")
    # An offloading driver prints one tree for each side.
    while position >= 0:
        tree, position = decoder.raw_decode(dump, position)
        yield from _walk(tree, None, underscored)
        position = dump.find("{", position)


def _walk(node: Any, specialisation: Any, underscored: bool) -> Iterator[Definition]:
    kind = node.get("kind")
    inner = node.get("inner", ())
    if kind in _SCOPES:
        owner = node if kind == "ClassTemplateSpecializationDecl" else None
        for child in inner:
            yield from _walk(child, owner, underscored)
    elif kind in _FUNCTIONS and not (
        node.get("isImplicit") and node.get("storageClass") == "extern"
    ):
        anchor = specialisation or node
        children = [child.get("kind", "") for child in inner]
        name = node.get("name", "")
        symbol = node.get("mangledName", name)
        if underscored and node.get("storageClass") != "static":
            symbol = symbol.removeprefix("_")
        has_body = "Stmt" in children
        location = anchor.get("loc", {})
        if "line" in location:
            if any(child != "ParmVarDecl" for child in children):
                word = anchor.get("name", "")
                yield Definition(location["line"], symbol, name, word, has_body, hidden=False)
        elif has_body and not node.get("isImplicit") and not specialisation:
            location = location.get("expansionLoc", location)
            if "knownLine" in location and "includedFrom" not in location:
                yield Definition(location["knownLine"], symbol, name, "", has_body, hidden=True)

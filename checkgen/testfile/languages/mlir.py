"""MLIR, as people write it and as tools print it. No dialect is known: only braces and symbols."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from checkgen.testfile.languages.base import Language, SourceFunction, numbered
from checkgen.testfile.languages.ir import unquote

STRING = r'"(?>(?:[^"\\\n]++|\\.)*)"'
ALIAS_DEFINITION = re.compile(r"\s*([#!][A-Za-z_][-\w$]*) *=")

_SPLIT_MARKER = re.compile(r"\s*// -----(?!//|-)")
_STRING_OR_COMMENT = re.compile(rf"{STRING}|//.*")
_OPERATION = re.compile(
    r'\s*(?:(%[-\w$.:, %]+)= *"?([\w$.]+)'
    r'|"([\w$.]+)" *\(|([A-Za-z_]\w*\.[\w$.]+|module\b)|([#!])[A-Za-z_][-\w$]* *=|\{-#)'
)
_SYMBOL = re.compile(rf"\s*[\w$.]+(?: +[\w<>\"]+(?:\(\w+\))?)* *@([-\w$.]+|{STRING})( *\()?")
_GENERIC_SYMBOL = re.compile(rf"\bsym_name *= *({STRING})")
_EXPECTATION = re.compile(
    r"expected-(?:error|warning|remark|note)(?:-re)? *(?:@ *([-+]?\w+))? *\{\{"
)


@dataclass(slots=True)
class Operation:
    """Its lines are `start` up to `stop`, counted from 0."""

    name: str
    start: int
    stop: int
    depth: int
    symbol: str = ""
    is_callable: bool = False
    children: "list[Operation]" = field(default_factory=list)

    @property
    def is_module(self) -> bool:
        """Whether it is there to hold symbols, whatever its dialect calls it."""
        if self.is_callable or not self.children:
            return False
        holds_definitions = any(
            each.symbol and each.stop > each.start + 1 for each in self.children
        )
        return holds_definitions or self.name.endswith("module")


class Stretch(NamedTuple):
    """Lines of a module: one of its operations, or the head or foot of a module within it."""

    role: Literal["alias", "head", "foot", "symbol", "other"]
    start: int
    stop: int
    operation: Operation


def split_parts(lines: Sequence[str]) -> list[range]:
    """The lines between the markers of `--split-input-file`."""
    markers = (i for i, line in enumerate(lines) if "-----" in line and _SPLIT_MARKER.match(line))
    return [range(above + 1, below) for above, below in pairwise([-1, *markers, len(lines)])]


def code_of(line: str) -> str:
    """A line without its strings and its comment."""
    return _STRING_OR_COMMENT.sub("", line) if '"' in line or "//" in line else line


def stretches(lines: Sequence[str], part: range) -> Iterator[Stretch]:
    return _flattened(_outline(lines, part))


def _flattened(operations: Sequence[Operation]) -> Iterator[Stretch]:
    for each in operations:
        if each.is_module:
            yield Stretch("head", each.start, each.children[0].start, each)
            yield from _flattened(each.children)
            yield Stretch("foot", each.children[-1].stop, each.stop, each)
        elif each.name in ("#", "!"):
            yield Stretch("alias", each.start, each.stop, each)
        else:
            yield Stretch("symbol" if each.symbol else "other", each.start, each.stop, each)


def _outline(lines: Sequence[str], part: range) -> list[Operation]:
    """A line that starts no operation continues the innermost one that is still open."""
    root = Operation("", part.start, part.stop, -1)
    stack, depth, stop = [root], 0, part.start
    for index in part:
        line = lines[index].lstrip()
        if not line or line.startswith("//"):
            continue
        found = _OPERATION.match(line)
        outermost = max(depth - (line[0] == "}") + (not found), 0)
        while stack[-1].depth >= outermost:
            stack.pop().stop = stop
        if found or stack[-1] is root:
            operation = _operation(found, line, index, depth)
            stack[-1].children.append(operation)
            stack.append(operation)
        if "{" in line or "}" in line:
            code = code_of(line)
            depth = max(depth + code.count("{") - code.count("}"), 0)
        stop = index + 1
    for each in stack:
        each.stop = stop
    return root.children


def _operation(found: re.Match[str] | None, line: str, index: int, depth: int) -> Operation:
    name = found[found.lastindex] if found and found.lastindex else ""
    operation = Operation(name, index, index + 1, depth)
    if found and found[4] and "@" in line and (named := _SYMBOL.match(line)):
        operation.symbol, operation.is_callable = unquote(named[1]), bool(named[2])
    elif found and found[3] and (named := _GENERIC_SYMBOL.search(line)):
        operation.symbol, operation.is_callable = unquote(named[1]), "function_type" in line
    return operation


def expectations(lines: Sequence[str]) -> dict[int, int]:
    """For each line with an `expected-error` or its kin, the index of the line that it is about."""
    found = {
        index: each[1] or ""
        for index, line in enumerate(lines)
        if "expected-" in line and (each := _EXPECTATION.search(line))
    }
    targets = {}
    for index, where in found.items():
        target = index + (int(where) if re.fullmatch(r"[-+]\d{1,9}", where) else 0)
        while where in ("above", "below") and target in found:
            target += 1 if where == "below" else -1
        targets[index] = min(max(target, 0), len(lines) - 1)
    return targets


def _functions(lines: Sequence[str]) -> list[SourceFunction]:
    """Not those that are meant to be rejected, nor the scripts that transform the others."""
    functions = []
    seen: Counter[str] = Counter()
    for part in split_parts(lines):
        if any("expected-error" in lines[index] for index in part):
            continue
        for role, start, stop, operation in stretches(lines, part):
            if role != "symbol" or not operation.is_callable:
                continue
            has_body = operation.children or code_of(lines[stop - 1]).strip() == "}"
            if has_body and not operation.name.startswith("transform."):
                name = numbered(operation.symbol, seen)
                functions.append(SourceFunction(name, start + 1, start + 1, stop))
    return functions


MLIR = Language("mlir", ("//",), _functions)

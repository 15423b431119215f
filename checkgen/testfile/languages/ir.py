"""Where the functions are in a test's own source."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checkgen.testfile.languages.c import c_functions

C_SUFFIXES = frozenset(
    {".c", ".cc", ".cl", ".clcpp", ".cpp", ".cppm", ".cu", ".cxx", ".hip", ".hlsl", ".m", ".mm"}
)
IR_NAME = r'[-\w.$]+|"[^"\n]*"'

_DEFINE = re.compile(r"\s*define(?:\s|$)")
_DEFINED_NAME = re.compile(rf"[^@;]*@({IR_NAME})")
_STRING_OR_COMMENT = re.compile(r'"[^"]*"|;.*')
_PART = re.compile(r"(?:[;#]|//)--- +(\S+)")
_MIR_NAME = re.compile(r" *name: +(\S.*)")


class SourceFunction(NamedTuple):
    """A function definition. Lines count from 1."""

    name: str
    line: int
    """The line with its name."""
    end: int
    part: str = ""
    """The `split-file` part that holds it."""


def unquote(name: str) -> str:
    """The name that a possibly quoted IR or YAML spelling stands for."""
    if name[:1] == "'":
        return name[1:-1].replace("''", "'")
    if name[:1] != '"':
        return name
    spelled = name[1:-1].encode(errors="surrogateescape")
    plain = re.sub(
        rb"\\([0-9A-Fa-f]{2}|\\)",
        lambda escape: b"\\" if escape[1] == b"\\" else bytes([int(escape[1], 16)]),
        spelled,
    )
    return plain.decode(errors="surrogateescape")


def part_starts(lines: Sequence[str]) -> dict[int, str]:
    """The `split-file` parts, by the line of their separator."""
    return {
        number: found[1]
        for number, line in enumerate(lines, 1)
        if "--- " in line and (found := _PART.match(line))
    }


def source_functions(lines: Sequence[str], suffix: str) -> list[SourceFunction]:
    """The functions of a test whose file name ends in `suffix`."""
    if suffix in C_SUFFIXES:
        return c_functions(lines)
    return mir_functions(lines) if suffix == ".mir" else ir_functions(lines)


def ir_functions(lines: Sequence[str]) -> list[SourceFunction]:
    starts = [i for i, line in enumerate(lines) if "define" in line and _DEFINE.match(line)]
    parts = sorted(part_starts(lines).items(), reverse=True)
    functions, part = [], ""
    for start, limit in zip(starts, [*starts[1:], len(lines)], strict=False):
        while parts and parts[-1][0] <= start:
            part = parts.pop()[1]
        if parts:
            limit = min(limit, parts[-1][0] - 1)
        for index in range(start, limit):
            if named := _DEFINED_NAME.match(lines[index]):
                end = _closing_line(lines, index, limit)
                functions.append(SourceFunction(unquote(named[1]), index + 1, end + 1, part))
                break
    return functions


def _closing_line(lines: Sequence[str], start: int, limit: int) -> int:
    depth = 0
    for index in range(start, limit):
        line = lines[index]
        if line[:1] != ";" and ("}" in line or "{" in line):
            code = _STRING_OR_COMMENT.sub("", line).rstrip()
            depth += code.count("{") - code.count("}")
            if depth <= 0 and code.endswith("}"):
                return index
    return limit - 1


def mir_functions(lines: Sequence[str]) -> list[SourceFunction]:
    functions = []
    for start, end in _yaml_documents(lines):
        if "|" in lines[start]:
            continue  # The embedded IR module.
        for index in range(start, end):
            if named := _MIR_NAME.match(lines[index]):
                name = unquote(named[1].split(" #")[0].strip())
                functions.append(SourceFunction(name, index + 1, end))
                break
    return functions


def _yaml_documents(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    start = None
    for index, line in enumerate(lines):
        mark = line.strip()
        opens = line.startswith("---") or mark == "---"
        if start is not None and (opens or mark == "..."):
            yield start, index if opens else index + 1
            start = None
        if opens:
            start = index
    if start is not None:
        yield start, len(lines)

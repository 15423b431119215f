"""LLVM IR."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from checkgen.testfile.languages.base import Language, SourceFunction

IR_NAME = r'[-\w.$]+|"[^"\n]*"'

_DEFINE = re.compile(r"\s*define(?:\s|$)")
_DEFINED_NAME = re.compile(rf"[^@;]*@({IR_NAME})")
_TRIPLE = re.compile(r'target\s+triple\s*=\s*"([^"]+)"')
_LONG_STRING = re.compile(r'(?>(?:[^";]++|;.*+|"[^"\n]*+")*)("[^"]*")?')
_STRING_OR_COMMENT = re.compile(r'"[^"]*"|;.*')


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


def code_of(line: str) -> str:
    """A line without its strings and its comment."""
    return _STRING_OR_COMMENT.sub("", line)


@lru_cache(2)  # Each RUN line asks, and a test that names none is read to its end.
def module_triple(text: str) -> str:
    for found in _TRIPLE.finditer(text):
        if not text[text.rfind("\n", 0, found.start()) + 1 : found.start()].strip():
            return found[1]
    return ""


def _functions(lines: Sequence[str]) -> list[SourceFunction]:
    starts = [i for i, line in enumerate(lines) if "define" in line and _DEFINE.match(line)]
    functions = []
    for start, limit in pairwise([*starts, len(lines)]):
        for index in range(start, limit):
            if named := _DEFINED_NAME.match(lines[index]):
                end = _closing_line(lines, index, limit)
                functions.append(SourceFunction(unquote(named[1]), start + 1, index + 1, end + 1))
                break
    return functions


def _closing_line(lines: Sequence[str], start: int, limit: int) -> int:
    depth = 0
    for index in range(start, limit):
        line = lines[index]
        if line[:1] != ";" and ("}" in line or "{" in line):
            code = code_of(line).rstrip()
            depth += code.count("{") - code.count("}")
            if depth <= 0 and code.endswith("}"):
                return index
    return limit - 1


IR = Language("ir", (";",), _functions, _LONG_STRING)

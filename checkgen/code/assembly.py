"""Cut assembly into functions.

The output is first divided at the lines that start a function, and each end is sought only within
its own stretch. So a function of an unusual shape can neither be missed nor swallow the next.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from checkgen.code.target import ANY_END, END_COMMENT, END_LABEL, Bounds
from checkgen.code.triples import bounds_of
from checkgen.testfile.attribution import by_spelling, symbol_spellings
from checkgen.testfile.languages.ir import unquote

_UNNAMED = "__unnamed_"
_BEGIN_COMMENT = re.compile(r" -- Begin function ?(.*)")
_LABEL = re.compile(
    r'\n("[^"\n]+"|[^\s:"]+):(?:[ \t]*(?:[#;@!]+|//)[ \t]*(?:@(".*"|\S+))?.*)?$', re.M
)
_TYPED_FUNCTION = re.compile(r'\.type[ \t]+(".*"|\S+),\s*[@%#]function|\.def[ \t]+(".*"|\S+);')
_PTX_HEADER = re.compile(
    r"\n(?:\.(?:visible|weak|extern|func|entry|noreturn)\s+)+(?:\([^)]*\)\s*)?([^\s(]+)\([^)]*\)"
    r"(?:\s*//.*)?.*$",
    re.M,
)
_VERY_END = re.compile(rf"\n(?:{END_LABEL}|{END_COMMENT})")
_TO_LAST_INSTRUCTION = re.compile(r"(?s:.*?)\n\s*\.(?:sub)?section\b(?s:.*)\n\t[a-z].*")
_SPIRV_FUNCTION = re.compile(r"%(\d+) = OpFunction (?:.*\n)*?.*OpFunctionEnd")
_ISEL_DUMP = re.compile(
    r"^Selected selection DAG: %bb\.0 '([^:\n]*):.*\n((?:.*\n)*?)Total amount of phi nodes", re.M
)


class AsmFunction(NamedTuple):
    name: str
    """Its name in the IR."""
    label: str
    """Text that marks its start, such as `foo:`."""
    body: str
    position: int
    """Where the label's line starts."""
    uncut: str = ""
    """The whole body, if `body` ends early because the function goes on in another section."""


class _Start(NamedTuple):
    name: str
    label: str
    position: int
    body_start: int


def cut_assembly(text: str, triple: str, known_names: Collection[str] = ()) -> list[AsmFunction]:
    """The functions of llc's output. `known_names` are those that the input defines."""
    bounds = bounds_of(triple)
    if bounds.shape == "spirv":
        return _cut_spirv(text)
    text = f"\n{text}\n"
    names = by_spelling(known_names)
    if bounds.shape == "ptx":
        starts = list(_ptx_starts(text, names))
    else:
        starts = list(_commented_starts(text, names)) or list(_bare_starts(text, names))
    numbered = (name for name in known_names if name.isdigit())
    limits = [*(start.position for start in starts[1:]), len(text)]
    return [
        AsmFunction(
            next(numbered, start.name) if _UNNAMED in start.name else start.name,
            start.label,
            body,
            start.position,
            _uncut(text, body, start.body_start, limit),
        )
        for start, limit in zip(starts, limits, strict=False)
        for body in [_body(text, start.body_start, limit, bounds)]
    ]


def cut_selection_dump(text: str) -> list[AsmFunction]:
    """The entry block of each function in the output of `-debug-only=isel`."""
    return [
        AsmFunction(found[1], f"{found[1]}:", _drop_tail(found[2], "one"), found.start())
        for found in _ISEL_DUMP.finditer(text)
    ]


def _ptx_starts(text: str, names: dict[str, str]) -> Iterator[_Start]:
    for found in _PTX_HEADER.finditer(text):
        if not found[0].startswith("\n.extern"):
            yield _Start(
                names.get(found[1], found[1]), f"{found[1]}(", found.start(), found.end() + 1
            )


def _commented_starts(text: str, names: dict[str, str]) -> Iterator[_Start]:
    """Verbose assembly announces each function in a comment; its label comes soon after."""
    begins = list(_BEGIN_COMMENT.finditer(text))
    limits = [*(begin.start() for begin in begins[1:]), len(text)]
    for begin, limit in zip(begins, limits, strict=False):
        name = begin[1]
        spellings = symbol_spellings(name)
        for label in _LABEL.finditer(text, text.rfind("\n", 0, begin.start()), limit):
            commented = unquote(label[2] or "").removeprefix("\1")
            if unquote(label[1]) in spellings or (commented and name in (commented, "")):
                yield _labelled(names.get(name, name) or commented, label)
                break


def _bare_starts(text: str, names: dict[str, str]) -> Iterator[_Start]:
    """Without comments, a function is a label that is typed as one or named in the input."""
    typed = {unquote(found[1] or found[2]) for found in _TYPED_FUNCTION.finditer(text)}
    for label in _LABEL.finditer(text):
        symbol = unquote(label[1])
        if symbol in typed and not symbol.endswith("$local"):
            yield _labelled(
                names.get(symbol) or names.get(symbol.rpartition("@")[0], symbol), label
            )
        elif not typed and (symbol in names or _UNNAMED in symbol):
            yield _labelled(names.get(symbol, symbol), label)


def _labelled(name: str, label: re.Match[str]) -> _Start:
    symbol = name if label[1].endswith(name) else label[1]
    return _Start(name, f"{symbol}:", label.start(), label.end() + 1)


def _body(text: str, start: int, limit: int, bounds: Bounds) -> str:
    end = re.compile(rf"\n(?:{bounds.end})").search(text, start - 1, limit + 1)
    if end:
        stop = end.start()
    elif bounds.shape == "ptx":
        stop = max(text.rfind("\n}", start, limit), start)
    else:
        end = re.compile(rf"\n(?:{ANY_END})").search(text, start - 1, limit)
        stop = end.start() if end else limit
    lines = text[start : stop + 1]
    skipped = re.match(bounds.skip, lines)
    return _drop_tail(lines[skipped.end() if skipped else 0 :], bounds.tail)


def _uncut(text: str, body: str, start: int, limit: int) -> str:
    start = text.find(body, start)
    end = _VERY_END.search(text, start + len(body), limit)
    rest = end and _TO_LAST_INSTRUCTION.match(text, start + len(body), end.start())
    return text[start : rest.end()] if rest else ""


def _drop_tail(lines: str, tail: str) -> str:
    """Take whole lines to a body, in which a final newline stands for an empty last line."""
    body = lines.removesuffix("\n")
    if tail == "trim":
        return body.rstrip()
    return body.removesuffix("\n") if tail == "one" else body


def _cut_spirv(text: str) -> list[AsmFunction]:
    names = dict(re.findall(r'OpName %(\d+) "(.*)"', text))
    found = [function for function in _SPIRV_FUNCTION.finditer(text) if function[1] in names]
    defined = [function for function in found if "OpLabel" in function[0]]
    if len(defined) == 1:
        name = names[defined[0][1]]
        return [AsmFunction(name, name, defined[0][0], text.find(name))]
    # All names precede all code, so only a function's own first line can separate the blocks.
    return [
        AsmFunction(
            names[function[1]], f"Begin function {names[function[1]]}", body, function.start()
        )
        for function in defined
        for body in [function[0].partition("\n")[2]]
    ]

"""What the memory operations of a function's IR ask for."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from checkgen.code.atomic import AtomicReader
from checkgen.code.instruction import REMEMBERED_LINES

Family = Literal["load", "store", "update", "fence"]

PROMISES = {
    "acquire": {"acquire"},
    "release": {"release"},
    "acq_rel": {"acquire", "release"},
    "seq_cst": {"acquire", "release", "sc"},
}
_FAMILIES: dict[str, Family] = {
    "load": "load",
    "store": "store",
    "atomicrmw": "update",
    "cmpxchg": "update",
    "fence": "fence",
}
_IR_ATOMICS = AtomicReader()
_HEADER = re.compile(r"^\s*define .*?\)[^(){}]*\{")
_OPERATION = re.compile(rf'\s*(?:%(?:"[^"]*"|\S+)\s*=\s*)?({"|".join(_FAMILIES)})\s')
_BRANCH = re.compile(r"\s*(?:br|switch|ret|unreachable)\b")
_SYNCSCOPE = re.compile(r'syncscope\("([^"]*)"\)')
_POINTER = re.compile(r"\bptr\b(?:\s*addrspace\((\d+)\))?")
_MOVES_POINTER = re.compile(r"(?:(?:atomic|volatile)\s+)*(?:<\d+ x )?ptr\b")
_FENCED_SPACE = re.compile(r'"amdgpu-(?:synchronize-)?as",\s*!"(\w+)"')
_NODE = re.compile(r"!\d+")
_ANNOTATION = re.compile(r"#\d+|(?<=!mmra )!\d+")
_DEFINITION = re.compile(r"^[ \t]*(?:attributes\s+)?([#!]\d+)\s*=\s*!?\{(.*)\}", re.M)


class Annotations:
    """A module's attribute groups and metadata, which name CPUs and the spaces of fences."""

    def __init__(self, module: str) -> None:
        self._module = module

    def written_into(self, function: str) -> str:
        return _ANNOTATION.sub(lambda found: _NODE.sub(self._text, self._text(found)), function)

    def _text(self, reference: re.Match[str]) -> str:
        return self._definitions.get(reference[0], "")

    @cached_property
    def _definitions(self) -> dict[str, str]:
        return dict(_DEFINITION.findall(self._module))


class Asked(NamedTuple):
    family: Family
    ordering: str
    """Empty for an access that is not atomic."""
    needs: frozenset[str]
    """Some of `acquire`, `release` and `sc`."""
    syncscope: str
    address_space: int = 0
    fenced_spaces: frozenset[str] = frozenset()
    """Those that a fence's annotation limits it to."""
    block: int = 0
    """The number of its basic block."""


def operations_of(ir: Sequence[str]) -> tuple[Asked, ...]:
    """Every load, store, atomic and fence, in the order of the text."""
    found, block = [], 0
    for line in ir:
        # `define void @f() { %r = atomicrmw ...` holds an instruction too.
        line = _HEADER.sub("", line)
        if asked := _read(line):
            found.append(asked._replace(block=block))
        block += bool(_BRANCH.match(line))
    return tuple(found)


def requests_of(ir: Sequence[str]) -> tuple[Asked, ...]:
    """Only the atomics and fences."""
    return tuple(asked for asked in operations_of(ir) if asked.ordering)


@lru_cache(REMEMBERED_LINES)
def _read(line: str) -> Asked | None:
    if not (operation := _OPERATION.match(line)):
        return None
    family = _FAMILIES[operation[1]]
    atomic = _IR_ATOMICS.on_line(line)
    qualifiers = atomic.qualifiers if atomic else ""
    orderings = _SYNCSCOPE.sub("", qualifiers).split()
    needs = frozenset().union(*(PROMISES.get(word, ()) for word in orderings))
    # A load has nothing to release, and a store nothing to acquire.
    needs -= {"load": {"release"}, "store": {"acquire"}}.get(family, set())
    operands = line[operation.end() :].partition(";")[0]
    spaces = _POINTER.findall(operands) or [""]
    # A pointer that is loaded or stored stands before the address.
    address = spaces[:2][-1] if family != "update" and _MOVES_POINTER.match(operands) else spaces[0]
    return Asked(
        family,
        "/".join(dict.fromkeys(orderings)),
        needs,
        "".join(_SYNCSCOPE.findall(qualifiers)),
        int(address or 0),
        frozenset(_FENCED_SPACE.findall(line)),
    )

"""Whether PTX gives the ordering and scope that the IR asked for."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from checkgen.targets.atomics.bare import REMEMBERED_LINES, bare_lines
from checkgen.targets.atomics.flow import FlowGraph
from checkgen.targets.atomics.instructions import Instruction, recognise, recognise_statement

_SCOPES = ("cta", "cluster", "gpu", "sys")
_IR_SCOPES = {"block": "cta", "cluster": "cluster", "device": "gpu", "singlethread": ""}
_HEADER = re.compile(r"^\s*define .*?\)[^(){}]*\{")
_ASKS = re.compile("atomic|cmpxchg|fence")
_SYNCSCOPE = re.compile(r'syncscope\("([^"]*)"\)')
# What each ordering of the IR, or semantics of PTX, promises.
_PROMISES = {
    "acquire": {"acquire"},
    "release": {"release"},
    "acq_rel": {"acquire", "release"},
    "seq_cst": {"acquire", "release", "sc"},
    "sc": {"acquire", "release", "sc"},
}


class Asked(NamedTuple):
    family: str
    """`update`, `load`, `store` or `fence`."""
    ordering: str
    needs: frozenset[str]
    scope: int


class _Emitted(NamedTuple):
    node: int
    name: str
    family: str
    gives: frozenset[str]
    scope: int


def requests_of(ir: Sequence[str]) -> tuple[Asked, ...]:
    """What each atomic and fence of a function's IR asks for."""
    # `define void @f() { %r = atomicrmw ...` holds an instruction too.
    found = (recognise(_HEADER.sub("", line)) for line in ir if _ASKS.search(line))
    return tuple(_request(each) for each in found if each and _is_plain(each))


def weaker_than_asked(asked: Sequence[Asked], ptx: Sequence[str]) -> tuple[str, ...]:
    """How a function's PTX falls short of its requests, as sentences. Empty when it does not."""
    if not asked:
        return ()
    code = _Code(ptx)
    found: list[str] = []
    for family in dict.fromkeys(each.family for each in asked):
        requests = [each for each in asked if each.family == family]
        emitted = [each for each in code.emitted if each.family == family]
        # Fences also come from other operations, so they never pair up by position.
        paired = family != "fence" and len(requests) == len(emitted) and code.is_straight()
        for index, request in enumerate(requests):
            if request.scope < 0:
                continue  # One thread needs neither a scope nor a fence.
            candidates = [emitted[index]] if paired else emitted
            faults = [list(code.shortfalls(request, each)) for each in candidates]
            if family == "fence" and not emitted:
                faults = [
                    [f"ordering: a {request.ordering} fence was asked for, but there is none"]
                ]
            found.extend(sorted(faults, key=len)[0] if faults else ())
    return tuple(dict.fromkeys(found))


def _is_plain(instruction: Instruction) -> bool:
    return instruction.role != "libcall" and not instruction.name.startswith("llvm.")


@lru_cache(REMEMBERED_LINES)
def _request(instruction: Instruction) -> Asked:
    word = instruction.name.split()[0]
    family = word if word in ("load", "store", "fence") else "update"
    named = _SYNCSCOPE.search(instruction.qualifiers)
    scope = _IR_SCOPES.get(named[1], "sys") if named else "sys"
    orderings = _SYNCSCOPE.sub("", instruction.qualifiers).split()
    needs = frozenset().union(*(_PROMISES.get(each, ()) for each in orderings))
    # A load has nothing to release, and a store nothing to acquire.
    needs -= {"load": {"release"}, "store": {"acquire"}}.get(family, set())
    ordering = "/".join(dict.fromkeys(orderings))
    return Asked(family, ordering, needs, _SCOPES.index(scope) if scope else -1)


def _ordering_instruction(text: str) -> str:
    """The mnemonic, if the statement is atomic or a fence."""
    # Below sm_70, a volatile access is how PTX spells a relaxed one at system scope.
    if text.startswith(("ld.volatile.", "st.volatile.")):
        return text.partition(" ")[0]
    found = recognise_statement(text)
    return found.name if found and found.role != "libcall" and ".proxy" not in found.name else ""


def _emitted(node: int, name: str) -> _Emitted:
    word, *parts = name.replace("membar.gl", "membar.gpu").split(".")
    family = {"ld": "load", "st": "store", "fence": "fence", "membar": "fence"}.get(word, "update")
    # PTX's defaults: an `atom` is relaxed at GPU scope, a `fence` is acq_rel, a `membar` is sc.
    default = {"fence": "acq_rel", "membar": "sc"}.get(word, "")
    semantics = next((each for each in parts if each in _PROMISES), default)
    scope = next(
        (each for each in parts if each in _SCOPES), "sys" if "volatile" in parts else "gpu"
    )
    gives = frozenset(_PROMISES.get(semantics, ()))
    return _Emitted(node, name, family, gives, _SCOPES.index(scope))


class _Code:
    """A function's PTX."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._statements = bare_lines(lines)
        self.emitted = [
            _emitted(node, name)
            for node, (_, text, is_label) in enumerate(self._statements)
            if not is_label and (name := _ordering_instruction(text))
        ]
        self._by_node = {each.node: each for each in self.emitted}

    def is_straight(self) -> bool:
        """Whether the atomics run in the order of the text, which block layout may upset."""
        nodes = [each.node for each in self.emitted if each.family != "fence"]
        return all(
            any(each.node == later for each in self._neighbours(earlier, forward=True))
            for earlier, later in pairwise(nodes)
        )

    def shortfalls(self, request: Asked, emitted: _Emitted) -> Iterator[str]:
        if emitted.scope < request.scope:
            has, wanted = _SCOPES[emitted.scope], _SCOPES[request.scope]
            yield f"scope: .{wanted} was asked for, but {emitted.name} has .{has}"
        missing = set(request.needs - emitted.gives)
        if missing and request.family != "fence":
            missing -= self._fenced(emitted, request, forward=False) & {"release", "sc"}
            missing -= self._fenced(emitted, request, forward=True) & {"acquire"}
        if missing:
            lacks = " or ".join(sorted("fence.sc" if each == "sc" else each for each in missing))
            yield f"ordering: {request.ordering} was asked for, but {emitted.name} has no {lacks}"

    def _fenced(self, emitted: _Emitted, request: Asked, forward: bool) -> set[str]:
        """What the wide enough fences on one side of an instruction promise."""
        fences = [e for e in self.emitted if e.family == "fence" and e.scope >= request.scope]
        near = fences and set(fences).intersection(self._neighbours(emitted.node, forward))
        passed = (each for each in near if self._leads_away(each.node, emitted.node, forward))
        return {promise for each in passed for promise in each.gives}

    def _leads_away(self, fence: int, atomic: int, forward: bool) -> bool:
        """A fence at the top of a CAS loop follows only the attempts that fail."""
        edges = self._edges[forward]
        seen, pending = {atomic}, [fence]
        while pending:
            if (node := pending.pop()) not in seen:
                if not edges[node]:
                    return True
                seen.add(node)
                pending += edges[node]
        # In a loop without an exit, as in a persistent kernel, the fence is on the only way on.
        return all(edges)

    def _neighbours(self, start: int, forward: bool) -> Iterator[_Emitted]:
        """The fences and atomics that control reaches without passing another atomic."""
        edges = self._edges[forward]
        seen, pending = {start}, list(edges[start])
        while pending:
            if (node := pending.pop()) in seen:
                continue
            seen.add(node)
            if emitted := self._by_node.get(node):
                yield emitted
            if not emitted or emitted.family == "fence":
                pending += edges[node]

    @cached_property
    def _edges(self) -> dict[bool, list[list[int]]]:
        graph = FlowGraph(self._statements)
        return {True: graph.successors, False: graph.predecessors}

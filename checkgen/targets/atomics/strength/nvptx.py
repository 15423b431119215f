"""Whether PTX gives the ordering and scope that the IR asked for."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from checkgen.targets.atomics.bare import bare_lines
from checkgen.targets.atomics.flow import FlowGraph
from checkgen.targets.atomics.instructions import recognise_statement
from checkgen.targets.atomics.strength.requests import PROMISES, Asked

_SCOPES = ("cta", "cluster", "gpu", "sys")
_IR_SCOPES = {"block": "cta", "cluster": "cluster", "device": "gpu"}
_PROMISES = PROMISES | {"sc": PROMISES["seq_cst"]}


class _Emitted(NamedTuple):
    node: int
    name: str
    family: str
    gives: frozenset[str]
    scope: int


def nvptx_shortfalls(asked: Sequence[Asked], ptx: Sequence[str]) -> Iterator[str]:
    code = _Code(ptx)
    for family in dict.fromkeys(each.family for each in asked):
        requests = [each for each in asked if each.family == family]
        emitted = [each for each in code.emitted if each.family == family]
        # Fences also come from other operations, so they never pair up by position.
        paired = family != "fence" and len(requests) == len(emitted) and code.is_straight()
        for index, request in enumerate(requests):
            if request.syncscope == "singlethread":
                continue  # One thread needs neither a scope nor a fence.
            candidates = [emitted[index]] if paired else emitted
            faults = [list(code.shortfalls(request, each)) for each in candidates]
            if family == "fence" and not emitted:
                faults = [
                    [f"ordering: a {request.ordering} fence was asked for, but there is none"]
                ]
            yield from min(faults, key=len, default=[])


def _scope(request: Asked) -> int:
    return _SCOPES.index(_IR_SCOPES.get(request.syncscope, "sys"))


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
        if emitted.scope < _scope(request):
            has, wanted = _SCOPES[emitted.scope], _SCOPES[_scope(request)]
            asked = f".{wanted} was asked for"
            if request.syncscope and request.syncscope not in _IR_SCOPES:
                asked = f"NVPTX knows no scope {request.syncscope}, so only .sys is safe"
            yield f"scope: {asked}, but {emitted.name} has .{has}"
        missing = set(request.needs - emitted.gives)
        if missing and request.family != "fence":
            missing -= self._fenced(emitted, request, forward=False) & {"release", "sc"}
            missing -= self._fenced(emitted, request, forward=True) & {"acquire"}
        if missing:
            lacks = " or ".join(sorted("fence.sc" if each == "sc" else each for each in missing))
            yield f"ordering: {request.ordering} was asked for, but {emitted.name} has no {lacks}"

    def _fenced(self, emitted: _Emitted, request: Asked, forward: bool) -> set[str]:
        """What the wide enough fences on one side of an instruction promise."""
        fences = [e for e in self.emitted if e.family == "fence" and e.scope >= _scope(request)]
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

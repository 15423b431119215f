"""Whether PTX gives the ordering and scope that the IR asked for."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from checkgen.code.atomic import AtomicReader
from checkgen.code.control import Control
from checkgen.code.flow import FlowGraph
from checkgen.code.instruction import Instruction, read_listing
from checkgen.code.requests import PROMISES, Asked
from checkgen.code.shortfall import Shortfall
from checkgen.code.subtarget import Subtarget
from checkgen.code.targets.nvptx.target import NVPTX

_ATOMICS, _CONTROL = AtomicReader([NVPTX.atomics]), Control([NVPTX.branches])
_SCOPES = ("cta", "cluster", "gpu", "sys")
_IR_SCOPES = {"block": "cta", "cluster": "cluster", "device": "gpu"}
_PROMISES = PROMISES | {"sc": PROMISES["seq_cst"]}


class _Emitted(NamedTuple):
    node: int
    name: str
    family: str
    gives: frozenset[str]
    scope: int


def shortfalls(
    operations: Sequence[Asked], lines: Sequence[str], subtarget: Subtarget, head: str
) -> Iterator[Shortfall]:
    asked = [operation for operation in operations if operation.ordering]
    code = _Code(lines)
    for family in dict.fromkeys(wanted.family for wanted in asked):
        requests = [wanted for wanted in asked if wanted.family == family]
        emitted = [instruction for instruction in code.emitted if instruction.family == family]
        # Fences also come from other operations, so they never pair up by position.
        paired = family != "fence" and len(requests) == len(emitted) and code.is_straight()
        for index, request in enumerate(requests):
            if request.syncscope == "singlethread":
                continue  # One thread needs neither a scope nor a fence.
            candidates = [emitted[index]] if paired else emitted
            faults = [list(code.shortfalls(request, instruction)) for instruction in candidates]
            if family == "fence" and not emitted:
                faults = [[Shortfall("no-fence", ordering=request.ordering)]]
            yield from min(faults, key=len, default=[])


def _scope(request: Asked) -> int:
    return _SCOPES.index(_IR_SCOPES.get(request.syncscope, "sys"))


def _ordering_instruction(instruction: Instruction) -> str:
    """The mnemonic, if the statement is atomic or a fence."""
    # Below sm_70, a volatile access is how PTX spells a relaxed one at system scope.
    if instruction.code.startswith(("ld.volatile.", "st.volatile.")):
        return instruction.opcode
    found = _ATOMICS.in_code(instruction.code)
    return found.name if found and found.role != "libcall" and ".proxy" not in found.name else ""


def _emitted(node: int, name: str) -> _Emitted:
    word, *parts = name.replace("membar.gl", "membar.gpu").split(".")
    family = {"ld": "load", "st": "store", "fence": "fence", "membar": "fence"}.get(word, "update")
    # PTX's defaults: an `atom` is relaxed at GPU scope, a `fence` is acq_rel, a `membar` is sc.
    default = {"fence": "acq_rel", "membar": "sc"}.get(word, "")
    semantics = next((part for part in parts if part in _PROMISES), default)
    scope = next(
        (part for part in parts if part in _SCOPES), "sys" if "volatile" in parts else "gpu"
    )
    gives = frozenset(_PROMISES.get(semantics, ()))
    return _Emitted(node, name, family, gives, _SCOPES.index(scope))


class _Code:
    """A function's PTX."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._code = read_listing(lines).instructions
        self.emitted = [
            _emitted(node, name)
            for node, instruction in enumerate(self._code)
            if (name := _ordering_instruction(instruction))
        ]
        self._by_node = {instruction.node: instruction for instruction in self.emitted}

    def is_straight(self) -> bool:
        """Whether the atomics run in the order of the text, which block layout may upset."""
        nodes = [instruction.node for instruction in self.emitted if instruction.family != "fence"]
        return all(
            any(
                instruction.node == later for instruction in self._neighbours(earlier, forward=True)
            )
            for earlier, later in pairwise(nodes)
        )

    def shortfalls(self, request: Asked, emitted: _Emitted) -> Iterator[Shortfall]:
        if emitted.scope < _scope(request):
            has, wanted = _SCOPES[emitted.scope], _SCOPES[_scope(request)]
            narrow = Shortfall("narrow-scope", emitted.name, scope=wanted, actual_scope=has)
            if request.syncscope and request.syncscope not in _IR_SCOPES:
                narrow = narrow._replace(sort="unknown-scope", scope=request.syncscope)
            yield narrow
        missing = set(request.needs - emitted.gives)
        if missing and request.family != "fence":
            missing -= self._fenced(emitted, request, forward=False) & {"release", "sc"}
            missing -= self._fenced(emitted, request, forward=True) & {"acquire"}
        if missing:
            lacks = sorted("fence.sc" if part == "sc" else part for part in missing)
            yield Shortfall("semantics", emitted.name, request.ordering, missing=tuple(lacks))

    def _fenced(self, emitted: _Emitted, request: Asked, forward: bool) -> set[str]:
        """What the wide enough fences on one side of an instruction promise."""
        fences = [
            instruction
            for instruction in self.emitted
            if instruction.family == "fence" and instruction.scope >= _scope(request)
        ]
        near = fences and set(fences).intersection(self._neighbours(emitted.node, forward))
        passed = (fence for fence in near if self._leads_away(fence.node, emitted.node, forward))
        return {promise for fence in passed for promise in fence.gives}

    def _leads_away(self, fence: int, atomic: int, forward: bool) -> bool:
        """A fence at the top of a CAS loop follows only the attempts that fail."""
        edges = self._graph.edges(forward)
        onward = self._graph.reached([fence], atomic.__eq__, forward) - {atomic}
        # In a loop without an exit, as in a persistent kernel, the fence is on the only way on.
        return any(not edges[node] for node in onward) or all(edges)

    def _neighbours(self, start: int, forward: bool) -> list[_Emitted]:
        """The fences and atomics that control reaches without passing another atomic."""

        def stops(node: int) -> bool:
            return node == start or (
                node in self._by_node and self._by_node[node].family != "fence"
            )

        reached = self._graph.reached(self._graph.edges(forward)[start], stops, forward) - {start}
        return [self._by_node[node] for node in reached if node in self._by_node]

    @cached_property
    def _graph(self) -> FlowGraph:
        return _CONTROL.graph(self._code)

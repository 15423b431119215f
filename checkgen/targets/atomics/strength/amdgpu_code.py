"""A function's AMDGPU assembly, and what is still under way at each of its statements."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from checkgen.targets.atomics.bare import bare_lines
from checkgen.targets.atomics.flow import FlowGraph
from checkgen.targets.atomics.instructions import recognise_statement
from checkgen.targets.atomics.strength.amdgpu_rules import INVALIDATIONS, AmdgpuChip, Space, covers
from checkgen.targets.atomics.strength.requests import Family

_ACCESS = re.compile(r"[a-z]+_(?:(load|read)|store|write)")
_SPACES: dict[str, Space] = {"flat": "generic", "ds": "local"}
_STACK_FRAME = re.compile(r", s3[23]\b")
_VECTOR_MEMORY = ("global_", "flat_", "buffer_", "tbuffer_", "scratch_", "image_")
_RETURNS = {"glc", "sc0", "th:TH_ATOMIC_RETURN", "th:TH_ATOMIC_NT_RETURN"}
_CALL = re.compile(r"s_swap_?pc")
_PLAIN_SPELLINGS = {"buffer_wbinvl1": "buffer_wbinvl1_vol"}


class Access(NamedTuple):
    node: int
    family: Family
    space: Space
    name: str
    operands: frozenset[str]
    counter: str
    """The one that tells when it is complete in global memory."""


class AmdgpuCode:
    """Each question is answered for all statements at once, by one walk over the graph."""

    def __init__(
        self, lines: Sequence[str], chip: AmdgpuChip, is_kernel: bool, has_buffers: bool
    ) -> None:
        """Unless the IR `has_buffers`, a buffer access is the stack's or an intrinsic's."""
        self._statements = statements = bare_lines(lines)
        self._chip, self._is_kernel, self._has_buffers = chip, is_kernel, has_buffers
        self._texts = ["" if each.is_label else each.text for each in statements]
        self.nodes = range(len(statements))
        self.accesses = [each for each in map(self._access, self.nodes) if each]
        self.unwaited_before = cache(self._unwaited_before)
        self.unwaited_after = cache(self._unwaited_after)
        self.unwritten_before = cache(self._unwritten_before)
        self.uninvalidated_from = cache(self._uninvalidated_from)

    def after(self, node: int) -> list[int]:
        return self._graph.successors[node]

    def named(self, instructions: Iterable[str]) -> set[int]:
        """The statements that are one of these, at any scope."""
        wanted = {each.partition(" ")[0] for each in instructions}
        return {node for node in self.nodes if self._name(node) in wanted}

    def between(self, earlier: Iterable[int], later: Iterable[int]) -> set[int]:
        """The statements that can follow all of `earlier`, and lead to all of `later`."""
        found = set(self.nodes)
        for node in earlier:
            found &= self._forward(self.after(node), lambda _: False)
        for node in later:
            found &= self._backward([node], lambda _: False)
        return found

    @cached_property
    def _graph(self) -> FlowGraph:
        return FlowGraph(self._statements)

    @cached_property
    def _ends(self) -> set[int]:
        return {node for node in self.nodes if not self.after(node)}

    def _unwaited_before(self, counter: str) -> set[int]:
        """Where an operation that `counter` counts may be under way."""
        counted = [node for node in self.nodes if counter in self._counters(node)]
        starts = [each for node in counted for each in self.after(node)]
        # Nothing is under way when a kernel starts; a caller may have left anything.
        starts += [] if self._is_kernel else [0]
        return self._forward(starts, lambda node: self._drains(node, counter))

    def _unwritten_before(self, write_back: str) -> set[int]:
        writes = (e for e in self.accesses if e.family != "load" and e.space != "local")
        starts = [0, *(node for each in writes for node in self.after(each.node))]
        return self._forward(starts, lambda node: self._is(node, write_back))

    def _unwaited_after(self, counter: str) -> set[int]:
        """From where memory may be used, or a cache invalidated, before a wait for `counter`."""
        users = {each.node for each in self.accesses} | self.named(INVALIDATIONS)
        return self._backward(
            users | self._ends, lambda node: counter in _drained_by(self._texts[node])
        )

    def _uninvalidated_from(self, invalidation: str, later: tuple[str, ...]) -> set[int]:
        """From where a stale value may be read, or one of the `later` invalidations be reached."""
        reads = {e.node for e in self.accesses if e.family != "store" and e.space != "local"}
        too_late = reads | self._ends | self.named(later)
        return self._backward(too_late, lambda node: self._is(node, invalidation))

    def _drains(self, node: int, counter: str) -> bool:
        """A callee waits for everything before it returns, except for a counter of stores alone."""
        if _CALL.match(self._texts[node]):
            return counter not in self._counters(node)
        return counter in _drained_by(self._texts[node])

    def _forward(self, starts: Iterable[int], settles: Callable[[int], bool]) -> set[int]:
        found: set[int] = set()
        pending = [node for node in starts if node in self.nodes]
        while pending:
            if (node := pending.pop()) not in found:
                found.add(node)
                pending += [] if settles(node) else self._graph.successors[node]
        return found

    def _backward(self, starts: Iterable[int], settles: Callable[[int], bool]) -> set[int]:
        found: set[int] = set()
        pending = list(starts)
        while pending:
            if (node := pending.pop()) not in found and not settles(node):
                found.add(node)
                pending += self._graph.predecessors[node]
        return found

    def _name(self, node: int) -> str:
        name = self._texts[node].partition(" ")[0]
        return _PLAIN_SPELLINGS.get(name, name)

    def _is(self, node: int, instruction: str) -> bool:
        name, _, bits = instruction.partition(" ")
        return self._name(node) == name and covers(self._texts[node].split(), bits)

    def _access(self, node: int) -> Access | None:
        text = self._texts[node]
        if not text.startswith(("global_", "flat_", "buffer_", "ds_")):
            return None
        name, operands = self._name(node), frozenset(text.split())
        is_buffer = name.startswith("buffer_")
        if "gds" in operands or (
            is_buffer and (not self._has_buffers or _STACK_FRAME.search(text))
        ):
            return None
        atomic, plain = recognise_statement(text), _ACCESS.match(text)
        family: Family
        if atomic and atomic.role in ("cas", "rmw"):
            family = "update"
        elif plain:
            family = "load" if plain[1] else "store"
        else:
            return None
        counter = self._chip.generation.counters[_vector_sort(text)]
        space = _SPACES.get(name.partition("_")[0], "global")
        return Access(node, family, space, name, operands, counter)

    def _counters(self, node: int) -> set[str]:
        text, counters = self._texts[node], self._chip.generation.counters
        sorts = []
        if text.startswith(_VECTOR_MEMORY) and self._name(node) not in INVALIDATIONS:
            sort = _vector_sort(text)
            sorts.append(sort if sort in counters else "load")
        if text.startswith(("ds_", "flat_")):
            sorts.append("lds")
        if text.startswith(("s_load", "s_buffer_load")):
            sorts.append("scalar")
        if _CALL.match(text) and counters["store"] != counters["load"]:
            sorts.append("store")
        return {counters[sort] for sort in sorts if sort in counters}


def _vector_sort(text: str) -> str:
    name, *operands = text.split()
    if "_atomic" in name:
        return "store" if _RETURNS.isdisjoint(operands) else "load"
    if "_store" in name or "_wb" in name:
        return "store"
    if name.startswith(("image_sample", "image_gather", "image_msaa")):
        return "sample"
    return "bvh" if name.startswith("image_bvh") else "load"


def _drained_by(text: str) -> list[str]:
    """The counters that a statement waits to be zero."""
    if not text.startswith("s_wait"):
        return []
    if number := re.fullmatch(r"(\S+) (?:null, )?(?:0x([\da-f]+)|0)", text):
        value = int(number[2] or "0", 16)
        if number[1] == "s_waitcnt":
            return [] if value else ["vmcnt", "lgkmcnt"]
        counters = re.findall(r"_(?!wait)([a-z]+cnt)", number[1])
        # Of two counters, the first has the high byte.
        counts = divmod(value, 256) if counters[1:] else [value]
        return [each for each, count in zip(counters, counts, strict=False) if not count]
    return re.findall(r"(\w+cnt)\(0\)", text)

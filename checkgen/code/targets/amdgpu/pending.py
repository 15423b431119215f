"""A function's AMDGPU assembly, and what is still under way at each of its instructions."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from itertools import filterfalse
from typing import NamedTuple

from checkgen.code.atomic import AtomicReader
from checkgen.code.control import Control
from checkgen.code.flow import FlowGraph
from checkgen.code.instruction import read_listing
from checkgen.code.requests import Family
from checkgen.code.targets.amdgpu.memory_model import INVALIDATIONS, Processor, Space, covers
from checkgen.code.targets.amdgpu.target import AMDGPU
from checkgen.code.targets.amdgpu.waits import MEMORY, access_of, counts_of, queues_of

_ACCESS = re.compile(r"[a-z]+_(?:(load|read)|store|write)")
_SPACES: dict[str, Space] = {"flat": "generic", "ds": "local"}
_STACK_FRAME = re.compile(r", s3[23]\b")
_ATOMICS, _CONTROL = AtomicReader([AMDGPU.atomics]), Control([AMDGPU.branches])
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
    """Each question is answered for all instructions at once, by one walk over the graph."""

    def __init__(
        self, lines: Sequence[str], processor: Processor, is_kernel: bool, has_buffers: bool
    ) -> None:
        """Unless the IR `has_buffers`, a buffer access is the stack's or an intrinsic's."""
        self._code = read_listing(lines).instructions
        self._processor, self._is_kernel, self._has_buffers = processor, is_kernel, has_buffers
        self.nodes = range(len(self._code))
        self.accesses = list(filter(None, map(self._access, self.nodes)))
        self.unwaited_before = cache(self._unwaited_before)
        self.unwaited_after = cache(self._unwaited_after)
        self.unwritten_before = cache(self._unwritten_before)
        self.uninvalidated_from = cache(self._uninvalidated_from)

    def after(self, node: int) -> list[int]:
        return self._graph.successors[node]

    def named(self, instructions: Iterable[str]) -> set[int]:
        """The instructions that are one of these, at any scope."""
        wanted = {text.partition(" ")[0] for text in instructions}
        return {node for node in self.nodes if self._name(node) in wanted}

    def between(self, earlier: Iterable[int], later: Iterable[int]) -> set[int]:
        """The instructions that can follow all of `earlier`, and lead to all of `later`."""
        found = set(self.nodes)
        for node in earlier:
            found &= self._graph.reached(self.after(node))
        for node in later:
            found &= self._graph.reached([node], forward=False)
        return found

    @cached_property
    def _graph(self) -> FlowGraph:
        return _CONTROL.graph(self._code)

    @cached_property
    def _ends(self) -> set[int]:
        return {node for node in self.nodes if not self.after(node)}

    def _unwaited_before(self, counter: str) -> set[int]:
        """Where an operation that `counter` counts may be under way."""
        counted = [node for node in self.nodes if counter in self._counters(node)]
        starts = [following for node in counted for following in self.after(node)]
        # Nothing is under way when a kernel starts; a caller may have left anything.
        starts += [] if self._is_kernel else [0]
        return self._forward(starts, lambda node: self._drains(node, counter))

    def _unwritten_before(self, write_back: str) -> set[int]:
        writes = (use for use in self.accesses if use.family != "load" and use.space != "local")
        starts = [0, *(node for write in writes for node in self.after(write.node))]
        return self._forward(starts, lambda node: self._is(node, write_back))

    def _unwaited_after(self, counter: str) -> set[int]:
        """From where memory may be used, or a cache invalidated, before a wait for `counter`."""
        users = {use.node for use in self.accesses} | self.named(INVALIDATIONS)
        return self._backward(users | self._ends, lambda node: self._waits_for(node, counter))

    def _uninvalidated_from(self, invalidation: str, later: tuple[str, ...]) -> set[int]:
        """From where a stale value may be read, or one of the `later` invalidations be reached."""
        reads = {
            use.node for use in self.accesses if use.family != "store" and use.space != "local"
        }
        too_late = reads | self._ends | self.named(later)
        return self._backward(too_late, lambda node: self._is(node, invalidation))

    def _drains(self, node: int, counter: str) -> bool:
        """A callee waits for everything before it returns, except for a counter of stores alone."""
        if node in self._calls:
            return counter not in self._counters(node)
        return self._waits_for(node, counter)

    def _waits_for(self, node: int, counter: str) -> bool:
        return counts_of(self._code[node].code).get(counter) == 0

    @cached_property
    def _calls(self) -> set[int]:
        return {node for node in self.nodes if _CONTROL.is_call(self._code[node])}

    def _forward(self, starts: Iterable[int], settles: Callable[[int], bool]) -> set[int]:
        return self._graph.reached((node for node in starts if node in self.nodes), settles)

    def _backward(self, starts: Iterable[int], settles: Callable[[int], bool]) -> set[int]:
        return set(filterfalse(settles, self._graph.reached(starts, settles, forward=False)))

    def _name(self, node: int) -> str:
        name = self._code[node].opcode
        return _PLAIN_SPELLINGS.get(name, name)

    def _is(self, node: int, instruction: str) -> bool:
        name, _, bits = instruction.partition(" ")
        return self._name(node) == name and covers(self._code[node].code.split(), bits)

    def _access(self, node: int) -> Access | None:
        text = self._code[node].code
        if not text.startswith(("global_", "flat_", "buffer_", "ds_")):
            return None
        name, operands = self._name(node), frozenset(text.split())
        is_buffer = name.startswith("buffer_")
        if "gds" in operands or (
            is_buffer and (not self._has_buffers or _STACK_FRAME.search(text))
        ):
            return None
        atomic, plain = _ATOMICS.in_code(text), _ACCESS.match(text)
        family: Family
        if atomic and atomic.role in ("cas", "rmw"):
            family = "update"
        elif plain:
            family = "load" if plain[1] else "store"
        else:
            return None
        counter = self._processor.generation.counters[
            "load" if access_of(name, text)[1] else "store"
        ]
        space = _SPACES.get(name.partition("_")[0], "global")
        return Access(node, family, space, name, operands, counter)

    def _counters(self, node: int) -> set[str]:
        instruction, generation = self._code[node], self._processor.generation
        counters = generation.counters
        if node in self._calls:
            return {counters["store"]} - {counters["load"]}
        if self._name(node) in INVALIDATIONS or not MEMORY.match(instruction.opcode):
            return set()
        _, has_result = access_of(instruction.opcode, instruction.code)
        queues = queues_of(instruction.opcode, has_result, generation.number, False)
        sorts = (queue.name.removeprefix("flat ") for queue in queues)
        return {counters[sort] for sort in sorts if sort in counters}

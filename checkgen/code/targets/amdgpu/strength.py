"""Whether AMDGPU assembly has the code sequences of its memory model."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from checkgen.code.requests import Asked, Family
from checkgen.code.shortfall import Shortfall
from checkgen.code.subtarget import Subtarget
from checkgen.code.targets.amdgpu.memory_model import (
    CodeSequence,
    Processor,
    Space,
    covers,
    processor_of,
    scope_of,
    sequence_for,
)
from checkgen.code.targets.amdgpu.pending import Access, AmdgpuCode

# Region, constant and private memory are outside the model.
_SPACES: dict[int, Space] = {0: "generic", 1: "global", 3: "local", 7: "global", 9: "global"}
_ENTRY_POINT = re.compile(r"\b(?:amdgpu_(?:kernel|[cpvghel]s)|spir_kernel)\b")
_BUFFERS = (7, 9)
_FAMILIES: tuple[Family, ...] = ("load", "store", "update")


def shortfalls(
    operations: Sequence[Asked], lines: Sequence[str], subtarget: Subtarget, head: str
) -> Iterator[Shortfall]:
    """`operations` are those of the IR, the plain loads and stores included."""
    if not (processor := processor_of(subtarget)):
        return
    is_kernel = bool(_ENTRY_POINT.search(head))
    shared = [operation for operation in operations if operation.address_space in _SPACES]
    has_buffers = any(operation.address_space in _BUFFERS for operation in shared)
    checker = _Checker(shared, AmdgpuCode(lines, processor, is_kernel, has_buffers), processor)
    for index, asked in enumerate(shared):
        if asked.family == "fence":
            yield from checker.of_fence(index)
        elif asked.ordering:
            yield from checker.of_atomic(index)


class _Checker:
    def __init__(self, asked: Sequence[Asked], code: AmdgpuCode, processor: Processor) -> None:
        self._asked, self._code, self._processor = asked, code, processor
        self._indices = {
            f: [n for n, operation in enumerate(asked) if operation.family == f] for f in _FAMILIES
        }
        self._accesses = {
            f: [access for access in code.accesses if access.family == f] for f in _FAMILIES
        }
        self._partners = {
            n: access for family in _FAMILIES for n, access in self._paired(family).items()
        }
        self._faults = cache(self._faults_of_each)
        self._claims: dict[int, int] = {}

    def of_atomic(self, index: int) -> list[Shortfall]:
        asked = self._asked[index]
        if partner := self._partners.get(index):
            return list(self._at_access(asked, partner))
        faults = self._faults(asked._replace(block=0))
        # A lone atomicrmw may become several: one for each address space, or for each lane.
        if asked.family == "update" and len(self._indices["update"]) == 1:
            return [fault for lacks in faults.values() for fault in lacks]
        if self._claim(index, set()):
            return []
        # Where none is left, the compiler has merged the instructions of two branches.
        unclaimed = [lacks for node, lacks in faults.items() if node not in self._claims]
        return min(unclaimed or faults.values(), key=len, default=[])

    def of_fence(self, index: int) -> list[Shortfall]:
        """A fence leaves no instruction, so it is taken to stand where it lacks the least."""
        asked = self._asked[index]
        sequence = sequence_for(asked, "generic", self._processor)
        places = self._places(index) or set(self._code.nodes)
        places = places & self._code.named(sequence.invalidate[:1]) or places
        lack = Shortfall("at-fence", ordering=asked.ordering, scope=_scope(asked))
        faults = (
            [
                *self._lacks_before(lack, sequence, node),
                *self._lacks_invalidations(lack, sequence, [node]),
            ]
            # Of two places that lack as much, the one past a write-back names the real fault.
            for node in sorted(places, reverse=True)
        )
        return min(faults, key=len, default=[])

    def _paired(self, family: Family) -> dict[int, Access]:
        """Each operation's instruction, if they are as many and block layout cannot upset them."""
        indices, accesses = self._indices[family], self._accesses[family]
        if len(indices) != len(accesses) or len({self._asked[n].block for n in indices}) > 1:
            return {}
        pairs = dict(zip(indices, accesses, strict=True))
        return pairs if all(_fits(self._asked[n], access) for n, access in pairs.items()) else {}

    def _faults_of_each(self, asked: Asked) -> dict[int, list[Shortfall]]:
        """What each instruction that might be this atomic's would lack, by its statement."""
        fitting = (access for access in self._accesses[asked.family] if _fits(asked, access))
        return {access.node: list(self._at_access(asked, access)) for access in fitting}

    def _claim(self, index: int, tried: set[int]) -> bool:
        """Give an atomic a strong enough instruction of its own, if need be by moving another."""
        faults = self._faults(self._asked[index]._replace(block=0))
        strong = [node for node, lacking in faults.items() if not lacking and node not in tried]
        tried.update(strong)
        for node in sorted(strong, key=self._claims.__contains__):
            if node not in self._claims or self._claim(self._claims[node], tried):
                self._claims[node] = index
                return True
        return False

    def _places(self, fence: int) -> set[int]:
        """The statements between the accesses that its block has before a fence and after it."""
        sides: dict[bool, list[int]] = {True: [], False: []}
        for family, indices in self._indices.items():
            if any(self._asked[n].block != self._asked[fence].block for n in indices):
                continue
            if indices and indices[0] in self._partners:
                for index in indices:
                    sides[index < fence].append(self._partners[index].node)
            # The compiler adds loads of its own, for arguments and for CAS loops.
            elif family != "load" and len({index < fence for index in indices}) == 1:
                sides[indices[0] < fence] += (access.node for access in self._accesses[family])
        return self._code.between(sides[True], sides[False])

    def _at_access(self, asked: Asked, access: Access) -> Iterator[Shortfall]:
        # The compiler may have found out where a generic pointer points.
        space = _SPACES[asked.address_space] if asked.address_space else access.space
        sequence = sequence_for(asked, space, self._processor)
        if not covers(access.operands, sequence.bits):
            yield Shortfall(
                "scope-bits", access.name, scope=_scope(asked), missing=(sequence.bits,)
            )
        if not asked.needs:
            return
        before = Shortfall("before", access.name, asked.ordering, _scope(asked))
        yield from self._lacks_before(before, sequence, access.node)
        after, following = before._replace(sort="after"), self._code.after(access.node)
        counters = {"memory": access.counter, "ds": self._processor.generation.counters["ds"]}
        for counter in (counters[sort] for sort in sequence.waits_after):
            if not self._code.unwaited_after(counter).isdisjoint(following):
                yield after._replace(counter=counter)
        yield from self._lacks_invalidations(after, sequence, following)

    def _lacks_before(
        self, lack: Shortfall, sequence: CodeSequence, node: int
    ) -> Iterator[Shortfall]:
        write_back, counters = sequence.write_back, self._processor.generation.counters
        if write_back and node in self._code.unwritten_before(write_back):
            yield lack._replace(missing=(write_back,))
            write_back = ""
        for counter in dict.fromkeys(filter(None, map(counters.get, sequence.waits_before))):
            if node in self._code.unwaited_before(counter):
                covers_it = write_back and counter == counters["store"]
                yield lack._replace(counter=counter, missing=(write_back,) if covers_it else ())

    def _lacks_invalidations(
        self, lack: Shortfall, sequence: CodeSequence, nodes: Sequence[int]
    ) -> Iterator[Shortfall]:
        for count, missing in enumerate(sequence.invalidate, 1):
            later = sequence.invalidate[count:]
            if not self._code.uninvalidated_from(missing, later).isdisjoint(nodes):
                yield lack._replace(missing=(missing,))


def _fits(asked: Asked, access: Access) -> bool:
    return not asked.address_space or (asked.address_space == 3) == (access.space == "local")


def _scope(asked: Asked) -> str:
    return scope_of(asked) + ("-one-as" if asked.syncscope.endswith("one-as") else "")

"""Whether AMDGPU assembly has the code sequences of its memory model."""

from collections.abc import Iterator, Sequence
from functools import cache

from checkgen.targets.atomics.strength.amdgpu_code import Access, AmdgpuCode
from checkgen.targets.atomics.strength.amdgpu_rules import (
    AmdgpuChip,
    CodeSequence,
    Space,
    covers,
    scope_of,
    sequence_for,
)
from checkgen.targets.atomics.strength.requests import Asked, Family

# Region, constant and private memory are outside the model.
_SPACES: dict[int, Space] = {0: "generic", 1: "global", 3: "local", 7: "global", 9: "global"}
_BUFFERS = (7, 9)
_FAMILIES: tuple[Family, ...] = ("load", "store", "update")


def amdgpu_shortfalls(
    operations: Sequence[Asked], lines: Sequence[str], chip: AmdgpuChip, is_kernel: bool
) -> Iterator[str]:
    """`operations` are those of the IR, the plain loads and stores included."""
    shared = [each for each in operations if each.address_space in _SPACES]
    has_buffers = any(each.address_space in _BUFFERS for each in shared)
    checker = _Checker(shared, AmdgpuCode(lines, chip, is_kernel, has_buffers), chip)
    for index, asked in enumerate(shared):
        if asked.family == "fence":
            yield from checker.of_fence(index)
        elif asked.ordering:
            yield from checker.of_atomic(index)


class _Checker:
    def __init__(self, asked: Sequence[Asked], code: AmdgpuCode, chip: AmdgpuChip) -> None:
        self._asked, self._code, self._chip = asked, code, chip
        self._indices = {f: [n for n, e in enumerate(asked) if e.family == f] for f in _FAMILIES}
        self._accesses = {f: [e for e in code.accesses if e.family == f] for f in _FAMILIES}
        self._partners = {n: e for family in _FAMILIES for n, e in self._paired(family).items()}
        self._faults = cache(self._faults_of_each)
        self._claims: dict[int, int] = {}

    def of_atomic(self, index: int) -> list[str]:
        asked = self._asked[index]
        if partner := self._partners.get(index):
            return list(self._at_access(asked, partner))
        faults = self._faults(asked._replace(block=0))
        # A lone atomicrmw may become several: one for each address space, or for each lane.
        if asked.family == "update" and len(self._indices["update"]) == 1:
            return [fault for each in faults.values() for fault in each]
        if self._claim(index, set()):
            return []
        # Where none is left, the compiler has merged the instructions of two branches.
        unclaimed = [each for node, each in faults.items() if node not in self._claims]
        return min(unclaimed or faults.values(), key=len, default=[])

    def of_fence(self, index: int) -> list[str]:
        """A fence leaves no instruction, so it is taken to stand where it lacks the least."""
        asked = self._asked[index]
        sequence = sequence_for(asked, "generic", self._chip)
        places = self._places(index) or set(self._code.nodes)
        places = places & self._code.named(sequence.invalidate[:1]) or places
        faults = (
            [*self._lacks_before(sequence, node), *self._lacks_invalidations(sequence, [node])]
            # Of two places that lack as much, the one past a write-back names the real fault.
            for node in sorted(places, reverse=True)
        )
        article = "an" if asked.ordering.startswith("a") else "a"
        wanted = f"{article} {asked.ordering} fence at {_scope(asked)} scope was asked for"
        lacking = min(faults, key=len, default=[])
        return [f"ordering: {wanted}, but it has no {each}" for each in lacking]

    def _paired(self, family: Family) -> dict[int, Access]:
        """Each operation's instruction, if they are as many and block layout cannot upset them."""
        indices, accesses = self._indices[family], self._accesses[family]
        if len(indices) != len(accesses) or len({self._asked[n].block for n in indices}) > 1:
            return {}
        pairs = dict(zip(indices, accesses, strict=True))
        return pairs if all(_fits(self._asked[n], each) for n, each in pairs.items()) else {}

    def _faults_of_each(self, asked: Asked) -> dict[int, list[str]]:
        """What each instruction that might be this atomic's would lack, by its statement."""
        fitting = (each for each in self._accesses[asked.family] if _fits(asked, each))
        return {each.node: list(self._at_access(asked, each)) for each in fitting}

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
                sides[indices[0] < fence] += (each.node for each in self._accesses[family])
        return self._code.between(sides[True], sides[False])

    def _at_access(self, asked: Asked, access: Access) -> Iterator[str]:
        # The compiler may have found out where a generic pointer points.
        space = _SPACES[asked.address_space] if asked.address_space else access.space
        sequence = sequence_for(asked, space, self._chip)
        if not covers(access.operands, sequence.bits):
            yield f"scope: {_scope(asked)} was asked for, but {access.name} lacks {sequence.bits}"
        if not asked.needs:
            return
        wanted = f"ordering: {asked.ordering} at {_scope(asked)} scope was asked for"
        for each in self._lacks_before(sequence, access.node):
            yield f"{wanted}, but {access.name} follows no {each}"
        following = self._code.after(access.node)
        counters = {"memory": access.counter, "lds": self._chip.generation.counters["lds"]}
        for counter in (counters[each] for each in sequence.waits_after):
            if not self._code.unwaited_after(counter).isdisjoint(following):
                yield f"{wanted}, but {access.name} is followed by no wait for {counter}"
        for each in self._lacks_invalidations(sequence, following):
            yield f"{wanted}, but {access.name} is followed by no {each}"

    def _lacks_before(self, sequence: CodeSequence, node: int) -> Iterator[str]:
        write_back, counters = sequence.write_back, self._chip.generation.counters
        if write_back and node in self._code.unwritten_before(write_back):
            yield write_back
            write_back = ""
        for counter in dict.fromkeys(filter(None, map(counters.get, sequence.waits_before))):
            if node in self._code.unwaited_before(counter):
                covers_it = write_back and counter == counters["store"]
                yield f"wait for {counter}" + f" after {write_back}" * bool(covers_it)

    def _lacks_invalidations(self, sequence: CodeSequence, nodes: Sequence[int]) -> Iterator[str]:
        for count, each in enumerate(sequence.invalidate, 1):
            later = sequence.invalidate[count:]
            if not self._code.uninvalidated_from(each, later).isdisjoint(nodes):
                yield each


def _fits(asked: Asked, access: Access) -> bool:
    return not asked.address_space or (asked.address_space == 3) == (access.space == "local")


def _scope(asked: Asked) -> str:
    return scope_of(asked) + "-one-as" * asked.syncscope.endswith("one-as")

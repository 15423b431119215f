"""Choose the prefixes to add or drop."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from heapq import heappop, heappush
from itertools import combinations, islice
from typing import NamedTuple

from checkgen.prefixes.names import PrefixNamer, mentioned, traits
from checkgen.prefixes.rewrite import is_spelled_out, rewritten
from checkgen.repair.generated.merge import Outputs, choose_prefixes
from checkgen.repair.generated.model import Job
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile

RunSet = frozenset[int]
"""Some of a file's runs, by index."""

_LARGEST_SEARCH = 5000


class _Cost(NamedTuple):
    bare: RunSet
    """The runs of a group that get no block."""
    lines: int


class _Layout:
    """Which runs read which prefix, and what that costs, apart from any text."""

    def __init__(
        self, table: Outputs, names: Iterable[tuple[str, str]], widest_first: bool
    ) -> None:
        self.readers = {prefix: frozenset(runs) for prefix, runs in table.runs_of.items()}
        self.lists = [list(run.prefixes) for run in table.runs]
        self._widest_first = widest_first
        self.sizes: Counter[RunSet] = Counter()
        """For each group of runs that agree on some functions, the lines of one block for each."""
        for name, part in names:
            for group in table.groups(name, part):
                self.sizes[frozenset(group)] += table.versions[group[0]][name].body.count("\n") + 3
        self._groups_of: defaultdict[int, list[RunSet]] = defaultdict(list)
        for runs in self.sizes:
            for index in runs:
                self._groups_of[index].append(runs)

    def served_by(self, readers: RunSet) -> list[RunSet]:
        """The groups in which a prefix with these readers can have a block."""
        return [group for group in self._groups_of[min(readers)] if readers <= group]

    def cost(self, group: RunSet, added: Sequence[RunSet]) -> _Cost:
        """`added` are the readers of the new prefixes that serve this group."""
        own = {prefix for index in group for prefix in self.lists[index]}
        usable = {prefix: self.readers[prefix] for prefix in own if self.readers[prefix] <= group}
        new = {str(number): each for number, each in enumerate(added)}
        lists = self.arranged(sorted(group), new)
        readers = defaultdict(list, {prefix: [*runs] for prefix, runs in (usable | new).items()})
        chosen = choose_prefixes(lists, readers.__getitem__)
        bare = group.difference(*map(readers.__getitem__, chosen))
        return _Cost(bare, len(chosen) * self.sizes[group])

    def by_group(self, added: Sequence[RunSet]) -> dict[RunSet, list[RunSet]]:
        serving: dict[RunSet, list[RunSet]] = {group: [] for group in self.sizes}
        for readers in added:
            for group in self.served_by(readers):
                serving[group].append(readers)
        return serving

    def unchecked(self, added: Sequence[RunSet]) -> Iterable[RunSet]:
        """The sets of runs that agree on some function, but do not check it."""
        costs = (self.cost(*each) for each in self.by_group(added).items())
        return (each.bare for each in costs if each.bare)

    def arranged(self, runs: Iterable[int], new: dict[str, RunSet]) -> dict[int, list[str]]:
        """The prefixes of some runs, with the `new` ones."""
        lists = {index: list(self.lists[index]) for index in runs}
        for prefix in sorted(new, key=lambda each: -len(new[each])):
            for index in new[prefix]:
                lists[index].append(prefix)
        for each in lists.values() if self._widest_first else ():
            each.sort(key=lambda prefix: -len(new.get(prefix) or self.readers[prefix]))
        return lists


def repair_prefixes(job: Job, checked: Iterable[tuple[str, str]], merge: bool) -> list[Edit]:
    """Add prefixes so that every run checks the functions `checked`.

    With `merge`, runs also get shared prefixes wherever that saves lines.
    """
    layout = _Layout(Outputs(job, job.test), checked, widest_first=merge)
    added = _cover_unchecked(layout)
    if merge:
        added += _share(layout, added)
    taken = {*layout.readers, *(mentioned(job.test) if added else ())}
    namer = PrefixNamer([traits(run.command) for run in job.runs], taken)
    lists = layout.arranged(range(len(job.runs)), {namer.name(group): group for group in added})
    changed = {
        run.command: [*new, *(p for p in run.command.prefixes if p not in new)]
        for run, new in zip(job.runs, lists.values(), strict=True)
        if tuple(new) != run.prefixes
    }
    return rewritten(job.test, changed)


def drop_unused_prefixes(job: Job, regenerated: TestFile) -> list[Edit]:
    """Drop the prefixes that have no checks in the `regenerated` test."""
    found = regenerated.directives(job.prefixes)
    unused = job.prefixes - {each.prefix for each in found if not each.is_stub}
    changed = {}
    for run in job.runs:
        kept = [prefix for prefix in run.command.prefixes if prefix not in unused]
        if kept and len(kept) < len(run.command.prefixes) and is_spelled_out(run.command):
            changed[run.command] = kept
    gone = unused.difference(*(run.prefixes for run in job.runs if run.command not in changed))
    stale = [Edit(each.line, 1, (), reason="unused prefix") for each in job.test.directives(gone)]
    return rewritten(job.test, changed) + stale


def _cover_unchecked(layout: _Layout) -> list[RunSet]:
    """As few new prefixes as can be found that leave no function unchecked."""
    unchecked = sorted(set(layout.unchecked([])), key=sorted)
    # One prefix for each set of runs that no unchecked set tells apart always suffices.
    sets_of: defaultdict[int, list[int]] = defaultdict(list)
    for number, runs in enumerate(unchecked):
        for index in runs:
            sets_of[index].append(number)
    by_sets: defaultdict[tuple[int, ...], set[int]] = defaultdict(set)
    for index in sorted(sets_of):
        by_sets[tuple(sets_of[index])].add(index)
    best = [frozenset(each) for each in by_sets.values()]
    overlaps = (a & b for a, b in islice(combinations(unchecked, 2), _LARGEST_SEARCH))
    candidates = filter(None, {*unchecked, *best, *overlaps, *layout.sizes})
    ordered = sorted(candidates, key=lambda group: (-len(group), sorted(group)))
    attempts = (added for size in range(1, len(best)) for added in combinations(ordered, size))
    effort = 1 + sum(map(len, layout.sizes)) // 20
    tried = islice(attempts, _LARGEST_SEARCH // effort)
    closing = (added for added in tried if not any(layout.unchecked(added)))
    return list(next(closing, best))


def _share(layout: _Layout, added: Sequence[RunSet]) -> list[RunSet]:
    """Add the prefix that saves most lines, again and again."""
    serving = layout.by_group(added)
    costs = {group: layout.cost(group, each) for group, each in serving.items()}

    def costs_with(readers: RunSet) -> dict[RunSet, _Cost]:
        return {g: layout.cost(g, [*serving[g], readers]) for g in layout.served_by(readers)}

    def saving(new: dict[RunSet, _Cost]) -> int:
        opens_hole = any(cost.bare - costs[group].bare for group, cost in new.items())
        return 0 if opens_hole else sum(costs[g].lines - cost.lines for g, cost in new.items())

    groups = {group for group in layout.sizes if len(group) > 1} - {*layout.readers.values()}
    # A saving only shrinks as others are made, so just the best candidate is measured again.
    queue = sorted((-saving(costs_with(each)), sorted(each)) for each in groups)
    shared = []
    while queue:
        candidate = frozenset(heappop(queue)[1])
        new = costs_with(candidate)
        entry = -saving(new), sorted(candidate)
        if entry[0] < 0 and queue and queue[0] < entry:
            heappush(queue, entry)
        elif entry[0] < 0:
            shared.append(candidate)
            costs |= new
            for group in new:
                serving[group].append(candidate)
    return shared

"""Choose the prefixes to add or drop, and rewrite the RUN lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from checkgen.problems import Problem
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun
from checkgen.update.merge import Outputs, choose_prefixes
from checkgen.update.model import Job
from checkgen.update.prefixes.names import name_prefix, traits

RunSet = frozenset[int]
"""Some of a file's runs, by index."""
Partition = frozenset[RunSet]
"""The groups of runs that agree on a function."""

_PREFIX_OPTION = re.compile(r""" +(--?)check-prefix(?:es)?[= ] *(["']?)([\w,-]+)\2(?=\s|$)""")
_LARGEST_SEARCH = 5000


class _Layout:
    """Which runs read which prefix, and what that costs, apart from any text."""

    def __init__(self, table: Outputs, names: Iterable[tuple[str, str]]) -> None:
        self.readers = {prefix: frozenset(runs) for prefix, runs in table.runs_of.items()}
        self.lists = [list(run.prefixes) for run in table.runs]
        self.sizes: dict[Partition, Counter[RunSet]] = {}
        for name, part in names:
            groups: list[list[int]] = []
            for index in range(len(table.runs)):
                if table.agreed([index], name, part):
                    alike = next(
                        (g for g in groups if table.agreed([*g[:1], index], name, part)), None
                    )
                    groups.append([index]) if alike is None else alike.append(index)
            sizes = self.sizes.setdefault(frozenset(map(frozenset, groups)), Counter())
            for group in groups:
                sizes[frozenset(group)] += table.versions[group[0]][name].body.count("\n") + 3

    def measure(self, added: Sequence[RunSet], widest_first: bool) -> tuple[list[RunSet], int]:
        """With these new prefixes: the groups of runs left without a block, and the lines."""
        readers = self.readers | {str(number): group for number, group in enumerate(added)}
        lists = self.arranged(readers, widest_first)
        holes, lines = [], 0
        for partition, sizes in self.sizes.items():
            for group in partition:
                usable = defaultdict(list, {p: [*r] for p, r in readers.items() if r <= group})
                chosen = choose_prefixes({i: lists[i] for i in sorted(group)}, usable.__getitem__)
                lines += len(chosen) * sizes[group]
                if bare := group.difference(*map(readers.__getitem__, chosen)):
                    holes.append(bare)
        return holes, lines

    def arranged(self, readers: Mapping[str, RunSet], widest_first: bool) -> list[list[str]]:
        new = sorted((p for p in readers if p not in self.readers), key=lambda p: -len(readers[p]))
        lists = [each + [p for p in new if i in readers[p]] for i, each in enumerate(self.lists)]
        if widest_first:
            lists = [sorted(each, key=lambda prefix: -len(readers[prefix])) for each in lists]
        return lists


def repair_prefixes(job: Job, checked: Iterable[tuple[str, str]], merge: bool) -> list[Edit]:
    """Add prefixes so that every run checks the functions `checked`.

    With `merge`, runs also get shared prefixes wherever that saves lines.
    """
    table = Outputs(job, job.test)
    layout = _Layout(table, checked)
    added = _close_holes(layout, merge)
    if merge:
        added = _share(layout, added)
    readers = dict(layout.readers)
    described = [traits(run.command) for run in job.runs]

    def is_free(name: str) -> bool:
        mentioned = re.search(
            rf"(?<![\w-]){name}(?:(?:-[A-Z]+)?:|,)|prefix\S*[=, ]{name}\b", job.test.text
        )
        return name not in readers and not mentioned

    for group in added:
        readers[name_prefix(group, described, is_free)] = group
    lists = layout.arranged(readers, merge)
    changed = {
        run.command: [*new, *(p for p in run.command.prefixes if p not in new)]
        for run, new in zip(job.runs, lists, strict=True)
        if tuple(new) != run.prefixes
    }
    return _rewritten(job.test, changed)


def drop_unused_prefixes(job: Job, regenerated: TestFile) -> list[Edit]:
    """Drop the prefixes that have no checks in the `regenerated` test."""
    found = regenerated.directives(job.prefixes)
    unused = job.prefixes - {each.prefix for each in found if not each.is_stub}
    changed = {}
    for run in job.runs:
        kept = [prefix for prefix in run.command.prefixes if prefix not in unused]
        if kept and len(kept) < len(run.command.prefixes) and _is_spelled_out(run.command):
            changed[run.command] = kept
    gone = {
        p for p in unused if all(run.command in changed for run in job.runs if p in run.prefixes)
    }
    stale = [Edit(each.line, 1, (), reason="unused prefix") for each in job.test.directives(gone)]
    return _rewritten(job.test, changed) + stale


def _close_holes(layout: _Layout, widest_first: bool) -> list[RunSet]:
    """As few new prefixes as can be found that leave no hole."""

    def holes_with(added: Sequence[RunSet]) -> list[RunSet]:
        return layout.measure(added, widest_first)[0]

    holes = set(holes_with([]))
    # One prefix for each set of runs that no hole tells apart always suffices.
    by_holes: dict[tuple[bool, ...], set[int]] = {}
    for index in sorted(set().union(*holes)):
        by_holes.setdefault(tuple(index in hole for hole in holes), set()).add(index)
    best = [frozenset(each) for each in by_holes.values()]
    candidates = holes | set(best) | {a & b for a, b in combinations(holes, 2)}
    candidates |= {group for partition in layout.sizes for group in partition}
    ordered = sorted(filter(None, candidates), key=lambda group: (-len(group), sorted(group)))
    attempts = 0
    for size in range(1, len(best)):
        for added in combinations(ordered, size):
            attempts += 1 + len(layout.sizes) * len(layout.lists) // 20
            if attempts > _LARGEST_SEARCH:
                return best
            if not holes_with(added):
                return list(added)
    return best


def _share(layout: _Layout, added: list[RunSet]) -> list[RunSet]:
    """Add the prefix that saves most lines, again and again."""
    groups = {group for partition in layout.sizes for group in partition if len(group) > 1}
    candidates = sorted(groups - set(layout.readers.values()), key=sorted)
    holes, lines = layout.measure(added, True)
    while candidates:
        outcomes = [(layout.measure([*added, each], True), each) for each in candidates]
        saving = [
            (new, each) for (left, new), each in outcomes if len(left) <= len(holes) and new < lines
        ]
        if not saving:
            break
        lines, winner = min(saving, key=lambda outcome: outcome[0])
        added = [*added, winner]
        candidates = [each for _, each in saving if each != winner]
    return added


def _is_spelled_out(run: CheckRun) -> bool:
    """Whether the RUN line itself names all its prefixes, in one FileCheck command."""
    written = run.step.written
    named = {p for found in _PREFIX_OPTION.finditer(written) for p in found[3].split(",")}
    implicit = not run.filecheck.values("check-prefix", "check-prefixes")
    return written.count("FileCheck") == 1 and (implicit or named == set(run.prefixes))


def _rewritten(test: TestFile, changed: Mapping[CheckRun, list[str]]) -> list[Edit]:
    edits = {}
    for run, prefixes in changed.items():
        old = test.lines[run.line - 1 : run.step.last_line]
        new = _with_prefixes("\n".join(old), run, prefixes).split("\n")
        if new != old:
            edits[run.line] = Edit(run.line, len(old), tuple(new), reason="other prefixes")
    return list(edits.values())


def _with_prefixes(written: str, run: CheckRun, prefixes: list[str]) -> str:
    def option(names: Sequence[str], dashes: str = "--") -> str:
        return f" {dashes}check-prefix{'es' * (len(names) > 1)}={','.join(names)}"

    existing = list(_PREFIX_OPTION.finditer(written))
    if existing and _is_spelled_out(run):
        first = existing[0]
        rest = _PREFIX_OPTION.sub("", written[first.end() :])
        return written[: first.start()] + option(prefixes, first[1]) + rest
    if written.count("FileCheck") > 1:
        advice = "Give each FileCheck command a RUN line of its own."
        raise Problem("cannot tell which FileCheck to add a prefix to", run.line, advice)
    if run.filecheck.values("check-prefix", "check-prefixes"):
        prefixes = [prefix for prefix in prefixes if prefix not in run.prefixes]
    start = max(written.find("FileCheck"), 0)
    end = re.compile(r"\s*(?:%\}|&&|\Z)").search(written, start)
    assert end
    return written[: end.start()] + option(prefixes) * bool(prefixes) + written[end.start() :]

"""Decide under which prefixes each function is checked."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from checkgen.repair.generated.formats.reading import read_outputs
from checkgen.repair.generated.model import Function, Job, OutputFormat, Run
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.ir import IR

_MOST_ATTEMPTS = 2000


class ChosenBlock(NamedTuple):
    """One block: a function under a prefix."""

    function: Function
    prefix: str
    run: int
    """The index of the run that asked for it."""


class Outputs:
    """Every run's version of every function."""

    def __init__(self, job: Job, test: TestFile) -> None:
        self._job = job
        self._has_parts = any(run.checks_part for run in job.runs)
        self.ir_functions = test.functions_in(IR)
        self.formats: dict[type[OutputFormat], OutputFormat] = {}
        self.runs: list[Run] = []
        self.runs_of: defaultdict[str, list[int]] = defaultdict(list)
        self.versions: list[dict[str, Function]] = []
        """Per run, its functions in output order."""
        self._contradicted: set[tuple[int, str]] = set()
        self.readings = read_outputs(job, test, [each.name for each in self.ir_functions])
        for run, functions, _ in self.readings:
            if run.output_format not in self.formats:
                alike = [
                    each.run
                    for each in self.readings
                    if each.run.output_format is run.output_format
                ]
                self.formats[run.output_format] = run.output_format(job, alike)
            self._add(run, functions)
        self.text_prefixes = {
            p for run in self.runs if run.output_format.whole_file for p in run.prefixes
        }
        """Those of outputs that are checked whole, so that any line may be a generated check."""

    def _add(self, run: Run, functions: list[Function]) -> None:
        index = len(self.runs)
        self.runs.append(run)
        for prefix in run.prefixes:
            self.runs_of[prefix].append(index)
        versions: dict[str, Function] = {}
        for function in functions:
            first = versions.setdefault(function.name, function)
            if first is not function:
                merged = self._merged(first, function, run)
                versions[first.name] = (merged or first)._replace(position=first.position)
                if merged is None:
                    self._contradicted.add((index, first.name))
        self.versions.append(versions)

    def version(self, index: int, name: str, part: str = "") -> Function | None:
        """A run's version of the function that the `split-file` part `part` defines.

        Checks on a whole output, which have no name, belong to the part that FileCheck reads.
        """
        run = self.runs[index]
        here = (not part or run.part in ("", part)) if name else run.checks_part == part
        return self.versions[index].get(name) if here else None

    def readers(self, prefix: str, part: str = "") -> list[int]:
        """The runs whose FileCheck reads a block under `prefix` that stands in `part`."""
        if not self._has_parts:
            return self.runs_of[prefix]
        return [i for i in self.runs_of[prefix] if self.runs[i].checks_part in ("", part)]

    def agreed(self, indices: Sequence[int], name: str, part: str = "") -> Function | None:
        """The version that suits all of these runs, if each has the function and one does."""
        kept = None
        for index in indices:
            new = self.version(index, name, part)
            run = self.runs[index]
            if new is None or (index, name) in self._contradicted:
                return None
            if run.output_format is not self.runs[indices[0]].output_format:
                return None
            kept = new if kept is None else self._merged(kept, new, run)
            if kept is None:
                return None
        return kept

    def groups(self, name: str, part: str = "") -> list[list[int]]:
        """The runs that have a function, grouped by the version that suits them."""
        alike: defaultdict[str, list[list[int]]] = defaultdict(list)
        for index, run in enumerate(self.runs):
            if function := self.agreed([index], name, part):
                groups = alike[self.formats[run.output_format].likeness(function)]
                fitting = (each for each in groups if self.agreed([each[0], index], name, part))
                if group := next(fitting, None):
                    group.append(index)
                else:
                    groups.append([index])
        return [group for groups in alike.values() for group in groups]

    def choose(self, name: str, part: str = "") -> list[ChosenBlock]:
        """The blocks of one function."""
        agreed: dict[str, Function | None] = {}

        def readers_if_usable(prefix: str) -> Sequence[int]:
            readers = self.readers(prefix, part)
            if prefix not in agreed:
                agreed[prefix] = self.agreed(readers, name, part)
            return readers if agreed[prefix] else ()

        having = {i: run.prefixes for i, run in enumerate(self.runs) if self.version(i, name, part)}
        chosen = choose_prefixes(having, readers_if_usable).items()
        return [
            ChosenBlock(found, prefix, index)
            for prefix, index in chosen
            if (found := agreed[prefix])
        ]

    def every_agreed_block(self, left_out: Collection[str]) -> list[ChosenBlock | None] | None:
        """The blocks prefix by prefix, with None for one that its runs disagree on.

        This is the order of `--include-generated-funcs`. There is no such list if it would show
        some run a function twice.
        """
        blocks: list[ChosenBlock | None] = []
        shown: set[tuple[int, str]] = set()
        for index, run in enumerate(self.runs):
            for prefix in run.prefixes:
                readers = self.runs_of[prefix]
                for name in self.versions[readers[0]]:
                    if not name or name in left_out:
                        continue
                    function = self.agreed(readers, name)
                    if function is None:
                        blocks.append(None)
                    elif index == readers[0]:
                        if not shown.isdisjoint((each, name) for each in readers):
                            return None
                        shown.update((each, name) for each in readers)
                        blocks.append(ChosenBlock(function, prefix, index))
        return blocks

    def _merged(self, kept: Function, new: Function, run: Run) -> Function | None:
        if (kept.body, kept.label, kept.heading) == (new.body, new.label, new.heading):
            return kept
        return (
            self.formats[run.output_format].reconcile(kept, new)
            if kept.label == new.label
            else None
        )


def choose_prefixes(
    lists: Mapping[int, Sequence[str]], readers: Callable[[str], Sequence[int]]
) -> dict[str, int]:
    """The prefixes to print a function under, each with the run that asked for it.

    Each run asks for the first of its prefixes whose `readers` agree; for the others, `readers`
    gives nothing. If that would show some run two blocks, another choice is made.
    """
    chosen: dict[str, int] = {}
    for index, prefixes in lists.items():
        if prefix := next(filter(readers, prefixes), None):
            chosen.setdefault(prefix, index)
    covered = [index for prefix in chosen for index in readers(prefix)]
    if len(covered) == len(set(covered)):
        return chosen
    usable = {index: list(filter(readers, prefixes)) for index, prefixes in lists.items()}
    return _best_disjoint([each for each in usable.items() if each[1]], readers)


def _best_disjoint(
    options: list[tuple[int, list[str]]], readers: Callable[[str], Sequence[int]]
) -> dict[str, int]:
    """Those prefixes that cover the most runs without covering one twice."""
    best: tuple[dict[str, int], frozenset[int]] = ({}, frozenset())
    pending = [(0, *best)]
    for _ in range(_MOST_ATTEMPTS + len(options)):
        if not pending or len(best[1]) == len(options):
            break
        position, chosen, covered = pending.pop()
        if len(covered) > len(best[1]):
            best = chosen, covered
        if position < len(options):
            index, prefixes = options[position]
            pending.append((position + 1, chosen, covered))
            widest_first = sorted(prefixes, key=lambda each: -len(readers(each)))
            for prefix in reversed(widest_first):  # The last to be pushed is tried first.
                if covered.isdisjoint(readers(prefix)):
                    pending.append(
                        (position + 1, {**chosen, prefix: index}, covered.union(readers(prefix)))
                    )
    return best[0]

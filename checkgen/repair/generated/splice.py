"""Fill the places that a layout has marked with checks."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from checkgen.repair.generated.fallbacks import Fallback
from checkgen.repair.generated.formats.reading import with_extents
from checkgen.repair.generated.layouts.ir_source import ir_layout
from checkgen.repair.generated.layouts.pointers import above_pointers
from checkgen.repair.generated.merge import ChosenBlock, Outputs
from checkgen.repair.generated.model import (
    Appendix,
    Body,
    Gap,
    GlobalsSite,
    Job,
    Kind,
    Placed,
    Run,
    Site,
    Source,
)


class _Block(NamedTuple):
    choice: ChosenBlock
    site: Site


class FunctionKind(Kind):
    """A kind that checks function by function."""

    layout: Callable[[Job, Source, Outputs], list[Placed]] = staticmethod(ir_layout)

    def regenerate(self, job: Job, source: Source) -> Body:
        table = Outputs(job, source.test)
        return _Splicer(job, table).splice(
            above_pointers(self.layout(job, source, table), source, job)
        )


class _Splicer:
    def __init__(self, job: Job, table: Outputs) -> None:
        self._job = job
        self._table = table
        self._lines: list[str] = []
        self._used: set[str] = set()
        self._gaps: list[Gap] = []
        self._complete = True
        self._functions: list[tuple[str, str]] = []
        self._blocks: list[_Block] = []
        self._tight: set[int] = set()
        self._waits_for: defaultdict[int, set[int]] = defaultdict(set)
        self._written: set[int] = set()
        self._held: set[int] = set()
        self._awaited_by: defaultdict[int, list[int]] = defaultdict(list)

    def splice(self, items: list[Placed]) -> Body:
        items = self._with_whole_file_sites(items)
        planned = {
            position: self._plan(item)
            for position, item in enumerate(items)
            if isinstance(item, Site | Appendix)
        }
        self._follow_outputs()
        for position, item in enumerate(items):
            if isinstance(item, str):
                self._lines.append(item)
            elif isinstance(item, GlobalsSite):
                for output_format in self._table.formats.values():
                    self._lines += output_format.globals_section(item)
            elif isinstance(item, Site):
                self._write_site(item, [each for each in planned[position] if each is not None])
            else:
                self._write_appendix(item, planned[position])
        # Runs that disagree on the order: FileCheck will say which.
        self._write_blocks(sorted(self._held))
        emitted = frozenset(name for versions in self._table.versions for name in versions)
        # Only where the source's functions are known exactly can none have been passed over.
        defined = {function.name for function in self._table.ir_functions}
        complete = self._complete and bool(defined) and defined.issubset(dict(self._functions))
        body = Body(
            self._lines, frozenset(self._used), self._gaps, complete, emitted, self._functions
        )
        return with_extents(body._replace(spans=self._spans()), self._job, self._table.readings)

    def _spans(self) -> list[tuple[Run, list[slice]]]:
        table = self._table
        spans: list[list[slice]] = [[] for _ in table.runs]
        for choice, site in self._blocks:
            for index in table.readers(choice.prefix, site.part):
                spans[index].append(table.versions[index][choice.function.name].span or slice(None))
        return list(zip(table.runs, spans, strict=True))

    def _with_whole_file_sites(self, items: list[Placed]) -> list[Placed]:
        """Checks on a whole output go below the first RUN lines, or at the top of their part."""
        parts = {run.checks_part for run in self._table.runs if run.output_format.whole_file}
        if not parts:
            return items
        kept = self._job.test.with_text("\n".join(i if isinstance(i, str) else "" for i in items))
        runs = [each for each in kept.lit_lines if each.keyword == "RUN:"]
        last = next((one for one, below in pairwise(runs) if below.line > one.line + 1), runs[-1])
        marker, items = last.lead.strip(), list(items)
        starts = {part.line or last.line: part.name for part in kept.parts}
        for number, part in sorted(starts.items(), reverse=True):
            if part in parts:
                items.insert(number, Site("", self._job.options, marker, part))
        return items

    def _plan(self, place: Site | Appendix) -> list[int | None]:
        """The numbers of the blocks for a place. None is a block that its runs disagree on."""
        if isinstance(place, Site):
            return [*self._add(place)]
        names = dict.fromkeys(name for each in self._table.versions for name in each if name)
        sites = {
            name: Site(name, place.options, place.marker, overlooked=name in place.overlooked)
            for name in names
        }
        by_prefix = self._table.every_agreed_block(place.overlooked)
        if by_prefix is None:
            return [number for site in sites.values() for number in self._add(site)]
        first = len(self._blocks)
        choices = [choice for choice in by_prefix if choice]
        self._blocks += (_Block(choice, sites[choice.function.name]) for choice in choices)
        by_name = defaultdict(list)
        for choice in choices:
            by_name[choice.function.name].append(choice)
        for name, site in sites.items():
            self._note_gaps(site, by_name[name])
        numbers = iter(range(first, len(self._blocks)))
        return [next(numbers) if choice else None for choice in by_prefix]

    def _add(self, site: Site) -> range:
        choices = [] if site.overlooked else self._table.choose(site.function, site.part)
        # What LLVM's script does not own goes first, where that script leaves comments alone.
        choices.sort(key=self._rank)
        if not site.frozen:
            self._note_gaps(site, choices)
        self._blocks += (_Block(choice, site) for choice in choices)
        return range(len(self._blocks) - len(choices), len(self._blocks))

    def _rank(self, choice: ChosenBlock) -> int:
        output_format = self._table.runs[choice.run].output_format
        if choice.prefix in self._job.adopted:
            return -1
        return int(output_format is not self._job.kind.output_format)

    def _note_gaps(self, site: Site, choices: list[ChosenBlock]) -> None:
        table = self._table
        self._functions.append((site.function, site.part))
        self._complete &= all(choice.function.body for choice in choices)
        covered = {index for choice in choices for index in table.readers(choice.prefix, site.part)}
        for index, run in enumerate(table.runs):
            if index not in covered and run.output_format.whole_file == (not site.function):
                self._complete = False
                if table.version(index, site.function, site.part):
                    self._gaps.append(Gap(site.function, run, site.overlooked))

    def _follow_outputs(self) -> None:
        """FileCheck reads labels in order, so each block waits for the one before it in a run."""
        table = self._table
        seen_by: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        for number, (choice, site) in enumerate(self._blocks):
            for index in table.readers(choice.prefix, site.part):
                position = table.versions[index][choice.function.name].position
                seen_by[index].append((position, number))
        tighten = Fallback.TIGHT_LABELS in self._job.fallbacks
        for index, blocks in seen_by.items():
            output = table.runs[index].output
            for (start, before), (position, number) in pairwise([(-1, -1), *sorted(blocks)]):
                if before >= 0 and not self._blocks[before].site.frozen:
                    self._waits_for[number].add(before)
                    self._awaited_by[before].append(number)
                label = self._blocks[number].choice.function.label.removesuffix("(")
                after_label = output.find("\n", start) if start >= 0 else 0
                if tighten and label and output.find(label, after_label, position) >= 0:
                    self._tight.add(number)

    def _write_site(self, site: Site, numbers: list[int]) -> None:
        if site.frozen:
            for number in numbers:
                self._render(number)
            return
        if site.apart:
            while self._lines[-1:] == [site.marker]:
                self._lines.pop()
            self._lines.append(site.marker)
        self._write_blocks(self._release(numbers))

    def _write_appendix(self, appendix: Appendix, numbers: list[int | None]) -> None:
        start = len(self._lines)
        for number in numbers:
            # Quirk: a block that its runs disagree on still gets its separating comment.
            for ready in [None] if number is None else self._release([number]):
                if len(self._lines) > start:
                    self._lines.append(appendix.marker)
                if ready is not None:
                    self._lines += self._render(ready)

    def _release(self, numbers: Sequence[int]) -> list[int]:
        """Those of these and of the held blocks that can be written now, in order."""
        self._held.update(numbers)
        ready, candidates = [], list(numbers)
        for number in candidates:
            if number in self._held and self._waits_for[number] <= self._written:
                ready.append(number)
                self._held.remove(number)
                self._written.add(number)
                candidates += self._awaited_by[number]
        return ready

    def _write_blocks(self, numbers: Sequence[int]) -> None:
        previous = None
        for number in numbers:
            output_format = self._table.formats[
                self._table.runs[self._blocks[number].choice.run].output_format
            ]
            lines = self._render(number)
            if lines and previous and output_format.stands_apart_from(previous):
                indent, marker = re.split(r"(\S+)", self._lines[-1], maxsplit=1)[:2]
                self._lines.append(indent + marker)
            self._lines += lines
            previous = output_format if lines else previous

    def _render(self, number: int) -> list[str]:
        (function, prefix, index), site = self._blocks[number]
        run = self._table.runs[index]
        alone = self._job.options.include_generated_funcs
        visible = [prefix] if alone else run.prefixes[: run.prefixes.index(prefix) + 1]
        if not site.frozen:
            self._used.add(prefix)
        output_format = self._table.formats[run.output_format]
        return output_format.block(function, prefix, visible, site, number in self._tight)

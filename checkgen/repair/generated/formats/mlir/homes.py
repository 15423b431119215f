"""Find the input that each section of an output is about."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from checkgen.align import align
from checkgen.repair.generated.formats.mlir.sections import Section
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.base import numbered, unnumbered
from checkgen.testfile.languages.mlir import MLIR, code_of, split_parts, stretches

_ARGUMENT = re.compile(r"%([-\w$.]+)\s*:")


class Provenance(NamedTuple):
    """An operation of the test. Lines count from 1."""

    role: str
    line: int
    below: int
    """The line below it; for the head of a module, its own."""
    part: int
    operation: str
    symbol: str
    is_function: bool
    name: str = ""
    """What the test's language calls it, if it is one of its functions."""
    arguments: Sequence[str] = ()


class Placement(NamedTuple):
    """A section with its origin, or either without the other."""

    section: Section | None
    origin: Provenance | None
    chunk: int
    """Which of the outputs of `--split-input-file` it belongs to."""
    home: int


class InputSymbols:
    """What a run compiles: the test, or one of its `split-file` parts."""

    def __init__(self, test: TestFile, part_name: str) -> None:
        file = next(each for each in test.parts if each.name == part_name)
        start, stop = (file.line, file.end) if part_name else (0, len(test.lines))
        self._end = stop + 1
        functions = [each for each in test.functions if start < each.line <= stop]
        if file.language is MLIR:
            ranges = split_parts(test.lines[start:stop])
            ranges = [range(each.start + start, each.stop + start) for each in ranges]
            names = {each.line: each.name for each in functions}
            self.parts = [list(_origins(test.lines, r, n, names)) for n, r in enumerate(ranges)]
        else:
            self.parts = [
                [
                    Provenance("symbol", start, end + 1, 0, "", unnumbered(name), True, name)
                    for name, start, _, end, _ in functions
                ]
            ]

    def place(self, chunks: Sequence[Sequence[Section]]) -> list[Placement]:
        """In the order of the output. Without a chunk for each part, only symbols tell."""
        numbered_chunks = [[(n, each) for each in chunk] for n, chunk in enumerate(chunks)]
        if len(chunks) == len(self.parts):
            groups = list(zip(self.parts, numbered_chunks, strict=True))
        else:
            origins = [each for part in self.parts for each in part]
            groups = [(origins, [each for chunk in numbered_chunks for each in chunk])]
        placed: list[Placement] = []
        for origins, sections in groups:
            # Above the first marker there are often just RUN lines, which give an empty module.
            is_idle = not origins and any(self.parts) and sum(len(s.lines) for _, s in sections) < 3
            if sections and not is_idle:
                placed += _with_homes(_paired(origins, sections), self.parts)
        # Where a part has no operation, as in a test of nothing but RUN lines.
        home = self._end
        for index in reversed(range(len(placed))):
            home = placed[index].home or home
            placed[index] = placed[index]._replace(home=home)
        return placed


def _origins(
    lines: Sequence[str], part: range, number: int, names: dict[int, str]
) -> Iterator[Provenance]:
    found: list[Provenance] = []
    for role, start, stop, operation in stretches(lines, part):
        if role == "other" and found and found[-1].role == role:
            found[-1] = found[-1]._replace(below=stop + 1)
        elif role not in ("alias", "foot"):
            body = operation.children[0].start if operation.children else stop
            signature = " ".join(map(code_of, lines[start:body])) if operation.is_callable else ""
            found.append(
                Provenance(
                    role,
                    start + 1,
                    start + 1 if role == "head" else stop + 1,
                    number,
                    operation.name,
                    operation.symbol,
                    operation.is_callable and (start + 1 in names or bool(operation.children)),
                    names.get(start + 1, ""),
                    _ARGUMENT.findall(signature),
                )
            )
    return iter(found)


def _paired(
    origins: Sequence[Provenance], sections: Sequence[tuple[int, Section]]
) -> list[Placement]:
    """By symbol first. A function that is left over on each side was renamed."""
    bare = [section for _, section in sections]
    in_both = {each.symbol for each in origins} & {each.symbol for each in bare} - {""}

    def by_symbol(each: Provenance | Section) -> object:
        return each.symbol or object()

    def by_sort(each: Provenance | Section) -> object:
        if each.symbol in in_both or (each.role == "symbol" and not each.is_function):
            return object()
        return each.role

    sides: list[Sequence[Provenance | Section]] = [origins, bare]
    pairs = align(sides[0], sides[1], (by_symbol, by_symbol), (by_sort, by_sort))
    placed = []
    for _, gap in groupby(pairs, key=lambda pair: None in pair):
        # A removed function would come back below the aliases and the head of its module.
        for i, j in sorted(gap, key=lambda pair: pair[1] is None):
            chunk, section = sections[j] if j is not None else (sections[0][0], None)
            placed.append(Placement(section, None if i is None else origins[i], chunk, 0))
    return placed


def _with_homes(
    placed: list[Placement], parts: Sequence[Sequence[Provenance]]
) -> Iterator[Placement]:
    """What a pass added stands below the input before it, or else at the top of its part."""
    tops: dict[int, int] = {}
    for section, origin, chunk, _ in placed:
        if section and origin:
            tops.setdefault(chunk, parts[origin.part][0].line)
    home = next((each.origin.line for each in placed if each.origin), 0)
    started: set[int] = set()
    for each in placed:
        section, origin, chunk, _ = each
        if section and chunk not in started:
            started.add(chunk)
            home = max(home, tops.get(chunk, 0)) if len(started) > 1 else home
        yield each._replace(home=origin.line if origin else home)
        if section and origin:
            home = origin.below


def block_names(placed: Sequence[Placement]) -> list[str]:
    """A name for each that is the same in every run: that of its function, where it has one."""
    moved: dict[str, list[str]] = {}
    for section, origin, _, _ in placed:
        if origin and origin.name and not section:
            moved.setdefault(origin.symbol, []).append(origin.name)
    seen: Counter[str] = Counter()
    names = []
    for section, origin, chunk, _ in placed:
        name = origin.name if origin else ""
        if section and not name and moved.get(section.symbol) and section.is_function:
            name = moved[section.symbol].pop(0)
        elif section and not name:
            what = f"@{section.symbol}" if section.symbol else section.operation or "text"
            name = numbered(f"{what} in part {chunk + 1}" if chunk else what, seen)
        names.append(name)
    return names

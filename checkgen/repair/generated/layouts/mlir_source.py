"""Checks directly above the operation that they are about, as MLIR's tests have them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence

from checkgen.filecheck.directives import parse_directives
from checkgen.repair.generated.merge import Outputs
from checkgen.repair.generated.model import Job, Placed, Site, Source
from checkgen.testfile.languages.mlir import expectations

_BARE_COMMENTS = ("//", ";")


def mlir_layout(job: Job, source: Source, table: Outputs) -> list[Placed]:
    # A line's trailing blanks are the author's.
    lines = [job.test.lines[number - 1] for number in source.numbers]
    options = [job.options]
    for index in range(len(lines)):
        options.append(source.changes.get(index, options[-1]))
    old = {index for index in _old_checks(source, job.prefixes) if options[index].enabled}
    spanned = _spanned(lines)
    marker = job.kind.marker(job.test)

    kept = [index for index in range(len(lines)) if index not in old]
    sites: defaultdict[int, list[Site]] = defaultdict(list)
    for (part, name), home in _homes(table).items():
        # Where the old checks stood must not count, or a second update would differ.
        rank = bisect_left(kept, bisect_left(source.numbers, home))
        index = kept[rank] if rank < len(kept) else len(lines)
        near = index if _starts_operation(source, index) else kept[max(rank - 1, 0)]
        indent = _indent(lines[near])
        while index in spanned:
            index -= 1
        here = options[index]
        sites[index].append(Site(name, here, indent + marker, part, frozen=not here.enabled))

    items: list[Placed] = []
    for index, line in enumerate(lines):
        items += sites[index]
        if index not in old:
            items.append(line)
        elif index in spanned and index + 1 in spanned:
            items.append(_indent(line) + marker)  # The expectation counts this line.
    return items + sites[len(lines)]


def set_apart(lines: Sequence[str], prefixes: Collection[str]) -> list[str]:
    """With a bare comment between a function's last check and the next one's first."""
    suffixes = {e.line - 1: e.suffix for e in parse_directives("\n".join(lines), prefixes)}
    spaced = []
    for index, line in enumerate(lines):
        if suffixes.get(index) in ("LABEL", "DAG") and suffixes.get(index - 1) == "NEXT":
            spaced.append(_indent(line) + line.split()[0])
        spaced.append(line)
    return spaced


def _homes(table: Outputs) -> dict[tuple[str, str], int]:
    """By `split-file` part and name. Checks on a whole output have no name, and no place here."""
    homes: dict[tuple[str, str], int] = {}
    for run, versions in zip(table.runs, table.versions, strict=True):
        for each in versions.values() if not run.output_format.whole_file else ():
            key = run.part, each.name
            homes[key] = min(homes.get(key, each.home), each.home)
    return homes


def _old_checks(source: Source, prefixes: Collection[str]) -> set[int]:
    """The lines that hold nothing but a check, and the bare comments between two of them."""
    found = {
        each.line - 1
        for each in source.test.directives(prefixes)
        if re.match(rf"[\s/;]+{re.escape(each.prefix)}\b", source.lines[each.line - 1])
    }
    between = (index + 1 for index in found if index + 2 in found)
    return found | {index for index in between if source.lines[index].strip() in _BARE_COMMENTS}


def _spanned(lines: Sequence[str]) -> set[int]:
    """The lines above which nothing may be put, since a diagnostic is expected across the gap."""
    pairs = map(sorted, expectations(lines).items())
    return {index for first, last in pairs for index in range(first + 1, last + 1)}


def _starts_operation(source: Source, index: int) -> bool:
    is_code = index < len(source.lines) and source.test.is_code(index + 1)
    return is_code and not source.lines[index].lstrip().startswith("}")


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]

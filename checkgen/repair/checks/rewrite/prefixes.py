"""Combine what RUN lines want of the checks that they share, by moving checks to other prefixes."""

from collections.abc import Callable, Iterator, Sequence, Set

from checkgen.filecheck.directives import parse_directives
from checkgen.prefixes.cover import cover
from checkgen.problems import Problem
from checkgen.repair.checks.rewrite.worksheet import CheckLine, WorkLine, Worksheet
from checkgen.testfile.checked import Checked
from checkgen.words import quote

NewPrefix = Callable[[Set[int]], str]
"""Gives some of the runs a prefix of their own."""
_Wishes = dict[tuple[str | None, ...], tuple[list[WorkLine], set[int]]]
"""For each version of some lines, the lines and the runs that want them."""


def combined(
    sheets: Sequence[Worksheet], runs: Sequence[Checked], new_prefix: NewPrefix | None
) -> list[WorkLine]:
    """Each sheet was mended for its run alone. Raises `Problem` if no prefixes tell runs apart."""
    test = sheets[0].test
    readers: dict[str, set[int]] = {}
    for index, run in enumerate(runs):
        for prefix in run.prefixes:
            readers.setdefault(prefix, set()).add(index)
    prefix_at = {each.line: each.prefix for each in test.directives(readers)}
    lines: list[WorkLine] = []
    for versions in zip(*map(_with_additions, sheets), strict=True):
        additions: _Wishes = {}
        for index, (*added, _) in enumerate(versions):
            if added:
                key = tuple(_renamed(each, readers, "P").text for each in added)
                additions.setdefault(key, (added, set()))[1].add(index)
        lines += _granted(additions, readers, runs, new_prefix)

        number = versions[0][-1].origin
        own: _Wishes = {}
        for index in sorted(readers.get(prefix_at.get(number, ""), ())):
            line = versions[index][-1]
            own.setdefault((line.text,), ([line], set()))[1].add(index)
        if len(own) < 2:
            lines += next((line for line, _ in own.values()), versions[0][-1:])
            continue
        own.pop((None,), None)
        for count, line in enumerate(_granted(own, readers, runs, new_prefix)):
            lines.append(line._replace(is_added=count > 0))
    return lines


def _with_additions(sheet: Worksheet) -> Iterator[list[WorkLine]]:
    """Each line of the test, after those that were added above it."""
    lines: list[WorkLine] = []
    for line in sheet.lines:
        lines.append(line)
        if not line.is_added:
            yield lines
            lines = []


def _granted(
    wishes: _Wishes,
    readers: dict[str, set[int]],
    runs: Sequence[Checked],
    new_prefix: NewPrefix | None,
) -> Iterator[WorkLine]:
    for lines, wanting in wishes.values():
        own = _directive(lines[0], readers).prefix
        prefixes = [own] if readers[own] == wanting else cover(wanting, readers)
        if not prefixes and new_prefix:
            prefixes = [new_prefix(wanting)]
            readers[prefixes[0]] = wanting
        if not prefixes:
            numbers = ", ".join(str(runs[index].line) for index in sorted(wanting))
            cause = f"the RUN lines that share {quote(own)} no longer agree"
            detail = f"RUN line {numbers} needs a prefix of its own for:\n{lines[0].text}"
            raise Problem(cause, lines[0].origin, detail)
        yield from (_renamed(line, readers, prefix) for prefix in prefixes for line in lines)


def _directive(line: WorkLine, readers: dict[str, set[int]]) -> CheckLine:
    found = next(parse_directives(line.text or "", readers))
    return CheckLine.cut(line.text or "", found.prefix, found.suffix, found.pattern)


def _renamed(line: WorkLine, readers: dict[str, set[int]], prefix: str) -> WorkLine:
    cut = _directive(line, readers)
    return line._replace(text=str(cut.renamed(prefix, cut.suffix)))

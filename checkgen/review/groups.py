"""Find the rewrites that repeat across functions, and fold away what they explain."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from checkgen.review.lines.general import changes_constant
from checkgen.review.results import (
    COSMETIC,
    Comparison,
    FileReview,
    FunctionReview,
    Group,
    Occurrence,
    Review,
    Row,
)
from checkgen.review.rewrites import Rewrite


def with_groups(files: Sequence[FileReview]) -> Review:
    """Groups that put one constant in the place of another come first."""
    found = (
        occurrence
        for file in files
        for function in file.functions
        for occurrence in occurrences(file.path, function)
    )
    groups = [group for group in grouped(found) if group.functions > 1]
    groups.sort(key=lambda group: not changes_constant(group.rewrite))
    ids = {group.rewrite: group.id for group in groups}
    folded = (
        file._replace(functions=tuple(_fold(function, ids) for function in file.functions))
        for file in files
    )
    return Review(tuple(folded), tuple(groups))


def grouped(found: Iterable[Occurrence]) -> list[Group]:
    """A group for each rewrite, the widest first."""
    by_rewrite: dict[Rewrite, list[Occurrence]] = {}
    for occurrence in found:
        by_rewrite.setdefault(occurrence.rewrite, []).append(occurrence)
    groups = (Group(rewrite, tuple(own)) for rewrite, own in by_rewrite.items())
    return sorted(groups, key=lambda group: (-group.functions, -group.checks, group.rewrite))


def occurrences(path: str, function: FunctionReview, flagged: bool = False) -> Iterator[Occurrence]:
    """A review folds away no `flagged` row, but a user may name its rewrite."""
    for comparison in function.comparisons:
        by_rewrite: dict[Rewrite, list[Row]] = {}
        for row in comparison.rows:
            for rewrite in row.rewrites if _is_told(row, flagged) else ():
                by_rewrite.setdefault(rewrite, []).append(row)
        for rewrite, rows in by_rewrite.items():
            for own in each_time(rewrite, rows):
                yield Occurrence(rewrite, path, function.name, function.line, own, function.flags)


def each_time(rewrite: Rewrite, rows: Sequence[Row]) -> Iterator[tuple[Row, ...]]:
    """The rows for each time that a rewrite is made. A row holds one or two of its lines."""
    size = len(rewrite.old) + len(rewrite.new) if rewrite.kind == "lines" else 1
    start = lines = 0
    for end, row in enumerate(rows, 1):
        lines += 1 if row.is_lone else 2
        if lines >= size or end == len(rows):
            yield tuple(rows[start:end])
            start, lines = end, 0


def is_explained(comparison: Comparison) -> bool:
    """Whether nothing is left to read, given the groups that were found."""
    rows = comparison.rows if differs(comparison) else ()
    return is_explicable(comparison) and all(row.explained for row in rows if row.rewrites)


def is_explicable(comparison: Comparison, flagged: bool = False) -> bool:
    """Whether its rewrites say all that differs."""
    differing = [row for row in comparison.rows if row.rewrites]
    is_in_doubt = comparison.by_dataflow and comparison.note
    is_told = (
        bool(differing) and not is_in_doubt and all(_is_told(row, flagged) for row in differing)
    )
    return is_told or not differs(comparison)


def _is_told(row: Row, flagged: bool) -> bool:
    return not row.unique if flagged else row.is_groupable


def differs(comparison: Comparison) -> bool:
    return comparison.change not in COSMETIC and not comparison.equivalent


def _fold(function: FunctionReview, ids: Mapping[Rewrite, str]) -> FunctionReview:
    def marked(row: Row) -> Row:
        is_told = row.is_groupable and all(rewrite in ids for rewrite in row.rewrites)
        return row._replace(explained=True) if is_told else row

    comparisons = tuple(
        comparison._replace(rows=tuple(map(marked, comparison.rows)))
        for comparison in function.comparisons
    )
    folded = not function.flags and all(map(is_explained, comparisons))
    rows = (row for comparison in comparisons for row in comparison.rows)
    own = dict.fromkeys(ids[rewrite] for row in rows for rewrite in row.rewrites if rewrite in ids)
    return function._replace(comparisons=comparisons, folded=folded, groups=tuple(own))

"""Find the edits that repeat across functions, and fold away what they explain."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence

from checkgen.review import model
from checkgen.review.model import Comparison, FileReview, FunctionReview, Group, Review, Row
from checkgen.review.wording.general import changes_constant
from checkgen.words import group_id

_SMALLEST_GROUP = 2


def group_edits(files: Sequence[FileReview]) -> Review:
    functions: Counter[str] = Counter()
    lines: Counter[str] = Counter()
    examples: dict[str, tuple[str, str, tuple[Row, ...]]] = {}
    for file in files:
        for function in file.functions:
            found = [each for one in function.comparisons for each in _occurrences(one.rows)]
            functions.update(dict.fromkeys([summary for summary, _ in found], 1))
            for summary, rows in found:
                lines[summary] += len(rows)
                # The best example shows nothing but the edit.
                if summary not in examples or _noise(rows) < _noise(examples[summary][2]):
                    examples[summary] = file.path, function.name, rows
    groups = [
        _group(summary, count, lines[summary], *examples[summary])
        for summary, count in functions.most_common()
        if count >= _SMALLEST_GROUP
    ]
    groups.sort(key=lambda group: not group.changes_constant)
    ids = {group.summary: group.id for group in groups}
    folded = (
        file._replace(functions=tuple(_fold(function, ids) for function in file.functions))
        for file in files
    )
    return Review(tuple(folded), tuple(groups))


def _occurrences(rows: Sequence[Row]) -> Iterator[tuple[str, tuple[Row, ...]]]:
    """Each edit of a diff with its rows: one for a small edit, and one rewrite's for a rewrite."""
    by_edit: dict[str, list[Row]] = {}
    for row in filter(_tells_all, rows):
        for summary in row.edits:
            by_edit.setdefault(summary, []).append(row)
    for summary, alike in by_edit.items():
        # A rewrite's summary quotes each of its lines, of which a row holds one or two.
        is_rewrite = "` `" in summary or None in alike[0][:2]
        size = summary.count("`") // 2 if is_rewrite else 1
        current: list[Row] = []
        for row in alike:
            current.append(row)
            if sum(2 - (None in each[:2]) for each in current) >= size:
                yield summary, tuple(current)
                current = []
        if current:
            yield summary, tuple(current)


def _group(
    summary: str, functions: int, lines: int, path: str, name: str, rows: tuple[Row, ...]
) -> Group:
    id = group_id(summary)
    return Group(
        summary, functions, lines, path, name, rows[0], id, rows, changes_constant(summary)
    )


def is_explained(comparison: Comparison) -> bool:
    """Whether nothing is left to read once the groups are known."""
    if comparison.change in model.COSMETIC or comparison.equivalent:
        return True
    differing = [row for row in comparison.rows if row.edits]
    is_in_doubt = comparison.by_dataflow and comparison.note
    return bool(differing) and not is_in_doubt and all(row.explained for row in differing)


def _noise(rows: Sequence[Row]) -> tuple[int, int, int]:
    return len(rows[0].edits), -len(rows), sum(len(row.old or "") for row in rows)


def _tells_all(row: Row) -> bool:
    return bool(row.edits) and not row.unique


def _fold(function: FunctionReview, grouped: Mapping[str, str]) -> FunctionReview:
    comparisons = tuple(
        each._replace(rows=tuple(_mark(row, grouped) for row in each.rows))
        for each in function.comparisons
    )
    folded = not function.flags and all(map(is_explained, comparisons))
    edits = (edit for each in comparisons for row in each.rows for edit in row.edits)
    ids = tuple(dict.fromkeys(grouped[edit] for edit in edits if edit in grouped))
    return function._replace(comparisons=comparisons, folded=folded, groups=ids)


def _mark(row: Row, grouped: Container[str]) -> Row:
    if _tells_all(row) and all(summary in grouped for summary in row.edits):
        return row._replace(explained=True)
    return row

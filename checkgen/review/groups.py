"""Find the edits that repeat across functions, and fold away what they explain."""

from collections import Counter
from collections.abc import Container, Sequence

from checkgen.review import model
from checkgen.review.model import Comparison, FileReview, FunctionReview, Group, Review, Row

_SMALLEST_GROUP = 2


def group_edits(files: Sequence[FileReview]) -> Review:
    functions: Counter[str] = Counter()
    lines: Counter[str] = Counter()
    examples: dict[str, tuple[str, str, Row]] = {}
    for file in files:
        for function in file.functions:
            rows = [row for each in function.comparisons for row in each.rows if _tells_all(row)]
            summaries = [summary for row in rows for summary in row.edits]
            lines.update(summaries)
            functions.update(dict.fromkeys(summaries, 1))
            for row in rows:
                for summary in row.edits:
                    # The best example shows nothing but the edit.
                    if summary not in examples or _noise(row) < _noise(examples[summary][2]):
                        examples[summary] = file.path, function.name, row
    groups = tuple(
        Group(summary, count, lines[summary], *examples[summary])
        for summary, count in functions.most_common()
        if count >= _SMALLEST_GROUP
    )
    grouped = {group.summary for group in groups}
    folded = (
        file._replace(functions=tuple(_fold(function, grouped) for function in file.functions))
        for file in files
    )
    return Review(tuple(folded), groups)


def is_explained(comparison: Comparison) -> bool:
    """Whether nothing is left to read once the groups are known."""
    if comparison.change in model.COSMETIC:
        return True
    differing = [row for row in comparison.rows if row.edits]
    return bool(differing) and all(row.explained for row in differing)


def _noise(row: Row) -> tuple[int, int]:
    return len(row.edits), len(row.old or "")


def _tells_all(row: Row) -> bool:
    return bool(row.edits) and not row.unique


def _fold(function: FunctionReview, grouped: Container[str]) -> FunctionReview:
    comparisons = tuple(
        each._replace(rows=tuple(_mark(row, grouped) for row in each.rows))
        for each in function.comparisons
    )
    folded = not function.flags and all(map(is_explained, comparisons))
    return function._replace(comparisons=comparisons, folded=folded)


def _mark(row: Row, grouped: Container[str]) -> Row:
    if _tells_all(row) and all(summary in grouped for summary in row.edits):
        return Row(row.old, row.new, row.edits, explained=True)
    return row

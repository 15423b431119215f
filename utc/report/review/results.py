"""The review as `utc.api` gives it: with sentences for flags and rewrites, and stable fields."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

from checkgen.behaviour.verdict import Behaviour
from checkgen.behaviour.wording import detail
from checkgen.review import flags, results
from checkgen.review.lines.general import changes_constant
from utc.report.wording import flag_detail, rewrite_text


class Flag(NamedTuple):
    name: flags.FlagName
    detail: str


class Row(NamedTuple):
    old: str | None
    new: str | None
    edits: tuple[str, ...]
    unique: bool
    explained: bool
    flagged: bool
    note: str


class Comparison(NamedTuple):
    change: results.ChangeClass
    run_lines: tuple[int, ...]
    prefixes: tuple[str, ...]
    flags: tuple[Flag, ...]
    rows: tuple[Row, ...]
    opcodes_removed: tuple[tuple[str, int], ...]
    opcodes_added: tuple[tuple[str, int], ...]
    instructions: tuple[int, int]
    note: str
    equivalent: bool
    by_dataflow: bool
    costs: tuple[results.Cost, results.Cost] | None
    chips: tuple[tuple[str, str], ...]


class FunctionReview(NamedTuple):
    name: str
    line: int
    change: results.ChangeClass
    flags: tuple[Flag, ...]
    comparisons: tuple[Comparison, ...]
    folded: bool
    equivalent: bool
    groups: tuple[str, ...]
    source: tuple[str, ...]
    behaviour: Behaviour
    detail: str


class FileReview(NamedTuple):
    path: str
    old_path: str
    status: results.FileStatus
    functions: tuple[FunctionReview, ...]
    flags: tuple[Flag, ...]
    rows: tuple[Row, ...]
    changed_lines: int
    not_understood: str


class Group(NamedTuple):
    summary: str
    functions: int
    lines: int
    path: str
    function: str
    example: Row
    id: str
    rows: tuple[Row, ...]
    changes_constant: bool


class Review(NamedTuple):
    files: tuple[FileReview, ...]
    groups: tuple[Group, ...]
    errors: tuple[str, ...]


_Result = TypeVar("_Result", Row, Comparison, FunctionReview, FileReview, Group)


def in_words(review: results.Review) -> Review:
    files, groups = tuple(map(_file, review.files)), tuple(map(_group, review.groups))
    return Review(files, groups, review.errors)


def _file(file: results.FileReview) -> FileReview:
    functions = tuple(map(_function, file.functions))
    return _copy(
        FileReview, file, functions=functions, flags=_flags(file.flags), rows=_rows(file.rows)
    )


def _function(function: results.FunctionReview) -> FunctionReview:
    comparisons = tuple(
        _copy(Comparison, own, flags=_flags(own.flags), rows=_rows(own.rows), chips=own.cpus)
        for own in function.comparisons
    )
    return _copy(
        FunctionReview,
        function,
        flags=_flags(function.flags),
        comparisons=comparisons,
        behaviour=function.verdict.behaviour,
        detail=detail(function.verdict),
    )


def _group(group: results.Group) -> Group:
    example = group.example
    rows = _rows(example.rows)
    return _copy(
        Group,
        group,
        summary=rewrite_text(group.rewrite),
        path=example.path,
        function=example.function,
        example=rows[0],
        rows=rows,
        changes_constant=changes_constant(group.rewrite),
    )


def _flags(own: Iterable[flags.Flag]) -> tuple[Flag, ...]:
    return tuple(Flag(flag.name, flag_detail(flag)) for flag in own)


def _rows(rows: Iterable[results.Row]) -> tuple[Row, ...]:
    return tuple(
        _copy(
            Row,
            row,
            edits=tuple(map(rewrite_text, row.rewrites)),
            unique=bool(row.rewrites) and not row.is_groupable,
        )
        for row in rows
    )


def _copy(result: type[_Result], source: object, **given: Any) -> _Result:
    """The fields that are not given are those of `source` with the same name."""
    return result._make(
        given[name] if name in given else getattr(source, name) for name in result._fields
    )

"""The review for a terminal."""

import sys
import textwrap
from collections.abc import Hashable, Iterator, Sequence
from typing import IO

from checkgen.review.causes import causes
from checkgen.review.results import COSMETIC, Review
from checkgen.words import counted
from utc.report.review import digest, table
from utc.report.review.causes import variants
from utc.report.review.diff import diff_of, short_diff
from utc.report.review.likeness import essence
from utc.report.terminal import styled, visible
from utc.report.wording import rewrite_title

_StyledLine = tuple[str, str]
"""A style of `rich`, and the text."""

_DIFF_STYLES = {"-": "red", "+": "green", "!": "yellow", " ": "dim"}
_MOST_NAMES = 6
_WIDTH = 120


def render(review: Review, diff_lines: int) -> str:
    return "".join(f"{visible(text)}\n" for _, text in _lines(review, diff_lines))


def print_in_colour(review: Review, diff_lines: int, stream: IO[str]) -> None:
    stream.writelines(
        f"{styled(visible(text), style)}\n" for style, text in _lines(review, diff_lines)
    )


def _lines(review: Review, diff_lines: int) -> Iterator[_StyledLine]:
    yield "bold", digest.headline(review)
    sections = {
        "Flags": _flags(review, diff_lines),
        "Better or worse": (("", f"  {line}") for line in better_or_worse(review)),
        "Not understood": (
            ("yellow", f"  {file.path}: {file.not_understood}")
            for file in review.files
            if file.not_understood
        ),
        "Repeated edits": _groups(review),
        "Left to read": _diffs(review, diff_lines),
        "Also": _rest(review),
    }
    for heading, section in sections.items():
        if lines := list(section):
            yield from [("", ""), ("bold underline", heading), *lines]


def _flags(review: Review, diff_lines: int) -> Iterator[_StyledLine]:
    shown = set()
    for cause in digest.flagged(review):
        yield "bold red", f"  {cause.flag.name}: {cause.summary}"
        yield from _wrapped("", f"in {digest.tests_of(cause, _MOST_NAMES, str)}")
        for file in (file for file in cause.files if file.path not in shown):
            shown.add(file.path)
            yield from [("dim", f"    {file.path}:")] * (len(cause.files) > 1)
            yield from _diff(short_diff(file.rows, limit=diff_lines, context=0))


def better_or_worse(review: Review) -> list[str]:
    """The table by target and cpu, and below it the functions that got worse by the most."""
    rows = table.cells(review)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return [*table.lost_subjects(review), *lines, *(f"worse: {own}" for own in table.worst(review))]


def _groups(review: Review) -> Iterator[_StyledLine]:
    for cause in causes(review.groups):
        example = cause.groups[0].example
        where = f" in {counted(cause.whole.functions, 'function')}, such as {example.function}"
        yield (
            "yellow" if cause.changes_constant else "cyan",
            f"  {rewrite_title(cause.groups[0].rewrite)}{where}",
        )
        first = example.rows[0]
        if first.old == first.new and not first.note:
            yield "dim", f"      {first.new}"
        else:
            yield from _diff(short_diff(example.rows))
        if others := variants(cause):
            yield from _wrapped("cyan", f"likewise {', '.join(others)}")


def _diffs(review: Review, diff_lines: int) -> Iterator[_StyledLine]:
    told = {group.rewrite for group in review.groups}
    alike: dict[Hashable, list[digest.Item]] = {}
    for item in digest.items(review):
        flags = tuple(flag.name for flag in item.comparison.flags)
        key = (
            item.comparison.change,
            flags,
            essence(diff_of(item.comparison, told, width=sys.maxsize)),
        )
        alike.setdefault(key, []).append(item)
    for (file, function, comparison), *others in alike.values():
        prefixes = [*comparison.prefixes]
        prefixes += [
            p for other in others if other.function is function for p in other.comparison.prefixes
        ]
        where = f"{file.path}:{function.line}: {function.name}"
        where += f" [{', '.join(dict.fromkeys(prefixes))}]" if prefixes else ""
        tags = ", ".join(
            dict.fromkeys([comparison.change, *(flag.name for flag in comparison.flags)])
        )
        yield (
            "bold",
            "; ".join(filter(None, [f"  {where}: {tags}", digest.describe(comparison, most=0)])),
        )
        yield from _diff(diff_of(comparison, told, diff_lines))
        if names := _names(
            [other for other in others if other.function is not function], file.path
        ):
            yield from _wrapped("dim", f"the same change in {', '.join(names)}")


def _names(items: Sequence[digest.Item], path: str) -> list[str]:
    """Each function once, and each test's path before its first."""
    names = []
    for own, name in dict.fromkeys((item.file.path, item.function.name) for item in items):
        names.append(name if own == path else f"{own}: {name}")
        path = own
    return names


def _wrapped(style: str, text: str) -> Iterator[_StyledLine]:
    lines = textwrap.wrap(
        text, _WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 6,
        break_long_words=False, break_on_hyphens=False, expand_tabs=False, replace_whitespace=False,
    )  # fmt: skip
    return ((style, line) for line in lines)


def _rest(review: Review) -> Iterator[_StyledLine]:
    yield from (("", f"  {note}") for note in digest.file_notes(review))
    for file, change, names in digest.by_file(review, ("added", "removed", *COSMETIC)):
        yield "", f"  {change} in {file.path}: {digest.listing(names, _MOST_NAMES)}"


def _diff(lines: Sequence[str]) -> Iterator[_StyledLine]:
    return ((_DIFF_STYLES[line[0]], f"    {line}".rstrip()) for line in lines)

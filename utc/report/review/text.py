"""The review for a terminal."""

import textwrap
from collections.abc import Hashable, Iterator, Sequence
from typing import IO

from checkgen.review import digest
from checkgen.review.model import COSMETIC, Review
from checkgen.review.wording.stories import stories
from checkgen.review.wording.unified import diff_of, short_diff
from checkgen.words import counted
from utc.report.review import table
from utc.report.terminal import visible

_StyledLine = tuple[str, str]
"""A style of `rich`, and the text."""

_DIFF_STYLES = {"-": "red", "+": "green", "!": "yellow", " ": "dim"}
_MOST_NAMES = 6
_WIDTH = 120


def render(review: Review, diff_lines: int) -> str:
    return "".join(f"{visible(text)}\n" for _, text in _lines(review, diff_lines))


def print_in_colour(review: Review, diff_lines: int, stream: IO[str]) -> None:
    from rich.console import Console
    from rich.text import Text

    styled = ((f"{visible(text)}\n", style) for style, text in _lines(review, diff_lines))
    console = Console(file=stream, force_terminal=True, no_color=False, color_system="standard")
    console.print(Text.assemble(*styled), soft_wrap=True, end="")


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
    for title, section in sections.items():
        if lines := list(section):
            yield from [("", ""), ("bold underline", title), *lines]


def _flags(review: Review, diff_lines: int) -> Iterator[_StyledLine]:
    shown = set()
    for flag, file, functions, likewise in digest.flagged(review):
        yield "bold red", f"  {flag.name}: {flag.detail}"
        names = f": {digest.listing(functions, _MOST_NAMES)}" if functions else ""
        yield from _wrapped("", f"in {', '.join(each.path for each in (file, *likewise))}{names}")
        if not functions and file.path not in shown:
            shown.add(file.path)
            yield from _diff(short_diff(file.rows, limit=diff_lines, context=0))


def better_or_worse(review: Review) -> list[str]:
    """The table by target and chip, and below it the functions that got worse by the most."""
    rows = table.cells(review)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return lines + [f"worse: {each}" for each in table.worst(review)]


def _groups(review: Review) -> Iterator[_StyledLine]:
    for title, functions, groups, variants in stories(review):
        first = groups[0]
        where = f" in {counted(functions, 'function')}, such as {first.function}"
        yield "yellow" if first.changes_constant else "cyan", f"  {title}{where}"
        if first.example.old == first.example.new and not first.example.note:
            yield "dim", f"      {first.example.new}"
        else:
            yield from _diff(short_diff(first.rows))
        if variants:
            yield from _wrapped("cyan", f"likewise {', '.join(variants)}")


def _diffs(review: Review, diff_lines: int) -> Iterator[_StyledLine]:
    told = {group.summary for group in review.groups}
    alike: dict[Hashable, list[digest.Item]] = {}
    for item in digest.items(review):
        flags = tuple(flag.name for flag in item.comparison.flags)
        key = item.comparison.change, flags, *diff_of(item.comparison, told)
        alike.setdefault(key, []).append(item)
    for (file, function, comparison), *others in alike.values():
        prefixes = [*comparison.prefixes]
        prefixes += [
            p for each in others if each.function is function for p in each.comparison.prefixes
        ]
        where = (
            f"{file.path}:{function.line}: {function.name} [{', '.join(dict.fromkeys(prefixes))}]"
        )
        tags = ", ".join(dict.fromkeys([comparison.change, *(e.name for e in comparison.flags)]))
        yield (
            "bold",
            "; ".join(filter(None, [f"  {where}: {tags}", digest.describe(comparison, most=0)])),
        )
        yield from _diff(diff_of(comparison, told, diff_lines))
        if names := [_name(each, file.path) for each in others if each.function is not function]:
            yield from _wrapped("dim", f"the same diff in {', '.join(names)}")


def _name(item: digest.Item, path: str) -> str:
    where = f"{item.file.path}: " * (item.file.path != path)
    return f"{where}{item.function.name} [{', '.join(item.comparison.prefixes)}]"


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

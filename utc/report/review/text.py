"""The review for a terminal."""

from collections.abc import Iterator, Sequence
from typing import IO

from checkgen.review import digest
from checkgen.review.model import COSMETIC, Review
from checkgen.words import counted
from utc.report.terminal import visible

_StyledLine = tuple[str, str]
"""A style of `rich`, and the text."""

_DIFF_STYLES = {"-": "red", "+": "green", " ": "dim"}
_MOST_NAMES = 6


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
    for flag, file, functions in digest.flagged(review):
        yield "bold red", f"  {flag.name}: {flag.detail}"
        names = f": {digest.listing(functions, _MOST_NAMES)}" if functions else ""
        yield "", f"    in {file.path}{names}"
        if not functions and file.path not in shown:
            shown.add(file.path)
            yield from _diff(digest.short_diff(file.rows, limit=diff_lines, context=0))


def _groups(review: Review) -> Iterator[_StyledLine]:
    for summary, functions, groups in digest.families(review):
        yield "cyan", f"  {summary} in {counted(functions, 'function')}"
        example = groups[0].example
        if example.old == example.new:
            yield "dim", f"      {example.new}"
        else:
            yield from _diff(digest.short_diff([example]))
        for group in groups[summary == groups[0].summary :]:
            lead = "likewise " if summary == groups[0].summary else ""
            yield "cyan", f"    {lead}{group.summary} in {group.functions:,}"


def _diffs(review: Review, diff_lines: int) -> Iterator[_StyledLine]:
    told = {group.summary for group in review.groups}
    seen: dict[tuple[str, ...], str] = {}
    for file, function, comparison in digest.items(review):
        where = f"{file.path}:{function.line}: {function.name} [{', '.join(comparison.prefixes)}]"
        flags = [flag.name for flag in comparison.flags if flag.name != comparison.change]
        yield "bold", f"  {where}: {', '.join(dict.fromkeys([comparison.change, *flags]))}"
        if description := digest.describe(comparison):
            yield "", f"    {description}"
        whole = tuple(digest.short_diff(comparison.rows, told))
        if whole in seen:
            yield "dim", f"      the same diff as {seen[whole]}"
        else:
            seen[whole] = f"{function.name} [{', '.join(comparison.prefixes)}]"
            is_long = 0 < diff_lines < len(whole)
            yield from _diff(
                digest.short_diff(comparison.rows, told, diff_lines) if is_long else whole
            )


def _rest(review: Review) -> Iterator[_StyledLine]:
    yield from (("", f"  {note}") for note in digest.file_notes(review))
    for file, change, names in digest.by_file(review, ("added", "removed", *COSMETIC)):
        yield "", f"  {change} in {file.path}: {digest.listing(names, _MOST_NAMES)}"


def _diff(lines: Sequence[str]) -> Iterator[_StyledLine]:
    return ((_DIFF_STYLES[line[0]], f"    {line}".rstrip()) for line in lines)

"""The review as a pull-request comment: short where it is unfolded, and within GitHub's limit."""

from collections.abc import Container, Iterable, Sequence
from itertools import chain, islice, takewhile

from checkgen.review.causes import Cause, causes
from checkgen.review.results import COSMETIC, FileReview, Review
from checkgen.review.rewrites import Rewrite
from checkgen.words import counted, quote
from utc.report.review import digest, table
from utc.report.review.causes import variants
from utc.report.review.diff import diff_of, short_diff
from utc.report.review.digest import Item
from utc.report.templating import markdown_block, markdown_code, markdown_text
from utc.report.terminal import visible
from utc.report.wording import rewrite_title

MOST_CHARACTERS = 65_536
MOST_UNFOLDED_LINES = 250

_RESERVED_CHARACTERS = 4_000
"""For headings, folds and the note on what was left out."""
_RESERVED_LINES = 30
_LONGEST_ENTRY = 6_000
_UNFOLDED_DIFF_LINES = 14
_TABLE_ROWS = 12
_MOST_TESTS = 8


def render(review: Review, diff_lines: int) -> str:
    page = _Page()
    page.lines += ["## Changes to generated checks", "", _sentence(digest.headline(review))]
    entries = [_flag(entry) for entry in digest.flagged(review)]
    page.section("Flags", "flag", entries, lines=40, share=0.3)
    page.section("Better or worse", "table", _table(review), lines=_TABLE_ROWS + 8, share=0.15)
    entries = [
        f"- {_code(file.path)}: {_sentence(file.not_understood)}"
        for file in review.files
        if file.not_understood
    ]
    page.section("Not understood", "test", entries, lines=8, share=0.1)

    found = causes(review.groups)
    shown = page.section("Repeated edits", "edit", map(_cause, found), lines=12, share=0.3)
    told = {group.rewrite for cause in found[:shown] for group in cause.groups}

    items = digest.items(review)
    page.section("What else changed", "test", _file_summaries(items), lines=20, share=0.2)
    entries = [f"- {_sentence(note)}" for note in digest.file_notes(review)]
    entries += [
        f"- {change} in {_code(file.path)}: {_sentence(digest.listing(names, 6))}"
        for file, change, names in digest.by_file(review, ("added", "removed", *COSMETIC))
    ]
    page.section("Also", "note", entries, lines=8, share=0.15)

    samples = _samples(items)
    short = min(diff_lines or _UNFOLDED_DIFF_LINES, _UNFOLDED_DIFF_LINES)
    flagged = len(list(takewhile(lambda alike: alike[0].comparison.flags, samples)))
    own = {file.path: file for cause in digest.flagged(review) for file in cause.files}
    inputs = [_own_lines(file, short) for file in own.values() if file.rows]
    # Most diffs of a large review never fit, so they are written only on demand.
    first = (_item(alike[0], told, short, len(alike) - 1) for alike in samples)
    later = (_item(item, told, diff_lines) for alike in samples for item in alike[1:])
    diffs = chain(islice(first, flagged), inputs, first, later)
    page.section(
        "Diffs", "diff", diffs, MOST_UNFOLDED_LINES, share=1, total=len(inputs) + len(items)
    )
    return page.finish()


class _Page:
    """Gives each section what is left of the unfolded lines and of the characters."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._free_lines = MOST_UNFOLDED_LINES - _RESERVED_LINES
        self._free_size = MOST_CHARACTERS - _RESERVED_CHARACTERS
        self._left_out: list[str] = []

    def section(
        self,
        title: str,
        noun: str,
        entries: Iterable[str],
        lines: int,
        share: float,
        total: int = 0,
    ) -> int:
        """Add entries, unfolded within `lines`, and return how many of them are unfolded.

        Given their `total`, it stops reading entries once the space is used up.
        """
        lines, size = min(lines, self._free_lines), int(self._free_size * share)
        unfolded: list[str] = []
        folded: list[str] = []
        left_out = 0
        for entry in entries:
            # Counting bytes is safe however GitHub counts characters.
            cost, height = len(entry.encode()) + 1, entry.count("\n") + 1
            if cost > min(size, _LONGEST_ENTRY):
                left_out += 1
                if total and size < _LONGEST_ENTRY // 4:
                    left_out = total - len(unfolded) - len(folded)
                    break
                continue
            size -= cost
            self._free_size -= cost
            if height <= lines and not folded and not left_out:
                lines -= height
                self._free_lines -= height
                unfolded.append(entry)
            else:
                folded.append(entry)
        if unfolded or folded:
            self.lines += ["", f"### {title}", "", *unfolded]
        if folded:
            summary = f"<details><summary>{counted(len(folded), f'more {noun}')}</summary>"
            self.lines += ["", summary, "", *folded, "", "</details>"]
        if left_out:
            self._left_out.append(f"{counted(left_out, noun)} under “{title}”")
        return len(unfolded)

    def finish(self) -> str:
        if self._left_out:
            self.lines += [
                "",
                f"**Left out** to stay within {MOST_CHARACTERS:,} characters:"
                f" {', '.join(self._left_out)}. `utc review --format html` shows everything.",
            ]
        return "\n".join(self.lines).rstrip("\n") + "\n"


def _flag(cause: digest.Flagged) -> str:
    first = cause._replace(by_test=dict(islice(cause.by_test.items(), _MOST_TESTS)))
    tests = digest.tests_of(first, 4, lambda path: quote(path, 300))
    if rest := len(cause.by_test) - len(first.by_test):
        tests += f" and {counted(rest, 'more test')}"
    return f"- **{cause.flag.name}**: {_sentence(cause.summary)} — {_sentence(tests)}"


def _cause(cause: Cause) -> str:
    first = cause.groups[0].example
    title = rewrite_title(cause.groups[0].rewrite)
    entry = f"- {_sentence(title)} in **{counted(cause.whole.functions, 'function')}**"
    if len(first.rows) == 1 and len(lines := short_diff(first.rows)) == 2:
        entry += f": {' → '.join(_code(line[2:]) for line in lines)}"
    else:
        entry += f", such as {_code(first.function)}"
    if others := variants(cause):
        rest = f" and {len(others) - 30} more" if others[30:] else ""
        entry += f". Likewise {_sentence(', '.join(others[:30]))}{rest}"
    return entry


def _table(review: Review) -> list[str]:
    """In pieces that each have the heading, since a fold may come between two."""
    heading, *rows = table.cells(review) or [[]]
    lines = [
        f"| {' | '.join(markdown_text(visible(cell)) for cell in row)} |"
        for row in (heading, *rows)
    ]
    head = [lines[0], "|---" * len(heading) + "|"]
    pieces = (lines[start : start + _TABLE_ROWS] for start in range(1, len(lines), _TABLE_ROWS))
    worse = [
        *table.lost_subjects(review)[:_MOST_TESTS],
        *(f"worse: {own}" for own in table.worst(review)),
    ]
    worst = "\n".join(f"- {_sentence(sentence)}" for sentence in worse)
    first, *others = ["\n".join([*head, *piece, ""]) for piece in pieces] or [""]
    return [part for part in (first, worst, *others) if part]


def _file_summaries(items: Sequence[Item]) -> list[str]:
    files: dict[str, list[Item]] = {}
    for item in items:
        files.setdefault(item.file.path, []).append(item)
    entries = []
    for path in sorted(files, key=lambda path: -len(files[path])):
        found = files[path]
        classes = ", ".join(dict.fromkeys(item.comparison.change for item in found))
        functions = counted(len({item.function.name for item in found}), "function")
        description = digest.describe(*(item.comparison for item in found), most=4)
        entries.append(f"- {_code(path)}, {functions} ({classes}): {_sentence(description)}")
    return [entry.removesuffix(": ") for entry in entries]


def _samples(items: Sequence[Item]) -> list[list[Item]]:
    """Sets of like diffs, each with its shortest first. The files take turns."""
    sets = [sorted(alike, key=_length) for alike in digest.lookalikes(items)]
    turns: dict[str, int] = {}
    ranks: list[tuple[int, int]] = []
    order = sorted(sets, key=lambda alike: (digest.gravity(alike[0]), -len(alike)))
    for alike in order:
        path = alike[0].file.path
        turns[path] = turns.get(path, -1) + 1
        ranks.append((turns[path], len(ranks)))
    return [order[index] for _, index in sorted(ranks)]


def _length(item: Item) -> int:
    return sum(bool(row.rewrites) for row in item.comparison.rows)


def _item(item: Item, told: Container[Rewrite], diff_lines: int, alike: int = 0) -> str:
    file, function, comparison = item
    flags = dict.fromkeys([comparison.change, *(flag.name for flag in comparison.flags)])
    prefixes = quote(",".join(comparison.prefixes))
    title = f"{quote(function.name)} ({quote(file.path, 300)}, {prefixes}): {', '.join(flags)}"
    parts = [title, digest.describe(comparison), f"{alike:,} more like it below" if alike else ""]
    diff = diff_of(comparison, told, diff_lines)
    return _titled_diff("; ".join(filter(None, parts)), diff)


def _own_lines(file: FileReview, diff_lines: int) -> str:
    diff = short_diff(file.rows, limit=diff_lines, context=0)
    return _titled_diff(f"RUN lines and input of {quote(file.path, 300)}", diff)


def _titled_diff(title: str, diff: Sequence[str]) -> str:
    block = markdown_block("\n".join(map(visible, diff)), "diff")
    return f"{_sentence(title)}\n{block}"


def _code(text: str) -> str:
    return markdown_code(visible(text))


def _sentence(text: str) -> str:
    """Backticks mark the test's own text; see `quote`."""
    parts = enumerate(visible(text).split("`"))
    return "".join(
        markdown_code(part) if index % 2 else markdown_text(part) for index, part in parts
    )

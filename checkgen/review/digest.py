"""A review arranged for reading: what the text, Markdown and HTML reports have in common."""

import re
from collections import Counter
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from checkgen.align import common_ends
from checkgen.review import model
from checkgen.review.groups import is_explained
from checkgen.review.model import Comparison, FileReview, Flag, FunctionReview, Group, Review, Row
from checkgen.review.wording.edits import DECLARATIONS
from checkgen.words import counted, quote

_OPCODE_EDIT = re.compile(r"`([\w.:]+)` became `([\w.:]+)`")
_OPCODE = re.compile(r"(?<!\S)`(?:[A-Z] = )?([\w.]+)")
_TYPE = re.compile(r"\.(?:[bsuf]\d+)?$")
_MERGED_FLAGS = ("new-spills", "new-calls", "weaker-checks")
_WIDTH = 150


class Item(NamedTuple):
    """A diff that is left to read."""

    file: FileReview
    function: FunctionReview
    comparison: Comparison


class Flagged(NamedTuple):
    flag: Flag
    file: FileReview
    functions: list[str]
    """Empty for a flag on the whole file."""


class Story(NamedTuple):
    summary: str
    """The first group's, or one in opcodes alone if the groups differ in their operands."""
    functions: int
    groups: list[Group]


def places(review: Review) -> list[tuple[FileReview, FunctionReview]]:
    return [(file, function) for file in review.files for function in file.functions]


def headline(review: Review) -> str:
    if not review.files:
        return "No test changed."
    everything = places(review)
    tally = Counter(function.change for _, function in everything)
    classes = ", ".join(
        f"{tally[name]:,} {name}" for name in reversed(model.CLASSES) if tally[name]
    )
    lines = counted(sum(file.changed_lines for file in review.files), "changed line")
    size = f"{lines} in {counted(len(review.files), 'test')}"
    if not everything:
        return f"{size}; no function's checks changed."
    flagged = sum(bool(function.flags) for _, function in everything)
    folded = sum(function.folded for _, function in everything)
    return (
        f"{size}, {counted(len(everything), 'function')}: {classes}. {flagged:,} flagged,"
        f" {folded:,} cosmetic or explained by repeated edits,"
        f" {len(everything) - flagged - folded:,} more to read."
    )


def flagged(review: Review) -> list[Flagged]:
    """Each flag once for each file that has it, the gravest first."""
    found = []
    for file in review.files:
        functions: dict[Flag, list[str]] = {flag: [] for flag in file.flags}
        for function in file.functions:
            for flag in function.flags:
                if flag.name not in model.TEST_FLAGS:
                    functions.setdefault(flag, []).append(function.name)
        for name in dict.fromkeys(flag.name for flag in functions):
            alike = {flag: names for flag, names in functions.items() if flag.name == name}
            if len(alike) > 2 and name in _MERGED_FLAGS:
                detail = f"{next(iter(alike)).detail}, and the like"
                merged = dict.fromkeys(each for names in alike.values() for each in names)
                alike = {Flag(name, detail): list(merged)}
            found += [Flagged(flag, file, names) for flag, names in alike.items()]
    return sorted(found, key=lambda each: model.FLAGS.index(each.flag.name))


def families(review: Review) -> list[Story]:
    """The groups, with those together that tell one story."""
    found: dict[tuple[str, ...], list[Group]] = {}
    for group in review.groups:
        found.setdefault(_family_key(group), []).append(group)
    stories = {
        group.summary: key[1]
        for key, groups in found.items()
        for group in groups
        if key[0] == "opcodes" and groups[1:]
    }
    functions: Counter[str] = Counter()
    for _, function in places(review):
        rows = (row for each in function.comparisons for row in each.rows if row.explained)
        functions.update({stories[edit] for row in rows for edit in row.edits if edit in stories})
    everything = [
        Story(key[1], functions[key[1]], groups)
        if groups[0].summary in stories
        else Story(groups[0].summary, groups[0].functions, groups)
        for key, groups in found.items()
    ]
    return sorted(everything, key=lambda family: -_reach(family))


def _reach(family: Story) -> int:
    by_opcodes = family.summary != family.groups[0].summary
    return family.functions if by_opcodes else sum(each.functions for each in family.groups)


def _family_key(group: Group) -> tuple[str, ...]:
    if opcodes := _OPCODE_EDIT.fullmatch(group.summary):
        old, new = (each.rpartition(".") for each in opcodes.groups())
        if old[0] and old[0] == new[0] and old[2][1:] == new[2][1:]:
            return "type", old[2][:1], new[2][:1]  # Such as `.u32` to `.b32`, at any width.
    elif None in (group.example.old, group.example.new):
        sides = [_OPCODE.findall(side) for side in group.summary.split("` became ")]
        if all(sides):
            story = " became ".join(", ".join(map(quote, sorted(set(side)))) for side in sides)
            return "opcodes", story if sides[1:] else story + group.summary.rpartition("`")[2]
    return "alone", group.summary


def items(review: Review) -> list[Item]:
    """The diffs that groups do not explain: flagged ones first, then in the order of the files."""
    found = [
        Item(file, function, comparison)
        for file, function in places(review)
        if not function.folded
        for comparison in function.comparisons
        if comparison.change not in ("added", "removed", *model.COSMETIC)
        and (comparison.flags or not is_explained(comparison))
    ]
    return sorted(found, key=gravity)


def lookalikes(everything: Iterable[Item]) -> list[list[Item]]:
    """Diffs with the same class, flags and kinds of opcodes. They may differ in all else."""
    found: dict[Hashable, list[Item]] = {}
    for item in everything:
        comparison = item.comparison
        stems = [frozenset(name.split(".")[0] for name in each) for each in net_opcodes(comparison)]
        flags = frozenset(flag.name for flag in comparison.flags)
        moves = any(None in (row.old, row.new) for row in comparison.rows if row.unique)
        key = (item.file.path, comparison.change, flags, moves, tuple(stems))
        found.setdefault(key, []).append(item)
    return list(found.values())


def net_opcodes(*comparisons: Comparison) -> tuple[Counter[str], Counter[str]]:
    """The opcodes removed and added, less those that only changed their type or are in a group."""
    balance: Counter[str] = Counter()
    for comparison in comparisons:
        changes = [
            *comparison.opcodes_added,
            *((n, -count) for n, count in comparison.opcodes_removed),
        ]
        for summary in (each for row in comparison.rows if row.explained for each in row.edits):
            if opcodes := _OPCODE_EDIT.fullmatch(summary):
                changes += [(opcodes[1], 1), (opcodes[2], -1)]
        for name, count in changes:
            balance[_TYPE.sub("", name) if "." in name else name] += count
    return -balance, +balance


def describe(*comparisons: Comparison, most: int = 5) -> str:
    """The change in instruction count and in opcodes, as a phrase."""
    parts = list(dict.fromkeys(each.note for each in comparisons if each.note))
    before, after = (sum(each.instructions[side] for each in comparisons) for side in (0, 1))
    if before != after:
        parts.append(f"{before:,} → {counted(after, 'instruction')}")
    for verb, opcodes in zip(("removed", "added"), net_opcodes(*comparisons), strict=True):
        names = [
            f"{count} " * (count > 1) + quote(name) for name, count in opcodes.most_common(most)
        ]
        if names:
            parts.append(f"{verb} {', '.join(names)}{', …' * (len(opcodes) > most)}")
    if not parts and any(each.change == "changed" and each.instructions[0] for each in comparisons):
        return "the same operations, with other operands, types or order"
    return "; ".join(parts)


def short_diff(
    rows: Sequence[Row], told: Container[str] = (), limit: int = 0, context: int = 1
) -> list[str]:
    """Unified diff lines. A row whose edits are all in `told` counts as unchanged."""
    shown = list(_untold(rows, told))
    lines = _unified(shown, context)
    if not limit or len(lines) <= limit:
        return lines
    total = _count_changes(lines)
    if any(row.flagged for row in shown):
        # What a flag is about comes before what happens to be first.
        near = {at + step for at, row in enumerate(shown) if row.flagged for step in (-1, 0, 1)}
        lines = (
            _unified([row if at in near else model.GAP for at, row in enumerate(shown)], context)
            or lines
        )
    lines = lines[: limit - 1]
    hidden = total - _count_changes(lines)
    return lines + [f"  … and {counted(hidden, 'more changed line')}"] * bool(hidden)


def listing(names: Sequence[str], most: int) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quote, names[:most])) + rest


def by_file(review: Review, classes: Container[str]) -> Iterator[tuple[FileReview, str, list[str]]]:
    """The functions of some classes, for each file and class."""
    for file in review.files:
        for change in reversed(model.CLASSES):
            names = [each.name for each in file.functions if each.change == change]
            if names and change in classes:
                yield file, change, names


def file_notes(review: Review) -> list[str]:
    """A sentence for each test that came, went or moved, or in which nothing of weight changed."""
    notes = []
    for file in review.files:
        if file.status == "renamed":
            notes.append(f"{quote(file.old_path, 300)} was renamed to {quote(file.path, 300)}")
        elif file.status != "modified":
            notes.append(f"{quote(file.path, 300)} was {file.status}")
        elif not (file.functions or file.flags or file.not_understood):
            notes.append(f"{quote(file.path, 300)}: only comments or layout changed")
    return notes


def _unified(rows: Sequence[Row], context: int) -> list[str]:
    lines: list[str] = []
    for differs, stretch in groupby(rows, key=lambda row: bool(row.edits)):
        if differs:
            pairs = [_narrowed(row) for row in stretch]
            lines += [f"- {old}" for old, _ in pairs if old is not None]
            lines += [f"+ {new}" for _, new in pairs if new is not None]
        else:
            lines += ["  …" if row == model.GAP else f"  {_narrowed(row)[1]}" for row in stretch]
    return _near_changes(lines, context)


def _count_changes(lines: Sequence[str]) -> int:
    return sum(line[0] in "-+" for line in lines)


def gravity(item: Item) -> int:
    return min(
        (model.FLAGS.index(flag.name) for flag in item.comparison.flags), default=len(model.FLAGS)
    )


def _untold(rows: Sequence[Row], told: Container[str]) -> Iterator[Row]:
    for row in rows:
        if not (row.explained and all(each in told for each in row.edits)):
            yield row
        elif row.old is not None and row.new is not None:
            yield Row(row.new, row.new)
        elif row.edits != (DECLARATIONS,):
            yield row  # Without it, the lines around it would make no sense.


def _narrowed(row: Row) -> tuple[str | None, str | None]:
    """Long lines, cut so that the first difference shows."""
    start = 0
    if row.old and row.new and row.edits and max(len(row.old), len(row.new)) > _WIDTH:
        start = max(common_ends(row.old, row.new)[0] - _WIDTH // 3, 0)
    old, new = (
        text and "…" * bool(start) + text[start:][:_WIDTH] + "…" * (len(text) > start + _WIDTH)
        for text in (row.old, row.new)
    )
    return old, new


def _near_changes(lines: Sequence[str], context: int) -> list[str]:
    changed = [index for index, line in enumerate(lines) if line[0] in "-+"]
    near = {index + step for index in changed for step in range(-context, context + 1)}
    kept: list[str] = []
    for index, line in enumerate(lines):
        if index in near and line != "  …":
            kept.append(line.rstrip() or " ")
        elif kept and kept[-1] != "  …":
            kept.append("  …")
    return kept[:-1] if kept[-1:] == ["  …"] else kept

"""A review arranged for reading: what the text, Markdown and HTML reports have in common."""

import re
from collections import Counter
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from checkgen.review import model
from checkgen.review.groups import is_explained
from checkgen.review.model import Comparison, FileReview, Flag, FunctionReview, Review
from checkgen.words import counted, quote

_OPCODE_EDIT = re.compile(r"`([\w.:]+)` became `([\w.:]+)`")
_TYPE = re.compile(r"\.(?:[bsuf]\d+)?$")
_FATES = (
    "flagged",
    "equivalent",
    "cosmetic",
    "explained by repeated changes of constants",
    "explained by repeated edits",
    "more to read",
)
_MOST_NOTES = 3
_MERGED_FLAGS = ("new-spills", "new-calls", "weaker-checks")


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
    likewise: tuple[FileReview, ...] = ()
    """Other files with the same edit to their RUN lines."""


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
    constants = {group.id for group in review.groups if group.changes_constant}
    fates = Counter(_fate(function, constants) for _, function in everything)
    told = ", ".join(
        f"{fates[e]:,} {e}" for e in _FATES if fates[e] or e in (_FATES[0], _FATES[-1])
    )
    return f"{size}, {counted(len(everything), 'function')}: {classes}. {told}."


def _fate(function: FunctionReview, constants: set[str]) -> str:
    is_cosmetic = function.change in model.COSMETIC
    holds = (
        bool(function.flags),
        function.equivalent and not is_cosmetic,
        is_cosmetic,
        function.folded and not constants.isdisjoint(function.groups),
        function.folded,
        True,
    )
    return _FATES[holds.index(True)]


def risky(review: Review) -> list[tuple[FileReview, FunctionReview]]:
    """The functions with a flag on their code or their checks."""
    return [
        (file, function)
        for file, function in places(review)
        if any(flag.name not in model.TEST_FLAGS for flag in function.flags)
    ]


def equivalent(review: Review) -> list[tuple[FileReview, FunctionReview]]:
    return [(file, function) for file, function in places(review) if function.equivalent]


def flagged(review: Review) -> list[Flagged]:
    """Each flag once for each file that has it, the gravest first."""
    found = []
    by_edit: dict[Hashable, list[FileReview]] = {}
    for file in review.files:
        functions: dict[Flag, list[str]] = {flag: [] for flag in file.flags}
        if edit := _run_line_edit(file):
            by_edit.setdefault(edit, []).append(file)
            functions = {}
        for function in file.functions:
            for flag in function.flags:
                if flag.name not in model.TEST_FLAGS:
                    functions.setdefault(flag, []).append(function.name)
        for name in dict.fromkeys(flag.name for flag in functions):
            alike = {flag: names for flag, names in functions.items() if flag.name == name}
            if len(alike) > 2 and name in _MERGED_FLAGS and all(alike.values()):
                detail = f"{next(iter(alike)).detail}, and the like"
                merged = dict.fromkeys(each for names in alike.values() for each in names)
                alike = {Flag(name, detail): list(merged)}
            found += [Flagged(flag, file, names) for flag, names in alike.items()]
    for first, *others in by_edit.values():
        flag = first.flags[0]
        if others:
            flag = flag._replace(detail=f"the same edit in {counted(len(others) + 1, 'test')}")
        found.append(Flagged(flag, first, [], tuple(others)))
    return sorted(found, key=lambda each: model.FLAGS.index(each.flag.name))


def _run_line_edit(file: FileReview) -> Hashable:
    """The words that its lit lines lost and gained, if that is the file's only flag."""
    if [flag.name for flag in file.flags] != ["run-lines-changed"]:
        return None
    edits = set()
    for row in (each for each in file.rows if each.edits):
        old, new = (Counter((text or "").split()) for text in (row.old, row.new))
        edits.add((tuple(old - new), tuple(new - old)))
    return frozenset(edits)


def items(review: Review) -> list[Item]:
    """The diffs that groups do not explain: flagged ones first, then in the order of the files."""
    found = [
        Item(file, function, comparison)
        for file, function in places(review)
        if not function.folded
        for comparison in function.comparisons
        if comparison.change not in ("added", "removed", *model.COSMETIC)
        and (_is_risky(comparison) or not is_explained(comparison))
    ]
    return sorted(found, key=gravity)


def _is_risky(comparison: Comparison) -> bool:
    return any(flag.name not in model.TEST_FLAGS for flag in comparison.flags)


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


def describe(*comparisons: Comparison, most: int = 5, counts: bool = True) -> str:
    """The change in instruction count and in opcodes, as a phrase."""
    parts = list(dict.fromkeys(each.note for each in comparisons if each.note))[:_MOST_NOTES]
    before, after = (sum(each.instructions[side] for each in comparisons) for side in (0, 1))
    if counts and before != after:
        parts.append(f"{before:,} → {counted(after, 'instruction')}")
    for verb, opcodes in zip(
        ("removed", "added"), net_opcodes(*comparisons) if most else (), strict=False
    ):
        names = [
            f"{count} " * (count > 1) + quote(name) for name, count in opcodes.most_common(most)
        ]
        if names:
            parts.append(f"{verb} {', '.join(names)}{', …' * (len(opcodes) > most)}")
    return "; ".join(parts)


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


def gravity(item: Item) -> int:
    return min(
        (model.FLAGS.index(flag.name) for flag in item.comparison.flags), default=len(model.FLAGS)
    )

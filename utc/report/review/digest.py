"""A review arranged for reading: what the text, Markdown and HTML reports have in common."""

import re
from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from checkgen.review import direction
from checkgen.review.causes import flag_essence
from checkgen.review.flags import TEST_FLAGS, Flag
from checkgen.review.groups import is_explained
from checkgen.review.lines.general import changes_constant
from checkgen.review.results import (
    CLASSES,
    COSMETIC,
    Comparison,
    FileReview,
    FunctionReview,
    Review,
)
from checkgen.words import counted, quote
from utc.report.wording import first_of, flag_summary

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


class Item(NamedTuple):
    """A diff that is left to read."""

    file: FileReview
    function: FunctionReview
    comparison: Comparison


class Flagged(NamedTuple):
    """The flags that have one cause."""

    flags: list[Flag]
    by_test: dict[str, list[str]]
    """The functions that have them; none for a flag on the whole file."""
    files: list[FileReview]
    """Those whose RUN lines and input show the cause."""

    @property
    def flag(self) -> Flag:
        return self.flags[0]

    @property
    def summary(self) -> str:
        if self.files and len(self.by_test) > len(self.files):
            return f"the same edit in {counted(len(self.by_test), 'test')}"
        return flag_summary(self.flags)


def places(review: Review) -> list[tuple[FileReview, FunctionReview]]:
    return [(file, function) for file in review.files for function in file.functions]


def headline(review: Review) -> str:
    if not review.files:
        return "No test changed."
    everything = places(review)
    tally = Counter(function.change for _, function in everything)
    classes = ", ".join(f"{tally[name]:,} {name}" for name in reversed(CLASSES) if tally[name])
    lines = counted(sum(file.changed_lines for file in review.files), "changed line")
    size = f"{lines} in {counted(len(review.files), 'test')}"
    if not everything:
        return f"{size}; no function's checks changed."
    constants = {group.id for group in review.groups if changes_constant(group.rewrite)}
    fates = Counter(_fate(function, constants) for _, function in everything)
    told = ", ".join(
        f"{fates[fate]:,} {fate}"
        for fate in _FATES
        if fates[fate] or fate in (_FATES[0], _FATES[-1])
    )
    return f"{size}, {counted(len(everything), 'function')}: {classes}. {told}."


def _fate(function: FunctionReview, constants: set[str]) -> str:
    is_cosmetic = function.change in COSMETIC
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
    found = (
        (file, function)
        for file, function in places(review)
        if any(flag.name not in TEST_FLAGS for flag in function.flags)
    )
    return sorted(found, key=lambda place: min(map(direction.gravity, place[1].flags)))


def equivalent(review: Review) -> list[tuple[FileReview, FunctionReview]]:
    return [(file, function) for file, function in places(review) if function.equivalent]


def flagged(review: Review) -> list[Flagged]:
    """Each cause once, the gravest first."""
    found: dict[Hashable, Flagged] = {}
    for file in review.files:
        edit = _run_line_edit(file)
        for flag in file.flags:
            cause = found.setdefault(edit or flag_essence(flag), Flagged([], {}, []))
            cause.flags.append(flag)
            if file.path not in cause.by_test and not (edit and cause.files):
                cause.files.append(file)
            cause.by_test[file.path] = []
    for file, function in places(review):
        for flag in (flag for flag in function.flags if flag.name not in TEST_FLAGS):
            cause = found.setdefault((flag_essence(flag),), Flagged([], {}, []))
            cause.flags.append(flag)
            names = cause.by_test.setdefault(file.path, [])
            names += [function.name] * (names[-1:] != [function.name])
    return sorted(found.values(), key=lambda cause: direction.gravity(cause.flag))


def tests_of(cause: Flagged, most_names: int, spelled: Callable[[str], str]) -> str:
    """Each test of a cause, with the first of its functions."""
    tests = [
        spelled(path) + (f": {listing(names, most_names)}" if names else "")
        for path, names in cause.by_test.items()
    ]
    return ("; " if any(cause.by_test.values()) else ", ").join(tests)


def _run_line_edit(file: FileReview) -> Hashable:
    """The words that its lit lines lost and gained, if that is the file's only flag."""
    if [flag.name for flag in file.flags] != ["run-lines-changed"]:
        return None
    edits = set()
    for row in (row for row in file.rows if row.rewrites):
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
        if comparison.change not in ("added", "removed", *COSMETIC)
        and (_is_risky(comparison) or not is_explained(comparison))
    ]
    return sorted(found, key=gravity)


def _is_risky(comparison: Comparison) -> bool:
    return any(flag.name not in TEST_FLAGS for flag in comparison.flags)


def lookalikes(everything: Iterable[Item]) -> list[list[Item]]:
    """Diffs with the same class, flags and kinds of opcodes. They may differ in all else."""
    found: dict[Hashable, list[Item]] = {}
    for item in everything:
        comparison = item.comparison
        stems = [
            frozenset(name.split(".")[0] for name in opcodes) for opcodes in net_opcodes(comparison)
        ]
        flags = frozenset(flag.name for flag in comparison.flags)
        moves = any(row.is_lone and not row.is_groupable for row in comparison.rows)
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
        for row in comparison.rows:
            for rewrite in row.rewrites if row.explained else ():
                if rewrite.kind == "opcode":
                    changes += [(rewrite.old[0], 1), (rewrite.new[0], -1)]
        for name, count in changes:
            balance[_TYPE.sub("", name) if "." in name else name] += count
    return -balance, +balance


def describe(*comparisons: Comparison, most: int = 5, counts: bool = True) -> str:
    """The change in instruction count and in opcodes, as a phrase."""
    parts = list(dict.fromkeys(comparison.note for comparison in comparisons if comparison.note))[
        :_MOST_NOTES
    ]
    before, after = (
        sum(comparison.instructions[side] for comparison in comparisons) for side in (0, 1)
    )
    if counts and before != after:
        parts.append(f"{before:,} → {counted(after, 'instruction')}")
    for verb, opcodes in zip(
        ("removed", "added"), net_opcodes(*comparisons) if most else (), strict=False
    ):
        names = [
            f"{count} {quote(name)}" if count > 1 else quote(name)
            for name, count in opcodes.most_common(most)
        ]
        if names:
            parts.append(f"{verb} {', '.join(names)}{', …' if len(opcodes) > most else ''}")
    return "; ".join(parts)


def listing(names: Sequence[str], most: int) -> str:
    return first_of([quote(name) for name in names], most)


def by_file(review: Review, classes: Container[str]) -> Iterator[tuple[FileReview, str, list[str]]]:
    """The functions of some classes, for each file and class."""
    for file in review.files:
        for change in reversed(CLASSES):
            names = [function.name for function in file.functions if function.change == change]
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


def gravity(item: Item) -> tuple[bool, list[tuple[int, int]]]:
    flags = item.comparison.flags
    return not flags, sorted(map(direction.gravity, flags))[:1]

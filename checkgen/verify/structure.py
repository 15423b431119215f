"""No check is deleted, moved or loosened in a way that lets a regression through."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from checkgen.code.effects import effect_in
from checkgen.code.tokens import opcode_of, tokens_in, tokens_of
from checkgen.filecheck.directives import ATTACHED, CHAINED
from checkgen.filecheck.numbers import Number
from checkgen.review.flags import Flag, Sort
from checkgen.testfile.edits import Edit
from checkgen.verify.placement import Placed, Placement, Versions

_BLOCK_LABEL = re.compile(
    r"(?:[;#@/]+ | *)([-\w.$]+(?=: +; preds = )|[%^]?bb\.?\d+|\S*BB\d+_\d+(?=:))"
)


def deletions(placement: Placement, versions: Versions) -> Iterator[tuple[Edit, Flag]]:
    """A chain may lose lines only where the checks on both sides show that nothing else went."""
    staying = {p.old.line: p for p in placement.checks if p.old and not _has_moved(p)}
    lines = sorted(staying)
    for line, old in placement.deleted.items():
        at = bisect_left(lines, line)
        above = staying[lines[at - 1]] if at else None
        below = staying[lines[at]] if at < len(lines) else None
        if old.suffix not in CHAINED:
            yield versions.removed_by[line], Flag("lost-checks", "deleted")
        elif effect := effect_in(tokens_of(old.parsed)):
            sort: Sort = "lost-calls" if effect == "call" else "lost-stores"
            yield versions.removed_by[line], Flag("lost-work", sort, before=1)
        elif not _is_accounted_for(placement, above, below):
            yield versions.removed_by[line], Flag("lost-checks", "chain-cut")


def _is_accounted_for(placement: Placement, above: Placed | None, below: Placed | None) -> bool:
    """Whether the row in the deleted checks' place is blank, or is checked."""
    if not (above and above.hit) or any(_is_scrap(placement, p) for p in (above, below) if p):
        return False
    output = placement.output
    row = output.row_at(above.hit.end) + 1
    if not "".join(output.rows[row : row + 1]).strip():
        return True
    if not (below and below.hit):
        return False
    return below.check.suffix in CHAINED or output.row_at(below.hit.start) == row


def _is_scrap(placement: Placement, placed: Placed) -> bool:
    """A check that covers little of its line could be matching that of a deleted one."""
    if not placed.hit:
        return False
    before = placement.left_out(placed.hit)[0].strip()
    return len(before) > 2 * (placed.hit.end - placed.hit.start) and "=" not in before


def moves(placement: Placement) -> Iterator[tuple[Edit, Flag]]:
    for placed in placement.checks:
        is_loosened = placed.old and placed.old.suffix in ATTACHED and not placed.check.suffix
        if placed.edit and is_loosened and not _heads_its_chain(placement, placed):
            yield placed.edit, Flag("weaker-checks", "left-chain")
    if not any(map(_has_moved, placement.checks)):
        return
    kept = [(placed, placed.old) for placed in placement.all if placed.old]
    for at, (placed, old) in enumerate(kept):
        if not (placed.edit and _has_moved(placed)):
            continue
        passed = [other for other, was in kept[:at] if was.line > old.line]
        passed += (other for other, was in kept[at + 1 :] if was.line < old.line)
        if any(other.check.suffix == "NOT" for other in passed):
            yield placed.edit, Flag("weaker-checks", "passed-not")
        lines = [_line_of(placement, other) for other in (placed, *passed) if passed]
        # Where one of several equal lines is gone, its check finds the next, and others must move.
        if effect := next((tokens for tokens in map(tokens_in, lines) if effect_in(tokens)), None):
            yield placed.edit, Flag("lost-checks", "moved-effect", opcode_of(effect))
        elif label := next(filter(None, map(_BLOCK_LABEL.match, lines)), None):
            yield placed.edit, Flag("lost-checks", "other-block", label[1])
        elif passed and _matches_twice(placement, placed):
            yield placed.edit, Flag("lost-checks", "moved-vague", old.pattern)


def new_blocks(placement: Placement) -> Iterator[tuple[Edit, Flag]]:
    """A chain that gains a label has its later checks in another block, until it meets a label."""
    gained: list[tuple[Edit, Flag]] = []
    for placed in placement.checks:
        if placed.old and not gained:
            continue
        label = _BLOCK_LABEL.match(_line_of(placement, placed))
        if placed.old:
            yield from () if label else gained
            gained = []
        elif placed.edit and label:
            gained.append((placed.edit, Flag("lost-checks", "other-block", label[1])))


def _matches_twice(placement: Placement, placed: Placed) -> bool:
    """Whether another line between the same labels would do as well, so that it is a guess."""
    output, values = placement.output, dict[str, str | Number]()
    start, end = 0, len(output.text)
    for check, hit, _, _ in placement.checks:
        if hit and check.line < placed.check.line:
            values.update(hit.defined)
            start = hit.end if check.suffix == "LABEL" else start
        elif hit and check.suffix == "LABEL":
            end = hit.start
            break
    taken = {output.row_at(other.hit.start) for other in placement.checks if other.hit}
    line = placed.check.line - placement.offset
    while hit := output.find(placed.check.parsed, values, line, start, end):
        if output.row_at(hit.start) not in taken:
            return True
        start = output.row_end(output.row_at(hit.end)) + 1
    return False


def _has_moved(placed: Placed) -> bool:
    return bool(placed.edit and placed.edit.source)


def _heads_its_chain(placement: Placement, placed: Placed) -> bool:
    """Whether the old head of the chain has become a `-NEXT` below it."""
    below = (other for other in placement.checks if other.check.line > placed.check.line)
    for other in below:
        if other.check.suffix not in ATTACHED or not other.old:
            break
        if other.old and not other.old.suffix:
            return True
    return False


def _line_of(placement: Placement, placed: Placed) -> str:
    return placement.output.rows[placement.output.row_at(placed.hit.start)] if placed.hit else ""

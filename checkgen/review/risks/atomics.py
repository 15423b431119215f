"""Changes to a function's atomics and fences."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from checkgen.align import Pair
from checkgen.atomics import traits
from checkgen.atomics.classify import AtomicOperation, Lowering, classify
from checkgen.atomics.tally import tally
from checkgen.code import mir
from checkgen.code.atomic import Atomic
from checkgen.code.triples import ATOMICS
from checkgen.filecheck.pattern import Pattern
from checkgen.review.flags import Flag, FlagName, replaced
from checkgen.review.lines.edits import untyped
from checkgen.review.names.renaming import Asserted
from checkgen.review.names.statements import Statement
from checkgen.review.risks.finding import Finding


def atomic_findings(
    old: Asserted, new: Asserted, pairs: Sequence[Pair], before: Lowering, after: Lowering
) -> Iterator[Finding]:
    yield from _cache_policies(old, new, pairs)
    if not (before.operations or after.operations):
        return
    atomics = [
        [operation for operation in side.operations if not _is_fence(operation)]
        for side in (before, after)
    ]
    fences = [
        [operation for operation in side.operations if _is_fence(operation)]
        for side in (before, after)
    ]
    if flag := _split_or_joined((old, new), (before, after)) or _lowering_change(before, after):
        yield _finding(flag, atomics)
    else:
        yield from _other_operations((old, new), atomics)
    if before.fences != after.fences:
        yield _finding(replaced("fence-changed", before.fences, after.fences), fences)
    # Where fences came or went, that says it all; fences that stay may have been weakened.
    same_count = len(before.fences) == len(after.fences)
    compared = [before.operations, after.operations] if same_count else atomics
    for name, quality in _QUALITIES:
        was, now = ([quality(operation.instruction) for operation in side] for side in compared)
        # Where atomics came or went, only a quality that is new or gone is news.
        if was and now and (was != now if len(was) == len(now) else set(was) != set(now)):
            was, now = ([operation.instruction.spelling for operation in side] for side in compared)
            yield _finding(replaced(name, was, now), compared)


def _other_operations(
    bodies: tuple[Asserted, Asserted], atomics: Sequence[Sequence[AtomicOperation]]
) -> Iterator[Finding]:
    """Atomics that do something else, or to values of another sign or width."""
    sides = list(zip(bodies, atomics, strict=True))
    was, now = (
        [
            traits.essence(operation.instruction, body.statements[operation.row].text)
            for operation in side
        ]
        for body, side in sides
    )
    if Counter(was) - Counter(now):
        spelled = [[operation.instruction.name for operation in side] for side in atomics]
        if Counter(spelled[0]) != Counter(spelled[1]):
            was, now = spelled
        yield _finding(replaced("atomic-changed", was, now), atomics)
        return
    old_loops, new_loops = (_loop_work(body, side) for body, side in sides)
    if Counter(old_loops.values()) != Counter(new_loops.values()):
        flag = replaced(
            "atomic-changed", old_loops.values(), new_loops.values(), "replaced-in-loop"
        )
        yield Finding(flag, list(old_loops), list(new_loops))
    was, now = (
        [_discards(body.statements[operation.row]) for operation in side] for body, side in sides
    )
    if lost := Counter(filter(None, now)) - Counter(was):
        yield _finding(Flag("ordering-changed", "discarded-load", next(iter(lost))), atomics)


def _loop_work(body: Asserted, atomics: Sequence[AtomicOperation]) -> dict[int, str]:
    """The opcodes that compute the value which each retried CAS stores, by row."""
    found = {}
    for row in (operation.row for operation in atomics if operation.retried):
        while (
            (row := row - 1) >= 0 and row not in found and ":" not in body.statements[row].shape[:2]
        ):
            found[row] = untyped(body.statements[row].opcode)
    return {
        row: name for row, name in found.items() if name and not traits.LOOP_OVERHEAD.match(name)
    }


def _discards(statement: Statement) -> str:
    """The opcode of an atomic that acquires in name only."""
    return statement.opcode if traits.ACQUIRES_NOTHING.match(statement.text) else ""


def ordering_rows(found: Lowering) -> list[int]:
    """The rows of fences, and of atomics that order like one."""
    return [operation.row for operation in found.operations if _orders(operation)]


def _cache_policies(old: Asserted, new: Asserted, pairs: Sequence[Pair]) -> Iterator[Finding]:
    """An atomic load or store may be a plain one with bits that set its scope."""
    rows, was, now = [], [], []
    for i, j in pairs if new.language == "asm" else ():
        if i is not None and j is not None and old.statements[i].shape != new.statements[j].shape:
            sides = old.statements[i], new.statements[j]
            before, after = (traits.scope_bits(side.instruction) for side in sides)
            if sides[1].opcode and after is not None and (before or []) != after:
                rows.append(j)
                was.append(" ".join([sides[0].opcode, *(before or ())]))
                now.append(" ".join([sides[1].opcode, *after]))
    if rows:
        yield Finding(replaced("scope-changed", was, now), (), rows)


def lowering(body: Asserted) -> Lowering:
    # Most functions have no atomic, and far fewer shapes than lines.
    samples = {statement.shape: statement for statement in body.statements}
    if body.language == "mir":
        has_any = any(mir.atomic_in(sample.instruction) for sample in samples.values())
    else:
        shapes = filter(_may_order_in_ir, samples) if body.language == "ir" else samples
        has_any = "lock" in samples or any(
            _is_atomic_or_fence(samples[shape].text) for shape in shapes
        )
    if not has_any:
        return Lowering("non-atomic", ())
    lines = ["" if check.directive in ("NOT", "LABEL") else check.text for check in body.statements]
    return classify(lines, "mir" if body.language == "mir" else "asm")


def _may_order_in_ir(shape: str) -> bool:
    return "atomic" in shape or "fence" in shape or "cmpxchg" in shape or "call " in shape


@lru_cache(maxsize=1 << 14)
def _is_atomic_or_fence(text: str) -> bool:
    plain = Pattern.parse(text).masked == text and "; " not in text
    return bool(ATOMICS.in_code(text.rstrip(";").lstrip("{ ")) if plain else ATOMICS.on_line(text))


def _split_or_joined(bodies: Sequence[Asserted], lowerings: Sequence[Lowering]) -> Flag | None:
    """For atomics that became more and narrower, or fewer and wider."""
    was, now = (
        tally(found, [statement.text for statement in body.statements])
        for body, found in zip(bodies, lowerings, strict=True)
    )
    widths = [{counted.bits for counted in side} or {0} for side in (was, now)]
    numbers = [sum(counted.number for counted in side) for side in (was, now)]
    if widths[0] == widths[1] or numbers[0] == numbers[1] or 0 in widths[0] | widths[1]:
        return None
    return Flag("atomic-lowering", "widths", tallies=(was, now))


def _lowering_change(old: Lowering, new: Lowering) -> Flag | None:
    if old.kind != new.kind:
        return Flag("atomic-lowering", "lowering", old=(old.kind,), new=(new.kind,))
    # One atomic among several may have changed sides.
    was, now = (sum(atomic.retried for atomic in side.operations) for side in (old, new))
    if was != now:
        return Flag("atomic-lowering", "cas-loops", before=was, after=now)
    was, now = (
        sum(atomic.instruction.role == "libcall" for atomic in side.operations)
        for side in (old, new)
    )
    if was != now:
        return Flag("atomic-lowering", "libcalls", before=was, after=now)
    was, now = len(old.atomics), len(new.atomics)
    return Flag("atomic-lowering", "atomics", before=was, after=now) if now < was else None


_QUALITIES: tuple[tuple[FlagName, Callable[[Atomic], str]], ...] = (
    ("ordering-changed", traits.ordering_of),
    ("scope-changed", traits.scope_of),
)


def _is_fence(operation: AtomicOperation) -> bool:
    return operation.instruction.role == "fence"


def _orders(operation: AtomicOperation) -> bool:
    weak = {"default", "unordered", "monotonic", "relaxed", "relax"}
    return _is_fence(operation) or not weak.issuperset(
        traits.ordering_of(operation.instruction).split()
    )


def _finding(flag: Flag, sides: Iterable[Sequence[AtomicOperation]]) -> Finding:
    old_rows, new_rows = ([operation.row for operation in side] for side in sides)
    return Finding(flag, old_rows, new_rows)

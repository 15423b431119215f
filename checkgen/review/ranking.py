"""Whether the code got better or worse."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from checkgen.code.machine import Machine
from checkgen.review.names.renaming import Asserted
from checkgen.review.names.statements import PHYSICAL
from checkgen.review.results import Comparison, Cost, FileReview, FunctionReview, Review
from checkgen.review.risks.code import spill_rows

_FEW = 8
_WORD = re.compile(r"[a-z][a-z\d]{2,}")
_TYPE = re.compile(r"b?[a-z]\d+(?:x\d)?")


class Total(NamedTuple):
    """The changed functions of one target and CPU."""

    target: str
    cpu: str
    functions: int
    better: int
    worse: int
    before: Cost
    after: Cost


class Regression(NamedTuple):
    file: FileReview
    function: FunctionReview
    comparison: Comparison


def costs(old: Asserted, new: Asserted, machine: Machine | None) -> tuple[Cost, Cost] | None:
    """None unless the checks of both versions show every instruction."""
    if new.language == "text" or not (old.is_unbroken and new.is_unbroken):
        return None
    return _cost(old, machine), _cost(new, machine)


def _cost(body: Asserted, machine: Machine | None) -> Cost:
    cost = Cost(len(spill_rows(body)), body.opcodes.total())
    if body.language == "ptx":
        return cost._replace(registers=sum(name.startswith("r%") for name in body.names))
    if body.language == "asm" and machine:
        registers = machine.registers_allotted(_physical_registers(body))
        waits = sum(count for opcode, count in body.opcodes.items() if machine.is_wait(opcode))
        return cost._replace(registers=registers, waits=waits)
    return cost


def _physical_registers(body: Asserted) -> Iterator[str]:
    yield from (name[1:] for name in body.names if name[0] == PHYSICAL)


def growth(comparison: Comparison) -> Cost:
    """By how much each measure rose. The first that differs says if the code is better or worse."""
    before, after = comparison.costs or (Cost(), Cost())
    return Cost(*(b - a for a, b in zip(before, after, strict=True)))


def is_worse(function: FunctionReview) -> bool:
    return any(growth(comparison) > Cost() for comparison in function.comparisons)


def totals(review: Review) -> list[Total]:
    """A function counts once for each CPU, with the sum over its RUN lines for that CPU."""
    found: dict[tuple[str, str], dict[tuple[str, str], list[tuple[Cost, Cost]]]] = {}
    for file, function, comparison in _measured(review):
        for cpu in comparison.cpus:
            measured = found.setdefault(cpu, {}).setdefault((file.path, function.name), [])
            measured += [comparison.costs] if comparison.costs else []
    rows = []
    for cpu, functions in sorted(found.items()):
        sums = [_sums(measured) for measured in functions.values()]
        better, worse = sum(new < old for old, new in sums), sum(new > old for old, new in sums)
        rows.append(Total(*cpu, len(sums), better, worse, *_sums(sums)))
    return rows


def regressions(review: Review) -> list[Regression]:
    """Each function that got worse, with the RUN lines under which it did most; the worst first."""
    worst: dict[tuple[str, str], Regression] = {}
    measured = sorted(_measured(review), key=lambda found: growth(found.comparison), reverse=True)
    for found in measured:
        if growth(found.comparison) > Cost():
            worst.setdefault((found.file.path, found.function.name), found)
    return list(worst.values())


def _measured(review: Review) -> Iterator[Regression]:
    for file in review.files:
        for function in file.functions:
            yield from (
                Regression(file, function, comparison)
                for comparison in function.comparisons
                if comparison.costs
            )


def _sums(pairs: list[tuple[Cost, Cost]]) -> tuple[Cost, Cost]:
    before, after = (Cost(*map(sum, zip(*side, strict=True))) for side in zip(*pairs, strict=True))
    return before, after


def has_swollen(function: FunctionReview) -> bool:
    """Whether its code grew by half, and by more than a few instructions."""
    sizes = (own.instructions for own in function.comparisons if own.costs)
    return any(after - before >= max(before // 2, _FEW) for before, after in sizes)


def operations(body: Asserted) -> frozenset[str]:
    """The words of its opcodes, less types and widths."""
    words = (word for opcode in body.opcodes for word in _WORD.findall(opcode.lower()))
    return frozenset(word for word in words if not _TYPE.fullmatch(word))


def lost_subject(path: str, function: FunctionReview) -> str:
    """An operation that the function or its test is named after, and that it no longer has."""
    names = _WORD.findall(f"{function.name} {path.rpartition('/')[2].rpartition('.')[0]}".lower())
    gone = (own.vanished for own in function.comparisons if own.costs)
    return next((word for vanished in gone for word in names if word in vanished), "")

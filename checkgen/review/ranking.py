"""Whether the code got better or worse."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from checkgen.review.model import Comparison, Cost, FileReview, FunctionReview, Review
from checkgen.review.names.renaming import Asserted
from checkgen.review.names.statements import PHYSICAL
from checkgen.review.risks.code import spill_rows
from checkgen.targets.roles.gpus.amdgpu import WAIT, Amdgpu
from checkgen.targets.roles.model import Machine

_VECTOR_REGISTERS = [re.compile(rf"\b{PHYSICAL}{file}(?:\[\d+:)?(\d{{1,3}})") for file in "va"]


class Total(NamedTuple):
    """The changed functions of one target and chip."""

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
    if body.language == "asm" and isinstance(machine, Amdgpu):
        # A wave is given every vector register up to the highest that it uses.
        names = " ".join(body.names)
        highest = (max(map(int, each.findall(names)), default=-1) + 1 for each in _VECTOR_REGISTERS)
        waits = sum(
            n for name, n in body.opcodes.items() if "wait" in name and WAIT.match(f"{name} ")
        )
        return Cost(*cost[:2], sum(highest), waits)
    return cost


def growth(comparison: Comparison) -> Cost:
    """By how much each measure rose. The first that differs says if the code is better or worse."""
    before, after = comparison.costs or (Cost(), Cost())
    return Cost(*(b - a for a, b in zip(before, after, strict=True)))


def is_worse(function: FunctionReview) -> bool:
    return any(growth(each) > Cost() for each in function.comparisons)


def totals(review: Review) -> list[Total]:
    """A function counts once for each chip, with the sum over its RUN lines for that chip."""
    found: dict[tuple[str, str], dict[tuple[str, str], list[tuple[Cost, Cost]]]] = {}
    for file, function, comparison in _measured(review):
        for chip in comparison.chips if comparison.costs else ():
            measured = found.setdefault(chip, {}).setdefault((file.path, function.name), [])
            measured += [comparison.costs] if comparison.costs else []
    rows = []
    for chip, functions in sorted(found.items()):
        sums = [_sums(each) for each in functions.values()]
        better, worse = sum(new < old for old, new in sums), sum(new > old for old, new in sums)
        rows.append(Total(*chip, len(sums), better, worse, *_sums(sums)))
    return rows


def regressions(review: Review) -> list[Regression]:
    """Each function that got worse, with the RUN lines under which it did most; the worst first."""
    worst: dict[tuple[str, str], Regression] = {}
    for each in sorted(_measured(review), key=lambda each: growth(each.comparison), reverse=True):
        if growth(each.comparison) > Cost():
            worst.setdefault((each.file.path, each.function.name), each)
    return list(worst.values())


def describe_growth(comparison: Comparison) -> str:
    before, after = comparison.costs or (Cost(), Cost())
    measures = zip(Cost._fields, before, after, strict=True)
    return ", ".join(f"{name} {old:,} → {new:,}" for name, old, new in measures if old != new)


def _measured(review: Review) -> Iterator[Regression]:
    for file in review.files:
        for function in file.functions:
            yield from (Regression(file, function, e) for e in function.comparisons if e.costs)


def _sums(pairs: list[tuple[Cost, Cost]]) -> tuple[Cost, Cost]:
    before, after = (Cost(*map(sum, zip(*side, strict=True))) for side in zip(*pairs, strict=True))
    return before, after


def summed(parts: Iterable[Total]) -> list[Total]:
    """The totals of several reviews, as one."""
    by_chip: dict[tuple[str, str], list[Total]] = {}
    for part in parts:
        by_chip.setdefault((part.target, part.cpu), []).append(part)
    rows = []
    for (target, cpu), own in sorted(by_chip.items()):
        functions, better, worse = (sum(each) for each in zip(*(e[2:5] for e in own), strict=True))
        costs = _sums([(each.before, each.after) for each in own])
        rows.append(Total(target, cpu, functions, better, worse, *costs))
    return rows

"""The better-or-worse table as cells, which each format lays out."""

from checkgen.review import ranking
from checkgen.review.results import Comparison, Cost, Review
from checkgen.words import quote
from utc.report.wording import first_of

_MEASURES = ("instructions", "spills", "registers", "waits")
_MOST_REGRESSIONS = 5


def cells(review: Review) -> list[list[str]]:
    """The heading and a row for each CPU on which a function got better or worse."""
    totals = ranking.totals(review)
    if not any(total.better or total.worse for total in totals):
        return []
    measures = [
        name
        for name in _MEASURES
        if any(getattr(total.before, name) or getattr(total.after, name) for total in totals)
    ]
    rows = [
        [
            cpu_name(total.target, total.cpu),
            *(f"{count:,}" for count in (total.functions, total.better, total.worse)),
            *(
                _change(getattr(total.before, name), getattr(total.after, name))
                for name in measures
            ),
        ]
        for total in totals
        if total.better or total.worse
    ]
    return [["target", "functions", "better", "worse", *measures], *rows]


def cpu_name(target: str, cpu: str) -> str:
    return f"{target or 'default'} {cpu}".strip()


def worst(review: Review) -> list[str]:
    """A sentence for each of the worst regressions."""
    return [
        f"{quote(function.name)} in {quote(file.path, 300)} [{', '.join(comparison.prefixes)}]:"
        f" {describe_growth(comparison)}"
        for file, function, comparison in ranking.regressions(review)[:_MOST_REGRESSIONS]
    ]


def lost_subjects(review: Review) -> list[str]:
    """A sentence for each test that no longer has an instruction which it is named after."""
    lost: dict[tuple[str, str], list[str]] = {}
    for file in review.files:
        for function in file.functions:
            if subject := ranking.lost_subject(file.path, function):
                lost.setdefault((file.path, subject), []).append(quote(function.name))
    return [
        f"{quote(subject)} is gone from {first_of(names, 3)} in {quote(path, 300)}"
        for (path, subject), names in lost.items()
    ]


def describe_growth(comparison: Comparison) -> str:
    before, after = comparison.costs or (Cost(), Cost())
    measures = zip(Cost._fields, before, after, strict=True)
    return ", ".join(f"{name} {old:,} → {new:,}" for name, old, new in measures if old != new)


def _change(before: int, after: int) -> str:
    return f"{before:,} → {after:,}" if before != after else f"{before:,}" if before else ""

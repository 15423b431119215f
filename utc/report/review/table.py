"""The better-or-worse table as cells, which each format lays out."""

from checkgen.review import ranking
from checkgen.review.model import Review
from checkgen.words import quote

_MEASURES = ("instructions", "spills", "registers", "waits")
_MOST_REGRESSIONS = 5


def cells(review: Review) -> list[list[str]]:
    """The heading and a row for each chip on which a function got better or worse."""
    totals = ranking.totals(review)
    if not any(each.better or each.worse for each in totals):
        return []
    measures = [
        name
        for name in _MEASURES
        if any(getattr(each.before, name) or getattr(each.after, name) for each in totals)
    ]
    rows = [
        [
            chip_name(each.target, each.cpu),
            *(f"{count:,}" for count in (each.functions, each.better, each.worse)),
            *(_change(getattr(each.before, name), getattr(each.after, name)) for name in measures),
        ]
        for each in totals
        if each.better or each.worse
    ]
    return [["target", "functions", "better", "worse", *measures], *rows]


def chip_name(target: str, cpu: str) -> str:
    return f"{target or 'default'} {cpu}".strip()


def worst(review: Review) -> list[str]:
    """A sentence for each of the worst regressions."""
    return [
        f"{quote(function.name)} in {quote(file.path, 300)} [{', '.join(comparison.prefixes)}]:"
        f" {ranking.describe_growth(comparison)}"
        for file, function, comparison in ranking.regressions(review)[:_MOST_REGRESSIONS]
    ]


def _change(before: int, after: int) -> str:
    return f"{before:,} → {after:,}" if before != after else f"{before:,}" * bool(before)

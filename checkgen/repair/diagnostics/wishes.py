"""Turns each RUN line's complaints into what the test should expect, and under which prefixes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from checkgen.prefixes.cover import cover
from checkgen.problems import Problem
from checkgen.repair.diagnostics.wording import expected_text, reworded
from checkgen.review.diagnostics import likeliest_pairs
from checkgen.testfile.expectations import Expectation, Expectations
from checkgen.words import quote


class Seen(NamedTuple):
    """A diagnostic that nothing expects."""

    place: int | str
    severity: str
    message: str


class Verification(NamedTuple):
    """One command that checks its own diagnostics, and what it complains of."""

    line: int
    prefixes: tuple[str, ...]
    missing: Sequence[Expectation]
    """Each once for each time that it was not seen."""
    unexpected: Sequence[Seen]
    reads: Callable[[int], bool]
    """Whether it compiles a line, as far as is known."""


class Wish(NamedTuple):
    prefix: str
    severity: str
    text: str
    times: int


class Wishes(NamedTuple):
    instead: dict[Expectation, list[Wish]]
    added: dict[int | str, list[Wish]]


_Said = tuple[str, str]
"""A severity and a text."""


def wishes(expected: Expectations, runs: Sequence[Verification]) -> Wishes:
    """Raises `Problem` if no prefixes tell the RUN lines apart."""
    fates: defaultdict[Expectation, dict[int, list[Seen | None]]] = defaultdict(dict)
    news: defaultdict[int | str, dict[int, Counter[_Said]]] = defaultdict(dict)
    for index, run in enumerate(runs):
        for old, new in _paired(expected, run):
            if old:
                fates[old].setdefault(index, []).append(new)
            elif new:
                said = new.severity, expected_text(new.message)
                news[new.place].setdefault(index, Counter())[said] += 1
    granting = _Granting(expected, runs)
    instead = {old: granting.instead_of(old, fate) for old, fate in fates.items()}
    added = {place: granting.added_at(place, wanted) for place, wanted in news.items()}
    return Wishes(instead, added)


def _paired(
    expected: Expectations, run: Verification
) -> Iterator[tuple[Expectation | None, Seen | None]]:
    places: defaultdict[object, tuple[list[Expectation], list[Seen]]] = defaultdict(
        lambda: ([], [])
    )
    for old in run.missing:
        target = expected.target(old)
        places[target if isinstance(target, int) else None][0].append(old)
    for new in run.unexpected:
        # One for any line takes a diagnostic that no other is on the line of.
        is_own = isinstance(new.place, int) and (new.place in places or None not in places)
        places[new.place if is_own else None][1].append(new)
    for was, now in places.values():
        yield from likeliest_pairs(
            [(own.severity, own.text, own) for own in was],
            [(own.severity, own.message, own) for own in now],
        )


class _Granting:
    def __init__(self, expected: Expectations, runs: Sequence[Verification]) -> None:
        self._runs = runs
        uses = Counter(own.prefix for own in expected.all)
        prefixes = sorted({p for run in runs for p in run.prefixes}, key=lambda p: (-uses[p], p))
        self._readers = {
            prefix: {index for index, run in enumerate(runs) if prefix in run.prefixes}
            for prefix in prefixes
        }

    def instead_of(self, old: Expectation, fate: Mapping[int, list[Seen | None]]) -> list[Wish]:
        active = {at for at, run in enumerate(self._runs) if at in fate or run.reads(old.line)}
        messages = [new for seen in fate.values() for new in seen if new]
        texts = {new: reworded(old.text, old.is_regex, new.message) for new in messages}
        if shared := [t for t in texts.values() if all(t in new.message for new in messages)]:
            texts = dict.fromkeys(texts, max(shared, key=len))
        wanted = {}
        for index in sorted(self._readers[old.prefix] & active):
            seen = fate.get(index, [])
            wanted[index] = Counter({(old.severity, old.text): old.least - len(seen)})
            wanted[index].update((new.severity, texts[new]) for new in seen if new)
        return list(self._granted(wanted, active, old.line, old.prefix))

    def added_at(self, place: int | str, wanted: Mapping[int, Counter[_Said]]) -> list[Wish]:
        line = place if isinstance(place, int) else 1
        active = {at for at, run in enumerate(self._runs) if at in wanted or run.reads(line)}
        return list(self._granted(wanted, active, line, ""))

    def _granted(
        self, wanted: Mapping[int, Counter[_Said]], active: set[int], line: int, preferred: str
    ) -> Iterator[Wish]:
        order = sorted(self._readers, key=lambda prefix: prefix != preferred)
        readers = {prefix: self._readers[prefix] & active for prefix in order}
        for said in dict.fromkeys(said for counts in wanted.values() for said in +counts):
            given: Counter[str] = Counter()
            for level in range(max(counts[said] for counts in wanted.values())):
                wanting = {index for index, counts in wanted.items() if counts[said] > level}
                if not (prefixes := cover(wanting, readers)):
                    numbers = ", ".join(str(self._runs[index].line) for index in sorted(wanting))
                    cause = "the RUN lines that share a `-verify` prefix no longer agree"
                    advice = f"RUN line {numbers} needs a prefix of its own for {quote(said[1])}."
                    raise Problem(cause, line, advice)
                given.update(prefixes)
            yield from (Wish(prefix, *said, count) for prefix, count in given.items())

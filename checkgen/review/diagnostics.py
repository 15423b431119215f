"""What changed in the diagnostics that a test expects."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import TypeVar

from checkgen.align import align, common_ends, matches
from checkgen.review.flags import Flag
from checkgen.review.results import DIAGNOSTICS, Comparison, FunctionReview, Row
from checkgen.review.rewrites import Rewrite
from checkgen.testfile.expectations import Expectation, Expectations

_Old = TypeVar("_Old")
_New = TypeVar("_New")

_WORD = re.compile(r"can't|\w+")
_QUOTED = re.compile(r"(?<!\w)'[^']+'")
_NEGATION = re.compile(r"\b(?:not?|cannot|never|without)\b|n't\b")
_TOKEN = re.compile(r"\w+(?:'t|::)?|\S")
_SAME_WORDS = 0.5
_NEGATING = ("un", "in", "im", "non", "dis")
_OPPOSITES = [
    set(pair.split("/"))
    for pair in re.findall(
        r"\S+",
        """true/false many/few more/fewer more/less greater/less larger/smaller large/small
        long/short longer/shorter high/low higher/lower upper/lower minimum/maximum least/most
        before/after left/right first/last read/write load/store acquire/release enabled/disabled
        positive/negative overflow/underflow implicit/explicit lvalue/rvalue inside/outside
        public/private present/missing allowed/forbidden""",
    )
]


def likeness(old: str, new: str) -> float:
    """The share of the shorter text's words that the other has too."""
    was, now = (Counter(_WORD.findall(text.replace("can't", "cannot"))) for text in (old, new))
    return (was & now).total() / max(min(was.total(), now.total()), 1)


def is_rewording(old: str, new: str) -> bool:
    """Whether two texts make the same complaint, of the same thing."""
    was, now = (_QUOTED.sub("", text) for text in (old, new))
    if likeness(was, now) < _SAME_WORDS and was.split() != now.split():
        return False
    numbers = [set(re.findall(r"\b\d+\b", text)) for text in (old, new)]
    is_renumbered = numbers[0] - numbers[1] and numbers[1] - numbers[0]
    is_renamed = _names_another(old, new) and _names_another(new, old)
    is_negated = bool(_NEGATION.search(was)) != bool(_NEGATION.search(now))
    return not (is_renumbered or is_renamed or is_negated or _has_opposites(was, now))


def _has_opposites(old: str, new: str) -> bool:
    was, now = (set(_WORD.findall(text.lower())) for text in (old, new))
    return any(
        {one, other} in _OPPOSITES or any(negation + one == other for negation in _NEGATING)
        for pair in product(was - now, now - was)
        for one, other in (pair, pair[::-1])
    )


def _names_another(text: str, other: str) -> bool:
    """A name may gain or lose its qualifiers."""
    words = {word.strip("_").lower() for word in _WORD.findall(other)}
    names = (_WORD.findall(quoted)[-1:] for quoted in _QUOTED.findall(text))
    return any(name and name[0].strip("_").lower() not in words for name in names)


def likeliest_pairs(
    old: Sequence[tuple[str, str, _Old]], new: Sequence[tuple[str, str, _New]]
) -> Iterator[tuple[_Old | None, _New | None]]:
    """Of the diagnostics at one place, each given by its severity, its text and itself."""

    def fit(pair: tuple[int, int]) -> tuple[bool, bool, float]:
        (was, before, _), (now, after, _) = old[pair[0]], new[pair[1]]
        return is_rewording(before, after), was == now, likeness(before, after)

    gone, come = set(range(len(old))), set(range(len(new)))
    for i, j in sorted(product(gone, come), key=fit, reverse=True):
        if i in gone and j in come and any(fit((i, j))[:2]):
            gone.remove(i)
            come.remove(j)
            yield old[i][2], new[j][2]
    yield from ((old[i][2], None) for i in sorted(gone))
    yield from ((None, new[j][2]) for j in sorted(come))


def review_expectations(
    old: Expectations, new: Expectations, prefix_sets: Iterable[tuple[str, ...]]
) -> list[FunctionReview]:
    """As one function, if anything changed. Each set of prefixes is that of some RUN line."""
    code = [[at for at, line in enumerate(side.code, 1) if line] for side in (old, new)]
    texts = [[side.code[at - 1] for at in own] for side, own in zip((old, new), code, strict=True)]
    pairs = align(texts[0], texts[1], (str, str), (bool, bool))
    moved = {code[0][i]: code[1][j] for i, j in pairs if i is not None and j is not None}
    rows: dict[tuple[int | str, Row], Flag | None] = {}
    for prefixes in prefix_sets:
        was, now = _by_place(old, prefixes, moved), _by_place(new, prefixes, None)
        for place in {**now, **was}:
            before, after = _without_common(was.get(place, []), now.get(place, []))
            sides = ([(own.severity, own.text, own) for own in side] for side in (before, after))
            for pair in likeliest_pairs(*sides):
                row, flag = _changed(*pair)
                rows[place, row] = flag
    if not rows:
        return []
    flags = tuple(dict.fromkeys(filter(None, rows.values())))
    comparison = Comparison("changed", flags=flags, rows=tuple(row for _, row in rows))
    line = min((place for place, _ in rows if isinstance(place, int) and place > 0), default=1)
    return [FunctionReview(DIAGNOSTICS, line, "changed", flags, (comparison,))]


def _by_place(
    side: Expectations, prefixes: tuple[str, ...], moved: dict[int, int] | None
) -> dict[int | str, list[Expectation]]:
    """Each once for each time that it must be seen. Places are those of the new version."""
    found: dict[int | str, list[Expectation]] = {}
    for own in side.all:
        if own.prefix in prefixes and own.severity:
            place = side.target(own)
            if isinstance(place, int):
                # One on a line without code goes with the next line that has some.
                code = (at for at in range(max(place, 1), len(side.code) + 1) if side.code[at - 1])
                place = next(code, 0)
                place = place if moved is None else moved.get(place, -place)
            found.setdefault(place, []).extend([own] * max(min(own.least, 100), 1))
    return found


def _without_common(
    old: Sequence[Expectation], new: Sequence[Expectation]
) -> tuple[list[Expectation], list[Expectation]]:
    sides = [sorted(side, key=_said) for side in (old, new)]
    kept = matches(*([*map(_said, side)] for side in sides))
    gone = [own for at, own in enumerate(sides[0]) if at not in {i for i, _ in kept}]
    return gone, [own for at, own in enumerate(sides[1]) if at not in {j for _, j in kept}]


def _said(expectation: Expectation) -> tuple[str, str, bool]:
    return (
        expectation.severity,
        expectation.text.strip(),
        expectation.times.isdecimal() or not expectation.times,
    )


def _changed(old: Expectation | None, new: Expectation | None) -> tuple[Row, Flag | None]:
    was, now = (f"{own.severity}: {own.text.strip()}" if own else None for own in (old, new))
    gone, come = ((text,) if text else () for text in (was, now))
    flag: Flag | None = Flag("diagnostic-changed", "diagnostic", old=gone, new=come)
    if old and new and old.severity == new.severity and is_rewording(old.text, new.text):
        if not _is_looser(old, new):
            return Row(was, now, (_rewording(old.text, new.text),)), None
        flag = Flag("weaker-checks", "less-said", old=gone, new=come)
    elif new and not old and new.severity in ("note", "remark"):
        flag = None
    rewrite = Rewrite("lines", _general(was), _general(now))
    return Row(was, now, (rewrite,), flagged=bool(flag)), flag


def _general(text: str | None) -> tuple[str, ...]:
    """Without the names that differ from one place to the next."""
    return (_QUOTED.sub("'_'", text),) if text else ()


def _is_looser(old: Expectation, new: Expectation) -> bool:
    wildcards = [own.text.count("{{") * own.is_regex + (not _said(own)[2]) for own in (old, new)]
    return wildcards[1] > wildcards[0] or 3 * len(new.text) < len(old.text)


def _rewording(old: str, new: str) -> Rewrite:
    """A message that changed in several places has one rewording, from the first to the last."""
    was, now = (list(_TOKEN.finditer(text)) for text in (old, new))
    head, tail = common_ends([token[0] for token in was], [token[0] for token in now])
    gone, come = (
        own[0].string[own[0].start() : own[-1].end()] if own else ""
        for own in (tokens[head : len(tokens) - tail] for tokens in (was, now))
    )
    return Rewrite("message", _general(gone), _general(come))

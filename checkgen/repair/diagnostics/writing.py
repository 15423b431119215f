"""Writes expectations into a test's comments, in the manner of their neighbours."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from checkgen.repair.diagnostics.wishes import Wish, Wishes
from checkgen.review.results import DIAGNOSTICS
from checkgen.testfile.edits import Edit
from checkgen.testfile.expectations import Expectation, Expectations

_GONE = "\0"
_LONGEST_LINE = 160
_SLOT = re.compile(r"(\s*(?://+ ?)?\s*)(.*?)\s*\\?")
_CHECK = re.compile(r"\b[A-Z][\w-]*:")
_NUMBERED = re.compile(r"[-+]?\d{1,9}")


@dataclass
class _Line:
    """One of the old test. What is added around it counts its places from it."""

    text: str
    above: list[str] = field(default_factory=list)
    below: list[str] = field(default_factory=list)


def edits_for(
    expected: Expectations, wishes: Wishes, silent: Iterable[str], may_move: bool
) -> list[Edit]:
    """The prefixes that are `silent` get `-no-diagnostics`. Unless it `may_move`, no line does."""
    writer = _Writer(expected, wishes, may_move or expected.is_mlir)
    for place, added in wishes.added.items():
        for wish in added:
            writer.add(place, wish)
    for prefix in silent:
        writer.add_silence(prefix)
    return writer.edits()


class _Writer:
    def __init__(self, expected: Expectations, wishes: Wishes, may_move: bool) -> None:
        self._old, self._may_move = expected, may_move
        self._prefixes = {own.prefix for own in expected.all}
        self._prefixes.update(
            w.prefix for own in (*wishes.added.values(), *wishes.instead.values()) for w in own
        )
        gaps = [own.head[0].rstrip("{")[-1:].isspace() for own in expected.all if own.severity]
        self._gap = " " * (2 * sum(gaps) >= len(gaps))
        self._in_blocks = bool(expected.comments) and all(
            expected.test.text[span.start + 1] == "*" for span in expected.comments
        )
        self._new = self._reread(self._replaced(wishes))
        self._lines = [_Line(text) for text in self._new.test.lines]

    def _reread(self, text: str) -> Expectations:
        return Expectations(self._old.test.with_text(text), self._prefixes)

    def _replaced(self, wishes: Wishes) -> str:
        """The test with as many lines as it had."""
        text = self._old.test.text
        for old in sorted(wishes.instead, key=lambda own: -own.end):
            new = " ".join(_respelled(old, wish) for wish in wishes.instead[old]) or _GONE
            kept_lines = "\\\n" * (old.written.count("\n") - new.count("\n"))
            text = text[: old.head.start()] + new + kept_lines + text[old.end :]
        for span in reversed(self._reread(text).comments):
            if _GONE in (comment := text[span.start : span.stop]):
                before = text[: span.start]
                tidy = _tidied(comment)
                text = (
                    (before if tidy[:1] == "/" else before.rstrip(" \t")) + tidy + text[span.stop :]
                )
        return text

    def add(self, place: int | str, wish: Wish) -> None:
        if isinstance(place, str):
            self._add_at_top(self._spelled(wish, place))
            return
        line, new = self._lines[place - 1], self._new
        own_lines = [
            own for own in new.all if new.target(own) == place and not new.code[own.line - 1]
        ]
        if self._may_move and (own_lines or new.is_mlir):
            self._add_beside(own_lines[-1] if own_lines else None, place, wish)
            return
        longer = self._with_comment(place, self._spelled(wish))
        is_crowded = "{{" in line.text and len(longer) > _LONGEST_LINE
        if longer and not (is_crowded and self._may_move):
            line.text = longer
        else:
            last = self._end_of(place)
            self._add_below(last, self._spelled(wish, f"{place - last:+}"), like=place)

    def add_silence(self, prefix: str) -> None:
        self._add_at_top(f"{prefix}-no-diagnostics")

    def _add_at_top(self, directive: str) -> None:
        """Below the RUN lines, or at the start of the part that has expectations."""
        test = self._new.test
        first = min((own.line for own in self._old.all), default=1)
        runs = [own.line for own in test.lit_lines if own.keyword == "RUN:"]
        in_a_row = (line for line in runs if line + 1 not in runs)
        line = self._end_of(test.part_at(first).line or next(in_a_row, 1))
        self._add_below(line, directive, like=line)

    def _add_beside(self, neighbour: Expectation | None, place: int, wish: Wish) -> None:
        habits = [own.place for own in self._old.all]
        if neighbour:
            line = self._end_of(neighbour.line)
            where = f"{place - line:+}" if _NUMBERED.fullmatch(neighbour.place) else neighbour.place
            self._add_below(line, self._spelled(wish, where), like=neighbour.line)
        else:
            where = "below" if habits.count("below") >= habits.count("+1") else "+0"
            self._lines[place - 1].above.append(self._comment(self._spelled(wish, where), place))

    def _add_below(self, line: int, directive: str, like: int) -> None:
        self._lines[line - 1].below.append(self._comment(directive, like))

    def _comment(self, directive: str, like: int) -> str:
        text = self._lines[like - 1].text
        indent = text[: len(text) - len(text.lstrip())]
        return f"{indent}/* {directive} */" if self._in_blocks else f"{indent}// {directive}"

    def _end_of(self, line: int) -> int:
        """The last line of what goes on from this one, as a macro or a comment may."""
        new = self._new
        while line < len(self._lines) and (
            self._lines[line - 1].text.endswith("\\")
            or line + 1 in new.test.string_lines
            or any(new.starts[line] - 1 in span for span in new.comments)
        ):
            line += 1
        return line

    def _with_comment(self, number: int, directive: str) -> str:
        """Empty if the line cannot take one."""
        text, new = self._lines[number - 1].text, self._new
        start, stop = new.starts[number - 1], new.starts[number] - 1
        if any(start - 1 in span for span in new.comments) or number + 1 in new.test.string_lines:
            return ""
        trailing = next(
            (span for span in new.comments if start <= span.start < stop <= span.stop), None
        )
        at = trailing.start - start if trailing else len(text)
        body = text.removesuffix("\\").rstrip()
        ending = " \\" * text.endswith("\\")
        if text[at : at + 2] == "/*" or _CHECK.search(text[at:].partition("{{")[0]):
            return f"{text[:at]}/* {directive} */ {text[at:]}"
        if trailing or (text != new.test.lines[number - 1] and "//" in text and not ending):
            return f"{body} {directive}{ending}"
        if ending or self._in_blocks:
            return f"{body} /* {directive} */{ending}"
        return f"{body} // {directive}".removeprefix(" " * (not body))

    def _spelled(self, wish: Wish, place: str = "") -> str:
        where = f"{' ' * self._old.is_mlir}@{place}" if place else ""
        count = f" {wish.times}" if wish.times > 1 and not self._old.is_mlir else ""
        return f"{wish.prefix}-{wish.severity}{where}{count}{self._gap}{{{{{wish.text}}}}}"

    def edits(self) -> list[Edit]:
        old, rows = self._old.test.lines, self._rows()
        texts = self._retargeted(rows)
        found: dict[int, list[str]] = {number: [] for number in range(1, len(old) + 1)}
        for (origin, _), text in zip(rows, texts, strict=True):
            found[origin].append(text)
        return [
            Edit(number, 1, tuple(lines), DIAGNOSTICS)
            for number, lines in found.items()
            if lines != [old[number - 1]]
        ]

    def _rows(self) -> list[tuple[int, str]]:
        """Each new line, with the old one that it counts its places from."""
        rows = []
        self._now_at: dict[int, int] = {}
        for number, (line, old) in enumerate(
            zip(self._lines, self._old.test.lines, strict=True), 1
        ):
            rows += [(number, text) for text in line.above]
            self._now_at[number] = len(rows) + 1
            if line.text.strip() or not old.strip() or not self._may_move:
                rows.append((number, line.text))
            rows += [(number, text) for text in line.below]
        return rows

    def _retargeted(self, rows: Sequence[tuple[int, str]]) -> list[str]:
        text = "\n".join(text for _, text in rows)
        new = self._reread(text)
        for own in reversed([own for own in new.all if _NUMBERED.fullmatch(own.place)]):
            origin = rows[own.line - 1][0]
            is_relative = own.place[0] in "+-"
            target = int(own.place) + (origin if is_relative else self._old.lines_above(origin))
            now = self._now_at.get(target, target + len(rows) - len(self._lines))
            number = now - (own.line if is_relative else new.lines_above(own.line))
            if number != int(own.place):
                place = f"{number:+}" if is_relative else str(number)
                text = text[: own.head.start("place")] + place + text[own.head.end("place") :]
        return text.split("\n")


def _respelled(old: Expectation, wish: Wish) -> str:
    head = old.head
    tail = head.string[head.end("severity") : head.start("opening")]
    if old.is_regex and "{{" not in wish.text:
        tail = tail.replace("-re", "", 1)
    if wish.times != old.least:
        at = (head.start("count") if old.times else head.start("opening")) - head.start("opening")
        before, after = (tail[:at], tail[at:][len(old.times) :]) if at else (tail, "")
        tail = f"{before.rstrip()} {wish.times}{after or ' '}" if wish.times > 1 else before
    width = 2 if old.is_regex or old.text.startswith("{") else len(head["opening"])
    return f"{wish.prefix}-{wish.severity}{tail}{'{' * width}{wish.text}{'}' * width}"


def _tidied(comment: str) -> str:
    """Less the expectations that are gone. Its lines stay, and the last ones may be empty."""
    if comment.startswith("/*"):
        rest = re.sub(f" ?{_GONE}", "", comment)
        return rest if rest.strip("/* \t") else ""
    slots = [found.groups() for found in map(_SLOT.fullmatch, comment.split("\n")) if found]
    contents = (re.sub(f"(?:// ?)?{_GONE} ?", "", content).strip() for _, content in slots)
    kept = [content for content in contents if content]
    filled = " \\\n".join(lead + content for (lead, _), content in zip(slots, kept, strict=False))
    return filled + "\n" * (len(slots) - max(len(kept), 1))

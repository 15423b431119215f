"""Mend the checks that one FileCheck run reads."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checkgen.filecheck.matching import Input
from checkgen.filecheck.numbers import Number, Numeric, Values
from checkgen.mend.block.doubts import Doubt, doubts
from checkgen.mend.block.lookalikes import Lookalikes
from checkgen.mend.block.model import ATTACHED, Placed, Wanted
from checkgen.mend.block.rewrite import Rewriter
from checkgen.mend.block.search import BlockSearch
from checkgen.mend.line.reword import Swap
from checkgen.mend.line.spelling import Spelling
from checkgen.mend.model import Checked
from checkgen.mend.negatives import violations
from checkgen.mend.worksheet import Worksheet
from checkgen.problems import Message
from checkgen.words import quote


class Means(NamedTuple):
    """What holds for all of a test's runs."""

    known: set[Swap]
    """What turns out certain is added."""
    paths: Sequence[str]
    may_move: bool


class RunMender:
    def __init__(self, sheet: Worksheet, run: Checked, output: Input, means: Means) -> None:
        self._sheet, self._run, self._output, self._known = sheet, run, output, means.known
        self._checks = sheet.checks(run)
        self._spelling = Spelling((each.pattern for each in self._checks), means.paths)
        self._lookalikes = Lookalikes(output, self._spelling)
        self._search = BlockSearch(
            output, self._lookalikes, self._checks, means.known, means.may_move
        )
        self.obstacles: list[Message] = []
        self.doubted: set[Swap] = set()

    def holds(self) -> bool:
        """Whether every check that must match does."""
        values = _given_values(self._run.defined)
        first = next((each.suffix for each in self._checks if each.suffix != "NOT"), "")
        if first in ATTACHED or not self._follow(self._labels, 0, len(self._output.text), {}):
            return False
        for block, start, end, _ in self._blocks():
            if not (found := self._follow(block, start, end, values)):
                return False
            values = found[1]
        return True

    def _follow(
        self, block: Sequence[Wanted], start: int, end: int, values: Values, mend: bool = False
    ) -> tuple[list[Placed], Values] | None:
        if self._run.options.enable_var_scope and start:
            values = {name: value for name, value in values.items() if name[0] == "$"}
        return self._search.follow(block, start, end, values, mend)

    @property
    def _labels(self) -> list[Wanted]:
        return [each for each in self._checks if each.suffix == "LABEL"]

    def mend(self) -> set[str]:
        """The prefixes of the blocks that it changed."""
        rewriter = Rewriter(self._sheet, self._output, self._spelling)
        values, changed = _given_values(self._run.defined), set[str]()
        for block, start, end, label in self._blocks():
            found = self._follow(block, start, end, values)
            fails = not found
            if not (found := found or self._follow(block, start, end, values, mend=True)):
                self._give_up(block, start, end, values)
                continue
            placed, values = found
            self.obstacles += violations(placed, start, end, self._output, self._run)
            if fails and (certain := self._certain(placed, start, end)):
                rewriter.rewrite(certain, start)
                changed.update(each.prefix for each in block)
            if label and label.rewording:
                rewriter.rewrite([label], start)
                changed.add(label.check.prefix)
        self._sheet.insert(rewriter.additions)
        return changed

    def _blocks(self) -> Iterator[tuple[Sequence[Wanted], int, int, Placed | None]]:
        """As FileCheck does, find the labels first, and cut checks and output at them."""
        size = len(self._output.text)
        labels = self._labels
        found = self._follow(labels, 0, size, {})
        if not found:
            found = self._follow(labels, 0, size, {}, mend=True)
            if not found:
                return self._give_up(labels, 0, size, {})
            if self._certain(found[0], 0, size) != found[0]:
                return None
        places, start = iter(found[0]), 0
        block: list[Wanted] = []
        for check in self._checks:
            if check.suffix == "LABEL":
                label = next(places)
                yield block, start, label.span.start, label
                block, start = [], label.span.end
            else:
                block.append(check)
        yield block, start, size, None

    def _certain(self, block: Sequence[Placed], start: int, end: int) -> list[Placed]:
        """The block without its doubtful edits."""
        found = list(doubts(block, (start, end), self._output, self._lookalikes, self._known))
        doubtful = {each.placed.check.index for each in found}
        self._known.update(
            difference.swap
            for each in block
            if each.rewording and each.check.index not in doubtful
            for difference in each.rewording.differences
        )
        self.obstacles += map(self._explain, found)
        for doubt in found:
            self.doubted.update(d.swap for c in doubt.candidates for d in c.rewording.differences)
        return [
            each._replace(pattern=each.check.pattern, rewording=None)
            if each.check.index in doubtful
            else each
            for each in block
        ]

    def _explain(self, doubt: Doubt) -> Message:
        check = doubt.placed.check
        rows = sorted({self._output.row_at(each.hit.start) for each in doubt.candidates})
        cause = f"no line is convincingly the one that {quote(str(check.pattern))} means"
        heading = f"The candidates in the output of RUN line {self._run.line}:"
        listed = (f"  {row + 1}: {self._output.rows[row].strip()[:200]}" for row in rows)
        return Message("error", cause, self._line_of(check), "\n".join([heading, *listed]))

    def _give_up(self, checks: Sequence[Wanted], start: int, end: int, values: Values) -> None:
        def fails(last: int) -> bool:
            return not self._follow(checks[: last + 1], start, end, values)

        check = checks[bisect_left(range(len(checks)), True, key=fails)]
        cause = f"nothing in the output of RUN line {self._run.line} is like {quote(str(check.pattern))}"
        if not check.editable:
            cause = "a generated check fails, and `utc update` looks after those"
        self.obstacles.append(Message("error", cause, self._line_of(check)))

    def _line_of(self, check: Wanted) -> int:
        return check.line + self._run.first_line - 1


def _given_values(definitions: Sequence[str]) -> Values:
    values: dict[str, str | Number] = {}
    for name, _, text in (each.partition("=") for each in definitions):
        if not name.startswith("#"):
            values[name] = text
        elif number := (numeric := Numeric.parse(f"[[{name}:{text}]]")).evaluate(values, 0):
            values[numeric.defines] = number
    return values

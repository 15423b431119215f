"""Mend the checks that one FileCheck run reads."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checkgen.filecheck.matching import Input
from checkgen.filecheck.numbers import Number, Numeric, Values
from checkgen.mend.block.doubts import Doubt, doubts, is_lost_message
from checkgen.mend.block.lookalikes import Lookalikes
from checkgen.mend.block.model import ATTACHED, PlacedCheck, Wanted
from checkgen.mend.block.reading import Region
from checkgen.mend.block.search import BlockSearch, Effort, Followed
from checkgen.mend.line.reword import Swap
from checkgen.mend.line.spelling import Spelling
from checkgen.mend.model import Checked
from checkgen.mend.negatives import violations
from checkgen.mend.rewrite.rewriter import Rewriter
from checkgen.mend.rewrite.worksheet import Worksheet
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
        self._run, self._output, self._known = run, output, means.known
        self._checks = sheet.checks(run)
        self._labels = [each for each in self._checks if each.suffix == "LABEL"]
        self._whole = Region(output, 0, len(output.text))
        spelling = Spelling([each.pattern for each in self._checks], means.paths)
        self._lookalikes = Lookalikes(output, spelling)
        self._search = BlockSearch(self._lookalikes, self._checks, means.known, means.may_move)
        self._rewriter = Rewriter(sheet, output, spelling)
        self._changed: set[str] = set()
        self.obstacles: list[Message] = []
        self.doubted: set[Swap] = set()

    def holds(self) -> bool:
        """Whether every check that must match does."""
        labels = self._follow(self._labels, self._whole, {})
        first = next((each.suffix for each in self._checks if each.suffix != "NOT"), "")
        if labels.stuck_at or first in ATTACHED:
            return False
        values = _given_values(self._run.defined)
        for block, region in self._blocks(labels.placed):
            _, values, stuck_at = self._follow(block, region, values)
            if stuck_at:
                return False
        return True

    def mend(self) -> set[str]:
        """The prefixes of the blocks that it has changed."""
        labels = self._mend_block(self._labels, self._whole, {})
        values = _given_values(self._run.defined)
        for block, region in () if self.obstacles else self._blocks(labels.placed):
            placed, values, stuck_at = self._mend_block(block, region, values)
            if not stuck_at:
                self.obstacles += violations(placed, region, self._run)
        self._rewriter.finish()
        return self._changed

    def _blocks(self, labels: Sequence[PlacedCheck]) -> Iterator[tuple[Sequence[Wanted], Region]]:
        """As FileCheck does, cut checks and output at the labels."""
        hits, start = (each.span for each in labels), 0
        block: list[Wanted] = []
        for check in self._checks:
            if check.suffix == "LABEL":
                hit = next(hits)
                yield block, Region(self._output, start, hit.start)
                block, start = [], hit.end
            else:
                block.append(check)
        yield block, self._whole._replace(start=start)

    def _follow(
        self, block: Sequence[Wanted], region: Region, values: Values, effort: Effort = "as written"
    ) -> Followed:
        if self._run.options.enable_var_scope and region.start:
            values = {name: value for name, value in values.items() if name[0] == "$"}
        return self._search.follow(block, region, values, effort)

    def _mend_block(self, block: Sequence[Wanted], region: Region, values: Values) -> Followed:
        followed = self._follow(block, region, values)
        if followed.stuck_at:
            followed = self._mended(block, region, values)
            if followed.stuck_at:
                self.obstacles.append(self._nothing_like(followed.stuck_at))
            else:
                self._rewriter.rewrite(self._certain(followed.placed, region), region.start)
                self._changed.update(each.prefix for each in block)
        return followed

    def _mended(self, block: Sequence[Wanted], region: Region, values: Values) -> Followed:
        """A message may change in every word, so its place gets a second look."""
        cheapest = self._follow(block, region, values, "mend")
        unmatched = {each.check.slot for each in cheapest.placed if is_lost_message(each)}
        if not unmatched:
            return cheapest
        other = self._follow(block, region, values, "restate")
        if other.stuck_at or any(doubts(other.placed, region, self._lookalikes, self._known)):
            return cheapest
        pairs = zip(cheapest.placed, other.placed, strict=True)
        is_local = all(a.hit == b.hit for a, b in pairs if a.check.slot not in unmatched)
        return other if is_local else cheapest

    def _certain(self, block: Sequence[PlacedCheck], region: Region) -> list[PlacedCheck]:
        """The block without its doubtful edits."""
        found = list(doubts(block, region, self._lookalikes, self._known))
        self.obstacles += map(self._unconvinced, found)
        for doubt in found:
            self.doubted.update(d.swap for c in doubt.candidates for d in c.rewording.differences)
        doubtful = {each.placed.check.slot for each in found}
        certain = [
            each._replace(pattern=each.check.pattern, rewording=None)
            if each.check.slot in doubtful
            else each
            for each in block
        ]
        self._known.update(d.swap for e in certain if e.rewording for d in e.rewording.differences)
        return certain

    def _unconvinced(self, doubt: Doubt) -> Message:
        check = doubt.placed.check
        rows = sorted({self._output.row_at(each.hit.start) for each in doubt.candidates})
        cause = f"no line is convincingly the one that {quote(str(check.pattern))} means"
        heading = f"The candidates in the output of RUN line {self._run.line}:"
        listed = (f"  {row + 1}: {self._output.rows[row].strip()[:200]}" for row in rows)
        return Message("error", cause, self._line_of(check), "\n".join([heading, *listed]))

    def _nothing_like(self, check: Wanted) -> Message:
        if not check.editable:
            cause = f"a generated check fails RUN line {self._run.line}"
            return Message("error", cause, self._line_of(check), "Run `utc update` on it first.")
        cause = f"RUN line {self._run.line} prints nothing like {quote(str(check.pattern))} here"
        return Message("error", cause, self._line_of(check))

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

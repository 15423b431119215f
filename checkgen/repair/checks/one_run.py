"""Mend the checks that one FileCheck run reads."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checkgen.filecheck.directives import ATTACHED
from checkgen.filecheck.matching import Input
from checkgen.filecheck.numbers import Values, given_values
from checkgen.problems import Message
from checkgen.repair.checks.block.doubts import Doubt, doubts
from checkgen.repair.checks.block.lookalikes import Lookalikes
from checkgen.repair.checks.block.model import PlacedCheck, Wanted
from checkgen.repair.checks.block.reading import Region
from checkgen.repair.checks.block.search import BlockSearch, Followed
from checkgen.repair.checks.line.style import Style
from checkgen.repair.checks.rewrite.rewriter import Rewriter
from checkgen.repair.checks.rewrite.worksheet import Worksheet
from checkgen.testfile.checked import Checked
from checkgen.testfile.edits import Choice, Edit, Swap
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
        style = Style([each.pattern for each in self._checks], means.paths)
        self._lookalikes = Lookalikes(output, style)
        self._search = BlockSearch(self._lookalikes, self._checks, means.known, means.may_move)
        self._rewriter = Rewriter(sheet, output, style)
        self._changed: set[str] = set()
        self.obstacles: list[Message] = []
        self.doubted: set[Swap] = set()
        self.choices: list[Choice] = []
        self._test = sheet.test

    def holds(self) -> bool:
        """Whether every check that must match does."""
        labels = self._follow(self._labels, self._whole, {})
        first = next((each.suffix for each in self._checks if each.suffix != "NOT"), "")
        if labels.stuck_at or first in ATTACHED:
            return False
        values = given_values(self._run.options.definitions)
        for block, region in self._blocks(labels.placed):
            _, values, stuck_at = self._follow(block, region, values)
            if stuck_at:
                return False
        return True

    def mend(self) -> set[str]:
        """The prefixes of the blocks that it has changed."""
        labels = self._mend_block(self._labels, self._whole, {})
        values = given_values(self._run.options.definitions)
        for block, region in () if self.obstacles else self._blocks(labels.placed):
            values = self._mend_block(block, region, values).values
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
        self, block: Sequence[Wanted], region: Region, values: Values, mends: bool = False
    ) -> Followed:
        if self._run.options.enable_var_scope and region.start:
            values = {name: value for name, value in values.items() if name[0] == "$"}
        return self._search.follow(block, region, values, mends)

    def _mend_block(self, block: Sequence[Wanted], region: Region, values: Values) -> Followed:
        followed = self._follow(block, region, values)
        if followed.stuck_at:
            followed = self._follow(block, region, values, mends=True)
            if followed.stuck_at:
                self.obstacles.append(self._nothing_like(followed.stuck_at))
            elif len(block) == len(self._checks) and not any(e.hit for e in followed.placed):
                self.obstacles.append(self._nothing_like(block[0]))  # No check would be left.
            else:
                self._rewriter.rewrite(self._certain(followed.placed, region), region.start)
                self._changed.update(each.prefix for each in block)
        return followed

    def _certain(self, block: Sequence[PlacedCheck], region: Region) -> list[PlacedCheck]:
        """The block without its doubtful edits."""
        found = list(doubts(block, region, self._lookalikes, self._known))
        self.obstacles += map(self._unconvinced, found)
        self.choices += map(self._choice, found)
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

    def _choice(self, doubt: Doubt) -> Choice:
        number = self._line_of(check := doubt.placed.check)
        line, edits = self._test.lines[number - 1], dict[str, tuple[str, Edit]]()
        for candidate in sorted(doubt.candidates, key=lambda own: own.hit.start):
            printed = self._output.rows[self._output.row_at(candidate.hit.start)].strip()[:200]
            if (text := str(candidate.pattern).join(line.rsplit(str(check.pattern), 1))) != line:
                edits.setdefault(text, (printed, Edit(number, 1, (text,))))
        return Choice(self._unconvinced(doubt), tuple(edits.values()))

    def _nothing_like(self, check: Wanted) -> Message:
        if not check.editable:
            cause = f"a generated check fails RUN line {self._run.line}"
            return Message("error", cause, self._line_of(check), "Run `utc update` on it first.")
        cause = f"RUN line {self._run.line} prints nothing like {quote(str(check.pattern))} here"
        return Message("error", cause, self._line_of(check))

    def _line_of(self, check: Wanted) -> int:
        return check.line + self._run.first_line - 1

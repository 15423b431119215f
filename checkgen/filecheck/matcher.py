"""Where FileCheck would match each directive of a check file, or which one it would fail."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from checkgen.filecheck.directives import Directive
from checkgen.filecheck.matching import Hit, Input, names_used
from checkgen.filecheck.numbers import Values, given_values

Cause = Literal["not found", "wrong line", "forbidden", "undefined variable", "empty input"]


class Match(NamedTuple):
    directive: Directive
    row: int
    """Where it starts in the input, counted from 0."""
    hit: Hit
    """Its span in `Input.text`, and the variables that it defines."""


class Guard(NamedTuple):
    """The span of `Input.text` in which a `-NOT` may not match."""

    directive: Directive
    """Its line is 0 if it comes from `--implicit-check-not`."""
    start: int
    end: int
    values: Values
    """Those of the variables that it uses."""


class Mismatch(NamedTuple):
    directive: Directive | None
    """None for an empty input."""
    cause: Cause
    hit: Hit | None = None
    """What is forbidden, or on the wrong line."""


class Matched(NamedTuple):
    matches: list[Match]
    """In the order of the directives, with one for each repetition of a `-COUNT`."""
    guards: list[Guard]
    mismatches: list[Mismatch]
    """Empty if FileCheck passes. It goes on at the next `-LABEL`, unless a label is missing."""


def match_file(directives: Iterable[Directive], output: Input) -> Matched:
    """The directives are taken to be well formed. FileCheck's options are those of `output`."""
    if not (output.text or output.options.allow_empty):
        return Matched([], [], [Mismatch(None, "empty input")])
    matcher = _Matcher(output)
    block: list[Directive] = []
    start = 0
    for directive in directives:
        block.append(directive)
        if directive.suffix == "LABEL":
            label = output.find(directive.parsed, {}, directive.line, start, len(output.text))
            if not label:
                matcher.result.mismatches.append(Mismatch(directive, "not found"))
                return matcher.result
            matcher.match_block(block, start, label.end)
            block, start = [], label.end
    matcher.match_block(block, start, len(output.text))
    return matcher.result


class _BlockFailed(Exception):
    def __init__(self, mismatch: Mismatch) -> None:
        self.mismatch = mismatch


class _Matcher:
    def __init__(self, output: Input) -> None:
        self.result = Matched([], [], [])
        self._output, self._options = output, output.options
        self._values = dict(given_values(output.options.definitions))
        self._implicit = [
            Directive(0, "IMPLICIT-CHECK", "NOT", pattern.rstrip(" \t"))
            for pattern in output.options.implicit_check_not
        ]

    def match_block(self, block: Sequence[Directive], start: int, end: int) -> None:
        """A block ends with its label, if it has one."""
        try:
            self._follow(block, start, end)
        except _BlockFailed as failure:
            self.result.mismatches.append(failure.mismatch)
        if self._options.enable_var_scope:
            self._values = {name: value for name, value in self._values.items() if name[0] == "$"}

    def _follow(self, block: Sequence[Directive], position: int, end: int) -> None:
        negatives = self._implicit
        for suffix, group in groupby(block, key=lambda directive: directive.suffix):
            if suffix == "NOT":
                negatives = [*negatives, *group]
            elif suffix == "DAG":
                hits = self._match_group(group, position, end)
                self._forbid(negatives, position, min(hit.start for hit in hits))
                # FileCheck puts no implicit check after a `-DAG`.
                negatives, position = [], max(hit.end for hit in hits)
            else:
                for directive in group:
                    hit = self._match_in_order(directive, position, end)
                    self._forbid(negatives, position, hit.start)
                    negatives, position = self._implicit, hit.end
        if not block or block[-1].suffix != "LABEL":
            self._forbid(negatives, position, end)

    def _match_in_order(self, directive: Directive, position: int, end: int) -> Hit:
        """The span of all its repetitions."""
        first = last = self._find(directive, position, end)
        rows_below = self._output.row_at(first.start) - self._output.row_at(position)
        if rows_below != {"SAME": 0, "NEXT": 1, "EMPTY": 1}.get(directive.suffix, rows_below):
            raise _BlockFailed(Mismatch(directive, "wrong line", first))
        self._record(directive, first)
        for _ in range(directive.times - 1):
            last = self._find(directive, last.end, end)
            self._record(directive, last)
        return Hit(first.start, last.end)

    def _match_group(self, group: Iterable[Directive], start: int, end: int) -> list[Hit]:
        taken: list[Hit] = []
        for directive in group:
            hit = self._find(directive, start, end)
            while not self._options.allow_deprecated_dag_overlap and (
                ends := hit.ends_of_overlapping(taken)
            ):
                hit = self._find(directive, min(ends), end)
            self._record(directive, hit)
            taken.append(hit)
        return taken

    def _find(self, directive: Directive, start: int, end: int) -> Hit:
        if directive.suffix == "EMPTY":
            hit = self._output.find_empty_line(start, end)
        else:
            hit = self._output.find(directive.parsed, self._values, directive.line, start, end)
        if not hit:
            self._values_used(directive)  # An undefined variable is the better explanation.
            raise _BlockFailed(Mismatch(directive, "not found"))
        self._values.update(hit.defined)
        return hit

    def _forbid(self, negatives: Sequence[Directive], start: int, end: int) -> None:
        guards = [Guard(ban, start, end, self._values_used(ban)) for ban in negatives]
        self.result.guards.extend(guards)
        for ban in negatives:
            if hit := self._output.find_forbidden(ban.parsed, self._values, ban.line, start, end):
                raise _BlockFailed(Mismatch(ban, "forbidden", hit))

    def _values_used(self, directive: Directive) -> Values:
        try:
            return {name: self._values[name] for name in names_used(directive.parsed)}
        except KeyError:
            raise _BlockFailed(Mismatch(directive, "undefined variable")) from None

    def _record(self, directive: Directive, hit: Hit) -> None:
        self.result.matches.append(Match(directive, self._output.row_at(hit.start), hit))

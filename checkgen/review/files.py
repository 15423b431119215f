"""Review the change to one test."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from checkgen.align import align, matches
from checkgen.code.machines import machine_for
from checkgen.code.requests import requests_of
from checkgen.code.triples import target_of
from checkgen.filecheck.directives import Directive
from checkgen.review.compare import Side, compare, near_changes, one_sided, whole_statements
from checkgen.review.diagnostics import review_expectations
from checkgen.review.direction import gravity
from checkgen.review.flags import Flag, Sort
from checkgen.review.names.scope import Shared, View, shared_variables
from checkgen.review.names.statements import Assertion, reader_for
from checkgen.review.results import (
    MODULE,
    Comparison,
    FileReview,
    FunctionReview,
    Row,
    most_serious,
)
from checkgen.review.rewrites import OTHER
from checkgen.review.risks.memory_model import Version, against_the_ir
from checkgen.review.risks.switches import neutralised
from checkgen.review.runs import RunPair, command, pair_runs
from checkgen.review.snapshot import Snapshot
from checkgen.testfile.attribution import is_module_level, source_name
from checkgen.testfile.runs import CheckRun
from checkgen.words import counted, quote


def review_file(file: FileReview, old: Snapshot, new: Snapshot) -> FileReview:
    """Fill in `file`. The side on which it does not exist is an empty snapshot."""
    by_instruction = all(side.checks_each_instruction() for side in (old, new))
    if by_instruction:
        old.group_checks(by_instruction=True)
        new.group_checks(by_instruction=True)
    test = _Test(old, new, by_instruction)
    functions = sorted(test.functions(), key=lambda found: (found.change == "removed", found.line))
    if old.expected and new.expected:
        functions += review_expectations(old.expected, new.expected, {*old.verified, *new.verified})
    file = file._replace(functions=tuple(functions), changed_lines=changed_lines(old, new))
    if file.status in ("added", "deleted"):
        return file
    lit_rows = _line_diff(old.lit_directives, new.lit_directives)
    input_rows = _line_diff(list(old.input.values()), list(new.input.values()))
    flags = neutralised(test.pairs, old, new) if lit_rows else []
    if input_rows:
        flags.append(Flag("input-changed", "input", counts=_line_counts(input_rows)))
    if lit_rows:
        flags.append(Flag("run-lines-changed", "run-lines", counts=test.run_line_counts()))
    file = file._replace(flags=tuple(flags), rows=lit_rows + input_rows)
    if unread := _unread_changes(old, new) + _unread_changes(new, old):
        cause = f"{counted(unread.total(), 'check')} that no RUN line reads changed"
        file = file._replace(not_understood=f"{cause}, such as {quote(next(iter(unread)))}")
    return file


def _unread_changes(one: Snapshot, other: Snapshot) -> Counter[str]:
    """The unread checks that only `one` has. Those that `other` reads are reviewed already."""
    unread = Counter(one.unread_checks)
    return unread and unread - Counter(line.strip() for line in other.lines)


def changed_lines(old: Snapshot, new: Snapshot) -> int:
    """How many lines a diff would remove and add."""
    both = set(old.lines).intersection(new.lines)
    kept = matches(*([line for line in side.lines if line in both] for side in (old, new)))
    return len(old.lines) + len(new.lines) - 2 * len(kept)


class ReadCheck(NamedTuple):
    directive: Directive
    owner: str
    """What the review calls its function."""
    statement: str
    """The text of the statement that holds it."""


def read_checks(snapshot: Snapshot) -> dict[int, ReadCheck]:
    """What `review_file` has made of each check, by line."""
    found = {}
    for run in {run.prefixes: run for run in snapshot.runs}.values():
        for name, assertions in snapshot.asserted(run).items():
            whole = whole_statements(assertions, snapshot.syntax(run, assertions)[0])
            directives = (check.directive for check in snapshot.functions[name])
            own = (directive for directive in directives if directive.prefix in run.prefixes)
            for directive, place in zip(own, whole.places, strict=False):
                _, text = whole.lines[place]
                found[directive.line] = ReadCheck(directive, name, text)
    return found


class _Test:
    def __init__(self, old: Snapshot, new: Snapshot, by_instruction: bool) -> None:
        self._old, self._new, self._by_instruction = old, new, by_instruction
        self.pairs = pair_runs(old.runs, new.runs)
        self._views = [
            (old.asserted(pair.old) if pair.old else {}, new.asserted(pair.new) if pair.new else {})
            for pair in self.pairs
        ]
        self._shared: dict[tuple[int, int], Shared] = {}
        self._edited = [bool(a and b and command(a) != command(b)) for a, b in self.pairs]
        self._settings = [self._setting(index) for index in range(len(self.pairs))]
        # RUN lines with the same prefixes have one view, and need only one comparison.
        same_view: dict[Hashable, list[int]] = {}
        for index, views in enumerate(self._views):
            same_view.setdefault((*map(id, views), self._settings[index]), []).append(index)
        self._same_view = list(same_view.values())
        self._checking: dict[str, list[list[int]]] = {}
        """The sets of RUN lines that check each function, in either version."""
        for indices in self._same_view:
            before, after = self._views[indices[0]]
            for name in before | after:
                self._checking.setdefault(name, []).append(indices)
        self._kept: dict[str, set[Sequence[Assertion]]] = {}
        self._same_layout = cache(lambda name: old.layout(name) == new.layout(name))
        self._given = {
            definition.removeprefix("#").partition("=")[0]
            for run in (*old.runs, *new.runs)
            for definition in run.filecheck_options.definitions
        }

    def functions(self) -> Iterator[FunctionReview]:
        old, new = self._old, self._new
        names = [*new.functions, *old.functions]
        if not new.test.language.is_c:  # Only checks tell which symbols C source turns into.
            names += [name for name in new.definitions if name not in old.definitions]
            names += [name for name in old.definitions if name not in new.definitions]
        for name in dict.fromkeys([*names, MODULE]):
            comparisons = self._comparisons(name) + (self._reorderings() if name == MODULE else [])
            if not comparisons:
                continue
            flags = [flag for comparison in comparisons for flag in comparison.flags]
            was, now = old.input_of(name), new.input_of(name)
            if was and now and was != now:
                flags.append(Flag("input-changed", "function-input"))
            flags = sorted(dict.fromkeys(flags), key=gravity)
            change = most_serious(comparison.change for comparison in comparisons)
            line = (old if change == "removed" else new).line_of(name)
            yield FunctionReview(
                name,
                line,
                change,
                tuple(flags),
                tuple(comparisons),
                equivalent=all(comparison.equivalent for comparison in comparisons),
                source=(new if now else old).as_written(name),
            )

    def run_line_counts(self) -> tuple[tuple[str, int], ...]:
        kept = [(old, new) for old, new in self.pairs if old and new]
        return (
            ("removed", sum(not pair.new for pair in self.pairs)),
            ("added", sum(not pair.old for pair in self.pairs)),
            ("edited", sum(self._edited)),
            ("reprefixed", sum(set(old.prefixes) != set(new.prefixes) for old, new in kept)),
        )

    def _comparisons(self, name: str) -> list[Comparison]:
        if name != MODULE and name not in self._old.functions and name not in self._new.functions:
            return [Comparison("added" if name in self._new.definitions else "removed")]
        alike: dict[Hashable, list[int]] = {}
        for indices in self._checking.get(name, ()):
            pair, (old, new) = self.pairs[indices[0]], self._views[indices[0]]
            before, after = old.get(name, ()), new.get(name, ())
            key: Hashable = None
            if before != after and (pair.old or after not in self._asserted_by_old_runs(name)):
                key = before, after, self._settings[indices[0]]
            alike.setdefault(key, []).extend(indices)
        # CPUs that are read in different ways mostly come to the same result.
        found: dict[Comparison, list[int]] = {}
        for key, indices in alike.items():
            if key:
                found.setdefault(self._compare(name, indices[0]), []).extend(indices)
            elif not self._same_layout(name):
                found.setdefault(Comparison("regrouped", equivalent=True), []).extend(indices)
        return [
            self._with_runs(self._with_weaker(comparison, name, indices), name, indices)
            for comparison, indices in found.items()
        ]

    def _with_weaker(self, comparison: Comparison, name: str, indices: Sequence[int]) -> Comparison:
        """CPUs that share a comparison may still differ in what their memory model requires."""
        if not requests_of(self._new.input_of(name)):
            return comparison
        pairs = (self.pairs[index] for index in indices)
        versions = ((Version(self._old, a), Version(self._new, b)) for a, b in pairs if a and b)
        judged = (against_the_ir(comparison.flags, name, *pair) for pair in versions)
        # The CPU that is worst off decides a flag's direction.
        found = sorted((flag for flags in judged for flag in flags), key=gravity, reverse=True)
        flags = {flag._replace(direction=""): flag for flag in (*comparison.flags, *found)}
        if not flags:
            return comparison
        return comparison._replace(flags=tuple(flags.values()), equivalent=False)

    def _asserted_by_old_runs(self, name: str) -> set[Sequence[Assertion]]:
        """A new RUN line that only repeats one of these is no news."""
        if name not in self._kept:
            firsts = (indices[0] for indices in self._checking[name] if self.pairs[indices[0]].old)
            self._kept[name] = {self._views[at][1].get(name, ()) for at in firsts}
        return self._kept[name]

    def _setting(self, index: int) -> Hashable:
        """What a comparison depends on besides the assertions."""
        sides = list(zip((self._old, self._new), self.pairs[index], strict=True))
        machines = [machine_for(side.subtarget(run)) if run else None for side, run in sides]
        syntaxes = [side.syntax(run, ()) if run else ("", "") for side, run in sides]
        registers = [(language, target_of(target).registers) for language, target in syntaxes]
        return (*registers, *machines, self._edited[index])

    def _reorderings(self) -> list[Comparison]:
        """The same input, with its functions checked in another order, came out in that order."""
        if list(self._old.input.values()) != list(self._new.input.values()):
            return []
        found: dict[tuple[Row, ...], list[int]] = {}
        for indices in self._same_view:
            old, new = self._views[indices[0]]
            both = (old.keys() & new.keys()) - {MODULE}
            before, after = ([name for name in view if name in both] for view in (old, new))
            if rows := _line_diff(before, after):
                found.setdefault(rows, []).extend(indices)
        moved = Comparison("reordered", note="the functions are in another order")
        return [
            self._with_runs(moved._replace(rows=rows), MODULE, at) for rows, at in found.items()
        ]

    def _with_runs(self, comparison: Comparison, name: str, indices: Sequence[int]) -> Comparison:
        pairs = (self.pairs[index] for index in sorted(indices))
        runs = [run for old, new in pairs if (run := new or old)]
        used = self._new.prefixes_of(name) if name in self._views[indices[0]][1] else set()
        named = dict.fromkeys([prefix for run in runs for prefix in run.prefixes])
        lines = tuple(dict.fromkeys([run.line for run in runs]))
        flags = comparison.flags
        if comparison.change == "lost-checks":
            flags = (flags[0]._replace(run_lines=lines), *flags[1:])
        prefixes = tuple(filter(used.__contains__, named)) or tuple(named)
        cpus = dict.fromkeys(self._cpu_name(index, name) for index in sorted(indices))
        return comparison._replace(
            run_lines=lines, prefixes=prefixes, flags=flags, cpus=tuple(cpus)
        )

    def _cpu_name(self, index: int, name: str) -> tuple[str, str]:
        old, new = self.pairs[index]
        side, run = (self._new, new) if new else (self._old, old)
        assert run
        subtarget, language = side.subtarget(run, name), side.syntax(run, ())[0]
        architecture = subtarget.triple.partition("-")[0]
        if language in ("ir", "mir", "mlir"):
            return f"{architecture} {language.upper()}".strip(), subtarget.cpu
        return architecture, subtarget.cpu

    def _compare(self, name: str, index: int) -> Comparison:
        pair, (old, new) = self.pairs[index], self._views[index]
        before = pair.old and name in old and self._side(self._old, pair.old, name)
        after = pair.new and name in new and self._side(self._new, pair.new, name)
        if before and after:
            result = compare(before, after, partial(self._shared_variables, index), name)
            if _has_body(before.assertions) and not _has_body(after.assertions):
                result = _lost(result, "label-only")
        elif after:
            is_new = not self._exists(name, self._new, self._old, old, new)
            result = one_sided("added" if is_new else "changed", after, is_new=True)
            result = result._replace(note="" if is_new else "not checked before")
        else:
            assert before
            result = self._unchecked(name, pair, before, old, new)
        if self._edited[index]:
            flag = Flag("run-lines-changed", "own-run-line")
            result = result._replace(flags=(*result.flags, flag))
        return result

    def _unchecked(
        self, name: str, pair: RunPair, before: Side, old: View, new: View
    ) -> Comparison:
        result = one_sided("removed", before, is_new=False)
        if not self._exists(name, self._old, self._new, new, old):
            return result
        on_globals = any(is_module_level(pattern) for _, pattern in before.assertions)
        if name == MODULE and new.keys() - old.keys() and not on_globals:
            return result._replace(change="changed", note="now checked function by function")
        return _lost(result, "unchecked" if pair.new else "run-removed")

    def _exists(self, name: str, here: Snapshot, there: Snapshot, theirs: View, ours: View) -> bool:
        """Whether what `here` checks under `name` exists in the other version too."""
        if name in there.functions or not there.test.text:
            return bool(there.test.text)
        if name == MODULE:
            return True
        if self._by_instruction:
            return name in there.instructions
        source = here.definition(name)
        if not here.test.language.is_c and source:
            return source.name in there.definitions
        # What a compiler emits for C source, or generates itself, only its checks can show.
        plain = source.name if source else name if name in here.mentioned else ""
        plain = plain or source_name(name, here.mentioned)
        if not plain:
            return not theirs.keys() - {MODULE}
        successors = [other for other in theirs if other not in ours and plain in other]
        overloads = [len(side.definitions.get(plain, ())) for side in (here, there)]
        return plain in there.mentioned and not successors and overloads[0] <= overloads[1]

    def _side(self, snapshot: Snapshot, run: CheckRun, name: str) -> Side:
        assertions = snapshot.asserted(run)[name]
        reader = reader_for(*snapshot.syntax(run, assertions))
        return Side(
            assertions,
            reader,
            snapshot.input_of(name),
            machine_for(snapshot.subtarget(run, name)),
            snapshot.types,
        )

    def _shared_variables(self, index: int) -> Shared:
        old, new = self._views[index]
        key = id(old), id(new)
        if key not in self._shared:
            self._shared[key] = shared_variables(old, new, self._given)
        return self._shared[key]


def _lost(comparison: Comparison, sort: Sort) -> Comparison:
    """The flag is given its RUN lines once all of them are known."""
    return comparison._replace(
        change="lost-checks", flags=(Flag("lost-checks", sort),), equivalent=False, costs=None
    )


def _has_body(assertions: Sequence[Assertion]) -> bool:
    return any(
        directive not in ("LABEL", "SAME")
        and not pattern.startswith(("Function Attrs:", "define "))
        for directive, pattern in assertions
    )


def _line_diff(old: Sequence[str], new: Sequence[str]) -> tuple[Row, ...]:
    if old == new:
        return ()
    rows = []
    for i, j in align(old, new, (str, str), (bool, bool)):
        before, after = None if i is None else old[i], None if j is None else new[j]
        rows.append(
            Row(before, after) if before == after else Row(before, after, (OTHER,), unique=True)
        )
    return near_changes(rows)


def _line_counts(rows: Sequence[Row]) -> tuple[tuple[str, int], ...]:
    removed = sum(row.old is not None for row in rows if row.rewrites)
    added = sum(row.new is not None for row in rows if row.rewrites)
    return ("removed", removed), ("added", added)

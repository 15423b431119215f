"""Put the checks of each test line below it."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

from checkgen.filecheck.directives import check_prefix
from checkgen.filecheck.spelling import escape_openers
from checkgen.repair.generated.fallbacks import Fallback
from checkgen.repair.generated.formats.scrub import body_lines
from checkgen.repair.generated.formats.unstable import OpcodeNumbers
from checkgen.repair.generated.kinds.mc.results import passed_over, results
from checkgen.repair.generated.layouts.shield import SHIELD
from checkgen.repair.generated.model import Body, Gap, Job, Run
from checkgen.testfile.releases import Change

_DIAGNOSTIC = re.compile(r":\d+: (?:error|warning): ")


def is_test(line: str, marker: str) -> bool:
    return bool(line) and not line.lstrip().startswith((marker, SHIELD)) and not check_prefix(line)


class CheckedLines:
    """Runs every test line. `enabled` says of each line whether it is to be updated."""

    def __init__(
        self, job: Job, lines: Sequence[str], enabled: Sequence[bool], marker: str
    ) -> None:
        self._job, self._marker = job, marker
        self._lines = list(zip(lines, enabled, strict=True))
        self._tests = {line: None for line, on in self._lines if on and is_test(line, marker)}
        self._opcodes = OpcodeNumbers(like_the_script=False)
        self._old_prefixes: defaultdict[str, set[str]] = defaultdict(set)
        test, own = "", job.prefixes
        for line, on in self._lines:
            if on and line in self._tests:
                test = line
            elif on and check_prefix(line) in own:
                self._old_prefixes[test].add(check_prefix(line))
        self._passed_over = [passed_over(job, run, lines) for run in job.runs]
        self._outcomes = list(map(self._results, job.runs, self._passed_over))
        mixed = zip(job.runs, map(_is_mixed, self._outcomes), strict=True)
        in_any_order = [
            run for run, is_mixed in mixed if is_mixed and Fallback.ANY_ORDER in job.fallbacks
        ]
        self._unordered = {prefix for run in in_any_order for prefix in run.prefixes}

    def body(self, replaced: frozenset[str]) -> Body:
        """The test with new checks in place of all those under the prefixes `replaced`."""
        job, marker = self._job, self._marker
        # Quirk: an empty result counts as a use, which only a lenient FileCheck can bear.
        lenient = all(run.command.filecheck.values("allow-unused-prefixes") for run in job.runs)
        lines: list[str] = []
        used: set[str] = set()
        gaps: list[Gap] = []
        for index, (line, on) in enumerate(self._lines):
            if on and line in self._tests:
                by_run = zip(self._outcomes, self._passed_over, strict=True)
                printed = ["" if index in left_out else said[line] for said, left_out in by_run]
                chosen, unchecked = _choose(job, printed)
                used.update(prefix for prefix in chosen if chosen[prefix] or lenient)
                lines += (line, *self._checks(chosen))
                gaps += self._gaps(line, unchecked, has_checks=any(chosen.values()))
            elif not on or not (
                check_prefix(line) in replaced or line.strip() in (marker, f"{marker}.")
            ):
                lines.append(line)
        return Body(lines, frozenset(used), gaps)

    def encoded(self, line: str) -> str:
        """The smallest result with an encoding on which the runs of some prefix agree."""
        outcomes = [each.get(line, "") for each in self._outcomes]
        agreed = (
            {
                each
                for run, each in zip(self._job.runs, outcomes, strict=True)
                if prefix in run.prefixes
            }
            for prefix in self._job.prefixes
        )
        found = (min(each) for each in agreed if len(each) == 1)
        return min((each for each in found if "encoding:" in each), default="")

    def _results(self, run: Run, left_out: Set[int]) -> dict[str, str]:
        reached = {line for index, (line, _) in enumerate(self._lines) if index not in left_out}
        outcome = results(self._job, run, [line for line in self._tests if line in reached])
        may_drop = run.command.expects_failure or not self._job.may_complete(run)
        if Fallback.DIAGNOSTICS_ONLY in self._job.fallbacks and may_drop and _is_mixed(outcome):
            for line, result in outcome.items():
                if not _DIAGNOSTIC.match(result) and self._old_prefixes[line].isdisjoint(
                    run.prefixes
                ):
                    outcome[line] = ""
        return outcome

    def _gaps(self, line: str, unchecked: list[int], has_checks: bool) -> list[Gap]:
        old, runs = frozenset(self._old_prefixes[line]), self._job.runs
        # Only a generated check is certain to be about the line above it.
        if not unchecked and not has_checks and self._job.test.header:
            silent = (run for run in runs if old.intersection(run.prefixes))
            return [Gap(line.strip(), run, old_prefixes=old, silent=True) for run in silent]
        return [Gap(line.strip(), runs[index], old_prefixes=old) for index in unchecked]

    def _checks(self, chosen: dict[str, str]) -> list[str]:
        release = self._job.release
        tidy, chained = release.has(Change.MC_SORTED_CHECKS), release.has(Change.MC_CHAINED_RESULTS)
        checks: list[str] = []
        self._opcodes.define_anew()
        for prefix in sorted(chosen) if tidy else chosen:
            for count, result in enumerate(body_lines(escape_openers(chosen[prefix]))):
                if _DIAGNOSTIC.match(result):
                    result = f":[[@LINE-{len(checks) + 1}]]{result}"
                result = result.rstrip() if tidy and not chained else result
                result += "{{$}}" * (chained and result.startswith("# <MCInst "))
                suffix = "-DAG" if prefix in self._unordered else "-NEXT" * (chained and count > 0)
                result = self._opcodes.as_variables(result, prefix, [prefix])
                checks.append(f"{self._marker} {prefix}{suffix}: {result}")
        return checks


def _is_mixed(outcome: Mapping[str, str]) -> bool:
    """Whether a run has both diagnostics and other output, which reach FileCheck out of order."""
    return len({bool(_DIAGNOSTIC.match(result)) for result in outcome.values() if result}) > 1


def _choose(job: Job, outcomes: list[str]) -> tuple[dict[str, str], list[int]]:
    """The result to print under each prefix, and the runs with a result that none covers."""
    readers: defaultdict[str, list[int]] = defaultdict(list)
    for index, run in enumerate(job.runs):
        for prefix in run.prefixes:
            readers[prefix].append(index)
    agreed = [prefix for prefix, runs in readers.items() if len({outcomes[i] for i in runs}) == 1]
    agreed.sort(key=lambda prefix: -len(readers[prefix]))
    chosen: dict[str, str] = {}
    marked: set[int] = set()
    for prefix in agreed:
        if marked.isdisjoint(readers[prefix]):
            chosen[prefix] = outcomes[readers[prefix][0]]
        marked.update(readers[prefix])
    covered = {index for prefix in chosen for index in readers[prefix]}
    # LLVM's script stops there, though a narrower prefix may still serve a run that it passed over.
    for prefix in agreed:
        if covered.isdisjoint(readers[prefix]) and outcomes[readers[prefix][0]]:
            chosen[prefix] = outcomes[readers[prefix][0]]
            covered.update(readers[prefix])
    return chosen, [
        index for index, outcome in enumerate(outcomes) if outcome and index not in covered
    ]

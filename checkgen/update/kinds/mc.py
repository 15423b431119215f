"""Assembler and disassembler tests: checks below each line."""

import re
from collections import defaultdict
from collections.abc import Sequence

from checkgen.filecheck.directives import check_prefix
from checkgen.problems import Problem, Skip
from checkgen.testfile.options import Options
from checkgen.testfile.releases import Change
from checkgen.update.dialects.mc import results
from checkgen.update.dialects.scrub import body_lines, escape_openers
from checkgen.update.model import Body, Dialect, Gap, Job, Kind, Run, Source
from checkgen.update.repairs import Repair

_MARKERS = {".s": "//", ".txt": "#"}
_DIAGNOSTIC = re.compile(r":\d+: (?:error|warning): ")
_RUN_LINE = re.compile(r"\s*(?:;|#|//)\s*RUN:")


class McLines(Dialect):
    line_by_line = True


def _regenerate(job: Job, source: Source) -> Body:
    if job.test.suffix not in _MARKERS:
        raise Skip("an MC test must be a .s or .txt file")
    marker, own = _MARKERS[job.test.suffix], job.prefixes
    options, enabled = job.options, []
    for index in range(len(source.lines)):
        options = source.changes.get(index, options)
        enabled.append(options.enabled)
    tests = {
        line: None
        for line, on in zip(source.lines, enabled, strict=True)
        if on and _is_test(line, marker)
    }
    outcomes = [results(job, run, list(tests)) for run in job.runs]
    if Repair.DIAGNOSTICS_ONLY in job.repairs:
        for outcome in outcomes:
            if any(map(_DIAGNOSTIC.match, outcome.values())):
                outcome.update(
                    {k: "" for k, result in outcome.items() if not _DIAGNOSTIC.match(result)}
                )

    # Quirk: an empty result counts as a use, which only a lenient FileCheck can bear.
    lenient = all(run.command.filecheck.values("allow-unused-prefixes") for run in job.runs)
    lines: list[str] = []
    used: set[str] = set()
    old_prefixes: defaultdict[str, set[str]] = defaultdict(set)
    unchecked: dict[str, list[int]] = {}
    test = ""
    for line, on in zip(source.lines, enabled, strict=True):
        if on and line in tests:
            test = line.strip()
            chosen, unchecked[test] = _choose(job, [outcome[line] for outcome in outcomes])
            used.update(prefix for prefix in chosen if chosen[prefix] or lenient)
            lines += (line, *_checks(job, marker, chosen))
        elif on and check_prefix(line) in own:
            old_prefixes[test].add(check_prefix(line))
        elif not on or line.strip() not in (marker, f"{marker}."):
            lines.append(line)
    gaps = [
        Gap(test, job.runs[index], old_prefixes=frozenset(old_prefixes[test]))
        for test, indices in unchecked.items()
        for index in indices
    ]
    if job.options.unique or job.options.sort:
        lines = _rearranged(lines, marker, job)
    return Body(lines, frozenset(used), gaps)


def _is_test(line: str, marker: str) -> bool:
    return bool(line) and not line.lstrip().startswith(marker) and not check_prefix(line)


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


def _checks(job: Job, marker: str, chosen: dict[str, str]) -> list[str]:
    tidy = job.release.has(Change.MC_SORTED_CHECKS)
    checks: list[str] = []
    for prefix in sorted(chosen) if tidy else chosen:
        for result in body_lines(escape_openers(chosen[prefix])):
            if _DIAGNOSTIC.match(result):
                result = f":[[@LINE-{len(checks) + 1}]]{result}"
            checks.append(f"{marker} {prefix}: {result.rstrip() if tidy else result}")
    return checks


def _rearranged(lines: list[str], marker: str, job: Job) -> list[str]:
    """Drop repeated tests or sort them. A unit is a paragraph, known by its first test line."""

    def key(unit: str) -> str:
        keys = (
            line for line in unit.split("\n") if _is_test(line, marker) or _RUN_LINE.match(line)
        )
        return next(keys, "")

    units = "\n".join(lines).split("\n\n")
    if job.options.unique:
        first = {key(unit) or index: unit for index, unit in reversed(list(enumerate(units)))}
        units = [first.pop(key(u) or i) for i, u in enumerate(units) if (key(u) or i) in first]
    if job.options.sort:
        if job.test.suffix == ".txt":
            raise Problem("--sort is for assembler tests only")
        units.sort(
            key=lambda unit: (not _RUN_LINE.match(key(unit)), key(unit) or unit.split("\n")[0])
        )
    return "\n\n".join(units).split("\n")


class McKind(Kind):
    name = "mc"
    script = "update_mc_test_checks.py"
    tool = "llvm-mc"
    flags = ("--tool", "--default-march", "--unique", "--sort")
    dialect = McLines

    def regenerate(self, job: Job, source: Source) -> Body:
        return _regenerate(job, source)

    def manages(self, stages: Sequence[str], options: Options) -> bool:
        return stages[0].removeprefix("not ").split()[0] in ("llvm-mc", options.tool)

    def runs_to_capture(self, runs: Sequence[Run]) -> Sequence[Run]:
        return ()

    def repairs(self, in_use: Repair, allow_losses: bool) -> list[Repair]:
        return [Repair.DIAGNOSTICS_ONLY]

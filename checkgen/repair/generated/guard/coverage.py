"""Which functions an update leaves without checks, and whether they had any before."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from checkgen.problems import Message
from checkgen.repair.generated.model import Gap, Job
from checkgen.repair.generated.regenerate import Regenerated
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun

ALLOW = "To accept the loss, use --allow-lost-checks."
_NOTHING, _LABEL, _BODY = range(3)


class _Coverage(NamedTuple):
    depths: dict[str, dict[CheckRun, int]]
    """How much of each function each run checks."""
    lines: dict[str, int]
    sources: set[str]
    """The checked functions, by their names in the source."""

    def depth(self, function: str, run: CheckRun) -> int:
        return self.depths.get(function, {}).get(run, _NOTHING)

    def checks_anything(self, run: CheckRun) -> bool:
        return any(run in each for each in self.depths.values())


def coverage_messages(job: Job, new: Regenerated, allow_losses: bool) -> Iterator[Message]:
    """An error for each function that loses its last checks, a warning if it never had any."""
    gaps: defaultdict[str, dict[CheckRun, Gap]] = defaultdict(dict)
    for gap in new.body.gaps:
        gaps[gap.function][gap.run.command] = gap
    if by_line := job.kind.output_format.line_by_line:
        old = {
            name: {run: _BODY for run, gap in each.items() if gap.old_prefixes & {*run.prefixes}}
            for name, each in gaps.items()
        }
        before = _Coverage(old, _lines_by_name(job.test, job), set())
        after = _Coverage({}, _lines_by_name(new.test, job), set())
    else:
        before, after = (_coverage(test, job, new.body.emitted) for test in (job.test, new.test))
    whole = {run.command for run, spans in new.body.spans if run.output_format.whole_file and spans}

    def is_lost(name: str, run: CheckRun) -> bool:
        if run in whole or after.depth(name, run) >= before.depth(name, run):
            return False
        if not name and not by_line:  # Checks on no function in particular give way to any others.
            return not after.checks_anything(run)
        # A label alone is all there is to check of a function that prints nothing.
        return not after.depth(name, run) or run in gaps[name] or bool(job.options.filters)

    for name in dict.fromkeys([*before.depths, *gaps]):
        lost = [run for run in before.depths.get(name, ()) if is_lost(name, run)]
        never = [run for run in gaps[name] if not after.depth(name, run) and run not in lost]
        subject = f"`{name}`" if name else "the output"
        if lost:
            why = _explain(gaps[name].get(lost[0]), filtered=bool(after.depth(name, lost[0])))
            yield loss(subject, lost, before.lines.get(name, 1), why, allow_losses)
        if never:
            reason, advice = _explain(gaps[name][never[0]])
            cause = f"{subject} gets no checks under {_describe(never)}: {reason}"
            yield Message("warning", cause, after.lines.get(name, 1), advice)

    depths = {depth for each in after.depths.values() for depth in each.values()}
    if job.options.filters and depths == {_LABEL}:
        # In the header, a mistyped filter would stay for good.
        recorded = allow_losses or "--filter" in job.test.header
        cause = "the filter leaves no line of any function, so only labels would be checked"
        yield Message("warning" if recorded else "error", cause, 1, "Check its pattern.")
    if not by_line:
        yield from _never_emitted(job, new, before, after)


def loss(
    subject: str, runs: Iterable[CheckRun], line: int, why: tuple[str, str], allowed: bool
) -> Message:
    reason, advice = why
    cause = f"{subject} {'loses' if allowed else 'would lose'} its checks under {_describe(runs)}"
    if allowed:
        return Message("warning", f"{cause}: {reason}", line, advice)
    return Message("error", f"{cause}: {reason}", line, f"{advice}\n{ALLOW}".strip())


def _never_emitted(
    job: Job, new: Regenerated, before: _Coverage, after: _Coverage
) -> Iterator[Message]:
    """Warnings for the RUN lines and the functions that nothing checks, with no gap to blame."""
    explained = {gap.run.command for gap in new.body.gaps}
    explained.update(run.command for run, _ in new.body.incomplete)
    explained.update(*before.depths.values(), *after.depths.values())
    explained.update(
        run.command for run, spans in new.body.spans if spans and not new.test.functions
    )
    for run in job.runs:
        if run.command not in explained:
            cause = "checks nothing: no function of the test is in its output"
            yield Message("warning", f"{run.command.describe()} {cause}", run.line)
    partial = job.options.function or job.options.functions or "--disable" in job.test.text
    if partial or not new.body.emitted - {""}:
        return
    conditional = new.test.conditional_lines
    accounted = {*before.sources, *after.sources, *new.body.emitted}
    parts = new.test.part_names
    # The checks of a part that is there to fail are on the diagnostics.
    failing = {each.part_read(parts) for each in job.commands if each.expects_failure} - {""}
    for function in (each for each in new.test.functions if each.part not in failing):
        mangled = (gap for gap in new.body.gaps if function.name in gap.function)
        if function.name not in accounted and function.line not in conditional and not any(mangled):
            cause = f"`{function.name}` gets no checks: no output has a function of that name"
            yield Message("warning", cause, function.line)


def _explain(gap: Gap | None, filtered: bool = False) -> tuple[str, str]:
    """Why a function has no block, and what to do."""
    if gap is None and filtered:
        return "the filter leaves only its label", ""
    if gap is None or gap.silent:
        return "nothing in the output takes their place", ""
    if gap.overlooked:
        return (
            "LLVM's script leaves out quoted names",
            "`utc update --fix-prefixes` adds its checks.",
        )
    advice = (
        "Give the RUN lines prefixes of their own, or let `utc update --fix-prefixes` add them."
    )
    return "the RUN lines that share a prefix disagree", advice


def _coverage(test: TestFile, job: Job, emitted: frozenset[str]) -> _Coverage:
    """The runs that check each function which still exists, in the source or the output."""
    coverage = _Coverage({}, _lines_by_name(test, job), set())
    readers: defaultdict[str, list[CheckRun]] = defaultdict(list)
    for run in job.runs:
        for prefix in run.command.prefixes:
            readers[prefix].append(run.command)
    found: dict[tuple[str, str, str], int] = {}
    labels: dict[str, str] = {}
    in_heading = False
    for directive, function, source in test.checks(readers):
        prefix = directive.prefix
        if directive.suffix == "LABEL":
            labels, in_heading = {**(labels if in_heading else {}), prefix: function}, True
        in_heading &= directive.suffix in ("LABEL", "SAME")
        if source:
            coverage.sources.add(source.name)
        if source or not function or function in emitted:
            coverage.lines.setdefault(function, source.line if source else directive.line)
            # Several labels may share one body, each with the name that its own runs print.
            shared = not in_heading and function in labels.values() and len({*labels.values()}) > 1
            for label, name in labels.items() if shared else [(prefix, function)]:
                key = name, label, prefix
                found[key] = max(found.get(key, _NOTHING), _LABEL if in_heading else _BODY)
    for (name, label, prefix), depth in found.items():
        depths = coverage.depths.setdefault(name, {})
        for command in readers[prefix]:
            if label in command.prefixes:
                depths[command] = max(depths.get(command, _NOTHING), depth)
    return coverage


def _lines_by_name(test: TestFile, job: Job) -> dict[str, int]:
    if job.kind.output_format.line_by_line:
        return {line.strip(): number for number, line in enumerate(test.lines, 1) if line}
    return {function.name: function.line for function in test.functions}


def _describe(runs: Iterable[CheckRun]) -> str:
    return ", ".join(run.describe() for run in runs)

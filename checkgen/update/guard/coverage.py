"""Which functions an update leaves without checks, and whether they had any before."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from checkgen.problems import Message
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun
from checkgen.update.model import Gap, Job
from checkgen.update.regenerate import Regenerated

_ALLOW = "To accept the loss, use --allow-lost-checks."


class _Coverage(NamedTuple):
    prefixes: dict[str, set[str]]
    lines: dict[str, int]
    sources: set[str]
    """The checked functions, by their names in the source."""

    def checks(self, function: str, run: CheckRun) -> bool:
        return not self.prefixes.get(function, set()).isdisjoint(run.prefixes)


def coverage_messages(job: Job, new: Regenerated, allow_losses: bool) -> Iterator[Message]:
    """An error for each function that loses its last checks, a warning if it never had any."""
    gaps: defaultdict[str, dict[CheckRun, Gap]] = defaultdict(dict)
    for gap in new.body.gaps:
        gaps[gap.function][gap.run.command] = gap
    commands = [run.command for run in job.runs]
    if by_line := job.kind.dialect.line_by_line:
        old = {gap.function: set(gap.old_prefixes) for gap in new.body.gaps}
        before = _Coverage(old, _lines_by_name(job.test, job), set())
        after = _Coverage({}, _lines_by_name(new.test, job), set())
    else:
        before, after = (_coverage(test, job, new.body.emitted) for test in (job.test, new.test))

    for name in dict.fromkeys([*before.prefixes, *gaps]):
        unchecked = [*gaps[name]] if by_line else [c for c in commands if not after.checks(name, c)]
        lost = [run for run in unchecked if before.checks(name, run)]
        if not name:  # Checks on no function in particular may give way to any others.
            lost = [run for run in lost if not any(after.checks(n, run) for n in after.prefixes)]
        never = [run for run in unchecked if run in gaps[name] and run not in lost]
        subject = f"`{name}`" if name else "the output"
        if lost:
            reason, advice = _explain(gaps[name].get(lost[0]))
            verb = "loses" if allow_losses else "would lose"
            yield Message(
                "warning" if allow_losses else "error",
                f"{subject} {verb} its checks under {_describe(lost)}: {reason}",
                before.lines.get(name, 1),
                advice if allow_losses else f"{advice}\n{_ALLOW}".strip(),
            )
        if never:
            reason, advice = _explain(gaps[name][never[0]])
            cause = f"{subject} gets no checks under {_describe(never)}: {reason}"
            yield Message("warning", cause, after.lines.get(name, 1), advice)

    if not by_line:
        yield from _never_emitted(job, new, before, after)


def _never_emitted(
    job: Job, new: Regenerated, before: _Coverage, after: _Coverage
) -> Iterator[Message]:
    """Warnings for the RUN lines and the functions that nothing checks, with no gap to blame."""
    explained = {gap.run.command for gap in new.body.gaps}
    used = set[str]().union(*before.prefixes.values(), *after.prefixes.values())
    for run in job.runs:
        if used.isdisjoint(run.command.prefixes) and run.command not in explained:
            cause = "checks nothing: no function of the test is in its output"
            yield Message("warning", f"{run.command.describe()} {cause}", run.line)
    partial = job.options.function or job.options.functions or "--disable" in job.test.text
    if partial or not new.body.emitted - {""}:
        return
    conditional = new.test.conditional_lines
    accounted = {*before.sources, *after.sources, *new.body.emitted}
    for function in new.test.functions:
        mangled = (gap for gap in new.body.gaps if function.name in gap.function)
        if function.name not in accounted and function.line not in conditional and not any(mangled):
            cause = f"`{function.name}` gets no checks: no output has a function of that name"
            yield Message("warning", cause, function.line)


def _explain(gap: Gap | None) -> tuple[str, str]:
    """Why a function has no block, and what to do."""
    if gap is None:
        return "nothing in the output takes their place", ""
    if gap.overlooked:
        return "LLVM's script leaves out quoted names", "--fix-prefixes adds its checks."
    advice = "Give the RUN lines prefixes of their own, or let --fix-prefixes add them."
    return "the RUN lines that share a prefix disagree", advice


def _coverage(test: TestFile, job: Job, emitted: frozenset[str]) -> _Coverage:
    """The prefixes that check each function which still exists, in the source or the output."""
    coverage = _Coverage({}, _lines_by_name(test, job), set())
    prefixes = {prefix for run in job.runs for prefix in run.command.prefixes}
    for directive, function, source in test.checks(prefixes):
        if source or not function or function in emitted:
            coverage.prefixes.setdefault(function, set()).add(directive.prefix)
            coverage.lines.setdefault(function, source.line if source else directive.line)
        if source:
            coverage.sources.add(source.name)
    return coverage


def _lines_by_name(test: TestFile, job: Job) -> dict[str, int]:
    if job.kind.dialect.line_by_line:
        return {line.strip(): number for number, line in enumerate(test.lines, 1) if line}
    return {function.name: function.line for function in test.functions}


def _describe(runs: Iterable[CheckRun]) -> str:
    return ", ".join(run.describe() for run in runs)

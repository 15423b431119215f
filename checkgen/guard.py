"""What an update must not do, judged from the old and the new text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from checkgen import header
from checkgen.attribution import attribute_checks
from checkgen.commands import CheckRun
from checkgen.directives import parse_directives
from checkgen.document import Regenerated
from checkgen.model import Gap, Job, Run
from checkgen.problems import Message, Problem
from checkgen.sources import source_functions

_BARE_COMMENTS = frozenset(marker + dot for marker in (";", "#", "//") for dot in ("", "."))
_ALLOW = "To accept the loss, use --allow-lost-checks."


def coverage_messages(job: Job, new: Regenerated, allow_losses: bool) -> Iterator[Message]:
    """An error for each function that loses its last checks, a warning if it never had any."""
    if new.body.complete:
        return
    gaps: defaultdict[str, dict[CheckRun, Gap]] = defaultdict(dict)
    for gap in new.body.gaps:
        gaps[gap.function][gap.run.command] = gap
    commands = [run.command for run in job.runs]
    if by_line := job.kind.dialect.line_by_line:
        old = {gap.function: set(gap.old_prefixes) for gap in new.body.gaps}
        before = _Coverage(old, _lines_by_name(job.text, job))
        after = _Coverage({}, _lines_by_name(new.text, job))
    else:
        before, after = (_coverage(text, job, new.body.emitted) for text in (job.text, new.text))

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

    explained = {gap.run.command for gap in new.body.gaps}
    used = set[str]().union(*before.prefixes.values(), *after.prefixes.values())
    for run in commands:
        if not by_line and used.isdisjoint(run.prefixes) and run not in explained:
            cause = f"{describe_run(run)} checks nothing: no function of the test is in its output"
            yield Message("warning", cause, run.line)


def unknown_function(job: Job, new: Regenerated) -> Iterator[Message]:
    """`--function` goes into the header, where a misspelt name would stop all updates."""
    name = job.options.function
    if name and not job.options.include_generated_funcs and name not in dict(new.body.functions):
        yield Message("warning", f"--function names `{name}`, which this test does not define")


def _explain(gap: Gap | None) -> tuple[str, str]:
    """Why a function has no block, and what to do."""
    if gap is None:
        return "nothing in the output takes their place", ""
    if gap.overlooked:
        return "LLVM's script leaves out quoted names", "--fix-prefixes adds its checks."
    advice = "Give the RUN lines prefixes of their own, or let --fix-prefixes add them."
    return "the RUN lines that share a prefix disagree", advice


def replaced_by_hand(job: Job, new_text: str) -> Iterator[Message]:
    """A warning if `-NOT` or `-DAG` checks go, since no generated line says the same."""
    if "-NOT" not in job.text and "-DAG" not in job.text:
        return
    kept = Counter(each[1:] for each in parse_directives(new_text, job.prefixes))
    gone = []
    for directive in parse_directives(job.text, job.prefixes):
        kept[directive[1:]] -= 1
        if directive.suffix in ("NOT", "DAG") and kept[directive[1:]] < 0:
            gone.append(directive)
    if gone:
        quoted = [f"line {d.line}: {d.prefix}-{d.suffix}: {d.pattern}" for d in gone[:10]]
        advice = "To keep such checks, move them to a RUN line that utc does not own."
        kinds = " and ".join(sorted({f"-{each.suffix}" for each in gone}))
        cause = (
            f"generated checks replace {len(gone)} hand-written {kinds} line{'s' * (len(gone) > 1)}"
        )
        yield Message("warning", cause, gone[0].line, "\n".join([*quoted, advice]))


def require_source_kept(job: Job, new_text: str) -> None:
    """Refuse if anything but own checks, notes, bare comments and white space has changed."""
    if job.options.unique or job.options.sort:
        return  # These options ask for tests to be dropped and moved.
    owned = "|".join(map(re.escape, job.prefixes)) or "(?!)"
    notes = "|".join(map(re.escape, (header.HEADER, header.ADOPTED, header.TRAILER)))
    generated = re.compile(rf"\n[ \t]*(?:;+|#+|//+)[ \t]*(?:(?:{owned})(?:-[A-Z]+)?:|{notes}).*")
    old, new = (_words(generated.sub("", f"\n{text}")) for text in (job.text, new_text))
    if old != new:
        word = next((a for a, b in zip(old, new, strict=False) if a != b), "the end")
        raise Problem(
            f"internal error: the update would change source that utc does not own, near `{word}`",
            detail="The file is untouched. Please report this, with the file.",
        )


def _words(text: str) -> list[str]:
    return [word for word in text.split() if word not in _BARE_COMMENTS]


class _Coverage(NamedTuple):
    prefixes: dict[str, set[str]]
    lines: dict[str, int]

    def checks(self, function: str, run: CheckRun) -> bool:
        return not self.prefixes.get(function, set()).isdisjoint(run.prefixes)


def _coverage(text: str, job: Job, emitted: frozenset[str]) -> _Coverage:
    """The prefixes that check each function which still exists, in the source or the output."""
    coverage = _Coverage({}, _lines_by_name(text, job))
    prefixes = {prefix for run in job.runs for prefix in run.command.prefixes}
    for directive, function, source in attribute_checks(text, prefixes, job.suffix):
        if source or not function or function in emitted:
            coverage.prefixes.setdefault(function, set()).add(directive.prefix)
            coverage.lines.setdefault(function, source.line if source else directive.line)
    return coverage


def _lines_by_name(text: str, job: Job) -> dict[str, int]:
    lines = text.split("\n")
    if job.kind.dialect.line_by_line:
        return {line.strip(): number for number, line in enumerate(lines, 1) if line}
    return {function.name: function.line for function in source_functions(lines, job.suffix)}


def _describe(runs: Iterable[CheckRun]) -> str:
    return ", ".join(map(describe_run, runs))


def describe_run(run: CheckRun) -> str:
    return f"RUN line {run.line} ({','.join(run.prefixes)})"


def unrecognised_targets(run: Run, said: str) -> Iterator[Message]:
    """llc only warns about a misspelt `-mcpu` or `-mattr`, then compiles for something else."""
    complaints = re.findall(r"'.*' is not a recognized .*", said) if "recognized" in said else ()
    for complaint in dict.fromkeys(complaints):
        yield Message("warning", complaint, run.line, "Check the RUN line's -mcpu and -mattr.")

"""The rules on options, hand-written checks, foreign lines and targets."""

import re
from collections.abc import Iterator, Sequence

from checkgen.align import common_ends
from checkgen.code.triples import unknown_settings
from checkgen.filecheck.directives import ANY_DIRECTIVE
from checkgen.filecheck.pattern import MATCH_ANYTHING
from checkgen.problems import Message, Problem
from checkgen.repair.generated.model import Job, Run
from checkgen.repair.generated.regenerate import Regenerated
from checkgen.testfile import header
from checkgen.testfile.options import Setting

_BARE_COMMENTS = frozenset(marker + dot for marker in (";", "#", "//") for dot in ("", "."))
_NOTES = "|".join(map(re.escape, (header.HEADER, header.ADOPTED, header.TRAILER)))
_GENERATED = re.compile(
    rf"\n[ \t]*[^\w\s]+[ \t]*(?:{_NOTES}|\S+: {re.escape(MATCH_ANYTHING)}|{ANY_DIRECTIVE}).*"
)


def option_messages(job: Job, new: Regenerated, given: Sequence[Setting]) -> Iterator[Message]:
    """What became of `--function` and its kin, which decide what is left stale."""
    options = job.options
    for flag, value in given:
        if flag in ("--function", "--functions") and flag not in (job.kind.flags or ()):
            yield Message("warning", f"{flag} does not apply to a test of kind {job.kind.name}")
        elif flag in ("--function", "--functions") and getattr(options, flag[2:]) != value:
            yield Message("warning", f"the header's {flag} overrides this one; edit the header")
    name = options.function
    if name and not options.include_generated_funcs and name not in dict(new.body.functions):
        # In the header, a misspelt name would stop all updates.
        recorded = f"--function {name}" in job.test.header
        cause = f"--function names `{name}`, which this test does not define"
        yield Message("warning" if recorded else "error", cause)


def extent_messages(new: Regenerated) -> Iterator[Message]:
    """What a test lacks because it keeps the bytes of LLVM's script."""
    for run, function in new.body.incomplete:
        cause = f"{run.command.describe()} checks nothing: LLVM's script cannot read its output"
        if function:
            cause = f"the checks of `{function}` end at its first change of section, as LLVM's do"
        advice = f"--adopt {run.prefixes[-1]} completes the checks, for this and later updates."
        yield Message("warning", cause, run.line, advice)


def unknown_target_messages(
    job: Job, new: Regenerated, run: Run, said: str, allow_losses: bool
) -> Iterator[Message]:
    """LLVM compiles for a generic CPU in place of one that it does not know."""
    for cause in unknown_settings(said):
        old, now = ([e[1:] for e in t.directives(run.prefixes)] for t in (job.test, new.test))
        advice = "Check the RUN line's -mcpu and -mattr, and that this is the LLVM you meant."
        if allow_losses or not set(old) - set(now):
            yield Message("warning", cause, run.line, advice)
        else:
            advice += "\nTo replace the checks all the same, use --allow-lost-checks."
            yield Message("error", f"{cause}, and its checks would change", run.line, advice)


def require_source_kept(job: Job, new: Regenerated) -> None:
    """Refuse if anything but own checks, notes, bare comments and white space has changed."""
    old_commands, commands = (
        [(each.keyword, each.rest.strip()) for each in test.lit_lines]
        for test in (job.test, new.test)
    )
    for each in job.test.lit_lines if len(commands) < len(old_commands) else ():
        if (each.keyword, each.rest.strip()) not in commands and not new.body.rewrites_source:
            cause = f"the update would delete this {each.keyword} line with the note or check on it"
            raise Problem(cause, each.line, "Give it a line of its own.")
    if new.body.rewrites_source:
        return
    head, tail = common_ends(job.test.lines, new.test.lines)
    changed = ["\n".join(["", *e.lines[head : len(e.lines) - tail]]) for e in (job.test, new.test)]
    owned = job.prefixes

    def if_foreign(line: re.Match[str]) -> str:
        return "" if line[1] is None or line[1] in owned else line[0]

    marker = job.kind.marker(job.test)
    old, now = (_words(_GENERATED.sub(if_foreign, text), marker) for text in changed)
    if old != now:
        word = next((a for a, b in zip(old, now, strict=False) if a != b), "the end")
        raise Problem(
            f"the update would change source that utc does not own, near `{word}`",
            detail="The file is untouched. Please report this, with the file.",
        )


def _words(text: str, marker: str) -> list[str]:
    return [word for word in text.split() if word not in _BARE_COMMENTS and word != marker]

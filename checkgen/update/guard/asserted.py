"""What a test asserted that its new checks do not: hand-written lines, and those on the module."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from checkgen.filecheck.directives import Directive, check_prefix
from checkgen.problems import Message
from checkgen.testfile.attribution import is_module_level
from checkgen.testfile.languages.ir import IR_NAME
from checkgen.update.guard.coverage import loss
from checkgen.update.model import Job, Run
from checkgen.update.regenerate import Regenerated

_MOST_QUOTED = 10
_GLOBAL = re.compile(rf"@(?!\d)(?:{IR_NAME}) =")
_SORTS = {"@": "globals", "attributes": "attributes", "!": "metadata"}


class _Output:
    """A run's output, divided by whether the new blocks describe it."""

    def __init__(self, run: Run, spans: Sequence[slice]) -> None:
        self.run = run
        self._spans = sorted(each.indices(len(run.output))[:2] for each in spans)

    @cached_property
    def checked(self) -> str:
        return _single_blanks("\n".join(self.run.output[start:end] for start, end in self._spans))

    @cached_property
    def unchecked(self) -> str:
        pieces, position = [], 0
        for start, end in self._spans:
            pieces.append(self.run.output[position:start])
            position = max(position, end)
        return _single_blanks("\n".join([*pieces, self.run.output[position:]]))


def lost_assertions(job: Job, new: Regenerated, allow_losses: bool) -> Iterator[Message]:
    kept = set(map(str.strip, new.test.lines))
    gone_lines = {n for n, line in enumerate(job.test.lines, 1) if line.strip() not in kept}
    if not any(check_prefix(job.test.lines[n - 1]) for n in gone_lines):
        return
    gone = [each for each in job.test.directives(job.prefixes) if each.line in gone_lines]
    outputs = [_Output(*each) for each in new.body.spans]
    on_module = [each for each in gone if not each.suffix and is_module_level(each.pattern)]
    # In a generated test, only a line that continues no block can have been added by hand.
    plain = [
        each
        for each in gone
        if (each.suffix[:5] in ("", "COUNT") and not is_module_level(each.pattern))
        or (not job.test.header and each.suffix not in ("NOT", "DAG", "LABEL"))
    ]
    if left_out := {gap.function for gap in new.body.gaps} - {""}:  # Reported as such.
        theirs = {c.directive.line for c in job.test.checks(job.prefixes) if c.function in left_out}
        plain = [each for each in plain if each.line not in theirs]
    now = new.test.directives(job.prefixes)
    if job.test.header:
        yield from _lost_on_module(job, on_module, now, outputs, allow_losses)
    generated = {
        each.prefix for each in now if each.suffix == "DAG" and job.kind.dialect.line_by_line
    }
    for suffix in ("NOT", "DAG"):
        found = [e for e in gone if e.suffix == suffix and e.prefix not in generated]
        found = [e for e in found if not (job.test.header and job.kind.dialect.could_write(e))]
        yield from _replaced(found, f"-{suffix} {{}}")
    yield from _replaced(
        _beyond_the_blocks(plain, now, outputs), "{} on text outside the functions"
    )
    if job.kind.dialect.line_by_line and not job.test.header:
        yield from _replaced(_without_successor(plain, now), "{} that no new check repeats")


def _without_successor(gone: Sequence[Directive], now: Sequence[Directive]) -> list[Directive]:
    """Lines that are tested one by one can miss what the file as a whole prints."""
    text = _single_blanks("\n".join(each.pattern for each in now))
    worded = (each for each in gone if any(map(str.strip, each.parsed.fragments)))
    return [each for each in worded if not any(_matching_lines(each, text))]


def _replaced(directives: Sequence[Directive], what: str) -> Iterator[Message]:
    if directives:
        what = what.format("lines" if directives[1:] else "line")
        quoted = [f"line {each.line}: {each.pattern}" for each in directives[:_MOST_QUOTED]]
        advice = "To keep such checks, move them to a RUN line that utc does not own."
        cause = f"generated checks replace {len(directives)} hand-written {what}"
        yield Message("warning", cause, directives[0].line, "\n".join([*quoted, advice]))


def _beyond_the_blocks(
    gone: Sequence[Directive], now: Sequence[Directive], outputs: Sequence[_Output]
) -> list[Directive]:
    """The checks that match only lines which no new check is about."""
    loose = [e for e in now if not e.suffix and is_module_level(e.pattern)] if gone else []

    def is_lost(check: Directive, output: _Output) -> bool:
        lines = list(_matching_lines(check, output.unchecked))
        if not lines or any(_matching_lines(check, output.checked)):
            return False
        others = (each for each in loose if each.prefix in output.run.prefixes)
        return not any(any(_matching_lines(each, "\n".join(lines))) for each in others)

    distinct = {each[1:]: each for each in gone}
    lost = {
        key
        for key, check in distinct.items()
        if any(is_lost(check, each) for each in outputs if check.prefix in each.run.prefixes)
    }
    return [each for each in gone if each[1:] in lost]


def _matching_lines(check: Directive, text: str) -> Iterator[str]:
    """Those that have the check's plain text. Its patterns and variables may match anything."""
    fragments = check.parsed.fragments
    longest, end = max(fragments, key=len, default=""), 0
    while longest and (position := text.find(longest, end)) >= 0:
        end = text.find("\n", position) % (len(text) + 1)
        line = rest = text[text.rfind("\n", 0, position) + 1 : end]
        for fragment in fragments:
            _, found, rest = rest.partition(fragment)
            if not found:
                break
        else:
            yield line


def _lost_on_module(
    job: Job,
    gone: Sequence[Directive],
    now: Sequence[Directive],
    outputs: Sequence[_Output],
    allow_losses: bool,
) -> Iterator[Message]:
    """A global that was checked and is still printed must be checked; so must a whole section."""
    after = (
        [each for each in now if not each.suffix and is_module_level(each.pattern)] if gone else []
    )
    lost: defaultdict[str, dict[Run, int]] = defaultdict(dict)
    for output in outputs if gone else ():
        run = output.run
        checked = {s for e in after if e.prefix in run.prefixes for s in _subjects(e.pattern)}
        printed = {s for line in output.unchecked.split("\n") for s in _subjects(line)}
        if job.options.globals_mode == "smart" and not any("![0-9]+" in e.pattern for e in now):
            printed.discard("metadata")  # Only what the functions use is checked.
        for check in (each for each in gone if each.prefix in run.prefixes):
            subject = "".join(_subjects(check.pattern)[:1])
            by_variable = "@" in checked and subject.startswith("`")
            if subject in printed - checked and not by_variable:
                lost[subject].setdefault(run, check.line)
    for subject, lines in lost.items():
        subject = subject if subject.startswith("`") else f"the section on {subject}"
        why = "the RUN lines that share a prefix disagree, or the options leave it out"
        runs = [run.command for run in lines]
        yield loss(subject, runs, min(lines.values()), (why, ""), allow_losses)


def _subjects(line: str) -> list[str]:
    """What a line of a module, or a check on one, is about: a global by name, and its sort."""
    if named := _GLOBAL.match(line):
        return [f"`{named[0][:-2]}`", "globals"]
    if line.startswith("@") and "[a-zA-Z" in line.partition(" = ")[0]:
        return ["globals", "@"]  # Older scripts hide every name behind a variable.
    line = "!" if line.startswith("[[") else line
    return [sort for start, sort in _SORTS.items() if line.startswith(start)]


def _single_blanks(text: str) -> str:
    return re.sub(r"[ \t]+", " ", text)

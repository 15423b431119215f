"""What a test asserted that its new checks do not: hand-written lines, and those on the module."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from checkgen.filecheck.directives import Directive, check_prefix
from checkgen.filecheck.matcher import match_file
from checkgen.filecheck.matching import Input
from checkgen.problems import Message
from checkgen.repair.generated.guard.coverage import ALLOW, loss
from checkgen.repair.generated.model import Job, Run
from checkgen.repair.generated.regenerate import Regenerated
from checkgen.testfile.attribution import is_module_level
from checkgen.testfile.languages.ir import IR_NAME

_MOST_QUOTED = 10
_GLOBAL = re.compile(rf"@(?!\d)(?:{IR_NAME}) =")
# What stands around every function. A check on it serves as a label, and asserts little.
_FRAME = re.compile(
    r"\s*(?:\.(?:globl|type|size|file|text|cfi_endproc|ent|end|fnend)\b|\S*func_end|\}\s*$"
    r"|; ModuleID|source_filename|.*-- (?:Begin|End) function)"
)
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

    def matched_outside(self, checks: Sequence[Directive]) -> dict[int, str]:
        """By the line of each check that FileCheck matches outside the blocks, what it matches."""
        output = Input(self.run.output, self.run.command.filecheck_options)
        starts = [0, *accumulate(len(line) + 1 for line in self.run.output.split("\n"))]
        return {
            check.line: _single_blanks(output.rows[row])
            for check, row, _ in match_file(checks, output).matches
            if not any(start < starts[row + 1] and starts[row] < end for start, end in self._spans)
        }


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
        each.prefix for each in now if each.suffix == "DAG" and job.kind.output_format.line_by_line
    }
    for suffix in ("NOT", "DAG"):
        found = [e for e in gone if e.suffix == suffix and e.prefix not in generated]
        found = [
            e for e in found if not (job.test.header and job.kind.output_format.could_write(e))
        ]
        # A block of every line catches all that these did. A filtered one does not.
        yield from _replaced(found, f"-{suffix} {{}}", allow_losses or not job.options.filters)
    outside = _beyond_the_blocks(job, plain + _unordered(gone, job), now, outputs)
    is_frame = all(_FRAME.match(line) for lines in outside.values() for line in lines)
    yield from _replaced([*outside], "{} on text outside the functions", allow_losses or is_frame)
    if job.kind.output_format.line_by_line and not job.test.header:
        unrepeated = _without_successor(plain, now)
        yield from _replaced(unrepeated, "{} that no new check repeats", allow_losses)


def _unordered(checks: Sequence[Directive], job: Job) -> list[Directive]:
    could_write = job.kind.output_format.could_write
    return [check for check in checks if check.suffix == "DAG" and not could_write(check)]


def _without_successor(gone: Sequence[Directive], now: Sequence[Directive]) -> list[Directive]:
    """Lines that are tested one by one can miss what the file as a whole prints."""
    text = _single_blanks("\n".join(each.pattern for each in now))
    worded = (each for each in gone if any(map(str.strip, each.parsed.fragments)))
    return [each for each in worded if not any(_matching_lines(each, text))]


def _replaced(checks: Sequence[Directive], what: str, is_allowed: bool) -> Iterator[Message]:
    if not checks:
        return
    what = f"{len(checks)} hand-written {what.format('lines' if checks[1:] else 'line')}"
    detail = [f"line {check.line}: {check.pattern}" for check in checks[:_MOST_QUOTED]]
    detail.append("To keep such checks, move them to a RUN line that utc does not own.")
    if is_allowed:
        yield Message(
            "warning", f"generated checks replace {what}", checks[0].line, "\n".join(detail)
        )
    else:
        cause = f"generated checks would replace {what}"
        yield Message("error", cause, checks[0].line, "\n".join([*detail, ALLOW]))


def _beyond_the_blocks(
    job: Job, gone: Sequence[Directive], now: Sequence[Directive], outputs: Sequence[_Output]
) -> dict[Directive, list[str]]:
    """The checks on lines which no new check is about, each with those lines."""
    loose = [new for new in now if not new.suffix and is_module_level(new.pattern)] if gone else []
    lost: dict[Directive, list[str]] = {}
    for output in outputs if gone else ():
        prefixes = output.run.command.prefixes
        # A generated test's old checks are stale, so only their text tells what they were on.
        matched = {} if job.test.header else output.matched_outside(job.test.directives(prefixes))
        by_text: dict[str, list[str]] = {}
        for check in (check for check in gone if check.prefix in output.run.prefixes):
            if check.pattern not in by_text:
                by_text[check.pattern] = _only_unchecked(check, output)
            lines = by_text[check.pattern]
            if (line := matched.get(check.line)) and not _FRAME.match(line):
                lines = [line]
            others = (new for new in loose if new.prefix in output.run.prefixes)
            if lines and not any(any(_matching_lines(new, "\n".join(lines))) for new in others):
                lost.setdefault(check, []).extend(lines)
    return dict(sorted(lost.items()))


def _only_unchecked(check: Directive, output: _Output) -> list[str]:
    """The lines that have a check's text, if the new blocks describe none of them."""
    lines = list(_matching_lines(check, output.unchecked))
    return [] if lines and any(_matching_lines(check, output.checked)) else lines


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

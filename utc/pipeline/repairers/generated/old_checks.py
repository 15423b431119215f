"""What there is to say of the checks that a test has before it is regenerated."""

import re
from collections.abc import Iterator, Sequence

from checkgen.problems import Message
from checkgen.repair.generated.guard.by_hand import added_by_hand
from checkgen.repair.generated.model import Job
from checkgen.repair.generated.regenerate import Regenerated
from checkgen.repair.generated.survivors import surviving_tags, tagged
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile
from utc.pipeline.verify import unverified
from utc.runner.testrun import TestRun

_LENIENT = "--allow-unused-prefixes"
_ERROR_LINE = re.compile(r":(\d+):(?:\d+:)? error: ")
_MOST_QUOTED_CHECKS = 10


def failing_by_hand(
    job: Job, new: Regenerated, run: TestRun, newly_owned: frozenset[str]
) -> list[int]:
    """The lines of the hand-written checks that fail, and that an update would replace."""
    test = job.test
    by_hand = (
        [check for check in test.directives(newly_owned) if not check.is_stub]
        if newly_owned
        else []
    )
    by_hand += added_by_hand(job, new)
    prefixes, own_lines = {check.prefix for check in by_hand}, {check.line for check in by_hand}
    commands = [planned.command for planned in job.runs if prefixes.intersection(planned.prefixes)]
    if not commands or not run.rejections(commands, _LENIENT):
        return []
    # FileCheck stops at a block's first failure, which may be that of a stale generated check.
    generated = (
        Edit(check.line, 1, (job.kind.marker(test),))
        for check in test.directives(job.prefixes)
        if check.line not in own_lines and check.suffix != "LABEL" and test.is_comment(check.line)
    )
    failing = set()
    for failure in run.edited(test.edited(generated)).rejections(commands, _LENIENT):
        named = {int(line) for line in _ERROR_LINE.findall(failure.stderr)}
        if "IMPLICIT-CHECK-NOT: excluded" in failure.stderr and not test.header:
            failing.add(failure.line)
        failing |= named & own_lines
    return sorted(failing)


def replacing(test: TestFile, lines: Sequence[int], is_allowed: bool) -> Message:
    """What to say of failing hand-written checks, which may have caught a bug."""
    quoted = [f"line {line}: {test.lines[line - 1].strip()[:200]}" for line in lines]
    what = "hand-written checks that fail" if lines[1:] else "a hand-written check that fails"
    detail = [
        *quoted[:_MOST_QUOTED_CHECKS],
        "Make sure that the compiler is right, and not the old check.",
    ]
    if is_allowed:
        return Message("warning", f"generated checks replace {what}", lines[0], "\n".join(detail))
    detail.append(
        "If it is, `utc fix` mends the check, and `utc update --allow-lost-checks` replaces it."
    )
    return Message("error", f"generated checks would replace {what}", lines[0], "\n".join(detail))


def failing_as_generated(job: Job, run: TestRun) -> Iterator[Message]:
    """For a test that an update leaves as it is: an error if its generated checks fail."""
    is_partial = job.options.function or job.options.functions
    for failure in run.rejections([planned.command for planned in job.runs]):
        named = {int(number) for number in _ERROR_LINE.findall(failure.stderr)}
        failing = named & {check.line for check in job.test.directives(job.prefixes)}
        if failure.kind == "cannot judge" and is_partial:
            yield unverified(failure)
        elif line := min(_generated(job, failing), default=0):
            detail = failure.quoted
            if is_partial:
                detail.append("--function, here or in the header, keeps it from being updated.")
            cause = f"this generated check fails RUN line {failure.line}"
            yield Message("error", cause, line, "\n".join(detail))
            return


def _generated(job: Job, lines: set[int]) -> set[int]:
    """Those of the lines that an update of every function would write anew."""
    if not lines:
        return lines
    numbered = enumerate(job.test.lines, 1)
    text = "\n".join(tagged(line, number) if number in lines else line for number, line in numbered)
    whole = job.options._replace(function="", functions=())
    return lines - set(surviving_tags(job._replace(test=job.test.with_text(text), options=whole)))

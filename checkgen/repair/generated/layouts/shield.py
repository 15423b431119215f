"""Hide from the layouts the lines whose every byte matters.

A `SHIELD` at a line's start keeps it from being indented or taken for a comment, and one at its end
keeps its trailing blanks. They are taken off once the checks are in place.
"""

from checkgen.repair.generated.model import Job
from checkgen.testfile.file import Part
from checkgen.testfile.runs import is_code_part

SHIELD = "\ufdd0"
"""One of the characters that Unicode leaves to a program's own use."""


def shielded(job: Job) -> list[str]:
    test = job.test
    foreign = {n for part in _foreign_parts(job) for n in range(part.line + 1, part.end + 1)}
    lines = list(test.lines)
    for number in foreign | test.string_lines:
        lines[number - 1] = SHIELD + lines[number - 1]
    for number in foreign | {n - 1 for n in test.string_lines} | _exact_checks(job):
        lines[number - 1] += SHIELD
    return lines


def start_of_tail(job: Job) -> int:
    """The index of the first line below those that generated lines may follow."""
    lines = job.test.lines
    end = len(lines) - (lines[-1] == "")
    marker = job.kind.marker(job.test)
    for part in reversed(_foreign_parts(job)):
        if part.end < end or (is_code_part(part.name) and marker in part.language.comments):
            break
        end = part.line - 1
    return end


def _foreign_parts(job: Job) -> list[Part]:
    """The `split-file` parts that no owned run compiles, and that hold none of its checks."""
    test = job.test
    if not test.part_names:
        return []
    used = {test.part_at(each.line).name for each in test.directives(job.prefixes)}
    for run in job.runs:
        read = run.command.parts_read(test.part_names) or filter(is_code_part, test.part_names)
        used.update(read, [run.checks_part])
    return [part for part in test.parts[1:] if part.name not in used]


def _exact_checks(job: Job) -> set[int]:
    """The lines of the hand-written checks whose trailing blanks FileCheck matches."""
    prefixes = {
        prefix
        for run in job.commands
        if run.filecheck_options.keeps_blanks
        for prefix in run.prefixes
    } - job.prefixes
    return {each.line for each in job.test.directives(prefixes)} if prefixes else set()

"""Steps that hold an output against a file: checks that are kept apart, or text for `diff`."""

from collections.abc import Sequence
from typing import NamedTuple

from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import (
    TEST_FOLDER,
    CheckRun,
    Step,
    checking_steps,
    is_test_file,
    names_part,
)


class Comparison(NamedTuple):
    command: CheckRun
    """Its `check_file` is the expected output."""
    lines: range
    """The indices of that in the test."""

    def essence(self, line: str) -> str:
        """What the options of `diff` leave of a line."""
        words = self.command.filecheck.args[1:]
        letters = "".join(word for word in words if word[:1] == "-" and word[:2] != "--")
        joint = "" if "w" in letters else " " if "b" in letters else None
        return line if joint is None else joint.join(line.split())


def comparisons(steps: Sequence[Step], test: TestFile) -> list[Comparison]:
    """The steps that `diff` an output with this file, or with one of its parts."""
    found = []
    for command in checking_steps(steps, test.part_names):
        parts = (part for part in test.parts[1:] if names_part(command.check_file, part.name))
        if command.is_diff and _is_only_checked(command.check_file, steps):
            if part := next(parts, None):
                found.append(Comparison(command, range(part.line, part.end)))
            elif is_test_file(command.check_file) and not test.lit_lines:
                found.append(Comparison(command, range(len(test.lines))))
    return found


def with_other_files(steps: Sequence[Step]) -> list[CheckRun]:
    """The steps whose checks, or expected output, are a file that is kept beside the test."""
    return [
        command
        for command in checking_steps(steps)
        if command.check_file.startswith(TEST_FOLDER) and not is_test_file(command.check_file)
        if _is_only_checked(command.check_file, steps)
    ]


def _is_only_checked(file: str, steps: Sequence[Step]) -> bool:
    """One that a tool reads too is an input, as in a round trip."""
    stages = (stage for step in steps for stage in step.stages)
    return not any(file in s.words for s in stages if not s.is_filecheck and s.program != "diff")

"""How a RUN line fails, as a value."""

import re
from typing import Literal, NamedTuple

from checkgen.problems import Message, Problem
from checkgen.testfile.expectations import verified_prefixes
from checkgen.testfile.runs import COMPILERS, Stage
from checkgen.testfile.usage_errors import least_ptx_version, usage_errors
from utc.runner.shell import TRACEBACK, ToolFailed
from utc.workspace.filecheck import CannotJudge

_MOST_READ = 1 << 14
_MOST_QUOTED_LINES = 10
_LONGEST_QUOTED_LINE = 200
_IN_THE_INPUT = re.compile(
    r"(?<!<unknown>):\d+:\d+: (?!in function)|YAML:\d+"
    r"|input module (?:is broken|cannot be verified)"
)
_TELLING = [
    re.compile(pattern)
    for pattern in (
        r"(?s)Assertion `|UNREACHABLE|^\*\*\* Bad machine code|Unknown command line",
        r"(?:error|ERROR): (?!.*(?:input module|Broken module|but not))",
        r"^(?!PLEASE|Stack dump|Traceback|\d+\.\s|#\d|\d+ +\S+ +0x|File \")"
        r"(?!.*ignoring).*[a-z] [a-z]",
    )
]

Blame = Literal["checks", "expectations", "option", "input", "compiler", "other"]


class Failure(NamedTuple):
    line: int
    kind: Literal["rejected", "failed", "cannot run", "cannot judge"]
    """`rejected` by FileCheck, and `failed` in any other program, unless that leaves FileCheck
    with nothing to read: then the line `cannot run`. `cannot judge` is no verdict."""
    cause: str
    stderr: str
    """The words of the program, with the test's real path."""
    compiler: Stage | None = None
    """The one that crashed, or that rejected its input."""
    stage: Stage | None = None
    """The program that failed, unless FileCheck rejects the output."""
    printed: str = ""
    """All that it said."""
    blame: Blame = "checks"

    @property
    def complaint(self) -> str:
        """The line that says the most."""
        lines = [line.strip() for line in self.printed.splitlines() if line.strip()]
        lines = lines[-1:] if TRACEBACK in self.printed else lines
        telling = (line for pattern in _TELLING for line in lines if pattern.search(line))
        last = "" if "Stack dump" in self.printed else "".join(lines[-1:])
        return next(telling, last)[:_MOST_READ]

    @property
    def message(self) -> Message:
        detail = "\n".join(self.quoted) if self.kind == "rejected" else self.stderr
        return Message("error", self.cause, self.line, detail)

    @property
    def quoted(self) -> list[str]:
        """The first lines of `stderr`, or FileCheck's error with its guess at the nearest line."""
        lines = self.stderr.splitlines()
        guess = next((at for at, line in enumerate(lines) if "possible intended match" in line), 0)
        shown = lines[:2] + lines[guess : guess + 2] if guess else lines[:_MOST_QUOTED_LINES]
        return [line[:_LONGEST_QUOTED_LINE] for line in shown]


def rejection(line: int, stderr: str) -> Failure:
    without_input_dump = stderr.partition("\nInput file:")[0]
    return Failure(line, "rejected", "FileCheck rejects the output", without_input_dump)


def failure_of(line: int, problem: Problem, feeds_filecheck: bool = False) -> Failure:
    _, cause, _, detail = problem.message
    if not isinstance(problem, ToolFailed):
        is_doubt = isinstance(problem, CannotJudge)
        return Failure(
            line, "cannot judge" if is_doubt else "cannot run", cause, detail, blame="other"
        )
    stage = problem.stage
    if stage.is_filecheck and not feeds_filecheck:
        return rejection(line, problem.stderr)
    blame = _blame(problem)
    compiler = stage if blame == "compiler" or (blame == "input" and _compiles(stage)) else None
    kind: Literal["cannot run", "failed"] = "cannot run" if feeds_filecheck else "failed"
    return Failure(line, kind, cause, detail, compiler, stage, problem.stderr, blame)


def _blame(failure: ToolFailed) -> Blame:
    stage, printed = failure.stage, failure.stderr
    if stage.expect != "success":
        return "compiler" if failure.has_crashed else "other"
    if least_ptx_version(printed):
        return "option"
    if failure.has_crashed:
        return "compiler"
    if stage.program == "diff":
        return "checks"
    if any(not error.is_warning for error in usage_errors(printed[:_MOST_READ], stage.args[1:])):
        return "option"
    if verified_prefixes(stage):
        return "expectations"
    if _IN_THE_INPUT.search(printed[:_MOST_READ]) and "error in backend" not in printed:
        return "input"
    return "compiler" if _compiles(stage) else "other"


def _compiles(stage: Stage) -> bool:
    return stage.program in COMPILERS or stage.is_clang or stage.program.endswith("-opt")

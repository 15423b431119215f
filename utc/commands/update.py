"""`update`: regenerate the checks of tests, whether they fail or not."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from checkgen.problems import Message
from checkgen.testfile.file import TestFile
from utc.pipeline.batch import repair_all
from utc.pipeline.case import Policy
from utc.pipeline.repairers.generated.jobs import requested_kind
from utc.pipeline.repairers.generated.repairer import GeneratedChecks
from utc.pipeline.request import Request, Subject
from utc.pipeline.result import FunctionResult, Result
from utc.pipeline.write import write
from utc.runner.project import Project, Workspace

Status = Literal[
    "updated", "removed", "stale", "missing", "left-over", "unchanged", "skipped", "failed", ""
]
"""Only a matrix has removed, missing and left-over files. A spec's warnings have no status."""


class FileResult(NamedTuple):
    path: str
    status: Status
    messages: tuple[Message, ...] = ()
    diff: str = ""
    """The change as a unified diff, if one was asked for."""
    llvm: str = ""
    """The LLVM that was used, such as `LLVM 22.1.8 (/usr/lib/llvm-22/bin)`."""
    culprit: str = ""
    """The function on which a compiler failed."""
    functions: tuple[FunctionResult, ...] = ()
    """The behaviour of those that changed."""


def _admit(test: TestFile, project: Project, request: Request) -> None:
    requested_kind(test, request)


UPDATE = Policy([GeneratedChecks()], only_failing=False, admit=_admit)


def update_files(
    subjects: Sequence[Subject], request: Request, workspace: Workspace
) -> Iterator[FileResult]:
    """Each file is written as soon as it is ready."""
    for result in repair_all(subjects, UPDATE, request, workspace):
        yield file_result(write(result, request))


def file_result(result: Result) -> FileResult:
    status: Status
    match result.outcome:
        case "unchanged" | "skipped":
            status = result.outcome
        case "repaired" | "rejected":
            status = "updated" if result.is_written else "stale"
        case _:
            status = "failed"
    return FileResult(
        result.path,
        status,
        result.messages,
        result.diff,
        result.llvm,
        result.culprit,
        result.functions,
    )

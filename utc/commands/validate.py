"""`validate`: judge each function of tests as they are. Nothing is repaired or written."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from checkgen.problems import Message
from utc.pipeline.batch import repair_all
from utc.pipeline.case import Policy
from utc.pipeline.request import Request, Subject
from utc.pipeline.result import FunctionResult, Result
from utc.runner.project import Workspace

Status = Literal["wrong", "validated", "skipped", "failed"]


class ValidateResult(NamedTuple):
    path: str
    status: Status
    messages: tuple[Message, ...] = ()
    functions: tuple[FunctionResult, ...] = ()


def validate_files(
    paths: Sequence[str], jobs: int, workspace: Workspace
) -> Iterator[ValidateResult]:
    """In the order in which they finish."""
    subjects, request = [*map(Subject, paths)], Request(write=False, jobs=jobs)
    for result in repair_all(subjects, Policy(repairers=()), request, workspace):
        yield ValidateResult(result.path, _status(result), result.messages, result.functions)


def _status(result: Result) -> Status:
    match result.outcome:
        case "skipped":
            return "skipped"
        case "error":
            return "failed"
    return "wrong" if result.outcome == "failing" else "validated"

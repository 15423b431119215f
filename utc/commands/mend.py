"""`mend`: repair the hand-written checks of tests that fail."""

from typing import Literal

from checkgen.problems import Skip
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import check_runs
from utc.pipeline.assess import assess
from utc.pipeline.case import Policy
from utc.pipeline.repairers.chosen import ChosenLines
from utc.pipeline.repairers.hand_written import HandWrittenChecks
from utc.pipeline.request import Request
from utc.pipeline.result import Result
from utc.runner.project import Project

MendStatus = Literal["mended", "stale", "passing", "left", "skipped", "failed"]


def _admit(test: TestFile, project: Project, request: Request) -> None:
    if "RUN:" in test.text and not check_runs(project.runnable_script(test).steps, test.part_names):
        raise Skip("no RUN line gives this file to FileCheck")


MEND = Policy([ChosenLines(), HandWrittenChecks()], admit=_admit, assess=assess)


def mend_status(result: Result) -> MendStatus:
    cannot_run = result.failure and result.failure.kind in ("cannot run", "cannot judge")
    if result.outcome == "error" or cannot_run:
        return "failed"
    match result.outcome:
        case "unchanged":
            return "passing"
        case "skipped" | "expected failure":
            return "skipped"
        case "repaired":
            return "mended" if result.is_written else "stale"
    return "left"

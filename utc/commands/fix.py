"""`fix`: try every repair on the tests that fail."""

from typing import Literal

from utc.pipeline.assess import assess
from utc.pipeline.case import Policy
from utc.pipeline.repairers.chosen import ChosenLines
from utc.pipeline.repairers.compared import ComparedOutput
from utc.pipeline.repairers.diagnostics import ExpectedDiagnostics
from utc.pipeline.repairers.generated.repairer import GeneratedChecks
from utc.pipeline.repairers.hand_written import HandWrittenChecks
from utc.pipeline.repairers.rejected import RejectedByTool
from utc.pipeline.result import Result

FIX = Policy(
    [
        RejectedByTool(),
        ExpectedDiagnostics(),
        ComparedOutput(),
        GeneratedChecks(),
        ChosenLines(),
        HandWrittenChecks(),
    ],
    assess=assess,
    is_thorough=True,
)

FixOutcome = Literal[
    "updated", "mended", "passing", "rejected", "needs-person", "crashes", "cannot-run", "skipped"
]


def fix_outcome(result: Result) -> FixOutcome:
    match result.outcome:
        case "unchanged" | "expected failure":
            return "passing"
        case "skipped" | "rejected":
            return result.outcome
        case "repaired":
            return "mended" if any(change.is_by_hand for change in result.decisions) else "updated"
    if result.failure and not result.failure.stage and result.failure.kind != "rejected":
        return "cannot-run"
    return "crashes" if result.failure and result.failure.blame == "compiler" else "needs-person"


def still_fails(result: Result) -> bool:
    return result.outcome in ("held", "rejected", "failing", "error")

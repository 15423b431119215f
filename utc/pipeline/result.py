"""What became of a test. Each command maps this to its own statuses."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

from checkgen.behaviour.verdict import Behaviour, Verdict
from checkgen.behaviour.wording import detail
from checkgen.problems import Message
from checkgen.testfile.edits import Choice, Swap
from utc.runner.failure import Failure

if TYPE_CHECKING:  # A plain update reviews nothing.
    from checkgen.change.changes import Decision, FileChange, FunctionChange

Outcome = Literal[
    "unchanged",  # It needs no repair.
    "expected failure",
    "repaired",  # It is written, unless the request says not to.
    "held",  # A change to it is flagged, and nobody has accepted that.
    "rejected",  # The user has rejected a change to it.
    "failing",  # No repair was found that is safe to write.
    "error",  # It could not be read, run or written.
    "skipped",
]


class FunctionResult(NamedTuple):
    name: str
    behaviour: Behaviour
    detail: str
    """The counterexample, the method, or the reason why nothing is known."""

    @staticmethod
    def of(verdict: Verdict) -> FunctionResult:
        return FunctionResult(verdict.function, verdict.behaviour, detail(verdict))


class Result(NamedTuple):
    path: str
    outcome: Outcome
    messages: tuple[Message, ...] = ()
    old: bytes = b""
    new: bytes | None = None
    """What is to be written, if anything."""
    change: FileChange | None = None
    """For a test that is failing, the edits that were certain."""
    decisions: Mapping[FunctionChange, Decision] = {}
    functions: tuple[FunctionResult, ...] = ()
    """Those that were validated."""
    is_written: bool = False
    diff: str = ""
    failure: Failure | None = None
    """The one that no repairer handles."""
    culprit: str = ""
    """The function on which a compiler failed."""
    llvm: str = ""
    programs: frozenset[str] = frozenset()
    """The paths of those that the test runs."""
    swaps: frozenset[Swap] = frozenset()
    doubted: frozenset[Swap] = frozenset()
    choices: tuple[Choice, ...] = ()
    companions: tuple[Result, ...] = ()
    """Those of the files beside it that hold its checks. All are written, or none."""

    @property
    def accepted(self) -> list[FunctionChange]:
        return [change for change, decision in self.decisions.items() if decision == "accepted"]

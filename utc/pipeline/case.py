"""What the steps of the pipeline know of the test in hand, and what a repair must supply."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

from checkgen.behaviour.verdict import Verdict
from checkgen.problems import Message, Problem, Skip
from checkgen.testfile.edits import Choice, Edit, Swap, composed
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun
from utc.pipeline.request import Request
from utc.runner.failure import Failure
from utc.runner.project import Project
from utc.runner.script import Script
from utc.runner.testrun import TestRun

if TYPE_CHECKING:  # A plain update reviews nothing.
    from checkgen.change.changes import FileChange
    from checkgen.review.flags import Flag


class Proposal(NamedTuple):
    """Edits that a repairer expects to help. The verifier decides whether they do."""

    run: TestRun
    """That of the edited test."""
    edits: Sequence[Edit]
    prefixes: frozenset[str]
    """The RUN lines that read these must pass."""
    messages: tuple[Message, ...] = ()
    """An error among them keeps the edits from being written."""
    is_complete: bool = True
    """False if the repairer knows that the test still fails. Its messages say why."""
    hand_written: frozenset[Edit] = frozenset()
    """The edits to what a person wrote, each of one line. They must keep what it catches."""
    may_vary: frozenset[int] = frozenset()
    """The RUN lines whose new checks may hold what differs from run to run."""
    may_name_folder: frozenset[int] = frozenset()
    """Those to run as in another checkout, on another day. That covers `may_vary` too."""

    def after(self, earlier: Proposal) -> Proposal:
        """Both as one, for a proposal that was made on the text of an `earlier` one."""
        edits = composed(earlier.edits, self.edits)
        # One that falls within an earlier edit is judged with that.
        hand_written = {
            edit
            for edit, parts in edits.items()
            if self.hand_written.intersection(parts) and max(edit.replaced, len(edit.lines)) == 1
        }
        return self._replace(
            edits=list(edits),
            prefixes=earlier.prefixes | self.prefixes,
            messages=earlier.messages + self.messages,
            hand_written=earlier.hand_written | hand_written,
            may_vary=earlier.may_vary | self.may_vary,
            may_name_folder=earlier.may_name_folder | self.may_name_folder,
        )


class Repairer(Protocol):
    needs_output: bool
    """Whether it is only asked once no program fails but those that check."""

    def handles(self, failure: Failure, run: TestRun) -> bool:
        """Whether a failure is of the sort that it repairs."""

    def propose(self, case: Case, run: TestRun) -> Iterator[Proposal]:
        """Alternatives, the best first. The next is only asked for if one is rejected."""


class Assess(Protocol):
    def __call__(
        self,
        case: Case,
        proposal: Proposal,
        raised: Mapping[Edit, Sequence[Flag]],
        miscompiled: Sequence[Verdict],
    ) -> FileChange: ...


class Policy(NamedTuple):
    """All that a command decides about the pipeline."""

    repairers: Sequence[Repairer]
    """Each gets the text that the one before it proposed, if that still fails."""
    only_failing: bool = True
    """Whether a test is only touched if it fails, and only written if it then passes."""
    admit: Callable[[TestFile, Project, Request], None] = lambda test, project, request: None
    """Raises `Skip` for a test that is none of the command's business."""
    assess: Assess | None = None
    """Without it, a test's edits are taken whole or not at all."""
    is_thorough: bool = False
    """Whether it also settles merge conflicts, and repairs the files beside a test."""


class LeftToUser(Problem):
    """The test was read and run, and nothing is wrong with that. It still fails."""


class Xfail(NamedTuple):
    """Such a test's checks say what the compiler should do. A repair would make it an XPASS.

    Where the condition cannot be told, it is taken to be about any hand-written check that fails.
    """

    condition: str = ""
    holds: bool | None = False
    """None if that depends on features which only lit's configuration knows."""
    line: int = 1

    @property
    def skip(self) -> Skip:
        advice = "remove that line, or use --no-verify, to regenerate it"
        return Skip(f"it is expected to fail (XFAIL: {self.condition}); {advice}")


@dataclass
class Case:
    path: str
    on_disk: TestFile
    written: TestFile
    """The text to start from, with any merge conflict."""
    project: Project
    script: Script
    xfail: Xfail
    request: Request
    policy: Policy
    known: frozenset[Swap] = frozenset()
    """What other tests have shown to have changed in the output."""
    swaps: frozenset[Swap] = frozenset()
    """What this one shows."""
    doubted: frozenset[Swap] = frozenset()
    """What it would help to know."""
    choices: tuple[Choice, ...] = ()
    llvm: str = ""
    """The LLVM that is used, once a repairer has looked."""
    messages: list[Message] = field(default_factory=list)
    """Those that hold whatever comes of the proposals."""
    compared: list[CheckRun] = field(default_factory=list)
    """The steps with `diff` whose expected output is edited."""
    owner: tuple[TestRun, list[CheckRun]] | None = None
    """For a file that only holds checks: the real test, and its steps that read the file."""

    def require_sure_to_pass(self) -> None:
        if self.xfail.holds is None:
            advice = "If it should pass here, name the build or the suite, which tell the features."
            raise LeftToUser(
                "it fails, but its XFAIL line may expect that", self.xfail.line, advice
            )

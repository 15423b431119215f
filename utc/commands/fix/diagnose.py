"""Run one test, and find what would make it pass or why nothing will."""

import shlex
from collections.abc import Sequence, Set
from contextlib import closing
from typing import Literal, NamedTuple

from checkgen.choice.model import Offer
from checkgen.choice.offer import mended_offer, updated_offer, with_mendings
from checkgen.mend.line.reword import Swap
from checkgen.mend.model import Proposal
from checkgen.problems import Message, Problem, Skip, has_errors
from checkgen.review.snapshot import Snapshot
from checkgen.testfile.conflicts import require_no_conflict
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile
from checkgen.testfile.options import Options
from checkgen.testfile.runs import check_runs
from checkgen.update.plan import kind_in_header
from checkgen.update.propose import propose_edits
from utc.commands.culprit import culprit
from utc.commands.mend.generated import generated_lines
from utc.commands.mend.mender import Mender
from utc.commands.request import Request
from utc.commands.update.one_file import as_message, require_a_test
from utc.commands.update.session import Session
from utc.commands.update.updater import Updater
from utc.runner.execute import Execution
from utc.runner.judge import FailedLine, Judge
from utc.runner.project import Project, Projects
from utc.runner.script import possible_runs
from utc.runner.shell import Shell
from utc.system import files
from utc.system.workers import Pool

Outcome = Literal["updated", "mended", "passing", "rejected", "needs-person", "crashes", "skipped"]

_TO_REPRODUCE = "To reproduce: "


class Diagnosis(NamedTuple):
    path: str
    outcome: Outcome
    """With an offer, what comes of taking all of it."""
    messages: tuple[Message, ...] = ()
    offer: Offer | None = None
    programs: frozenset[str] = frozenset()
    """The paths of those that the test runs."""
    swaps: frozenset[Swap] = frozenset()
    doubted: frozenset[Swap] = frozenset()

    @property
    def is_left(self) -> bool:
        return self.outcome == "needs-person"


def diagnose(
    path: str, known: Set[Swap], projects: Projects, pool: Pool, scratch: str
) -> Diagnosis:
    """Never raises for a bad file. `known` is what other tests have shown to have changed."""
    shell = None
    try:
        test = files.read(path)
        require_a_test(test)
        project = projects.for_test(path)
        with closing(shell := project.shell(path, pool, scratch)):
            found = _Case(path, test, project, shell, known).diagnose()
    except Exception as error:
        outcome: Outcome = "skipped" if isinstance(error, Skip) else "needs-person"
        found = Diagnosis(path, outcome, (as_message(error),))
    return found._replace(programs=frozenset(shell.programs_run if shell else ()))


class _Case:
    def __init__(
        self, path: str, test: TestFile, project: Project, shell: Shell, known: Set[Swap]
    ) -> None:
        self._path, self._test, self._project, self._shell = path, test, project, shell
        self._known = known
        self._script = project.runnable_script(test)
        self._execution = Execution(shell, self._script.steps)
        self._compiled = test
        self._messages: list[Message] = []

    def diagnose(self) -> Diagnosis:
        test, script = self._test, self._script
        if reason := self._project.unmet_requirement(script):
            raise Skip(f"lit would not run it ({reason})")
        advice = "`utc update` settles one in generated checks; settle any other by hand."
        require_no_conflict(test.text, advice)
        failures = Judge(script.steps, test, self._execution).failures(test)
        expected = [e == "*" or self._project.evaluate(e) for e in script.expected_to_fail]
        if any(expected) and not failures:
            line = next(each.line for each in test.lit_lines if each.keyword == "XFAIL:")
            raise Problem("it passes, but is expected to fail", line, "Remove the XFAIL line.")
        if any(expected) or not failures:
            return Diagnosis(self._path, "passing")
        if broken := [each for each in failures if each.how != "rejected"]:
            return self._broken(min(broken, key=lambda each: not each.compiler))
        if None in expected and not test.header:
            advice = "If it should pass here, name the build or the suite, which tell the features."
            raise Problem("it fails, but its XFAIL line may expect that", failures[0].line, advice)
        return self._repaired(failures)

    def _broken(self, failure: FailedLine) -> Diagnosis:
        cause, said = failure.cause, failure.said
        if failure.compiler:
            if function := culprit(self._test, self._script.steps, self._shell, failure):
                cause += f" on `{function}`"
            # Its temporary files are gone by the time that the message is read.
            words, found, command = said.rpartition(_TO_REPRODUCE)
            if found and self._shell.scratch in command:
                lit = self._shell.tools.find("llvm-lit") or "lit"
                said = f"{words}{found}{shlex.join([lit, '-v', self._shell.test_path])}"
        outcome: Outcome = "crashes" if failure.compiler else "needs-person"
        return Diagnosis(self._path, outcome, (Message("error", cause, failure.line, said),))

    def _repaired(self, failures: Sequence[FailedLine]) -> Diagnosis:
        runs = check_runs(self._script.steps, self._test.part_names)
        failing = {each.line for each in failures}
        for failure in failures:
            if all(run.line != failure.line for run in runs):  # Its checks are in another file.
                raise Problem(failure.cause, failure.line, failure.said)
        suspects = {prefix for run in runs if run.line in failing for prefix in run.prefixes}
        with closing(Session(self._project, self._shell, Request())) as session:
            edits, owned, rejection = self._update(session, suspects)
            updated = self._test.edited(edits)
            settled = {run.line for run in runs if not owned.isdisjoint(run.prefixes)}
            if has_errors(self._messages):
                return Diagnosis(self._path, "needs-person", tuple(self._messages))
            if edits and not rejection and failing <= settled:
                offer = self._offer(updated, edits)
                return Diagnosis(self._path, "updated", tuple(self._messages), offer)
            # A rejected update may have broken any line.
            return self._mended(updated, None if rejection else suspects, rejection)

    def _update(
        self, session: Session, suspects: set[str]
    ) -> tuple[list[Edit], frozenset[str], Problem | None]:
        """The edits to generated checks, their prefixes, and why they alone will not do."""
        try:
            kind = kind_in_header(self._test, None, False, Options())
        except Skip:
            kind = None  # Nothing here would regenerate its checks, so they are mended.
        if kind:
            session.resume(self._execution, self._test)
            job = session.plan(self._test, kind)
            if not job.prefixes.isdisjoint(suspects):
                updater = Updater(session, self._shell, Request())
                edits, rejection = updater.propose(session.execute(job), self._test)
                self._messages += updater.messages
                self._execution, self._compiled = session.latest
                return edits, job.prefixes, rejection
        return [], frozenset(), None

    def _mended(
        self, updated: TestFile, suspects: set[str] | None, rejection: Problem | None
    ) -> Diagnosis:
        steps = self._project.read_script(updated).steps
        if steps != self._execution.steps:  # The update has moved the RUN lines.
            self._shell.substitute_test(bytes(updated))
            self._shell.restart()
            self._execution, self._compiled, suspects = Execution(self._shell, steps), updated, None
        mender = Mender(updated, steps, self._execution, self._compiled, suspects)
        generated = generated_lines(updated, self._project, self._shell)
        options = self._project.environment.get("FILECHECK_OPTS", "")
        proposal = mender.propose(generated, self._known, options)
        found = Diagnosis(self._path, "mended", swaps=proposal.swaps, doubted=proposal.doubted)
        errors = proposal.obstacles or mender.verify(proposal.mendings)
        if rejection and not proposal.mendings:
            errors = [rejection.message]
        if errors:
            return found._replace(outcome="needs-person", messages=(*self._messages, *errors))
        offer = self._offer_with(updated, proposal)
        return found._replace(messages=(*self._messages, *proposal.warnings), offer=offer)

    def _offer(self, new: TestFile, edits: Sequence[Edit]) -> Offer:
        return offer_of_update(self._path, self._test, new, edits, self._project)

    def _offer_with(self, updated: TestFile, proposal: Proposal) -> Offer:
        runs = check_runs(self._execution.steps, updated.part_names)
        mendings = proposal.mendings
        if updated.text == self._test.text:
            return mended_offer(self._path, self._test, runs, mendings)
        new = updated.edited(each.edit for each in mendings)
        edits = propose_edits(self._test, new, {prefix for run in runs for prefix in run.prefixes})
        return with_mendings(self._offer(new, edits), updated, runs, mendings)


def offer_of_update(
    path: str, old: TestFile, new: TestFile, edits: Sequence[Edit], project: Project
) -> Offer:
    before, after = (Snapshot(e, possible_runs(e, project.substitutions)) for e in (old, new))
    return updated_offer(path, before, after, edits)

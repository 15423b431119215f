"""Propose a regenerated test, and after it each fallback that may pass where it does not."""

from collections.abc import Iterator
from typing import NamedTuple

from checkgen.problems import Message, Problem, Skip, has_errors
from checkgen.repair.generated.fallbacks import Fallback
from checkgen.repair.generated.formats.unstable import may_fail_elsewhere
from checkgen.repair.generated.guard import rules
from checkgen.repair.generated.guard.asserted import lost_assertions
from checkgen.repair.generated.guard.coverage import coverage_messages
from checkgen.repair.generated.model import Job, Kind
from checkgen.repair.generated.prefixes import drop_unused_prefixes, repair_prefixes
from checkgen.repair.generated.propose import propose_edits
from checkgen.repair.generated.regenerate import Regenerated, only_masks, regenerate
from checkgen.testfile.header import adopted_prefixes
from utc.pipeline.case import Case, Proposal
from utc.pipeline.repairers.generated.conflicts import merged
from utc.pipeline.repairers.generated.jobs import (
    Planner,
    captured_outputs,
    requested_kind,
    with_outputs,
)
from utc.pipeline.repairers.generated.old_checks import (
    failing_as_generated,
    failing_by_hand,
    replacing,
)
from utc.runner.failure import Failure
from utc.runner.testrun import TestRun

_MOST_ROUNDS = 4


class GeneratedChecks:
    needs_output = True

    def handles(self, failure: Failure, run: TestRun) -> bool:
        return run.is_about_own_checks(failure)

    def propose(self, case: Case, run: TestRun) -> Iterator[Proposal]:
        kind = _kind_of_generated(case, run) if case.policy.only_failing else None
        if case.policy.only_failing and not kind:
            return
        planner = Planner(
            run, kind or requested_kind(run.test, case.request), case.project, case.request
        )
        case.llvm, job = planner.llvm, planner.plan(planner.run)
        is_due = not case.policy.only_failing or run.original.test.text != case.on_disk.text
        if not (is_due or run.failures(run.lines_reading(job.prefixes))):
            return
        yield from _Regeneration(case, run, planner, job).proposals()


def _kind_of_generated(case: Case, run: TestRun) -> Kind | None:
    """None if nothing would regenerate the test's checks."""
    try:
        return requested_kind(run.test, case.request)
    except Skip:
        return None


def generated_prefixes(case: Case, run: TestRun) -> frozenset[str]:
    if not (kind := _kind_of_generated(case, run)):
        return frozenset()
    planner = Planner(run, kind, case.project, case.request)
    return planner.plan(planner.run).prefixes


class _Draft(NamedTuple):
    job: Job
    new: Regenerated
    run: TestRun
    """The one that the job's outputs are from."""


def _drafted(job: Job, run: TestRun) -> _Draft:
    job = with_outputs(job, run)
    return _Draft(job, regenerate(job), run)


class _Regeneration:
    def __init__(self, case: Case, run: TestRun, planner: Planner, job: Job) -> None:
        self._case, self._request, self._planner = case, case.request, planner
        is_first = run is run.original
        self._base = case.on_disk if is_first else run.test
        """What the edits are to."""
        self._run = planner.run
        if is_first:
            job, self._run = self._with_conflicts_settled(job, planner.run)
        if not job.runs:
            cause = f"no RUN line has checks for utc to generate in a test of kind {job.kind.name}"
            advice = "Existing checks count as hand-written; --adopt PREFIX hands them over."
            if not requested_kind(job.test, case.request):
                raise Problem(cause, 1, advice)
            case.messages.append(Message("warning", cause, 1, advice))
        self._job = job
        noted = adopted_prefixes(job.test.text)
        self._newly_owned = (job.adopted - noted) if job.test.header else job.prefixes

    def proposals(self) -> Iterator[Proposal]:
        case, request = self._case, self._request
        draft = _drafted(self._job, self._run)
        if request.verify and (lines := failing_by_hand(*draft, self._newly_owned)):
            if case.xfail.holds is None:
                raise case.xfail.skip
            case.messages.append(replacing(draft.job.test, lines, request.allow_lost_checks))
        if case.policy.is_thorough and _loses_functions(draft):
            self._planner = Planner(
                draft.run, draft.job.kind, case.project, request._replace(fix_prefixes=True)
            )
            draft = _drafted(draft.job._replace(adds_prefixes=True), draft.run)
        if draft.job.adds_prefixes and not draft.job.kind.output_format.line_by_line:
            draft = self._with_prefixes_repaired(draft)
        if self._is_current(draft):
            job, _, run = draft
            failing = failing_as_generated(job, run) if request.verify and not request.write else ()
            yield Proposal(run, (), job.prefixes, (*failing, *self._remarks(draft)))
            return
        draft = _settled(draft)
        yield self._proposal(draft)
        tried = {draft.new.test.text}
        for fallbacks in draft.job.kind.fallbacks(draft.job.fallbacks, request.allow_lost_checks):
            draft = _drafted(draft.job._replace(fallbacks=fallbacks), draft.run)
            if draft.new.test.text not in tried:
                tried.add(draft.new.test.text)
                draft = _settled(draft)
                yield self._proposal(draft)

    def _is_current(self, draft: _Draft) -> bool:
        job, new, run = draft
        on_disk = self._base.text
        if new.test.text == on_disk:
            return True
        is_spelled_out = job.test.text == on_disk and only_masks(job, new)
        return is_spelled_out and not run.rejections([planned.command for planned in job.runs])

    def _with_conflicts_settled(self, job: Job, run: TestRun) -> tuple[Job, TestRun]:
        case = self._case
        if job.test.text == case.written.text:
            return job, run
        merge = merged(case.path, case.written, job.prefixes)
        run.shell.substitute_test(bytes(merge.test))
        steps = case.project.runnable_script(merge.test).steps
        run = TestRun(merge.test, steps, run.shell, case.project.read_steps)
        self._planner = Planner(
            run, requested_kind(job.test, case.request), case.project, case.request
        )
        job, run = self._planner.plan(self._planner.run), self._planner.run
        merge.require_regenerated(with_outputs(job, run))
        return job, run

    def _with_prefixes_repaired(self, draft: _Draft) -> _Draft:
        merge = self._request.merge_prefixes
        for _ in range(_MOST_ROUNDS):
            job, new, run = draft
            edits = repair_prefixes(job, new.body.functions, merge)
            if merge and not edits:
                edits = drop_unused_prefixes(job, new.test)
            if not edits:
                break
            run = run.edited(job.test.edited(edits))
            draft = _drafted(self._planner.plan(run), run)
        return draft

    def _proposal(self, draft: _Draft) -> Proposal:
        job, new, run = draft
        rules.require_source_kept(job, new)
        messages = [*lost_assertions(job, new, self._request.allow_lost_checks)]
        if Fallback.DROP_LOOSE_CHECKS in job.fallbacks:
            cause = "hand-written checks outside functions no longer hold, and were dropped"
            messages.insert(0, Message("warning", cause))
        # Text of no known shape may hold timings, so its first checks get a second run.
        texts = [planned for planned, _ in new.body.spans if planned.output_format.whole_file]
        noted = adopted_prefixes(job.test.text) if texts else set()
        suspect = may_fail_elsewhere(job.runs, job.test, new.test) if self._request.verify else []
        return Proposal(
            run.edited(new.test),
            propose_edits(self._base, new.test, job.prefixes),
            job.prefixes,
            (*messages, *self._remarks(draft)),
            may_vary=frozenset(text.line for text in texts if set(text.prefixes) - noted),
            may_name_folder=frozenset(planned.line for planned in suspect),
        )

    def _remarks(self, draft: _Draft) -> Iterator[Message]:
        job, new, run = draft
        allow_losses = self._request.allow_lost_checks
        if not new.body.complete:
            yield from coverage_messages(job, new, allow_losses)
        yield from rules.extent_messages(new)
        yield from rules.option_messages(job, new, self._request.settings)
        outputs = captured_outputs(job, run)
        for planned in job.runs:
            if captured := outputs.get(planned.command):
                printed = captured.stderr + captured.output[:2000]
                yield from rules.unknown_target_messages(job, new, planned, printed, allow_losses)
            if job.options.verbose:
                command = self._run.shell.describe(planned.command.producers)
                yield Message("note", f"ran {command}", planned.line)


def _loses_functions(draft: _Draft) -> bool:
    """As it does where RUN lines that share a prefix no longer agree."""
    job, new, _ = draft
    return not new.body.complete and has_errors(list(coverage_messages(job, new, False)))


def _settled(draft: _Draft) -> _Draft:
    """Compile again while the checks move the lines that they mention."""
    for _ in range(_MOST_ROUNDS):
        run = draft.run.edited(draft.new.test)
        try:
            job = with_outputs(draft.job, run)
        except Problem as problem:
            _, cause, line, detail = problem.message
            cause = f"the edits would make RUN line {line} fail: {cause}"
            raise Problem(cause, line, detail) from None
        if job.runs == draft.job.runs:
            return draft._replace(run=run)
        draft = _Draft(job, regenerate(job), run)
    return draft

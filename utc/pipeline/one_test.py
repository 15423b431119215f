"""Take one test from the gate to an assessed change. Nothing is written here."""

import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import closing
from itertools import chain

from checkgen.problems import Message, Problem, Skip, has_errors
from checkgen.review.flags import Flag
from checkgen.testfile.edits import Edit, Swap
from checkgen.testfile.languages.ir import IR
from checkgen.testfile.runs import CheckRun, checking_steps
from utc.pipeline import companions, gate, validate
from utc.pipeline.case import Case, LeftToUser, Policy, Proposal, Repairer
from utc.pipeline.culprit import culprit
from utc.pipeline.request import Request, Subject
from utc.pipeline.result import FunctionResult, Outcome, Result
from utc.pipeline.verify import Objections, Verifier
from utc.runner.failure import Failure, failure_of
from utc.runner.project import Workspace
from utc.runner.shell import TO_REPRODUCE, ToolFailed
from utc.runner.testrun import TestRun
from utc.system.process import Killed
from utc.system.workers import Pool


def repair(
    subject: Subject,
    policy: Policy,
    request: Request,
    known: frozenset[Swap],
    workspace: Workspace,
    pool: Pool,
    scratch: str,
) -> Result:
    """Never raises for a bad file: every outcome is a result."""
    try:
        case = gate.admitted(subject, policy, request, workspace)
        shell = case.project.shell(case.path, pool, scratch)
    except Exception as error:
        return _stopped_by(error, subject.path)
    case.known = known
    try:
        with closing(shell):
            test = gate.runnable_side(case.written)
            if test.text != case.on_disk.text:
                shell.substitute_test(bytes(test))
            run = TestRun(test, case.script.steps, shell, case.project.read_steps)
            take = _if_failing if policy.only_failing else _in_any_case
            result = take(case, run) if policy.repairers else _as_it_is(case, run)
    except Exception as error:
        result = _stopped_by(error, case.path)
    if result.outcome != "skipped":
        messages = (_lasting(own, case, scratch) for own in (*case.messages, *result.messages))
        result = result._replace(messages=tuple(messages))
    programs = frozenset(shell.programs_run)
    return result._replace(
        llvm=case.llvm,
        programs=programs,
        swaps=case.swaps,
        doubted=case.doubted,
        choices=case.choices,
    )


def _lasting(message: Message, case: Case, scratch: str) -> Message:
    """The temporary files are gone by the time that a command in a message is pasted."""
    if scratch not in message.detail:
        return message
    lit = [case.project.tools.find("llvm-lit") or "lit", "-v", os.path.abspath(case.path)]
    lines = (
        TO_REPRODUCE + shlex.join(lit)
        if line.startswith(TO_REPRODUCE) and scratch in line
        else line
        for line in message.detail.split("\n")
    )
    return message._replace(detail="\n".join(lines))


def _as_it_is(case: Case, run: TestRun) -> Result:
    if case.xfail.holds:
        raise Skip("it is expected to fail")
    verdicts, problems = validate.of_every_function(
        run, checking_steps(run.steps, run.test.part_names)
    )
    wrong = [verdict for verdict in verdicts if verdict.behaviour == "wrong"]
    messages = (*validate.messages_on(case, wrong, wrong), *(own.message for own in problems))
    outcome: Outcome = "error" if problems else "failing" if wrong else "unchanged"
    return Result(case.path, outcome, messages, functions=tuple(map(FunctionResult.of, verdicts)))


def _if_failing(case: Case, run: TestRun) -> Result:
    if run.failures() and not run.test.header and run.may_depend_on_output_folder():
        run.shell.use_output_folder(case.project.working_folder)
        run = TestRun(run.test, run.steps, run.shell, case.project.read_steps)
    failures = run.failures()
    if case.xfail.holds and not failures:
        cause, advice = "it passes, but is expected to fail", "Remove the XFAIL line."
        return Result(case.path, "failing", (Message("error", cause, case.xfail.line, advice),))
    if run.test.text != case.on_disk.text:
        return _in_any_case(case, run)  # It has a merge conflict.
    if case.xfail.holds or not failures:
        return Result(case.path, "expected failure" if failures else "unchanged")
    if case.policy.is_thorough and not case.owner and (beside := companions.failing(run)):
        return _with_companions(case, run, beside)
    # A replacement may get a tool over what would look hopeless.
    if not case.request.replacements and (hopeless := _hopeless(case, run)):
        return _beyond_repair(case, run, hopeless)
    return _repaired(case, run)


def _hopeless(case: Case, run: TestRun) -> Failure | None:
    repairers = case.policy.repairers
    found = [f for f in _still_fails(case, run) if not any(r.handles(f, run) for r in repairers)]
    return _to_report(found)


def _to_report(failures: Sequence[Failure]) -> Failure | None:
    """A compiler's comes first."""
    return min(failures, key=lambda failure: not failure.compiler, default=None)


def _with_companions(case: Case, run: TestRun, beside: Mapping[str, list[CheckRun]]) -> Result:
    results = []
    for word in beside:
        own = companions.case_of(word, case, run)
        with closing(case.project.shell(own.path, run.shell.pool, run.shell.scratch)) as shell:
            results.append(_if_failing(own, TestRun(own.on_disk, own.script.steps, shell)))
    steps = companions.without(run.steps, chain.from_iterable(beside.values()))
    rest = _if_failing(case, TestRun(run.test, steps, run.shell.for_copy(bytes(run.test))))
    return rest._replace(companions=tuple(results))


def _in_any_case(case: Case, run: TestRun) -> Result:
    """A test that lit would not run here is regenerated if possible, and is no failure if not."""
    try:
        result = _repaired(case, run)
    except Killed:
        raise
    except ToolFailed as failed:
        result = _beyond_repair(case, run, failure_of(failed.message.line, failed, True))
    except Problem as problem:
        result = _stopped_by(problem, case.path)
    if result.outcome != "unchanged" and case.xfail.holds:
        raise case.xfail.skip
    if has_errors(result.messages) and (reason := case.project.unmet_requirement(case.script)):
        raise Skip(f"these tools cannot regenerate it, and lit would not run it ({reason})")
    return result


def _repaired(case: Case, run: TestRun) -> Result:
    verifier = Verifier(case)
    proposal: Proposal | None = None
    objections = Objections([], {})
    for repairer in case.policy.repairers:
        # What a tool rejects leaves no output for checks to be made from.
        if repairer.needs_output and (stopped := _without_output(case, run)):
            return _beyond_repair(case, run, stopped)
        if best := _best_proposal(case, repairer, verifier, run, proposal):
            proposal, objections = best
            run = proposal.run
            if has_errors(proposal.messages) or not (
                has_errors(objections.messages) or _still_fails(case, run)
            ):
                break
    messages = [*(proposal.messages if proposal else ()), *objections.messages]
    if not has_errors(messages):
        messages += (failure.message for failure in _still_fails(case, run))
    if not (proposal and proposal.edits):
        return _concluded(case, messages)
    return _of_proposal(case, proposal, messages, objections)


def _of_proposal(
    case: Case, proposal: Proposal, messages: list[Message], objections: Objections
) -> Result:
    request, assess = case.request, case.policy.assess
    is_due = request.validate and request.verify
    verdicts = validate.of_changed_functions(case, proposal) if is_due else []
    held = validate.to_hold_back(case, proposal, verdicts)
    # Where changes are selected, a miscompile is a flag that a person can overrule.
    flagged = held if assess and not has_errors([*case.messages, *messages]) else []
    wrong = (v for v in verdicts if v.behaviour == "wrong" and v not in flagged)
    result = _concluded(case, [*validate.messages_on(case, wrong, held), *messages])
    result = result._replace(functions=tuple(map(FunctionResult.of, verdicts)))
    is_failing = result.outcome == "failing"
    if assess and (proposal.hand_written or not is_failing):
        result = result._replace(change=assess(case, proposal, _raised(objections, request), held))
    if is_failing:
        return result
    old, new = bytes(case.on_disk), bytes(case.on_disk.edited(proposal.edits))
    return result._replace(outcome="repaired", old=old, new=new)


def _raised(objections: Objections, request: Request) -> dict[Edit, Sequence[Flag]]:
    """The user has said which line a chosen edit means."""
    return {
        edit: [flag for flag in flags if edit not in request.chosen or flag.name != "lost-checks"]
        for edit, flags in objections.flags.items()
    }


def _concluded(case: Case, messages: list[Message]) -> Result:
    if case.request.strict:
        case.messages, messages = _as_errors(case.messages), _as_errors(messages)
    is_failing = has_errors([*case.messages, *messages])
    return Result(case.path, "failing" if is_failing else "unchanged", tuple(messages))


def _best_proposal(
    case: Case, repairer: Repairer, verifier: Verifier, run: TestRun, earlier: Proposal | None
) -> tuple[Proposal, Objections] | None:
    """The first that the verifier accepts, or else the first of all, with what it says."""
    first = None
    for own in repairer.propose(case, run):
        proposal = own.after(earlier) if earlier else own
        objections = verifier.objections(proposal) if case.request.verify else Objections([], {})
        if not has_errors(objections.messages):
            return proposal, objections
        first = first or (proposal, objections)
    return first


def _without_output(case: Case, run: TestRun) -> Failure | None:
    return _to_report([own for own in _still_fails(case, run) if own.blame != "checks"])


def _still_fails(case: Case, run: TestRun) -> list[Failure]:
    return run.failures() if case.policy.only_failing else []


def _beyond_repair(case: Case, run: TestRun, failure: Failure) -> Result:
    message, test = failure.message, run.test
    function = culprit(run, failure) if failure.compiler and run is run.original else ""
    if function:
        message = message._replace(cause=f"{message.cause} on `{function}`")
    if function and test.language is IR and test.header and len(test.functions) > 1:
        advice = "If that is intended, `utc update --move-failing` makes it an error test."
        message = message._replace(detail=f"{message.detail}\n{advice}")
    return Result(case.path, "failing", (message,), failure=failure, culprit=function)


def _as_errors(messages: list[Message]) -> list[Message]:
    return [m._replace(severity="error") if m.severity == "warning" else m for m in messages]


def _stopped_by(error: Exception, path: str) -> Result:
    if isinstance(error, Skip):
        return Result(path, "skipped", (Message("note", f"skipped: {error}"),))
    if isinstance(error, Problem) and error.path:
        message = Message("error", "bad configuration", 1, str(error))
    elif isinstance(error, Problem):
        message = error.message
    elif isinstance(error, MemoryError):
        message = Message("error", "this test or its output is too large for the memory at hand")
    elif isinstance(error, OSError):
        message = Message("error", f"cannot use a temporary file: {error}")
    elif os.environ.get("UTC_TRACEBACK"):
        raise error
    else:
        advice = "Please report this, with the file. UTC_TRACEBACK=1 shows where it happened."
        message = Message("error", f"internal error: {error!r}", 1, advice)
    return Result(path, "failing" if isinstance(error, LeftToUser) else "error", (message,))

"""Mend one file: read it, run it, propose edits, verify and write."""

from collections.abc import Sequence, Set
from contextlib import closing

from checkgen.mend.line.reword import Swap
from checkgen.mend.model import Mending, Proposal
from checkgen.problems import Message, Skip
from checkgen.testfile.conflicts import require_no_conflict
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import check_runs
from checkgen.words import counted
from utc.commands.mend.generated import generated_lines
from utc.commands.mend.mender import Mender
from utc.commands.mend.results import Attempt, MendRequest, MendResult, MendStatus
from utc.commands.update.one_file import as_message, require_a_test
from utc.runner.execute import Execution
from utc.runner.project import Project, Projects
from utc.runner.script import Script
from utc.system import files
from utc.system.workers import Pool

_MOST_SHOWN = 5


def mend_file(
    path: str, request: MendRequest, known: Set[Swap], projects: Projects, pool: Pool, scratch: str
) -> Attempt:
    """Never raises for a bad file: every outcome is a result."""
    try:
        test = files.read(path)
        require_a_test(test)
        project = projects.for_test(path)
        script = _script_to_run(project, test)
        with closing(project.shell(path, pool, scratch)) as shell:
            mender = Mender(test, script.steps, Execution(shell, script.steps))
            if not mender.failures:
                return Attempt(MendResult(path, "passing"))
            options = project.environment.get("FILECHECK_OPTS", "")
            proposal = mender.propose(generated_lines(test, project, shell), known, options)
            result = _settle(path, test, mender, proposal, request)
        return Attempt(result, proposal.swaps, proposal.doubted)
    except Exception as error:
        status: MendStatus = "skipped" if isinstance(error, Skip) else "failed"
        return Attempt(MendResult(path, status, (as_message(error),)))


def _script_to_run(project: Project, test: TestFile) -> Script:
    require_no_conflict(test.text, "Settle it, and mend the result.")
    script = project.runnable_script(test)
    if reason := project.unmet_requirement(script):
        raise Skip(f"lit would not run it ({reason})")
    if not check_runs(script.steps, test.part_names):
        raise Skip("no RUN line gives this file to FileCheck")
    for condition in script.expected_to_fail:
        # Such checks say what the compiler should do, and are not to follow what it does.
        if condition == "*" or project.evaluate(condition) is not False:
            raise Skip(f"it is expected to fail (XFAIL: {condition})")
    return script


def _settle(
    path: str, test: TestFile, mender: Mender, proposal: Proposal, request: MendRequest
) -> MendResult:
    edits = proposal.mendings
    errors = proposal.obstacles or mender.verify(edits)
    risks = _risks(edits, request.risky)
    if errors or (risks and not request.risky):
        is_broken = any(each.how in ("cannot run", "cannot judge") for each in mender.failures)
        messages = (*_first_few(errors or risks), *_certain(edits))
        return MendResult(path, "failed" if is_broken else "left", messages, edits)

    old, new = bytes(test), bytes(test.edited(each.edit for each in edits))
    diff = files.unified_diff(path, old, new) if request.want_diff else ""
    if request.write:
        files.replace(path, new, old)
    status: MendStatus = "mended" if request.write else "stale"
    return MendResult(path, status, risks + proposal.warnings, edits, diff)


def _first_few(errors: Sequence[Message]) -> list[Message]:
    """Later errors often follow from the first."""
    rest = errors[_MOST_SHOWN:]
    more = [Message("note", f"and {counted(len(rest), 'more error')}", e.line) for e in rest[:1]]
    return [*errors[:_MOST_SHOWN], *more]


def _certain(edits: Sequence[Mending]) -> list[Message]:
    certain = [each for each in edits if not each.flags]
    heading = f"{counted(len(certain), 'edit')} {'was' if len(certain) == 1 else 'were'} certain"
    return [Message("note", heading, each.line, _shown(certain)) for each in certain[:1]]


def _risks(edits: Sequence[Mending], accepted: bool) -> tuple[Message, ...]:
    by_flag: dict[str, list[Mending]] = {}
    for mending in edits:
        for flag in mending.flags:
            by_flag.setdefault(flag, []).append(mending)
    advice = "" if accepted else "\nIf the new output is right, --risky applies this."
    return tuple(
        Message("warning" if accepted else "error", flag, own[0].edit.line, _shown(own) + advice)
        for flag, own in by_flag.items()
    )


def _shown(edits: Sequence[Mending]) -> str:
    lines = [line for each in edits[:_MOST_SHOWN] for line in each.as_diff()]
    more = len(edits) - _MOST_SHOWN
    return "\n".join(lines + [f"... and {more:,} more; --format json has all."] * (more > 0))

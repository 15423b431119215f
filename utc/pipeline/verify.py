"""Hold every proposal to what lit would say of the test, before and after, here and elsewhere."""

import os
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from checkgen.filecheck.spelling import looks_unstable
from checkgen.problems import Message, Problem, has_errors
from checkgen.review.flags import Flag
from checkgen.testfile.edits import Edit
from checkgen.testfile.runs import CheckRun
from checkgen.testfile.usage_errors import usage_errors
from checkgen.verify.findings import Findings, examine
from checkgen.verify.placement import Versions
from utc.pipeline.branches import runs_elsewhere
from utc.pipeline.case import Case, Proposal
from utc.runner.failure import Failure
from utc.runner.testrun import TestRun

_DEMANDING = ("match-full-lines", "strict-whitespace", "implicit-check-not")


class Objections(NamedTuple):
    messages: list[Message]
    """An error if the edited test is worse than it was, and a warning for what is unknown."""
    flags: Mapping[Edit, Sequence[Flag]]
    """What a person may accept all the same."""


class Verifier:
    def __init__(self, case: Case) -> None:
        self._case, self._has_branches = case, case.script.has_branches
        self._runs_elsewhere = cache(partial(runs_elsewhere, project=case.project))

    def objections(self, proposal: Proposal) -> Objections:
        findings = self._examined(proposal)
        messages = [*findings.errors]
        if messages or not (proposal.edits and proposal.is_complete):
            return Objections(messages, findings.flags)
        proposal = _with_suspects(proposal, findings)
        for message in chain(
            _of_the_input(proposal),
            _here(proposal),
            findings.unplaced,
            self._in_other_branches(proposal),
            _on_the_next_run(proposal),
            _in_another_folder(proposal),
        ):
            messages.append(message)
            if has_errors([message]):
                break
        return Objections(messages, findings.flags)

    def _examined(self, proposal: Proposal) -> Findings:
        """Regenerated checks are held to no old ones, but they too may disarm a ban."""
        case, run = self._case, proposal.run
        has_bans = "-NOT" in run.test.text or "implicit-check-not" in run.test.text
        if not (proposal.hand_written or (has_bans and case.policy.only_failing)):
            return Findings()
        versions = Versions(case.on_disk, proposal.edits, proposal.hand_written)
        folder = os.path.dirname(run.shell.places.test)
        findings = examine(versions, run.checked(), case.known, folder)
        case.swaps |= findings.swaps
        case.doubted |= findings.doubted
        return findings

    def _in_other_branches(self, proposal: Proposal) -> Iterator[Message]:
        prefixes = proposal.prefixes
        advice = "Its `%if` takes that branch on other machines. Give it a prefix of its own."
        for original in self._runs_elsewhere(proposal.run.original) if self._has_branches else ():
            for failure, runs in _failures(original.edited(proposal.run.test), prefixes):
                is_ours = runs and all(prefixes.issuperset(run.prefixes) for run in runs)
                if failure.kind == "cannot judge":
                    yield unverified(failure)
                elif (is_ours and failure.kind == "rejected") or _is_new(failure, original):
                    yield _refusal(failure, runs, advice)


def _with_suspects(proposal: Proposal, findings: Findings) -> Proposal:
    """Hand-written edits get another run if they change an order, or hold what may be an id."""
    lines = (line for edit in proposal.hand_written for line in edit.lines)
    run, is_unstable = proposal.run, any(map(looks_unstable, lines))
    unstable = run.lines_reading(proposal.prefixes) if is_unstable else set()
    return proposal._replace(
        may_vary=proposal.may_vary | findings.reordered | unstable,
        may_name_folder=proposal.may_name_folder | unstable,
    )


def _of_the_input(proposal: Proposal) -> Iterator[Message]:
    """No new check is on a tool's complaint about its command line, unless an old one was."""
    run = proposal.run
    commands = [
        command
        for command in run.check_runs
        if command.may_read_errors and not proposal.prefixes.isdisjoint(command.prefixes)
    ]
    for command, captured in zip(commands, run.capture(commands), strict=True):
        if isinstance(captured, Problem):
            continue
        words = [word for stage in command.producers for word in stage.args[1:]]
        for error in usage_errors(captured.output, words):
            old, new = (side.test.directives(command.prefixes) for side in (run.original, run))
            known = {(check.suffix, check.pattern) for check in old}
            added = [check for check in new if (check.suffix, check.pattern) not in known]
            is_edited = bool(added) or len(new) != len(old)
            # After an error, the tool has not read its input, so nothing that it prints will do.
            is_blessed = any(map(error.is_matched_by, added)) if error.is_warning else is_edited
            if is_blessed and not error.is_expected_by(old):
                subject = f"`{run.shell.real(error.option)}`" if error.option else "its arguments"
                cause = f"the tool of RUN line {command.line} rejects {subject}"
                advice = "Correct the RUN line. If this is what it tests, write that check by hand."
                yield Message("error", cause, command.line, f"{error.message}\n{advice}")


def _here(proposal: Proposal) -> Iterator[Message]:
    """The proposal's own checks must pass, and so must each line that did."""
    advice = "Line numbers are those of the new text"
    advice += "." if proposal.hand_written else "; `utc update --diff --no-verify` shows it."
    for failure, runs in _failures(proposal.run, proposal.prefixes):
        if failure.kind == "cannot judge":
            # What no checker has judged is not written.
            yield unverified(failure)._replace(severity="error" if runs else "warning")
        elif (runs and failure.kind == "rejected") or _is_new(failure, proposal.run.original):
            yield _refusal(failure, runs, advice)
        elif runs or failure.kind == "cannot run":
            yield unverified(failure)


def _on_the_next_run(proposal: Proposal) -> Iterator[Message]:
    for failure in proposal.run.rerun(proposal.may_vary - proposal.may_name_folder):
        if failure.blame == "checks":
            yield _unrepeatable(failure)


def _in_another_folder(proposal: Proposal) -> Iterator[Message]:
    run = proposal.run
    for failure in run.rerun(proposal.may_name_folder, elsewhere=True):
        if failure.kind != "rejected":
            continue
        if run.prints_otherwise_later(failure.line):
            yield _unrepeatable(failure)
        else:
            cause = f"RUN line {failure.line} would fail in another folder"
            advice = "Its output is made from the test's path. Pass the test as `< %s`."
            yield Message("error", cause, failure.line, "\n".join([*failure.quoted[:2], advice]))


def _unrepeatable(failure: Failure) -> Message:
    cause = f"RUN line {failure.line} prints something else each time"
    advice = "Leave out what varies with --filter-out, or check it by hand."
    return Message("error", cause, failure.line, "\n".join([*failure.quoted, advice]))


def _failures(run: TestRun, prefixes: Set[str]) -> Iterator[tuple[Failure, list[CheckRun]]]:
    """Those that the edits can have a part in, each with its runs that read the `prefixes`."""
    reading = [check for check in run.check_runs if not prefixes.isdisjoint(check.prefixes)]
    for failure in run.failures(run.affected_lines() | run.lines_reading(prefixes)):
        yield failure, [check for check in reading if check.line == failure.line]


def _is_new(failure: Failure, original: TestRun) -> bool:
    return not original.failures({failure.line})


def unverified(failure: Failure) -> Message:
    cause = f"cannot verify RUN line {failure.line}: {failure.cause}"
    detail = failure.stderr if failure.kind == "cannot judge" else ""
    return Message("warning", cause, failure.line, detail)


def _refusal(failure: Failure, runs: Sequence[CheckRun], advice: str) -> Message:
    if runs and failure.kind == "rejected":
        cause = f"the new checks would fail {runs[0].describe()}"
    else:
        cause = f"the edits would make RUN line {failure.line} fail: {failure.cause}"
    if demands := [flag for flag in _DEMANDING if any(run.filecheck.values(flag) for run in runs)]:
        advice += f"\nGenerated checks may not satisfy --{' or --'.join(demands)}."
    return Message("error", cause, failure.line, "\n".join([*failure.quoted, advice]))

"""Hold a regenerated test to what lit would say of it, before and after."""

import re
from collections.abc import Iterator, Sequence, Set
from functools import cached_property

from checkgen.problems import Message, Problem
from checkgen.testfile.file import TestFile
from checkgen.testfile.header import adopted_prefixes
from checkgen.testfile.runs import CheckRun
from checkgen.update.dialects.unstable import may_depend_on_folder
from checkgen.update.model import Job
from checkgen.update.regenerate import Regenerated
from checkgen.update.survivors import surviving_tags, tagged
from utc.commands.update.session import Session
from utc.runner.judge import FailedLine, Judge, first_lines

_DEMANDING = ("match-full-lines", "strict-whitespace", "implicit-check-not")
_NEW_LINES = "Line numbers are those of the new text; `utc update --diff --no-verify` shows it."
_FAILING_CHECK = re.compile(r"^.*:(\d+):\d+: error: [\w-]+: ", re.M)
_ERROR_LINE = re.compile(r":(\d+):(?:\d+:)? error: ")


class Verifier:
    def __init__(self, session: Session, job: Job) -> None:
        self._session, self._job = session, job
        self._failed_before: dict[tuple[Judge | None, int], FailedLine | None] = {}
        self.warnings: dict[int, Message] = {}
        """For each RUN line that cannot be judged here."""

    def rejection(self, edited: TestFile) -> Problem | None:
        """Why `edited` is worse: its own checks fail, or a line that passed no longer does."""
        job, owned = self._job, self._job.prefixes
        reading = [run for run in job.commands if owned.intersection(run.prefixes)]
        for failure in self._session.judge(job).failures(edited, owned):
            runs = [run for run in reading if run.line == failure.line]
            if failure.how == "cannot judge":
                self.warnings[failure.line] = _unverified(failure)
                continue
            if (runs and failure.how == "rejected") or not self._before(None, failure.line):
                return _refusal(failure, runs)
            if runs or failure.how == "cannot run":
                self.warnings[failure.line] = _unverified(failure)
        return self._rejection_elsewhere(edited)

    def unrepeatable(self, new: Regenerated) -> Problem | None:
        """Text of no known shape may hold timings, so its first checks get a second run."""
        texts = [run for run, _ in new.body.spans if run.dialect.whole_file]
        if not texts:
            return None
        noted = adopted_prefixes(self._job.test.text)
        lines = {run.line for run in texts if not noted.issuperset(run.prefixes)}
        for failure in self._session.judge(self._job).run_anew(new.test, lines):
            if failure.how == "rejected":
                cause = f"RUN line {failure.line} prints something else each time"
                advice = "Leave out what varies with --filter-out, or check it by hand."
                return Problem(cause, failure.line, "\n".join([*first_lines(failure.said), advice]))
        return None

    def bound_to_folder(self, new: Regenerated, first_time: Set[str]) -> Iterator[Message]:
        """A warning if the first checks of these prefixes fail in a copy at another path."""
        runs = (run for run in self._job.runs if not first_time.isdisjoint(run.prefixes))
        lines = {run.line for run in runs if may_depend_on_folder(run, self._job.test)}
        failures = self._session.judge(self._job).run_anew(new.test, lines, elsewhere=True)
        if failure := next((each for each in failures if each.how == "rejected"), None):
            cause = f"RUN line {failure.line} would fail in another folder"
            advice = "Its output is made from the test's path. Pass the test as `< %s`."
            detail = "\n".join([*first_lines(failure.said)[:2], advice])
            # Checks that name utc's own copy do not even hold where the test is.
            names_copy = any(f"source{run.paths.test}" in new.test.text for run in self._job.runs)
            yield Message("error" if names_copy else "warning", cause, failure.line, detail)

    def _rejection_elsewhere(self, edited: TestFile) -> Problem | None:
        owned = self._job.prefixes
        advice = "Its `%if` takes that branch on other machines. Give it a prefix of its own."
        for judge, commands in self._other_branches:
            for failure in judge.failures(edited, owned):
                runs = [run for run in commands if run.line == failure.line]
                all_owned = runs and all(owned.issuperset(run.prefixes) for run in runs)
                is_ours = all_owned and failure.how == "rejected"
                if failure.how == "cannot judge":
                    self.warnings[failure.line] = _unverified(failure)
                elif is_ours or not self._before(judge, failure.line):
                    return _refusal(failure, runs, advice)
        return None

    @cached_property
    def _other_branches(self) -> list[tuple[Judge, list[CheckRun]]]:
        return self._session.judges_of_other_branches(self._job)

    def _before(self, branch: Judge | None, line: int) -> FailedLine | None:
        if (branch, line) not in self._failed_before:
            judge = branch or self._session.judge_as_it_was(self._job)
            failures = judge.run_anew(self._job.test, {line})
            self._failed_before[branch, line] = failures[0] if failures else None
        return self._failed_before[branch, line]


def failing_by_hand(session: Session, job: Job, newly_owned: frozenset[str]) -> Iterator[Message]:
    """A warning that quotes the hand-written checks which fail, and are about to be replaced."""
    test = job.test
    written = {each.prefix for each in test.directives(newly_owned) if not each.is_stub}
    runs = [run.command for run in job.runs if written.intersection(run.prefixes)]
    failures = session.judge(job).rejections(test, runs, "--allow-unused-prefixes")
    lines = sorted({int(n) for each in failures for n in _FAILING_CHECK.findall(each.said)})
    if quoted := [f"line {n}: {test.lines[n - 1].strip()}" for n in lines if n <= len(test.lines)]:
        what = "hand-written checks that fail" if lines[1:] else "a hand-written check that fails"
        advice = "Make sure that the compiler is right, and not the old check."
        detail = "\n".join([*first_lines("\n".join(quoted)), advice])
        yield Message("warning", f"generated checks replace {what}", lines[0], detail)


def failing_as_generated(session: Session, job: Job) -> Iterator[Message]:
    """For a test that an update leaves as it is: an error if its generated checks fail."""
    is_partial = job.options.function or job.options.functions
    for failure in session.judge(job).rejections(job.test, [run.command for run in job.runs]):
        named = {int(number) for number in _ERROR_LINE.findall(failure.said)}
        failing = named & {each.line for each in job.test.directives(job.prefixes)}
        if failure.how == "cannot judge" and is_partial:
            yield _unverified(failure)
        elif line := min(_generated(job, failing), default=0):
            detail = first_lines(failure.said)
            if is_partial:
                detail.append("--function, here or in the header, keeps it from being updated.")
            cause = f"this generated check fails RUN line {failure.line}"
            yield Message("error", cause, line, "\n".join(detail))
            return


def _generated(job: Job, lines: set[int]) -> set[int]:
    """Those of the lines that an update of every function would write anew."""
    if not lines:
        return lines
    text = "\n".join(tagged(e, n) if n in lines else e for n, e in enumerate(job.test.lines, 1))
    whole = job.options._replace(function="", functions=())
    return lines - set(surviving_tags(job._replace(test=job.test.with_text(text), options=whole)))


def _unverified(failure: FailedLine) -> Message:
    cause = f"cannot verify RUN line {failure.line}: {failure.cause}"
    return Message("warning", cause, failure.line, failure.said * (failure.how == "cannot judge"))


def _refusal(failure: FailedLine, runs: Sequence[CheckRun], advice: str = _NEW_LINES) -> Problem:
    if runs and failure.how == "rejected":
        cause = f"the new checks would fail {runs[0].describe()}"
    else:
        cause = f"the update would make RUN line {failure.line} fail: {failure.cause}"
    if demands := [flag for flag in _DEMANDING if any(r.filecheck.values(flag) for r in runs)]:
        advice += f"\nGenerated checks may not satisfy --{' or --'.join(demands)}."
    return Problem(cause, failure.line, "\n".join([*first_lines(failure.said), advice]))

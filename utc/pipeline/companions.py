"""Files beside a test that hold its checks or its expected output.

Each is repaired as a test of its own, whose steps are the real test's with the roles exchanged.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from checkgen.problems import Problem
from checkgen.testfile.compared import with_other_files
from checkgen.testfile.runs import TEST_FOLDER, CheckRun, Stage, Step, checking_steps
from checkgen.words import shown_path
from utc.pipeline.case import Case
from utc.pipeline.result import Result
from utc.runner.script import stand_in
from utc.runner.testrun import TestRun
from utc.system import files
from utc.workspace.users import tests_that_name


def failing(run: TestRun) -> dict[str, list[CheckRun]]:
    """For each such file that some failing RUN line is held to, all the steps that read it."""
    commands = with_other_files(run.steps)
    lines = {failure.line for failure in run.failures() if failure.blame == "checks"}
    words = dict.fromkeys(command.check_file for command in commands if command.line in lines)
    return {word: [own for own in commands if own.check_file == word] for word in words}


def without(steps: Sequence[Step], commands: Iterable[CheckRun]) -> list[Step]:
    """Their other programs stay, since a later step may need what they write."""
    checking = {command.step for command in commands}
    cut = (step._replace(stages=step.stages[:-1]) if step in checking else step for step in steps)
    return [step for step in cut if step.stages]


def case_of(word: str, case: Case, run: TestRun) -> Case:
    path = os.path.join(
        os.path.dirname(case.path),
        os.path.relpath(run.shell.real(word), run.shell.real(TEST_FOLDER)),
    )
    if others := [own for own, _ in tests_that_name(path) if not os.path.samefile(own, case.path)]:
        cause = f"{shown_path(path)} no longer fits, but {shown_path(others[0])} uses it too"
        raise Problem(cause, detail="Edit it by hand, or give each test a file of its own.")
    file = files.read(path)

    def seen_from_file(other: str) -> str:
        if other == word:
            return stand_in(file.suffix)
        return type(other)(run.shell.real(other)) if TEST_FOLDER in other else other

    def exchanged(stage: Stage) -> Stage:
        redirects = (own._replace(target=seen_from_file(own.target)) for own in stage.redirects)
        return stage._replace(args=(*map(seen_from_file, stage.args),), redirects=(*redirects,))

    commands = checking_steps(run.steps, run.test.part_names)
    steps = without(run.steps, (own for own in commands if own.check_file != word))
    steps = [step._replace(stages=tuple(map(exchanged, step.stages))) for step in steps]
    script = case.script._replace(steps=steps, has_branches=False)
    owner = run, [own for own in commands if own.check_file == word]
    return replace(
        case,
        path=path,
        on_disk=file,
        written=file,
        script=script,
        owner=owner,
        messages=[],
        compared=[],
    )


def folded(test: Result) -> Result:
    """One result for a test and its files."""
    members = [test._replace(companions=()), *test.companions]
    order = ("error", "failing", "held", "rejected", "repaired", "unchanged")
    worst = min(members, key=lambda member: order.index(member.outcome))
    messages = list(test.messages)
    for file in test.companions:
        place = shown_path(file.path)
        messages += (
            message._replace(line=1, cause=f"in {place}:{message.line}: {message.cause}")
            for message in file.messages
        )
    return members[0]._replace(
        outcome=worst.outcome,
        messages=tuple(messages),
        decisions={change: how for own in members for change, how in own.decisions.items()},
        functions=tuple(dict.fromkeys(function for own in members for function in own.functions)),
        is_written=any(member.is_written for member in members),
        diff="".join(member.diff for member in members),
    )

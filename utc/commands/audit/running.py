"""`audit --run`: find the checks and conditions that cannot fail, by running the tests."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

from checkgen.audit.dead import DeadLine
from checkgen.audit.lit_lines import misspelt_features
from checkgen.audit.toothless import Ban, Vocabulary, examine
from checkgen.problems import Problem, Skip
from utc.commands.audit.reading import DeadCheck
from utc.runner.project import Workspace
from utc.runner.testrun import TestRun
from utc.system import files
from utc.system.workers import Pool
from utc.workspace.suites import config_text


class Audited(NamedTuple):
    path: str
    findings: list[DeadLine]
    bans: list[Ban]
    words: set[str]
    has_run: bool = False


def run_each(paths: Sequence[str], jobs: int, workspace: Workspace) -> Iterator[Audited]:
    pool = Pool(jobs)
    with files.scratch_folder() as scratch:
        audit = partial(_audited, workspace=workspace, pool=pool, scratch=scratch)
        yield from pool.each_file(audit, paths, lambda path: Audited(path, [], [], set()))


def dead_checks(tests: Sequence[Audited]) -> list[DeadCheck]:
    printed = Vocabulary(set[str]().union(*(test.words for test in tests)))
    found = {
        DeadCheck(test.path, own.line, own.cause)
        for test in tests
        for own in (*test.findings, *map(printed.disarmed, test.bans))
        if own
    }
    return sorted(found)


def _audited(path: str, workspace: Workspace, pool: Pool, scratch: str) -> Audited:
    """The audit that runs nothing tells of a test that cannot be read."""
    audited = Audited(path, [], [], set())
    with suppress(Problem, Skip):
        test, project = files.read(path), workspace.for_test(path)
        features = project.features("asserts")
        audited.findings.extend(
            misspelt_features(test, features, config_text(os.path.dirname(path)))
        )
        script = project.runnable_script(test)
        if project.unmet_requirement(script):
            return audited
        with closing(project.shell(path, pool, scratch)) as shell:
            for run in TestRun(test, script.steps, shell).checked():
                findings, bans, words = examine(test, run, path)
                audited.findings.extend(findings)
                audited.bans.extend(bans)
                audited.words.update(words)
        return audited._replace(has_run=True)
    return audited

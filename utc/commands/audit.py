"""Audit test files for holes and dead checks. Nothing is run, not even a lit configuration."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from checkgen.audit.dead import DeadLine, find_dead
from checkgen.audit.holes import find_unchecked
from checkgen.problems import Problem
from checkgen.testfile.languages import LANGUAGES, OTHER
from checkgen.testfile.runs import TEST_FOLDER, Step, is_test_file
from utc.commands import selection
from utc.runner.project import literal_substitutions
from utc.runner.script import branches, possible_runs
from utc.system import files
from utc.toolchain.config import ConfigFinder


class Hole(NamedTuple):
    """A function that a RUN line does not check."""

    path: str
    function: str
    line: int
    run_line: int
    prefixes: tuple[str, ...]


class DeadCheck(NamedTuple):
    """A line that is meant as a check, but that FileCheck never reads."""

    path: str
    line: int
    cause: str


class _Counted(NamedTuple):
    holes: list[Hole]
    errors: list[Problem]
    """One for each file that could not be audited."""
    file_count: int


class Audit(_Counted):
    dead: Sequence[DeadCheck] = ()
    """Not one of the tuple's items, so that callers can go on unpacking three."""


def audit_paths(
    paths: Iterable[str], subst: tuple[tuple[str, str], ...] = ()
) -> tuple[Audit, list[str]]:
    """Also gives the files in a language whose functions utc cannot tell."""
    configs, paths = ConfigFinder(), list(paths)
    for_holes = dict.fromkeys(selection.expand(paths, _may_have_functions))
    audit, unread = Audit([], [], len(for_holes)), []
    dead: dict[str, list[DeadLine]] = {}
    borrowed: set[tuple[str, str]] = set()
    for path in for_holes | dict.fromkeys(selection.expand(paths, selection.has_run_line)):
        try:
            config, test = configs.for_folder(os.path.dirname(path)), files.read(path)
            substitutions = literal_substitutions(subst + config.subst)
            steps = [step for each in branches(test, substitutions, None) for step in each]
            dead[path] = list(find_dead(test, steps))
            borrowed.update(_borrowed_prefixes(path, steps))
            if path in for_holes:
                holes = (
                    Hole(path, function.name, function.line, run.line, run.prefixes)
                    for function, run in find_unchecked(test, possible_runs(test, substitutions))
                )
                audit.holes.extend(sorted(set(holes), key=lambda hole: hole[2:]))
                unread += [] if test.functions or _may_have_functions(path) else [path]
        except Problem as problem:
            problem.path = problem.path or path
            audit.errors.extend([problem] * (path in for_holes))
    audit.dead = [
        DeadCheck(path, each.line, each.cause)
        for path in sorted(dead)
        for each in dead[path]
        if (os.path.abspath(path), each.prefix) not in borrowed
    ]
    return audit, unread


def _borrowed_prefixes(path: str, steps: Iterable[Step]) -> Iterator[tuple[str, str]]:
    """The other files whose checks a test reads, each with a prefix."""
    folder = os.path.dirname(os.path.abspath(path))
    for stage in (stage for step in steps for stage in step.stages if stage.is_filecheck):
        lists = stage.values("check-prefix", "check-prefixes") or ["CHECK"]
        for word in stage.args[1:]:
            if word.startswith(TEST_FOLDER) and not is_test_file(word):
                other = os.path.normpath(word.replace(TEST_FOLDER, folder, 1))
                yield from ((other, prefix) for each in lists for prefix in each.split(","))


def _may_have_functions(path: str) -> bool:
    return LANGUAGES.get(os.path.splitext(path)[1], OTHER).name in ("ir", "mir", "c", "mlir")

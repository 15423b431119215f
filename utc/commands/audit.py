"""Audit test files for holes. Nothing is run, not even a lit configuration."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from checkgen.audit.holes import find_unchecked
from checkgen.problems import Problem
from checkgen.testfile.languages import LANGUAGES, OTHER
from utc.commands import selection
from utc.runner.project import literal_substitutions
from utc.runner.script import possible_runs
from utc.system import files
from utc.toolchain.config import ConfigFinder


class Hole(NamedTuple):
    """A function that a RUN line does not check."""

    path: str
    function: str
    line: int
    run_line: int
    prefixes: tuple[str, ...]


class Audit(NamedTuple):
    holes: list[Hole]
    errors: list[Problem]
    """One for each file that could not be audited."""
    file_count: int


def audit_paths(
    paths: Iterable[str], subst: tuple[tuple[str, str], ...] = ()
) -> tuple[Audit, list[str]]:
    """Also gives the files in a language whose functions utc cannot tell."""
    configs = ConfigFinder()
    found = selection.expand(paths, _may_have_functions)
    audit, unread = Audit([], [], len(found)), []
    for path in found:
        try:
            config, test = configs.for_folder(os.path.dirname(path)), files.read(path)
            runs = possible_runs(test, literal_substitutions(subst + config.subst))
            holes = (
                Hole(path, function.name, function.line, run.line, run.prefixes)
                for function, run in find_unchecked(test, runs)
            )
            audit.holes.extend(sorted(set(holes), key=lambda hole: hole[2:]))
            unread += [] if test.functions or _may_have_functions(path) else [path]
        except Problem as problem:
            problem.path = problem.path or path
            audit.errors.append(problem)
    return audit, unread


def _may_have_functions(path: str) -> bool:
    return LANGUAGES.get(os.path.splitext(path)[1], OTHER).name in ("ir", "mir", "c")

"""Audit test files for holes. Nothing is run, not even a lit configuration."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from checkgen.audit.holes import find_unchecked
from checkgen.problems import Problem
from checkgen.testfile.languages.ir import C_SUFFIXES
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


def audit_paths(paths: Iterable[str], subst: tuple[tuple[str, str], ...] = ()) -> Audit:
    configs = ConfigFinder()
    found = selection.expand(paths, _may_have_functions)
    audit = Audit([], [], len(found))
    for path in found:
        try:
            config = configs.for_folder(os.path.dirname(path))
            text, suffix = files.read(path).text, os.path.splitext(path)[1]
            runs = possible_runs(text, suffix, literal_substitutions(subst + config.subst))
            holes = (
                Hole(path, function.name, function.line, run.line, run.prefixes)
                for function, run in find_unchecked(text, suffix, runs)
            )
            audit.holes.extend(sorted(set(holes), key=lambda hole: hole[2:]))
        except Problem as problem:
            problem.path = problem.path or path
            audit.errors.append(problem)
    return audit


def _may_have_functions(path: str) -> bool:
    return os.path.splitext(path)[1] in (".ll", ".mir", *C_SUFFIXES)

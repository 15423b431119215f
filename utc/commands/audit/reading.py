"""Find unchecked functions and dead checks. Nothing is run, not even a lit configuration."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from checkgen.audit import lit_lines
from checkgen.audit.dead import DeadLine, find_dead, has_hidden_commands
from checkgen.audit.unchecked import find_unchecked
from checkgen.problems import Problem
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages import LANGUAGES, OTHER
from checkgen.testfile.runs import TEST_FOLDER, Step, is_test_file
from utc.commands import selection
from utc.runner.project import literal_substitutions
from utc.runner.script import branches, possible_runs
from utc.system import files
from utc.workspace.config import config_for
from utc.workspace.suites import config_text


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


class Audit(NamedTuple):
    holes: list[Hole]
    """The unchecked functions."""
    errors: list[Problem]
    """One for each file that could not be audited."""
    file_count: int
    dead: Sequence[DeadCheck] = ()


def audit_paths(
    paths: Iterable[str], subst: tuple[tuple[str, str], ...] = ()
) -> tuple[Audit, list[str]]:
    """Also gives the files in a language whose functions utc cannot tell."""
    config_in, paths = cache(config_for), list(paths)
    with_functions = dict.fromkeys(selection.expand(paths, _may_have_functions))
    unchecked: list[Hole] = []
    errors, unread = [], []
    dead: dict[str, list[DeadLine]] = {}
    borrowed: set[tuple[str, str]] = set()
    for path in with_functions | dict.fromkeys(selection.expand(paths, selection.has_run_line)):
        try:
            config, test = config_in(os.path.dirname(path)), files.read(path)
            substitutions = literal_substitutions(subst + config.subst)
            steps = [step for branch in branches(test, substitutions, None) for step in branch]
            dead[path] = sorted(_dead_lines(path, test, steps))
            borrowed.update(_borrowed_prefixes(path, steps))
            if path in with_functions:
                found = {
                    Hole(path, function.name, function.line, run.line, run.prefixes)
                    for function, run in find_unchecked(test, possible_runs(test, substitutions))
                }
                unchecked += sorted(found, key=attrgetter("line", "run_line", "prefixes"))
                if not test.functions and not _may_have_functions(path):
                    unread.append(path)
        except Problem as problem:
            problem.path = problem.path or path
            if path in with_functions:
                errors.append(problem)
    dead_checks = [
        DeadCheck(path, check.line, check.cause)
        for path in sorted(dead)
        for check in dead[path]
        if (os.path.abspath(path), check.prefix) not in borrowed
    ]
    return Audit(unchecked, errors, len(with_functions), dead_checks), unread


def _dead_lines(path: str, test: TestFile, steps: Sequence[Step]) -> Iterator[DeadLine]:
    is_hidden = has_hidden_commands(steps, config_text(os.path.dirname(path)))
    yield from find_dead(test, steps, is_hidden)
    yield from lit_lines.without_colon(test)
    # `steps` has both branches of every `%if`.
    yield from lit_lines.repeated(steps) if "%if" not in test.text else ()
    yield from lit_lines.unverified(test, steps) if steps and not is_hidden else ()


def _borrowed_prefixes(path: str, steps: Iterable[Step]) -> Iterator[tuple[str, str]]:
    """The other files whose checks a test reads, each with a prefix."""
    folder = os.path.dirname(os.path.abspath(path))
    for stage in (stage for step in steps for stage in step.stages if stage.is_filecheck):
        lists = stage.values("check-prefix", "check-prefixes") or ["CHECK"]
        for word in stage.args[1:]:
            if word.startswith(TEST_FOLDER) and not is_test_file(word):
                other = os.path.normpath(word.replace(TEST_FOLDER, folder, 1))
                yield from ((other, prefix) for names in lists for prefix in names.split(","))


def _may_have_functions(path: str) -> bool:
    return LANGUAGES.get(os.path.splitext(path)[1], OTHER).name in ("ir", "mir", "c", "mlir")

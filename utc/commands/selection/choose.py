"""Settle the tests of a run, and the build that they are run with."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from checkgen.problems import Message, Problem
from utc.commands.selection.failures import FailedTest, locate, read_failures
from utc.commands.selection.lit_names import SuiteFolders, read_list
from utc.commands.selection.paths import each_once, sources
from utc.runner.project import Projects, Setup
from utc.system import files
from utc.system.git import Repository
from utc.toolchain.builds import Build, SeveralBuilds, build_around, checkout_of, require_build


class Choice(NamedTuple):
    """What the user said of the tests."""

    paths: tuple[str, ...] = ()
    """Files, folders, globs, lit's names, and paths under a build folder."""
    listed: str = ""
    """The text on standard input: more of those, or lit's output."""
    failed: str | None = None
    """lit's report or a folder; empty for every suite of the build."""
    changed: str | None = None
    """A revision."""
    shard: tuple[int, int] = (1, 1)
    only_wanted: bool = False
    """Whether even a file that is named must be one that the command wants, as for a hook."""


class Selection(NamedTuple):
    paths: list[str]
    setup: Setup
    """With the build that a path or --failed has implied."""
    unwanted: list[str]
    """Files that were named, or that failed, but are not for this command."""
    failed: frozenset[str]
    """The tests that lit has failed."""
    builds: list[str]
    messages: list[Message]
    """About the run as a whole."""

    @property
    def has_errors(self) -> bool:
        return any(each.severity == "error" for each in self.messages)


def select(choice: Choice, setup: Setup, wanted: Callable[[str], bool]) -> Selection:
    """`wanted` says which files of a folder, a change or a list of failures are for the command.

    The lit configurations get loaded. Raises `Problem` if the build is in doubt.
    """
    listed, pasted = read_list(choice.listed)
    given = [*choice.paths, *listed]
    if not setup.build and (implied := _implied_build(choice.failed, given)):
        setup = setup._replace(build=implied.folder)
    projects = Projects(setup)
    build = require_build(setup.build) if setup.build else None
    roots = list(sources(given, build))

    failures = locate(pasted, SuiteFolders(filter(os.path.isdir, roots), build))
    if choice.failed is not None:
        if not build and not os.path.isfile(choice.failed):
            build = projects.origin(os.path.abspath(choice.failed or _first_folder(roots))).build
        failures += read_failures(choice.failed, build, roots)
    failed = [each.path for each in failures if each.path]
    refused: set[str] = set()
    if choice.failed is None and choice.changed is None:
        if choice.only_wanted:
            refused = {p for p in roots if os.path.isfile(p) and not _is_test(p, wanted, projects)}
        found = list(_walked([path for path in roots if path not in refused], wanted, projects))
    else:
        failed = _within(failed, roots)
        changed = _within(changed_tests(choice.changed, roots), roots) if choice.changed else []
        found = [path for path in roots if not os.path.exists(path)]
        found += (path for path in changed if _is_test(path, wanted, projects))

    refused.update(path for path in failed if not wanted(path))
    paths = each_once([*found, *(path for path in failed if path not in refused)])
    unwanted = sorted(refused.difference(paths))
    if choice.shard != (1, 1):
        number, count = choice.shard
        paths, unwanted = (sorted(each)[number - 1 :: count] for each in (paths, unwanted))
    builds = _prepare(projects, paths)
    messages = [*projects.warnings.values(), *_about_missing(failures)]
    return Selection(paths, setup, unwanted, frozenset(failed), builds, messages)


def changed_tests(revision: str, roots: Sequence[str]) -> list[str]:
    """The files that differ from a revision, untracked ones too, in the repositories of `roots`."""
    folders = [_first_folder([root]) for root in roots if os.path.exists(root)] or [os.curdir]
    found = []
    for folder in {checkout_of(folder): folder for folder in folders}.values():
        repository = Repository(folder)
        found += [os.path.join(repository.root, each.path) for each in repository.changes(revision)]
    return [os.path.relpath(path) for path in found if os.path.isfile(path)]


def _implied_build(report: str | None, paths: Sequence[str]) -> Build | None:
    """As for lit, a test under a build folder is one of that build."""
    virtual = (path for path in paths if " :: " not in path and not os.path.isfile(path))
    builds = {b for path in virtual if (b := build_around(path)) and b.source_of(path)}
    if report and (build := build_around(report)):
        builds.add(build)
    if len(builds) > 1:
        folders = " and ".join(sorted(each.folder for each in builds))
        raise Problem(f"these tests are of several builds: {folders}", detail="Take one at a time.")
    return next(iter(builds), None)


def _walked(roots: list[str], wanted: Callable[[str], bool], projects: Projects) -> Iterator[str]:
    for root in roots:
        if os.path.isdir(root):
            below = filter(wanted, files.walk(root))
            yield from (path for path in below if not projects.excludes(path, root))
        else:
            yield root


def _is_test(path: str, wanted: Callable[[str], bool], projects: Projects) -> bool:
    return wanted(path) and not projects.excludes(path, os.sep)


def _within(paths: list[str], roots: list[str]) -> list[str]:
    real = [os.path.realpath(root) for root in roots]
    return [path for path in paths if not real or not set(files.upwards(path)).isdisjoint(real)]


def _first_folder(roots: Sequence[str]) -> str:
    root = roots[0] if roots else os.curdir
    return root if os.path.isdir(root) else os.path.dirname(root) or os.curdir


def _prepare(projects: Projects, paths: list[str]) -> list[str]:
    """The folders of the builds that the tests get."""
    builds: dict[str, None] = {}
    for folder, path in {os.path.dirname(os.path.abspath(p)): p for p in paths}.items():
        try:
            if build := projects.origin(folder).build:
                builds[build.folder] = None
        except SeveralBuilds:
            raise
        except Problem:
            continue  # Each of its files will say so.
        projects.prepare([path])
    return list(builds)


def _about_missing(failures: list[FailedTest]) -> Iterator[Message]:
    if gone := [each.name for each in failures if not each.path and each.is_located]:
        cause = "passed over these failures, which have no test file: deleted tests, or unit tests"
        yield Message("note", cause, 1, "\n".join(gone))
    advice = "Name the suite's source folder too, or its build with --build DIR."
    for each in failures:
        if not each.is_located:
            yield Message("error", f"cannot find the failed test {each.name}", 1, advice)

"""Settle the tests of a run, and the build that they are run with."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from checkgen.problems import Message, Problem
from utc.commands.selection.failures import FailedTest, locate, read_records
from utc.commands.selection.last_run import LastRun, with_count
from utc.commands.selection.lit_names import SuiteFolders, read_list
from utc.commands.selection.paths import each_once, sources
from utc.runner.project import Workspace
from utc.system import files
from utc.system.git import Repository
from utc.workspace.builds import Build, SeveralBuilds, build_around, checkout_of, require_build
from utc.workspace.config import Setup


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
    distrusts_record: bool = False
    """Whether `failed` also takes the tests that may have begun to fail since lit ran."""


class Selection(NamedTuple):
    paths: list[str]
    workspace: Workspace
    """With the build that a path or --failed has implied."""
    unwanted: list[str]
    """Files that were named, or that failed, but are not for this command."""
    failed: frozenset[str]
    """The tests that lit has failed."""
    builds: list[str]
    messages: list[Message]
    """About the run as a whole."""
    last_run: LastRun | None = None

    @property
    def has_errors(self) -> bool:
        return any(message.severity == "error" for message in self.messages)


def select(choice: Choice, setup: Setup, wanted: Callable[[str], bool]) -> Selection:
    """`wanted` says which files of a folder, a change or a list of failures are for the command.

    The lit configurations get loaded. Raises `Problem` if the build is in doubt.
    """
    listed, pasted = read_list(choice.listed)
    given = [*choice.paths, *listed]
    if not setup.build and (implied := _implied_build(choice.failed, given)):
        setup = setup._replace(build=implied.folder)
    workspace = Workspace(setup)
    build = require_build(setup.build) if setup.build else None
    roots = list(sources(given, build))

    failures = locate(pasted, SuiteFolders(filter(os.path.isdir, roots), build))
    last_run, due, notes = None, None, list[Message]()
    if choice.failed is not None:
        is_report = os.path.isfile(choice.failed)
        if not build and not is_report:
            build = workspace.build_at(os.path.abspath(choice.failed or _first_folder(roots)))
        records = read_records(choice.failed, build, roots)
        if choice.distrusts_record:
            last_run = _last_run(workspace, build, roots)
            due, notes = last_run.due(records, is_report)
            due += (failure.path for failure in failures if failure.path)
        failures += (failure for record in records for failure in record.failures)
    failed = [failure.path for failure in failures if failure.path]
    if due is not None:
        failed = list(filter(set(due).__contains__, failed))
    refused: set[str] = set()
    if choice.failed is None and choice.changed is None:
        if choice.only_wanted:
            named = (path for path in roots if os.path.lexists(path) and not os.path.isdir(path))
            refused = {path for path in named if not _is_test(path, wanted, workspace)}
        found = list(_walked([path for path in roots if path not in refused], wanted, workspace))
    else:
        failed = _within(failed, roots)
        changed = _within(changed_tests(choice.changed, roots), roots) if choice.changed else []
        found = [path for path in roots if not os.path.exists(path)]
        changed += _within(due or [], roots)
        found += (path for path in changed if _is_test(path, wanted, workspace))

    refused.update(path for path in failed if not wanted(path))
    paths = each_once([*found, *(path for path in failed if path not in refused)])
    unwanted = sorted(refused.difference(paths))
    if choice.shard != (1, 1):
        number, count = choice.shard
        paths, unwanted = (sorted(tests)[number - 1 :: count] for tests in (paths, unwanted))
    builds = _prepare(workspace, paths)
    messages = [*workspace.warnings.values(), *_about_missing(failures)]
    messages += (with_count(note, len(paths)) for note in notes if paths)
    if choice.distrusts_record and not last_run and len(builds) == 1:
        last_run = _last_run(workspace, require_build(builds[0]), paths)
    return Selection(paths, workspace, unwanted, frozenset(failed), builds, messages, last_run)


def _last_run(workspace: Workspace, build: Build | None, roots: Sequence[str]) -> LastRun:
    with suppress(Problem):
        origin = workspace.origin(os.path.abspath(_first_folder(roots)))
        return LastRun(build or origin.build, origin.llvm_bin)
    return LastRun(build, "")


def changed_tests(revision: str, roots: Sequence[str]) -> list[str]:
    """The files that differ from a revision, untracked ones too, in the repositories of `roots`."""
    folders = [_first_folder([root]) for root in roots if os.path.exists(root)] or [os.curdir]
    found = []
    for folder in {checkout_of(folder): folder for folder in folders}.values():
        repository = Repository(folder)
        changes = repository.changes(revision)
        found += [os.path.join(repository.root, change.path) for change in changes]
    return [os.path.relpath(path) for path in found if os.path.isfile(path)]


def _implied_build(report: str | None, paths: Sequence[str]) -> Build | None:
    """As for lit, a test under a build folder is one of that build."""
    virtual = (path for path in paths if " :: " not in path and not os.path.isfile(path))
    builds = {build for path in virtual if (build := build_around(path)) and build.source_of(path)}
    if report and (build := build_around(report)):
        builds.add(build)
    if len(builds) > 1:
        folders = " and ".join(sorted(build.folder for build in builds))
        raise Problem(f"these tests are of several builds: {folders}", detail="Take one at a time.")
    return next(iter(builds), None)


def _walked(roots: list[str], wanted: Callable[[str], bool], workspace: Workspace) -> Iterator[str]:
    for root in roots:
        if os.path.isdir(root):
            below = filter(wanted, files.walk(root))
            yield from (path for path in below if not workspace.excludes(path, root))
        else:
            yield root


def _is_test(path: str, wanted: Callable[[str], bool], workspace: Workspace) -> bool:
    return wanted(path) and not workspace.excludes(path, os.sep)


def _within(paths: list[str], roots: list[str]) -> list[str]:
    real = [os.path.realpath(root) for root in roots]
    return [path for path in paths if not real or not set(files.upwards(path)).isdisjoint(real)]


def _first_folder(roots: Sequence[str]) -> str:
    root = roots[0] if roots else os.curdir
    return root if os.path.isdir(root) else os.path.dirname(root) or os.curdir


def _prepare(workspace: Workspace, paths: list[str]) -> list[str]:
    """The folders of the builds that the tests get."""
    builds: dict[str, None] = {}
    for folder in dict.fromkeys(os.path.dirname(os.path.abspath(path)) for path in paths):
        try:
            if build := workspace.origin(folder).build:
                builds[build.folder] = None
        except SeveralBuilds:
            raise
        except Problem:
            continue  # Each of its files will say so.
    workspace.prepare(paths)
    return list(builds)


def _about_missing(failures: list[FailedTest]) -> Iterator[Message]:
    if gone := [test.name for test in failures if not test.path and test.is_located]:
        cause = "passed over these failures, which have no test file: deleted tests, or unit tests"
        yield Message("note", cause, 1, "\n".join(gone))
    advice = "Name the suite's source folder too, or its build with --build DIR."
    for test in failures:
        if not test.is_located:
            yield Message("error", f"cannot find the failed test {test.name}", 1, advice)

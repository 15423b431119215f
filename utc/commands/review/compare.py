"""Compare the two versions of each changed test, and group what they have in common."""

import os
from collections.abc import Sequence
from functools import partial

from checkgen.problems import Message, Problem
from checkgen.review.behaviour import with_behaviour
from checkgen.review.compared import as_checks
from checkgen.review.files import review_file
from checkgen.review.groups import with_groups
from checkgen.review.results import FileReview, Review
from checkgen.review.runs import assumed_runs
from checkgen.review.snapshot import Snapshot
from checkgen.testfile.conflicts import require_no_conflict
from checkgen.testfile.expectations import verified_in
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun
from utc.commands.review.gather import Versions, from_git, from_paths
from utc.runner.script import possible_runs, possible_steps
from utc.system.workers import Pool


def review_tests(
    revisions: str,
    paths: Sequence[str],
    before: str | None,
    after: str | None,
    folder: str = ".",
    jobs: int = 1,
) -> Review:
    if before is not None and after is not None:
        tests = from_paths(before, after, paths)
    elif before is None and after is None:
        tests = from_git(revisions, paths, folder)
    else:
        raise Problem("--before and --after must be given together")
    killed = partial(_unread, Message("error", "the process that was reading it was killed"))
    reviewed = Pool(max(jobs, 1)).each_file(_review_test, tests, killed)
    by_path = {file.path: (file, error) for file, error in reviewed}
    outcomes = [by_path[test.path] for test in tests]
    errors = tuple(error for _, error in outcomes if error)
    return with_groups([file for file, _ in outcomes])._replace(errors=errors)


def _review_test(versions: Versions) -> tuple[FileReview, str]:
    """The review, and a message if the file could not even be read."""
    if versions.is_submodule:
        cause = "this submodule changed, but is not checked out with both of its commits"
        return _file(versions)._replace(not_understood=cause), ""
    if versions.problem:
        return _unread(versions.problem.message, versions)
    try:
        return _compare(versions), ""
    except Exception as error:  # One test must not cost the reviewer all the others.
        cause = f"utc failed on this file ({type(error).__name__}: {error})"
        advice = "Read its diff yourself, and please report this."
        return _unread(Message("error", cause, 1, advice), versions)


def _unread(message: Message, versions: Versions) -> tuple[FileReview, str]:
    return _file(versions)._replace(not_understood=message.cause), message.render(versions.path)


def _compare(versions: Versions) -> FileReview:
    file, snapshots = _file(versions), []
    for age, test in (("old", versions.old), ("new", versions.new)):
        try:
            test = test or TestFile("", os.path.splitext(file.path)[1])
            snapshots.append(_snapshot(test, versions.read_by))
        except Problem as problem:
            where = f"line {problem.message.line} of the {age} version"
            return file._replace(not_understood=f"{where}: {problem.message.cause}")
    file = with_behaviour(review_file(file, *snapshots), *snapshots)
    if not any(snapshot.runs or snapshot.verified for snapshot in snapshots):
        cause = "no RUN line gives this file to FileCheck"
        file = file._replace(functions=(), not_understood=cause)
    return file


def _snapshot(test: TestFile, read_by: Sequence[CheckRun]) -> Snapshot:
    require_no_conflict(test.text)
    if read_by and read_by[0].is_diff:
        return as_checks(test.lines, read_by[0])
    if read_by:
        return Snapshot(test, [command for command in read_by if not command.is_diff])
    if not test.lit_lines:
        return Snapshot(test, assumed_runs(test))
    return Snapshot(test, possible_runs(test), verified_in(possible_steps(test)))


def _file(versions: Versions) -> FileReview:
    path, old_path, old, new, *_ = versions
    if old and new:
        return FileReview(path, old_path, "modified" if path == old_path else "renamed")
    return FileReview(path, old_path, "added" if new else "deleted")

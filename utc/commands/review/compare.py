"""Compare the two versions of each changed test, and group what they have in common."""

import os
from collections.abc import Sequence
from functools import partial

from checkgen.problems import Message, Problem
from checkgen.review.files import review_file
from checkgen.review.groups import group_edits
from checkgen.review.model import FileReview, Review
from checkgen.review.snapshot import Snapshot
from checkgen.testfile.conflicts import require_no_conflict
from checkgen.testfile.file import TestFile
from utc.commands.review.gather import Versions, from_git, from_paths
from utc.runner.script import possible_runs
from utc.system.workers import Pool


def review(
    revisions: str = "HEAD",
    paths: Sequence[str] = (),
    *,
    before: str | os.PathLike[str] | None = None,
    after: str | os.PathLike[str] | None = None,
    folder: str | os.PathLike[str] = ".",
    jobs: int = 1,
) -> Review:
    """Review `A..B`, `A...B`, the working tree in `folder` against `A`, or two files or folders.

    Raises `Problem` if there is nothing to compare. Trouble with one file is in the result.
    """
    if before is not None and after is not None:
        tests = from_paths(os.fspath(before), os.fspath(after), paths)
    elif before is None and after is None:
        tests = from_git(revisions, paths, os.fspath(folder))
    else:
        raise Problem("--before and --after must be given together")
    killed = partial(_unread, Message("error", "the process that was reading it was killed"))
    by_path = {
        each[0].path: each for each in Pool(max(jobs, 1)).each_file(_review_test, tests, killed)
    }
    outcomes = [by_path[each.path] for each in tests]
    errors = tuple(error for _, error in outcomes if error)
    return group_edits([file for file, _ in outcomes])._replace(errors=errors)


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
            snapshots.append(_snapshot(test or TestFile("", os.path.splitext(file.path)[1])))
        except Problem as problem:
            where = f"line {problem.message.line} of the {age} version"
            return file._replace(not_understood=f"{where}: {problem.message.cause}")
    file = review_file(file, *snapshots)
    if not any(each.runs for each in snapshots):
        cause = "no RUN line gives this file to FileCheck"
        file = file._replace(functions=(), not_understood=cause)
    return file


def _snapshot(test: TestFile) -> Snapshot:
    require_no_conflict(test.text)
    return Snapshot(test, possible_runs(test))


def _file(versions: Versions) -> FileReview:
    path, old_path, old, new, *_ = versions
    if old and new:
        return FileReview(path, old_path, "modified" if path == old_path else "renamed")
    return FileReview(path, old_path, "added" if new else "deleted")

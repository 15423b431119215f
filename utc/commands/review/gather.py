"""Collect the two versions of each changed test, from git or from the file system."""

import filecmp
import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from checkgen.problems import Problem
from checkgen.review.moves import pair_moves
from checkgen.testfile.file import TestFile
from utc.system import files
from utc.system.git import Entry, Repository

_TEST_SUFFIXES = (".ll", ".mir", ".s", ".test", ".mlir")
_NOT_TESTS = (".md", ".rst", ".html", ".expected", ".patch", ".diff")
_RUN_LINE = re.compile(r"""^[^\w"'`\n]*RUN:""", re.M)
_LINK = "this is a symbolic link, which is not followed"


class Versions(NamedTuple):
    path: str
    old_path: str
    old: TestFile | None
    """None where the file does not exist."""
    new: TestFile | None
    problem: Problem | None = None
    is_submodule: bool = False
    """One whose tests cannot be compared, since it is not checked out or lacks a commit."""


_Reader = Callable[[], TestFile] | None


def from_git(revisions: str, paths: Sequence[str], folder: str) -> list[Versions]:
    repository = Repository(folder)
    changes = repository.changes(revisions, paths)
    for path in paths:
        if not os.path.lexists(os.path.join(folder, path)) and not repository.knows(
            path, revisions
        ):
            raise Problem(f"no file matches '{path}'")
    names = [entry.blob for _, *entries in changes for entry in entries if entry and entry.blob]
    blobs = repository.blobs(names, files.MAX_INPUT)

    def read(path: str, entry: Entry) -> TestFile:
        if not entry.is_regular:
            raise Problem(_LINK)
        if not entry.blob:
            return _read_without_links(os.path.join(repository.root, path))
        if entry.blob not in blobs:
            raise Problem(f"this file is missing from git, or over {files.MAX_INPUT >> 20} MiB")
        return TestFile.parse(blobs[entry.blob], os.path.splitext(path)[1])

    def load(path: str, old: Entry | None, new: Entry | None) -> Versions:
        if any(entry and entry.is_submodule for entry in (old, new)):
            empty = TestFile("", "")
            return Versions(path, path, old and empty, new and empty, is_submodule=True)
        return _load(path, old and partial(read, path, old), new and partial(read, path, new))

    return _tests(load(*each) for each in changes)


def from_paths(before: str, after: str, paths: Sequence[str] = ()) -> list[Versions]:
    for path in (before, after):
        if not os.path.exists(path):
            raise Problem("there is no such file or folder", path=path)
    if os.path.isdir(before) != os.path.isdir(after):
        raise Problem("--before and --after must be two files or two folders")
    if not os.path.isdir(before):
        if paths:
            raise Problem("paths select files in folders, but --before and --after name files")
        only = _load(after, partial(files.read, before), partial(files.read, after))
        same = only.old and only.new and only.old.text == only.new.text
        return [] if same and not only.problem else [only]
    old, new = (
        {os.path.relpath(path, top): partial(_read_without_links, path) for path in files.walk(top)}
        for top in (before, after)
    )
    names = sorted(old.keys() | new.keys())
    if paths:
        selections = {path: [name for name in names if _is_under(name, path)] for path in paths}
        for path, selected in selections.items():
            if not selected:
                raise Problem(f"no file matches '{path}'")
        names = sorted({name for selected in selections.values() for name in selected})
    changed = (n for n in names if not _same_bytes(os.path.join(before, n), os.path.join(after, n)))
    return _tests(_load(name, old.get(name), new.get(name)) for name in changed)


def _is_under(name: str, path: str) -> bool:
    path = os.path.normpath(path)
    return path in (".", name) or name.startswith(path + os.sep)


def _same_bytes(one: str, other: str) -> bool:
    try:
        if os.path.islink(one) or os.path.islink(other):
            return os.readlink(one) == os.readlink(other)
        return filecmp.cmp(one, other, shallow=False)
    except OSError:
        return False


def _read_without_links(path: str) -> TestFile:
    """A link in a stranger's change could bring any file on this machine into the report."""
    if os.path.islink(path):
        raise Problem(_LINK)
    return files.read(path)


def _load(path: str, *sources: _Reader) -> Versions:
    texts, problem = [], None
    for source in sources:
        try:
            texts.append(source() if source else None)
        except Problem as error:
            texts.append(TestFile("", ""))
            problem = error
    return Versions(path, path, texts[0], texts[1], problem)


def _is_test(versions: Versions) -> bool:
    if versions.is_submodule or versions.path.endswith(_NOT_TESTS):
        return versions.is_submodule
    texts = [test.text for test in (versions.old, versions.new) if test]
    return versions.path.endswith(_TEST_SUFFIXES) or any(map(_has_run_line, texts))


def _has_run_line(text: str) -> bool:
    """Source code that only speaks of RUN lines has other words or a quote before them."""
    return "RUN:" in text and bool(_RUN_LINE.search(text))


def _tests(changed: Iterable[Versions]) -> list[Versions]:
    """The tests among the changed files, with each one that moved made whole."""
    tests = {each.path: each for each in changed if _is_test(each)}
    deleted = {path: each.old for path, each in tests.items() if each.old and each.new is None}
    added = {path: each.new for path, each in tests.items() if each.new and each.old is None}
    for path, old_path in pair_moves(deleted, added).items():
        tests[path] = tests[path]._replace(old_path=old_path, old=tests.pop(old_path).old)
    return list(tests.values())

"""Collect the two versions of each changed test, from git or from the file system."""

import filecmp
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from checkgen.problems import Problem
from checkgen.review.moves import pair_moves
from checkgen.testfile.compared import with_other_files
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import TEST_FOLDER, TEST_STEM, CheckRun
from utc.runner.script import possible_steps
from utc.system import files
from utc.system.git import Entry, Repository
from utc.workspace.users import tests_that_name

_TEST_SUFFIXES = (".ll", ".mir", ".s", ".test", ".mlir")
_NOT_TESTS = (".md", ".rst", ".html", ".expected", ".patch", ".diff")
_SOURCES = (".c", ".cpp", ".h", ".inc", ".td", ".py", ".cmake", "CMakeLists.txt", ".md", ".rst")
_RUN_LINE = re.compile(r"""^[^\w"'`\n]*RUN:""", re.M)
_CHECK_LINE = re.compile(r"^[ \t]*(?://|;|#|--)+[ \t]*CHECK(?:-[A-Z]+)?:", re.M)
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
    read_by: tuple[CheckRun, ...] = ()
    """For a file that is no test: the steps of the tests beside it that hold an output to it."""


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

    return _tests((load(*change) for change in changes), repository.root)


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
        return [] if same and not only.problem else [_with_readers(only, "")]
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
    return _tests((_load(name, old.get(name), new.get(name)) for name in changed), after)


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
    return versions.path.endswith(_TEST_SUFFIXES) or any(
        _has_run_line(text) or _CHECK_LINE.search(text) for text in texts
    )


def _has_run_line(text: str) -> bool:
    """Source code that only speaks of RUN lines has other words or a quote before them."""
    return "RUN:" in text and bool(_RUN_LINE.search(text))


def _with_readers(versions: Versions, root: str) -> Versions:
    texts = [test.text for test in (versions.old, versions.new) if test]
    is_source = versions.path.endswith(_SOURCES) and "Inputs/" not in versions.path
    if versions.problem or versions.is_submodule or is_source or any(map(_has_run_line, texts)):
        return versions
    path, found = os.path.normpath(os.path.join(root, versions.path)), []
    for own, test in tests_that_name(path):
        folder, name = os.path.split(own)
        with suppress(Problem):
            for command in with_other_files(possible_steps(test)):
                word = command.check_file.replace(TEST_STEM, os.path.splitext(name)[0])
                if os.path.normpath(word.replace(TEST_FOLDER, folder or ".")) == path:
                    found.append(command)
    return versions._replace(read_by=tuple(found))


def _tests(changed: Iterable[Versions], root: str) -> list[Versions]:
    """The tests among the changed files, with each one that moved made whole."""
    known = (_with_readers(versions, root) for versions in changed)
    tests = {
        versions.path: versions for versions in known if versions.read_by or _is_test(versions)
    }
    deleted = {path: test.old for path, test in tests.items() if test.old and test.new is None}
    added = {path: test.new for path, test in tests.items() if test.new and test.old is None}
    for path, old_path in pair_moves(deleted, added).items():
        tests[path] = tests[path]._replace(old_path=old_path, old=tests.pop(old_path).old)
    return list(tests.values())

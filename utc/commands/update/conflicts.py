"""Settle a test's merge conflicts, with git's help where their markers say too little."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress

from checkgen.problems import Problem
from checkgen.testfile.conflicts import our_side, their_side
from checkgen.testfile.file import TestFile
from checkgen.update.conflicts import Merge
from utc.system.git import Repository


def merged(path: str, conflicted: TestFile, prefixes: Collection[str]) -> Merge:
    """Raises `Problem`, with a line of the file as it is, if the input cannot be merged."""
    try:
        return Merge(conflicted, prefixes)
    except Problem as refusal:
        with suppress(Problem):  # Such as that git has no base for it.
            for restated in _with_base(path, conflicted):
                with suppress(Problem):
                    return Merge(restated, prefixes)
        raise refusal


def _with_base(path: str, conflicted: TestFile) -> Iterator[TestFile]:
    """The sides come from the file and not the index, so that edits made since are kept."""
    folder, name = os.path.split(os.path.realpath(path))
    repository = Repository(folder)
    base = TestFile.parse(repository.merge_base_of(name), conflicted.suffix)
    ours, theirs = (conflicted.with_text(side(conflicted.text)) for side in (our_side, their_side))
    sides = (bytes(conflicted.with_text(each.text)) for each in (ours, base, theirs))
    yield TestFile.parse(repository.merge(*sides), conflicted.suffix)
    # git may have lined the sides up by their checks. As one conflict, only their input counts.
    mine, common, other = (each.text.removesuffix("\n") for each in (ours, base, theirs))
    yield conflicted.with_text(f"<<<<<<<\n{mine}\n|||||||\n{common}\n=======\n{other}\n>>>>>>>\n")

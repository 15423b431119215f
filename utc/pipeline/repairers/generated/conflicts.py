"""Settle a test's merge conflicts, with git's index where their markers say too little."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress

from checkgen.problems import Problem
from checkgen.repair.generated.conflicts import Merge, Stages
from checkgen.testfile.conflicts import our_side, their_side
from checkgen.testfile.file import TestFile
from utc.system.git import Repository


def merged(path: str, conflicted: TestFile, prefixes: Collection[str]) -> Merge:
    """Raises `Problem`, with a line of the file as it is, if the input cannot be merged."""
    folder, name = os.path.split(os.path.realpath(path))
    try:
        repository = Repository(folder)
        stages = Stages(*(_text(repository.content(f":{stage}", name)) for stage in (1, 2, 3)))
    except Problem:  # git knows of no conflict here, or of no base.
        return Merge(conflicted, prefixes)
    try:
        return Merge(conflicted, prefixes, stages)
    except Problem:
        for text in _with_base(repository, name, conflicted.text, stages):
            with suppress(Problem):
                return Merge(conflicted.with_text(text), prefixes)
        raise


def _with_base(repository: Repository, name: str, text: str, stages: Stages) -> Iterator[str]:
    """The same conflict with its base shown, unless that would lose an edit made since."""
    remade = repository.merge(stages.ours, stages.base, stages.theirs)
    is_untouched = all(side(remade) == side(text) for side in (our_side, their_side))
    with suppress(Problem):  # Newer gits keep the file as they left it.
        is_untouched = is_untouched or _text(repository.content("AUTO_MERGE", name)) == text
    if is_untouched:
        yield remade
        # git may have lined the sides up by their checks. As one conflict, only their input counts.
        base, ours, theirs = (each.removesuffix("\n") for each in stages)
        yield f"<<<<<<<\n{ours}\n|||||||\n{base}\n=======\n{theirs}\n>>>>>>>\n"


def _text(data: bytes) -> str:
    return TestFile.parse(data, "").text

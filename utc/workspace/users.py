"""Find the tests that name a file which is kept beside them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from checkgen.problems import Problem
from checkgen.testfile.file import TestFile
from utc.system import files


def tests_that_name(path: str) -> Iterator[tuple[str, TestFile]]:
    """Those in its folder, or else in the one above, by its name or as `%s.SUFFIX`."""
    folder, name = os.path.split(path)
    for place in (folder, os.path.join(folder, os.pardir)):
        for own, runs in _run_lines_in(os.path.abspath(place)).items():
            by_suffix = name.startswith(own) and f"%s{name.removeprefix(own)}" in runs
            if own != name and (f"/{name}" in runs or by_suffix):
                test = os.path.normpath(os.path.join(place, own))
                yield test, files.read(test)


@lru_cache(1 << 6)
def _run_lines_in(folder: str) -> dict[str, str]:
    found = {}
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(Problem):
                if entry.is_file(follow_symlinks=False):
                    lines = files.read(entry.path).lit_lines
                    found[entry.name] = "\n".join(line.rest for line in lines)
    return found

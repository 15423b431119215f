"""Tests as lit names them, `LLVM :: CodeGen/X86/a.ll`. Nothing is executed."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from utc.system.files import upwards
from utc.toolchain.builds import Build, BuildFinder, checkout_of

FAILING_CODES = ("FAIL", "UNRESOLVED", "TIMEOUT", "XPASS")

_NAME = re.compile(
    r"(?:(?P<code>[A-Z]+): )?(?P<suite>[\w<][\w<>.+() -]*?) :: "
    r"(?P<path>[^\s(].*?)(?: \(\d+ of \d+.*\))?"
)
_HEADING = re.compile(r"([A-Z][A-Za-z ]+) Tests \(\d+\):")
_FAILING_HEADINGS = ("Failed", "Failing", "Unresolved", "Timed Out", "Unexpectedly Passed")
_ONLY_LIT_SAYS = re.compile(r"\*{10,}.*|-- Testing: .*|Testing Time: .*|Total Discovered Tests:.*")
_COLOUR_OR_TIME = re.compile(r"\x1b\[[\d;]*[A-Za-z]|^.*\d{4}-\d\d-\d\dT[\d:.]+Z ")
_CONFIGS = ("lit.cfg.py", "lit.cfg")


class LitName(NamedTuple):
    suite: str
    path: str

    def __str__(self) -> str:
        return f"{self.suite} :: {self.path}"


def parse_name(text: str) -> LitName | None:
    """A name, alone or as in `FAIL: LLVM :: a.ll (1 of 2)`."""
    found = _NAME.fullmatch(text.strip())
    return found and LitName(found["suite"], found["path"])


def read_list(text: str) -> tuple[list[str], list[LitName]]:
    """The paths in a list, and the failures in whatever part of lit's output was pasted."""
    if "\0" in text:
        return list(filter(None, text.split("\0"))), []
    paths, failures = [], []
    is_output, under_failures = False, True
    for written in filter(str.strip, re.split(r"\r?\n", text.removeprefix("\ufeff"))):
        line = _COLOUR_OR_TIME.sub("", written).strip()
        if os.path.lexists(written):
            paths.append(written)
        elif heading := _HEADING.fullmatch(line):
            is_output, under_failures = True, heading[1] in _FAILING_HEADINGS
        elif _ONLY_LIT_SAYS.fullmatch(line):
            is_output = True
        elif found := _NAME.fullmatch(line):
            if found["code"] in FAILING_CODES if found["code"] else under_failures:
                failures.append(LitName(found["suite"], found["path"]))
        else:
            paths.append(line)
    return [] if is_output else paths, failures


class SuiteFolders:
    """The source folders of the suites that a name may speak of.

    They are those of the build, and those in, just below and above `starts` and the working folder.
    """

    def __init__(self, starts: Iterable[str] = (), build: Build | None = None) -> None:
        self._starts, self._build = [*starts, os.curdir], build

    def find(self, name: LitName) -> str | None:
        """The test, if it is there."""
        paths = (os.path.join(each, name.path) for each in self._suites_of(name) or self._starts)
        return next(map(os.path.relpath, filter(os.path.exists, paths)), None)

    def knows(self, name: LitName) -> bool:
        """Whether a test that is not found would have been, if it were a file."""
        return bool(self._builds or self._suites_of(name))

    def _suites_of(self, name: LitName) -> list[str]:
        exact = [folder for folder, declared in self._declared.items() if declared == name.suite]
        # A configuration may compute its name or add to it, and lit's record names no suite.
        loose = (f for f, each in self._declared.items() if not name.suite or each in name.suite)
        return (exact if name.suite else []) or list(loose)

    @cached_property
    def _builds(self) -> list[Build]:
        return [self._build] if self._build else BuildFinder().all_for(os.curdir)

    @cached_property
    def _declared(self) -> dict[str, str]:
        folders = map(os.path.realpath, self._search())
        return {folder: _declared_name(folder) for folder in folders}

    def _search(self) -> Iterator[str]:
        yield from (suite.source for build in self._builds for suite in build.suites)
        for start in self._starts:
            yield from filter(_is_suite, upwards(start))
        for top in dict.fromkeys([*self._starts, checkout_of(os.curdir) or os.curdir]):
            below = (
                name for pattern in ("*/", "*/*/") for name in glob.glob(pattern, root_dir=top)
            )
            yield from filter(_is_suite, sorted(os.path.join(top, name) for name in below))


def _is_suite(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in _CONFIGS)


def _declared_name(folder: str) -> str:
    for name in _CONFIGS:
        with suppress(OSError):
            text = Path(folder, name).read_text(errors="replace")
            found = re.search(r"""^config\.name *= *(["'])([^"']+)\1\s*$""", text, re.M)
            return found[2] if found else ""
    return ""

"""Tests as lit names them, `LLVM :: CodeGen/X86/a.ll`. Nothing is executed."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from utc.system.files import upwards
from utc.workspace.builds import Build, builds_of, checkout_of
from utc.workspace.suites import source_config_in

FAILING_CODES = ("FAIL", "UNRESOLVED", "TIMEOUT", "XPASS")

_NAME = re.compile(
    r"(?:(?P<code>[A-Z]+): )?(?P<suite>[\w<][\w<>.+() -]*?) :: "
    r"(?P<path>[^\s(].*?)(?: \(\d+ of \d+.*\))?"
)
_HEADING = re.compile(r"([A-Z][A-Za-z ]+) Tests \(\d+\):")
_FAILING_HEADINGS = ("Failed", "Failing", "Unresolved", "Timed Out", "Unexpectedly Passed")
_ONLY_LIT_SAYS = re.compile(r"\*{10,}.*|-- Testing: .*|Testing Time: .*|Total Discovered Tests:.*")
_COLOUR_OR_TIME = re.compile(r"\x1b\[[\d;]*[A-Za-z]|^.*\d{4}-\d\d-\d\dT[\d:.]+Z ")


class LitName(NamedTuple):
    suite: str
    path: str
    is_xunit: bool = False
    """Such a name has lost the dots in its suite and its folders."""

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
            paths.append(_unquoted(line))
    return [] if is_output else paths, failures


def _unquoted(name: str) -> str:
    """git quotes a name that is not plain ASCII as C would."""
    if not re.fullmatch(r'"(?:[^"\\]|\\[0-7]{3}|\\["\\abfnrtv])*"', name):
        return name
    return os.fsdecode(os.fsencode(name[1:-1]).decode("unicode_escape").encode("latin-1"))


class SuiteFolders:
    """The source folders of the suites that a name may speak of.

    They are those of the build, and those in, just below and above `starts` and the working folder.
    """

    def __init__(
        self, starts: Iterable[str] = (), build: Build | None = None, fallback: str = ""
    ) -> None:
        """`fallback` is searched only if those have no suite, since it may hold other checkouts."""
        self._starts, self._build, self._fallback = [*starts, os.curdir], build, fallback

    def find(self, name: LitName) -> str | None:
        """The test, if it is there."""
        for folder in self._suites_of(name) or filter(None, [*self._starts, self._fallback]):
            paths = [os.path.join(folder, name.path)]
            if name.is_xunit:
                above, own = map(glob.escape, os.path.split(name.path))
                paths += glob.glob(
                    os.path.join(glob.escape(folder), above.replace("_", "[._]"), own)
                )
            if found := next(filter(os.path.exists, paths), None):
                return os.path.relpath(found)
        return None

    def nearest(self) -> list[str]:
        """The suite that the first start lies in, or else all that are found."""
        around = (folder for folder in upwards(self._starts[0]) if source_config_in(folder))
        return list(islice(around, 1)) or list(self._declared)

    def knows(self, name: LitName) -> bool:
        """Whether a test that is not found would have been, if it were a file."""
        return bool(self._builds or self._suites_of(name))

    def _suites_of(self, name: LitName) -> list[str]:
        exact = [
            folder
            for folder, declared in self._declared.items()
            if name.suite in (declared, declared.replace(".", "-"))
        ]
        # A configuration may compute its name or add to it, and lit's record names no suite.
        loose = (
            folder
            for folder, declared in self._declared.items()
            if not name.suite or declared in name.suite
        )
        return (exact if name.suite else []) or list(loose)

    @cached_property
    def _builds(self) -> list[Build]:
        if self._build:
            return [self._build]
        return [build for build in builds_of(checkout_of(os.curdir)) if build.serves(os.curdir)]

    @cached_property
    def _declared(self) -> dict[str, str]:
        built = [suite.source for build in self._builds for suite in build.suites]
        folders = [*built, *_suites_near([*self._starts, checkout_of(os.curdir) or os.curdir])]
        if self._fallback:
            # A report beside the suite that it is of needs no other hint.
            above = filter(source_config_in, upwards(self._fallback))
            folders += above if folders else _suites_near([self._fallback])
        return {folder: _declared_name(folder) for folder in map(os.path.realpath, folders)}


def _suites_near(starts: Sequence[str]) -> Iterator[str]:
    for start in starts:
        yield from filter(source_config_in, upwards(start))
    for top in dict.fromkeys(starts):
        below = (name for pattern in ("*/", "*/*/") for name in glob.glob(pattern, root_dir=top))
        yield from filter(source_config_in, sorted(os.path.join(top, name) for name in below))


def _declared_name(folder: str) -> str:
    with suppress(OSError):
        text = Path(source_config_in(folder)).read_text(errors="replace")
        found = re.search(r"""^config\.name *= *(["'])([^"']+)\1\s*$""", text, re.M)
        return found[2] if found else ""
    return ""

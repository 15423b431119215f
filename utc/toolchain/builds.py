"""Find the CMake build of a checkout. Files are read here, and nothing is executed."""

import ast
import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from checkgen.problems import Problem
from checkgen.testfile.runs import COMPILERS
from utc.system.files import is_within, upwards

_CACHE = "CMakeCache.txt"
_SOURCE_ENTRY = re.compile(
    r"^(CMAKE_HOME_DIRECTORY|LLVM_SOURCE_DIR|LLVM_EXTERNAL_\w+_SOURCE_DIR):\w+=(.+)", re.M
)
_INSIDE, _BESIDE = ("*", "*/*", "out/*/*", "llvm/*build*/*"), ("*", "*[Bb]uild*/*")


class Suite(NamedTuple):
    """A lit suite of a build."""

    source: str
    """The folder with its tests."""
    site: str
    """The folder with its `lit.site.cfg.py`, and lit's record of its last run."""


class Build(NamedTuple):
    """All its paths are real ones."""

    folder: str
    sources: tuple[str, ...]
    llvm_source: str
    """Empty for another project's build, which takes LLVM's tools from elsewhere."""
    suites: tuple[Suite, ...]

    @property
    def bin(self) -> str:
        return os.path.join(self.folder, "bin")

    def suite_of(self, path: str) -> Suite | None:
        """The innermost suite that a source file or folder belongs to."""
        holding = (each for each in self.suites if is_within(path, each.source))
        return max(holding, key=lambda each: len(each.source), default=None)

    def source_of(self, path: str) -> str | None:
        """What lit takes a path under the build folder for."""
        holding = (each for each in self.suites if is_within(path, each.site))
        suite = max(holding, key=lambda each: len(each.site), default=None)
        below = os.path.relpath(os.path.realpath(path), suite.site) if suite else ""
        return suite and os.path.normpath(os.path.join(suite.source, below))


class SeveralBuilds(Problem):
    """The user has to choose."""


def read_build(folder: str) -> Build | None:
    """The build in a folder, if it is one of LLVM, or has lit suites."""
    if not os.path.exists(os.path.join(folder, _CACHE)):  # Most folders that are asked about.
        return None
    folder = os.path.realpath(folder)
    try:
        text = Path(folder, _CACHE).read_text(errors="surrogateescape")
    except OSError:
        return None
    entries = {name: os.path.realpath(value) for name, value in _SOURCE_ENTRY.findall(text)}
    home, llvm = entries.get("CMAKE_HOME_DIRECTORY", ""), entries.get("LLVM_SOURCE_DIR", "")
    if not llvm and re.search("^CMAKE_PROJECT_NAME:STATIC=LLVM$", text, re.M):
        llvm = home
    suites = _mapped_suites(folder) or _usual_suites(folder, home, entries.values())
    return Build(folder, tuple(entries.values()), llvm, suites) if llvm or suites else None


def build_around(path: str) -> Build | None:
    """The build that a file or folder lies in."""
    return next(filter(None, map(read_build, upwards(path))), None)


def require_build(folder: str) -> Build:
    if build := os.path.isdir(folder) and build_around(folder):
        return build
    advice = "For a folder that only holds LLVM's tools, use --llvm-bin DIR."
    raise Problem(f"{folder} is no build folder: it has no {_CACHE} of LLVM's", detail=advice)


def checkout_of(path: str) -> str | None:
    """The top of the git checkout, or of the unpacked llvm-project, that a path lies in."""
    return next(filter(_is_checkout, upwards(path)), None)


def _is_checkout(folder: str) -> bool:
    return any(os.path.exists(f"{folder}/{mark}") for mark in (".git", "llvm/test/lit.cfg.py"))


class BuildFinder:
    """Finds the build for a folder: its checkout's, else, outside any, the working folder's."""

    def __init__(self) -> None:
        self.candidates, self.around = cache(_candidates), cache(build_around)
        self._is_checkout = cache(_is_checkout)

    def for_folder(self, folder: str) -> Build | None:
        """Raises `SeveralBuilds` if more than one would do."""
        builds = self.all_for(folder)
        if builds[1:]:
            listed = (f"  --build {each.folder}" for each in builds)
            advice = 'Or put its bin folder on PATH, or `build = "DIR"` in utc.toml.'
            detail = "\n".join(["Choose one with:", *listed, advice])
            raise SeveralBuilds(f"this checkout has {len(builds)} builds", detail=detail)
        return builds[0] if builds else None

    def all_for(self, folder: str) -> list[Build]:
        checkout = next(filter(self._is_checkout, upwards(folder)), None)
        builds = self.candidates(checkout) if checkout else self._of_working_folder
        return [each for each in builds if each.llvm_source or each.suite_of(folder)]

    @cached_property
    def _of_working_folder(self) -> list[Build]:
        if here := build_around(os.curdir):
            return [here]
        checkout = checkout_of(os.curdir)
        return self.candidates(checkout) if checkout else []


def _candidates(checkout: str) -> list[Build]:
    def ours(builds: Iterable[Build | None]) -> list[Build]:
        found = dict.fromkeys(filter(None, builds))
        return [each for each in found if checkout in map(checkout_of, each.sources)]

    search = os.environ.get("PATH", "").split(os.pathsep)
    on_path = ours(read_build(os.path.join(each, os.pardir)) for each in search if each)
    if in_use := ours([*on_path[:1], build_around(os.curdir)]):
        return in_use
    nearby = ours(map(read_build, _nearby_folders(checkout)))
    # A build may hold others, such as NATIVE for its own TableGen.
    outer = [
        each
        for each in nearby
        if not any(other != each and is_within(each.folder, other.folder) for other in nearby)
    ]
    return list(filter(_has_compiler, outer)) or outer


def _has_compiler(build: Build) -> bool:
    return any(os.path.exists(os.path.join(build.bin, name)) for name in COMPILERS)


def _nearby_folders(checkout: str) -> Iterator[str]:
    if not any(os.path.exists(f"{checkout}/{name}") for name in ("CMakeLists.txt", "llvm")):
        return
    # A build is executed, and anyone may write beside a checkout in /tmp.
    trusted = (os.getuid(), os.stat(checkout).st_uid)
    for top, patterns in ((checkout, _INSIDE), (os.path.dirname(checkout), _BESIDE)):
        for pattern in patterns:
            for name in sorted(glob.glob(f"{pattern}/{_CACHE}", root_dir=top, include_hidden=True)):
                with suppress(OSError):
                    if top == checkout or os.stat(f"{top}/{name}").st_uid in trusted:
                        yield os.path.dirname(f"{top}/{name}")


def _mapped_suites(build: str) -> tuple[Suite, ...]:
    """`llvm-lit` has a call `map_config(source, site)` for each suite."""
    script = Path(build, "bin", "llvm-lit")
    try:
        nodes = ast.walk(ast.parse(script.read_bytes()))
    except (OSError, SyntaxError, ValueError):
        return ()
    suites = []
    for call in nodes:
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "map_config":
            words = (n.value for e in call.args for n in ast.walk(e) if isinstance(n, ast.Constant))
            folders = [os.path.realpath((script.parent / str(word)).parent) for word in words]
            suites += [Suite(*folders)] if len(folders) == 2 else []
    return tuple(suites)


def _usual_suites(build: str, home: str, sources: Iterable[str]) -> tuple[Suite, ...]:
    """Where a build without `llvm-lit` has them."""
    binaries = {each: f"{build}/tools/{os.path.basename(each)}" for each in sources} | {home: build}
    suites = (Suite(f"{source}/test", f"{binary}/test") for source, binary in binaries.items())
    return tuple(each for each in suites if os.path.isfile(f"{each.site}/lit.site.cfg.py"))

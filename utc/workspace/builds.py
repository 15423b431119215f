"""Find the build of a checkout. Files are read here, and nothing is executed."""

import ast
import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from checkgen.problems import Problem
from checkgen.testfile.runs import COMPILERS
from utc.system.files import is_within, upwards
from utc.workspace.suites import Suite, suites_below

_CACHE = "CMakeCache.txt"
_SOURCE_ENTRY = re.compile(
    r"^(CMAKE_HOME_DIRECTORY|LLVM_SOURCE_DIR|LLVM_EXTERNAL_\w+_SOURCE_DIR):\w+=(.+)", re.M
)
_INSIDE, _BESIDE = ("*", "*/*", "out/*/*", "llvm/*build*/*"), ("*", "*[Bb]uild*/*")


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

    def serves(self, folder: str) -> bool:
        """LLVM's tools serve any test; another project's build only those of its suites."""
        return bool(self.llvm_source or self.suite_of(folder))

    def suite_of(self, path: str) -> Suite | None:
        """The innermost suite that a source file or folder belongs to."""
        holding = (suite for suite in self.suites if is_within(path, suite.source))
        return max(holding, key=lambda suite: len(suite.source), default=None)

    def source_of(self, path: str) -> str | None:
        """What lit takes a path under the build folder for."""
        holding = (suite for suite in self.suites if is_within(path, suite.site))
        suite = max(holding, key=lambda suite: len(suite.site), default=None)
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
    if not llvm:
        suites = tuple(dict.fromkeys((*suites, *suites_below(folder, home))))
    return Build(folder, tuple(entries.values()), llvm, suites) if llvm or suites else None


def build_around(path: str) -> Build | None:
    """The build that a file or folder lies in."""
    return next(filter(None, map(read_build, upwards(path))), None)


def require_build(folder: str) -> Build:
    if build := os.path.isdir(folder) and build_around(folder):
        return build
    if build := _without_cmake(folder, checkout_of(os.curdir) or os.curdir):
        return build
    advice = "For a folder that only holds LLVM's tools, use --llvm-bin DIR."
    raise Problem(
        f"{folder} is no build folder: it has no {_CACHE} of LLVM's, and no lit.site.cfg.py",
        detail=advice,
    )


def checkout_of(path: str) -> str | None:
    """The top of the git checkout, or of the unpacked llvm-project, that a path lies in."""
    return next(filter(_is_checkout, upwards(path)), None)


def _is_checkout(folder: str) -> bool:
    return any(os.path.exists(f"{folder}/{mark}") for mark in (".git", "llvm/test/lit.cfg.py"))


def only_build(builds: list[Build]) -> Build | None:
    """Raises `SeveralBuilds` if more than one would do."""
    if len(builds) > 1:
        listed = (f"  --build {build.folder}" for build in builds)
        advice = 'Or put its bin folder on PATH, or `build = "DIR"` in utc.toml.'
        detail = "\n".join(["Choose one with:", *listed, advice])
        raise SeveralBuilds(f"this checkout has {len(builds)} builds", detail=detail)
    return builds[0] if builds else None


def builds_of(checkout: str | None) -> list[Build]:
    """The builds of a checkout. Outside any, those of the working folder."""
    here = build_around(os.curdir)
    if not checkout and here:
        return [here]
    if not (checkout := checkout or checkout_of(os.curdir)):
        return []

    def ours(builds: Iterable[Build | None]) -> list[Build]:
        found = dict.fromkeys(filter(None, builds))
        return [build for build in found if checkout in map(checkout_of, build.sources)]

    search = filter(None, os.environ.get("PATH", "").split(os.pathsep))
    on_path = ours(read_build(os.path.join(folder, os.pardir)) for folder in search)
    if in_use := ours([*on_path[:1], here]):
        return in_use
    nearby = ours(map(read_build, _nearby_folders(checkout)))
    # A build may hold others, such as NATIVE for its own TableGen.
    outer = [
        build
        for build in nearby
        if not any(other != build and is_within(build.folder, other.folder) for other in nearby)
    ]
    if outer or os.path.exists(f"{checkout}/llvm"):
        return list(filter(_has_compiler, outer)) or outer
    inside = glob.glob(f"{glob.escape(checkout)}/*/")
    return ours(_without_cmake(folder, checkout) for folder in sorted(inside))


def _without_cmake(folder: str, project: str) -> Build | None:
    folder = os.path.realpath(folder)
    suites = suites_below(folder, project)
    return Build(folder, tuple(own.source for own in suites), "", suites) if suites else None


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
            parts = (node for argument in call.args for node in ast.walk(argument))
            words = (node.value for node in parts if isinstance(node, ast.Constant))
            folders = [os.path.realpath((script.parent / str(word)).parent) for word in words]
            suites += [Suite(*folders)] if len(folders) == 2 else []
    return tuple(suites)


def _usual_suites(build: str, home: str, sources: Iterable[str]) -> tuple[Suite, ...]:
    """Where a build without `llvm-lit` has them."""
    binaries = {source: f"{build}/tools/{os.path.basename(source)}" for source in sources}
    binaries[home] = build
    suites = (Suite(f"{source}/test", f"{binary}/test") for source, binary in binaries.items())
    return tuple(suite for suite in suites if os.path.isfile(f"{suite.site}/lit.site.cfg.py"))

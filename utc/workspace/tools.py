"""Find LLVM's tools and FileCheck, and ask them what they are."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, partial
from typing import NamedTuple

from checkgen.problems import Problem
from checkgen.testfile.runs import COMPILERS
from utc.system import process
from utc.workspace.builds import read_build
from utc.workspace.filecheck import is_python_filecheck

_QUESTION_TIMEOUT = 10.0
PINNED = rf"(?:{'|'.join(COMPILERS)})-\d+"
"""A compiler of one release, such as `clang-23`. It is also the lit feature for having it."""


class ToolVersion(NamedTuple):
    """What `--version` says. A tool that does not say has an empty number."""

    path: str
    number: str
    default_triple: str
    assertions: bool
    targets: tuple[str, ...]

    @property
    def major(self) -> int:
        return int(self.number.partition(".")[0] or 0)


def ask_version(path: str, timeout: float = _QUESTION_TIMEOUT) -> ToolVersion:
    text = _answer([path, "--version"], timeout)
    number = re.search(r"(?:LLVM|clang) version (\d[\w.]*)", text)
    triple = re.search(r"(?:Default target|Target): (\S+)", text)
    return ToolVersion(
        path,
        number[1] if number else "",
        triple[1] if triple else "",
        "with assertions" in text or "+assertions" in text,
        _targets_in(text),
    )


def _answer(argv: list[str], timeout: float) -> str:
    try:
        return process.run(argv, timeout=timeout).stdout.decode(errors="replace")
    except (OSError, process.LimitExceeded):
        return ""


def _targets_in(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"^ +(\S+) +- ", text.partition("Registered Targets")[2], re.M))


def is_pinned(name: str) -> bool:
    return bool(re.fullmatch(PINNED, name))


class Toolchain:
    """Resolves the programs that RUN lines name.

    The order is: `binaries` (from `--llc-binary` and its kin), the folder `llvm_bin`,
    `search_path`. A compiler of one release is also sought in and above the folder `project`.
    """

    def __init__(
        self,
        llvm_bin: str = "",
        project: str = "",
        search_path: str | None = None,
        timeout: float = _QUESTION_TIMEOUT,
        binaries: Iterable[tuple[str, str]] = (),
    ) -> None:
        self.folder = llvm_bin and os.path.abspath(llvm_bin)
        self._project = os.path.abspath(project)
        self._binaries = dict(binaries)
        self._search = (search_path or os.environ.get("PATH", os.defpath)).split(os.pathsep)
        self._timeout = min(timeout, _QUESTION_TIMEOUT)
        self.find = cache(self._look_up)
        self.version_at = cache(partial(ask_version, timeout=self._timeout))
        self.targets = cache(self._ask_targets)

    def overrides(self, name: str) -> bool:
        """Whether the user named the program to run for this tool."""
        return name in self._binaries

    def require(self, name: str) -> str:
        if path := self.find(name):
            return path
        if name in self._binaries:
            raise Problem(f"cannot run {name}: {self._binaries[name]} is not an executable file")
        where = f"in {self.folder}" if self.folder and name in COMPILERS else "on PATH"
        advice = "Build or install it, or name its folder with --llvm-bin DIR or UTC_LLVM_BIN."
        if self.folder and (build := read_build(os.path.dirname(self.folder))):
            advice = f"Build it: cmake --build {shlex.quote(build.folder)} --target {name}"
        raise Problem(f"cannot find {name} {where}", detail=advice)

    def lacking_pinned(self, names: Iterable[str]) -> str:
        """The first of these that names a release's compiler which is not installed."""
        return next((name for name in names if is_pinned(name) and not self.find(name)), "")

    def version(self, name: str) -> ToolVersion:
        return self.version_at(self.require(name))

    @cached_property
    def clang_include(self) -> str:
        """The folder of clang's own headers, which `%clang_cc1` names."""
        argv = [self.require("clang"), "-print-file-name=include"]
        return os.fsdecode(process.ask(argv, timeout=self._timeout).stdout).strip()

    def _ask_targets(self, path: str) -> tuple[str, ...]:
        """The architectures that a compiler has back ends for; none if it does not tell."""
        if os.path.basename(path).startswith("clang"):
            return _targets_in(_answer([path, "-print-targets"], self._timeout))
        if own := self.version_at(path).targets:
            return own
        # opt does not list them, but it was built with the same ones as its neighbours.
        names = (name for name in ("llc", "llvm-mc", "clang") if os.path.basename(path) == "opt")
        beside = (_which(name, [os.path.dirname(path)]) for name in names)
        return next(map(self.targets, filter(None, beside)), ())

    def _look_up(self, name: str) -> str | None:
        if name in self._binaries:
            return _which(os.path.expanduser(self._binaries[name]), self._search)
        if name in COMPILERS:
            # Falling back to PATH would silently mix in another LLVM.
            return _which(name, [self.folder] if self.folder else self._search)
        if is_pinned(name):
            installed = _likely_folders(int(name.rpartition("-")[2]), self._project)
            return _which(name, [self.folder, *self._search, *installed])
        if name == "FileCheck" and (choice := os.environ.get("UTC_FILECHECK")):
            return _filecheck_named(choice)
        llc = self.find("llc")
        beside = [os.path.dirname(path) for path in (llc, os.path.realpath(llc))] if llc else []
        folders = [self.folder, *beside, *self._search]
        if name not in ("FileCheck", "split-file"):
            return _which(name, [self.folder, *self._search, *beside])
        found = _which(name, folders)
        if found and not (_is_wheel_launcher(found) or is_python_filecheck(found)):
            return found
        scripts = os.path.dirname(sys.executable)
        return _wheel_binary(name) or found or _which(name.lower(), [*self._search, scripts])


def find_llvm(major: int, project: str) -> str | None:
    """The folder with the tools of an installed LLVM `major`, for tests kept under `project`."""
    for folder in _likely_folders(major, os.path.abspath(project)):
        llc = _which("llc", [folder])
        if llc and ask_version(llc).major == major:
            return folder
    return None


def require_llvm(major: int, project: str) -> str:
    if folder := find_llvm(major, project):
        return folder
    raise Problem(
        f"cannot find LLVM {major}",
        detail="Set UTC_LLVM_BIN to the folder with its llc, or install it with one of:\n"
        f"  micromamba create -p .llvm{major} -c conda-forge llvm-tools={major} clang={major}\n"
        f"  apt-get install llvm-{major} llvm-{major}-tools clang-{major}",
    )


def _likely_folders(major: int, project: str) -> Iterator[str]:
    while project != os.path.dirname(project):
        yield os.path.join(project, f".llvm{major}", "bin")
        project = os.path.dirname(project)
    search = os.environ.get("PATH", os.defpath).split(os.pathsep)
    for name in (f"llc-{major}", "llc"):
        if llc := _which(name, search):
            yield os.path.dirname(os.path.realpath(llc))
    yield f"/usr/lib/llvm-{major}/bin"
    yield f"/usr/lib64/llvm{major}/bin"
    for homebrew in ("/opt/homebrew", "/usr/local"):
        yield f"{homebrew}/opt/llvm@{major}/bin"
        yield f"{homebrew}/opt/llvm/bin"


def _which(name: str, folders: list[str]) -> str | None:
    found = shutil.which(name, path=os.pathsep.join(filter(None, folders)))
    return found and os.path.abspath(found)


def _is_wheel_launcher(path: str) -> bool:
    """The wheel's launcher starts Python first, which costs thirty times the check itself."""
    with open(path, "rb") as file:
        start = file.read(1024)
    return start.startswith(b"#!") and b"llvm_testing_tools" in start


def _wheel_binary(name: str) -> str | None:
    return _which(name, [os.path.join(root, "llvm_testing_tools", "binaries") for root in sys.path])


def _filecheck_named(choice: str) -> str | None:
    search = os.environ.get("PATH", os.defpath).split(os.pathsep)
    if choice == "python":
        return _which("filecheck", [os.path.dirname(sys.executable), *search])
    return _which(os.path.expanduser(choice), search)


def choose_filecheck(tools: Toolchain, choice: str = "") -> str:
    """The FileCheck for RUN lines. `choice`, else `UTC_FILECHECK`, may be `python` or a program."""
    choice = choice or os.environ.get("UTC_FILECHECK", "")
    if found := _filecheck_named(choice) if choice else tools.find("FileCheck"):
        return found
    wanted = {"": "FileCheck", "python": "the Python filecheck"}.get(choice, choice)
    raise Problem(
        f"cannot find {wanted}",
        detail="LLVM's FileCheck: `pip install llvm-testing-tools` (Linux x86-64), or Debian's "
        "llvm-22-tools.\nThe Python one: `pip install filecheck`.",
    )

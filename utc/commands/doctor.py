"""Find out which tools and lit features utc would use."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

from checkgen.behaviour.cpu.cpus import CPUS
from checkgen.problems import Problem
from checkgen.testfile.runs import COMPILERS
from utc import __version__
from utc.runner.litconfig import installed_lit
from utc.runner.project import Workspace
from utc.workspace import ptxas
from utc.workspace.config import Config, Setup, config_for
from utc.workspace.features import llvm_features
from utc.workspace.filecheck import is_python_filecheck
from utc.workspace.origin import named_tools
from utc.workspace.tools import Toolchain, ask_version, choose_filecheck


class Discovery(NamedTuple):
    name: str
    path: str = ""
    """Empty when nothing was found."""
    version: str = ""
    note: str = ""
    features: tuple[str, ...] = ()


def examine(path: str, llvm_bin: str, build: str) -> tuple[list[Discovery], list[str]]:
    """What was found for a test or folder, and the settings that cannot be followed."""
    if not os.path.exists(path):
        raise Problem("no such file or folder", path=path)
    folder = path if os.path.isdir(path) else os.path.dirname(path)
    config = config_for(folder)
    everything, problems = [*_own_parts(config)], []
    # One broken setting must not hide what the other searches find.
    for search in (
        _llvm_tools(folder, Workspace(Setup(llvm_bin, build=build))),
        _ptxas(),
        _emulators(),
        _nested_settings(folder or ".", llvm_bin),
    ):
        try:
            for found in search:
                everything.append(found)
        except Problem as problem:
            problems.append(str(problem))
    return everything, problems


def _own_parts(config: Config) -> Iterator[Discovery]:
    yield Discovery("utc", str(Path(__file__).parents[1]), __version__)
    yield Discovery("python", sys.executable, sys.version.split()[0])
    yield Discovery("lit", *installed_lit())
    if config.path:
        yield Discovery("settings", config.path)


def _llvm_tools(folder: str, workspace: Workspace) -> Iterator[Discovery]:
    origin = workspace.origin(os.path.abspath(folder))
    if origin.build:
        yield Discovery("build", origin.build.folder)
    if origin.suite:
        yield Discovery("lit-config", origin.suite)
    tools = Toolchain(origin.llvm_bin, origin.config.folder)
    first = next(filter(tools.find, COMPILERS), None)
    for name in COMPILERS:
        if path := tools.find(name):
            features = tuple(sorted(llvm_features(tools))) if name == first else ()
            yield Discovery(name, path, tools.version(name).number, features=features)
        else:
            yield Discovery(name, note="name its folder with --llvm-bin or UTC_LLVM_BIN")
    filecheck = choose_filecheck(tools)
    note = (
        "the Python package, which cannot judge every check"
        if is_python_filecheck(filecheck)
        else ""
    )
    yield Discovery("FileCheck", filecheck, ask_version(filecheck).number, note)
    absent = {"split-file": "only tests that call it need it", "not": "lit suites get utc's own"}
    for name, consequence in absent.items():
        path = tools.find(name)
        yield Discovery(name, path or "", note="" if path else consequence)
    if tools.folder and not any(map(tools.find, COMPILERS)):
        tools.require("llc")


def _ptxas() -> Iterator[Discovery]:
    if not (path := ptxas.find_ptxas()):
        advice = f"its steps are skipped; install the `ptxas` extra or set {ptxas.VARIABLE}"
        yield Discovery("ptxas", note=advice)
        return
    features = tuple(sorted(ptxas.ptxas_features(path), key=_natural_order))
    yield Discovery("ptxas", path, ptxas.ptxas_release(path), features=features)


def _emulators() -> Iterator[Discovery]:
    cpus = ", ".join(cpu.name for cpu in CPUS)
    package = distribution("unicorn")
    place = str(package.locate_file("unicorn"))
    yield Discovery("unicorn", place, package.version, f"runs the code of {cpus}")
    for cpu in CPUS:
        path = shutil.which(cpu.qemu.program) or ""
        note = f"adds {cpu.qemu.adds}" if path else f"qemu-user would add {cpu.qemu.adds}"
        yield Discovery(cpu.qemu.program, path, note=note)


def _nested_settings(folder: str, llvm_bin: str) -> Iterator[Discovery]:
    """A project's tests often pin an LLVM other than the one on PATH."""
    for name in sorted(os.listdir(folder)):
        nested = os.path.normpath(os.path.join(folder, name))
        if os.path.isfile(os.path.join(nested, "utc.toml")):
            tools = Toolchain(named_tools(llvm_bin, config_for(nested)))
            if tools.folder and tools.find("llc"):
                note = f"its own utc.toml applies: see `utc doctor {nested}`"
                yield Discovery(f"{name}/", tools.folder, tools.version("llc").number, note)


def _natural_order(feature: str) -> list[str]:
    return [part.zfill(4) for part in re.split(r"(\d+)", feature)]

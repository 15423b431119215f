"""`utc doctor`: show which tools and ptxas features were found, and where."""

import argparse
import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from checkgen.problems import Problem
from utc import __version__
from utc.litsuite import choose_filecheck
from utc.toolchain import ptxas
from utc.toolchain.config import Config, ConfigFinder
from utc.toolchain.features import llvm_features
from utc.toolchain.tools import COMPILERS, Toolchain, ask_version

_EXAMPLES = """examples:
  utc doctor                         what commands run in this folder would use
  utc doctor suites/                 what the tests in suites/ would use
  utc doctor --llvm-bin build/bin    what a build of LLVM offers

A tool that is merely absent is not an error. A setting that cannot be followed is (exit 2)."""


class Finding(NamedTuple):
    name: str
    path: str = ""
    """Empty when nothing was found."""
    version: str = ""
    note: str = ""
    features: tuple[str, ...] = ()


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "Show which tools and lit features were found, and where."
    parser.epilog = _EXAMPLES
    parser.add_argument("path", nargs="?", default=".", help="a test or folder; default: here")
    parser.add_argument("--llvm-bin", metavar="DIR", default="", help="the folder with llc")
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(arguments: argparse.Namespace) -> int:
    if not os.path.exists(arguments.path):
        raise Problem("no such file or folder", path=arguments.path)
    folder = arguments.path if os.path.isdir(arguments.path) else os.path.dirname(arguments.path)
    config = ConfigFinder().for_folder(folder)
    findings = [*_own_parts(config)]
    problems = []
    # One broken setting must not hide what the other searches find.
    searches: list[Callable[[], Iterator[Finding]]] = [
        partial(_llvm_tools, arguments.llvm_bin, config),
        _ptxas,
        partial(_nested_settings, folder or ".", arguments.llvm_bin),
    ]
    for search in searches:
        try:
            for finding in search():
                findings.append(finding)
        except Problem as problem:
            problems.append(str(problem))
    if arguments.format == "json":
        tools = [finding._asdict() for finding in findings]
        print(json.dumps({"tools": tools, "errors": problems}, indent=2))
    else:
        print("\n".join(map(_render, findings)))
    for text in problems:
        print(text, file=sys.stderr)
    return 2 if problems else 0


def _own_parts(config: Config) -> Iterator[Finding]:
    import lit

    yield Finding("utc", os.path.dirname(os.path.dirname(__file__)), __version__)
    yield Finding("python", sys.executable, sys.version.split()[0])
    yield Finding("lit", os.path.dirname(lit.__file__), lit.__version__)
    if config.path:
        yield Finding("settings", config.path)


def _llvm_tools(llvm_bin: str, config: Config) -> Iterator[Finding]:
    tools = Toolchain(llvm_bin=llvm_bin, config=config)
    for name in COMPILERS:
        if path := tools.find(name):
            features = tuple(sorted(llvm_features(tools))) if name == "llc" else ()
            yield Finding(name, path, tools.version(name).number, features=features)
        else:
            yield Finding(name, note="name its folder with --llvm-bin or UTC_LLVM_BIN")
    filecheck = choose_filecheck(tools)
    note = "the Python package" if os.path.basename(filecheck) == "filecheck" else ""
    yield Finding("FileCheck", filecheck, ask_version(filecheck).number, note)
    absent = {"split-file": "only tests that call it need it", "not": "lit suites get utc's own"}
    for name, consequence in absent.items():
        path = tools.find(name)
        yield Finding(name, path or "", note="" if path else consequence)
    if tools.folder and not any(map(tools.find, COMPILERS)):
        tools.require("llc")


def _ptxas() -> Iterator[Finding]:
    if not (path := ptxas.find_ptxas()):
        advice = f"its steps are skipped; install the `ptxas` extra or set {ptxas.VARIABLE}"
        yield Finding("ptxas", note=advice)
        return
    features = tuple(sorted(ptxas.ptxas_features(path), key=_natural_order))
    yield Finding("ptxas", path, ptxas.ptxas_release(path), features=features)


def _nested_settings(folder: str, llvm_bin: str) -> Iterator[Finding]:
    """A project's tests often pin an LLVM other than the one on PATH."""
    for name in sorted(os.listdir(folder)):
        nested = os.path.normpath(os.path.join(folder, name))
        if os.path.isfile(os.path.join(nested, "utc.toml")):
            tools = Toolchain(llvm_bin=llvm_bin, config=ConfigFinder().for_folder(nested))
            if tools.folder and tools.find("llc"):
                note = f"its own utc.toml applies: see `utc doctor {nested}`"
                yield Finding(f"{name}/", tools.folder, tools.version("llc").number, note)


def _natural_order(feature: str) -> list[str]:
    return [part.zfill(4) for part in re.split(r"(\d+)", feature)]


def _render(finding: Finding) -> str:
    note = f"  ({finding.note})" if finding.note else ""
    lines = [f"{finding.name:<11} {finding.version:<10} {finding.path or 'not found'}{note}"]
    lines += textwrap.wrap(
        " ".join(finding.features),
        min(shutil.get_terminal_size().columns, 120),
        initial_indent="  features: ",
        subsequent_indent=" " * 12,
        break_on_hyphens=False,
    )
    return "\n".join(lines)

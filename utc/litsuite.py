"""Set up a lit suite of FileCheck tests: any project's `lit.cfg.py` can call `configure`."""

import atexit
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any

from checkgen.problems import Problem
from checkgen.testfile.runs import COMPILERS
from utc.runner import hook
from utc.runner.litconfig import internal_shell
from utc.workspace import ptxas
from utc.workspace.config import config_for
from utc.workspace.features import PARSE_PROBES, llvm_features
from utc.workspace.origin import named_tools
from utc.workspace.tools import Toolchain, choose_filecheck

SUFFIXES = (".ll", ".mir", ".s", ".c", ".cpp", ".cl", ".cu", ".hip", ".test")

_PROGRAMS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "programs")
_OUTSIDE_QUOTES = r"""(?=(?:[^"']|"[^"]*"|'[^']*')*$)"""


def configure(
    config: Any,
    lit_config: Any,
    config_file: str,
    *,
    llvm_bin: str = "",
    require: Sequence[str] = (),
    parse_probes: Mapping[str, str] | None = None,
    pinned: Sequence[str] = (),
) -> None:
    """Give a suite its tools, features, substitutions and `--update-tests` hook.

    What `config` already has is kept. `llvm_bin` is the folder with LLVM's tools, if the project
    knows it. `require` names tools without which lit should stop at once. `parse_probes` maps
    further features to IR that `opt` must accept for them to hold. `pinned` names compilers of
    other releases, such as `clang-23`: each that is installed is put on PATH, and is a feature.
    """
    folder = os.path.dirname(os.path.abspath(config_file))
    params = lit_config.params
    try:
        tools = _toolchain(config, lit_config, folder, params.get("llvm_bin") or llvm_bin)
        for name in require:
            tools.require(name)
        _put_tools_on_path(config.environment, tools, params.get("filecheck", ""))
        features = llvm_features(tools, {**PARSE_PROBES, **(parse_probes or {})})
        features |= _set_up_pinned(config.environment, tools, pinned)
        features |= _set_up_ptxas(config, params.get("ptxas"))
        _set_defaults(config, folder, params.get("output", ""))
    except Problem as problem:
        lit_config.fatal(str(problem).removeprefix("utc: error: "))
    config.available_features.update(features)
    config.substitutions += [*_program_substitutions(tools), *_path_quoting(config)]
    hook.install(config, lit_config, folder, tools.folder)


def _toolchain(config: Any, lit_config: Any, folder: str, llvm_bin: str) -> Toolchain:
    settings = config_for(folder)
    tools = Toolchain(named_tools(llvm_bin, settings), settings.folder, config.environment["PATH"])
    compiler = next(filter(tools.find, COMPILERS), None)
    if tools.folder and not compiler:
        tools.require("llc")
    if compiler and settings.llvm_version not in (0, tools.version(compiler).major):
        found = tools.version(compiler)
        lit_config.warning(
            f"{settings.path} asks for LLVM {settings.llvm_version}, "
            f"but {found.path} is version {found.number or 'unknown'}"
        )
    return tools


def _put_tools_on_path(environment: dict[str, str], tools: Toolchain, choice: str) -> None:
    """RUN lines keep their plain program names, so `utc update` reads them as lit runs them."""
    first = [tools.folder] if tools.folder else []
    rest = [environment["PATH"], os.path.join(_PROGRAMS, "fallback")]

    def on_path(name: str) -> str | None:
        return shutil.which(name, path=os.pathsep.join(first + rest))

    for name in ("FileCheck", "split-file"):
        found = tools.find(name)
        if found and os.path.basename(found) == name and found != on_path(name):
            folder = os.path.dirname(found)
            # A folder that also has compilers must not take the place of the chosen ones.
            has_compilers = any(shutil.which(each, path=folder) for each in COMPILERS)
            (rest if has_compilers else first).append(folder)
    filecheck = choose_filecheck(tools, choice)
    if filecheck != on_path("FileCheck"):
        first.insert(0, os.path.join(_PROGRAMS, "chosen"))
        # The first is for that script; the second passes the choice on to `utc update`.
        environment["UTC_FILECHECK_PROGRAM"] = environment["UTC_FILECHECK"] = filecheck
    environment["PATH"] = os.pathsep.join(first + rest)
    environment["UTC_PYTHON"] = sys.executable
    # lit drops this variable, and it may be how the programs above find this package.
    if search := os.environ.get("PYTHONPATH"):
        absolute = map(os.path.abspath, search.split(os.pathsep))
        environment.setdefault("PYTHONPATH", os.pathsep.join(absolute))


def _set_up_pinned(environment: dict[str, str], tools: Toolchain, names: Sequence[str]) -> set[str]:
    found = {name: path for name in names if (path := tools.find(name))}
    # Last, so that their neighbours hide nothing.
    folders = map(os.path.dirname, found.values())
    environment["PATH"] = os.pathsep.join([environment["PATH"], *folders])
    return set(found)


def _set_up_ptxas(config: Any, choice: str | None) -> frozenset[str]:
    environment = {**os.environ, **config.environment}
    if choice is not None:
        environment[ptxas.VARIABLE] = "" if choice == "none" else choice
    path = ptxas.find_ptxas(environment)
    config.environment[ptxas.VARIABLE] = path or ""
    # Defined even without ptxas: an ungated step then says so, where lit would expand its `%p`.
    verify = [sys.executable, "-P", "-m", "utc.programs.ptxas_verify"]
    config.substitutions += [
        (r"%ptxas-verify\b", _command(*verify)),
        (r"%ptxas(?![\w-])", _command(path or "ptxas")),
    ]
    return ptxas.ptxas_features(path) if path else frozenset()


def _set_defaults(config: Any, folder: str, output: str) -> None:
    if config.name == "<unnamed>":
        config.name = os.path.basename(folder)
    config.test_format = config.test_format or internal_shell()
    config.suffixes = config.suffixes or set(SUFFIXES)
    config.excludes = {*config.excludes, "Inputs"}
    config.test_source_root = config.test_source_root or folder
    if output:
        config.test_exec_root = os.path.abspath(output)
    elif not config.test_exec_root:
        # lit would write `Output` folders and its timings among the sources.
        config.test_exec_root = tempfile.mkdtemp(prefix="utc-lit-")
        atexit.register(shutil.rmtree, config.test_exec_root, ignore_errors=True)


def _program_substitutions(tools: Toolchain) -> list[tuple[str, str]]:
    commands = {"python": [sys.executable]}
    if tools.find("clang"):
        headers = ["-internal-isystem", tools.clang_include, "-nostdsysteminc"]
        commands["clang_cc1"] = ["clang", "-cc1", *headers]
        commands["clangxx"] = ["clang", "--driver-mode=g++"]
        commands["clang"] = ["clang"]
    return [(rf"%{name}\b", _command(*words)) for name, words in commands.items()]


def _path_quoting(config: Any) -> list[tuple[str, str]]:
    """lit pastes `%s` and its kin into commands bare, so a space in a path would split it."""
    roots = (("sSp", config.test_source_root), ("tT", config.test_exec_root))
    return [
        (rf"%{letter}(?![A-Za-z_]){_OUTSIDE_QUOTES}", f'"%{letter}"')
        for letters, root in roots
        if shlex.quote(str(root)) != str(root)
        for letter in letters
    ]


def _command(*words: str) -> str:
    return shlex.join(words).replace("%", "%%")

"""The surroundings of a test: its configuration, tools, substitutions and lit features."""

import os
import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple

from checkgen.problems import Message, Problem, Skip
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CLANG_INCLUDE, COMPILERS, Stage
from utc.runner.litconfig import LoadedSuite, load_suite
from utc.runner.script import Script, holds, read_script
from utc.runner.shell import Shell, default_environment
from utc.system import process
from utc.system.workers import Pool
from utc.toolchain.features import llvm_features, unbuilt_target
from utc.toolchain.origin import Origin, OriginFinder
from utc.toolchain.ptxas import find_ptxas, ptxas_features
from utc.toolchain.tools import PINNED, Toolchain

_OF_THE_TOOLS = re.compile(r"asserts|\S+-registered-target")
_KNOWN_WITHOUT_LIT = re.compile(rf"{_OF_THE_TOOLS.pattern}|system-\w+|ptxas\S*|{PINNED}")
_CLANG_HEADERS = re.compile(r"(?<=-internal-isystem ).*?(?= -nostdsysteminc)")


class Setup(NamedTuple):
    """What the user said of tools and substitutions. It beats any configuration."""

    llvm_bin: str = ""
    binaries: tuple[tuple[str, str], ...] = ()
    lit_config: str = ""
    subst: tuple[tuple[str, str], ...] = ()
    timeout: float = 0
    build: str = ""


class Project(NamedTuple):
    tools: Toolchain
    timeout: float
    environment: dict[str, str]
    substitutions: tuple[tuple[str, str], ...]
    declared_features: frozenset[str]
    from_lit: bool = False
    """Whether a lit configuration has declared every feature that there is."""
    recursion_limit: int | None = None
    is_supported: bool | None = None
    """Whether lit runs the folder's tests with these tools; None if no configuration tells."""

    def shell(self, test_path: str, pool: Pool, scratch: str | None = None) -> Shell:
        return Shell(test_path, self.tools, pool, self.timeout, self.environment, scratch)

    def read_script(self, test: TestFile) -> Script:
        return read_script(test, self.substitutions, self.features, self.recursion_limit)

    def features(self, conditions: str) -> frozenset[str]:
        """The lit features that hold, probing only for those that `conditions` may mention."""
        if self.from_lit or not conditions:
            return self.declared_features
        features = {*self.declared_features, "shell"}
        if re.search("asserts|target|system", conditions):
            features |= llvm_features(self.tools, probes={})
        if "ptxas" in conditions:
            features.update(ptxas_features(path) if (path := find_ptxas()) else ())
        features.update(filter(self.tools.find, re.findall(PINNED, conditions)))
        return frozenset(features)

    def evaluate(self, condition: str) -> bool | None:
        """Whether a condition on lit's features holds here, if that can be told."""
        names = set(re.findall(r"[^\s!&|()]+", condition)) - self.declared_features
        knowable = self.from_lit or all(map(_KNOWN_WITHOUT_LIT.fullmatch, names))
        if not knowable:
            return None
        features = self.features(condition)
        if self.is_supported is None and "-registered-target" in condition:
            # The tools were asked, and an opt on its own does not tell.
            knowable = any(each.endswith("-registered-target") for each in features)
        return holds(condition, features) if knowable else None

    def runnable_script(self, test: TestFile) -> Script:
        """Raises `Skip` if lit rules out the test's folder, or a target of it is not built."""
        if self.is_supported is False:
            raise Skip("its folder is unsupported by this build's lit configuration")
        script = self.read_script(test)
        # clang's front end knows every target; opt goes on without one, but gives other output.
        on_targets = [each for each in script.requires if "-registered-target" in each]
        if self.from_lit or not test.language.is_c:
            gates = script._replace(requires=on_targets, unsupported=[])
            if reason := self.unmet_requirement(gates):
                raise Skip(f"its target is not built ({reason})")
        if name := unbuilt_target(test, script.steps, self.tools, self.is_supported is None):
            raise Skip(f"its target is not built ({name})")
        return script

    def unmet_requirement(self, script: Script) -> str:
        """Why lit would not run a test here, if that can be told."""
        wanted = [(each, True) for each in script.requires]
        wanted += ((each, False) for each in script.unsupported)
        for condition, value in wanted:
            if self.evaluate(condition) is (not value):
                return f"{'REQUIRES' if value else 'UNSUPPORTED'}: {condition}"
        return ""


class Projects:
    """Finds the project of each test, sharing what tests have in common."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.origin = OriginFinder(setup.llvm_bin, setup.build, setup.lit_config).for_folder
        self._by_folder: dict[str, Project | Problem] = {}
        self._toolchain = cache(partial(Toolchain, dict(setup.binaries)))
        self._project = cache(self._make_project)
        self.warnings: dict[str, Message] = {}
        """For each suite that was found, but that the run has to do without."""

    def prepare(self, paths: Iterable[str]) -> None:
        """Load what these tests need now, so that worker processes inherit it."""
        for path in paths:
            with suppress(Problem):
                self.for_test(path)

    def for_test(self, path: str) -> Project:
        folder = os.path.dirname(os.path.abspath(path))
        if folder not in self._by_folder:
            try:
                origin = self.origin(folder)
                suite = self._suite(origin)
                self._by_folder[folder] = self._project(origin, suite and suite.config_for(folder))
            except Problem as problem:
                self._by_folder[folder] = problem
        found = self._by_folder[folder]
        if isinstance(found, Problem):
            raise found
        return found

    def excludes(self, path: str, top: str) -> bool:
        """Whether lit takes a file below `top` for no test, as those in an `Inputs` folder."""
        with suppress(Problem):
            suite = self._suite(self.origin(os.path.dirname(os.path.abspath(path))))
            return bool(suite and suite.excludes(path, top))
        return False

    def _suite(self, origin: Origin) -> LoadedSuite | None:
        try:
            return load_suite(origin.suite) if origin.suite else None
        except Problem as problem:
            if origin.is_suite_named:
                raise
            # After `ninja llc`, the configuration misses FileCheck; most tests can do without it.
            _, cause, _, said = problem.message
            advice = "Going on without its substitutions, features and environment."
            self.warnings[origin.suite] = Message("warning", cause, 1, f"{said}\n{advice}")
            return None

    def _make_project(self, origin: Origin, lit: Any) -> Project:
        setup, config = self._setup, origin.config
        environment = default_environment() | (lit.environment if lit else {})
        search_path = environment.get("PATH", os.defpath)
        if origin.build and not origin.build.llvm_source and not lit:
            search_path = origin.build.bin + os.pathsep + search_path
        timeout = setup.timeout or config.timeout or process.DEFAULT_TIMEOUT
        tools = self._toolchain(origin.llvm_bin, config, search_path, timeout)
        substitutions = literal_substitutions(setup.subst + config.subst)
        features = frozenset(config.features)
        if not lit:
            return Project(tools, timeout, environment, substitutions, features)

        substitutions += tuple(
            (pattern, _with_chosen_tools(str(value), tools, origin))
            for pattern, value in lit.substitutions
        )
        declared = set(lit.available_features)
        if origin.has_other_tools:
            declared = {each for each in declared if not _OF_THE_TOOLS.fullmatch(each)}
            declared.update(filter(_OF_THE_TOOLS.fullmatch, llvm_features(tools, probes={})))
        return Project(
            tools,
            timeout,
            environment,
            substitutions,
            features | declared,
            from_lit=True,
            recursion_limit=lit.recursiveExpansionLimit,
            is_supported=None if origin.has_other_tools else not lit.unsupported,
        )


def _with_chosen_tools(value: str, tools: Toolchain, origin: Origin) -> str:
    """A substitution's value, in which the chosen folder's tools replace those named by path."""
    built = origin.built_tools
    is_named = origin.has_other_tools or not built

    def chosen(found: re.Match[str]) -> str:
        path, name = found["path"], Stage((found["path"],)).program
        is_main_tool = name in (*COMPILERS, "FileCheck") and not os.path.isdir(path)
        if os.path.dirname(path) != built and not (is_named and is_main_tool):
            return found[0]
        ours = os.path.join(tools.folder, name)
        if name == "FileCheck" and os.path.isfile(ours):
            ours = tools.find(name) or ours
        return shlex.quote(ours if name in COMPILERS or os.path.isfile(ours) else path)

    if origin.has_other_tools or tools.overrides("clang"):
        value = _CLANG_HEADERS.sub(CLANG_INCLUDE, value)
    # The build's own path may have spaces, which lit does not quote.
    program = rf"""(?<!\S)(["']?)(?P<path>(?:{re.escape(built)})?/[^\s"']+)\1(?!\S)"""
    return re.sub(program, chosen, value) if tools.folder else value


def literal_substitutions(pairs: tuple[tuple[str, str], ...]) -> tuple[tuple[str, str], ...]:
    """`--subst` pairs in lit's form. A name without `%` defines `%name` and `%{name}`."""
    patterns = []
    for name, value in sorted(pairs, key=lambda pair: -len(pair[0])):
        names = [name] if name.startswith("%") else [f"%{{{name}}}", f"%{name}"]
        # REDEFINE finds a `%{name}` only if its pattern is spelled without escapes.
        patterns += [
            (re.escape(each).replace("\\{", "{").replace("\\}", "}").replace("\\-", "-"), value)
            for each in names
        ]
    return tuple(patterns)

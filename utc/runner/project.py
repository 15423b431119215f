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
from checkgen.testfile.runs import CLANG_INCLUDE, COMPILERS, Stage, Step
from utc.runner.litconfig import LoadedSuite, load_suite
from utc.runner.script import Script, ShTest, holds, read_script
from utc.runner.shell import Shell, default_environment
from utc.system import process
from utc.system.workers import Pool
from utc.workspace.builds import Build, builds_of, checkout_of, only_build
from utc.workspace.config import Setup, config_for
from utc.workspace.features import llvm_features, unbuilt_target
from utc.workspace.origin import Origin, named_origin, origin_of
from utc.workspace.ptxas import find_ptxas, ptxas_features
from utc.workspace.tools import PINNED, Toolchain

_OF_THE_TOOLS = re.compile(r"asserts|\S+-registered-target")
_KNOWN_WITHOUT_LIT = re.compile(rf"{_OF_THE_TOOLS.pattern}|system-\w+|ptxas\S*|{PINNED}")
_CLANG_HEADERS = re.compile(r"(?<=-internal-isystem ).*?(?= -nostdsysteminc)")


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
    sh_test: ShTest = ShTest()
    working_folder: str = ""
    """lit's for these tests. Where it has yet to make one, a scratch folder does as well."""

    def shell(self, test_path: str, pool: Pool, scratch: str | None = None) -> Shell:
        folder = self.working_folder if os.path.isdir(self.working_folder) else ""
        return Shell(test_path, self.tools, pool, self.timeout, self.environment, scratch, folder)

    def read_script(self, test: TestFile) -> Script:
        return read_script(
            test, self.substitutions, self.features, self.recursion_limit, self.sh_test
        )

    def read_steps(self, test: TestFile) -> list[Step]:
        return self.read_script(test).steps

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
            knowable = any(name.endswith("-registered-target") for name in features)
        return holds(condition, features) if knowable else None

    def runnable_script(self, test: TestFile) -> Script:
        """Raises `Skip` if lit rules out the test's folder, or a target of it is not built."""
        if self.is_supported is False:
            raise Skip("its folder is unsupported by this build's lit configuration")
        script = self.read_script(test)
        # clang's front end knows every target; opt goes on without one, but gives other output.
        on_targets = [need for need in script.requires if "-registered-target" in need]
        if self.from_lit or not test.language.is_c:
            gates = script._replace(requires=on_targets, unsupported=[])
            if reason := self.unmet_requirement(gates):
                raise Skip(f"its target is not built ({reason})")
        if name := unbuilt_target(test, script.steps, self.tools, self.is_supported is None):
            raise Skip(f"its target is not built ({name})")
        return script

    def unmet_requirement(self, script: Script) -> str:
        """Why lit would not run a test here, if that can be told."""
        wanted = [(condition, True) for condition in script.requires]
        wanted += ((condition, False) for condition in script.unsupported)
        for condition, value in wanted:
            if self.evaluate(condition) is (not value):
                return f"{'REQUIRES' if value else 'UNSUPPORTED'}: {condition}"
        return ""


class Workspace:
    """The tools and suites of one run. Each is looked for once, in the order that `origin` has."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.origin = cache(self._find_origin)
        self.warnings: dict[str, Message] = {}
        """For each suite that was found, but that the run has to do without."""
        self._named_origin = cache(partial(named_origin, setup))
        self._builds_of = cache(builds_of)
        self._toolchain = cache(partial(Toolchain, binaries=setup.binaries))
        self._project = cache(self._make_project)
        self._by_folder: dict[str, Project | Problem] = {}

    def prepare(self, paths: Iterable[str]) -> None:
        """Load what these tests need now, so that worker processes inherit it."""
        for path in paths:
            with suppress(Problem):
                self.for_test(path)

    def builds_for(self, folder: str) -> list[Build]:
        """The builds that could run a folder's tests, whatever the settings name."""
        return [build for build in self._builds_of(checkout_of(folder)) if build.serves(folder)]

    def build_at(self, folder: str) -> Build | None:
        """That of a folder's tests. Outside any suite, as at a project's top, the checkout's."""
        origin = self.origin(folder)
        if origin.build or origin.suite:
            return origin.build
        builds = self._builds_of(checkout_of(folder))
        return only_build([build for build in builds if not build.llvm_source])

    def for_test(self, path: str) -> Project:
        folder = os.path.dirname(os.path.abspath(path))
        if folder not in self._by_folder:
            try:
                origin = self.origin(folder)
                suite = self._suite(origin)
                project = self._project(origin, suite and suite.config_for(folder))
                working = suite.working_folder(folder) if suite else ""
                self._by_folder[folder] = project._replace(working_folder=working)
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

    def _find_origin(self, folder: str) -> Origin:
        return origin_of(folder, self._named_origin(config_for(folder)), self.builds_for)

    def _suite(self, origin: Origin) -> LoadedSuite | None:
        try:
            return load_suite(origin.suite) if origin.suite else None
        except Problem as problem:
            if origin.is_suite_named:
                raise
            # After `ninja llc`, the configuration misses FileCheck; most tests can do without it.
            message = problem.message
            advice = "Going on without its substitutions, features and environment."
            self.warnings[origin.suite] = Message(
                "warning", message.cause, 1, f"{message.detail}\n{advice}"
            )
            return None

    def _make_project(self, origin: Origin, lit: Any) -> Project:
        setup, config = self.setup, origin.config
        environment = default_environment(lit.environment) if lit else default_environment()
        search_path = environment.get("PATH", os.defpath)
        if origin.build and not origin.build.llvm_source and not lit:
            search_path = origin.build.bin + os.pathsep + search_path
        timeout = setup.timeout or config.timeout or process.DEFAULT_TIMEOUT
        tools = self._toolchain(origin.llvm_bin, config.folder, search_path, timeout)
        substitutions = literal_substitutions(setup.subst + config.subst)
        features = frozenset(config.features)
        if not lit:
            return Project(tools, timeout, environment, substitutions, features)

        form = lit.test_format
        substitutions += tuple(
            (pattern, _with_chosen_tools(str(value), tools, origin))
            for pattern, value in (*getattr(form, "extra_substitutions", ()), *lit.substitutions)
        )
        declared = set(lit.available_features)
        if origin.has_other_tools:
            declared = {name for name in declared if not _OF_THE_TOOLS.fullmatch(name)}
            declared.update(filter(_OF_THE_TOOLS.fullmatch, llvm_features(tools, probes={})))
        return Project(
            tools,
            timeout,
            environment,
            substitutions,
            features | declared,
            from_lit=True,
            recursion_limit=lit.recursiveExpansionLimit,
            is_supported=None
            if origin.has_other_tools and origin.built_tools
            else not lit.unsupported,
            sh_test=ShTest(
                bool(getattr(form, "execute_external", False)),
                bool(lit.pipefail),
                tuple(getattr(form, "preamble_commands", ())),
            ),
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
            (re.escape(form).replace("\\{", "{").replace("\\}", "}").replace("\\-", "-"), value)
            for form in names
        ]
    return tuple(patterns)

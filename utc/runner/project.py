"""The surroundings of a test: its configuration, tools, substitutions and lit features."""

import os
import re
from functools import cache, partial
from typing import NamedTuple

from checkgen.problems import Problem
from checkgen.testfile.file import TestFile
from utc.runner.litconfig import load_lit_config
from utc.runner.script import Script, holds, read_script
from utc.runner.shell import Shell, default_environment
from utc.system import process
from utc.system.workers import Pool
from utc.toolchain.config import Config, ConfigFinder
from utc.toolchain.features import llvm_features
from utc.toolchain.ptxas import find_ptxas, ptxas_features
from utc.toolchain.tools import Toolchain

_KNOWN_WITHOUT_LIT = re.compile(r"asserts|\S+-registered-target|system-\w+|ptxas\S*")


class Setup(NamedTuple):
    """What the user said of tools and substitutions. It beats any configuration."""

    llvm_bin: str = ""
    binaries: tuple[tuple[str, str], ...] = ()
    lit_config: str = ""
    subst: tuple[tuple[str, str], ...] = ()
    timeout: float = 0


class Project(NamedTuple):
    tools: Toolchain
    timeout: float
    environment: dict[str, str]
    substitutions: tuple[tuple[str, str], ...]
    declared_features: frozenset[str]
    from_lit: bool = False
    """Whether a lit configuration has declared every feature that there is."""
    recursion_limit: int | None = None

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
        return frozenset(features)

    def evaluate(self, condition: str) -> bool | None:
        """Whether a condition on lit's features holds here, if that can be told."""
        names = set(re.findall(r"[^\s!&|()]+", condition)) - self.declared_features
        knowable = self.from_lit or all(map(_KNOWN_WITHOUT_LIT.fullmatch, names))
        return holds(condition, self.features(condition)) if knowable else None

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
        self._configs = ConfigFinder()
        self._by_key: dict[tuple[Config, str], Project | Problem] = {}
        self._toolchain = cache(partial(Toolchain, dict(setup.binaries), setup.llvm_bin))

    def for_test(self, path: str) -> Project:
        folder = os.path.dirname(os.path.abspath(path))
        config = self._configs.for_folder(folder)
        # Under lit, each folder may have a lit.local.cfg.
        key = config, folder if self._setup.lit_config or config.lit_config else ""
        if key not in self._by_key:
            try:
                self._by_key[key] = self._build(config, folder)
            except Problem as problem:
                self._by_key[key] = problem
        found = self._by_key[key]
        if isinstance(found, Problem):
            raise found
        return found

    def _build(self, config: Config, folder: str) -> Project:
        setup = self._setup
        environment = default_environment()
        substitutions = literal_substitutions(setup.subst + config.subst)
        features, limit, search_path = frozenset(config.features), None, None
        if suite := setup.lit_config or config.lit_config:
            lit = load_lit_config(os.path.abspath(suite), folder)
            environment |= lit.environment
            substitutions += tuple((pattern, str(value)) for pattern, value in lit.substitutions)
            features, limit = features | lit.available_features, lit.recursiveExpansionLimit
            search_path = lit.environment.get("PATH")
        timeout = setup.timeout or config.timeout or process.DEFAULT_TIMEOUT
        tools = self._toolchain(config, search_path, timeout)
        return Project(tools, timeout, environment, substitutions, features, bool(suite), limit)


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

"""Which build, tools and lit configuration a folder of tests gets."""

import os
from functools import cache
from typing import NamedTuple

from utc.toolchain.builds import Build, BuildFinder, build_around, require_build
from utc.toolchain.config import Config, ConfigFinder
from utc.toolchain.tools import named_folder


class Origin(NamedTuple):
    config: Config
    build: Build | None
    llvm_bin: str
    suite: str
    """The folder of the lit configuration, if there is one."""
    is_suite_named: bool

    @property
    def built_tools(self) -> str:
        """The folder of the LLVM tools that the build makes, if it makes any."""
        return _tools_of(self.build)

    @property
    def has_other_tools(self) -> bool:
        """Whether the tools are not those that the build's configuration describes."""
        return self.built_tools not in ("", os.path.realpath(self.llvm_bin))


class OriginFinder:
    """The arguments are the user's options, which beat the variable and the configuration."""

    def __init__(self, llvm_bin: str = "", build: str = "", lit_config: str = "") -> None:
        self._llvm_bin, self._build, self._lit_config = llvm_bin, build, lit_config
        self._configs, self._builds = ConfigFinder(), BuildFinder()
        self._named_folder, self._named_build = cache(named_folder), cache(_named_build)
        self.for_folder = cache(self._find)

    def _find(self, folder: str) -> Origin:
        config = self._configs.for_folder(folder)
        build = self._named_build(self._build, self._lit_config)
        llvm_bin = self._named_folder(self._llvm_bin or _tools_of(build), config)
        named_suite = self._lit_config or config.lit_config
        build = build or self._named_build(config.build, config.lit_config)
        build = build or self._found_build(folder, llvm_bin, named_suite)
        suite = build.suite_of(folder) if build and _stands_for(named_suite, build) else None
        site = suite.site if suite else named_suite
        return Origin(config, build, llvm_bin or _tools_of(build), site, bool(named_suite))

    def _found_build(self, folder: str, llvm_bin: str, named_suite: str) -> Build | None:
        if llvm_bin and (build := self._builds.around(llvm_bin)) and build.suite_of(folder):
            return build
        builds = [each for each in self._builds.all_for(folder) if _stands_for(named_suite, each)]
        if llvm_bin:  # The tools are settled, so a build would only lend its configuration.
            return builds[0] if len(builds) == 1 else None
        return self._builds.for_folder(folder) if builds else None


def _named_build(build: str, lit_config: str) -> Build | None:
    if build:
        return require_build(build)
    return build_around(lit_config) if lit_config else None


def _tools_of(build: Build | None) -> str:
    return build.bin if build and build.llvm_source else ""


def _stands_for(named_suite: str, build: Build) -> bool:
    """Whether to take a test's configuration from the build, given what --lit-config says."""
    folders = (build.folder, *(folder for suite in build.suites for folder in suite))
    return not named_suite or os.path.realpath(named_suite) in folders

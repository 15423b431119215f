"""Which build, tools and lit configuration a folder of tests gets.

The first of these that names one decides:

1. the options: `--llvm-bin`, then `--build`, then the build around `--lit-config`
2. `UTC_LLVM_BIN`
3. the configuration file: `llvm-bin`, then `build`, then `llvm-version`
4. the build of the folder's checkout

Without any, the tools are those on PATH, and the configuration is the one above the tests.
"""

import os
from collections.abc import Callable
from typing import NamedTuple

from utc.workspace.builds import Build, build_around, only_build, require_build
from utc.workspace.config import Config, Setup
from utc.workspace.suites import suite_above
from utc.workspace.tools import require_llvm


class Origin(NamedTuple):
    config: Config
    build: Build | None
    llvm_bin: str
    suite: str
    """The folder of the lit configuration, if there is one."""
    is_suite_named: bool
    build_of_tools: Build | None
    """The build that a named `llvm_bin` lies in."""

    @property
    def built_tools(self) -> str:
        """The folder of the LLVM tools that the build makes, if it makes any."""
        return _tools_of(self.build)

    @property
    def has_other_tools(self) -> bool:
        """Whether the tools may not be those that the lit configuration describes."""
        if not self.built_tools:
            return bool(self.llvm_bin) and not self.is_suite_named
        return self.built_tools != os.path.realpath(self.llvm_bin)


def named_origin(setup: Setup, config: Config) -> Origin:
    """Steps 1 to 3, which are the same for all folders with one configuration."""
    build = _named_build(setup.build, setup.lit_config)
    llvm_bin = named_tools(setup.llvm_bin or _tools_of(build), config)
    build = build or _named_build(config.build, config.lit_config)
    suite = setup.lit_config or config.lit_config
    build_of_tools = build_around(llvm_bin) if llvm_bin else None
    return Origin(config, build, llvm_bin, suite, bool(suite), build_of_tools)


def named_tools(llvm_bin: str, config: Config) -> str:
    """The folder of tools that an option, the variable or the configuration names, if any."""
    folder = llvm_bin or os.environ.get("UTC_LLVM_BIN") or config.llvm_bin
    if not folder and config.build:
        folder = _tools_of(require_build(config.build))
    if not folder and config.llvm_version:
        folder = require_llvm(config.llvm_version, config.folder)
    return folder and os.path.abspath(folder)


def origin_of(folder: str, named: Origin, builds_for: Callable[[str], list[Build]]) -> Origin:
    """Step 4, and the build's suite for the folder. Raises `SeveralBuilds` if it is in doubt."""
    build = named.build or _found_build(folder, named, builds_for)
    suite = build.suite_of(folder) if build and _stands_for(named.suite, build) else None
    return named._replace(
        build=build,
        llvm_bin=named.llvm_bin or _tools_of(build),
        suite=suite.site if suite else named.suite or suite_above(folder),
    )


def _found_build(
    folder: str, named: Origin, builds_for: Callable[[str], list[Build]]
) -> Build | None:
    if named.build_of_tools and named.build_of_tools.suite_of(folder):
        return named.build_of_tools
    builds = [build for build in builds_for(folder) if _stands_for(named.suite, build)]
    if named.llvm_bin and len(builds) > 1:
        return None  # The tools are settled, so a build would only lend its configuration.
    return only_build(builds)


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

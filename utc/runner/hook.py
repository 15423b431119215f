"""The hook through which `lit --update-tests` runs `utc fix` on a failing test."""

import os
import subprocess
import sys
from functools import cache
from typing import Any

from checkgen.testfile.expectations import verified_prefixes
from checkgen.testfile.runs import Stage
from utc.system import files
from utc.workspace.config import Setup
from utc.workspace.suites import site_config_in


def install(config: Any, lit_config: Any, folder: str, llvm_bin: str) -> None:
    """Register the hook for the suite configured in `folder`. lit has hooks from version 22."""
    # A configuration that is loaded by a build's site configuration may not work on its own.
    build = str(config.test_exec_root)
    config.utc_suite = Setup(llvm_bin, lit_config=build if site_config_in(build) else folder)
    updaters = getattr(lit_config, "test_updaters", [])
    if update_failed_test not in updaters:
        # First, because LLVM's own hook answers for every file with a header.
        updaters.insert(0, update_failed_test)


def update_failed_test(result: Any, test: Any, commands: Any = None) -> str | None:
    """What happened to the test, or None to leave it to lit's other hooks."""
    # lit has one list of hooks for all the suites of a run.
    suite = getattr(test.config, "utc_suite", None)
    if not suite:
        return None
    program, *words = map(str, result.command.args)
    stage = Stage((program, *words))
    is_ours = stage.is_filecheck or verified_prefixes(stage)
    if not is_ours and not files.read(test.getFilePath()).header:
        return None
    return _update_once(test.getFilePath(), suite, tuple(test.config.environment.items()))


@cache
def _update_once(path: str, suite: Setup, variables: tuple[tuple[str, str], ...]) -> str:
    """Cached, because lit calls its hooks for each failed command of a test."""
    before = files.read(path)
    options = ["--lit-config", suite.lit_config]
    environment = {**os.environ, **dict(variables)}
    if suite.llvm_bin:
        # The option is for utc, and the variable for the configuration that it loads.
        options += ["--llvm-bin", suite.llvm_bin]
        environment["UTC_LLVM_BIN"] = suite.llvm_bin

    done = subprocess.run(
        [sys.executable, "-P", "-m", "utc", "fix", path, *options],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if files.read(path).text != before.text:
        return f"utc {'updated' if before.header else 'mended'} {path}"
    return f"utc left {path} as it was:\n{done.stdout.rstrip()}"

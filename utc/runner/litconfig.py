"""Load a project's lit configuration through lit."""

import inspect
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cache
from typing import Any

import lit
from lit import discovery
from lit.formats import ShTest
from lit.LitConfig import LitConfig

from checkgen.problems import Problem


def source_root(suite_folder: str) -> str:
    """Where the tests of the suite that is configured in a folder are."""
    with _loading(suite_folder):
        return str(_load_suite(suite_folder)[1].source_root)


def load_lit_config(suite_folder: str, test_folder: str) -> Any:
    """What lit would use for a test in `test_folder`, given the suite's source or build folder."""
    below = os.path.relpath(
        os.path.realpath(test_folder), os.path.realpath(source_root(suite_folder))
    )
    inside = () if below == "." or below.startswith("..") else tuple(below.split(os.sep))
    with _loading(suite_folder):
        lit_config, suite = _load_suite(suite_folder)
        return discovery.getLocalConfig(suite, inside, lit_config, {})


@contextmanager
def _loading(folder: str) -> Iterator[None]:
    said = io.StringIO()
    try:
        with redirect_stderr(said), redirect_stdout(said):
            yield
    except SystemExit:
        # lit has printed a traceback of the configuration; its last line is the cause.
        cause = said.getvalue().strip().rpartition("\n")[2]
        raise Problem(f"lit cannot load the configuration in {folder}", detail=cause) from None


@cache
def _load_suite(folder: str) -> tuple[Any, Any]:
    # The required arguments vary between lit's releases; all but these may be false.
    chosen: dict[str, Any] = {"progname": "utc", "path": [], "valgrindArgs": [], "params": {}}
    chosen["diagnostic_level"] = "error"
    arguments = {
        name: chosen.get(name, False)
        for name, parameter in inspect.signature(LitConfig).parameters.items()
        if parameter.default is parameter.empty
    }
    lit_config = LitConfig(**arguments)
    if os.path.isfile(folder):
        folder = os.path.dirname(folder)
    suite = discovery.getTestSuite(folder, lit_config, {})[0] if os.path.isdir(folder) else None
    if suite is None:
        raise Problem(f"there is no lit.cfg.py or lit.site.cfg.py in {folder}")
    return lit_config, suite


def installed_lit() -> tuple[str, str]:
    """Its folder and its version."""
    return os.path.dirname(lit.__file__), lit.__version__


def internal_shell() -> Any:
    return ShTest(execute_external=False)

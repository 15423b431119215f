"""Load a project's lit configuration through lit."""

import importlib
import inspect
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cache
from types import ModuleType
from typing import Any

import lit
from lit.formats import ShTest

from checkgen.problems import Problem
from utc.workspace.builds import build_around


class LoadedSuite:
    """A suite's configuration, loaded as the build's `llvm-lit` would load it."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        build = build_around(folder)
        self._lit = _lit_of(build.llvm_source if build else "")
        self._local_configs: dict[object, Any] = {}
        with self._loading() as discovery:
            self._lit_config = _new_lit_config()
            self._suite = discovery.getTestSuite(folder, self._lit_config, {})[0]
        if self._suite is None:
            raise Problem(f"there is no lit.cfg.py or lit.site.cfg.py in {folder}")
        self.source_root = os.path.realpath(self._suite.source_root)
        self.exec_root = os.path.realpath(self._suite.exec_root)
        self._config_at = cache(self._load_local_config)

    def config_for(self, test_folder: str) -> Any:
        """What lit would use for a test in a folder."""
        return self._config_at(self._parts(test_folder))

    def working_folder(self, test_folder: str) -> str:
        return os.path.join(self.exec_root, *self._parts(test_folder))

    def excludes(self, path: str, top: str) -> bool:
        """Whether lit, given the folder `top`, would pass over this file below it."""
        parts = self._parts(path)
        steps = range(len(self._parts(top)), len(parts))
        suffixes = self._config_at(parts[:-1]).suffixes
        if parts and suffixes and os.path.splitext(path)[1] not in suffixes:
            return True
        return any(parts[depth] in self._config_at(parts[:depth]).excludes for depth in steps)

    def _parts(self, path: str) -> tuple[str, ...]:
        below = os.path.relpath(os.path.realpath(path), self.source_root).split(os.sep)
        return () if below[0] in (os.curdir, os.pardir) else tuple(below)

    def _load_local_config(self, parts: tuple[str, ...]) -> Any:
        with self._loading() as discovery:
            return discovery.getLocalConfig(
                self._suite, parts, self._lit_config, self._local_configs
            )

    @contextmanager
    def _loading(self) -> Iterator[ModuleType]:
        said = io.StringIO()
        try:
            with self._lit.in_use(), redirect_stderr(said), redirect_stdout(said):
                yield importlib.import_module("lit.discovery")
        except (SystemExit, ImportError, SyntaxError) as error:
            if interrupt := _interrupt_behind(error):
                raise interrupt from None
            # lit has printed a traceback of the configuration; its last line is the cause.
            cause = said.getvalue().strip().rpartition("\n")[2] or str(error)
            cause = cause.rpartition("fatal: ")[2]
            raise Problem(
                f"lit cannot load the configuration in {self._folder}", 1, cause
            ) from None


def load_suite(path: str) -> LoadedSuite:
    """The suite configured in a source or build folder. It is loaded once, even if that fails."""
    folder = os.path.dirname(path) if os.path.isfile(path) else path
    found = _load_once(os.path.abspath(folder))
    if isinstance(found, Problem):
        raise found
    return found


@cache
def _load_once(folder: str) -> LoadedSuite | Problem:
    if not os.path.isdir(folder):
        return Problem(f"there is no lit.cfg.py or lit.site.cfg.py in {folder}")
    try:
        return LoadedSuite(folder)
    except Problem as problem:
        return problem


class _InstalledLit:
    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Older suites ask for an external shell, which lit 23 refuses."""

        class AnyShell(ShTest):  # type: ignore[misc]
            def __init__(self, execute_external: bool = False, *args: Any, **more: Any) -> None:
                super().__init__(False, *args, **more)
                self.execute_external = execute_external

        lit.formats.ShTest = AnyShell
        try:
            yield
        finally:
            lit.formats.ShTest = ShTest


class _TreeLit:
    """A checkout's own lit, the only one that its configurations are sure to work with."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._modules: dict[str, ModuleType] = {}

    @contextmanager
    def in_use(self) -> Iterator[None]:
        installed = _swap_lit_modules(self._modules)
        sys.path.insert(0, self._folder)
        try:
            yield
        finally:
            sys.path.remove(self._folder)
            self._modules = _swap_lit_modules(installed)


@cache
def _lit_of(llvm_source: str) -> _InstalledLit | _TreeLit:
    folder = os.path.join(llvm_source, "utils", "lit")
    # A sparse checkout may lack it.
    has_own = llvm_source and os.path.isfile(os.path.join(folder, "lit", "discovery.py"))
    return _TreeLit(folder) if has_own else _InstalledLit()


def _swap_lit_modules(modules: dict[str, ModuleType]) -> dict[str, ModuleType]:
    names = [name for name in sys.modules if name == "lit" or name.startswith("lit.")]
    taken = {name: sys.modules.pop(name) for name in names}
    sys.modules.update(modules)
    return taken


def _new_lit_config() -> Any:
    # The required arguments vary between lit's releases; all but these may be false.
    chosen: dict[str, Any] = {"progname": "utc", "path": [], "valgrindArgs": []}
    chosen |= {"diagnostic_level": "error", "params": {"build_mode": "."}}
    lit_config_class = importlib.import_module("lit.LitConfig").LitConfig
    arguments = {
        name: chosen.get(name, False)
        for name, parameter in inspect.signature(lit_config_class).parameters.items()
        if parameter.default is parameter.empty
    }
    lit_config = lit_config_class(**arguments)
    # Nobody reads the notes on missing tools, and lit inspects the whole stack for each.
    lit_config.note = lambda message: None
    return lit_config


def _interrupt_behind(error: BaseException | None) -> KeyboardInterrupt | None:
    """lit takes Ctrl-C for a fault of the configuration."""
    if error is None or isinstance(error, KeyboardInterrupt):
        return error
    return _interrupt_behind(error.__context__)


def installed_lit() -> tuple[str, str]:
    """Its folder and its version."""
    return os.path.dirname(lit.__file__), lit.__version__


def internal_shell() -> Any:
    return ShTest(execute_external=False)

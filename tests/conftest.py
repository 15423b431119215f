import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from utc.workspace.tools import Toolchain, find_llvm, require_llvm

ROOT = Path(__file__).resolve().parent.parent
SCRIPTS = Path(sys.executable).parent

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def llvm_bin():
    """The folder with LLVM 22's tools."""
    return Path(os.environ.get("UTC_LLVM_BIN") or require_llvm(22, str(ROOT)))


@pytest.fixture(scope="session")
def clang_23():
    """Its path. `make test` installs it where it can."""
    found = Toolchain(os.environ.get("UTC_LLVM_BIN", ""), str(ROOT)).find("clang-23")
    return Path(found or pytest.skip("no clang-23"))


@pytest.fixture(scope="session")
def mlir_bin():
    tool = shutil.which("mlir-opt", path=find_llvm(21, str(ROOT))) or shutil.which("mlir-opt")
    if not tool:
        pytest.skip("MLIR is not installed: scripts/get_llvm.py --mlir 21.1.8")
    return os.path.dirname(tool)


@pytest.fixture(scope="session")
def tools(llvm_bin):
    return Toolchain(llvm_bin=str(llvm_bin))


@pytest.fixture(scope="session")
def user_env(llvm_bin):
    """The environment of a user who has activated the project and put LLVM 22 on PATH."""
    unset = ("UTC_LLVM_BIN", "GITHUB_ACTIONS", "COLUMNS")
    env = {name: value for name, value in os.environ.items() if name not in unset}
    return env | {"PATH": os.pathsep.join([str(SCRIPTS), str(llvm_bin), env["PATH"]])}


@pytest.fixture
def command(user_env, tmp_path):
    """Runs a real command, by default in `tmp_path`. It must never show a traceback."""

    def run(*argv, cwd=tmp_path, env=None, stdin=""):
        done = subprocess.run(
            [str(word) for word in argv],
            cwd=cwd,
            env=user_env | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture
def utc(command):
    return lambda *args, **options: command("utc", *args, **options)


class Bench:
    """A folder in which to write tests, update them and run them under lit."""

    def __init__(self, folder, command, search_path):
        self.folder = folder
        self.env = {"PATH": search_path}
        self._command = partial(command, env=self.env)

    def add_to_path(self, folder):
        self.env["PATH"] += f"{os.pathsep}{folder}"

    def write(self, text, name="test.ll"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def tool(self, name, script):
        """A fake tool, for faults."""
        path = self.write(f'#!/bin/sh\n[ "$1" = --version ] && exit\n{script}\n', f"fake/{name}")
        path.chmod(0o755)
        return path

    def update(self, text, *options, name="test.ll", lit=True):
        """The updated text, which must be stable and pass lit."""
        path = self.write(text, name)
        self.last = self._command("utc", "update", path, *options)
        assert self.last.returncode == 0, self.last.stderr
        again = self._command("utc", "update", "--check", "--diff", "--no-verify", path, *options)
        assert again.returncode == 0, again.stdout + again.stderr
        if lit:
            self.assert_passes(path)
        return path.read_bytes().decode(errors="surrogateescape")

    def refuse(self, text, *options, name="test.ll"):
        """The messages of an update that must fail and leave the file as it was."""
        path = self.write(text, name)
        before = path.read_bytes()
        done = self._command("utc", "update", path, *options)
        assert done.returncode == 2, done.stderr
        assert path.read_bytes() == before
        return done.stderr.replace(str(path), name)

    def assert_passes(self, path):
        configure = "litsuite.configure(config, lit_config, __file__)"
        suffixes = "config.suffixes = ['.ll', '.c', '.cpp', '.mir', '.mlir', '.s', '.txt']"
        self.write(f"from utc import litsuite\n{configure}\n{suffixes}\n", "lit.cfg.py")
        done = self._command("lit", "-v", path, env=self.env | {"LLVM_PTXAS_EXECUTABLE": ""})
        assert done.returncode == 0 and "PASS" in done.stdout, done.stdout + done.stderr


@pytest.fixture
def bench(tmp_path, command, user_env):
    return Bench(tmp_path, command, user_env["PATH"])

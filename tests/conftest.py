import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from utc.tools import Toolchain, require_llvm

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
def tools(llvm_bin):
    return Toolchain(llvm_bin=str(llvm_bin))


@pytest.fixture(scope="session")
def user_env(llvm_bin):
    """The environment of a user who has activated the project and put LLVM 22 on PATH."""
    env = {k: v for k, v in os.environ.items() if k not in ("UTC_LLVM_BIN", "GITHUB_ACTIONS")}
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

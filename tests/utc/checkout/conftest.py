import json
import os

import pytest

from tests.checkout import GIT, Checkout
from tests.conftest import SCRIPTS
from tests.samples import X86, source
from utc import api


@pytest.fixture(scope="session")
def generated(tmp_path_factory, llvm_bin):
    """The text of an x86 test that is up to date."""
    path = tmp_path_factory.mktemp("generated") / "test.ll"
    path.write_text(source(X86))
    assert api.update(path, llvm_bin=llvm_bin)[0].status == "updated"
    return path.read_text()


@pytest.fixture
def stale(generated):
    return generated.replace("negl", "notl")


@pytest.fixture
def checkout(tmp_path, tools):
    return Checkout(tmp_path / "llvm-project", tools)


@pytest.fixture
def inside(checkout, command):
    """Runs a command in the checkout, with no LLVM of the project's on PATH."""

    def run(*argv, path=(), env=None, cwd=".", **options):
        search = os.pathsep.join(map(str, [*path, SCRIPTS, os.defpath]))
        return command(*argv, cwd=checkout.top / cwd, env={"PATH": search} | (env or {}), **options)

    return run


@pytest.fixture
def updated(inside):
    """The status of each file after an update that must succeed."""

    def run(*words, **options):
        done = inside("utc", "update", "--format=json", *words, **options)
        assert done.returncode == 0, done.stderr
        return {each["path"]: each["status"] for each in json.loads(done.stdout)["files"]}

    return run


@pytest.fixture
def git(command, tmp_path):
    def run(*words, cwd=tmp_path, status=0):
        settings = ("-c", "commit.gpgsign=false", "-c", "protocol.file.allow=always")
        done = command(*GIT, *settings, "-c", "merge.conflictStyle=merge", *words, cwd=cwd)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run

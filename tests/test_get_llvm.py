"""The set-up script, in a copy of its own, with installers that only write stand-in tools."""

import os
import shutil
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parent.parent / "scripts" / "get_llvm.py"


@pytest.fixture
def machine(tmp_path, command):
    return Machine(tmp_path, command)


class Machine:
    """No real machine has LLVM 99, so only what a test puts here can be found."""

    def __init__(self, folder, command):
        self.root = folder / "my checkout"
        self.prefix = self.root / ".llvm99"
        self._bin, self._log, self._command = folder / "bin", folder / "log", command
        (self.root / "scripts").mkdir(parents=True)
        shutil.copy(SCRIPT, self.root / "scripts")
        self._log.touch()
        self.llvm(folder / "payload/bin")
        self.install = f'{shutil.which("cp")} -R "{folder}/payload/." "{self.prefix}"'

    def llvm(self, folder, version="99.1.8", tools=("llc", "opt", "clang")):
        for name in tools:
            self._write(folder / name, f"echo LLVM version {version}")

    def program(self, name, script):
        self._write(self._bin / name, f'echo {name} "$@" >> "{self._log}"; echo noise; {script}')

    def get(self, version="99", *options, **env):
        script = self.root / "scripts/get_llvm.py"
        env = {"PATH": str(self._bin)} | env
        return self._command(sys.executable, script, version, *options, env=env)

    def calls(self):
        return self._log.read_text().splitlines()

    @staticmethod
    def _write(path, script):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)


def test_an_existing_installation_comes_first(machine):
    machine.llvm(machine.prefix / "bin")
    machine.program("micromamba", machine.install)
    assert machine.get().stdout == f"{machine.prefix}/bin\n"
    assert machine.calls() == []


@pytest.mark.parametrize("conda", ["micromamba", "mamba", "conda"])
def test_conda_forge_comes_before_debian(machine, conda):
    machine.program(conda, machine.install)
    machine.program("apt-get", "exit 1")
    assert machine.get("99.1.8").stdout == f"{machine.prefix}/bin\n"
    [call] = machine.calls()
    assert call.startswith(f"{conda} create ")
    assert call.endswith("conda-forge llvm-tools=99.1.8 clang=99.1.8")


def test_debian_follows_a_conda_that_failed(machine):
    machine.program("conda", "exit 1")
    machine.program("sudo", 'exec "$@"')
    machine.program("apt-get", machine.install)
    assert machine.get().returncode == 0
    assert machine.calls()[-1].endswith(" llvm-99 llvm-99-tools clang-99")
    assert any(call.startswith("sudo") for call in machine.calls()) == (os.geteuid() != 0)


@pytest.mark.parametrize("partial", [{"tools": ["llc", "opt"]}, {"version": "99.1.80"}])
def test_an_installation_that_falls_short_is_completed(machine, partial):
    machine.llvm(machine.prefix / "bin", **partial)
    (machine.prefix / "conda-meta").mkdir()
    machine.program("micromamba", machine.install)
    assert machine.get("99.1.8").returncode == 0
    assert machine.calls()[0].startswith("micromamba install ")


def test_mlir_is_added_on_request(machine, tmp_path):
    machine.llvm(machine.prefix / "bin")
    machine.llvm(tmp_path / "payload/bin", tools=["mlir-opt", "mlir-translate"])
    machine.program("micromamba", machine.install)
    assert machine.get("99.1.8", "--mlir").returncode == 0
    assert machine.calls()[0].endswith(" mlir=99.1.8")


def test_with_no_installer_it_says_what_to_install(machine):
    done = machine.get()
    assert (done.returncode, done.stdout) == (2, "")
    assert "apt-get install llvm-99 llvm-99-tools clang-99" in done.stderr


def test_a_lone_clang_is_installed_once_and_gets_its_plain_name(machine, tmp_path):
    machine.llvm(tmp_path / "payload/bin", tools=["clang-99"])
    (tmp_path / "payload/bin/clang").unlink()
    machine.program("micromamba", machine.install)
    for _ in range(2):
        assert machine.get("99", "--clang-only").stdout == f"{machine.prefix}/bin\n"
    [call] = machine.calls()
    assert call.endswith("conda-forge clang-99=99")
    assert os.readlink(machine.prefix / "bin/clang") == "clang-99"


def test_a_lone_clang_may_be_out_of_reach(machine):
    machine.program("micromamba", "exit 1")
    done = machine.get("99", "--clang-only")
    assert (done.returncode, done.stdout) == (0, "")
    assert "unsupported" in done.stderr


def test_a_named_folder_is_used_or_refused_but_never_replaced(machine, tmp_path):
    machine.program("micromamba", machine.install)
    machine.llvm(tmp_path / "new")
    machine.llvm(tmp_path / "old", version="14.0.6")
    assert machine.get(UTC_LLVM_BIN=str(tmp_path / "new")).stdout == f"{tmp_path}/new\n"
    refused = machine.get(UTC_LLVM_BIN=str(tmp_path / "old"))
    assert refused.returncode == 2
    assert "UTC_LLVM_BIN" in refused.stderr
    assert machine.calls() == []

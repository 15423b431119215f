"""Tests, matrix specs and settings as the release wrote them still work. Never regenerate them."""

import json
import shutil

import pytest

from tests.real_ptxas import with_and_without_ptxas
from tests.released.surface import FIXTURES

KEPT = FIXTURES / "project"
TESTS = sorted(
    str(path.relative_to(KEPT))
    for path in KEPT.rglob("*")
    if path.suffix in (".ll", ".mir", ".s", ".c")
)
GENERATED = [name for name in TESTS if name != "by-hand.ll"]
FROM_SPECS = [name for name in TESTS if name.startswith("matrix/")]


@pytest.fixture
def project(tmp_path, llvm_bin):
    (tmp_path / ".llvm22").mkdir()
    (tmp_path / ".llvm22" / "bin").symlink_to(llvm_bin)
    return shutil.copytree(KEPT, tmp_path / "project")


def statuses(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return {file["path"]: file["status"] for file in json.loads(done.stdout)["files"]}


def test_the_tests_are_up_to_date(project, utc):
    done = utc("update", "--check", "--diff", "--format", "json", *TESTS, cwd=project)
    assert statuses(done) == dict.fromkeys(GENERATED, "unchanged") | {"by-hand.ll": "skipped"}


def test_stale_tests_come_back_as_they_were(project, utc):
    """Unlike an unchanged file, these show that their notes still hand the checks over to utc."""
    for name, old, new in [
        ("adopted.ll", "[[SUM]]", "0"),
        ("unused-prefixes.ll", "; RV32: {{.*}}\n", ""),
        ("options.ll", "%sum = add i32 %a, %b\n;", "%sum = sub i32 %a, %b\n;"),
        ("matrix/rmw-errors.ll", "error: unsupported cmpxchg", "error: another"),
    ]:
        text = (KEPT / name).read_text()
        (project / name).write_text(text.replace(old, new))
        assert statuses(utc("update", "--format", "json", name, cwd=project)) == {name: "updated"}
        assert (project / name).read_text() == text


@with_and_without_ptxas
def test_the_specs_give_the_same_files(project, utc, ptxas):
    env = {"LLVM_PTXAS_EXECUTABLE": ptxas}
    done = utc("matrix", "--diff", "--format", "json", "matrix", cwd=project, env=env)
    assert statuses(done) == dict.fromkeys(FROM_SPECS, "unchanged")


@with_and_without_ptxas
def test_they_pass_lit(project, command, ptxas):
    done = command("lit", "-v", project, f"-Dptxas={ptxas or 'none'}")
    assert done.stdout.count("PASS: ") == len(TESTS), done.stdout + done.stderr

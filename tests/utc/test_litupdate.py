import re

import pytest

from tests.lit_project import ADD, LLC, LitProject


@pytest.fixture
def project(tmp_path, command, llvm_bin):
    project = LitProject(tmp_path / "my tests", command, llvm_bin)
    if "--update-tests" not in command("lit", "--help").stdout:
        pytest.skip("lit has this option from version 22")
    return project


@pytest.fixture
def generated(project, utc):
    """Writes a test and gives it its checks."""

    def write(name, text):
        path = project.write(name, text)
        done = utc("update", "--lit-config", project.folder, path, env=project.env)
        assert done.returncode == 0, done.stderr
        return path

    return write


def spoil(path):
    """Makes the checks stale, and returns the text that they had."""
    fresh = path.read_text()
    assert "ld.param.b64" in fresh
    path.write_text(fresh.replace("ld.param.b64", "ld.param.u64"))
    return fresh


def test_a_stale_test_is_mended(project, generated):
    path = generated("stale.ll", f"; RUN: {LLC} | FileCheck %s\n{ADD}")
    fresh = spoil(path)
    assert project.lit().codes == {"stale.ll": "FAIL"}
    assert path.read_text() != fresh

    assert f"utc updated {path}" in project.lit("--update-tests").stdout
    assert path.read_text() == fresh
    assert project.lit().codes == {"stale.ll": "PASS"}


def test_the_update_uses_the_suites_llvm_and_substitutions(project, generated, llvm_bin):
    project.configure(before="config.substitutions.append(('%gpu', '-mtriple=nvptx64'))")
    path = generated("stale.ll", f"; RUN: llc < %s %gpu | FileCheck %s\n{ADD}")
    fresh = spoil(path)
    project.lit("--update-tests", f"-Dllvm_bin={llvm_bin}", UTC_LLVM_BIN="/no/where")
    assert path.read_text() == fresh


def test_a_test_is_updated_once_however_many_commands_fail(project, generated, tmp_path):
    loads = tmp_path / "loads"
    project.configure(before=f"open({str(loads)!r}, 'a').write('x')")
    path = generated("stale.ll", f"; RUN: false || true\n; RUN: {LLC} | FileCheck %s\n{ADD}")
    spoil(path)
    loads.unlink()
    assert "utc updated" in project.lit("--update-tests").stdout
    assert loads.read_text() == "xx", "once by lit, and once by fix"


def test_a_risky_change_to_hand_written_checks_is_held_back(project):
    text = f"; RUN: {LLC} | FileCheck %s\n; CHECK: atom.sub\n{ADD}"
    path = project.write("own.ll", text)
    done = project.lit("--update-tests")
    assert done.codes == {"own.ll": "FAIL"}
    assert path.read_text() == text
    assert str(path) + ":" in done.stdout
    assert "utc updated" not in done.stdout
    assert f"utc left {path} as it was" in done.stdout and "held back" in done.stdout


def test_a_risky_change_to_generated_checks_is_held_back(project, generated):
    path = generated("own.ll", f"; RUN: {LLC} | FileCheck %s\n{ADD}")
    stale = re.sub(r"(atom\S*)\.add", r"\1.max", path.read_text())
    path.write_text(stale)
    done = project.lit("--update-tests")
    assert path.read_text() == stale
    assert "held back" in done.stdout


def test_hand_written_checks_are_mended(project):
    check = "; CHECK: ld.param.u64 %rd1, [add_param_0];"
    path = project.write("own.ll", f"; RUN: {LLC} | FileCheck %s\n{check}\n{ADD}")
    assert f"utc mended {path}" in project.lit("--update-tests").stdout
    assert check.replace("u64", "b64") in path.read_text()
    assert project.lit().codes == {"own.ll": "PASS"}


def test_a_failure_that_an_update_cannot_mend_is_explained(project, generated):
    other = generated("other.ll", f"; RUN: {LLC} | FileCheck %s\n; RUN: false\n{ADD}")
    broken = generated("broken.ll", f"; RUN: {LLC} | FileCheck %s\n{ADD}")
    broken.write_text(broken.read_text().replace("  ret i32", "  return i32"))
    before = broken.read_text()

    done = project.lit("--update-tests")
    assert done.codes == {"other.ll": "FAIL", "broken.ll": "FAIL"}
    assert f"utc left {other} as it was" in done.stdout
    assert f"utc left {broken} as it was" in done.stdout and "llc failed" in done.stdout
    assert broken.read_text() == before

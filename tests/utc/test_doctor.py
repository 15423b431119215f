import json

from tests.real_ptxas import PTXAS, needs_ptxas

NO_PTXAS = {"LLVM_PTXAS_EXECUTABLE": ""}


def findings(done):
    return {each["name"]: each for each in json.loads(done.stdout)["tools"]}


def test_each_tool_has_its_version_and_place(utc, llvm_bin):
    done = utc("doctor", env=NO_PTXAS)
    assert done.returncode == 0
    rows = {line.split()[0]: line for line in done.stdout.splitlines()}
    for name in ("llc", "opt", "clang"):
        assert rows[name].split()[1].startswith("22.")
        assert rows[name].endswith(str(llvm_bin / name))
    assert "not found" not in rows["FileCheck"]
    assert "not found  (its steps are skipped" in rows["ptxas"]
    assert "nvptx-registered-target" in done.stdout


@needs_ptxas
def test_ptxas_is_shown_with_its_features_in_order(utc):
    ptxas = findings(utc("doctor", "--format=json", env={"LLVM_PTXAS_EXECUTABLE": PTXAS}))["ptxas"]
    assert ptxas["path"] == PTXAS
    assert f"ptxas-{ptxas['version']}" in ptxas["features"]
    assert ptxas["features"].index("ptxas-sm_90") < ptxas["features"].index("ptxas-sm_100")


def test_a_folders_own_settings_apply_to_it(utc, llvm_bin, tmp_path):
    (tmp_path / "my tests").mkdir()
    (tmp_path / "pinned").symlink_to(llvm_bin)
    (tmp_path / "my tests/utc.toml").write_text('llvm-bin = "../pinned"\n')
    inside = findings(utc("doctor", "--format=json", "my tests", env=NO_PTXAS))
    assert inside["llc"]["path"] == str(tmp_path / "pinned/llc")
    above = findings(utc("doctor", "--format=json", env=NO_PTXAS))
    assert above["llc"]["path"] == str(llvm_bin / "llc")
    assert above["my tests/"]["path"] == str(tmp_path / "pinned")


def test_every_broken_setting_is_reported(utc):
    done = utc("doctor", "--llvm-bin", "/no/llvm", env={"LLVM_PTXAS_EXECUTABLE": "/no/ptxas"})
    assert done.returncode == 2
    assert "cannot find llc in /no/llvm" in done.stderr
    assert "names /no/ptxas" in done.stderr
    assert "FileCheck" in done.stdout


def test_a_missing_path_is_an_error(utc):
    done = utc("doctor", "gone")
    assert (done.returncode, done.stderr) == (2, "gone:1: error: no such file or folder\n")

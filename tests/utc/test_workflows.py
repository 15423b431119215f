"""Ways to choose tests, the Python API, the hook, the conformance run and the packages."""

import json
import re
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.samples import OPT, X86, labels, source
from utc import api

ROOT = Path(__file__).resolve().parents[2]
GIT = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com")


@pytest.fixture
def suite(bench):
    """A lit suite with one good test and two stale ones, of which only one fails."""
    good = bench.update(source(X86), name="suite/good.ll", lit=False)
    bench.write(good.replace("negl", "notl"), "suite/deep/fails.ll")
    bench.write(good.replace("; CHECK-NEXT:    retq\n", ""), "suite/passes.ll")
    configuration = "import lit.formats\nconfig.test_format = lit.formats.ShTest()\n"
    configuration += (
        f"config.suffixes = ['.ll']\nconfig.test_source_root = '{bench.folder}/suite'\n"
    )
    bench.write(configuration, "suite/lit.cfg.py")
    bench.write(
        f"{configuration}config.test_exec_root = '{bench.folder}/build'\n", "build/lit.site.cfg.py"
    )
    return bench.folder


def statuses(done):
    assert done.returncode == 0, done.stderr
    return {each["path"]: each["status"] for each in json.loads(done.stdout)["files"]}


def test_failed_reads_a_json_report(suite, command, utc):
    assert command("lit", "suite", "-o", "report.json").returncode == 1
    done = utc("update", "--failed", "report.json", "--format=json")
    assert statuses(done) == {"suite/deep/fails.ll": "updated"}
    assert command("lit", "suite").returncode == 0


def test_failed_reads_a_build_folder(suite, command, utc):
    assert command("lit", "build").returncode == 1
    [path] = statuses(utc("update", "--failed", "build", "--format=json"))
    assert path.endswith("suite/deep/fails.ll")


def test_failed_names_a_bad_report(bench, utc):
    bench.write("{\n}x", "report.json")
    done = utc("update", "--failed", "report.json")
    assert done.returncode == 2 and "report.json:2: error: this is not a report" in done.stderr


def test_changed_takes_edited_and_new_tests(suite, command, utc):
    for arguments in (
        ["init", "-q"],
        ["add", "suite/good.ll", "suite/deep"],
        ["commit", "-qm", "x"],
    ):
        assert command(*GIT, *arguments).returncode == 0
    (suite / "suite/good.ll").write_text((suite / "suite/passes.ll").read_text())
    done = utc("update", "--changed", "--format=json")
    assert statuses(done) == {"suite/good.ll": "updated", "suite/passes.ll": "updated"}
    assert statuses(utc("update", "suite/deep", "--changed", "HEAD", "--format=json")) == {}
    assert utc("update", "--changed", "no-such-revision").returncode == 2


@pytest.mark.parametrize("separator", ["\n", "\r\n", "\0"])
def test_paths_may_come_on_standard_input(suite, utc, separator):
    done = utc(
        "update", "-", "--format=json", stdin=f"suite/good.ll{separator}suite/passes.ll{separator}"
    )
    assert statuses(done) == {"suite/good.ll": "unchanged", "suite/passes.ll": "updated"}


def test_shards_divide_the_tests(suite, utc):
    shards = [statuses(utc("update", "suite", f"--shard={k}/2", "--format=json")) for k in (1, 2)]
    assert [len(each) for each in shards] == [2, 1] and not shards[0].keys() & shards[1].keys()
    assert utc("update", "suite", "--shard=3/2").returncode == 2


def test_the_pre_commit_hooks_touch_only_generated_tests(suite, bench, command):
    by_hand = bench.write(source(X86), "suite/by-hand.ll")
    update, check = re.findall(r"entry: (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())
    staged = ["suite/passes.ll", "suite/by-hand.ll"]
    assert [command(*each.split(), *staged).returncode for each in (check, update, check)] == [
        1,
        0,
        0,
    ]
    assert by_hand.read_text() == source(X86)


def test_the_api_returns_values_and_prints_nothing(bench, llvm_bin, capfd):
    old, new = bench.write(source(X86), "old.ll"), bench.write(source(X86), "new.ll")
    [stale] = api.update(old, diff=True, options=["--filter", "neg"], llvm_bin=llvm_bin)
    assert stale.status == "stale" and "+; CHECK:    negl %eax" in stale.diff
    assert [hole.function for hole in api.audit(old).holes] == ["negate"]
    new.write_text(source(X86).replace("sub i32 0", "xor i32 -1"))
    assert [each.status for each in api.update([old, new], llvm_bin=llvm_bin)] == ["updated"] * 2
    [file] = api.review(before=old, after=new).files
    assert [function.name for function in file.functions] == ["negate"]
    assert capfd.readouterr() == ("", "")
    with pytest.raises(api.Problem, match="--bogus"):
        api.update(old, options=["--bogus"])


def test_conformance_counts_by_kind_and_leaves_the_checkout(bench, command, llvm_bin):
    same = bench.update(source(X86), name="src/llvm/test/same.ll", lit=False)
    bench.update(source(OPT), name="src/llvm/test/opt.ll", lit=False)
    other = bench.write(same.replace("negl", "notl"), "src/llvm/test/other.ll")
    done = command(
        sys.executable, "-m", "tests.conformance", bench.folder / "src", llvm_bin, cwd=ROOT
    )
    assert [line.split() for line in done.stdout.splitlines()[-2:]] == [
        ["llc", "1", "1", "0", "0"],
        ["opt", "1", "0", "0", "0"],
    ]
    assert "notl" in other.read_text()


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_every_command_works_once_installed(bench, command, origin):
    checkout, venv = bench.folder / "checkout", bench.folder / "venv"
    for name in ("checkgen", "utc"):
        shutil.copytree(ROOT / name, checkout / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, checkout)
    pip = (sys.executable, "-m", "pip", "-q")
    if origin == "wheel":
        assert command(*pip, "wheel", "--no-deps", checkout).returncode == 0
        [package] = bench.folder.glob("*.whl")
    else:
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "x"]):
            command(*GIT, *arguments, cwd=checkout)
        package = f"git+{checkout.as_uri()}"
    command(sys.executable, "-m", "venv", "--without-pip", venv)
    installed = command(*pip, "--python", venv / "bin/python", "install", "--no-deps", package)
    assert installed.returncode == 0, installed.stderr
    shutil.rmtree(checkout)
    # The dependencies are borrowed; a folder added this way brings no editable install with it.
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def installed_command(name, *arguments):
        done = command(venv / "bin" / name, *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert str(venv) in installed_command(
        "python", "-c", "import checkgen; print(checkgen.__file__)"
    )
    old, new = bench.write(source(X86), "old.ll"), bench.write(source(f"{X86} -O0"), "new.ll")
    installed_command("update_llc_test_checks", old)
    installed_command("utc", "update", new)
    assert labels(old.read_text()) and installed_command("utc", "audit", old) == ""
    assert "negate" in installed_command(
        "utc", "review", "--before", old, "--after", new, "--format=html"
    )
    assert "negate" in installed_command("utc", "lowering", old, "--format=html")
    assert "llc" in installed_command("utc", "doctor")
    assert "--fix-prefixes" in installed_command("utc", "completion", "zsh")
    shutil.copytree(ROOT / "suites/nvptx", bench.folder / "nvptx")
    installed_command("utc", "matrix", "--check", "nvptx/fadd-thresholds.toml")
    for script in venv.glob("bin/update_*"):
        assert f"usage: {script.name}" in installed_command(script.name, "--help")

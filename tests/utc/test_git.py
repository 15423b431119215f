import json
import os

import pytest

from tests.checkgen.review.samples import make
from utc.commands.selection import changed_tests


def version(opcode, name="f"):
    return make("x86_64", [opcode]).replace("@f", f"@{name}").replace("f:", f"{name}:")


@pytest.fixture
def git(command, tmp_path):
    def run(*words):
        settings = ("user.name=t", "user.email=t@example.invalid", "commit.gpgsign=false")
        done = command("git", *(word for each in settings for word in ("-c", each)), *words)
        assert done.returncode == 0, done.stderr

    run("init", "-b", "main")
    (tmp_path / "sub").mkdir()
    return run


@pytest.fixture
def commit(git, tmp_path):
    def run(files):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        git("add", ".")
        git("commit", "-m", "change")

    return run


@pytest.fixture
def reviewed(utc):
    def run(*words, **options):
        done = utc("review", "--format", "json", *words, **options)
        assert done.returncode == 0, done.stderr
        return {
            file["path"]: (file["status"], *(each["class"] for each in file["functions"]))
            for file in json.loads(done.stdout)["files"]
        }

    return run


def test_the_working_tree_with_added_deleted_and_moved_tests(commit, reviewed, tmp_path):
    commit({f"{name}.ll": version("nop", name) for name in ("edited", "gone", "moved", "same")})
    (tmp_path / "edited.ll").write_text(version("ud2", "edited"))
    (tmp_path / "gone.ll").unlink()
    (tmp_path / "moved.ll").unlink()
    (tmp_path / "sub" / "new näme.ll").write_text(version("ud2", "moved"))
    (tmp_path / "fresh.ll").write_text(version("nop", "fresh"))
    everything = {
        "edited.ll": ("modified", "changed"),
        "fresh.ll": ("added", "added"),
        "gone.ll": ("deleted", "removed"),
        "sub/new näme.ll": ("renamed", "changed"),
    }
    assert reviewed() == reviewed(cwd=tmp_path / "sub") == everything
    assert reviewed("HEAD", "-j1", "--", "gone.ll").keys() == {"gone.ll"}
    assert reviewed("edited.ll").keys() == {"edited.ll"}
    assert reviewed("--", "../fresh.ll", cwd=tmp_path / "sub").keys() == {"fresh.ll"}
    names = ("edited.ll", "fresh.ll", "sub/new näme.ll")
    changed = changed_tests("HEAD", [str(tmp_path)])
    assert [*map(os.path.abspath, changed)] == [str(tmp_path / name) for name in names]


def test_revisions_and_ranges(git, commit, reviewed):
    commit({"a.ll": version("nop"), "b.ll": version("nop")})
    git("checkout", "-b", "topic")
    commit({"a.ll": version("ud2")})
    git("checkout", "main")
    commit({"b.ll": version("ud2")})
    assert reviewed() == {}
    assert reviewed("HEAD~1").keys() == reviewed("HEAD~1..").keys() == {"b.ll"}
    assert reviewed("main..topic").keys() == {"a.ll", "b.ll"}
    assert reviewed("main...topic").keys() == {"a.ll"}


def test_before_the_first_commit_everything_is_added(git, reviewed, tmp_path):
    (tmp_path / "a.ll").write_text(version("nop"))
    assert reviewed() == {"a.ll": ("added", "added")}


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["main..typo"], "no revision 'typo'"), (["--", "typo.ll"], "no file matches 'typo.ll'")],
)
def test_a_mistyped_operand_is_an_error(commit, utc, words, cause):
    commit({"a.ll": version("nop")})
    done = utc("review", *words)
    assert done.returncode == 2 and cause in done.stderr


def test_no_driver_that_attributes_name_is_run(git, commit, reviewed, tmp_path):
    commit({"a.ll": version("nop"), ".gitattributes": "*.ll diff=x filter=x\n"})
    for key in ("diff.external", "diff.x.command", "diff.x.textconv", "filter.x.clean"):
        git("config", key, f"touch {tmp_path}/ran; cat")
    (tmp_path / "a.ll").write_text(version("ud2"))
    assert reviewed() == {"a.ll": ("modified", "changed")}
    assert not (tmp_path / "ran").exists()

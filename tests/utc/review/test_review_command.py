import json

import pytest

from tests.checkgen.review.samples import make
from tests.conftest import ROOT
from utc.review import review

FIXTURES = ROOT / "fixtures" / "review"
OLD, NEW = make("x86_64", ["incl %eax", "retq"]), make("x86_64", ["decl %eax", "retq"])
LOST = "".join(line for line in OLD.splitlines(True) if "CHECK" not in line)


def files(done):
    return {file["path"]: file for file in json.loads(done.stdout)["files"]}


def test_the_example_in_the_manual(utc):
    done = utc("review", "--before", FIXTURES / "before", "--after", FIXTURES / "after")
    assert (done.returncode, done.stdout) == (0, (FIXTURES / "counter.txt").read_text())
    assert done.stdout in (ROOT / "docs" / "review.md").read_text()


def test_json(pair):
    done = pair({"a.ll": (OLD, NEW), "b.ll": (OLD, NEW), "c.ll": (OLD, LOST), "d.ll": (OLD, OLD)})(
        "--format", "json"
    )
    found = {
        path: [(each["name"], each["class"], each["flags"]) for each in file["functions"]]
        for path, file in files(done).items()
    }
    changed = [("f", "changed", [])]
    assert found == {
        "a.ll": changed,
        "b.ll": changed,
        "c.ll": [("f", "lost-checks", ["lost-checks"])],
    }
    (group,) = json.loads(done.stdout)["groups"]
    assert (group["summary"], group["functions"]) == ("`incl` became `decl`", 2)


@pytest.mark.parametrize(
    ("conditions", "status"),
    [
        ("changed", 1),
        ("renamed,lost-checks", 1),
        ("any-flag", 1),
        ("renamed,new-calls", 0),
        ("x", 2),
    ],
)
def test_fail_on(pair, conditions, status):
    run = pair({"a.ll": (OLD, NEW), "b.ll": (OLD, LOST)})
    assert run("--fail-on", conditions).returncode == status


def test_tests_that_are_not_understood_are_listed_and_other_files_are_not(pair):
    run = pair(
        {
            "diff.ll": ("; RUN: opt %s | diff - x\n", "; RUN: opt %s | diff - y\n"),
            "shell.ll": (OLD, OLD.replace("llc", "llc & llc")),
            "conflict.ll": (OLD, f"{OLD}<<<<<<< ours\n=======\n>>>>>>> theirs\n"),
            "code.py": ("a = 'RUN: x'", "b = 'RUN: x'"),
            "logo.png": (b"\0a", b"\0b"),
            "good.ll": (OLD, NEW),
        }
    )
    done = run("--format", "json")
    assert done.returncode == 0
    assert json.loads(done.stdout)["not_understood"] == ["conflict.ll", "diff.ll", "shell.ll"]
    assert files(done).keys() == {"conflict.ll", "diff.ll", "shell.ll", "good.ll"}
    assert "shell.ll: line 1 of the new version" in run().stdout
    assert run("--fail-on", "not-understood").returncode == 1


def test_an_unreadable_test_is_an_error_that_stops_no_other(pair):
    done = pair({"a.ll": (OLD, NEW.encode("utf-16")), "b.ll": (OLD, NEW)})("--format", "json")
    assert done.returncode == 2
    assert done.stderr.startswith("a.ll:1: error: this file has a UTF-16")
    assert files(done)["b.ll"]["functions"]


def test_line_ends_and_a_byte_order_mark_are_no_change_to_checks(pair):
    done = pair({"a.ll": (OLD, "\ufeff" + OLD.replace("\n", "\r\n"))})("--format", "json")
    assert (files(done)["a.ll"]["functions"], files(done)["a.ll"]["flags"]) == ([], [])


def test_nothing_is_run_and_no_link_is_followed(pair, tmp_path):
    touching = OLD.replace("; RUN:", f"; RUN: touch {tmp_path}/ran\n; RUN:")
    run = pair({"a.ll": (OLD, touching), "lit.cfg.py": (None, f"open('{tmp_path}/ran', 'w')")})
    (tmp_path / "private").write_text(NEW.replace("decl", "private_text"))
    (tmp_path / "new" / "link.ll").symlink_to(tmp_path / "private")
    done = run("--format", "html")
    assert "symbolic link" in done.stdout and "private_text" not in done.stdout
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--before", "."], "must be given together"),
        (["--before", ".", "--after", "nowhere"], "no such file or folder"),
        (["--before", ".", "--after", __file__], "two files or two folders"),
        (["--before", ".", "--after", ".", "HEAD"], "cannot be combined"),
        (["--before", ".", "--after", ".", "--", "typo"], "no file matches 'typo'"),
        ([], "not a git repository"),
    ],
)
def test_misuse(utc, tmp_path, words, cause):
    done = utc(
        "review", *words, env={"GIT_CEILING_DIRECTORIES": str(tmp_path.parent), "LC_ALL": "C"}
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_python_callers_get_the_same_values_from_several_processes(pair, tmp_path):
    padding = "; " + "x" * 300_000 + "\n"
    pair({f"{name}.ll": (OLD + padding, NEW + padding) for name in "abc"})
    found = review(before=tmp_path / "old", after=tmp_path / "new")
    assert [function.change for file in found.files for function in file.functions] == [
        "changed"
    ] * 3
    assert review(before=tmp_path / "old", after=tmp_path / "new", jobs=2) == found


def test_staged(command, utc, tmp_path):
    old, new = ((FIXTURES / side / "counter.ll").read_text() for side in ("before", "after"))
    command("git", "init")
    (tmp_path / "a.ll").write_text(new)
    command("git", "add", ".")
    (tmp_path / "b.ll").write_text(old)
    assert "in 1 test" in utc("review", "--staged").stdout and "2 tests" in utc("review").stdout
    assert utc("review", "--staged", "HEAD..HEAD").returncode == 2

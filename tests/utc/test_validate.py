"""No command writes a miscompile unasked. The compiler is the real opt, with its output edited."""

import json
import re

import pexpect
import pytest

from utc import api

SOURCE = """\
; RUN: opt -S -passes=instcombine %s | FileCheck %s

define i8 @inc(i8 %x) {
  %r = add i8 %x, 1
  ret i8 %r
}

define i32 @twice(i32 %x) {
  %r = add i32 %x, %x
  ret i32 %r
}

define i32 @less(i32 %a, i32 %b, i1 %c) {
  br i1 %c, label %then, label %done
then:
  %d = sub i32 %a, %b
  br label %done
done:
  %r = phi i32 [ %d, %then ], [ 0, %0 ]
  ret i32 %r
}
"""
BY_HAND = SOURCE.replace("  %r = add i8", "; CHECK: add i8 %x, 1\n  %r = add i8")
WRONG = "s/add i8/add nsw i8/"
RIGHT = "s/shl i32 %x, 1/mul i32 %x, 2/"
COUNTEREXAMPLE = "@inc(i8 127) returns -128, and now returns poison"


@pytest.fixture
def changed(bench, llvm_bin):
    """The options for an opt whose output goes through sed."""

    def options(*scripts):
        script = "; ".join(scripts)
        return "--opt-binary", bench.tool("opt", f"{llvm_bin}/opt \"$@\" | sed '{script}'")

    return options


def behaviours(done, key="tests"):
    [test] = json.loads(done.stdout)[key]
    return {function["name"]: function["behaviour"] for function in test["functions"]}


@pytest.mark.parametrize(
    ("verb", "is_generated", "status"),
    [("fix", True, 1), ("fix", False, 1), ("mend", False, 1), ("update", True, 2)],
)
def test_only_its_name_accepts_a_miscompile(bench, utc, changed, verb, is_generated, status):
    old = bench.update(SOURCE) if is_generated else BY_HAND
    path, tools = bench.write(old), changed(WRONG, RIGHT)
    for insisting in ([], ["--accept", path], ["--risky"])[: 2 if verb == "update" else 3]:
        done = utc(verb, path, *tools, *insisting)
        assert done.returncode == status and COUNTEREXAMPLE in done.stderr
        assert "nsw" not in path.read_text()
        path.write_text(old)
    done = utc(verb, path, *tools, "--accept", path, "--accept", f"{path}:inc")
    assert done.returncode == 0 and "add nsw i8" in path.read_text()


@pytest.mark.parametrize(("key", "is_written"), [("a", False), ("y", True)])
def test_only_a_yes_to_its_own_question_accepts_one(bench, changed, user_env, key, is_written):
    path = bench.write(bench.update(SOURCE))
    words = ["fix", "-i", str(path), *map(str, changed(WRONG))]
    terminal = pexpect.spawn("utc", words, env=user_env | {"TERM": "dumb"}, encoding="utf-8")
    terminal.expect(r"returns\s+poison[\s\S]*\? ")
    terminal.sendline(key)
    terminal.expect(pexpect.EOF)
    assert ("nsw" in path.read_text()) == is_written


def test_fix_gives_a_verdict_on_each_function_that_changed(bench, utc, changed):
    bench.update(SOURCE)
    done = utc("fix", "test.ll", "--format", "json", *changed(WRONG, RIGHT))
    assert behaviours(done) == {"inc": "wrong", "twice": "tested"}
    done = utc("fix", "test.ll", *changed(RIGHT))
    assert done.returncode == 0
    assert "1 changed function: 0 proved, 1 tested, 0 not checked." in done.stdout


@pytest.mark.parametrize("words", [["fix", "--no-validate"], ["update", "--no-verify"]])
def test_validation_can_be_skipped(bench, utc, changed, words):
    bench.update(SOURCE)
    assert utc(*words, "test.ll", *changed(WRONG)).returncode == 0
    assert "add nsw i8" in (bench.folder / "test.ll").read_text()


def test_a_new_test_may_record_a_bug_which_is_then_no_news(bench, utc, changed):
    path = bench.write(SOURCE)
    done = utc("update", path, *changed(WRONG))
    assert done.returncode == 0 and "warning: `inc` is miscompiled" in done.stderr
    done = utc("fix", path, *changed("s/add i8 %x, 1/add nsw i8 1, %x/"))
    assert done.returncode == 0 and "the old checks were wrong in the same way" in done.stderr
    done = utc("fix", path, *changed("s/add i8 %x, 1/add nsw i8 %x, 2/"))
    assert done.returncode == 1 and "held back `inc`: miscompiled" in done.stderr


def test_validate_needs_no_passing_checks_and_writes_nothing(bench, utc, changed, llvm_bin):
    path = bench.write(BY_HAND)
    done = utc("validate", path, "--format", "json", *changed(WRONG))
    assert done.returncode == 1 and path.read_text() == BY_HAND
    assert behaviours(done) == {"inc": "wrong", "twice": "tested", "less": "tested"}
    [result] = api.validate(path, llvm_bin=llvm_bin)
    assert (result.status, result.functions[0].behaviour) == ("validated", "proved")


@pytest.mark.parametrize(
    ("run", "reason"),
    [
        ("opt -S -passes=instcombine %s | sed s/add/sub/", "sed stands between"),
        ("sed s/add/sub/ %s | opt -S -passes=instcombine", "sed stands between"),
        ("opt -S -passes=asan %s", "asan is not known to keep behaviour"),
        ("opt -S -passes=instcombine %S/other.ll", "not LLVM IR from this test"),
    ],
)
def test_wrong_is_never_a_guess(bench, utc, run, reason):
    bench.write(SOURCE.replace("add", "sub"), "other.ll")
    path = bench.write(SOURCE.replace("opt -S -passes=instcombine %s", run))
    done = utc("validate", path)
    assert done.returncode == 0 and re.search(rf"3 not checked: .*{reason}", done.stderr)


def test_a_run_line_without_code_is_named_and_hides_nothing(bench, utc):
    path = bench.write(f"; RUN: opt -disable-output -passes=gvn %s | FileCheck %s\n{SOURCE}")
    [test] = json.loads(utc("validate", path, "--format", "json").stdout)["tests"]
    assert test["functions"][0]["behaviour"] == "proved"
    assert test["functions"][0]["detail"].endswith("not checked under RUN line 1")


def test_each_part_is_held_against_its_own_input(bench, utc):
    body = SOURCE.partition("\n")[2]
    runs = "".join(
        f"; RUN: opt -S -passes=gvn %t/{name} | FileCheck %s\n" for name in ("a.ll", "b.ll")
    )
    other = body.replace("add", "sub").replace("@", "@other.")
    path = bench.write(f"; RUN: split-file %s %t\n{runs};--- a.ll\n{body};--- b.ll\n{other}")
    done = utc("validate", path)
    assert "6 functions in 1 test: 2 proved, 4 tested, 0 not checked." in done.stderr


def test_one_bad_test_does_not_stop_the_others(bench, utc):
    broken = bench.write(SOURCE.replace("add i8", "ad i8"), "broken.ll")
    done = utc("validate", broken, bench.write(SOURCE))
    assert done.returncode == 2 and "broken.ll:1: error: opt" in done.stderr
    assert "1 proved, 2 tested" in done.stderr


def reviewed(bench, utc, tools, *options):
    bench.write(bench.update(SOURCE, *options), "before.ll")
    assert utc("update", "test.ll", "--no-validate", *tools).returncode == 0
    # With no tool to be found, review cannot have run one.
    words = "review", "--before", "before.ll", "--after", "test.ll", "--format", "json"
    [file] = json.loads(utc(*words, env={"UTC_LLVM_BIN": "/nowhere"}).stdout)["files"]
    return {found["name"]: (found["behaviour"], found["flags"]) for found in file["functions"]}


@pytest.mark.parametrize("version", ["1", "2", "4", "5", "6"])
def test_review_judges_complete_checks(bench, utc, changed, version):
    tools = changed(WRONG, RIGHT, "s/sub i32/sub nuw i32/")
    assert reviewed(bench, utc, tools, "--version", version) == {
        "inc": ("wrong", ["miscompiled"]),
        "twice": ("tested", []),
        "less": ("wrong", ["miscompiled"]),
    }


@pytest.mark.parametrize(("version", "behaviour"), [("1", "unknown"), ("5", "wrong")])
def test_review_tells_arguments_apart_only_by_a_signature(bench, utc, changed, version, behaviour):
    tools = (*changed("s/sub i32 %a, %b/sub i32 %b, %a/"), "--reset-variable-names")
    bench.write(bench.update(SOURCE, "--version", version), "before.ll")
    utc("update", "test.ll", "--no-validate", *tools)
    bench.write("; RUN: opt -S %s | FileCheck %s\n", "before.ll")
    done = utc("review", "--before", "before.ll", "--after", "test.ll", "--format", "json")
    assert behaviours(done, "files")["less"] == behaviour


def test_review_does_not_judge_filtered_checks(bench, utc, changed):
    assert reviewed(bench, utc, changed(WRONG), "--filter", "add|ret|sub") == {
        "inc": ("unknown", [])
    }

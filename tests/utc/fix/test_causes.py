"""A day with `utc fix`: it knows what to run after a build, and tells each cause once."""

import json
import os
import time

import pexpect
import pytest

from tests.samples import source
from tests.utc.fix.conftest import LLC, function
from tests.utc.fix.test_terminal import converse


def swaps(ordering):
    shapes = ((space, type_) for space in (0, 1, 3) for type_ in ("i32", "i64"))
    return "".join(
        f"\ndefine void @swap{space}{type_}(ptr addrspace({space}) %p) {{\n"
        f"  cmpxchg ptr addrspace({space}) %p, {type_} 0, {type_} 1 {ordering} monotonic\n"
        "  ret void\n}\n"
        for space, type_ in shapes
    )


@pytest.fixture
def atomics(tree):
    for ordering in ("monotonic", "acquire"):
        tree.test(f"{ordering}.ll").write_text(source(LLC, body=swaps(ordering)))
    peek = function("peek", "load atomic i32, ptr %p acquire, align 4")
    tree.test("peek.ll").write_text(source(LLC, body=peek + function("sum", "add i32 %a, 9")))
    names = (f"llvm/test/{name}.ll" for name in ("monotonic", "acquire", "peek"))
    assert tree.run("utc", "update", *names).returncode == 0
    return tree


def causes(tree, *words):
    return json.loads(tree.run("utc", "fix", "--format=json", *words).stdout)["causes"]


def later(path):
    os.utime(path, (time.time() + 1,) * 2)


def test_after_a_build_a_bare_fix_runs_what_lit_last_ran(tree, changed_functions):
    assert tree.lit() == 0 and tree.run("utc", "fix").stdout == "No test to fix.\n"
    tree.rebuild(tree.respelt)
    done = tree.run("utc", "fix")
    assert "are run again: 3 tests" in done.stderr and "2 updated, 1 mended" in done.stdout
    assert tree.run("utc", "fix").stdout == "No test to fix.\n"
    later(tree.test("sums.ll"))
    assert "1 test: 1 passing" in tree.run("utc", "fix").stdout


def test_the_tests_that_were_last_named_are_run_again(tree, changed_functions):
    tree.lit()
    tree.run("utc", "fix", "llvm/test/by-hand.ll")
    tree.rebuild(tree.respelt)
    assert "last named" in tree.run("utc", "fix").stderr and changed_functions() == {"four"}


def test_one_cause_is_told_once_and_its_next_step_works(atomics):
    atomics.rebuild(r"s/\.sys\(.*cas\)/.cta\1/; s/ld.acquire/ld.relaxed/; s/add.s32/add.u32/")
    found = causes(atomics, "--check", "llvm/test")
    [scope] = (cause for cause in found if "cta" in cause["summary"])
    assert scope["tests"] == ["llvm/test/acquire.ll", "llvm/test/monotonic.ll"]
    assert len(found) == 2 and all("weaker-than-asked" in cause["summary"] for cause in found)
    assert len(atomics.run("utc", "fix", "llvm/test").stdout.splitlines()) < 20
    assert all(atomics.run("sh", "-c", cause["next"]).returncode == 0 for cause in found)
    assert atomics.lit() == 0


def test_a_flag_can_be_named(atomics):
    atomics.rebuild(r"s/atom.relaxed\(.*cas\)/atom.acq_rel\1/; s/ld.acquire/ld.relaxed/")
    before = atomics.texts()
    [weaker, stronger] = causes(atomics, "llvm/test")
    assert "weaker" in weaker["summary"] and "stronger than the IR asks" in stronger["summary"]
    atomics.run("utc", "fix", "--risky", "--reject=ordering-changed", "llvm/test")
    assert atomics.texts() == before
    atomics.run("utc", "fix", "--accept=ordering-changed", "llvm/test")
    assert {name for name, text in atomics.texts().items() if text != before[name]} == {
        "monotonic.ll"
    }


@pytest.mark.parametrize(
    ("now", "is_written"), [("", True), ("s/atom.acquire/atom.acq_rel/", False)]
)
def test_only_a_mere_cure_is_not_held_back(atomics, now, is_written):
    weak = atomics.texts()["acquire.ll"].replace(".sys", "").replace(".acquire", ".relaxed")
    atomics.test("acquire.ll").write_text(weak)
    atomics.rebuild(now)
    done = atomics.run("utc", "fix", "llvm/test/acquire.ll")
    assert (done.returncode == 0) == is_written == ("no longer weaker" in done.stdout)


def test_failures_with_one_message_are_one_cause(tree):
    for number in range(3):
        body = "\n" * number + function("f", f"add i32 %a, %missing{number}")
        tree.test(f"bad{number}.ll").write_text(source(LLC, body=body))
    [cause] = causes(tree, "llvm/test")
    assert len(cause["tests"]) == 3 and cause["summary"].startswith("llc: use of undefined value")


def test_a_test_that_loses_its_subject_is_named(tree):
    tree.test("logic.ll").write_text(source(LLC, body=function("with_xor", "xor i32 %a, -1")))
    tree.rebuild(r"s/not.b32\(.*\);/xor.b32\1, -1;/")
    tree.run("utc", "update", "llvm/test/logic.ll")
    tree.rebuild("")
    assert "logic.ll: `xor` is gone from `with_xor`" in tree.run("utc", "fix", "llvm/test").stdout


DOUBTFUL = """; RUN: cat %S/printed | FileCheck %s
; CHECK: mul r1, old
"""


@pytest.fixture
def doubtful(tree):
    tree.test("printed").write_text("nop\nmul r1, first\nnop\nmul r1, second\nnop\n")
    tree.test("doubt.ll").write_text(DOUBTFUL)
    return tree


def test_a_doubtful_check_offers_its_candidates(doubtful):
    terminal = doubtful.in_terminal("fix", "-i", "llvm/test/doubt.ll")
    terminal.expect(r"1  mul r1, first.*2  mul r1, second.*\]\? ")
    terminal.sendline("2")
    converse(terminal, "y")
    assert doubtful.texts()["doubt.ll"] == DOUBTFUL.replace("old", "second")


def test_a_key_opens_the_editor_and_tries_the_test_again(doubtful, user_env, monkeypatch):
    editor = doubtful.write("editor", '#!/bin/sh\nsed -i "${1#+}s/old/first/" "$2"\n')
    editor.chmod(0o755)
    monkeypatch.setitem(user_env, "VISUAL", str(editor))
    terminal = doubtful.in_terminal("fix", "-i", "llvm/test/doubt.ll")
    terminal.expect(r"\]\? ")
    terminal.sendline("e")
    terminal.expect("1 passing")
    terminal.expect(pexpect.EOF)
    assert doubtful.texts()["doubt.ll"] == DOUBTFUL.replace("old", "first")

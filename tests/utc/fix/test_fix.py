"""From red to green in one command, and an account of what stays red."""

import json
import shutil
from itertools import combinations

import pexpect
import pytest

from tests.samples import X86, source
from tests.utc.fix.conftest import BY_HAND, LLC, function
from utc import api

ALL = {"one", "two", "flip", "three", "four"}


def fixed(tree, *words):
    done = tree.run("utc", "fix", "--format=json", *words)
    report = json.loads(done.stdout)
    done.groups = report["groups"]
    done.tests = {each["path"].rpartition("/")[2]: each for each in report["tests"]}
    done.outcomes = {name: each["outcome"] for name, each in done.tests.items()}
    return done


def test_a_bare_fix_takes_what_lit_has_failed_to_green(tree, changed_functions):
    tree.rebuild(tree.respelt)
    assert tree.lit() == 1
    done = tree.run("utc", "fix")
    assert done.returncode == 0, done.stderr
    assert "3 tests: 2 updated, 1 mended." in done.stdout
    assert changed_functions() == ALL
    assert tree.run("utc", "fix").stdout == "No test to fix.\n"
    assert tree.lit() == 0
    assert tree.run("utc", "fix").stdout == "No test to fix.\n"


def test_another_atomic_is_held_back(tree, changed_functions):
    tree.rebuild(f"{tree.respelt}; {tree.other_atomic}")
    done = fixed(tree, "llvm/test")
    assert done.returncode == 1
    assert done.outcomes == {
        "sums.ll": "updated",
        "by-hand.ll": "mended",
        "atomic.ll": "needs-person",
    }
    assert "held back `bump`" in done.stderr and "cta" in done.stderr
    assert changed_functions() == ALL - {"three"}
    assert fixed(tree, "--risky", "llvm/test").returncode == 0 == tree.lit()


def test_another_atomic_is_held_back_in_a_hand_written_test(tree):
    body = function("bump", "atomicrmw add ptr %p, i32 %a monotonic", "; CHECK: atom.add.u32\n")
    tree.test("hand-atomic.ll").write_text(text := source(LLC, body=body))
    tree.rebuild(tree.other_atomic)
    done = fixed(tree, "llvm/test/hand-atomic.ll")
    assert (done.returncode, tree.texts()["hand-atomic.ll"]) == (1, text)
    assert "held back" in done.stderr


@pytest.mark.parametrize("ending", ["kill -SEGV $$", "echo 'error: no' >&2; exit 1"])
def test_a_crash_is_named_and_the_others_are_fixed(tree, tools, ending):
    compile_it = f"echo \"$ir\" | '{tools.require('llc')}' \"$@\" | sed '{tree.respelt}'"
    script = f'#!/bin/sh\nir=$(cat)\ncase $ir in *"xor i32"*) {ending};; esac\n{compile_it}\n'
    tree.write("build/bin/llc", script)
    done = fixed(tree, "llvm/test")
    assert done.outcomes == {"sums.ll": "crashes", "by-hand.ll": "mended", "atomic.ll": "updated"}
    [message] = done.tests["sums.ll"]["messages"]
    assert "on `flip`" in message and done.returncode == 1
    assert tree.run("sh", "-c", message.partition("To reproduce: ")[2]).returncode != 0


def test_a_real_compile_error_is_named(tree):
    body = function("fine", "add i32 %a, 1") + function("wrong", "add i32 %a, %missing")
    tree.test("wrong.ll").write_text(source(LLC, body=body))
    done = fixed(tree, "llvm/test/wrong.ll")
    assert done.outcomes == {"wrong.ll": "needs-person"} and "on `wrong`" in done.stderr


@pytest.mark.parametrize("prefixes", ["HAND", "HAND,CHECK"])
def test_a_mixed_file_gets_both(tree, prefixes):
    run = f"; RUN: {LLC} | cat | FileCheck %s --check-prefixes={prefixes}\n"
    header, first, rest = tree.texts()["sums.ll"].split("\n", 2)
    text = f"{header}\n{first}\n{run}; HAND: .address_size 64\n{rest}"
    tree.test("sums.ll").write_text(text)
    tree.rebuild(f"{tree.respelt}; s/address_size 64/address_size wide 64/")
    done = fixed(tree, "llvm/test/sums.ll")
    assert done.outcomes == {"sums.ll": "mended"}, done.stderr
    wanted = text.replace("add.s32", "add.u32").replace("xor.b32", "xor.u32")
    assert tree.texts()["sums.ll"] == wanted.replace("size 64", "size wide 64")


def test_every_other_test_is_accounted_for(tree):
    tests = {
        "expected.ll": "; XFAIL: *\n; RUN: false\n",
        "unexpected.ll": "; XFAIL: *\n; RUN: true\n",
        "elsewhere.ll": "; REQUIRES: a-gpu\n; RUN: false\n",
        "no-checks.ll": "; RUN: grep 'nee[d]le' %s\n",
        "regression.ll": source(LLC, body=BY_HAND.replace("CHECK: add", "CHECK-NOT: add")),
    }
    for name, text in tests.items():
        tree.test(name).write_text(text)
    before, done = tree.texts(), fixed(tree, "llvm/test")
    assert {name: done.outcomes[name] for name in tests} == {
        "expected.ll": "passing",
        "unexpected.ll": "needs-person",
        "elsewhere.ll": "skipped",
        "no-checks.ll": "needs-person",
        "regression.ll": "needs-person",
    }
    assert (done.returncode, tree.texts()) == (1, before)
    account = tree.run("utc", "fix", "llvm/test").stdout
    assert account.count("next: ") == 3 and "3 need a manual fix" in account


def test_the_next_step_keeps_the_options_that_chose_the_tools(tree):
    tree.add_build("other build")
    tree.change_llc("other build/bin", tree.other_atomic)
    account = tree.run("utc", "fix", "--build", "other build", "llvm/test").stdout
    again = tree.run("sh", "-c", account.partition("next: ")[2].partition("\n")[0])
    assert again.returncode == 0 and "1 test: 1 updated." in again.stdout


def test_a_test_without_checks_is_sent_to_update(tree):
    tree.test("new.ll").write_text(source(LLC))
    account = tree.run("utc", "fix", "llvm/test").stdout
    assert "next: utc update llvm/test/new.ll" in account


def test_each_compiler_command_runs_once(tree, tools):
    log = tree.top / "calls"
    real = f"'{tools.require('llc')}' \"$@\" | sed '{tree.respelt}'"
    tree.write("build/bin/llc", f"#!/bin/sh\necho \"$@\" >> '{log}'\n{real}\n")
    assert fixed(tree, "llvm/test").returncode == 0
    assert log.read_text().count("-mcpu=sm_70") == 3


@pytest.mark.parametrize("size", [1, 2])
def test_exactly_the_accepted_functions_change(tree, passing_texts, changed_functions, size):
    tree.rebuild(tree.respelt)
    for names in combinations(("one", "two", "flip"), size):
        tree.test("sums.ll").write_text(passing_texts["sums.ll"])
        done = fixed(tree, "llvm/test", *(f"--accept=llvm/test/sums.ll:{each}" for each in names))
        assert (done.returncode, done.outcomes["sums.ll"]) == (1, "rejected")
        assert changed_functions() == set(names)


def test_groups_and_files_can_be_named(tree, changed_functions):
    tree.rebuild(tree.respelt)
    dry = fixed(tree, "--check", "llvm/test")
    assert dry.returncode == 1 and not changed_functions()
    adds = next(each["id"] for each in dry.groups if "add" in each["summary"])
    fixed(tree, "llvm/test", "--reject", adds, "--reject", "llvm/test/by-hand.ll")
    assert changed_functions() == {"flip"}
    fixed(tree, "llvm/test", "--accept", adds)
    assert changed_functions() >= {"flip", "one", "two", "three"}


@pytest.mark.parametrize("name", ["deadbeef", "llvm/test/sums.ll:same", "llvm/test/none.ll"])
def test_a_name_that_fits_nothing_writes_nothing(tree, changed_functions, name):
    tree.rebuild(tree.respelt)
    done = tree.run("utc", "fix", "llvm/test", "--reject", name)
    assert done.returncode == 2 and "Nothing was written" in done.stderr
    assert not changed_functions()


def test_update_and_mend_take_names_too(tree, changed_functions):
    tree.rebuild(tree.respelt)
    done = tree.run("utc", "update", "llvm/test", "--reject", "llvm/test/sums.ll:two")
    assert done.returncode == 1 and "still failing: the change to `two`" in done.stderr
    assert (
        tree.run("utc", "mend", "llvm/test/by-hand.ll", "--reject=llvm/test/by-hand.ll").returncode
        == 1
    )
    assert changed_functions() == {"one", "flip", "three"}
    done = tree.run("utc", "mend", "llvm/test/by-hand.ll", "--accept=llvm/test/by-hand.ll:four")
    assert done.returncode == 0 and "four" in changed_functions()


@pytest.mark.parametrize("verb", ["fix", "update", "mend"])
def test_without_a_terminal_the_twins_are_named(tree, verb):
    done = tree.run("utc", verb, "-i", "llvm/test")
    assert done.returncode == 2 and "--accept and --reject" in done.stderr


def test_an_instruction_that_is_respelt_whole_is_one_edit(tree):
    body = function("back", "add i32 %a, 1", "; CHECK: leal\n; CHECK-NEXT: retq\n")
    body += function("again", "xor i32 %a, 1", "; CHECK-LABEL: again:\n; CHECK: retq\n")
    tree.test("hand-x86.ll").write_text(source(X86, body=body))
    tree.test("x86.ll").write_text(source(X86, body=body))
    assert tree.run("utc", "update", "llvm/test/x86.ll").returncode == 0
    tree.rebuild("s/retq/ret64/")
    done = fixed(tree, "llvm/test/hand-x86.ll", "llvm/test/x86.ll")
    assert done.returncode == 0, done.stderr
    assert [(e["summary"], e["checks"]) for e in done.groups] == [("`retq` became `ret64`", 4)]


def test_a_test_whose_input_holds_a_nul_is_not_passed_over(tree):
    tree.test("nul.ll").write_text(text := source(LLC, body=f"; \0\n{BY_HAND}"))
    tree.rebuild(tree.respelt)
    assert fixed(tree, "llvm/test").outcomes["nul.ll"] == "mended"
    assert tree.texts()["nul.ll"] == text.replace("add.s32", "add.u32")


def test_a_crash_on_a_temporary_file_can_be_reproduced(tree):
    run = "; RUN: cp %s %t.ll\n; RUN: llc -mtriple=nvptx64 < %t.ll | FileCheck %s\n"
    tree.test("copied.ll").write_text(run + BY_HAND + function("wrong", "add i32 %a, %missing"))
    [message] = fixed(tree, "llvm/test/copied.ll").tests["copied.ll"]["messages"]
    again = tree.run("sh", "-c", message.partition("To reproduce: ")[2])
    assert "undefined value" in again.stdout + again.stderr


@pytest.mark.parametrize("option", ["--accept", "--reject"])
def test_an_id_from_generated_checks_takes_in_hand_written_ones(tree, option):
    check = "; CHECK-LABEL: four(\n; CHECK: ld.param.b32 %r1, [four_param_1];\n"
    tree.test("by-hand.ll").write_text(source(LLC, body=function("four", "add i32 %a, 4", check)))
    tree.rebuild("s/ld.param.b32/ld.param.u32/")
    groups = fixed(tree, "--check", "llvm/test").groups
    [wanted] = [each["id"] for each in groups if "`ld.param.b32`" in each["summary"]]
    fixed(tree, option, wanted, "llvm/test")
    assert ("ld.param.u32" in tree.texts()["by-hand.ll"]) == (option == "--accept")


def test_one_edit_has_one_wording_and_one_id_in_every_command(tree, tmp_path):
    shutil.copytree(tree.top / "llvm/test", tmp_path / "before")
    tree.rebuild("s/add.s32/add.u32/")
    (group,) = fixed(tree, "--check", "llvm/test").groups
    named = group["id"], "`add.s32` became `add.u32`"
    assert (group["id"], group["summary"], group["tests"]) == (*named, 3)

    terminal = tree.in_terminal("update", "-i", "llvm/test")
    terminal.expect_exact(f"{named[1]} [{named[0]}]")
    terminal.sendline("a")
    terminal.expect(pexpect.EOF)
    mended = json.loads(tree.run("utc", "mend", "--format", "json", "llvm/test").stdout)
    assert [edit["group"] for file in mended["files"] for edit in file["edits"]] == [named[0]]
    assert [(own["id"], own["summary"]) for own in mended["groups"]] == [named]
    (reviewed,) = api.review(before=tmp_path / "before", after=tree.top / "llvm/test").groups
    assert (reviewed.id, reviewed.summary, reviewed.functions) == (*named, 4)


def test_an_outdated_expectation_is_no_crash(tree):
    run = "// RUN: %frontend -fsyntax-only -verify %s\n"
    tree.write("clang/test/verify.c", run + "int a = b; // expected-error {{other words}}\n")
    assert fixed(tree, "clang/test/verify.c").outcomes == {"verify.c": "needs-person"}

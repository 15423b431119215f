"""The prompt and the watch, in a terminal of 80 columns with `NO_COLOR`."""

import re
import time

import pexpect
import pytest

QUESTION = r"accept \[[a-z,?]+\]\? "
EVERYTHING = {"bump", "one", "two", "three", "flip", "four"}


def converse(terminal, keys):
    """What was shown before each key, and at the end."""
    shown = []
    for key in keys:
        terminal.expect(QUESTION)
        shown.append(terminal.before)
        terminal.sendline(key)
    terminal.expect(pexpect.EOF)
    terminal.close()
    return [*shown, terminal.before]


@pytest.fixture
def asking(tree):
    tree.rebuild(f"{tree.respelt}; {tree.other_atomic}")
    return lambda command="fix": tree.in_terminal(command, "-i", "llvm/test")


def test_risks_come_first_then_groups_then_functions(asking, changed_functions):
    terminal = asking()
    risk, group, function, account = converse(terminal, "nyy")
    assert "Risky: " in risk and "`bump`" in risk
    assert "4 checks in 3 tests: " in group
    assert "`flip`" in function and "+ xor.u32" in function
    assert changed_functions() == EVERYTHING - {"bump"}
    assert terminal.exitstatus == 1 and "1 rejected" in account
    asked = "".join([risk[risk.index("(1/") :], group, function])
    assert "\x1b" not in asked + account
    assert max(map(len, asked.splitlines())) <= 80


@pytest.mark.parametrize(
    "keys, changed",
    [
        ("a", EVERYTHING),
        ("q", set()),
        ("yq", {"bump"}),
        ("ykna", EVERYTHING - {"bump"}),
        ("nna", {"flip"}),
        ("nsnnynq", {"one"}),
        ("?mxa", EVERYTHING),
        (["abort", "yes", "quit"], {"bump"}),
    ],
)
def test_the_keys(asking, changed_functions, keys, changed):
    terminal = asking()
    shown = converse(terminal, keys)
    assert changed_functions() == changed
    assert terminal.exitstatus == (changed != EVERYTHING)
    if keys[0] == "?":
        assert "q - quit" in shown[1] and "@@" in shown[2]


@pytest.mark.parametrize(
    "command, changed", [("update", EVERYTHING - {"four"}), ("mend", {"four"})]
)
def test_update_and_mend_ask_too(asking, changed_functions, command, changed):
    converse(asking(command), "a")
    assert changed_functions() == changed


def test_ctrl_c_writes_nothing(asking, changed_functions):
    terminal = asking()
    terminal.expect(QUESTION)
    terminal.sendline("y")
    terminal.expect(QUESTION)
    terminal.sendintr()
    converse(terminal, "")
    assert (terminal.exitstatus, changed_functions()) == (130, set())


def test_a_file_edited_meanwhile_is_kept(tree, asking):
    terminal = asking()
    terminal.expect(QUESTION)
    tree.append("llvm/test/sums.ll", "; a thought\n")
    edited = tree.texts()["sums.ll"]
    terminal.sendline("a")
    assert "changed while" in converse(terminal, "")[0]
    assert (terminal.exitstatus, tree.texts()["sums.ll"]) == (1, edited)


def test_the_watch_follows_the_compiler_and_the_tests(tree, tools, changed_functions):
    terminal = tree.in_terminal("fix", "--watch", "llvm/test")
    terminal.expect("3 passing.*Watching: q quits")

    # As a linker does, this takes its time over the new program.
    llc = tree.write("build/bin/llc", "#!/bin/sh\n")
    with llc.open("a") as program:
        time.sleep(2)
        program.write(f"'{tools.require('llc')}' \"$@\" | sed '{tree.respelt}'\n")
    terminal.expect("Watching: y writes")
    assert "2 updated, 1 mended" in terminal.before and "Still failing" not in terminal.before
    assert not changed_functions()

    terminal.send("y")
    terminal.expect("3 passing.*Watching: q quits")
    assert changed_functions() == EVERYTHING - {"bump"}

    tree.test("new.ll").write_text("; RUN: false\n")
    terminal.expect("1 needs a manual fix.*Watching: q quits")
    assert not re.search(r"\x1b\[\d+m", terminal.after)
    terminal.send("q")
    converse(terminal, "")
    assert terminal.exitstatus == 1


def test_the_watch_outlives_the_change_that_it_was_told_to_accept(tree, changed_functions):
    tree.rebuild(tree.respelt)
    terminal = tree.in_terminal("fix", "--watch", "--accept", "llvm/test/sums.ll:one", "llvm/test")
    terminal.expect("Watching: y writes")
    terminal.send("y")
    terminal.expect(r"\[\d\d:.*Watching: ")
    terminal.send("q")
    converse(terminal, "")
    assert (terminal.exitstatus, changed_functions()) == (1, {"one"})


def test_a_question_shows_the_whole_of_an_edit(tree):
    tree.rebuild(r"s/add.s32.*/&\n\tbrkpt;\n\ttrap;/")
    first, _ = converse(tree.in_terminal("fix", "-i", "llvm/test/sums.ll"), "q")
    assert "+ brkpt;" in first and "+ trap;" in first

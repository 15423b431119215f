"""Tests as lit names them, and the failures that it records."""

import pytest

from tests.samples import X86, source
from utc.commands.selection.lit_names import LitName, read_list

FAILING, IN_CLANG, BY_HAND = "llvm/test/X86/a.ll", "clang/test/X86/a.ll", "llvm/test/by-hand.ll"


@pytest.fixture
def red(checkout, inside, generated, stale):
    """lit's output for a checkout with three failing tests, and a stale one that passes."""
    checkout.add_build()
    checkout.write(FAILING, stale)
    checkout.write(IN_CLANG, stale)
    checkout.write(BY_HAND, source(X86) + "; CHECK: nothing like this\n")
    checkout.write("llvm/test/passes.ll", generated.replace("; CHECK-NEXT:    retq\n", ""))
    done = inside("build/bin/llvm-lit", "-v", "-o", "report.json", "llvm/test", "clang/test")
    assert "Failed: 3" in done.stdout
    return done.stdout


@pytest.mark.parametrize(
    "words, cwd, expected",
    [
        (["LLVM :: X86/a.ll"], ".", FAILING),
        (["Clang", "::", "X86/a.ll"], ".", IN_CLANG),
        (["  FAIL: Clang :: X86/a.ll (1 of 4)"], "llvm", f"../{IN_CLANG}"),
        (["LLVM :: X86/a.ll"], "build", f"../{FAILING}"),
        (["build/test/X86/a.ll"], ".", FAILING),
        (["build/test/X86/*.ll"], ".", FAILING),
        (["tools/clang/test"], "build", f"../{IN_CLANG}"),
    ],
)
def test_names_lead_to_the_source(checkout, updated, stale, words, cwd, expected):
    checkout.add_build()
    checkout.write(FAILING, stale)
    checkout.write(IN_CLANG, stale)
    assert updated(*words, cwd=cwd) == {expected: "updated"}


def test_a_mistyped_name_is_an_error(checkout, inside, stale):
    checkout.add_build()
    checkout.write(IN_CLANG, stale)
    done = inside("utc", "update", "LLVM :: X86/a.ll")
    assert done.returncode == 2 and "LLVM :: X86/a.ll:1: error" in done.stderr


@pytest.mark.parametrize(
    "words", [["--failed"], ["--failed=build"], ["--failed=report.json"], ["-"]]
)
def test_failures_are_updated_or_named(red, updated, words):
    statuses = updated(*words, stdin=red)
    assert statuses == {FAILING: "updated", IN_CLANG: "updated", BY_HAND: "skipped"}


@pytest.mark.parametrize("words", ["build/test/X86", "llvm/test/X86", "build/test llvm/test/X86"])
def test_a_folder_narrows_the_failures(red, updated, words):
    assert updated("--failed", *words.split()) == {FAILING: "updated"}


@pytest.mark.parametrize("report", ["build", "report.json"])
def test_deleted_and_current_tests_are_accounted_for(red, checkout, inside, generated, report):
    (checkout.top / IN_CLANG).unlink()
    checkout.write(FAILING, generated)
    done = inside("utc", "update", "--failed", report)
    assert done.returncode == 0 and "no test file" in done.stderr
    assert f"{FAILING}:1: note: lit has failed it, but its generated checks" in done.stderr


def test_failed_takes_the_tools_of_the_build_that_failed(red, checkout, updated, llvm_bin):
    checkout.add_build("other")
    checkout.change_llc("build/bin", "s/negl/changed/")
    updated("--failed", "build/test", env={"UTC_LLVM_BIN": str(llvm_bin)})
    assert "changed %eax" in (checkout.top / FAILING).read_text()


def test_failed_needs_a_run_of_lit(checkout, inside):
    checkout.add_build()
    done = inside("utc", "update", "--failed")
    assert done.returncode == 2 and "recorded no run" in done.stderr


@pytest.mark.parametrize(
    "pasted",
    [
        "  LLVM :: a b.ll",
        "\ufeffFailed Tests (1):\r\n  LLVM :: a b.ll\r\n\r\nTesting Time: 1s\r\n  Failed: 1\r\n",
        "Expectedly Failed Tests (1):\n  LLVM :: x.ll\nTimed Out Tests (1):\n  LLVM :: a b.ll\n",
        "PASS: LLVM :: x.ll (1 of 2)\n\x1b[31mFAIL\x1b[0m: LLVM :: a b.ll (2 of 2)\n",
        "2026-01-02T03:04:05.678Z Failed Tests (1):\n2026-01-02T03:04:05.679Z   LLVM :: a b.ll\n",
        "**********\n  G_STORE %0, %1 :: (store (s32))\nFailed Tests (1):\n  LLVM :: a b.ll\n",
    ],
)
def test_only_failures_are_read_from_lits_output(pasted):
    assert read_list(pasted) == ([], [LitName("LLVM", "a b.ll")])

"""Hooks, worktrees, sparse checkouts, submodules and rebases."""

import json
import re

import pytest

from tests.samples import CLANG, X86, labels, source
from utc import api


@pytest.fixture
def commit(git, bench):
    git("init", "-b", "main")

    def run(files, cwd=bench.folder):
        for name, text in files.items():
            bench.write(text, name)
        git("add", "--", *(bench.folder / name for name in files), cwd=cwd)
        git("commit", "-m", "change", cwd=cwd)

    return run


@pytest.fixture
def reviewed(utc):
    def run(*words, **options):
        done = utc("review", "--format=json", *words, **options)
        assert done.returncode == 0, done.stderr
        return {each["path"]: each["status"] for each in json.loads(done.stdout)["files"]}

    return run


@pytest.mark.parametrize(
    "check", ["utc update --check --changed HEAD t", "cd t; utc update --check --changed"]
)
def test_a_hook_in_a_linked_worktree(commit, git, bench, generated, stale, check):
    commit({"t/a.ll": generated, "t/untouched.ll": stale})
    bench.write(f"#!/bin/sh\n{check}\n", ".git/hooks/pre-commit").chmod(0o755)
    git("worktree", "add", "linked")
    for text, status in ((generated + "; A remark.\n", 0), (stale, 1)):
        bench.write(text, "linked/t/a.ll")
        git("commit", "-am", "edit", cwd=bench.folder / "linked", status=status)


def test_a_hook_passes_over_files_that_are_not_utcs(checkout, updated, stale):
    checkout.add_build()
    others = {"a.txt": "<<<<<<< HEAD\n", "b.c": "\0", "llvm/test/Inputs/a.ll": stale}
    paths = [checkout.write(name, text) for name, text in others.items()]
    assert [*updated("--update-only", "--check", *paths).values()] == ["skipped"] * 3


def test_one_commit(commit, reviewed, bench, generated, stale):
    commit({"a.ll": generated, "b.ll": generated})
    commit({"a.ll": stale})
    bench.write(stale, "b.ll")
    assert reviewed("HEAD^!") == reviewed("HEAD^-") == {"a.ll": "modified"}
    assert reviewed("HEAD~1^!") == {"a.ll": "added", "b.ll": "added"}


def test_a_sparse_checkout(commit, git, reviewed, utc, generated, stale):
    commit({"here/a.ll": generated, "away/b.ll": generated})
    commit({"here/a.ll": stale, "away/b.ll": stale})
    git("sparse-checkout", "set", "here")
    assert reviewed("HEAD~1") == {"away/b.ll": "modified", "here/a.ll": "modified"}
    assert "\n1 updated;" in utc("update", "--changed", "HEAD~1").stderr


def test_a_submodule(commit, git, reviewed, utc, bench, generated, stale):
    git("init", "origin")
    commit({"origin/a.ll": generated}, cwd=bench.folder / "origin")
    git("submodule", "add", "./origin", "sub")
    git("commit", "-m", "add")
    bench.write(stale, "sub/a.ll")
    assert reviewed() == reviewed("sub") == reviewed("sub/a.ll") == {"sub/a.ll": "modified"}
    assert utc("update", "--check", "--changed").stdout == "stale: sub/a.ll\n"
    git("commit", "-am", "stale", cwd=bench.folder / "sub")
    git("commit", "-am", "move the submodule")
    assert reviewed("HEAD^!") == {"sub/a.ll": "modified"}
    git("submodule", "deinit", "sub")
    done = utc("review", "HEAD^!")
    assert done.returncode == 0 and "submodule" in done.stdout


def in_ir(**operations):
    body = "\ndefine i32 @{}(i32 %a) nounwind {{\n  %r = {} i32 %a, 5\n  ret i32 %r\n}}\n"
    return "".join(body.format(*each) for each in operations.items())


def in_c(**operations):
    signs = {"add": "+", "xor": "^", "or": "|", "and": "&"}
    return "".join(
        f"\nint {n}(int a) {{ return a {signs[o]} 5; }}\n" for n, o in operations.items()
    )


BASE = {"f": "add", "g": "xor"}
FORMS = {
    "llc": (X86, in_ir, ";", "a.ll"),
    "clang": (CLANG, in_c, "//", "a.c"),
}


@pytest.fixture
def rebase(commit, git, bench, llvm_bin):
    """Leaves a rebase in conflict: each side has its functions, and main has newer checks."""

    def run(form, on_main, on_topic):
        command, spell, marker, name = FORMS[form]

        def version(functions, is_new):
            path = bench.write(source(command, body=spell(**functions), marker=marker), name)
            assert api.update(path, llvm_bin=llvm_bin)[0].status == "updated"
            text = path.read_text()
            return {name: text if is_new else re.sub(r"(CHECK(-\w+)?:.*)", r"\1 old", text)}

        added_on_main = {each: on_main[each] for each in on_main.keys() - BASE.keys()}
        expected = version(on_topic | added_on_main, True)[name]
        commit(version(BASE, False))
        git("switch", "-c", "topic")
        commit(version(on_topic, False))
        git("switch", "main")
        commit(version(on_main, True))
        git("rebase", "main", "topic", status=1)
        return bench.folder / name, expected

    return run


@pytest.mark.parametrize(
    "form, on_main, on_topic",
    [
        ("clang", BASE, {"new": "or"} | BASE),
        ("clang", BASE, {"g": "xor"}),
        ("llc", BASE, {"g": "xor"}),
        ("clang", BASE | {"last": "and"}, {"new": "or"} | BASE),
    ],
)
def test_the_index_settles_a_conflict_in_the_input(rebase, utc, form, on_main, on_topic):
    path, expected = rebase(form, on_main, on_topic)
    done = utc("update", path)
    assert done.returncode == 0, done.stderr
    assert path.read_text() == expected


def test_an_edit_made_during_the_rebase_is_kept(rebase, utc):
    path, expected = rebase("clang", BASE, {"new": "or"} | BASE)
    path.write_text(path.read_text() + "\n// A remark.\n")
    assert utc("update", path).returncode == 0
    assert "// A remark." in path.read_text() and labels(path.read_text()) == labels(expected)


def test_input_that_both_sides_changed_is_refused(rebase, utc):
    path, _ = rebase("clang", BASE | {"g": "and"}, BASE | {"g": "or"})
    before = path.read_text()
    done = utc("update", path)
    assert done.returncode == 2 and "merge conflict" in done.stderr and path.read_text() == before

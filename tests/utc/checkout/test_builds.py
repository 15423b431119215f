"""Finding a checkout's build, and using its tools and its lit configuration."""

import shutil

import pytest

from tests.checkout import Checkout
from tests.samples import NEGATE, X86, source

TEST = "llvm/test/X86/a.ll"


def marked_builds(checkout, *names):
    """Builds whose llc each spell `negl` as `neg_` and a number."""
    builds = [checkout.add_build(name) for name in names]
    for number, build in enumerate(builds):
        checkout.change_llc(build / "bin", f"s/negl/neg_{number}/")
    return builds


@pytest.mark.parametrize("place", ["build", "out/debug", "llvm/b", "../obj", "../builds/release"])
def test_a_build_inside_or_beside_beats_the_llvm_on_path(checkout, inside, llvm_bin, place):
    [build] = marked_builds(checkout, place)
    test = checkout.write(TEST, source(X86))
    done = inside("utc", "update", "a.ll", cwd="llvm/test/X86", path=[llvm_bin])
    assert "neg_0" in test.read_text() and f"({build}/bin)" in done.stderr
    assert f"build {build}" in " ".join(inside("utc", "doctor").stdout.split())


def test_several_builds_are_listed_once(checkout, inside, stale):
    builds = marked_builds(checkout, "one", "two")
    paths = [checkout.write(f"{suite}/test/a.ll", stale) for suite in ("llvm", "clang")]
    for done in (inside("utc", "update", *paths), inside("utc", "doctor")):
        assert done.returncode == 2 and done.stderr.count("has 2 builds") == 1
        assert all(f"--build {each}" in done.stderr for each in builds)
    assert {path.read_text() for path in paths} == {stale}


@pytest.mark.parametrize("way", ["option", "key", "PATH", "folder", "variable", "test path"])
def test_ways_to_choose_a_build(checkout, updated, stale, way):
    second = marked_builds(checkout, "one", "two")[1]
    test = checkout.write(TEST, stale)
    if way == "key":
        checkout.write("utc.toml", 'build = "two"\n')
    words = {"option": ["--build", "two", TEST], "test path": ["two/test/X86/a.ll"]}
    variable = {"UTC_LLVM_BIN": f"{second}/bin"} if way == "variable" else {}
    path, cwd = [second / "bin"] * (way == "PATH"), "two/bin" if way == "folder" else "."
    updated(*words.get(way, [test]), env=variable, path=path, cwd=cwd)
    assert "neg_1" in test.read_text() and (second / "test/loads").exists()


def test_nested_unbuilt_and_foreign_builds_do_not_count(checkout, updated, stale, tools):
    marked_builds(checkout, "build", "build/NATIVE")
    shutil.rmtree(checkout.add_build("only-configured") / "bin")
    foreign = Checkout(checkout.top.with_name("other"), tools).add_build("../other-build")
    test = checkout.write(TEST, stale)
    updated(TEST, path=[foreign / "bin"])
    assert "neg_0" in test.read_text()


def test_a_worktree_inside_the_checkout_does_not_get_its_build(checkout, updated, llvm_bin, tools):
    marked_builds(checkout, "build")
    test = Checkout(checkout.top / "worktree", tools).write(TEST, source(X86))
    updated(test, path=[llvm_bin])
    assert "negl" in test.read_text()


def test_another_projects_build_leaves_the_tools_on_path(bench, utc):
    for name in (".git/HEAD", "CMakeLists.txt"):
        bench.write("", name)
    bench.write(f"CMAKE_HOME_DIRECTORY:INTERNAL={bench.folder}\n", "build/CMakeCache.txt")
    assert "negl" in bench.update(source(X86), name="test/a.ll", lit=False)


def test_a_folder_that_is_no_build_is_an_error(checkout, inside, stale):
    done = inside("utc", "update", "--build", "llvm", checkout.write(TEST, stale))
    assert done.returncode == 2 and "llvm is no build folder" in done.stderr


def test_a_tool_that_the_build_lacks_is_not_taken_from_path(checkout, inside, llvm_bin, stale):
    (checkout.add_build() / "bin/llc").unlink()
    done = inside("utc", "update", checkout.write(TEST, stale), path=[llvm_bin])
    assert done.returncode == 2 and "--target llc" in done.stderr


@pytest.mark.parametrize("options", [(), ("--build", "build"), ("--lit-config", "build/test")])
def test_llvm_bin_beats_the_paths_in_substitutions(checkout, updated, options):
    checkout.add_build()
    checkout.change_llc("other", "s/negl/other/")
    checkout.append("llvm/test/lit.cfg.py", "config.substitutions.insert(0, ('%x86', 'llc'))\n")
    test = checkout.write(TEST, source(X86.replace("llc", "%x86")))
    updated(TEST, "--llvm-bin", "other", *options)
    assert "other %eax" in test.read_text()


def test_each_suite_is_loaded_once_and_gives_its_substitutions(checkout, updated, stale):
    build = checkout.add_build("my build")
    c_test = source("%frontend -emit-llvm %s -o -", body="int f(void) { return 1; }\n", marker="//")
    paths = [checkout.write(f"llvm/test/{n}/a.ll", stale) for n in range(3)]
    paths += [checkout.write(f"clang/test/{n}/a.c", c_test) for n in range(3)]
    assert [*updated("-j2", *paths).values()] == ["updated"] * 6
    assert [path.read_text() for path in build.rglob("loads")] == ["loaded\n"] * 2


def test_the_trees_own_lit_loads_its_configuration(checkout, updated, stale):
    checkout.add_build()
    checkout.add_own_lit()
    for name in ("lit.cfg.py", "X86/lit.local.cfg"):
        text = (checkout.top / "llvm/test/lit.cfg.py").read_text() * (name == "lit.cfg.py")
        checkout.write(f"llvm/test/{name}", f"{text}import lit.util\nlit.util.only_in_the_tree\n")
    checkout.write(TEST, stale)
    assert updated("--lit-config", "build/test", TEST) == {TEST: "updated"}


def test_a_suite_may_ask_for_an_external_shell(bench):
    bench.write("import lit.formats\nconfig.test_format = lit.formats.ShTest(True)\n", "lit.cfg.py")
    assert "negl" in bench.update(source(X86), "--lit-config", ".", lit=False)


def test_a_found_configuration_that_does_not_load_is_one_warning(checkout, inside, stale):
    checkout.add_build()
    checkout.append("llvm/test/lit.cfg.py", "lit_config.fatal('Did not find count')\n")
    paths = [checkout.write(f"llvm/test/{n}/a.ll", stale) for n in range(2)]
    done = inside("utc", "update", *paths)
    assert done.returncode == 0 and "2 updated" in done.stderr
    assert done.stderr.count("Did not find count") == 1


def test_the_suites_filecheck_options_hold(checkout, inside):
    checkout.add_build()
    options = "config.environment['FILECHECK_OPTS'] = '--implicit-check-not=GNU-stack'\n"
    checkout.append("llvm/test/lit.cfg.py", options)
    done = inside("utc", "update", checkout.write(TEST, source(X86)))
    assert done.returncode == 2 and "GNU-stack" in done.stderr


def test_unsupported_folders_are_counted_and_inputs_left_out(checkout, inside, stale):
    checkout.add_build()
    checkout.write("llvm/test/Off/lit.local.cfg", "config.unsupported = True\n")
    paths = [checkout.write(f"llvm/test/Off/deep/{n}.ll", stale) for n in range(12)]
    paths += [checkout.write("llvm/test/X86/Inputs/a.ll", stale)]
    done = inside("utc", "update", "llvm/test")
    assert done.returncode == 0 and {path.read_text() for path in paths} == {stale}
    assert done.stderr.count("is unsupported") == 1
    assert f"12 skipped; build {checkout.top}/build" in done.stderr


def test_audit_and_review_execute_nothing(checkout, inside, git, generated, stale):
    build = checkout.add_build()
    checkout.write(TEST, generated)
    for words in (["init"], ["add", "llvm"], ["commit", "-m", "tests"]):
        git(*words, cwd=checkout.top)
    checkout.write(TEST, stale)
    assert "no unchecked functions in 1 file" in inside("utc", "audit", "LLVM :: X86/a.ll").stderr
    assert "notl" in inside("utc", "review").stdout
    assert not [*build.rglob("loads")]


@pytest.mark.parametrize(
    "run, status",
    [
        ("llc < %s -mtriple=m68k-linux", 0),
        ("llc < %s -march=xtensa", 0),
        ("opt < %s -S -mtriple=csky", 0),
        ("llc < %s -mtriple=m68kk-linux", 2),
        ("llc < %s -mtriple=x68_64", 2),
        ("llc < %s -mtriple=m68k | FileCheck %s\n; RUN: llc < %s -mtriple=x68 | FileCheck %s", 2),
    ],
)
def test_an_unbuilt_target_is_skipped_but_not_a_misspelt_one(bench, utc, tools, run, status):
    if {"m68k", "xtensa", "csky"} & {*tools.version("llc").targets}:
        pytest.skip("this LLVM has the experimental targets")
    path = bench.write(source(run))
    done = utc("update", path)
    assert (done.returncode, "not built" in done.stderr) == (status, not status)
    assert path.read_text().endswith(NEGATE)


def test_clang_alone_tells_its_targets(bench, utc, tools):
    (bench.folder / "bin").mkdir()
    (bench.folder / "bin/clang").symlink_to(tools.require("clang"))
    body = "// REQUIRES: nvptx-registered-target\nint f(void) { return undeclared; }\n"
    text = source("%clang_cc1 -triple nvptx64 -emit-llvm %s -o -", body=body, marker="//")
    assert "undeclared" in bench.refuse(text, "--llvm-bin", "bin", name="a.c")


def test_opt_alone_rules_out_no_target(bench, tools):
    (bench.folder / "bin").mkdir()
    (bench.folder / "bin/opt").symlink_to(tools.require("opt"))
    text = "; REQUIRES: nvptx-registered-target\n" + source("opt < %s -S -mtriple=nvptx64")
    assert "CHECK-LABEL" in bench.update(text, "--llvm-bin", "bin", lit=False)

"""Suites that are not LLVM's, with no set-up."""

import json
import shutil
import sys

import pytest

from tests.samples import NEGATE, NVPTX, X86, source

CONFIG = """\
import os, lit.formats
config.name = "demo.suite"
config.suffixes = [".mlir", ".s", ".toy", ".py", ".wast", ".ll"]
config.excludes = ["lit.cfg.py"]
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.substitutions.append(("ROUNDTRIP", "xdsl-opt %s | xdsl-opt | filecheck %s"))
"""
STALE = "# RUN: llvm-mc -triple=x86_64 %s | FileCheck %s\n# CHECK: addl $1, %eax\naddl $2, %eax\n"


@pytest.fixture
def project(bench, command):
    command("git", "init")
    bench.write(CONFIG, "tests/lit.cfg.py")
    return bench


def test_a_bare_fix_takes_xdsl_to_green(project, command, utc):
    code = "%0 = arith.constant 7 : i32\n%1 = arith.addi %0, %0 : i32\n"
    checks = "// CHECK: %{{\\d+}} = arith.constant 7 : i32\n// CHECK-NEXT: %{{\\d+}} = arith.addi"
    by_hand = f"// RUN: ROUNDTRIP\n{checks} %0, %0 : i32\n{code}"
    path = project.write(by_hand.replace("constant 7", "constant 6", 1), "tests/a/by-hand.mlir")
    new = project.write(f"// RUN: xdsl-opt %s | filecheck %s\n{code}", "tests/new.mlir")
    assert utc("update", new).returncode == 0
    new.write_text(new.read_text().replace("%0 = arith.constant 7", "%0 = arith.constant 8"))
    assert "Failed: 2" in command("lit", "tests").stdout
    assert "1 updated, 1 mended" in utc("fix").stdout
    assert command("lit", "tests").returncode == 0 and path.read_text() == by_hand
    assert utc("audit", "--fail-on-dead", "tests").returncode == 0


@pytest.mark.skipif(not shutil.which("wasm-opt"), reason="no Binaryen")
def test_a_bare_fix_takes_binaryen_to_green(project, command, utc):
    code = '(module (func (export "f") (result i32) (i32.add (i32.const 1) (i32.const 2))))\n'
    path = project.write(f";; RUN: wasm-opt %s -O -S -o - | FileCheck %s\n{code}", "tests/a.wast")
    assert utc("update", path).returncode == 0
    assert ";; CHECK-NEXT: (i32.const 3)" in " ".join(path.read_text().split())
    path.write_text(path.read_text().replace("const 2", "const 4"))
    assert "1 updated" in utc("fix").stdout and command("lit", "tests").returncode == 0


IR = "define i32 @f(i32 %a) {\\n  %sum = add i32 %a, 1\\n  ret i32 %sum\\n}"
MLIR = "module {\\n  func.func @f(%a: i32) -> i32 {\\n    return %a : i32\\n  }\\n}"


@pytest.mark.parametrize(
    ("printed", "wanted"),
    [("one\\ntwo", "# CHECK-NEXT: two"), (IR, "ret i32 [[SUM]]"), (MLIR, "return %[[A]]")],
)
def test_checks_for_a_script(project, command, utc, printed, wanted):
    text = (
        f'#!/usr/bin/env python3\n# RUN: {sys.executable} %s | FileCheck %s\nprint("{printed}")\n'
    )
    new = project.update(text, name="tests/front.py", lit=False)
    assert new.startswith("#!/usr") and wanted in new
    assert command("lit", "tests").returncode == 0
    project.write(new.replace('two"', '2"').replace("%a, 1", "%a, 2"), "tests/front.py")
    assert utc("fix", "--risky").returncode == 0 == command("lit", "tests").returncode


@pytest.mark.parametrize("marker", ["--", "%", ";;", "!"])
def test_checks_take_the_comments_of_the_run_line(project, marker):
    text = f"{marker} RUN: tail -n 2 %s | tr a-z A-Z | FileCheck %s\n\none\ntwo\n"
    new = project.update(text, name="tests/a.toy", lit=False)
    assert [line for line in new.splitlines() if not line.startswith(marker)] == ["", "one", "two"]


@pytest.mark.parametrize("has_cmake", [False, True])
def test_the_record_of_any_build(project, command, utc, has_cmake):
    top = project.folder
    site = f"config.test_exec_root = '{top}/out/run'\nroot = '{top}'\n"
    site += "lit_config.load_config(config, root + '/tests/lit.cfg.py')\n"
    project.write(site, "out/t/lit.site.cfg.py")
    project.write("", "tests/lit.site.cfg.py.in")
    if has_cmake:
        project.write(f"CMAKE_HOME_DIRECTORY:INTERNAL={top}\n", "out/CMakeCache.txt")
        project.write("", "CMakeLists.txt")
    project.write(STALE, "tests/a.s")
    assert command("lit", "out/t").returncode == 1
    assert "1 mended" in utc("fix").stdout and command("lit", "out/t").returncode == 0


def test_an_xunit_report(project, command, utc):
    for name in ("top.s", "v1.2/inner.s"):
        project.write(STALE, f"tests/{name}")
    command("lit", "tests", "--xunit-xml-output=report.xml")
    assert "2 mended" in utc("fix", "--failed=report.xml").stdout


def test_what_cannot_be_run_is_called_so(project, utc):
    project.write("# RUN: no-such-tool %s | FileCheck %s\n# CHECK: a\n", "tests/a.s")
    [test] = json.loads(utc("fix", "--format=json", "tests").stdout)["tests"]
    assert test["outcome"] == "cannot-run" and "1 cannot run" in utc("fix", "tests").stdout


def test_the_end_of_a_traceback_is_shown(project, utc):
    calls = "".join(f"def f{n}(): f{n + 1}()\n" for n in range(20))
    project.write(f"# RUN: {sys.executable} %s\n{calls}f0()\n", "tests/deep.py")
    said = utc("fix", "--format=json", "tests").stdout
    assert "'f20' is not defined" in json.loads(said)["causes"][0]["summary"]


def test_git_applies_a_diff(project, command, utc):
    path = project.write(STALE, "tests/a b.s")
    for tool in (["git", "apply"], ["patch", "-p0"]):
        path.write_text(STALE)
        assert command(*tool, stdin=utc("fix", "--diff", path).stdout).returncode == 0
        assert "CHECK: addl $2" in path.read_text()


def test_names_as_git_quotes_them(project, command, utc):
    project.write(STALE, "tests/größe.s")
    listed = command("git", "ls-files", "--others", "*.s").stdout
    assert listed[0] == '"' and "1 mended" in utc("fix", "-", stdin=listed).stdout


@pytest.mark.parametrize("size", [4, 7, 32])
def test_conflict_markers_of_any_size(bench, utc, size):
    good = bench.update(source(X86))
    line = next(line for line in good.splitlines(True) if "negl" in line)
    sides = f"{'<' * size} a\n{line}{'=' * size}\n{line.replace('negl', 'negq')}{'>' * size} b\n"
    assert bench.update(good.replace(line, sides)) == good


FENCE = "define void @f() {\n  fence seq_cst\n  ret void\n}\n"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("; RUN: true\n; XFAIL *\n", "`XFAIL` has no colon"),
        ("; RUN: llc < %s\n; RUN: llc  < %s\n", "repeats the one at line 1"),
        ("; RUN: echo a | FileCheck %s\n; CHECK: a\n; Prose.\n; GFX8: s_endpgm\n", "`GFX8`"),
        ("; REQUIRES: assert\n; RUN: true\n", "is `asserts` meant?"),
        ("; RUN: opt -S %s | FileCheck %s\n; CHECK: shuffle\n", "the test's own path"),
        (f"; RUN: llc -mtriple=aarch64 < %s | FileCheck %s\n; CHECK: dmb ish\n{FENCE}", "ishld"),
        (source(NVPTX, body=f"; CHECK-NOT: ld.param.u32{NEGATE}"), "some have `ld.param.b32`"),
    ],
)
def test_a_test_that_cannot_fail(project, utc, text, told):
    project.write(text, "tests/shuffle.ll")
    done = utc("audit", "--run", "--fail-on-dead", "tests")
    assert done.returncode == 1 and told in done.stderr


def test_what_only_looks_so(project, utc):
    runs = "; REQUIRES: asserts || sm_70\n; RUN: llc -mtriple=aarch64 < %s | FileCheck %s\n"
    runs += "; RUN: true\n; RUN: export A=1\n; RUN: true\n"
    checks = "; RUN twice, to be sure.\n; CHECK: dmb ish{{$}}\n; CHECK-NOT: dsb\n"
    project.write(runs.replace("asserts", "!asserts || asserts") + checks + FENCE, "tests/a.ll")
    assert utc("audit", "--run", "--fail-on-dead", "tests").returncode == 0


def test_an_expectation_that_nothing_verifies(bench, utc):
    bench.write("// RUN: %clang_cc1 -fsyntax-only %s\nint a; // expected-error {{no}}\n", "a.c")
    assert "a.c:2: warning: dead check: no RUN line has a -verify" in utc("audit", "a.c").stderr


@pytest.mark.parametrize(
    "text",
    [
        "# RUN: echo %t.o | FileCheck %s\n# CHECK: Output/a.toy.tmp.o\n",
        "# RUN: echo %t | FileCheck %s -DHERE=%S\n# CHECK: [[HERE]]/\n",
        "# RUN: mkdir %t.d && cd %t.d && cat ../../lit.cfg.py\n",
        "# RUN: echo hi > %t\n# RUN: cat Output/a.toy.tmp\n",
    ],
)
def test_a_test_that_passes_by_the_place_of_its_temporary_files(project, command, utc, text):
    path = project.write(text, "tests/a.toy")
    assert command("lit", "tests").returncode == 0
    assert "1 passing" in utc("fix", path).stdout and path.read_text() == text


def test_such_a_test_is_mended_around_its_path(project, command, utc):
    text = "# RUN: echo %t size 2 | FileCheck %s -DHERE=%S\n# CHECK: [[HERE]]/{{.*}} size 1\n"
    path = project.write(text, "tests/a.toy")
    assert utc("fix", path).returncode == 0
    assert path.read_text() == text.replace("size 1", "size 2")


def test_a_check_of_one_number(project, utc):
    text = "# RUN: seq 7 9 | FileCheck %s\n# CHECK: 7\n# CHECK-NEXT: 600\n# CHECK-NEXT: 9\n"
    chain = project.write(text, "tests/chain.toy")
    alone = project.write("# RUN: echo 644 | FileCheck %s\n# CHECK: 600\n", "tests/alone.toy")
    assert "prints nothing like `600`" in utc("fix", chain, alone).stdout
    assert chain.read_text() == text.replace("600", "8")


def test_the_header_goes_below_pythons_encoding(project, utc):
    top = "#!/usr/bin/env python3\n# -*- coding: latin-1 -*-\n"
    path = project.write(f"{top}# RUN: %python %s | FileCheck %s\nprint(1)\n", "tests/a.py")
    assert utc("update", path).returncode == 0 and path.read_text().startswith(top + "# NOTE")
    assert "1 unchanged" in utc("update", "tests").stderr


def test_a_repair_that_is_not_written_is_annotated(project, utc):
    path = project.write(STALE, "tests/a.s")
    assert "::error file=tests/a.s" in utc("fix", "--check", "--format=github", path).stdout


def test_rusts_revisions_are_prefixes(project, command, utc):
    text = "//@ revisions: x86 arm\n// CHECK-LABEL: @f\nfn f() {}\n// x86: add i32\n"
    path = project.write(text, "tests/a.rs")
    command("git", "add", ".")
    command("git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-m", "a")
    path.write_text(text.replace("add", "sub"))
    assert "+ sub i32" in utc("review").stdout


@pytest.mark.parametrize("pipefail", [False, True])
def test_a_reader_that_stops_early_ends_its_pipeline(project, utc, pipefail):
    external = f"config.test_format.execute_external = True\nconfig.pipefail = {pipefail}\n"
    project.write(CONFIG + external, "tests/lit.cfg.py")
    path = project.write("# RUN: yes | head -1 | FileCheck %s\n# CHECK: y\n", "tests/a.toy")
    assert utc("fix", path).returncode == pipefail

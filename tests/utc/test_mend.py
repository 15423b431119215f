import json

import pytest

from utc import api

FLAGS = """\
; RUN: opt -S -passes=instcombine %s | FileCheck %s

define i32 @f(i8 %x) {
; CHECK-LABEL: @f(
; CHECK:   [[WIDE:%.*]] = zext i8 %x to i32
; CHECK:   add i32   [[WIDE]], 1
  %wide = zext i8 %x to i32
  %r = add i32 %wide, 1
  ret i32 %r
}
"""
MENDED = FLAGS.replace("add i32   [[", "add nuw nsw i32   [[")
ATOMIC = """\
; RUN: opt -S -passes=lower-atomic %s | FileCheck %s

define i32 @f(ptr %p) {
; CHECK-LABEL: @f(
; CHECK: load atomic i32, ptr %p acquire, align 4
  %r = load atomic i32, ptr %p acquire, align 4
  ret i32 %r
}
"""


def test_a_folder_is_mended_and_reported_by_edit(bench, utc):
    paths = [bench.write(FLAGS, f"tests/{name}.ll") for name in "ab"]
    bench.write(MENDED, "tests/passing.ll")
    done = utc("mend", "tests")
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(
        "`nuw nsw` was added to `add`: 2 checks in 2 tests [8e231924]\n  tests/a.ll:6\n"
    )
    assert done.stderr.endswith("2 proved, 0 tested, 0 not checked.\n2 mended, 1 passing\n")
    assert [path.read_text() for path in paths] == [MENDED, MENDED]
    bench.assert_passes(paths[0])


def test_check_diff_and_json_write_nothing(bench, utc):
    path = bench.write(FLAGS)
    assert utc("mend", "--check", path).returncode == 1
    done = utc("mend", "--diff", path)
    assert done.returncode == 0 and "+; CHECK:   add nuw nsw i32   [[WIDE]], 1\n" in done.stdout
    assert "::error file=" in utc("mend", "--check", "--format=github", path).stdout
    report = json.loads(utc("mend", "--check", "--format=json", path).stdout)
    ((file,), (group,)) = report["files"], report["groups"]
    old, new = (text.splitlines()[5] for text in (FLAGS, MENDED))
    assert file["status"] == "stale"
    assert file["edits"] == [{"line": 6, "old": old, "new": new, "group": group["id"]}]
    assert path.read_text() == FLAGS


@pytest.mark.parametrize(
    "saved", [lambda text: text.replace("\n", "\r\n"), str.rstrip, lambda t: t.replace("   ", "\t")]
)
def test_files_as_people_save_them(bench, utc, saved):
    path = bench.write(saved(FLAGS))
    assert utc("mend", path).returncode == 0
    assert path.read_bytes().decode() == saved(MENDED)


def test_a_lost_atomic_needs_risky(bench, utc):
    path = bench.write(ATOMIC)
    done = utc("mend", path)
    assert done.returncode == 1 and path.read_text() == ATOMIC
    assert (
        "atomic-lowering" in done.stderr and "+ ; CHECK: load i32, ptr %p, align 4" in done.stderr
    )
    assert utc("mend", "--risky", path).returncode == 0
    bench.assert_passes(path)


def test_a_violated_negative_is_left_even_with_risky(bench, utc):
    text = FLAGS + "; CHECK-NOT: ret\n"
    path = bench.write(text)
    done = utc("mend", "--risky", "test.ll")
    assert done.returncode == 1 and path.read_text() == text
    assert "test.ll:11: error: the output has `ret`, which is forbidden" in done.stderr
    assert "1 edit was certain" in done.stderr


@pytest.mark.parametrize("run", ["opt -S -passes=no-such-pass %s 2>&1", "./fake/crash"])
def test_an_error_or_a_crash_is_never_mended(bench, utc, run):
    crash = bench.tool("crash", "echo add nuw i32; kill -SEGV $$")
    text = f"; RUN: {run.replace('./fake/crash', str(crash))} | FileCheck %s\n; CHECK: add i32\n"
    path = bench.write(text)
    assert utc("mend", "--risky", path).returncode == 2
    assert path.read_text() == text


def test_nothing_is_written_unless_every_run_line_passes(bench, utc):
    text = FLAGS + "; RUN: not grep nuw %s --count --max-count=2 | grep 1\n"
    path = bench.write(text)
    assert utc("mend", path).returncode == 1
    assert path.read_text() == text


def test_generated_checks_are_left_to_update(bench, utc):
    source = FLAGS.replace("; CHECK", "; HAND").replace("\n\n", "\n; RUN: cat %s >/dev/null\n\n", 1)
    by_hand = "; RUN: cat %s | opt -S -passes=instcombine | cat | FileCheck %s --check-prefix=HAND"
    text = bench.update(source.replace("; RUN: cat %s >/dev/null", ""), lit=False)
    path = bench.write(text.replace("FileCheck %s\n", f"FileCheck %s\n{by_hand}\n", 1))
    assert utc("mend", path).returncode == 0
    assert "; HAND:   add nuw nsw i32   [[WIDE]], 1" in path.read_text()
    stale = path.read_text().replace("= add nuw nsw", "= add")
    done = utc("mend", bench.write(stale))
    assert done.returncode == 1 and "utc update" in done.stderr and path.read_text() == stale


def test_one_test_settles_the_doubt_of_another(bench, utc):
    def write(name, check, *printed):
        bench.write("".join(f"{each}\n" for each in printed), f"{name}.out")
        return bench.write(
            f"# RUN: cat %S/{name}.out | FileCheck %s\n# CHECK: {check}\n", f"{name}.txt"
        )

    doubtful = write("a", "move wide left, right", "move tall left, right", "move thin left, right")
    certain = write("b", "copy wide up, down", "copy thin up, down")
    assert utc("mend", doubtful).returncode == 1
    assert utc("mend", doubtful, certain).returncode == 0
    assert "move thin left" in doubtful.read_text()


def test_no_path_of_this_machine_gets_into_a_check(bench, utc):
    run = "; RUN: not llc < %s 2>&1 | FileCheck %s\n"
    path = bench.write(f"{run}; CHECK: error: wanted a top-level thing here\nnonsense\n")
    assert utc("mend", path, "--risky").returncode == 0
    assert "expected top-level entity" in path.read_text() and "/bin/" not in path.read_text()
    bench.assert_passes(path)


def test_a_part_of_a_split_file(bench, utc):
    run = "; RUN: split-file %s %t\n; RUN: opt -S -passes=instcombine %t/a.ll | FileCheck %t/a.ll\n"
    other = ";--- b.ll\n; CHECK: add i32\n"
    path = bench.write(f"{run};--- a.ll\n{FLAGS.partition(chr(10))[2]}{other}")
    assert utc("mend", path).returncode == 0
    assert path.read_text().endswith(MENDED.partition("\n")[2] + other)


def test_one_bad_file_does_not_stop_the_others(bench, utc):
    path = bench.write(FLAGS)
    expected_to_fail = bench.write("; XFAIL: *\n" + FLAGS, "xfail.ll")
    done = utc("mend", "missing.ll", expected_to_fail, path)
    assert done.returncode == 2 and done.stderr.endswith("1 mended, 1 skipped, 1 failed\n")


def test_the_tests_that_lit_failed(bench, utc, command):
    bench.assert_passes(bench.write(MENDED, "passing.ll"))
    path = bench.write(FLAGS)
    assert command("lit", "-o", "report.json", ".").returncode == 1
    assert utc("mend", "--failed", "report.json").stderr.endswith("\n1 mended\n")
    assert path.read_text() == MENDED


def test_the_api(bench, llvm_bin):
    path = bench.write(FLAGS)
    (result,) = api.mend(path, check=True, llvm_bin=llvm_bin)
    assert (result.status, result.edits[0].new) == ("stale", MENDED.splitlines()[5])


def test_audit_warns_of_dead_checks(bench, utc):
    bench.write(MENDED + "; CHECK-LABLE: @g(\n")
    bench.write("# RUN: llvm-mc %s\n# CHECK: nop\n", "other.s")
    done = utc("audit", ".")
    assert done.returncode == 0
    assert "test.ll:11: warning: dead check: `CHECK-LABLE` is no directive" in done.stderr
    done = utc("audit", "--fail-on-dead", "--format=json", ".")
    found = [(each["path"], each["line"]) for each in json.loads(done.stdout)["dead"]]
    assert done.returncode == 1 and found == [("./other.s", 2), ("./test.ll", 11)]


def test_checks_that_another_test_reads_are_not_dead(bench):
    bench.write(MENDED + "; OTHER-LABEL: @f(\n")
    bench.write("; RUN: opt -S %S/test.ll | FileCheck %S/test.ll --check-prefix=OTHER\n", "b.ll")
    assert not api.audit(bench.folder).dead

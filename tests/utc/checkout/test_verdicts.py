"""What `--check` passes, and what the Python filecheck can judge."""

import pytest

from tests.samples import HALF_ADD, NEGATE, NVPTX, OPT, X86, source

PYTHON = {"UTC_FILECHECK": "python"}
LOOP = """
define void @loop(i32 %n) {
entry:
  br label %again
again:
  %i = phi i32 [ 0, %entry ], [ %next, %again ]
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %again
exit:
  ret void
}
"""


@pytest.mark.parametrize("env", [{}, PYTHON])
def test_check_sees_past_a_sticky_function(bench, utc, env):
    text = bench.update(source(NVPTX, body=NEGATE + HALF_ADD), lit=False)
    text = text.replace("UTC_ARGS:", "UTC_ARGS: --function add")
    assert utc("update", "--check", bench.write(text), env=env).returncode == 0
    done = utc("update", "--check", bench.write(text.replace("sub i32", "or i32")), env=env)
    assert done.returncode == 2 and "this generated check fails" in done.stderr


def test_check_leaves_hand_written_checks_to_lit(bench, utc, generated):
    assert utc("update", "--check", bench.write(generated + "; CHECK: absent\n")).returncode == 0


@pytest.mark.parametrize(
    "text, doubt",
    [
        (source(OPT, body=LOOP), "variables"),
        (source(f"{X86} | FileCheck %s --implicit-check-not absent"), "--implicit-check-not"),
        (source("not llvm-mc -triple=x86_64 %s 2>&1", body="wrong\n", marker="#"), "numeric"),
        (source(X86) + "; CHECK: .Lfunc_end[[#0x0]]\n", "cannot read"),
    ],
)
def test_what_the_python_filecheck_cannot_judge_is_not_written(bench, utc, text, doubt):
    name = "a.s" if text.startswith("#") else "a.ll"
    expected = bench.update(text, name=name, lit=False)
    path = bench.write(text, name)
    done = utc("update", path, env=PYTHON)
    assert done.returncode == 2 and path.read_text() == text
    assert doubt in done.stderr and "LLVM's own FileCheck" in done.stderr
    assert utc("update", "--no-verify", path, env=PYTHON).returncode == 0
    assert path.read_text() == expected


def test_the_python_filecheck_still_refuses_a_wrong_file(bench, utc, stale):
    path = bench.write(
        stale.replace("%s\n", "%s -allow-deprecated-dag-overlap\n") + "; CHECK: absent\n"
    )
    done = utc("update", path, env=PYTHON)
    assert done.returncode == 2 and "the new checks would fail" in done.stderr

import pytest

from checkgen.audit.dead import find_dead
from checkgen.testfile.file import TestFile
from utc.runner.script import read_script

RUN = "llc < %s | FileCheck %s --check-prefixes=CHECK,GFX9"


def causes(line, run=RUN):
    test = TestFile(f"; RUN: {run}\n\n{line}\n", ".ll")
    return [each.cause for each in find_dead(test, read_script(test).steps)]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("; CHECK-NEXT ret void", "write `CHECK-NEXT:`"),
        ("; CHECK : ret void", "write `CHECK:`"),
        ("; CHECK store i32 %a, ptr %p", "write `CHECK:`"),
        ("; CHECK ret void", "write `CHECK:`"),
        ("; GFX9; v_mov_b32 v0", "write `GFX9:`"),
        ("; CHECK-LABLE: f:", "write `CHECK-LABEL`"),
        ("; CHECK_NEXT: ret", "write `CHECK-NEXT`"),
        ("; CHECK-next: ret", "write `CHECK-NEXT`"),
        ("; CHECK-NXET: ret", "write `CHECK-NEXT`"),
        ("; CHECK-COUNT2: nop", "write `CHECK-COUNT-2`"),
        ("; CHECK{literal}: [[1]]", "`{LITERAL}`"),
        ("; CHEKC: ret", "is `CHECK` meant?"),
        ("; GFX8-NEXT: s_endpgm", "no RUN line names the prefix `GFX8`"),
        ("; GFX8: s_endpgm", "no RUN line names the prefix `GFX8`"),
        ("; CHECK-ARM: bx lr", "no RUN line names the prefix `CHECK-ARM`"),
        ("  ret void ; CHECK-NXT: ret", "write `CHECK-NEXT`"),
    ],
)
def test_dead(line, words):
    (cause,) = causes(line)
    assert words in cause


@pytest.mark.parametrize(
    "line",
    [
        "; CHECK: ret",
        "; CHECK that the value is returned",
        "; CHECK-NEXT is used here because of the order",
        "; GFX9 has no such instruction",
        "; Check: the result",
        "; COM: CHECK-LABLE: f",
        "; TODO: CHECK-NEXT ret",
        "; FIXME-NEXT: ret",
        "; CHECK-TODO: ret",
        "; NOTE: ret",
        "; PR1234: crash",
        "; XUN: llc < %s | FileCheck %s",
        "; UNUSED: {{.*}}",
        '@s = constant [9 x i8] c"; CHEKC: "',
    ],
)
def test_not_dead(line):
    assert not causes(line)


@pytest.mark.parametrize(
    "run",
    [
        "llc < %s | FileCheck %s --check-prefix=CHECK-%os",
        "llc < %s | FileCheck %s %{options}",
        "%compile-and-check",
    ],
)
def test_substitutions_may_name_a_prefix(run):
    assert not causes("; CHECK-Linux-NEXT: ret", run)


def test_checks_without_filecheck():
    assert causes("; CHECK: ret", "llc < %s") == ["no RUN line calls FileCheck"]

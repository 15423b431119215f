import pytest

from checkgen.change.assess import assess
from checkgen.change.changes import groups_of
from checkgen.change.selection import Selection, decide_by_names
from checkgen.review.flags import Flag
from checkgen.review.groups import with_groups
from checkgen.review.rewrites import Rewrite
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile
from tests.checkgen.review.samples import review
from utc.report.wording import rewrite_text
from utc.runner.script import possible_runs

IR = "; RUN: opt -S %s | FileCheck %s\ndefine void @f() {\n; CHECK-LABEL: @f(\n"
PTX = "; RUN: llc -mtriple=nvptx64 %s | FileCheck %s\ndefine void @f() {\n; CHECK-LABEL: f(\n"
TEXT = "; RUN: some-tool %s | FileCheck %s\n"
MLIR = "; RUN: mlir-opt %s | FileCheck %s\n"


def assessed(head, *lines, path="t.ll", raised=None):
    """Each line is a check's old and new text, after `CHECK`. None is for no line."""
    edits, text = [], head
    for old, new in lines:
        if old != new:
            written = () if new is None else (f"; CHECK{new}",)
            edits.append(Edit(text.count("\n") + 1, int(old is not None), written))
        text += "" if old is None else f"; CHECK{old}\n"
    test = TestFile(text + ("  ret void\n}\n" if "define" in head else ""), ".ll")
    flags = {edits[0]: [raised]} if raised else {}
    return assess(path, test, possible_runs(test), edits, set(edits), flags)


def summaries(change):
    return [rewrite_text(line.row.rewrites[0]) for line in change.hand_written]


def test_an_id_is_a_hash_of_the_fields():
    assert Rewrite("text", (), ("nuw nsw",), "add").id == "8e231924"
    assert Rewrite("text", ("a",), ()).id != Rewrite("text", (), ("a",)).id


@pytest.mark.parametrize(
    ("head", "lines"),
    [
        (IR, [(": [[A:%.*]] = add i32   %x, 1", ": [[A:%.*]] = add nsw i32   %x, 1")]),
        (IR, [(": %1 = neg i32 %x", ": %2 = neg i32 %x"), (": add i32 %1", ": add nsw i32 %2")]),
        (IR, [(": load i8", ": load i8"), (None, "-NEXT: freeze i8 %a"), ("-NEXT: ret",) * 2]),
        (PTX, [("-DAG: ld.u32 %r1, [a];", "-DAG: ld.b32 %r1, [a];")]),
        (MLIR, [(": %[[A:.*]] = tensor.pack %x", ": %[[A:.*]] = linalg.pack %x")]),
        (TEXT, [(": t.s:[[@LINE]]: error: bad operand", ": t.s:[[@LINE]]: error: wrong operand")]),
    ],
)
def test_a_hand_written_edit_has_the_id_that_review_gives_it(head, lines):
    change = assessed(head, *lines)
    file = review(change.old.decode(), change.new.decode())
    (group,) = with_groups([file, file._replace(path="other.ll")]).groups
    assert change.hand_written[-1].group == group.id
    assert all(function.is_covered_by({group.id}) for function in change.functions)


def test_a_signature_over_two_checks_is_one_statement():
    head = "; RUN: opt -S %s | FileCheck %s\ndefine void @f(ptr %p) {\n"
    label = ("-LABEL: define void @f(",) * 2
    change = assessed(head, label, ("-SAME: ptr nocapture %p) {", "-SAME: ptr %p) {"))
    assert summaries(change) == ["`nocapture` was dropped from `define`"]


def test_what_review_never_groups_is_still_in_a_group():
    change = assessed(
        IR,
        (": %1 = neg i32 %x", ": %2 = neg i32 %x"),
        (": store i8 0", None),
        (": load i8", ": load i8"),
        (": load i16", ": load i16"),
        (None, ": store i8 0"),
    )
    assert summaries(change) == ["`1` became `2`", *["checks changed places"] * 2]
    ids = {group.id for group in groups_of(change.functions)}
    assert ids == {line.group for line in change.hand_written}
    assert change.functions[0].is_covered_by(ids)


def test_a_flag_goes_to_the_edit_that_raises_it():
    change = assessed(
        PTX,
        (": ld.param.u32 %r1, [a];", ": ld.param.b32 %r1, [a];"),
        (": ld.acquire.sys.b32 %r2, [%rd1];", ": ld.relaxed.sys.b32 %r2, [%rd1];"),
    )
    names = [[flag.name for flag in line.flags] for line in change.hand_written]
    assert names == [[], ["ordering-changed"]]
    assert summaries(change)[1] == "`ld.acquire.sys.b32` became `ld.relaxed.sys.b32`"


def test_the_repairers_own_flag_holds_the_change_back():
    flag = Flag("lost-checks", "deleted")
    change = assessed(IR, (": add i8 0", None), (": ret",) * 2, raised=flag)
    assert change.functions[0].flags == (flag,)
    decisions = decide_by_names(change.functions, Selection(), Selection(), risky=False)
    assert list(decisions.values()) == ["held"]


def test_outside_functions_each_rewrite_is_a_change_but_a_join_stays_whole():
    change = assessed(
        TEXT,
        (": size 4", ": size 8"),
        (": kind old",) * 2,
        (": first", ": first second"),
        ("-NEXT: second", None),
    )
    assert [[edit.line for edit in part.edits] for part in change.functions] == [[2], [4, 5]]
    assert change.with_only(change.functions) == change.new

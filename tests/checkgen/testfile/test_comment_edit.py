import pytest

from checkgen.testfile.comment_edit import CommentEdit
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import TEST_FOLDER, TEST_STEM, Stage

CODE = "define void @f() {\n  ret void\n}\n"


@pytest.mark.parametrize(
    "script, may_change",
    [
        ("s/XLEN/i32/g", False),
        ("s/addrspace(200)/addrspace(0)/g", False),
        ("s/;//", True),
        ("s/ret/;/", True),
        (r"s/ret/\n/", True),
        ("1,3d", True),
    ],
)
def test_opt_sees_no_comment_unless_sed_can_make_code_of_it(script, may_change):
    edit = CommentEdit(TestFile(CODE, ".ll"), TestFile(f"; CHECK: ret void\n{CODE}", ".ll"))
    stages = [Stage(("sed", "-e", script, f"{TEST_FOLDER}/{TEST_STEM}.ll")), Stage(("opt", "-S"))]
    assert edit.may_change(stages, CODE) is may_change

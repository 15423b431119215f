import pytest
from hypothesis import given
from hypothesis import strategies as st

from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages import LANGUAGES

FRAGMENTS = [b"\n", b"\r\n", b"\r", b" ", b"\xef\xbb\xbf", b"\xe9", b'"', b"; A: x", b"\x0c", b"}"]
FRAGMENTS += [b"define void @f() {", b"; RUN: split-file", b";--- a.c", b'R"(', b"---", b"name: f"]
files = st.lists(st.sampled_from(FRAGMENTS), max_size=20).map(b"".join)


def comments(text, suffix):
    test = TestFile(text, suffix)
    return [line for number, line in enumerate(test.lines, 1) if test.is_comment(number)]


@given(files, st.sampled_from([*LANGUAGES, ".test"]))
def test_printing_a_test_gives_back_its_bytes(data, suffix):
    test = TestFile.parse(data, suffix)
    assert bytes(test) == data
    assert all(
        1 <= each.start <= each.line <= each.end <= len(test.lines) for each in test.functions
    )


def test_an_edit_leaves_the_other_lines_their_bytes():
    test = TestFile.parse(b"\xef\xbb\xbfa\r\nb\nc\r\n\xe9", ".c")
    edits = [Edit(5, 0, ("",)), Edit(3, 1, ("C", "C")), Edit(3, 0, ("above",)), Edit(1, 1, ())]
    assert bytes(test.edited(edits)) == b"\xef\xbb\xbfb\nabove\r\nC\r\nC\r\n\xe9\r\n"


def test_edits_may_not_overlap():
    with pytest.raises(AssertionError, match="overlap"):
        TestFile("a\nb\nc", ".ll").edited([Edit(1, 2, ()), Edit(2, 1, ())])


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".ll", '#dbg_value(x)\n@s = constant [9 x i8] c"a\n; text\n" ; a " alone\n; yes'),
        (".mlir", "#map = affine_map<(d0) -> (d0)>\n// yes"),
        (".cpp", '#if A\nauto s = R"x(\n// text)"\n// text\n)x"; char c = \'"\';\n// yes'),
        (".c", 'char *s = "a\\\n// text";\n; \n// yes'),
        (".mir", "// code\n# yes"),
    ],
)
def test_a_language_decides_what_is_a_comment(suffix, text):
    assert comments(text, suffix) == [text.rpartition("\n")[2]]


def test_a_part_has_the_language_of_its_name():
    text = "; RUN: split-file %s %t\n;--- a.c\n// c\nint f() {}\n;--- b\n; ir\ndefine void @g() {}"
    assert {"// c", "; ir"} <= set(comments(text, ".ll"))
    found = TestFile(text, ".ll").functions
    assert [(each.name, each.line, each.part) for each in found] == [("f", 4, "a.c"), ("g", 7, "b")]

import pytest

from checkgen.testfile.file import TestFile


def found(text):
    return [(each.name, each.line, each.end) for each in TestFile(text, ".cpp").functions]


def test_definitions_have_the_line_of_their_name_and_their_end():
    text = 'int\nf(int x) {\n  if (x) { g("}"); } // }\n}\nnamespace n { void h() {} }'
    assert found(text) == [("f", 2, 4), ("h", 5, 5)]


def test_attributes_are_not_names():
    assert found('extern "C" {\n__attribute__((cold)) void f() {}\n}') == [("f", 2, 2)]


@pytest.mark.parametrize(
    "text",
    [
        "void f();",
        "static void f() {}",
        "template <class T> void f() {}",
        "struct S { void f() {} };",
        "int a[] = { f(1) };",
        "#define F() \\\n  void f() {}",
        "/* void f() {} */",
    ],
)
def test_what_may_never_be_emitted_is_left_out(text):
    assert found(text) == []

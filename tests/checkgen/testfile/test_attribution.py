import pytest

from checkgen.testfile.attribution import is_module_level, label_name, source_name
from checkgen.testfile.file import TestFile


def owners(text, suffix=".ll", **options):
    return [check.function for check in TestFile(text, suffix).checks(["A"], **options)]


@pytest.mark.parametrize(
    "pattern",
    [
        "f:",
        "f(",
        "@f(",
        "define {{[^@]+}}@f",
        "define i32 @f(i32 %x) {",
        "name: f",
        "name: @f",
        "'f'",
    ],
)
def test_labels_of_every_kind(pattern):
    assert label_name(pattern) == "f"


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("@g = global i32 0", True),
        ("attributes #[[ATTR0]] = { cold }", True),
        ("[[META0]] = !{}", True),
        ("$f = comdat any", True),
        ("%pair = type { i8 }", True),
        ("$w0 = COPY [[X]]", False),
        ("[[X:%.*]] = add i32 1, 2", False),
        (f"@{'long_name' * 20}(", False),
    ],
)
def test_module_level_patterns(pattern, expected):
    assert is_module_level(pattern) == expected


def test_checks_belong_to_their_label_or_else_to_the_nearest_function():
    text = (
        "; A: @g = global\n;.\n; A: above\ndefine void @f() {\n; A: inside\n  ret void\n}\n"
        "; A-LABEL: generated:\n; A-NEXT: ret\n;.\n; A: attributes #0 = { cold }\n"
    )
    assert owners(text) == ["", "f", "f", "generated", "generated", ""]


def test_a_symbol_is_traced_to_its_function():
    assert owners("define void @f() {\n; A-LABEL: _f:\n  ret void\n}\n") == ["f"]
    (check,) = TestFile("int f(int) {}\nint g() {}\n// A-LABEL: @_Z1fi(\n", ".cpp").checks("A")
    assert (check.function, check.source.name) == ("_Z1fi", "f")
    assert source_name("_ZN2ns3getEv", {"get"}) == source_name("?get@@YAHXZ", {"get"}) == "get"


def test_stubs_are_left_out_unless_asked_for():
    assert owners("; A: {{.*}}\n") == []
    assert owners("; A: {{.*}}\n", keep_stubs=True) == [""]

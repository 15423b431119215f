import tomllib

import pytest

from checkgen.matrix.cells import make_cell, module_text, points
from checkgen.matrix.located import read_toml
from checkgen.matrix.spec import read_spec
from checkgen.problems import Problem

SPEC = """\
version = 1
template = "t.j2"
output = "{op}.ll"

[axes]
op = ["add", "nand"]
type = ["<2 x half>", -1, true]

[[targets]]
llc = "-mtriple=nvptx64 -mcpu=sm_70 -mattr=+ptx62"

[[targets]]
llc = "-mtriple=nvptx64 -mcpu=sm_70 -mattr=+ptx63"

[[exclude]]
op = [
  "add",
  "nand",
]
"""


def test_names_are_inferred():
    spec = read_spec(SPEC, "s")
    assert [each.name for each in spec.targets] == ["sm70-ptx62", "sm70-ptx63"]
    assert [each.name for each in points(spec)][:3] == ["add_2_x_half", "add_neg1", "add_true"]
    other = read_spec(SPEC.replace("nvptx64", "nvptx", 1).replace("62", "63"), "s")
    assert [each.name for each in other.targets] == ["nvptx-sm70", "nvptx64-sm70"]


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("version = 1", "", 1, "no `version`"),
        ("version = 1", "version = 3", 1, "Upgrade utc"),
        ("version = 1", "version = true", 1, "must be an integer"),
        ("template", "templat", 2, "Did you mean `template`?"),
        ('template = "t.j2"', "", 1, "exactly one template"),
        ("{op}.ll", "{opp}.ll", 3, "no axis `opp`"),
        ("{op}.ll", "{{ op }}.ll", 3, "Write an axis as {axis}"),
        ("{op}.ll", "/x.ll", 3, "relative path"),
        ('["add", "nand"]', '["add" "nand"]', 6, "bad TOML"),
        ('["add", "nand"]', "[]", 6, "some values"),
        ('["add", "nand"]', '["add", "add"]', 6, "two values"),
        ('["add", "nand"]', "[{ a = 1 }]", 6, "needs a label"),
        ('["add", "nand"]', '{ "a/b" = 1 }', 6, "may hold only"),
        ("type =", "my-type =", 7, "cannot be called"),
        ("type =", "name =", 7, "cannot be called"),
        ("type =", "".join(f"a{n} = [1, 2]\n" for n in range(17)) + "type =", 5, "the limit"),
        ("+ptx63", "+ptx63 | cat", 13, "only flags"),
        ("+ptx63", "+ptx63 'open", 13, "Close every quote"),
        ("+ptx63", "+ptx63 -o x", 13, "utc adds"),
        ("+ptx63", "+ptx62", 12, "two targets"),
        ('+ptx63"', '+ptx63"\nname = "a b"', 14, "cannot be called"),
        ('+ptx63"', '+ptx63"\nlcc = ""', 14, "Did you mean `llc`?"),
        ('  "nand",', '  "nan",', 18, "Did you mean `nand`?"),
        ("op = [\n", "target = [\n", 17, "`target` has no `add`"),
        ("op = [\n", "reason = [\n", 15, "names no axis"),
        ("[axes]", 'description = "RUN: rm"\n[axes]', 5, "would obey"),
    ],
)
def test_a_mistake_gets_its_line_and_cause(old, new, line, words):
    with pytest.raises(Problem) as raised:
        read_spec(SPEC.replace(old, new, 1), "s")
    assert raised.value.message.line == line
    assert words in str(raised.value)


def test_every_value_knows_its_line():
    text = """\
s = '''
[not.a.table]
x = 0'''
list = [ # ] = {
  { a = 5, b.c = [5,
    6] },
  [7],
  ["s"]
  , 9]
[t."u v"]
k = 11
[[r]]
k = 13
[[r]]
k = 15
"""

    def numbers(node):
        if isinstance(node.value, dict | list):
            for each in node.entries() if isinstance(node.value, dict) else node.members():
                yield from numbers(each)
        elif isinstance(node.value, int):
            yield node.value, node.line

    root = read_toml(text)
    assert root.value == tomllib.loads(text)
    assert list(numbers(root)) == [(n, n) for n in (5, 5, 6, 7, 9, 11, 13, 15)]
    assert root.get("s").line == 2


def test_what_cells_share_stands_once():
    point = next(points(read_spec(SPEC, "s")))
    shared = "!0 = !{}\ndeclare void @g()\n@t = global [2 x i8] [\n  i8 0,\n  i8 0]\n"
    cells = [make_cell(point, (), f"{shared}; why\ndefine void @{n}() {{\n}}\n") for n in "ab"]
    assert module_text(cells) == (
        "@t = global [2 x i8] [\n  i8 0,\n  i8 0]\n\n; why\ndefine void @a() {\n}\n\n"
        "; why\ndefine void @b() {\n}\n\ndeclare void @g()\n\n!0 = !{}\n"
    )

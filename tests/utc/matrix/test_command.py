import json
import shutil
from pathlib import Path

import pytest

from utc.workspace import ptxas

ROOT = Path(__file__).resolve().parents[3]
SPEC = """\
version = 1
template = "rmw.ll.j2"
description = "Integer atomics: {op}."

[axes]
op = ["add", "xchg"]
type = ["i32", "i128"]

[[targets]]
llc = "-mtriple=nvptx64 -mcpu=sm_70"

[[targets]]
llc = "-mtriple=nvptx64 -mcpu=sm_90 -mattr=+ptx84"
"""
TEMPLATE = """\
{% set ordering = "monotonic" %}
define {{ type }} @{{ name }}(ptr %p, {{ type }} %v) {
  %r = atomicrmw {{ op }} ptr %p, {{ type }} %v {{ ordering }}
  ret {{ type }} %r
}
"""
SMALL = SPEC.replace(', "i128"', "")


@pytest.fixture
def matrix(utc, tmp_path):
    def run(*options, spec=None, template=TEMPLATE, status=0, **keywords):
        if spec is not None:
            (tmp_path / "rmw.toml").write_text(spec)
            (tmp_path / "rmw.ll.j2").write_text(template)
        done = utc("matrix", "rmw.toml", *options, **keywords)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def outputs(tmp_path):
    return lambda: {
        str(path.relative_to(tmp_path)): path.read_text() for path in sorted(tmp_path.rglob("*.ll"))
    }


@pytest.fixture
def assert_sound(command, utc, matrix, tmp_path):
    """The files pass lit, leave no function unchecked, and are stable under both commands."""

    def check():
        shutil.copy(ROOT / "suites/lit.cfg.py", tmp_path)
        for done in (command("lit", "-v", "."), utc("audit", "."), utc("update", "--check", ".")):
            assert done.returncode == 0, done.stdout + done.stderr
        matrix("--check")

    return check


def defined(text):
    return [line.split("@")[1].split("(")[0] for line in text.splitlines() if line[:6] == "define"]


def test_every_cell_is_checked_on_every_target(matrix, outputs, assert_sound):
    spec = SPEC.replace('"i128"]', '"i128"]\norder = ["monotonic", "seq_cst"]')
    matrix(spec=spec, template=TEMPLATE.replace('"monotonic"', "order"))
    files = outputs()
    assert list(files) == ["rmw-errors.ll", "rmw-only-sm90-ptx84.ll", "rmw.ll"]
    assert [len(defined(text)) for text in files.values()] == [4, 3, 4]
    assert "; Integer atomics: add, xchg.\n" in files["rmw.ll"]
    assert "%if ptxas-sm_70 && ptxas-isa-6.0 %{ llc" in files["rmw.ll"]
    assert files["rmw.ll"].count("atom.add.u32") == 2  # The targets agree, and share their checks.
    errors = files["rmw-errors.ll"]
    assert (errors.count("RUN: not llc"), errors.count("RUN: not --crash llc")) == (4, 1)
    assert "error: unsupported cmpxchg" in errors and "LLVM ERROR: NVPTX AtomicCode" in errors
    assert_sound()


def test_llc_and_opt_in_several_files(matrix, outputs, assert_sound):
    spec = SMALL.replace("[axes]", 'output = "out/{op}.ll"\n[axes]').replace("nvptx64", "nvptx", 1)
    matrix(spec=spec + 'opt = "-passes=atomic-expand -mtriple=nvptx64 -mcpu=sm_90"\n')
    files = outputs()
    assert list(files) == ["out/add.ll", "out/xchg.ll"]
    assert "ptxas-isa-6.0 && ptxas-ptr32 %{" in files["out/add.ll"]
    assert "= atomicrmw add ptr [[P]]" in files["out/add.ll"]
    assert_sound()


def test_any_ir(matrix, outputs, assert_sound):
    spec = """\
version = 1
update-args = ["--filter", "ret|call"]
source = '''
declare i{{ width.bits }} @llvm.{{ f }}.i{{ width.bits }}(i{{ width.bits }})
define i{{ width.bits }} @{{ name }}() {
  %r = call i{{ width.bits }} @llvm.{{ f }}.i{{ width.bits }}(i{{ width.bits }} {{ n }})
  ret i{{ width.bits }} %r
}
'''
targets = [{ opt = "-passes=instsimplify" }]
[axes]
f = ["ctpop", "bswap"]
n = [3, 255]
width = { short = { bits = 16 }, int = { bits = 32 } }
"""
    matrix(spec=spec)
    text = outputs()["rmw.ll"]
    assert text.count("\ndeclare") == 4 and "ret i16 768" in text
    assert "--filter" in text.partition("\n")[0] and "ptxas" not in text
    assert_sound()


def test_a_folder_of_specs_as_people_save_them(utc, outputs, tmp_path):
    folder = tmp_path / "a b"
    folder.mkdir()
    for name, text in (("it's (1).toml", SMALL), ("rmw.ll.j2", TEMPLATE), ("other.toml", "")):
        (folder / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert utc("matrix", ".").returncode == 0
    assert list(outputs()) == ["a b/it's (1).ll"]
    assert utc("matrix", "--check", "it's (1).toml", cwd=folder).returncode == 0


def test_exclusions(matrix, outputs):
    rules = """
[[exclude]]
type = "i128"
target = "sm70"
[[exclude]]
when = "op == 'add' and label.type == 'i128'"
"""
    matrix(spec=SPEC + rules)
    assert {name: defined(text) for name, text in outputs().items()} == {
        "rmw-only-sm90-ptx84.ll": ["xchg_i128"],
        "rmw.ll": ["add_i32", "xchg_i32"],
    }


@pytest.mark.skipif(not ptxas.find_ptxas(), reason="no ptxas")
def test_what_ptxas_rejects_is_pinned_and_survives_a_run_without_it(matrix, outputs, assert_sound):
    matrix(spec=SPEC.replace("ptx84", "ptx83"))
    text = outputs()["rmw-only-sm90-ptx83-ptxas-rejects.ll"]
    assert defined(text) == ["add_i128", "xchg_i128"] and "| not %ptxas-verify" in text
    assert_sound()
    matrix("--check", env={ptxas.VARIABLE: ""})


def test_check_reports_missing_stale_and_left_over_files(matrix, outputs, tmp_path):
    assert "missing: rmw.ll" in matrix("--check", spec=SPEC, status=1).stdout
    assert outputs() == {}
    matrix()
    before = outputs()
    (tmp_path / "rmw.ll").write_text(before["rmw.ll"].replace("atom.add", "atom.sub"))
    done = matrix("--check", status=1)
    assert done.stdout == "stale: rmw.ll\n" and done.stderr.endswith("  utc matrix rmw.toml\n")
    assert "atom.sub" in matrix("--diff", status=1).stdout
    matrix()
    assert outputs() == before
    done = matrix("--check", "--format=json", spec=SMALL, status=1)
    statuses = {each["path"]: each["status"] for each in json.loads(done.stdout)["files"]}
    assert statuses["rmw-errors.ll"] == "left-over" and outputs() == before
    matrix()
    assert list(outputs()) == ["rmw.ll"]


def test_other_peoples_files_are_safe(matrix, utc, outputs, tmp_path):
    (tmp_path / "rmw.ll").write_text("; mine\n")
    assert "rmw.ll exists, and no spec wrote it" in matrix(spec=SMALL, status=2).stderr
    assert outputs() == {"rmw.ll": "; mine\n"}
    (tmp_path / "rmw.ll").unlink()
    matrix()
    shutil.copy(tmp_path / "rmw.ll", tmp_path / "copy.ll")
    (tmp_path / "rival.toml").write_text(SMALL.replace("[axes]", 'output = "rmw.ll"\n[axes]'))
    before = outputs()
    done = utc("matrix", "rival.toml", "rmw.toml")
    assert done.returncode == 2 and "rival.toml:5: error" in done.stderr
    assert "rmw.toml wrote it" in done.stderr and "1 unchanged" in done.stderr
    assert outputs() == before


@pytest.mark.parametrize(
    ("old", "new", "place", "words"),
    [
        ("{{ op }}", "{{ opp }}", "rmw.ll.j2:3", "Did you mean `op`?"),
        ("{{ op }}", "{{ op ", "rmw.ll.j2:3", "expected token"),
        ("{{ op }}", "{{ op | nope }}", "rmw.ll.j2:3", "No filter named 'nope'"),
        ("{{ op }}", "{{ 1 // 0 }}", "rmw.ll.j2:3", "In the cell op=add, type=i32"),
        ("{{ op }}", "{{ label }}", "rmw.ll.j2:3", "this is a table"),
        ("{{ op }}", "{% include 'gone' %}", "rmw.ll.j2:3", "gone: cannot read"),
        ("  ret", "  rett", "rmw.ll.j2:4", "does not parse: expected instruction opcode"),
        ("%r\n}\n", "%r\n}\n@g = global what\n", "rmw.ll.j2:6", "does not parse"),
        ("%r\n}\n", '%r\n}\nattributes #0 = { "{{ op }}" }', "rmw.ll.j2:6", "differently"),
        ("@{{ name }}", "@f", "rmw.ll.j2:2", "two cells define @f"),
        ("define", "defin", "rmw.ll.j2:1", "defines no function"),
        ("rmw.ll.j2", "gone.j2", "rmw.toml:2", "cannot read"),
        ("[axes]", 'name = "f_{type}"\n[axes]', "rmw.toml:5", "Use every axis"),
        ("[axes]", 'update-args = "--nope"\n[axes]', "rmw.toml:5", "--nope"),
        ("[axes]", "exclude = [{ when = 'typ' }]\n[axes]", "rmw.toml:5", "Did you mean `type`?"),
        ("[axes]", "exclude = [{ when = 'true' }]\n[axes]", "rmw.toml:1", "no cell is left"),
        ("sm_70", "sm_7", "rmw.toml:10", "not a recognized processor"),
        ("ptx84", "ptx84 -nope", "rmw.toml:13", "whatever the cell"),
    ],
)
def test_a_mistake_gets_its_file_line_and_cause(matrix, outputs, old, new, place, words):
    done = matrix(spec=SMALL.replace(old, new), template=TEMPLATE.replace(old, new), status=2)
    assert done.stderr.startswith(f"{place}: error: ") and words in done.stderr
    assert outputs() == {}


def test_lines_of_an_inline_template_count_from_the_spec(matrix):
    source = f"source = '''\n{TEMPLATE.replace('{{ op }}', '{{ opp }}')}'''"
    done = matrix(spec=SMALL.replace('template = "rmw.ll.j2"', source), status=2)
    assert done.stderr.startswith("rmw.toml:5: error: 'opp' is undefined")


def test_some_cells_that_do_not_parse_go_to_the_error_test(matrix, outputs, assert_sound):
    done = matrix(spec=SPEC.replace("i128", "float"))
    assert "rmw.ll.j2:3: warning: this gives IR that does not parse" in done.stderr
    assert defined(outputs()["rmw-errors.ll"]) == ["add_float"]
    assert_sound()


def test_lowering_reads_a_spec_and_writes_nothing(utc, outputs, tmp_path):
    (tmp_path / "rmw.toml").write_text(SPEC)
    (tmp_path / "rmw.ll.j2").write_text(TEMPLATE)
    done = utc("lowering", "rmw.toml", "--format=json", "--no-ptxas")
    cells = {(c["function"], c["run_line"]): c["class"] for c in json.loads(done.stdout)["cells"]}
    assert (cells["add_i128", 10], cells["add_i128", 13], len(cells)) == ("error", "cas-loop", 8)
    assert outputs() == {}

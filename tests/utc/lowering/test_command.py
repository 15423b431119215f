import json
import os
import pty
import subprocess
from collections import Counter
from contextlib import suppress

import pytest

from tests.browser import open_page
from utc.workspace import ptxas

SM90 = "-mtriple=nvptx64 -mcpu=sm_90 -mattr=+ptx83"
GFX = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a"
OPERATIONS = {
    "add": "atomicrmw add ptr %p, i32 1 seq_cst",
    "nand": "atomicrmw nand ptr %p, i32 1 seq_cst",
    "wide": "atomicrmw add ptr %p, i256 1 monotonic",
    "b128": "atomicrmw xchg ptr %p, i128 1 monotonic",
    "aborts": "atomicrmw xchg ptr %p, i128 1 seq_cst",
}
needs_ptxas = pytest.mark.skipif(not ptxas.find_ptxas(), reason="no ptxas")


def functions(*names, **more):
    chosen = {name: OPERATIONS[name] for name in names} | more
    return "".join(
        f"define void @{name}(ptr %p) {{\n  {body}\n  ret void\n}}\n"
        for name, body in chosen.items()
    )


def runs(*lines):
    return "".join(f"; RUN: {line}\n" for line in lines)


MIXED = runs(
    f"llc < %s {SM90} | FileCheck %s",
    f"llc < %s {GFX} | FileCheck %s",
    f"%if ptxas %{{ llc < %s {SM90} | %ptxas-verify %}}",
) + functions(*OPERATIONS)


@pytest.fixture
def lower(utc, tmp_path):
    def run(text, *options, name="t.ll", status=0, **keywords):
        (tmp_path / name).write_text(text)
        done = utc("lowering", name, *options, **keywords)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def cells(lower):
    def run(text, *options, **keywords):
        found = json.loads(lower(text, "--format=json", *options, **keywords).stdout)["cells"]
        return {(cell["function"], cell["run_line"]): cell for cell in found}

    return run


def field(cells, key):
    return {place: cell[key] for place, cell in cells.items()}


def test_a_cell_for_each_function_and_run_line(cells):
    found = cells(MIXED, "--no-ptxas")
    assert [found[name, 1]["class"] for name in OPERATIONS] == [
        *("native", "cas-loop", "error", "native", "crash")
    ]
    assert [found[name, 2]["class"] for name in OPERATIONS] == [
        "native",
        "cas-loop",
        *["error"] * 3,
    ]
    assert len(found) == 10
    assert found["nand", 1]["instructions"] == ["fence.sc.sys", "atom.acquire.sys.cas.b32"]
    assert found["wide", 1]["message"] == "error: unsupported cmpxchg"
    weaker = [place for place, cell in found.items() if cell["weaker"]]
    assert weaker == [("add", 1), ("add", 2), ("nand", 2)]
    assert set(field(found, "ptxas").values()) == {"skipped"}


@needs_ptxas
def test_ptxas_verdicts_belong_to_functions(cells):
    local = "cmpxchg ptr addrspace(5) null, i32 0, i32 1 monotonic monotonic"
    found = cells(MIXED + functions(local=local))
    assert [found[name, 1]["ptxas"] for name in (*OPERATIONS, "local")] == [
        *("ok", "ok", "skipped", "rejected", "skipped", "rejected")
    ]
    assert "8.4 or later" in found["b128", 1]["ptxas_message"]
    assert "State space" in found["local", 1]["ptxas_message"]


@needs_ptxas
def test_a_syntax_error_that_stops_ptxas_hides_no_later_rejection(cells):
    text = functions(garbled='call void asm sideeffect "} (", ""()') + functions("add", "b128")
    found = cells(runs(f"llc < %s {SM90}") + text)
    assert list(field(found, "ptxas").values()) == ["rejected", "ok", "rejected"]


@pytest.mark.parametrize(
    "lines",
    [
        [f"llc {SM90} %s -o - | FileCheck %s"],
        [f"llc {SM90} %s -o %t", "FileCheck %s < %t"],
        [f"llc {SM90} -filetype=null %s 2>/dev/null"],
        [f"not llc {SM90} < %s -o /dev/null 2>&1 | FileCheck %s"],
        ["llc -march=nvptx64 -mcpu=sm_90 -asm-verbose=false < %s | grep atom | FileCheck %s"],
        [f"sed s/i32/i64/ %s | llc {SM90} | FileCheck %s"],
        [f"opt -passes=verify %s | llc {SM90} | FileCheck %s"],
        ["opt -passes=verify %s -o %t.bc", f"llc {SM90} %t.bc -o - | FileCheck %s"],
        [f"opt {SM90} -passes='require<libcall-lowering-info>,atomic-expand' -disable-output %s"],
        [f"%if nothing %{{ false %}} %else %{{ env A=1 llc {SM90} < %s %}} | FileCheck %s"],
    ],
)
def test_shapes_of_run_lines(cells, tmp_path, lines):
    found = cells(runs(*lines) + functions("add", "wide", "nand"), "--no-ptxas")
    assert list(field(found, "class").values()) == ["native", "error", "cas-loop"]
    assert os.listdir(tmp_path) == ["t.ll"]


def test_parts_that_run_one_command_share_a_column(cells):
    text = runs("split-file %s %t", f"llc {GFX} < %t/a.ll", f"not llc {GFX} < %t/b.ll")
    found = cells(f"{text};--- a.ll\n{functions('add')};--- b.ll\n{functions('wide')}")
    assert field(found, "class") == {("add", 2): "native", ("wide", 3): "error"}
    assert set(field(found, "column").values()) == {"gfx90a"}


def test_clang(cells):
    compile_c = "// RUN: %clang_cc1 -triple x86_64 -O1 %s -o -"
    text = f"{compile_c} -S\n{compile_c} -emit-llvm\n{compile_c} -emit-llvm-bc | llc\n"
    text += "int f(int *p) { return __atomic_fetch_nand(p, 3, 0); }\n"
    assert list(field(cells(text, name="t.c"), "class").values()) == [
        "cas-loop",
        "native",
        "cas-loop",
    ]


def test_columns_are_named_after_what_tells_them_apart(cells):
    flags = ["nvptx -mcpu=sm_70", "nvptx64 -mcpu=sm_70", "x86_64", "x86_64 -O0"]
    text = runs(*(f"llc < %s -mtriple={each}" for each in flags)) + functions("add")
    assert list(field(cells(text, "--no-ptxas"), "column").values()) == [
        *("sm_70 nvptx", "sm_70 nvptx64", "x86_64", "x86_64 -O0")
    ]


def test_against_shows_only_differences(cells, lower, tmp_path, llvm_bin):
    other = tmp_path / "other"
    other.mkdir()
    (other / "llc").write_text(f'#!/bin/sh\nexec "{llvm_bin}/llc" "$@" -mattr=+lse\n')
    (other / "llc").chmod(0o755)
    text = runs("llc < %s -mtriple=aarch64") + functions("add", "wide", plain="fence acquire")
    (cell,) = cells(text, "--against", other).values()
    assert (cell["function"], cell["class"], cell["against"]["class"]) == (
        "add",
        "cas-loop",
        "native",
    )
    assert "against: native" in lower(text, "--against", other).stdout
    assert lower(text, "--against", llvm_bin).stdout.startswith("0 of 3 cells differ")
    assert "is no folder" in lower(text, "--against", "nowhere", status=2).stderr
    assert "with --against, cannot find llc" in lower(text, "--against", ".", status=2).stderr


def test_one_bad_file_stops_no_other(utc, tmp_path):
    (tmp_path / "good.ll").write_text(runs(f"llc < %s {GFX}") + functions("add"))
    (tmp_path / "flag.ll").write_text("\n" + runs("llc < %s -no-such") + functions("add"))
    (tmp_path / "plain.ll").write_text(functions("add"))
    (tmp_path / "binary.ll").write_bytes(b"\0")
    done = utc("lowering", "missing.ll", "flag.ll", "plain.ll", "binary.ll", "good.ll")
    assert done.returncode == 2
    for words in (
        "missing.ll:1: error",
        "flag.ll:2: error",
        "plain.ll:1: error",
        "binary.ll:1: error",
    ):
        assert words in done.stderr
    assert "flat_atomic_add" in done.stdout


def test_a_hanging_or_killed_compiler(cells, lower, tmp_path):
    fake = tmp_path / "llc"
    fake.write_text('#!/bin/sh\ncase "$*" in *hang*) exec sleep 60;; esac\nkill -SEGV $$\n')
    fake.chmod(0o755)
    text = runs("llc < %s -mtriple=hang", "llc < %s -mtriple=die") + functions("add")
    options = ("--llc-binary", fake, "--timeout=1")
    assert "t.ll:1: error: llc timed out after 1 s" in lower(text, *options, status=2).stderr
    assert field(cells(text, *options, status=2), "class") == {("add", 2): "crash"}


def test_doubtful_results_get_a_warning(lower):
    text = runs("llc < %s -mtriple=amdgcn -mcpu=gfx9x", "llc < %s -mtriple=lanai")
    errors = lower(text + functions(f="")).stderr
    assert "t.ll:1: warning: llc ignores a setting: 'gfx9x'" in errors
    assert "t.ll:2: warning: utc does not know the atomic instructions of lanai" in errors


@pytest.mark.parametrize(
    ("target", "kind"),
    [
        ("bpfel -mcpu=v3", "native"),
        ("wasm32 -mattr=+atomics", "native"),
        ("spirv64", "native"),
        ("avr", "libcall"),
        ("lanai", "unknown"),
    ],
)
def test_a_target_is_known_or_said_not_to_be(cells, target, kind):
    add = "%r = atomicrmw add ptr %p, i32 1 seq_cst"
    text = runs(f"llc < %s -mtriple={target}")
    text += functions(f="" if kind == "unknown" else add)
    assert cells(text)["f", 1]["class"] == kind


def test_clang_on_ir_is_taken_apart_and_judged(cells):
    clang = "clang -cc1 -triple nvptx64 -target-cpu sm_90 -target-feature +ptx84 -O1 -S %s -o -"
    text = runs(f"{clang} -disable-llvm-passes", f"{clang} -mllvm -stop-after=atomic-expand")
    found = cells(text + functions("add", "wide", "nand"), "--no-ptxas")
    assert list(field(found, "class").values()) == [
        *["native"] * 2,
        *["error"] * 2,
        *["cas-loop"] * 2,
    ]
    assert [place for place, cell in found.items() if cell["weaker"]] == [("add", 1)]


def test_only_keeps_classes_and_faults(cells, lower):
    assert list(cells(MIXED, "--no-ptxas", "--only=weaker")) == [
        ("add", 1),
        ("add", 2),
        ("nand", 2),
    ]
    found = cells(MIXED, "--no-ptxas", "--only=crash,mixed", "--only=cas-loop")
    assert list(found) == [("nand", 1), ("nand", 2), ("aborts", 1)]
    assert "0 of 10 cells are mixed" in lower(MIXED, "--no-ptxas", "--only=mixed").stdout
    assert "`slow` is none of native" in lower(MIXED, "--only=slow", status=2).stderr


def test_what_agrees_is_shown_once(lower):
    text = functions("add", "nand", again=OPERATIONS["add"])
    shown = lower(text, "--chips=gfx900,gfx908,sm_70", "--brief", "--no-ptxas").stdout
    assert [line.split() for line in shown.splitlines()[1:8] if "--" not in line] == [
        ["function", "gfx900", "sm_70"],
        ["gfx908"],
        ["add", "native", "native"],
        ["again", "weaker"],
        [],
        ["nand", "cas-loop", "cas-loop"],
    ]


@pytest.mark.parametrize("width", [30, 80, 132])
def test_a_table_fits_the_width_and_loses_nothing(lower, width):
    text = functions("add", "nand", "wide", **{"a_long_name_" * 5: "fence acquire"})
    options = ("--chips=sm_70,sm_90,gfx900,gfx90a,gfx942,gfx1030,gfx1100,gfx1200", "--no-ptxas")
    free, fitted = (lower(text, *options, env={"COLUMNS": e}).stdout for e in ("", str(width)))
    assert max(map(len, fitted.splitlines())) <= width < max(map(len, free.splitlines()))
    letters = [Counter(filter(str.isalnum, each)) for each in (free, fitted)]
    assert not letters[0] - letters[1]


def test_text_and_markdown(lower):
    text = lower(MIXED, "--no-ptxas").stdout
    assert text.splitlines()[1].split() == ["function", "sm_90", "ptx83", "gfx90a"]
    assert "] error: unsupported cmpxchg" in text and "\x1b" not in text
    assert "3 native, 2 cas-loop, 4 error, 1 crash. 3 weaker than asked." in text
    markdown = lower(MIXED, "--no-ptxas", "--format=markdown", "--brief").stdout
    assert "| `add` | native<br>**weaker** | native<br>**weaker** |\n" in markdown


@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_on_a_terminal(tmp_path, user_env, no_color):
    (tmp_path / "t.ll").write_text(MIXED)
    ours, theirs = pty.openpty()
    env = user_env | {"NO_COLOR": no_color, "TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(["utc", "lowering", "t.ll"], cwd=tmp_path, env=env, stdout=theirs):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"atom.add.u32" in shown
    assert (b"32mnative" in shown) == (not no_color)


HOSTILE = '"</script><img src=x onerror=alert(1)>|`\\1B"'


def test_names_stay_text(lower):
    text = runs("llc < %s -mtriple=x86_64") + functions(**{HOSTILE: OPERATIONS["add"]})
    assert "\\x1b" in lower(text).stdout
    row = next(e for e in lower(text, "--format=markdown").stdout.splitlines() if "img" in e)
    assert row.replace("\\|", "").count("|") == 3
    assert "<img" not in lower(text, "--format=html").stdout


def test_the_page_keeps_its_state_and_gives_the_focus_back(lower, tmp_path):
    lower(MIXED, "--no-ptxas", "--format=html", "-o", "page.html")
    with open_page(tmp_path / "page.html") as page:
        page.narrow(400)
        page.type("#filter", "cas-loop")
        page.evaluate("document.querySelector('tr:not([hidden]) .cell').focus()")
        page.press("Enter")
        assert page.evaluate("document.activeElement.id") == "detail"
        page.reload()
        assert page.evaluate("filter.value") == "cas-loop" and page.visible_texts("#detail")
        page.press("Escape")
        assert page.evaluate("document.activeElement.matches('.cell')")
        assert page.is_in_sight("document.activeElement")
        page.click("tr:not([hidden]) th a")
        link, shown = page.evaluate("location.hash"), page.visible_texts("#detail h2")
        page.back()
        assert not page.visible_texts("#detail") and page.evaluate("filter.value") == "cas-loop"
        page.load(tmp_path / "page.html", link)
        assert page.visible_texts("#detail h2") == shown != []


def test_the_page_filters_and_shows_a_cell(lower, tmp_path):
    lower(MIXED, "--no-ptxas", "--format=html", "-o", "page.html")
    with open_page(tmp_path / "page.html") as page:

        def rows():
            return page.visible_texts("tbody th")

        assert rows() == list(OPERATIONS)
        for words, expected in (("CMPSWAP", ["nand"]), ("sm_90 native -add", ["b128"]), ("zz", [])):
            page.type("#filter", words)
            assert rows() == expected
        assert page.visible_texts("#nothing") == ["No cell matches."]
        page.type("#filter", "")
        page.click(".chip.crash")
        assert (rows(), page.visible_texts("#shown")) == (["aborts"], ["1 of 10 cells"])
        page.click(".chip.crash")
        page.click("#weaker")
        assert rows() == ["add", "nand"]
        page.click(".cell.native")
        (detail,) = page.visible_texts("#detail")
        assert OPERATIONS["add"] in detail and "Weaker than asked: ordering" in detail
        assert [each.split()[0] for each in page.visible_texts("mark")] == ["atom.add.u32"]
        assert [each for each in page.requests() if not each.startswith(("file:", "data:"))] == []

"""Version 2 of the spec: templates that see their target, clang, and pinned releases."""

import json

import pytest

from tests.utc.matrix.test_command import assert_sound, defined, matrix, outputs  # noqa: F401

# ruff: noqa: F811

SPEC = """\
version = 2
template = "rmw.ll.j2"

[axes]
type = ["i32", "i256"]

[[targets]]
llc = "-mtriple=nvptx64 -mcpu=sm_70"
values = { scope = "device" }

[[targets]]
llc = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900"
values = { scope = "agent" }

[[targets]]
llc = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100"
values = { scope = "agent" }
"""
TEMPLATE = """\
define void @{{ name }}(ptr %p) {
  atomicrmw nand ptr %p, {{ type }} 1 syncscope("{{ target.scope }}") monotonic
  ret void
}
"""
PLAIN = TEMPLATE.replace('syncscope("{{ target.scope }}") ', "")
CLANG = """\
version = 2
template = "rmw.ll.j2"

[axes]
type = ["i32", "i256"]

[[targets]]
clang = [
  "-cc1 -triple nvptx64 -target-cpu sm_70 -O2",
  "-cc1 -triple nvptx64 -target-cpu sm_70 -O2 -mllvm -stop-after=atomic-expand",
]

[[targets]]
clang = "--target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O2"
"""


def test_targets_that_see_the_same_text_share_a_file(matrix, outputs, assert_sound, utc):
    matrix(spec=SPEC, template=TEMPLATE)
    files = outputs()
    assert list(files) == ["rmw-errors.ll", "rmw-only-sm70.ll", "rmw.ll"]
    assert '"agent"' in files["rmw.ll"] and "sm_70" not in files["rmw.ll"]
    assert '"device"' in files["rmw-only-sm70.ll"]
    assert defined(files["rmw-errors.ll"]) == ["i256", "i256"]
    assert_sound()
    cells = json.loads(utc("lowering", "rmw.toml", "--format=json").stdout)["cells"]
    assert [cell["class"] for cell in cells] == ["cas-loop"] * 3 + ["error"] * 3


def test_a_target_has_a_name_a_triple_and_a_chip(matrix, outputs):
    comment = "; {{ target }} {{ target.name }} {{ target.triple }} {{ target.chip }}\n"
    spec = SPEC + "[[exclude]]\nwhen = \"type == 'i256' or target.chip.startswith('gfx')\"\n"
    matrix(spec=spec, template=comment + TEMPLATE)
    assert "; sm70 sm70 nvptx64 sm_70\n" in outputs()["rmw.ll"]


@pytest.mark.parametrize(
    ("spec", "template", "said"),
    [
        (SPEC.replace("version = 2", "version = 1"), PLAIN, "rmw.toml:9: error: `values` needs"),
        (CLANG.replace("version = 2", "version = 1"), PLAIN, "`clang` needs `version = 2`"),
        (SPEC, TEMPLATE.replace(".scope", ".scop"), "j2:2: error: the target sm70 has no value"),
        (CLANG.replace("-mllvm -stop-after=atomic-expand", ""), PLAIN, "prints assembly twice"),
    ],
)
def test_mistakes(matrix, spec, template, said):
    assert said in matrix(spec=spec, template=template, status=2).stderr


def test_version_1_does_not_see_its_target(matrix, outputs):
    spec = "\n".join(e for e in SPEC.replace("= 2", "= 1").split("\n") if "values" not in e)
    matrix(spec=spec, template="; {{ target is defined }}\n" + PLAIN)
    assert "; false\n" in outputs()["rmw.ll"]
    assert "`version = 2`" in matrix(spec=spec, template=TEMPLATE, status=2).stderr


def test_clang_as_a_target(matrix, outputs, assert_sound):
    matrix(spec=CLANG, template=PLAIN)
    main = outputs()["rmw.ll"]
    for words in ("SM70-NEXT:    atom.", "SM70-IR-LABEL: define", "flat_atomic_cmpswap"):
        assert words in main
    assert main.count("%ptxas-verify") == 1
    assert "unsupported cmpxchg" in outputs()["rmw-errors.ll"]
    assert_sound()


SOURCE = """\
typedef unsigned __int128 wide;

// Without a header.
{{ target.qualifier }}
void {{ name }}({{ type }} *p) { __atomic_fetch_nand(p, 1, __ATOMIC_RELAXED); }
"""
SOURCES = """\
version = 2
template = "rmw.ll.j2"
output = "rmw.SUFFIX"
name = "nand_{type}"

[axes]
type = ["int", "wide"]

[[targets]]
clang = "-cc1 -triple nvptx64 -target-cpu sm_90 -target-feature +ptx83 -O2 FLAGS"
values = { qualifier = "QUALIFIER" }

[[targets]]
clang = [
  "-cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx942 -O2 FLAGS",
  "-cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx942 -O2 FLAGS -emit-llvm",
]
values = { qualifier = "QUALIFIER" }
"""


@pytest.mark.parametrize(
    ("suffix", "flags", "qualifier"),
    [
        ("c", "", "__attribute__((noinline))"),
        ("hip", "-fcuda-is-device", "__attribute__((device))"),
    ],
)
def test_a_template_in_c(matrix, assert_sound, utc, tmp_path, suffix, flags, qualifier):
    spec = SOURCES.replace("SUFFIX", suffix).replace("FLAGS", flags).replace("QUALIFIER", qualifier)
    matrix(spec=spec, template=SOURCE)
    main = (tmp_path / f"rmw.{suffix}").read_text()
    for words in (".cas.b32", "flat_atomic_cmpswap", "atomicrmw nand", "// RUN: %if ptxas-sm_90"):
        assert words in main
    assert "nand_wide" in (tmp_path / f"rmw-errors.{suffix}").read_text()
    assert_sound()
    cells = json.loads(utc("lowering", "rmw.toml", "--format=json").stdout)["cells"]
    assert [cell["class"] for cell in cells[:3]] == ["cas-loop", "cas-loop", "native"]
    assert "error" in [cell["class"] for cell in cells[3:]]
    assert "no cell compiles" in matrix(spec=spec, template=SOURCE + "oops\n", status=2).stderr


def test_a_release_that_is_not_installed_is_skipped_everywhere(
    matrix, outputs, command, utc, bench, llvm_bin
):
    pinned = bench.tool("clang-99", f'exec "{llvm_bin}/clang" "$@"')
    (bench.folder / ".llvm99").mkdir()
    pinned.parent.rename(bench.folder / ".llvm99/bin")
    configure = "litsuite.configure(config, lit_config, __file__, pinned=['clang-99'])"
    bench.write(f"from utc import litsuite\n{configure}\n", "lit.cfg.py")
    matrix(spec=f"release = 99\n{CLANG}", template=PLAIN)
    written = outputs()
    assert command("lit", "-v", ".").stdout.count("PASS: ") == 2

    (bench.folder / ".llvm99/bin/clang-99").unlink()
    assert command("lit", "-v", ".").stdout.count("UNSUPPORTED: ") == 2
    for words in (("matrix", "."), ("update", "."), ("lowering", ".")):
        done = utc(*words)
        assert done.returncode == 0 and "clang-99" in done.stderr, done.stderr
    assert outputs() == written

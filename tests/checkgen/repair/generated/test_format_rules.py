"""The rules that decide bytes, quirks included, each on a small recorded input."""

import shlex

import pytest

from checkgen.code.triples import target_of, triple_of
from checkgen.repair.generated.formats.mir.registers import name_registers
from checkgen.repair.generated.formats.scrub import (
    apply_filters,
    collapse_blanks,
    cut_stress_test,
    normalise_blanks,
    replace_values,
)
from checkgen.repair.generated.kinds import KINDS
from checkgen.repair.generated.merge import choose_prefixes
from checkgen.repair.generated.model import Job, Run
from checkgen.repair.generated.regenerate import base_options, regenerate
from checkgen.testfile.file import TestFile
from checkgen.testfile.header import header_line
from checkgen.testfile.options import Filter, Options, parse_settings
from checkgen.testfile.releases import Release
from checkgen.testfile.runs import CheckRun, Stage, Step

OPT = KINDS["opt"]
VOID = "define void @f() {\n  ret void\n}\n"


def options_for(text, given="", kind=OPT):
    return base_options(
        TestFile(text, ".ll"), kind, parse_settings(given, kind.flags, 1), Release(21)
    )


def header(text, given="", kind=OPT):
    return header_line(";", "x.py", options_for(text, given, kind), kind.flags)


def checks(text, outputs, given="", kind=OPT):
    """The comments of a test regenerated from outputs by prefix list, less its header."""
    step = Step(1, 1, "", (Stage(("FileCheck",)),))
    producers = (Stage(("llc", "-mtriple=x86_64")),)
    runs = [
        Run(CheckRun(step, names, "", "", producers), names, kind.output_format, output)
        for prefixes, output in outputs.items()
        for names in [tuple(filter(None, prefixes.split(",")))]
    ]
    new = regenerate(
        Job(TestFile(text, ".ll"), kind, options_for(text, given, kind), runs, None)
    ).test.text
    return [line for line in new.splitlines()[1:] if line.startswith(";")]


def test_a_header_lists_options_in_a_fixed_order_and_beats_the_command_line():
    first = header("", "--filter-out=ret --pres --version=3 --filter 'a\\.b' --check-globals")
    assert first.endswith(r'-p --check-globals --filter-out "ret" --filter "a\.b" --version 3')
    assert header(first, "--version 5 --filter z").endswith(
        r'--filter "z" --filter-out "ret" --filter "a\.b" --version 3'
    )


@pytest.mark.parametrize(
    "given", [["--filter", 'a"b'], ["--filter", r"a\\"], ["--clang-args=-DA -DB='c d'"]]
)
def test_a_header_reads_back_what_it_recorded(given):
    clang, words = KINDS["clang"], shlex.join(given)
    assert options_for(header("", words, clang), "", clang) == options_for("", words, clang)


def test_quirk_a_later_directive_holds_from_the_first_one():
    function = "define i8 @f(i8 %x) {\n  ret i8 %x\n}\n"
    text = f"; UTC_ARGS: --enable\n{function}; UTC_ARGS: -p\n"
    assert "; A-NEXT:    ret i8 %x" in checks(text, {"A": function})


def test_quirk_a_stress_function_keeps_its_last_line():
    assert [cut_stress_test(name, "a\nb") for name in ("stress1", "f")] == ["b", "a\nb"]


def test_quirk_a_one_letter_word_loses_its_indent():
    assert collapse_blanks("    x  y\n    y \t z \n\tzz  z") == " x y\ny z\n  zz z"


def test_quirk_a_named_global_is_a_variable_only_right_after_another():
    output = "define void @f() {\n  call %pair @mk(ptr @g)\n}\n"
    line = checks(VOID, {"A": output})[1]
    assert "call [[PAIR:%.*]] @[[MK:" in line and line.endswith("(ptr @g)")


def test_quirk_disputed_appended_blocks_leave_their_comments():
    other = VOID.replace("@f", "@g")
    outputs = {"A": VOID + other, "A,": VOID + other.replace("ret void", "unreachable")}
    lines = checks(VOID, outputs, "--include-generated-funcs")
    assert lines == ["; A-LABEL: define void @f() {", "; A-NEXT:    ret void", ";", ";", ";"]


def test_quirk_a_runs_last_prefix_takes_globals_that_differ_only_in_offset():
    outputs = {"A,B": f"\n@g = global i8 0\n{VOID}", "A,C": f"\n\n\n@g = global i8 0\n{VOID}"}
    lines = checks(VOID, outputs, "--check-globals all")
    assert lines[:5] == [";.", "; B: @g = global i8 0", ";.", "; C: @g = global i8 0", ";."]


def test_quirk_a_pseudo_opcode_keeps_seven_characters():
    lines = ["  %0:v = V_MOV_B64_PSEUDO 0", "  %1:g = MOV32r0 %0, %2", "  %2:g = MOV32r0"]
    assert name_registers(lines, Release())[0] == [
        "  [[V_MOV_B:%[0-9]+]]:v = V_MOV_B64_PSEUDO 0",
        "  [[MOV32r0_:%[0-9]+]]:g = MOV32r0 [[V_MOV_B]], %2",
        "  [[MOV32r0_1:%[0-9]+]]:g = MOV32r0",
    ]


def test_quirk_x86_runs_that_differ_only_in_their_return_share_a_block():
    wide = "f: # -- Begin function f\n# %bb.0:\n\tretq\n.Lfunc_end0:\n\t.size f\n"
    lines = checks(VOID, {"A,B": wide, "A": wide.replace("retq", "retl")}, kind=KINDS["llc"])
    assert lines[2] == "; A-NEXT:    ret{{[l|q]}}"


def test_metadata_hides_versions_and_folders():
    nodes = '!0 = !{!"Acme clang version 21.1.8 (https://x abc)"}\n'
    nodes += '!1 = !DIFile(filename: "/a/c.c", directory: "/w", checksum: "ab")\n'
    assert checks(VOID, {"A": VOID + nodes}, "--check-globals all")[-3:-1] == [
        '; A: [[META0:![0-9]+]] = !{!"{{.*}}clang version {{.*}}"}',
        '; A: [[META1:![0-9]+]] = !DIFile(filename: "{{.*}}c.c", directory: {{.*}})',
    ]


@pytest.mark.parametrize(
    "raw, scrubbed",
    [
        ("\tpshufd\t$1, %xmm0, %xmm0 # xmm0 = xmm0[1]", "  pshufd {{.*#+}} xmm0 = xmm0[1]"),
        (
            "\tmovl %eax, -4(%rsp) # 4-byte Spill",
            "  movl %eax, {{[-0-9]+}}(%r{{[sb]}}p) # 4-byte Spill",
        ),
        ("\tmovl\t-8(%esp), %eax", "  movl -{{[0-9]+}}(%esp), %eax"),
        ("\tpaddd\t.LCPI0_1(%rip), %xmm0", r"  paddd {{\.?LCPI[0-9]+_[0-9]+}}(%rip), %xmm0"),
    ],
)
def test_x86_rewrites(raw, scrubbed):
    assert target_of("x86_64").scrub(normalise_blanks(raw), Options(), Release()) == scrubbed


def test_an_indent_keeps_its_first_character():
    assert normalise_blanks(" a\n\ta\n    a  b\n\t\ta") == " a\n  a\n  a b\n   a"


def test_the_first_matching_filter_decides():
    filters = [
        Filter("--filter-out", "b"),
        Filter("--filter", "a"),
        Filter("--filter-out-after", "2"),
    ]
    assert apply_filters("a1\nab\nc\na2\na3", filters) == "a1\na2"


@pytest.mark.parametrize(
    "pattern, result",
    [
        ("k_[0-9]+_(l[0-9]+)", "@{{k_[0-9]+_l7}}"),
        (r"k_\d+", "@{{k_[0-9]+}}_l7"),
        ("k", "@{{k}}_12_l7"),
    ],
)
def test_replacing_values(pattern, result):
    assert replace_values("@k_12_l7", [pattern]) == result


def test_march_replaces_the_triples_architecture():
    assert triple_of([Stage(("llc", "-march=nvptx"))], "x86_64-linux") == "nvptx-linux"
    assert triple_of([Stage(("llc", "-march=aarch64"))], "arm64-apple-ios") == "arm64-apple-ios"


def test_no_run_gets_two_blocks_whatever_the_order():
    readers = {"OLD": [0], "BOTH": [0, 1], "NEW": [1]}
    assert choose_prefixes({0: ["OLD", "BOTH"], 1: ["BOTH", "NEW"]}, readers.get) == {"BOTH": 0}
    assert choose_prefixes({0: ["OLD", "BOTH"], 1: ["NEW", "BOTH"]}, readers.get) == {
        "OLD": 0,
        "NEW": 1,
    }

"""Whatever lit can run, the checks describe what FileCheck receives."""

import os

import pytest

from tests.samples import NEGATE, NVPTX, OPT, X86, labels, source

WIDE = """
define i128 @wide(ptr %p, i128 %v) {
  %old = atomicrmw xchg ptr %p, i128 %v seq_cst
  ret i128 %old
}
"""


@pytest.mark.parametrize(
    "script",
    [
        "llc <%s -mtriple=x86_64|FileCheck %s",
        "llc -mtriple x86_64 %s -o - 2>&1 | FileCheck %s",
        "llc -mtriple=x86_64 < %s 2> /dev/null | FileCheck --check-prefix 'CHECK' %s",
        f"env A=1 {X86} | FileCheck %s",
        f"{X86} > %t && FileCheck %s < %t",
        f"{X86} &> %t\nFileCheck --input-file %t %s",
        f"{X86} >& %t ; {X86} | tee %t | FileCheck %s",
        f"{X86} | grep -v 'cfi|none' | FileCheck %s",
        f"{X86} \\\n  | FileCheck %s",
        "opt %s -o %t.bc\nllc -mtriple=x86_64 %t.bc -o - | FileCheck %s",
        f"mkdir -p %t && cd %t\n{X86} -o out.s\ncat out.s | FileCheck %s",
        f"%if x86-registered-target %{{ {X86} %}} %else %{{ false %}} | FileCheck %s",
        f"%if asserts && !asserts %{{ false %}} %else %{{ {X86} | FileCheck %s %}}",
    ],
)
def test_any_spelling_gives_the_same_checks(bench, script):
    text = "".join(f"; RUN: {line}\n" for line in script.split("\n")) + NEGATE
    result = bench.update(text, lit=False)
    assert "; CHECK-LABEL: negate:\n; CHECK:       # %bb.0:\n; CHECK-NEXT:    movl" in result
    assert os.listdir(bench.folder) == ["test.ll"]
    bench.assert_passes(bench.folder / "test.ll")


def test_a_later_stage_shapes_the_checks(bench):
    assert "NEGL %eax" in bench.update(source(f"{X86} | sed s/negl/NEGL/"))


def test_a_file_that_is_written_twice_is_read_in_turn(bench):
    text = f"; RUN: {X86} -o %t\n; RUN: FileCheck %s --check-prefix=A < %t\n"
    text += f"; RUN: {NVPTX} -o %t\n; RUN: FileCheck %s --check-prefix=B < %t\n"
    assert labels(bench.update(text + NEGATE)) == [("A", "negate:"), ("B", "negate(")]


def test_split_parts_may_share_a_function_name(bench):
    runs = "; RUN: split-file %s %t\n" + "".join(
        f"; RUN: llc -mtriple=x86_64 < %t/{part} | FileCheck %t/{part}\n"
        for part in ("a.ll", "b.ll")
    )
    result = bench.update(
        f"{runs};--- a.ll{NEGATE};--- b.ll{NEGATE.replace('sub i32 0', 'xor i32 -1')}"
    )
    first, second = result.split(";--- b.ll")
    assert "negl" in first and "notl" not in first and "notl" in second


def test_a_part_holds_the_checks_of_its_own_diagnostic(bench):
    runs = "; RUN: split-file %s %t\n" + "".join(
        f"; RUN: not llc < %t/{part} 2>&1 | FileCheck %t/{part}\n" for part in ("a.ll", "b.ll")
    )
    result = bench.update(f"{runs};--- a.ll\njunk\n;--- b.ll\ndefine junk\n")
    assert ";--- a.ll\n; CHECK: error: expected top-level entity\n" in result
    assert ";--- b.ll\n; CHECK: error: expected type\n" in result


def test_c_parts_get_their_checks(bench):
    runs = "// RUN: split-file %s %t\n" + "".join(
        f"// RUN: %clang_cc1 -emit-llvm -o - %t/{p}.c | FileCheck %s --check-prefix={p}\n"
        for p in "AB"
    )
    parts = "//--- A.c\nint f(void) { return 1; }\n//--- B.c\nint f(void) { return 2; }\n"
    first, second = bench.update(runs + parts, name="test.c").split("//--- B.c")
    assert "A-NEXT:    ret i32 1" in first and "B-NEXT:    ret i32 2" in second


def test_a_diagnostic_is_checked_without_its_place(bench):
    text = source("not llc %s -o /dev/null 2>&1", body="define void @f() {\n  ret i32 0\n}\n")
    result = bench.update(text)
    assert "\n; CHECK: error: value doesn't match function result type 'void'\n" in result
    assert str(bench.folder) not in result


def test_each_diagnostic_prefix_gets_its_own_lines(bench):
    runs = [f"not {NVPTX} -mcpu=sm_{n} 2>&1 | FileCheck %s --check-prefix=SM{n}" for n in (70, 80)]
    result = bench.update(source(*runs, body=WIDE))
    assert "; SM70: error: unsupported cmpxchg\n; SM80: error: unsupported cmpxchg\n" in result


def test_a_crash_is_checked_without_its_stack_dump(bench):
    result = bench.update(source(f"not --crash {NVPTX} -mcpu=sm_90 -mattr=+ptx84 2>&1", body=WIDE))
    [check] = [line for line in result.splitlines() if line.startswith("; CHECK")]
    assert check.startswith("; CHECK: LLVM ERROR: NVPTX AtomicCode Printer")


def test_a_prefix_with_checks_is_taken_only_on_request(bench):
    body = NEGATE.replace("{\n", "{\n; IR: sub i32\n")
    kept = bench.update(source(X86, f"{OPT} | FileCheck %s --check-prefix=IR", body=body))
    assert "; IR: sub i32\n" in kept and "utc also" not in kept
    adopted = bench.update(kept, "--adopt", "IR")
    assert adopted.splitlines()[1] == "; NOTE: utc also generates the checks for IR"
    assert "UTC_ARGS: --version 6\n" in adopted and "; IR: sub i32\n" not in adopted
    assert "sub i32 1, [[A]]" in bench.update(adopted.replace("sub i32 0, %a", "sub i32 1, %a"))


def test_a_branch_not_taken_here_keeps_its_checks_and_notes(bench):
    gated = f"%if gpu %{{ {NVPTX} | FileCheck %s --check-prefixes=PTX,SPARE %}}"
    configuration = bench.write('features = ["gpu"]\n', "utc.toml")
    with_gpu = bench.update(source(X86, gated))
    configuration.unlink()
    assert "for PTX, SPARE" in with_gpu and bench.update(with_gpu) == with_gpu


def test_a_prefix_that_leaves_its_run_line_leaves_the_unused_list(bench):
    old = bench.update(source(f"{X86} | FileCheck %s --check-prefixes=CHECK,SPARE"))
    assert "SPARE" not in bench.update(old.replace(",SPARE", ""))


def test_output_without_functions_is_checked_line_by_line(bench):
    result = bench.update(source(X86, f"{X86} | grep -c negl | FileCheck %s --check-prefix=COUNT1"))
    assert "\n; COUNT1: 1\n" in result


@pytest.mark.parametrize(
    "files, options",
    [
        ({}, ["--subst", f"%compile={X86}"]),
        ({"utc.toml": f'[subst]\ncompile = "{X86}"\n'}, []),
        ({"pyproject.toml": f'[tool.utc.subst]\n"%compile" = "{X86}"\n'}, []),
        (
            {
                "cfg/lit.cfg.py": "config.available_features.add('gpu')\n"
                "import os\n"
                "config.test_source_root = os.path.normpath(__file__ + '/../../tests')\n",
                "tests/sub/lit.local.cfg": "if 'gpu' in config.available_features:\n"
                f"    config.substitutions.append(('%compile', '{X86}'))\n",
            },
            ["--lit-config", "cfg"],
        ),
    ],
)
def test_a_projects_own_substitutions(bench, files, options):
    for name, text in files.items():
        bench.write(text, name)
    assert "negl" in bench.update(source("%compile"), *options, name="tests/sub/a.ll", lit=False)


def test_a_broken_lit_configuration_gives_its_cause(bench):
    bench.write("raise ValueError('no such chip')\n", "cfg/lit.cfg.py")
    assert "no such chip" in bench.refuse(source(X86), "--lit-config", "cfg")


def test_a_test_that_needs_other_tools_is_skipped(bench, utc):
    path = bench.write("; REQUIRES: vax-registered-target\n" + source("llc < %s -mtriple=vax"))
    done = utc("update", path)
    assert done.returncode == 0 and "REQUIRES: vax-registered-target" in done.stderr


def test_identical_commands_run_once_and_verifying_compiles_nothing(bench, utc, llvm_bin):
    llc = bench.tool("llc", f'echo >> {bench.folder}/calls; exec {llvm_bin}/llc "$@"')
    path = bench.write(source(*(f"{X86} | FileCheck %s --check-prefix={p}" for p in "AB")))
    assert utc("update", path, "--llc-binary", llc, "--no-validate").returncode == 0
    assert (bench.folder / "calls").read_text() == "\n"


def test_a_wrapper_in_the_chosen_folder_can_run_the_real_tool_by_name(bench):
    wrapper = bench.write('#!/bin/sh\nexec llc "$@"\n', "wrappers/llc")
    wrapper.chmod(0o755)
    assert "negl" in bench.update(source(X86), "--llvm-bin", wrapper.parent, "--timeout=20")

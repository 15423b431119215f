"""What `fix` repairs besides checks: expected diagnostics, RUN lines, prefixes, other files."""

import json
import random
import re
import shutil
from types import SimpleNamespace

import pytest

from tests.samples import NEGATE, NVPTX, OPT, X86, source

VERIFY = "// RUN: %clang_cc1 -fsyntax-only -verify %s\n"
UNDECLARED = "use of undeclared identifier"


@pytest.fixture
def fix(bench, utc):
    def run(text, *options, name="test.ll"):
        path = bench.write(text, name)
        done = utc("fix", "--format=json", name, *options, env=bench.env)
        [test] = json.loads(done.stdout)["tests"]
        said, new = "\n".join(test["messages"]), path.read_text()
        assert done.returncode == 0 or new == text, said
        if done.returncode == 0:
            assert "1 passing" in utc("fix", name, env=bench.env).stdout
        return SimpleNamespace(outcome=test["outcome"], said=said, text=new)

    return run


@pytest.mark.parametrize(
    "lines",
    [
        "int a = b; // expected-error {{@ 'b'}}",
        "int a = b; /* expected-error{{@}} */",
        "// expected-error@+1 {{@}}\nint a = b;",
        "int a = b; // #here\n// expected-error@#here {{@}}",
        "int a = b + b; // expected-error 2 {{@}}",
        "int a = b; // expected-error-re {{@ '{{.}}'}}",
        "int a = b; // \\\n// expected-error {{@}}",
    ],
)
def test_a_reworded_diagnostic_keeps_its_form(fix, lines):
    old, new = (
        VERIFY + lines.replace("{{@", "{{" + words) + "\n"
        for words in ("use of unknown identifier", UNDECLARED)
    )
    assert fix(old, name="test.c").text == new


@pytest.mark.parametrize(
    "lines",
    [
        "int a = b;\nint c = d; // expected-error {{undeclared}}",
        "// expected-no-diagnostics\nint a = b;",
        "int a = 1; // expected-error {{undeclared}}",
        "int a = b; // expected-warning {{undeclared identifier}}",
        "int a = b; // expected-error {{redefinition of 'a'}}",
        "int a = b; // expected-error {{use of declared identifier 'b'}}",
        "int f(int);\nint g(void) { return f(); } // expected-error {{too many arguments}}",
    ],
)
def test_another_complaint_is_held_back_and_reviewed_alike(fix, bench, utc, lines):
    text = f"{VERIFY}{lines}\n"
    held = fix(text, name="test.c")
    assert held.outcome == "needs-person" and "diagnostic-changed" in held.said
    assert fix(text, "--risky", name="test.c").outcome == "mended"
    bench.write(text, "old.c")
    assert "diagnostic-changed" in utc("review", "--before=old.c", "--after=test.c").stdout


def test_run_lines_that_differ_keep_their_own_prefixes(fix):
    runs = "".join(
        VERIFY.replace("-verify", f"-x {x} -verify={p}") for x, p in ("cc", ("c++", "p"))
    )
    line = "int a = b; // c-error {{%s}} p-error {{undeclared}}\n"
    done = fix(runs + line % "use of unknown identifier", name="test.c")
    assert done.text == runs + line % UNDECLARED


def test_a_part_of_a_split_file(fix):
    runs = "// RUN: split-file %s %t\n// RUN: %clang_cc1 -fsyntax-only -verify %t/b.c\n"
    parts = "//--- a.c\nint z;\n//--- b.c\nint a = b; // expected-error {{%s}}\n"
    done = fix(runs + parts % "use of unknown identifier", name="test.c")
    assert done.text == runs + parts % UNDECLARED


def test_a_diagnostic_of_mlir(fix, bench, mlir_bin):
    bench.add_to_path(mlir_bin)
    text = (
        "// RUN: mlir-opt %%s -split-input-file -verify-diagnostics\n"
        "func.func @f() {\n  // expected-error @+1 {{use of %s SSA value name}}\n"
        "  return %%x : i32\n}\n"
    )
    assert fix(text % "unknown", name="test.mlir").text == text % "undeclared"


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        (f"{X86} -enable-retired-option", X86),
        (f"{X86} -retired 3", X86),
        (f"{X86} -verify-machineinstr", f"{X86} -verify-machineinstrs"),
        (f"{X86} --retired=3 -O2", f"{X86} -O2"),
        (f"{NVPTX} -mcpu=sm_90 -mattr=+ptx60", f"{NVPTX} -mcpu=sm_90 -mattr=+ptx78"),
    ],
)
def test_a_rejected_option_is_held_back_with_what_the_checks_need(fix, bench, wrong, right):
    good = bench.update(source(right))
    text = good.replace(right, wrong).replace("    neg", "    old")
    held = fix(text)
    assert held.outcome == "needs-person" and "run-lines-changed" in held.said
    assert fix(text, "--risky").text == good


def test_a_replacement_is_kept_only_where_it_helps(fix, bench):
    good = bench.update(source(OPT, body=f"@old-name = global i8 0\n{NEGATE}"))
    text = good.replace("instsimplify", "old-name")
    assert fix(text).outcome == "needs-person"
    assert fix(text, "--replace", "old-name", "no-better").text == text
    assert fix(text, "--replace", "old-name", "instsimplify").text == good
    assert fix(good, "--replace", "instsimplify", "dce").outcome == "passing"


def test_replacements_in_the_input_add_up(fix, bench):
    good = bench.update(source(X86))
    text = good.replace("sub i32", "minus i32").replace("nounwind", "nounwind gone")
    assert fix(text, "--replace", "minus", "sub").text == text
    assert fix(text, "--replace", "minus", "sub", "--replace", "gone", "").text == good


def test_a_crash_is_never_repaired(fix, bench):
    bench.tool("llc", "echo \"Unknown command line argument '-x'\" >&2; kill -SEGV $$")
    options = "--llvm-bin=fake", "--risky", "--replace", "x86_64", "i686"
    assert fix(source(f"{X86} -x"), *options).outcome == "crashes"


def test_generated_checks_get_prefixes(fix, bench):
    text = bench.update(source(X86, f"{X86} -O2")).replace("x86_64-linux-gnu -O2", "i686")
    done = fix(text)
    assert done.outcome == "updated" and done.text.count("--check-prefixes=CHECK,") == 2


def test_hand_written_checks_get_prefixes(fix):
    runs = (f"{NVPTX} {more}" for more in ("", "| sed s/neg.s32/neg.u32/"))
    done = fix(source(*runs, body=f"; CHECK-LABEL: negate(\n; CHECK: neg.s32 %r2, %r1;{NEGATE}"))
    assert done.outcome == "mended", done.said
    assert "neg.s32 %r2" in done.text and "neg.u32 %r2" in done.text


def test_a_check_is_not_bent_to_suit_two_run_lines(fix):
    body = "; CHECK: ld.param.b64 %{{.*}}, [f_param_0];\n; CHECK: st.shared.b32\n"
    body += "define void @f(ptr addrspace(3) %p, i32 %v) {\n"
    body += "  store i32 %v, ptr addrspace(3) %p\n  ret void\n}\n"
    done = fix(source(NVPTX, f"{NVPTX} -nvptx-short-ptr", body=body), "--risky")
    assert done.text.count("[f_param_0]") == 2 and "f_param_1" not in done.text


def test_an_option_in_a_test_with_an_expected_output(fix, bench, command):
    bench.write(command("llc", "-mtriple=nvptx64", stdin=NEGATE).stdout, "test.ll.expected")
    text = f"; RUN: {NVPTX} -gone | diff - %s.expected\n{NEGATE}"
    assert fix(text, "--risky").text == text.replace(" -gone", "")


def test_an_expected_output_beside_the_test(fix, bench, command, utc):
    text = f"; RUN: {NVPTX} | grep -v // | diff - %S/Inputs/negate.ptx\n{NEGATE}"
    right = command("sh", "-c", "llc -mtriple=nvptx64 | grep -v //", stdin=NEGATE).stdout
    expected = bench.write(right.replace("neg.s32", "neg.u32"), "now/Inputs/negate.ptx")
    bench.write(text, "now/test.ll")
    shutil.copytree(bench.folder / "now", bench.folder / "old")
    assert fix(text, name="now/test.ll").outcome == "updated" and expected.read_text() == right
    assert "+ neg.s32" in utc("review", "--before=old", "--after=now").stdout


def test_a_lost_fence_in_an_expected_output_is_held_back(fix):
    runs = f"; RUN: split-file %s %t\n; RUN: {OPT.replace('%s', '%t/in.ll')} | diff - %t/out.ll\n"
    head = "; ModuleID = '<stdin>'\nsource_filename = \"<stdin>\"\n\n"
    function = "define void @f() {\n%s  ret void\n}\n"
    parts = f";--- in.ll\n{function % ''};--- out.ll\n{head}" + function % "  fence seq_cst\n"
    assert "fence-changed" in fix(runs + parts).said
    assert "fence" not in fix(runs + parts, "--risky").text


def test_checks_in_a_file_of_their_own(fix, bench):
    checks = bench.write("CHECK-LABEL: negate(\nCHECK: neg.u32 %r2, %r1;\n", "negate.checks")
    text = f"; RUN: {NVPTX} | FileCheck %S/negate.checks\n{NEGATE}"
    bench.write(text, "other.ll")
    assert "other.ll uses it too" in fix(text).said
    (bench.folder / "other.ll").unlink()
    assert fix(text).outcome == "mended" and "neg.s32" in checks.read_text()


def test_a_conflict_in_generated_checks(fix, bench):
    good = bench.update(source(X86))
    sides = "<<<<<<< ours\n; CHECK-NEXT:    negq %rax\n=======\n\\g<0>>>>>>>> theirs\n"
    assert fix(re.sub(r".*negl.*\n", sides, good)).text == good


def code_of(text):
    lines = (re.sub(r"/\*.*?\*/|//.*", "", line).strip() for line in text.splitlines())
    return list(filter(None, lines))


def test_no_repair_changes_the_code(bench, utc):
    dice, texts = random.Random(26), {}
    codes = ["int a# = b#;", "int c# = 1;", 'char *s# = "expected-error {{no}}";', "int f#() { }"]
    comments = ["", " // expected-error {{unknown identifier}}", " /* expected-warning {{x}} */"]
    comments += [" // a remark", "\n// expected-note@-1 {{here}}", "\n// CHECK: gone"]
    for number in range(30):
        lines = (dice.choice(codes).replace("#", str(n)) + dice.choice(comments) for n in range(5))
        run = VERIFY.replace("-verify", dice.choice(["-verify", "-verify -fretired"]))
        text = run + "\n".join(lines) + "\n"
        texts[bench.write(text, f"{number}.c")] = text
    utc("fix", "--risky", ".")
    assert sum(path.read_text() != text for path, text in texts.items()) > 20
    assert all(code_of(path.read_text()) == code_of(text) for path, text in texts.items())

"""No failing test is written, and no check or line is lost unasked."""

import pytest

from tests.samples import CLANG, F16_RUNS, HALF_ADD, NEGATE, NVPTX, OPT, X86, labels, source


def function(name, body="ret i32 %a"):
    return f"\ndefine i32 @{name}(i32 %a) nounwind {{\n  {body}\n}}\n"


def test_losing_the_last_checks_needs_permission(bench):
    old = bench.update(source(F16_RUNS[0], body=HALF_ADD))
    text = old.replace("\n\n", f"\n; RUN: {F16_RUNS[2]} | FileCheck %s\n\n", 1)
    said = bench.refuse(text)
    assert "test.ll:5: error: `add` would lose its checks under RUN line 2 (CHECK)" in said
    assert "--fix-prefixes" in said and "--allow-lost-checks" in said
    assert not labels(bench.update(text, "--allow-lost-checks"))
    assert "warning: `add` loses its checks" in bench.last.stderr


def test_a_function_that_the_optimiser_deletes_does_not_lose_its_checks_silently(bench):
    old = bench.update(source("opt < %s -S -passes=globaldce", body=function("f") + NEGATE))
    assert "`f` would lose" in bench.refuse(
        old.replace("\ndefine i32 @f", "\ndefine internal i32 @f")
    )


@pytest.mark.parametrize(
    "text, warning",
    [
        (source(*F16_RUNS, body=HALF_ADD), "`add` gets no checks under RUN line 1 (CHECK)"),
        (source(X86, body=NEGATE.replace("{\n", "{\n; CHECK-NOT: call\n")), "hand-written -NOT"),
        (source(X86, body=NEGATE.replace("{\n", "{\n; CHECK-DAG: neg\n")), "hand-written -DAG"),
        (source(f"{NVPTX} -mcpu=sm_7O"), "'sm_7O' is not a recognized processor"),
        (source(f"{NVPTX} -mattr=+ptx6"), "'+ptx6' is not a recognized feature"),
    ],
)
def test_strict_turns_each_warning_into_a_refusal(bench, text, warning):
    assert warning in bench.refuse(text, "--strict")
    bench.update(text)
    assert warning in bench.last.stderr and "warning: " in bench.last.stderr


def test_what_cannot_be_repaired_is_refused_in_filechecks_words(bench):
    text = source(f"{X86} | FileCheck %s --implicit-check-not=.globl")
    assert "excluded string found in input" in bench.refuse(text)
    assert "negl" in bench.update(text, "--no-verify", lit=False)


def test_a_run_that_utc_does_not_own_is_verified_if_it_shares_a_prefix(bench):
    said = bench.refuse(source(X86, f"{X86} -filetype=obj | llvm-objdump -d -"))
    assert "would fail RUN line 2 (CHECK)" in said


@pytest.mark.parametrize(
    "run, body, options, tight",
    [
        (X86, function("f", 'call void asm "# g:", ""()\n  ret i32 %a') + function("g"), [], "g:"),
        (
            OPT,
            function("f", "%r = call i32 @g(i32 1)\n  ret i32 %r") + function("g"),
            ["--version=1"],
            "@g(",
        ),
    ],
)
def test_an_ambiguous_label_is_tightened(bench, run, body, options, tight):
    (_, first), (_, second) = labels(bench.update(source(run, body=body), *options))
    assert "{{" not in first and second.startswith("{{^") and second.endswith(tight)


def test_checks_follow_the_outputs_order(bench):
    body = "static int c(void) { return 3; }\nstatic int b(void) { return c(); }\n"
    body += "int a(void) { return b(); }\nint z(void) { return 0; }\n"
    result = bench.update(source(CLANG, body=body, marker="//"), name="test.c")
    assert [label.partition("@")[2][0] for _, label in labels(result)][:2] == ["a", "b"]


def test_appended_checks_never_show_a_run_a_function_twice(bench):
    runs = [
        f"{run} | FileCheck %s --check-prefixes=ALL,R{n}"
        for n, run in enumerate((X86, f"{X86} -O1"))
    ]
    assert labels(bench.update(source(*runs), "--include-generated-funcs")) == [("ALL", "negate:")]


@pytest.mark.parametrize(
    "body, options",
    [
        (function("f", "%run = add i32 %a, 1\n  ret i32 %run"), []),
        (
            function(
                "f",
                "%x.y = add i32 %a, 1\n  %x_y = mul i32 %a, 3\n"
                "  %r = sub i32 %x.y, %x_y\n  ret i32 %r",
            ),
            [],
        ),
        (function("f", "%.x = add i32 %a, 1\n  ret i32 %.x"), ["-p"]),
        (function("f", 'call void asm "{{a}} [[b]] %.2f", ""()\n  ret i32 %a'), []),
        ('@s = constant [7 x i8] c"[[%.2f]"\n' + function("f"), ["--check-globals", "all"]),
        ("@a = global ptr @0\n@0 = global i8 0\n" + function("f"), ["--check-globals", "all"]),
    ],
)
def test_awkward_ir_passes(bench, body, options):
    assert labels(bench.update(source(OPT, body=body), *options))


def test_variables_do_not_outlive_a_label_under_enable_var_scope(bench):
    body = (function("f") + function("g")).replace("nounwind", "cold")
    result = bench.update(source(f"{OPT} | FileCheck %s --enable-var-scope", body=body))
    assert result.count("#[[ATTR0:[0-9]+]]") == 2


def test_hand_written_checks_above_a_function_give_way(bench):
    body = "\n; CHECK-LABEL: negate(\n; CHECK: neg.s32" + NEGATE
    assert bench.update(source(NVPTX, body=body)).count("neg.s32") == 1


def test_a_stale_check_on_a_declaration_goes_only_on_request(bench):
    text = source(OPT) + "; CHECK: declare void @gone()\n"
    assert "declare void @gone()" in bench.refuse(text)
    assert "@gone" not in bench.update(text, "--allow-lost-checks")


def test_in_c_checks_on_globals_and_on_unselected_functions_stay(bench):
    body = "// CHECK: @g = {{.*}}global i32 7\nint g = 7;\n"
    body += "int a(void) { return 1; }\nint b(void) { return 2; }\n"
    old = bench.update(source(CLANG, body=body, marker="//"), name="test.c")
    new = bench.update(old.replace("return 2", "return 3"), "--functions", "b", name="test.c")
    assert "global i32 7" in new and "ret i32 1" in new and "ret i32 3" in new


def test_checks_that_hold_line_numbers_suit_the_new_file(bench):
    body = "int a(void) { return __LINE__; }\nint b(void) { return __LINE__; }\n"
    result = bench.update(source(CLANG, body=body, marker="//"), name="test.c")
    assert f"ret i32 {len(result.splitlines())}\n" in result


@pytest.mark.parametrize(
    "target",
    [
        "x86_64-linux-gnu",
        "x86_64-linux-gnu -asm-verbose=false",
        "x86_64-apple-macosx -asm-verbose=false",
        "i686-windows-msvc",
        "x86_64-windows-msvc -asm-verbose=false",
        "arm64-apple-darwin",
        "armv7-linux-gnueabi",
        "thumbv7m-apple-macho",
        "riscv64 -asm-verbose=false",
        "ppc-linux",
        "amdgcn -mcpu=gfx900",
        "wasm32",
    ],
)
def test_every_function_is_found(bench, utc, target):
    names = ['"a b"', "with-hyphen", "with.dot", "0", '"?f@@YAHH@Z"', "plain"]
    body = "".join(map(function, names)) + "define void @one_line() { ret void }\n"
    body += "define void\n@split(\n  i32 %a) { ret void }\n\n; About the last.\n" + function("last")
    assert len(labels(bench.update(source(f"llc < %s -mtriple={target}", body=body)))) == 9
    assert utc("audit", "test.ll").returncode == 0


def test_msvc_names_are_checked_in_cxx(bench):
    body = 'int twice(int a) { return 2 * a; }\nextern "C" int plain() { return 1; }\n'
    command = CLANG.replace("nvptx64", "x86_64-windows-msvc")
    assert '@"?twice@@YAHH@Z"(' in bench.update(
        source(command, body=body, marker="//"), name="a.cpp"
    )


def test_a_quoted_generated_function_is_warned_about_and_added_on_request(bench):
    text = source(CLANG, body="int f() { return [] { return 1; }(); }\n", marker="//")
    old = bench.update(text, "--include-generated-funcs", name="a.cpp")
    assert len(labels(old)) == 1 and "leaves out quoted names" in bench.last.stderr
    new = bench.update(old, "--fix-prefixes", name="a.cpp")
    assert len(labels(new)) == 2 and bench.update(new, name="a.cpp") == new

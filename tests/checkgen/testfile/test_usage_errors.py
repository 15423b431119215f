import pytest

from checkgen.filecheck.directives import parse_directives
from checkgen.testfile.usage_errors import usage_errors


@pytest.mark.parametrize(
    ("arguments", "said", "option"),
    [
        ("-cc1 -fgone", "error: unknown argument: '-fgone'", "-fgone"),
        ("-fa -fb", "clang: error: unknown argument '-fb'; did you mean '-fa'?", "-fb"),
        ("-std=c77", "error: invalid value 'c77' in '-std=c77'", "-std=c77"),
        ("-target-cpu z80", "error: unknown target CPU 'z80'", "-target-cpu"),
        ("-mfpu=neon", "clang: error: unsupported option '-mfpu=' for target 'x'", "-mfpu=neon"),
        ("-Wgone", "warning: unknown warning option '-Wgone' [-Wunknown-warning-option]", "-Wgone"),
        ("-gone=1", "llc: Unknown command line argument '-gone=1'.  Try: 'llc --help'", "-gone=1"),
        ("-abi=x", "llc: for the --abi option: Cannot find option named 'x'!", "-abi=x"),
        ("-run-pass gone", "llc: error: run-pass gone is not registered.", "-run-pass"),
        ("-stop-after=gone", 'LLVM ERROR: "gone" pass is not registered.', "-stop-after=gone"),
        ("-passes=gvn,gone", "opt: unknown function pass 'gone'", "-passes=gvn,gone"),
        ("-p=sroa<x>", "opt: invalid SROA pass parameter 'x' (either a or b)", "-p=sroa<x>"),
        ("-gvn", "The `opt -passname` syntax for the new pass manager is not supported", ""),
        ("-cse=x=1", "<unknown>:0: error: <Pass-Options-Parser>: no such option x", "-cse=x=1"),
        (
            "-p=func(x)",
            "<unknown>:0: error: MLIR Textual PassPipeline Parser:1:1: error: "
            "'x' does not refer to a registered pass or pass pipeline",
            "-p=func(x)",
        ),
        ("--gone", "objdump: unrecognized option '--gone'\nUsage: objdump <file>", "--gone"),
        ("-Y", "nm: invalid option -- 'Y'", "-Y"),
        ("--format=x", "llvm-nm: error: : --format value should be one of: bsd", "--format=x"),
        ("gone", "llvm-profdata: Unknown subcommand 'gone'.  Try: 'llvm-profdata --help'", "gone"),
        ("@flags", "error: unknown argument: '-fgone'", "-fgone"),
        ("a b", "llc: Too many positional arguments specified!", ""),
        ("", "OVERVIEW: LLVM Archiver\n\nUSAGE: llvm-ar [options]", ""),
    ],
)
def test_the_option_at_fault_is_found(arguments, said, option):
    assert [error.option for error in usage_errors(said, arguments.split())] == [option]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("-x c", "a.c:3:9: error: unknown argument 'c' for pragma"),
        ("-mattr=+c", "<stdin>:1:9: warning: unknown option 'c', expected 'push'"),
        ("-mtriple=bpf", "error: <unknown>:0:0: in function f: unsupported argument 'bpf'"),
        ("-passes=verify", "invalid value for 'frame-pointer' attribute: some"),
        ("-a a.o", "llvm-nm: error: 'a.o': invalid file format"),
        ("--help", "USAGE: llc [options] <input bitcode>"),
    ],
)
def test_what_is_about_the_input_is_no_usage_error(arguments, said):
    assert usage_errors(said, arguments.split()) == []


@pytest.mark.parametrize(
    ("check", "is_expected"),
    [
        ("CHECK: error: unknown argument: '-fa'", True),
        ("CHECK: unknown argument '{{.*}}'", True),
        ("CHECK: '-fa'", True),
        ("CHECK: error:", False),
        ("CHECK-NOT: unknown argument", False),
        ("CHECK: unknown argument '-fb'", False),
        ("CHECK: unsupported option '-fa' for target", False),
    ],
)
def test_only_the_same_complaint_is_expected(check, is_expected):
    [error] = usage_errors("error: unknown argument '-fa'; did you mean '-fc'?", ["-fa"])
    assert error.is_expected_by(parse_directives(check, ["CHECK"])) == is_expected

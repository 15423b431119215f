"""The real llc's code is right, and the same with a planted bug is wrong."""

import json
import re
import shutil
from contextlib import closing

import pytest

from checkgen.behaviour.runs import Reference, for_stages
from checkgen.behaviour.wording import detail
from checkgen.testfile.runs import Stage
from utc.pipeline.validate import verdicts_on
from utc.runner.shell import Shell
from utc.system.workers import Pool

needs_qemu = pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="no qemu-user")
PTX = "nvptx64 -mcpu=sm_90 -mattr=+ptx84"
CPUS = ["x86_64", "i686 -mattr=+sse2", "aarch64", "riscv32", "riscv64 -mattr=+m,+a,+d"]


def function(result, parameters, *lines, rest=""):
    return f"define {result} @f({parameters}) {{\n" + "\n".join(lines) + f"\n}}\n{rest}\n"


def update(operation, type_, space=""):
    atomic = f"%r = atomicrmw {operation} ptr {space} %p, {type_} %v seq_cst"
    return function(type_, f"ptr {space} %p, {type_} %v", atomic, f"ret {type_} %r")


CASES = " ".join(f"i32 {n}, label %b{n}" for n in range(7))
ADD = function("i32", "i32 %a", "%r = add i32 %a, 1000", "ret i32 %r")
# Each is wrong if its 1000 is compiled as 1001.
SOURCES = {
    "arithmetic": ADD,
    "constant pool and soft float": function(
        "double", "double %a", "%r = fmul double %a, 1000.0", "ret double %r"
    ),
    "globals": function(
        "void",
        "",
        "%a = load i32, ptr @own\n%b = load i32, ptr @other\n%s = add i32 %a, %b",
        "%r = xor i32 %s, 1000\nstore i32 %r, ptr @own\nret void",
        rest="@own = internal global i32 0\n@other = external global i32",
    ),
    "jump table": function(
        "i32",
        "i32 %a, i32 %b",
        f"%n = and i32 %a, 7\nswitch i32 %n, label %other [{CASES}]",
        *(f"b{n}:\n%r{n} = shl i32 %b, {n}\nret i32 %r{n}" for n in range(7)),
        "other:\nret i32 1000",
    ),
    "stack arguments": function(
        "i8",
        ", ".join(f"i8 %a{n}" for n in range(12)),
        "%s = sub i8 %a11, %a9\n%w = zext i8 %s to i32\n%m = mul i32 %w, 1000",
        "%r = trunc i32 %m to i8\nret i8 %r",
    ),
    "calls": function(
        "i64",
        "i64 %a",
        "%slot = alloca i32\nstore i32 1000, ptr %slot\n%b = call i64 @g(ptr %slot, i64 %a)",
        "%r = sub i64 %a, %b\nret i64 %r",
        rest="declare i64 @g(ptr, i64)",
    ),
    "a callee in the test": function(
        "i32",
        "",
        "%slot = alloca i32\nstore i32 1000, ptr %slot\n%r = call i32 @g(ptr %slot)\nret i32 %r",
        rest="define i32 @g(ptr %p) {\n%r = load i32, ptr %p\nret i32 %r\n}",
    ),
    "run-time calls": function(
        "i64",
        "ptr %p, ptr noalias %q, i64 %a, i64 %b",
        "call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 1000, i1 false)",
        "%r = udiv i64 %a, %b\nret i64 %r",
    ),
    "atomic": function(
        "i16", "ptr %p", "%r = atomicrmw nand ptr %p, i16 1000 seq_cst", "ret i16 %r"
    ),
}


@pytest.fixture
def judge(tools, tmp_path):
    def verdict(target, source, *, compiled=None, edit=None):
        stage = Stage(("llc", *f"-mtriple={target}".split()))
        with closing(Shell(str(tmp_path / "t.ll"), tools, Pool(1))) as shell:
            output = shell.run([stage], (compiled or source).encode()).stdout.decode()
            if edit:
                output, count = re.subn(*edit, output)
                assert count, output
            reference = for_stages(Reference(1, ("f",), source), [stage], shell.default_triple)
            [found] = verdicts_on(output, reference, ["f"], shell)
        return f"{found.behaviour}: {detail(found)}"

    return verdict


@pytest.mark.parametrize("name", SOURCES)
@pytest.mark.parametrize("target", [PTX, *CPUS])
def test_right_code_is_tested_and_other_code_is_wrong(judge, target, name):
    source = SOURCES[name]
    if (target, name) == (PTX, "run-time calls"):
        source = source.replace("1000", "10")
    assert judge(target, source).startswith("tested")
    other = re.sub(r"\b(10|100)0?\b(?<=0)", lambda n: str(int(n[0]) + 1), source, count=1)
    assert judge(target, source, compiled=other).startswith("wrong")


@pytest.mark.parametrize("name", ["globals", "jump table", "constant pool and soft float"])
@pytest.mark.parametrize("target", CPUS)
def test_position_independent_code(judge, target, name):
    assert judge(f"{target} -relocation-model=pic", SOURCES[name]).startswith("tested")


@pytest.mark.parametrize(
    ("target", "source", "edit"),
    [
        (PTX, update("nand", "i32"), ("setp.ne", "setp.eq")),
        (PTX, update("nand", "i32"), (r"@%p1 bra.*", "")),
        (PTX, update("max", "i8"), ("max.s16", "max.u16")),
        (PTX, update("fadd", "half"), ("add.noftz.f16", "exch.b16")),
        (PTX, update("add", "i128"), ("addc.cc", "add.cc")),
        (PTX, update("add", "i32", "addrspace(1)"), (r"(atom.*)\.global", r"\1.shared")),
        ("x86_64", update("nand", "i32"), (r"\tjne\t.*", "")),
        ("x86_64", update("nand", "i32"), ("jne", "je")),
        ("i686", update("add", "i64"), (r"\tjne\t.*", "")),
        ("aarch64", update("max", "i32"), (r"\tcbnz\t.*", "")),
        ("aarch64 -mattr=+outline-atomics", update("and", "i32"), ("ldclr", "ldset")),
        ("riscv64 -mattr=+a", update("nand", "i8"), (r"\tbnez\t.*", "")),
        ("riscv32", update("add", "i32"), ("fetch_add", "fetch_sub")),
    ],
)
def test_a_bug_in_an_atomic_is_caught(judge, target, source, edit):
    assert judge(target, source).startswith("tested")
    assert judge(target, source, edit=edit).startswith("wrong")


@pytest.mark.parametrize(
    ("target", "instead", "told"),
    [
        ("x86_64", "1: jmp 1b", "loops for ever"),
        ("x86_64", "movl 8, %ecx; retq", "fault"),
        ("x86_64", "ud2", "does not return"),
        ("x86_64", "incq %rbx; retq", "callee-saved"),
        ("aarch64", "mov x25, #1; ret", "callee-saved"),
        ("aarch64", "fmov d8, xzr; ret", "callee-saved"),
        ("riscv32", "li s7, 1; ret", "callee-saved"),
        pytest.param("x86_64", "vzeroupper\n1: jmp 1b", "loops for ever", marks=needs_qemu),
        pytest.param("x86_64", "vzeroupper\nmovl 8, %ecx; retq", "fault", marks=needs_qemu),
    ],
)
def test_how_a_function_may_end(judge, target, instead, told):
    instead = instead.replace("; ", "\n")
    assert re.match(f"wrong.*{told}", judge(target, ADD, edit=(r"\tretq?\n", f"{instead}\n")))


def test_the_upper_bits_of_an_argument_mean_nothing(judge):
    source = function("i32", "i8 %a", "%r = zext i8 %a to i32", "ret i32 %r")
    assert judge("x86_64", source, edit=("movzbl\t%dil", "movl %edi")).startswith("wrong")


@pytest.mark.parametrize(
    ("target", "edit"),
    [
        ("x86_64", ("%rbx(?!\n)|(?<=, )%rbx", "%r10")),
        ("aarch64", (r"(?<=\t)x19(?=, x0)|x19(?=, x0)", "x9")),
    ],
)
def test_a_callee_changes_the_registers_that_it_may(judge, target, edit):
    lines = "%b = call i64 @g()", "%r = sub i64 %a, %b", "ret i64 %r"
    source = function("i64", "i64 %a", *lines, rest="declare i64 @g()")
    assert judge(target, source, edit=edit).startswith("wrong")


def test_a_narrow_result_of_ptx_is_extended_as_promised(judge):
    source = function("signext i8", "i8 %a", "ret i8 %a")
    assert judge(PTX, source).startswith("tested")
    assert "does not extend" in judge(PTX, source, edit=(r"\.s8", ".u8"))


BY_VALUE = "ptr byval([8 x i64]) align 8"


@pytest.mark.parametrize(
    ("target", "source"),
    [
        ("riscv64 -mattr=+save-restore", ADD),
        ("riscv64 -code-model=large", SOURCES["calls"]),
        ("x86_64 -mcpu=diamondrapids", ADD),
        ("x86_64 -O0", function("void", "ptr %p, bfloat %a", "store bfloat %a, ptr %p\nret void")),
        (
            "x86_64",
            function(
                "float",
                "",
                "%r = call coldcc float @g()\nret float %r",
                rest="declare coldcc float @g()",
            ),
        ),
        (
            "x86_64",
            function(
                "void",
                "ptr %p",
                f"call void @g({BY_VALUE} %p)",
                "ret void",
                rest=f"declare void @g({BY_VALUE})",
            ),
        ),
    ],
)
def test_what_the_harness_cannot_do_is_never_wrong(judge, target, source):
    assert judge(target, source).startswith(("tested", "unknown: not modelled"))


@needs_qemu
@pytest.mark.parametrize(
    ("target", "type_"),
    [
        ("x86_64 -mattr=+avx2", "<8 x i32>"),
        ("aarch64 -mattr=+sve", "<vscale x 4 x i32>"),
        ("riscv64 -mattr=+v", "<vscale x 4 x i32>"),
    ],
)
def test_qemu_runs_what_unicorn_lacks(judge, target, type_):
    source = function(
        type_, f"{type_} %a, {type_} %b", f"%r = sub {type_} %a, %b", f"ret {type_} %r"
    )
    assert judge(target, source).startswith("tested")
    assert judge(target, source, compiled=source.replace("sub", "add")).startswith("wrong")


def test_without_qemu_the_reason_is_given(judge, tools, monkeypatch):
    monkeypatch.setattr(
        tools, "find", lambda name, find=tools.find: "qemu" not in name and find(name)
    )
    source = function("<8 x i32>", "<8 x i32> %a", "%r = mul <8 x i32> %a, %a", "ret <8 x i32> %r")
    assert re.match("unknown.*vpmulld.*without qemu-user", judge("x86_64 -mattr=+avx2", source))


def test_inline_assembly_and_system_calls_are_never_run(judge):
    source = function("void", "", 'call void asm sideeffect "syscall", ""()', "ret void")
    assert judge("x86_64", source) == "unknown: not modelled: inline assembly"
    said = judge("x86_64", ADD, edit=(r"\tretq", "vzeroupper\nsyscall\nretq"))
    assert said.startswith("unknown") and "system call" in said


def logged(bench, llvm_bin, script):
    """A folder whose llc goes through sed, and whose tools say when they are run."""
    for tool, rest in (("llc", f"| sed '{script}'"), ("llvm-mc", "")):
        real = f'{llvm_bin}/{tool} "$@"'
        log = f'case "$*" in *obj*) echo {tool} >>{bench.folder}/log; exec {real};; esac'
        path = bench.tool(tool, f"{log}\n{real} {rest}")
    return "--llvm-bin", path.parent


def test_fix_holds_a_miscompile_back_and_builds_once_for_a_run_line(bench, utc, llvm_bin):
    functions = "".join(ADD.replace("@f", f"@f{n}").replace("1000", f"{n + 7}") for n in range(9))
    old = bench.update(f"; RUN: llc -mtriple=aarch64 < %s | FileCheck %s\n{functions}")
    tools = logged(bench, llvm_bin, "/#7$/s/add/sub/; /#8$/s/add/adds/")
    [test] = json.loads(utc("fix", "--risky", "--format=json", "test.ll", *tools).stdout)["tests"]
    assert [own["behaviour"] for own in test["functions"]] == ["wrong", "tested"]
    assert "sub w0" not in (bench.folder / "test.ll").read_text() and "add w0, w0, #7" in old
    (bench.folder / "log").unlink()
    assert "1 wrong, 0 proved, 8 tested" in utc("validate", "test.ll", *tools).stderr
    assert (bench.folder / "log").read_text().split() == ["llvm-mc", "llc"]


@pytest.mark.parametrize(
    ("target", "bug", "same_bug"),
    [
        ("aarch64", "s/add.w0/sub w0/", "s/add.w0/subs w0/"),
        (PTX, "s/add.s32/sub.s32/", "s/add.s32/sub.u32/"),
    ],
)
def test_a_recorded_bug_is_no_news(bench, utc, llvm_bin, target, bug, same_bug):
    path = bench.write(f"; RUN: llc -mtriple={target} < %s | FileCheck %s\n{ADD}")
    assert (
        "warning: `f` is miscompiled" in utc("update", path, *logged(bench, llvm_bin, bug)).stderr
    )
    done = utc("update", path, *logged(bench, llvm_bin, same_bug))
    assert done.returncode == 0 and "wrong in the same way" in done.stderr


@pytest.mark.parametrize(
    ("target", "bug", "another"),
    [
        ("aarch64", "s/add.w0/sub w0/", "s/w0, #1000/w0, #1000\\nsxth w0, w0/"),
        (PTX, "s/add.s32/sub.s32/", "s/ld.param.b32/ld.param.u16/"),
    ],
)
def test_a_recorded_bug_hides_no_new_one(bench, utc, llvm_bin, target, bug, another):
    path = bench.write(f"; RUN: llc -mtriple={target} < %s | FileCheck %s\n{ADD}")
    utc("update", path, *logged(bench, llvm_bin, bug))
    recorded = path.read_text()
    done = utc("fix", path, *logged(bench, llvm_bin, f"{bug}; {another}"))
    assert "miscompiled" in done.stdout and path.read_text() == recorded


def test_lowering_and_matrix_give_each_cells_verdict(bench, utc, llvm_bin):
    source = update("{{ op }}", "i32").replace("@f", "@{{ name }}")
    spec = f"version = 2\nsource = '''\n{source}'''\n[axes]\nop = ['add', 'max']\n"
    bench.write(f"{spec}[[targets]]\nllc = '-mtriple={PTX}'\n", "rmw.toml")
    tools = (*logged(bench, llvm_bin, "s/max.s32/max.u32/"), "--no-ptxas")
    cells = json.loads(utc("lowering", "rmw.toml", "--format=json", *tools).stdout)["cells"]
    assert [cell["behaviour"] for cell in cells] == ["tested", "wrong"]
    said = utc("matrix", "-v", "rmw.toml", *tools).stdout
    assert "add: tested" in said and "max: wrong" in said


def test_lowering_marks_an_ordering_that_it_did_not_check(bench, utc):
    runs = "".join(f"; RUN: llc -mtriple=amdgcn -mcpu={cpu} < %s\n" for cpu in ("gfx803", "gfx942"))
    path = bench.write(runs + update("add", "i32"))
    cells = json.loads(utc("lowering", path, "--format=json").stdout)["cells"]
    assert [cell["ordering_unchecked"] for cell in cells] == [True, False]


def test_a_routine_whose_convention_is_in_doubt_gives_no_verdict(judge):
    source = function("i1", "bfloat %a, bfloat %b", "%r = fcmp une bfloat %a, %b", "ret i1 %r")
    assert judge("i686", source).startswith("unknown")


NARROW = function(
    "i64", "ptr %p", "%a = load i8, ptr %p\n%b = mul i8 %a, %a\n%r = sext i8 %b to i64\nret i64 %r"
)


@pytest.mark.parametrize("features", ["+m,+zcb", "+m,+zcmp", "+m,+c -M no-aliases"])
def test_the_assemblers_choice_of_encoding_changes_no_verdict(judge, features):
    target = f"riscv64 -mattr={features}"
    assert judge(target, NARROW).startswith("tested")
    assert judge(target, NARROW, compiled=NARROW.replace("sext", "zext")).startswith("wrong")


def test_nor_does_it_with_a_functions_own_features(judge):
    source = NARROW.replace(") {", ') "target-features"="+m,+zcb" {')
    assert judge("riscv64", ADD.replace("@f", "@first") + source).startswith("tested")


@pytest.mark.parametrize(
    ("target", "lines"),
    [
        ("riscv64 -mattr=+zbb", "%r = call i32 @llvm.cttz(i32 %a, i1 false)"),
        ("x86_64 -mattr=+tbm", "%b = lshr i32 %a, 5\n%r = and i32 %b, 8191"),
        ("x86_64 -mattr=+xop", "%r = call i32 @llvm.bitreverse(i32 %a)"),
    ],
)
def test_an_emulators_mistake_is_no_miscompile(judge, target, lines):
    source = function("i32", "i32 %a", lines, "ret i32 %r")
    assert judge(target, source).startswith(("tested", "unknown"))


@pytest.mark.parametrize("target", [PTX, "x86_64", "i686", "aarch64", "riscv64"])
def test_a_byval_argument_is_a_copy_with_its_own_size_and_address(judge, target):
    parameters = f"{BY_VALUE} %p, i8 %n"
    load = "%q = getelementptr i8, ptr %p, i8 %n\n%a = load i8, ptr %q"
    source = function("i8", parameters, load, "%r = add i8 %a, 7", "ret i8 %r")
    assert judge(target, source).startswith("tested")
    assert judge(target, source, compiled=source.replace("7", "8")).startswith("wrong")
    for line in ("store ptr %p, ptr @v", "call void @g(ptr %p)"):
        rest = "@v = external global ptr\ndeclare void @g(ptr)"
        source = function("void", parameters, line, "ret void", rest=rest)
        assert judge(target, source).startswith(("tested", "unknown"))

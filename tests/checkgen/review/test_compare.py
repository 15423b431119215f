import pytest

from tests.checkgen.review.samples import change, checks, classes, function

LOADS = "ld.param.b32 %r1, [p0]; / ld.param.b32 %r2, [p1];"
BRANCH = "br i1 true, label [[{}:%.*]], label [[{}:%.*]] / a: / ret i32 0 / b: / ret i32 1"

RENAMED = [
    ("nvptx64", ".reg .b32 %r<2>; / mov.b32 %r1, 1;", ".reg .b32 %r<8>; / mov.b32 %r7, 1;"),
    ("nvptx64", "add.s32 %r3, %r1, %r2;", "add.s32 %r4, %r2, %r3;"),
    ("nvptx64", "$L__BB0_1: // %loop / bra $L__BB0_1;", "$L__BB2_4: // %loop1 / bra $L__BB2_4;"),
    ("x86_64", ".LBB0_1: / jne .LBB0_1", ".LBB0_2: / jne .LBB0_2"),
    ("aarch64", "adrp x8, .LCPI0_1", "adrp x8, .LCPI3_1"),
    ("wasm32", "i32.const $push0=, 1 / return $pop0", "i32.const $push4=, 1 / return $pop4"),
    (
        "spirv64",
        "%5 = OpIAdd %1 %2 %3 / OpReturnValue %5",
        "%6 = OpIAdd %1 %2 %3 / OpReturnValue %6",
    ),
    ("ir", "ret i32 [[A:%.*]]", "ret i32 [[FRESH:%.*]]"),
    ("ir", "%1 = add i32 %a, 1 / ret i32 %1", "%sum = add i32 %a, 1 / ret i32 %sum"),
    ("ir", BRANCH.format("A", "B"), BRANCH.format("THEN", "ELSE")),
    ("mir", "[[C:%[0-9]+]]:_ = COPY $w0 / RET [[C]]", "[[D:%[0-9]+]]:_ = COPY $w0 / RET [[D]]"),
]
REGISTERS = [
    ("x86_64", "subl %esi, %edi", "subl %edi, %esi"),
    ("x86_64", "addps %xmm1, %xmm0", "addps %xmm2, %xmm0"),
    ("aarch64", "add v0.4s, v1.4s, v2.4s", "add v3.4s, v1.4s, v2.4s"),
    ("thumbv7", "push {r4, lr}", "push {r7, lr}"),
    ("amdgcn", "s_load_dword s0, s[2:3], 0xb", "s_load_dword s0, s[4:5], 0xb"),
    ("riscv32", "lw a0, 4(s1)", "lw t0, 4(s2)"),
    ("mips", "addiu $2, $4, 1", "addiu $3, $4, 1"),
    ("loongarch64", "addi.d $a0, $a1, 1", "addi.d $a2, $a1, 1"),
    ("powerpc64le", "addi 3, 4, 1 / ld 5, 8(3)", "addi 6, 4, 1 / ld 5, 8(6)"),
    ("s390x", "lgr %r1, %r2", "lgr %r3, %r2"),
    ("sparc", "add %o0, 1, %o1", "add %o0, 1, %o2"),
    ("hexagon", "r0 = add(r1,#1)", "r2 = add(r1,#1)"),
    ("bpfel", "r0 += r1", "r0 += r2"),
    ("avr", "mov r24, r22", "mov r25, r22"),
    ("nvptx64", f"{LOADS} / sub.s32 %r3, %r1, %r2;", f"{LOADS} / sub.s32 %r3, %r2, %r1;"),
    ("nvptx64", "sub.s32 %r3, %r1, %r2;", "sub.s32 %r3, %r2, %r1;"),
    ("nvptx64", "mov.b32 %f1, 0; / st.b32 [p], %f1;", "mov.b32 %r1, 0; / st.b32 [p], %r1;"),
    ("nvptx64", "mov.b32 %r1, 0; / mov.b32 %r2, 1;", "mov.b32 %r1, 0; / mov.b32 %r1, 1;"),
    ("ir", "sub i32 [[X:%.*]], [[Y:%.*]]", "sub i32 [[Y:%.*]], [[X:%.*]]"),
    ("ir", "ret i32 [[A:%.*]]", "ret i32 [[B:%.*]]"),
    ("mir", "$eax = COPY $edi", "$eax = COPY $esi"),
    ("mir", "[[P:%[0-9]+]]:_ = PHI %5, %bb.1", "[[P:%[0-9]+]]:_ = PHI %6, %bb.1"),
]
REORDERED = [
    ("x86_64", "incl %eax / decl %ecx / retq", "decl %edx / incl %eax / retq"),
    ("nvptx64", LOADS, "ld.param.b32 %r1, [p1]; / ld.param.b32 %r2, [p0];"),
]
CHANGED = [
    ("x86_64", "addl $4, %eax", "addl $5, %eax"),
    ("x86_64", "addps %xmm1, %xmm0", "addps %ymm1, %ymm0"),
    (
        "x86_64",
        "jne .LBB0_1 / .LBB0_1: / nop / .LBB0_2:",
        "jne .LBB0_2 / .LBB0_1: / nop / .LBB0_2:",
    ),
    ("x86_64", "nop / retq", "nop / : retq"),
    ("x86_64", "nop / retq", "nop / DAG: retq"),
    ("x86_64", "nop / {{.*}} / retq", "nop / retq"),
    ("aarch64", "add w0, w1, w2", "add x0, x1, x2"),
    ("aarch64", "adrp x8, .LCPI0_0", "adrp x8, .LCPI0_1"),
    ("riscv32", "call f1", "call f2"),
    ("riscv32", "lui a0, %hi(s1)", "lui a0, %hi(s2)"),
    ("powerpc64le", "addi 3, 4, 1", "addi 3, 4, 2"),
    ("nvptx64", ".reg .b32 %r<2>; / mov.b32 %r1, 1;", ".reg .b64 %r<8>; / mov.b32 %r7, 1;"),
    ("nvptx64", "mov.u32 %r1, %tid.x;", "mov.u32 %r1, %tid.y;"),
    ("ir", BRANCH.format("A", "B"), BRANCH.format("B", "A")),
    ("ir", "[[P:%.*]] = alloca [[PAIR:%.*]], align 4", "[[P:%.*]] = alloca [[TRIO:%.*]], align 4"),
    ("ir", "%p = alloca %struct.a", "%p = alloca %struct.b"),
    ("ir", "call void @[[ONE:[a-z]+]]()", "call void @[[TWO:[a-z]+]]()"),
    (
        "ir",
        "[[X:%.*]] = add i32 1, 2 / ret i32 [[X]]",
        "[[X:%.*]] = add i32 1, 2 / ret i32 [[X:%.*]]",
    ),
    ("ir", "[[X:%[0-9]+]] = add i32 1, 2", "[[Y:.*]] = add i32 1, 2"),
    ("ir", 'call void asm "mov %0", ""()', 'call void asm "mov %1", ""()'),
    ("mir", "%0:gr32 = COPY $edi", "%0:gr64 = COPY $edi"),
    ("mir", "%0:_ = G_FRAME_INDEX %stack.0", "%0:_ = G_FRAME_INDEX %stack.1"),
]


@pytest.mark.parametrize(
    ("expected", "target", "old", "new"),
    [
        *(("renamed", *case) for case in RENAMED),
        *(("registers", *case) for case in REGISTERS),
        *(("reordered", *case) for case in REORDERED),
        *(("changed", *case) for case in CHANGED),
    ],
)
def test_classes(expected, target, old, new):
    found = change(target, old, new, parameters="i32 %a, i32 %b")
    assert found.change == expected
    assert any(row.rewrites for row in found.comparisons[0].rows) == (expected != "renamed")


def test_a_changed_function_has_its_opcodes_and_instruction_count():
    old, new = (
        "# %bb.0: / imull $2, %eax / .cfi_x / retq",
        "# %bb.0: / nop / addl %eax, %eax / retq",
    )
    (found,) = change("x86_64", old, new).comparisons
    assert dict(found.opcodes_removed) == {"imull": 1}
    assert dict(found.opcodes_added) == {"nop": 1, "addl": 1}
    assert found.instructions == (2, 3)


def test_the_diff_leaves_out_the_renumbering_that_an_insertion_causes():
    old = "{ / mov.b32 %r1, 1; / neg.s32 %r2, %r1; / st.b32 [p], %r2;"
    new = "{ / mov.b32 %r1, 7; / mov.b32 %r2, 1; / neg.s32 %r3, %r2; / st.b32 [p], %r3;"
    rows = change("nvptx64", old, new).comparisons[0].rows
    assert [(row.old, row.new) for row in rows if row.rewrites] == [(None, "mov.b32 %r1, 7;")]


def test_a_ptx_call_counts_once_however_it_is_printed():
    (found,) = change(
        "nvptx64", "call.uni / g, / ( / param0 / );", "call.uni g, (param0);"
    ).comparisons
    assert (found.change, found.instructions, found.flags) == ("changed", (1, 1), ())
    assert found.equivalent


def test_a_signature_split_elsewhere_is_regrouped():
    run = "; RUN: opt -S < %s | FileCheck %s\n"
    old = checks("define void @f", ["SAME: (i32 [[A:%.*]]) {", "ret void"])
    new = checks("define void @f(", ["SAME: i32 [[A:%.*]]) {", "ret void"])
    assert classes(run + function("f", old), run + function("f", new)) == {"f": "regrouped"}


def attributes(f, g, *definitions):
    module = "".join(
        f"; CHECK: attributes #[[{name}]] = {{ {text} }}\n" for name, text in definitions
    )
    second = f"[[{g}]]" if f == g else f"[[{g}:[0-9]+]]"
    return (
        "; RUN: opt -S < %s | FileCheck %s\n"
        + function("f", checks("@f(", [f"call void @x() #[[{f}:[0-9]+]]"]))
        + function("g", checks("@g(", [f"call void @x() #{second}"]))
        + module
    )


def test_attributes_renumbered_throughout_are_renamed():
    old = attributes("ATTR0", "ATTR1", ("ATTR0", "cold"), ("ATTR1", "hot"))
    new = attributes("ATTR1", "ATTR2", ("ATTR1", "cold"), ("ATTR2", "hot"))
    assert set(classes(old, new).values()) == {"renamed"}


def test_a_function_that_gets_other_attributes_is_changed():
    old = attributes("ATTR0", "ATTR1", ("ATTR0", "cold"), ("ATTR1", "hot"))
    new = attributes("ATTR1", "ATTR0", ("ATTR0", "cold"), ("ATTR1", "hot"))
    assert classes(old, new) == {"f": "changed", "g": "changed"}


def test_attributes_that_were_shared_and_no_longer_are_a_change():
    assert classes(attributes("ATTR0", "ATTR0"), attributes("ATTR0", "ATTR1")) == {"g": "changed"}


def test_a_changed_definition_is_reported_outside_the_functions():
    old = attributes("ATTR0", "ATTR1", ("ATTR0", "cold"), ("ATTR1", "hot"))
    assert classes(old, old.replace("cold", "cold nounwind")) == {"(module)": "changed"}


def test_variables_from_the_command_line_keep_their_meaning():
    run = "; RUN: llc -mtriple=x86_64 < %s | FileCheck -DA=1 -DB=2 %s\n"
    old, new = (run + function("f", checks("f:", [f"pushq $[[{name}]]"])) for name in "AB")
    assert classes(old, new) == {"f": "changed"}


@pytest.mark.parametrize(
    ("parameters", "old", "new"),
    [
        ("i32, i32 %x, i32", "ret i32 [[TMP0:%.*]]", "ret i32 [[TMP1:%.*]]"),
        ("{ i8, i8 } %.a, ptr byval(%t) %.b", "use [[DOTA:%.*]]", "use [[DOTB:%.*]]"),
        ("", "%p = getelementptr { [[A:%.*]], i8 }", "%p = getelementptr { [[B:%.*]], i8 }"),
        ("", "store i8 0, ptr @[[GLOB0:[0-9]+]]", "store i8 0, ptr @[[GLOB1:[0-9]+]]"),
    ],
)
def test_another_argument_type_or_global_is_never_renamed(parameters, old, new):
    found = change("ir", old, new, parameters)
    assert found.change in ("registers", "changed") and not found.equivalent

import pytest

CASES = {
    "a word appears": ("add i32 %a,   1", "%r = add nsw i32 %a, 1", "add nsw i32 %a,   1"),
    "part of a line": ("ld.global.u32", "ld.global.b32 %r1, [%rd1];", "ld.global.b32"),
    "variables stay": (
        "[[P:%.*]] = gep inbounds %{{.+}}, ptr {{%.*}}",
        "%1 = gep inbounds nuw %pair, ptr %0, i32 0",
        "[[P:%.*]] = gep inbounds nuw %{{.+}}, ptr {{%.*}}",
    ),
    "a word inside an expression": (
        "add.f32 [[R:%f[0-9]+]], {{%f[0-9]+}};",
        "add.f32 %r3, %r1;",
        "add.f32 [[R:%r[0-9]+]], {{%r[0-9]+}};",
    ),
    "no wildcard swallows the change": (
        "call void @f({{.*}} nowrite {{.*}})",
        "call void @f(ptr noundef writes(none) %p)",
        "call void @f({{.*}} writes(none) {{.*}})",
    ),
    "brackets are closed, and no more": (
        "store <2 x i8> <i8 7, i8 7>",
        "store <2 x i8> splat (i8 7), ptr %p, align 2",
        "store <2 x i8> splat (i8 7)",
    ),
    "a field is added": (
        "{ id: 0, class: gpr }",
        "- { id: 0, class: gpr, a: 1 }",
        "{ id: 0, class: gpr, a: 1 }",
    ),
    "operands trade places": ("lwzx 3, 3, 4", "lwzx 3, 4, 3", "lwzx 3, 4, 3"),
    "a comment is not an operand": (".balign 16, 0x90", ".balign 16 # start", ".balign 16"),
    "a message is taken whole": (
        "[[@LINE-1]]:{{[0-9]+}}: error: invalid operand",
        "t.s:1:7: error: instruction needs a newer chip",
        "[[@LINE-1]]:{{[0-9]+}}: error: instruction needs a newer chip",
    ),
    "FileCheck's syntax is escaped": ("table = [1, 2] end", "table = [[1, 2]] end", None),
    "an address is left open": (
        "Node 'int' value",
        "Node 0x55d0c0ffee10 'int' value",
        "Node 0x{{[0-9a-f]+}} 'int' value",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_only_the_words_that_differ_change(mend, name):
    old, line, new = CASES[name]
    outcome = mend(f"; CHECK: {old}\n", f"header\n{line}\nfooter\n")
    assert outcome.passes and not outcome.errors
    assert new is None or outcome.checks == f"; CHECK: {new}\n"


@pytest.mark.parametrize(
    ("old", "output", "options", "new"),
    [
        ("CHECK{LITERAL}: m [[1]] old x", "m [[1]] new x", "", "CHECK{LITERAL}: m [[1]] new x"),
        ("CHECK-COUNT-2: ld.u8 %r", "ld.b8 %r\nld.b8 %r", "", "CHECK-COUNT-2: ld.b8 %r"),
        ("CHECK: mov r1", "  mov r1, r2", "--match-full-lines", "CHECK: mov r1, r2"),
        ("CHECK: mov  r1", "mov\tr1", "--strict-whitespace", "CHECK: mov\tr1"),
        ("CHECK:  mov r1", " mov r1", "--strict-whitespace --match-full-lines", "CHECK: mov r1"),
        ("CHECK: load i[[W]] x", "load i64 y x", "-DW=64", "CHECK: load i[[W]] y x"),
        ("CHECK: at [[#%x,N]] x", "at ff y x", "-D#%x,N=255", "CHECK: at [[#%x,N]] y x"),
        ("CHECK: item [[#N+1]] of", "item 7 of", "-D#N=4", "CHECK: item [[#N+3]] of"),
    ],
)
def test_directives_and_options(mend, old, output, options, new):
    outcome = mend(f"; {old}\n", output + "\n", options=[options])
    assert outcome.is_mended
    assert outcome.checks == f"; {new}\n"


def test_a_value_that_a_variable_holds_is_written_as_that_variable(mend):
    checks = "; CHECK: [[A:%.*]] = load\n; CHECK: [[B:%.*]] = neg\n; CHECK-NEXT: ret i32 [[B]]\n"
    outcome = mend(checks, "%1 = load\n%2 = neg\nret i32 %1\n")
    assert outcome.checks == checks.replace("i32 [[B]]", "i32 [[A]]")

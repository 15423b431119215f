"""Pairs of a source and a target, each with its verdict."""

import pickle

import pytest

from checkgen.behaviour.validate import validate_ir
from checkgen.behaviour.wording import detail

PRELUDE = """
@g = global i32 0
@table = constant [2 x i16] [i16 258, i16 7]
declare void @use(i8)
declare void @fill(ptr)
declare i8 @next()
declare i8 @pure(i8) memory(none)
declare i64 @strlen(ptr)
declare i32 @puts(ptr)
define i8 @twice(i8 %a) {
  %r = add i8 %a, %a
  ret i8 %r
}
"""


def function(header, body):
    return f"define {header} {{\n{body.replace('; ', chr(10))}\n}}\n"


def verdict(header, source, target, options=()):
    """The target is bare, as one recovered from checks is."""
    source, target = PRELUDE + function(header, source), function(header, target)
    [found] = validate_ir(source, target, functions={"f"}, options=options)
    return found


def returning(type_, instruction):
    return f"%r = {instruction}; ret {type_} %r"


@pytest.mark.parametrize(
    ("result", "operand", "template", "promise"),
    [
        *[
            ("i8", "i8", f"{op} _ i8 %x, %y", flag)
            for op in ("add", "sub", "mul", "shl")
            for flag in ("nsw", "nuw")
        ],
        *[("i8", "i8", f"{op} _ i8 %x, %y", "exact") for op in ("udiv", "sdiv", "lshr", "ashr")],
        ("i8", "i8", "or _ i8 %x, %y", "disjoint"),
        ("i1", "i8", "icmp _ ult i8 %x, %y", "samesign"),
        ("i16", "i8", "zext _ i8 %x to i16", "nneg"),
        ("i4", "i8", "trunc _ i8 %x to i4", "nuw"),
        ("i4", "i8", "trunc _ i8 %x to i4", "nsw"),
        ("half", "i8", "uitofp _ i8 %x to half", "nneg"),
        *[("half", "half", "fadd _ half %x, %y", flag) for flag in ("nnan", "ninf", "nsz")],
        *[
            ("ptr", "ptr", "getelementptr _ i8, ptr %x, i64 -4", flag)
            for flag in ("inbounds", "nusw", "nuw")
        ],
        ("i8", "i8", "call _ i8 @llvm.ctpop.i8(i8 %x)", "range(i8 0, 8)"),
        ("i8", "i8", "call _ i8 @llvm.ctpop.i8(i8 %x)", "noundef"),
        ("half", "half", "call _ half @llvm.fabs.f16(half %x)", "nofpclass(inf)"),
        ("ptr", "ptr", "load ptr, ptr %x _", ", !nonnull !{}"),
        ("i32", "ptr", "load i32, ptr %x _", ", align 16"),
    ],
)
def test_a_promise_may_be_dropped_but_not_added(result, operand, template, promise):
    header = f"{result} @f({operand} %x, {operand} %y)"
    without, with_it = (returning(result, template.replace("_", word)) for word in ("", promise))
    assert verdict(header, with_it, without).behaviour == "tested"
    assert verdict(header, without, with_it).behaviour == "wrong"


I8, I32, PTR = "i8 @f(i8 %x)", "i32 @f(i32 %x, i32 %y)", "i8 @f(ptr %p, ptr %q)"
FLOAT = "float @f(float %x, float %y)"
COUNT = (
    "br label %l; l:; %i = phi i8 [0, %0], [%n, %l]; %n = add i8 %i, 1; %c = icmp ult i8 %n, 9; "
)
PAIRS = {
    "all inputs": ("proved", I8, returning("i8", "mul i8 %x, 2"), returning("i8", "shl i8 %x, 1")),
    "a rare constant": (
        "wrong",
        I32,
        "%c = icmp ult i32 %x, 77777; %r = zext i1 %c to i32; ret i32 %r",
        "%c = icmp ule i32 %x, 77777; %r = zext i1 %c to i32; ret i32 %r",
    ),
    "undef allows a value": ("proved", I8, "ret i8 undef", "ret i8 7"),
    "undef allows no poison": ("wrong", I8, "ret i8 undef", "ret i8 %x"),
    "each use of undef differs": (
        "unknown",
        I8,
        "%a = and i8 undef, 1; %r = add i8 %a, %a; ret i8 %r",
        "ret i8 1",
    ),
    "part of undef": ("wrong", I8, returning("i8", "and i8 undef, 1"), "ret i8 2"),
    "freeze dropped": ("wrong", I32, returning("i32", "freeze i32 %x"), "ret i32 %x"),
    "select is no and": (
        "wrong",
        "i1 @f(i1 %a, i1 %b)",
        returning("i1", "select i1 %a, i1 %b, i1 false"),
        returning("i1", "and i1 %a, %b"),
    ),
    "division hoisted": ("wrong", I32, "ret i32 %x", "%d = udiv i32 1, %y; ret i32 %x"),
    "never defined": ("unknown", I32, "unreachable", "ret i32 0"),
    "a NaN's payload": ("tested", FLOAT, returning("float", "fmul float %x, 1.0"), "ret float %x"),
    "the sign of zero": ("wrong", FLOAT, returning("float", "fadd float %x, 0.0"), "ret float %x"),
    "nsz": ("tested", FLOAT, returning("float", "fadd nsz float %x, 0.0"), "ret float %x"),
    "reassoc": (
        "tested",
        FLOAT,
        "%a = fmul reassoc float %x, 3.0; %r = fmul reassoc float %a, 5.0; ret float %r",
        returning("float", "fmul reassoc float %x, 15.0"),
    ),
    "a loop": ("proved", I8, COUNT + "br i1 %c, label %l, label %e; e:; ret i8 %n", "ret i8 9"),
    "an endless loop": ("wrong", I8, "ret i8 0", "br label %l; l:; br label %l"),
    "aliasing": (
        "wrong",
        PTR,
        "store i8 1, ptr %p; store i8 2, ptr %q; %r = load i8, ptr %p; ret i8 %r",
        "store i8 1, ptr %p; store i8 2, ptr %q; ret i8 1",
    ),
    "noalias": (
        "tested",
        "i8 @f(ptr noalias %p, ptr %q)",
        "store i8 1, ptr %p; store i8 2, ptr %q; %r = load i8, ptr %p; ret i8 %r",
        "store i8 2, ptr %q; store i8 1, ptr %p; ret i8 1",
    ),
    "a lost store": ("wrong", I32, "store i32 %x, ptr @g; ret i32 0", "ret i32 0"),
    "a speculated load": ("wrong", PTR, "ret i8 0", "%v = load i8, ptr %p; ret i8 0"),
    "a constant global": ("proved", I8, returning("i8", "load i8, ptr @table"), "ret i8 2"),
    "the stack": (
        "proved",
        I8,
        "%s = alloca i8; store i8 %x, ptr %s; %r = load i8, ptr %s; ret i8 %r",
        "ret i8 %x",
    ),
    "a volatile load": ("wrong", PTR, "%v = load volatile i8, ptr %p; ret i8 0", "ret i8 0"),
    "a call's argument": (
        "wrong",
        I8,
        "call void @use(i8 %x); ret i8 0",
        "call void @use(i8 0); ret i8 0",
    ),
    "calls merged": (
        "wrong",
        I8,
        "call i8 @next(); " + returning("i8", "call i8 @next()"),
        returning("i8", "call i8 @next()"),
    ),
    "pure calls merged": (
        "tested",
        I8,
        "%a = call i8 @pure(i8 %x); %b = call i8 @pure(i8 %x); %r = sub i8 %a, %b; ret i8 %r",
        "ret i8 0",
    ),
    "a store passes a call": (
        "wrong",
        I8,
        "store i32 1, ptr @g; call void @use(i8 0); ret i8 0",
        "call void @use(i8 0); store i32 1, ptr @g; ret i8 0",
    ),
    "a callee writes": (
        "wrong",
        I8,
        "%s = alloca i8; store i8 5, ptr %s; call void @fill(ptr %s); "
        "%r = load i8, ptr %s; ret i8 %r",
        "%s = alloca i8; store i8 5, ptr %s; call void @fill(ptr %s); ret i8 5",
    ),
    "a call that may not return": ("wrong", I8, "call void @use(i8 0); unreachable", "unreachable"),
    "an endless loop of calls": (
        "wrong",
        I8,
        "br label %l; l:; call void @use(i8 %x); br label %l",
        "br label %l; l:; call void @use(i8 0); br label %l",
    ),
    "a broken alias promise": (
        "unknown",
        PTR,
        "store i8 1, ptr %p, !tbaa !1; store i8 2, ptr %p, !tbaa !2; ret i8 0",
        "store i8 1, ptr %p; ret i8 0",
    ),
    "a broken memory promise": (
        "unknown",
        f"{I8} memory(none)",
        "store i32 1, ptr @g; ret i8 0",
        "ret i8 0",
    ),
    "byval": (
        "tested",
        PTR,
        "call void @fill(ptr byval(i16) @table); ret i8 0",
        "%s = alloca i16; store i16 258, ptr %s; call void @fill(ptr byval(i16) %s); ret i8 0",
    ),
    "strlen folded": (
        "tested",
        "i64 @f()",
        returning("i64", "call i64 @strlen(ptr @table)"),
        "ret i64 3",
    ),
    "a masked lane": (
        "wrong",
        "void @f(ptr %p, <2 x i8> %v)",
        "call void @llvm.masked.store(<2 x i8> %v, ptr %p, <2 x i1> <i1 1, i1 0>); ret void",
        "store <2 x i8> %v, ptr %p; ret void",
    ),
    "a call that is a dead store": (
        "unknown",
        I8,
        "%s = alloca i8; call void @fill(ptr %s) memory(argmem: write) willreturn; ret i8 0",
        "ret i8 0",
    ),
    "inlining": (
        "proved",
        I8,
        returning("i8", "call i8 @twice(i8 %x)"),
        returning("i8", "shl i8 %x, 1"),
    ),
    "the C library": ("unknown", PTR, "call i32 @puts(ptr %p); ret i8 0", "ret i8 0"),
    "a target intrinsic": (
        "unknown",
        I8,
        "ret i8 %x",
        returning("i8", "call i8 @llvm.x86.odd(i8 %x)"),
    ),
    "missing metadata": (
        "tested",
        PTR,
        returning("i8", "load i8, ptr %p"),
        returning("i8", "load i8, ptr %p, !range !0"),
    ),
    "a missing global": ("unknown", I8, "ret i8 1", returning("i8", "load i8, ptr @switch.table")),
}


@pytest.mark.parametrize("name", PAIRS)
def test_pair(name):
    expected, *texts = PAIRS[name]
    found = verdict(*texts)
    assert found.behaviour == expected, detail(found)


def test_a_counterexample_is_small_and_shows_both_results():
    plain, flagged = (returning("i8", f"add {flag} i8 %x, 1") for flag in ("", "nsw"))
    found = verdict(I8, plain, flagged)
    assert detail(found) == "@f(i8 127) returns -128, and now returns poison"
    assert pickle.loads(pickle.dumps(found)) == found
    found = verdict(I32, returning("i32", "sdiv i32 %x, 8"), returning("i32", "ashr i32 %x, 3"))
    assert detail(found) == "@f(i32 -1, i32 0) returns 0, and now returns -1"


def test_the_layout_gives_the_byte_order():
    load = returning("i8", "load i8, ptr @table")
    assert verdict(I8, load, "ret i8 1", ["-data-layout=E"]).behaviour == "proved"
    assert verdict(I8, load, "ret i8 1", ["-mtriple=powerpc"]).behaviour == "unknown"


@pytest.mark.parametrize(
    ("options", "behaviour"),
    [
        (["-S", "-passes=function(loop-mssa(licm<allowspeculation>),gvn)"], "wrong"),
        (["-p", "default<O2>"], "wrong"),
        (["-stop-after=atomic-expand"], "wrong"),
        (["-passes=instcombine,asan"], "unknown"),
        (["-S", "-some-legacy-pass"], "unknown"),
        (["-passes=gvn", "-enable-unsafe-fp-math"], "unknown"),
    ],
)
def test_only_a_pass_that_keeps_behaviour_can_be_wrong(options, behaviour):
    assert verdict(I8, "ret i8 1", "ret i8 2", options).behaviour == behaviour


def test_an_interprocedural_pass_may_change_what_is_internal():
    found = verdict(f"internal {I8}", "ret i8 %x", "ret i8 poison", ["-passes=ipsccp"])
    assert (found.behaviour, found.reason) == ("unknown", "whole module")

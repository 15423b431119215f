"""Any text gets verdicts, within the bounds."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checkgen.behaviour.validate import validate_ir

MODULE = """%pair = type { i8, <2 x half> }
@g = constant %pair { i8 1, <2 x half> <half 1.0, half 0xH7C00> }
declare void @use(ptr, ...)
define i8 @f(i8 noundef %x, ptr %p) #0 {
  %q = getelementptr inbounds %pair, ptr @g, i64 0, i32 1
  %v = load <2 x half>, ptr %q, align 2, !noundef !{}
  %w = fadd nnan <2 x half> %v, splat (half 2.0)
  store <2 x half> %w, ptr %p
  switch i8 %x, label %out [ i8 1, label %call ]
call:
  call void (ptr, ...) @use(ptr %p, i8 %x)
  %old = atomicrmw add ptr %p, i8 %x monotonic
  br label %out
out:
  %r = phi i8 [ 0, %0 ], [ %old, %call ]
  %m = call i8 @llvm.umax.i8(i8 %r, i8 3)
  ret i8 %m
}
attributes #0 = { nounwind "key"="value" }
"""
WORDS = re.findall(r"[%@]?\w+|\W", MODULE)


def test_the_module_is_understood():
    assert [verdict.behaviour for verdict in validate_ir(MODULE, MODULE)] == ["tested"]


@settings(max_examples=50)
@given(st.integers(0, len(WORDS) - 1), st.sampled_from(WORDS) | st.text(max_size=3), st.booleans())
def test_damaged_text_gets_the_same_verdicts_each_time(position, word, in_source):
    damaged = "".join([*WORDS[:position], word, *WORDS[position + 1 :]])
    pair = (damaged, MODULE) if in_source else (MODULE, damaged)
    assert validate_ir(*pair) == validate_ir(*pair)


DOUBLING = "".join(f"%t{n + 1} = type {{ %t{n}, %t{n} }}\n" for n in range(30))


@pytest.mark.parametrize(
    ("prelude", "body"),
    [
        ("", "%a = alloca " + "[1 x " * 5000 + "i8" + "]" * 5000),
        ("%t = type { %t }", "%a = alloca %t"),
        ("%t0 = type { i8 }\n" + DOUBLING, "%a = freeze %t30 zeroinitializer"),
        ("", "%a = shl i8388607 1, 8388606"),
        ("", "%a = freeze <4000000000 x i8> poison"),
        ("", "%a = alloca i8, i64 -1"),
        ("", "%a = freeze [2 x i8] undef\n%b = mul i64 %a, 99999999999"),
        ("", "%a = call i64 @llvm.expect.i64([2 x i8] undef)\n%b = mul i64 %a, 99999999999"),
        ("", "call void @f()"),
        ("", "br label %l\nl:\n%i = phi i64 [0, %0], [%n, %l]\n%n = add i64 %i, 1\nbr label %l"),
        ("attributes #0 = { #0 }", "call void @g() #0"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_too_large_is_unknown(prelude, body):
    text = f"{prelude}\ndefine void @f() {{\n{body}\nret void\n}}\n"
    assert [verdict.behaviour for verdict in validate_ir(text, text)] == ["unknown"]


def test_a_function_that_is_not_asked_for_is_not_read():
    text = "define void @broken() { ??? }\ndefine i1 @f() { ret i1 true }\n"
    [verdict] = validate_ir(text, text, functions={"f"})
    assert (verdict.function, verdict.behaviour) == ("f", "proved")

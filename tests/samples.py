"""Small tests to update, and ways to look at the result."""

import re

NVPTX = "llc < %s -mtriple=nvptx64"
X86 = "llc < %s -mtriple=x86_64-linux-gnu"
OPT = "opt < %s -S -passes=instsimplify"
CLANG = "%clang_cc1 -triple nvptx64 -emit-llvm -o - %s"

NEGATE = """
define i32 @negate(i32 %a) nounwind {
  %r = sub i32 0, %a
  ret i32 %r
}
"""
HALF_ADD = """
define half @add(ptr %p, half %v) {
  %old = atomicrmw fadd ptr %p, half %v monotonic
  ret half %old
}
"""
F16_RUNS = [
    "llc < %s -march=nvptx -mcpu=sm_70 -mattr=+ptx63",
    "llc < %s -march=nvptx64 -mcpu=sm_70 -mattr=+ptx63",
    "llc < %s -march=nvptx -mcpu=sm_70 -mattr=+ptx62",
]


def source(*commands, body=NEGATE, marker=";"):
    """A test with these RUN lines. `| FileCheck %s` is added to those that name no FileCheck."""
    ended = (each if "FileCheck" in each else f"{each} | FileCheck %s" for each in commands)
    return "".join(f"{marker} RUN: {each}\n" for each in ended) + body


def labels(text):
    return re.findall(r"([\w-]+)-LABEL: (.*)", text)

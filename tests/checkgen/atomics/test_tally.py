"""The number and width of atomics, in what real compilers print."""

import subprocess

import pytest

from checkgen.atomics.classify import classify
from checkgen.atomics.tally import tally
from utc.report.atomics import tally_text


@pytest.mark.parametrize(
    ("compiler", "operation", "words"),
    [
        ("llc -mtriple=nvptx64 -mcpu=sm_70 -mattr=+ptx63", "fadd half", "native 16-bit atomic"),
        ("llc -mtriple=nvptx64 -mcpu=sm_70", "add i8", "32-bit loop"),
        ("llc -mtriple=amdgcn -mcpu=gfx900", "add i64", "native 64-bit atomic"),
        ("llc -mtriple=amdgcn -mcpu=gfx1200", "nand i64", "64-bit loop"),
        ("llc -mtriple=amdgcn -mcpu=gfx942", "fadd <2 x half>", "native 32-bit atomic"),
        ("llc -mtriple=x86_64", "add i16", "native 16-bit atomic"),
        ("llc -mtriple=x86_64 -mattr=+cx16", "add i128", "128-bit loop"),
        ("llc -mtriple=x86_64", "add i128", "128-bit library call"),
        ("llc -mtriple=aarch64", "add i64", "64-bit loop"),
        ("llc -mtriple=aarch64", "add i128", "128-bit loop"),
        ("llc -mtriple=aarch64 -mattr=+lse", "add i8", "native 8-bit atomic"),
        ("llc -mtriple=aarch64 -mattr=+lse", "sub i32", "native 32-bit atomic"),
        ("llc -mtriple=riscv64 -mattr=+a", "add i32", "native 32-bit atomic"),
        ("llc -mtriple=wasm32 -mattr=+atomics", "add i16", "native 16-bit atomic"),
        ("llc -mtriple=s390x -mcpu=z13", "add i32", "native atomic"),
        ("opt -S", "fadd <2 x float>", "native 64-bit atomic"),
    ],
)
def test_widths(llvm_bin, compiler, operation, words):
    program, *flags = compiler.split()
    name, value = operation.split(" ", 1)
    operands = f"ptr addrspace({int('amdgcn' in compiler)}) %p, {value} %v"
    text = (
        f"define {value} @f({operands}) {{\n"
        f"  %r = atomicrmw {name} {operands} monotonic, !amdgpu.no.fine.grained.memory !0\n"
        f"  ret {value} %r\n}}\n!0 = !{{}}\n"
    )
    lines = subprocess.check_output([llvm_bin / program, *flags], input=text, text=True).split("\n")
    assert tally_text(tally(classify(lines), lines)) == f"one {words}"

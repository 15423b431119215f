"""AtomicExpand's real output is right, and a bug planted in any shape of its loops is caught."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from checkgen.behaviour.validate import validate_ir
from checkgen.behaviour.wording import detail

SUITE = Path(__file__).parents[3] / "suites" / "atomic-expand"
PASSES = "-passes=require<libcall-lowering-info>,atomic-expand"
NVPTX = "-mtriple=nvptx64 -mcpu=sm_70 -mattr=+ptx63"

RETRY = (r"(br i1 %\S+), (label %\S+), (label %\S+)\n(?![\s\S]*br i1)", r"\1, \3, \2\n")
FIRST_RETRY = (r"(br i1 %\S+), (label %\S+), (label %\S+)\n", r"\1, \3, \2\n")
NO_RETRY = (r"br i1 %success, (label %\S+), label %\S+\n", r"br \1\n")
SWAP = (r"(cmpxchg (?:weak )?[^,]+), (i\d+ %\S+), (i\d+ %\S+)", r"\1, \3, \2")
MASK = (r"shl i32 (255|65535),", "shl i32 127,")
NEIGHBOURS = (r"(?s)(.*and i32 %\S+), %Inv_Mask", r"\1, 0")
SHIFT = (r"(shl i\d+ %\S+), 3\n", r"\1, 2\n")
SIGN = ("icmp sgt", "icmp ugt")
STALE = (r"(%loaded = phi .*\], \[) %\S+,", r"\1 %loaded,")
LOOP = [RETRY, NO_RETRY, SWAP, STALE]
PART = [MASK, NEIGHBOURS, SHIFT]


def update(operation, type_, space=""):
    return (
        f"define {type_} @f(ptr {space} %p, {type_} %v) {{\n"
        f"  %old = atomicrmw {operation} ptr {space} %p, {type_} %v seq_cst\n"
        f"  ret {type_} %old\n}}\n"
    )


EXCHANGE = """define { i8, i1 } @f(ptr %p, i8 %old, i8 %new) {
  %r = cmpxchg ptr %p, i8 %old, i8 %new seq_cst seq_cst
  ret { i8, i1 } %r
}
"""
SHAPES = {
    "word": ("-mtriple=x86_64", update("max", "i32"), [*LOOP, SIGN]),
    "float": ("-mtriple=x86_64", update("fadd", "float"), [*LOOP, ("= fadd", "= fsub")]),
    "vector": (NVPTX, update("fmax", "<2 x half>"), [*LOOP, ("maxnum", "minnum")]),
    "part of a word": (NVPTX, update("max", "i8"), [*LOOP, *PART, SIGN]),
    "masked sum": (NVPTX, update("add", "i8"), [*LOOP, *PART]),
    "big-endian": (
        "-mtriple=sparcv9",
        update("nand", "i16"),
        [*LOOP, *PART, (r"(xor i64 %\S+), 2", r"\1, 0")],
    ),
    "widened": (NVPTX, update("and", "i8"), [MASK, SHIFT]),
    "part of a cmpxchg": (
        "-mtriple=sparcv9",
        EXCHANGE,
        [RETRY, FIRST_RETRY, SWAP, *PART, ("icmp ne", "icmp eq")],
    ),
    "library loop": (
        "-mtriple=riscv32",
        update("max", "i32"),
        [RETRY, NO_RETRY, STALE, SIGN, (r"i32 %new,", "i32 %loaded,")],
    ),
    "library call": ("-mtriple=riscv32", update("add", "i32"), [("fetch_add", "fetch_sub")]),
    "generic library loop": (
        "-mtriple=riscv32",
        update("max", "i128"),
        [RETRY, NO_RETRY, SIGN, ("i32 16,", "i32 8,")],
    ),
    "by address space": (
        "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a",
        update("max", "i64"),
        [FIRST_RETRY, SIGN],
    ),
}


def expanded(opt, options, source):
    done = subprocess.run([opt, *options], input=source, capture_output=True, text=True, check=True)
    return re.sub(r" *;.*", "", done.stdout)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_loop_is_right_and_each_planted_bug_is_caught(llvm_bin, shape):
    target_options, source, bugs = SHAPES[shape]
    options = ("-S", PASSES, *target_options.split())
    target = expanded(llvm_bin / "opt", options, source)
    [verdict] = validate_ir(source, target, options=options)
    assert verdict.behaviour == "tested", detail(verdict)
    for pattern, replacement in bugs:
        broken = re.sub(pattern, replacement, target, count=1)
        assert broken != target, (pattern, target)
        [verdict] = validate_ir(source, broken, options=options)
        assert verdict.behaviour == "wrong", (pattern, detail(verdict))


def test_an_update_that_is_not_atomic_is_caught():
    plain = "%old = load i32, ptr %p\n %new = add i32 %old, %v\n store i32 %new, ptr %p\n"
    source = update("add", "i32")
    [verdict] = validate_ir(source, re.sub(r"%old = .*\n", plain, source))
    assert detail(verdict).endswith("another thread writes in between")


def test_the_suite_is_tested(llvm_bin):
    behaviours = []
    for path in sorted(SUITE.glob("*.ll")):
        source = path.read_text()
        for line in re.findall(r"RUN: opt < %s (.*?) \|", source)[:1]:
            options = tuple(shlex.split(line))
            target = expanded(llvm_bin / "opt", options, source)
            behaviours += [
                found.behaviour for found in validate_ir(source, target, options=options)
            ]
    assert len(behaviours) > 30
    assert set(behaviours) == {"tested"}

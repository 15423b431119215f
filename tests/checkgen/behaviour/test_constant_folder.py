"""Holds the evaluator against LLVM's constant folder, operation by operation."""

import re
import subprocess
from random import Random

import pytest

from checkgen.behaviour.validate import validate_ir

CASES = 24
FLOATS = {"half": ("0xH", 16), "bfloat": ("0xR", 16), "float": ("", 32), "double": ("", 64)}


def each(template, names):
    return [template.replace("OP", name) for name in names.split()]


# `T` is the type under test, and each `?` a constant of that type.
ON_INTEGERS = [
    *each("T = OP T ?, ?", "add sub mul udiv sdiv urem srem shl lshr ashr and or xor"),
    *each("i1 = icmp OP T ?, ?", "eq ne ugt uge ult ule sgt sge slt sle"),
    *each("i200 = OP T ? to i200", "zext sext"),
    "i3 = trunc T ? to i3",
    *[text for type_ in FLOATS for text in each(f"{type_} = OP T ? to {type_}", "sitofp uitofp")],
    *each(
        "T = call T @llvm.OP(T ?, T ?)", "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat"
    ),
    *each("i2 = call i2 @llvm.OP(T ?, T ?)", "scmp ucmp"),
    *each("T = call T @llvm.OP(T ?)", "ctpop bitreverse"),
    *each("T = call T @llvm.OP(T ?, i1 true)", "abs ctlz cttz"),
    *each("T = call T @llvm.OP(T ?, i1 false)", "abs ctlz cttz"),
    *each("T = call T @llvm.OP(T ?, T ?, T ?)", "fshl fshr"),
    *each(
        "{T, i1} = call {T, i1} @llvm.OP.with.overflow(T ?, T ?)", "sadd uadd ssub usub smul umul"
    ),
    *each(
        "T = call T @llvm.vector.reduce.OP(<3 x T> <T ?, T ?, T ?>)", "add mul and or xor smin umax"
    ),
    "<2 x T> = sub <2 x T> <T ?, T poison>, <T ?, T ?>",
    "<2 x T> = shufflevector <1 x T> <T ?>, <1 x T> <T ?>, <2 x i32> <i32 1, i32 0>",
    "<2 x T> = insertelement <2 x T> <T ?, T ?>, T ?, i32 1",
    "T = extractvalue {i1, [2 x T]} {i1 0, [2 x T] [T ?, T ?]}, 1, 1",
]
ON_WORDS = [
    "T = call T @llvm.bswap(T ?)",
    "<4 x i8> = bitcast T ? to <4 x i8>",
    "i64 = bitcast <2 x T> <T ?, T ?> to i64",
]
ON_FLOATS = [
    *each("T = OP T ?, ?", "fadd fsub fmul fdiv frem"),
    "T = fneg T ?",
    *each("i1 = fcmp OP T ?, ?", "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno"),
    *each("i8 = OP T ? to i8", "fptosi fptoui"),
    *each("i8 = call i8 @llvm.OP.sat(T ?)", "fptosi fptoui"),
    *each("T = call T @llvm.OP(T ?)", "fabs floor ceil trunc rint round roundeven"),
    *each(
        "T = call T @llvm.OP(T ?, T ?)",
        "copysign minnum maxnum minimum maximum minimumnum maximumnum",
    ),
    "T = call T @llvm.fma(T ?, T ?, T ?)",
    *each("T = call T @llvm.ldexp(T ?, i32 OP)", "-20 9"),
    *each("i1 = call i1 @llvm.is.fpclass(T ?, i32 OP)", "341 682 60"),
]
ON_DOUBLES = each("OP = fptrunc T ? to OP", "half bfloat float")


def constant(type_, random):
    if type_ not in FLOATS:
        bits = int(type_[1:])
        top = 1 << (bits - 1)
        edges = [0, 1, -1, top - 1, -top, random.randrange(bits), random.randrange(bits)]
        return str(random.choice([*edges, *[random.randrange(-top, top) for _ in range(5)]]))
    prefix, bits = FLOATS[type_]
    kind = random.random()
    if kind < 0.4:
        return random.choice(["0.0", "-0.0", "2.5", "-1.5", "0.5", "128.0", "0x7FF0000000000000"])
    if kind < 0.5:
        return "0x7FF8000000000000"
    if prefix:
        return f"{prefix}{random.getrandbits(16):04X}"
    if type_ == "double" and kind < 0.8:
        return f"{random.uniform(-300, 300):.17e}"
    return f"bitcast (i{bits} {random.getrandbits(bits)} to {type_})"


@pytest.mark.parametrize(
    ("templates", "types"),
    [
        (ON_INTEGERS, ["i8", "i13", "i64", "i129"]),
        (ON_WORDS, ["i32"]),
        (ON_FLOATS, list(FLOATS)),
        (ON_DOUBLES, ["double"]),
    ],
    ids=["integers", "words", "floats", "doubles"],
)
def test_the_evaluator_and_the_folder_agree(llvm_bin, templates, types):
    random, lines, source = Random(0), {}, ""
    for template in templates:
        for case in range(CASES):
            type_ = types[case % len(types)]
            first, *rest = re.sub(r"\bT\b", type_, template).split("?")
            line = first + "".join(constant(type_, random) + text for text in rest)
            result, instruction = line.split(" = ")
            name = f"f{len(lines)}"
            lines[name] = (template, line)
            source += f"define {result} @{name}() {{\n%r = {instruction}\nret {result} %r\n}}\n"
    command = [llvm_bin / "opt", "-S", "-passes=instsimplify"]
    folded = subprocess.run(command, input=source, capture_output=True, text=True)
    assert folded.stderr == ""
    left_alone = re.findall(r"@(f\d+)\(\) {\n *%r = ", folded.stdout)
    forward = validate_ir(source, folded.stdout)
    # Refinement alone would pass an evaluator that called everything poison.
    backward = validate_ir(folded.stdout, source)
    judged = set()
    for there, back in zip(forward, backward, strict=True):
        template, line = lines[there.function]
        assert there.behaviour != "wrong", (line, there)
        if there.reason != "undefined" and there.function not in left_alone:
            judged.add(template)
            assert there.behaviour != "unknown", (line, there)
            assert back.behaviour != "wrong" or "nan" in back.counterexample.source.value, line
    assert judged == set(templates)

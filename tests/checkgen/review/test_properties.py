"""The promise that a real change is never called cosmetic, over generated functions."""

import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from checkgen.review.results import COSMETIC
from tests.checkgen.review.samples import classes, make

VIRTUAL = ("nvptx64", "ir", "mir")
PHYSICAL = {
    "x86_64": [f"%r{number}" for number in range(8, 32)],
    "aarch64": [f"x{number}" for number in range(24)],
    "amdgcn": [f"v{number}" for number in range(24)],
    "riscv64": [f"x{number}" for number in range(24)],
    "s390x": [f"%r{number}" for number in range(24)],
}
TARGETS = (*VIRTUAL, *PHYSICAL)
OPCODES = ("add", "sub", "mul", "shl", "xor")
INPUTS = 2
quick = settings(max_examples=30)


@st.composite
def programs(draw):
    """Instructions as (opcode, result, left, right, constant). Values 0 and 1 are inputs."""
    program = []
    for result in range(INPUTS, INPUTS + draw(st.integers(1, 8))):
        earlier = st.integers(0, result - 1)
        operands = draw(st.lists(earlier, min_size=2, max_size=2, unique=True))
        program.append((draw(st.sampled_from(OPCODES)), result, *operands, draw(st.integers(0, 9))))
    return program


def text(target, program, numbers=range(24), block=1):
    defined = set()

    def name(value):
        number = numbers[value]
        if target == "ir":
            pattern = "" if value in defined else ":%.*"
            defined.add(value)
            return f"[[V{number}{pattern}]]"
        if target in PHYSICAL:
            return PHYSICAL[target][number]
        return f"%r{number}" if target == "nvptx64" else f"%{number}"

    label = {"ir": f"b{block}", "mir": f"bb.{block}"}.get(target, f".LBB0_{block}")
    lines = [f"{label}:"]
    if target in ("nvptx64", "mir"):
        load = "ld.param.b32 {}, [f_param_{}];" if target == "nvptx64" else "{}:gr32 = COPY $r{}"
        lines += [load.format(name(value), value) for value in range(INPUTS)]
    for opcode, *values, constant in program:
        result, left, right = map(name, values)
        form = {
            "ir": f"{result} = {opcode} i32 {left}, {right}, align {constant}",
            "mir": f"{result}:gr32 = {opcode.upper()} {left}, {right}, {constant}",
            "nvptx64": f"{opcode}.b32 {result}, {left}, {right}, {constant};",
        }
        lines.append(form.get(target, f"{opcode} {result}, {left}, {right}, {constant}"))
    jump = {"ir": "br label %{}", "mir": "JMP_1 %{}", "nvptx64": "bra {};"}.get(target, "jmp {}")
    return make(target, [*lines, jump.format(label)], parameters="i32 %v0, i32 %v1")


def renumberings(target):
    """IR's inputs are named after the function's parameters, so they cannot trade names."""
    fixed = INPUTS * (target == "ir")
    return st.permutations(range(fixed, 24)).map(lambda rest: [*range(fixed), *rest])


def mutate(program, index, kind):
    opcode, result, left, right, constant = program[index]
    replacement = {
        "opcode": [(OPCODES[OPCODES.index(opcode) - 1], result, left, right, constant)],
        "constant": [(opcode, result, left, right, constant + 1)],
        "operand order": [(opcode, result, right, left, constant)],
        "deleted line": [],
    }[kind]
    return [*program[:index], *replacement, *program[index + 1 :]]


@pytest.mark.parametrize("kind", ["opcode", "constant", "operand order", "deleted line"])
@pytest.mark.parametrize("target", TARGETS)
@quick
@given(programs(), st.data())
def test_a_real_change_is_never_cosmetic_even_under_a_renaming(target, kind, program, data):
    changed = mutate(program, data.draw(st.integers(0, len(program) - 1)), kind)
    numbers = data.draw(st.just(range(24)) | renumberings(target))
    assume(text(target, program) != text(target, changed, numbers))
    assert classes(text(target, program), text(target, changed, numbers))["f"] not in COSMETIC


@pytest.mark.parametrize("target", VIRTUAL)
@quick
@given(programs(), st.data())
def test_a_consistent_renaming_is_always_renamed(target, program, data):
    old = text(target, program)
    new = text(target, program, data.draw(renumberings(target)), data.draw(st.integers(1, 3)))
    assume(old != new)
    assert classes(old, new) == {"f": "renamed"}


@pytest.mark.parametrize("target", PHYSICAL)
@quick
@given(programs(), st.permutations(range(24)))
def test_other_physical_registers_are_never_a_renaming(target, program, numbers):
    old, new = text(target, program), text(target, program, numbers)
    assume(old != new)
    assert classes(old, new) == {"f": "registers"}


@pytest.mark.parametrize("target", TARGETS)
@quick
@given(programs())
def test_another_prefix_and_spacing_are_regrouped(target, program):
    old = text(target, program)
    new = old.replace("FileCheck", "FileCheck --check-prefix=NEW")
    new = re.sub(r"; CHECK(\S*) ", r"; NEW\1    ", new)
    assert classes(old, new) == {"f": "regrouped"}

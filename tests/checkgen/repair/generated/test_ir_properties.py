"""Checks for any IR pass real FileCheck on that IR, and fail it on a changed instruction."""

import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from checkgen.repair.generated.kinds import KINDS
from checkgen.repair.generated.model import Job, Run
from checkgen.repair.generated.regenerate import regenerate
from checkgen.testfile.file import TestFile
from checkgen.testfile.options import Options
from checkgen.testfile.releases import Release
from checkgen.testfile.runs import CheckRun, Stage, Step

AWKWARD = ["a.b", "a_b", "a-b", "A_B", "tmp1", "TMP2", ".x", "dotx", "x", "x1", "run", "CHECK"]
AWKWARD += ['"a b"', '"[[q]]"', '"{{r}}"', "attr0", "bb1", "-", "1", "2", "3"]
OPCODES = ["sub", "shl", "udiv", "xor"]


@st.composite
def functions(draw):
    """The arguments' names, and instructions as (result, opcode, left, right)."""
    names = draw(st.lists(st.sampled_from(AWKWARD), min_size=3, max_size=9, unique=True))
    instructions = [
        (name, draw(st.sampled_from(OPCODES)), *draw(st.permutations(names[:count]))[:2])
        for count, name in enumerate(names[2:], 2)
    ]
    return names[:2], instructions


def printed(arguments, instructions):
    lines = [
        f"  %{result} = {op} i32 %{left}, %{right}" for result, op, left, right in instructions
    ]
    head = f"define i32 @f(i32 %{arguments[0]}, i32 %{arguments[1]}) #0 {{"
    return "\n".join([head, *lines, f"  ret i32 %{instructions[-1][0]}", "}\n"])


def with_checks(text, output, version, release):
    kind = KINDS["opt"]
    command = CheckRun(Step(1, 1, "", (Stage(("FileCheck",)),)), ("CHECK",), "", "", ())
    runs = [Run(command, ("CHECK",), kind.output_format, output)]
    return regenerate(
        Job(TestFile(text, ".ll"), kind, Options(version=version), runs, None, Release(release))
    ).test.text


@settings(max_examples=80)
@given(functions(), functions(), st.integers(2, 7), st.sampled_from([21, 22, 24]), st.data())
def test_checks_pass_and_catch_changes(tools, tmp_path, earlier, function, version, release, data):
    arguments, instructions = function
    output = printed(*function)
    # Regenerating over another function's checks exercises the keeping of old names.
    old = with_checks(printed(*earlier), printed(*earlier), version, release)
    checks = tmp_path / "checks.ll"
    checks.write_text(with_checks(old, output, version, release))

    def passes(text):
        argv = [tools.require("FileCheck"), checks]
        return subprocess.run(argv, input=text, text=True, capture_output=True).returncode == 0

    assert passes(output), checks.read_text()
    assert "RUN:" not in checks.read_text()
    index = data.draw(st.integers(0, len(instructions) - 1))
    result, opcode, left, right = instructions[index]
    for changed in ((result, "add", left, right), (result, opcode, right, left)):
        assert not passes(
            printed(arguments, [*instructions[:index], changed, *instructions[index + 1 :]])
        )

"""Take the functions that stopped compiling out of a test, and make an error test of them."""

import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from checkgen.matrix.layout import error_prefix
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.base import SourceFunction
from checkgen.testfile.runs import TEST_FOLDER, Stage


class FunctionTrial(NamedTuple):
    """What one RUN line's compilers do with one function. The last `expect`s what happens."""

    function: str
    stages: Sequence[Stage]
    diagnostics: str = ""
    """Empty unless it fails."""


def without(test: TestFile, stand_ins: Mapping[str, str]) -> str:
    """The test less these functions. Each may leave a line, for the others to call."""
    lines = list(test.lines)
    for function in reversed([defined for defined in test.functions if defined.name in stand_ins]):
        start, end = _first_line(test, function) - 1, function.end
        left = [stand_ins[function.name]] if stand_ins[function.name] else []
        if not left and not lines[start - 1].strip() and not "".join(lines[end : end + 1]).strip():
            start -= 1
        lines[start:end] = left
    return "\n".join(lines)


def part_of(test: TestFile, name: str, alone: str, generated: Collection[str]) -> str:
    """`alone` is the module with only that function, and no comment. Its own are put back."""
    lines = alone.split("\n")
    function = next(defined for defined in test.functions if defined.name == name)
    checks = {check.line for check in test.directives(generated)}
    for number in range(_first_line(test, function), function.end + 1):
        text = test.lines[number - 1]
        lines[number - 1] = "\0" if number in checks or text.strip() == ";" else text
    return (
        re.sub(r"\n{3,}", "\n\n", "\n".join(line for line in lines if line != "\0")).strip() + "\n"
    )


def error_test(
    test: TestFile, origin: str, parts: Mapping[str, str], attempts: Sequence[FunctionTrial]
) -> str:
    """A RUN line that still compiles a function goes on checking it."""
    files: dict[str, str] = {}
    for name in parts:
        stem = re.sub(r"\W", "_", name, flags=re.A)
        candidates = (f"{stem}_{n}.ll" if n > 1 else f"{stem}.ll" for n in count(1))
        files[name] = next(file for file in candidates if file not in files.values())
    prefixes: dict[str, str] = {}
    runs, numbers = ["split-file %s %t"], count(1)
    for function, stages, diagnostics in attempts:
        command = _command(stages, f"%t/{files[function]}")
        if stages[-1].expect == "success":
            prefix = f"COMPILES{next(numbers)}"
        else:
            prefix = prefixes.setdefault(
                diagnostics, error_prefix(diagnostics, set(prefixes.values()))
            )
        runs.append(f"{command} | FileCheck %s --check-prefix={prefix}")
    gates = [
        lit_line for lit_line in test.lit_lines if lit_line.keyword in ("REQUIRES:", "UNSUPPORTED:")
    ]
    head = [*(gate.keyword + gate.rest for gate in gates), *(f"RUN: {run}" for run in runs)]
    note = f"; These functions of {origin} stopped compiling. Move each back once it compiles.\n"
    sections = (f";--- {files[name]}\n{text}" for name, text in parts.items())
    return "\n".join(["".join(f"; {line}\n" for line in head), note, *sections])


def _command(stages: Sequence[Stage], source: str) -> str:
    commands = []
    for stage in stages:
        program, *args = stage.without("internal-isystem").args
        words = shlex.join([program.rpartition("/")[2], *args]).replace("%", "%%")
        lead = {"success": "", "failure": "not ", "crash": "not --crash "}[stage.expect]
        setting = f"env {shlex.join(stage.env)} " if stage.env else ""
        commands.append(lead + setting + words.replace(TEST_FOLDER, "%S"))
    if stages[-1].expect != "success":
        commands[-1] = commands[-1].removesuffix(" -o -") + " -o /dev/null 2>&1"
    commands[0] = re.sub(r"(?= 2>&1$)|$", f" < {source}", commands[0], count=1)
    return " | ".join(commands)


def _first_line(test: TestFile, function: SourceFunction) -> int:
    """That of the comments directly above it, unless they reach up to a RUN line or the header."""
    first = function.start
    while first > 1 and test.is_comment(first - 1):
        first -= 1
    is_of_the_test = first == 1 or any(
        first <= lit_line.line < function.start for lit_line in test.lit_lines
    )
    return function.start if is_of_the_test else first

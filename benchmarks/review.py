"""`utc review` on ten times the input, in the shapes that could make it quadratic."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import Case, Files, Words, tenfold

_Shape = Callable[[int, bool], str]
"""Gives a test of some size, as it was or, if told so, as it is now."""

_X86 = "llc -mtriple=x86_64"


def _run_line(command: str = _X86, prefix: str = "CHECK") -> str:
    return f"; RUN: {command} < %s | FileCheck %s --check-prefix={prefix}\n"


def _checks(code: str, label: str = "f:", prefix: str = "CHECK") -> str:
    """` / ` stands between the lines of `code`."""
    lines = "".join(f"; {prefix}-NEXT: {line}\n" for line in code.split(" / "))
    return f"; {prefix}-LABEL: {label}\n{lines}"


def _function(checks: str, name: str = "f") -> str:
    return f"define void @{name}() {{\n{checks}  ret void\n}}\n"


def _x86_work(n: int, is_new: bool) -> str:
    register = "%r8" if is_new else "%rcx"
    return f"leaq {n}(%rsi), {register} / notq {register} / movq {register}, {8 * n}(%rdi)"


def _amdgpu_work(n: int, is_new: bool) -> str:
    register = "v5" if is_new else "v4"
    load = f"global_load_dword {register}, v[0:1], off offset:{4 * n}"
    return f"{load} / s_waitcnt vmcnt(0) / ds_write_b32 v2, {register} offset:{4 * n}"


def _ir_work(n: int, is_new: bool) -> str:
    name = f"new{n}" if is_new else f"old{n}"
    return f"%v.{name} = add i32 %a, {n} / %w.{name} = mul i32 %v.{name}, %a"


def _functions(count: int, is_new: bool) -> str:
    """Every other one changes, and the rest get other registers."""
    text = _run_line()
    for n in range(count):
        work = _x86_work(n + n % 2 if is_new else n, is_new)
        text += _function(_checks(f"{work} / retq", f"f{n}:"), f"f{n}")
    return text


def _blocks(count: int, is_new: bool) -> str:
    register = "x9" if is_new else "x8"
    blocks = (
        f".LBB0_{n}: / add {register}, {register}, #{n} / cbz {register}, .LBB0_{n // 2 * 2}"
        for n in range(count)
    )
    code = " / ".join([f"mov {register}, #0", *blocks, f"str {register}, [x0]", "ret"])
    return _run_line("llc -mtriple=aarch64") + _function(_checks(code))


def _reversed(command: str, label: str, work: _Shape, end: str) -> _Shape:
    """One function whose stretches of work come in the opposite order, and one of them changes."""

    def test(count: int, is_new: bool) -> str:
        numbers = list(range(count))
        if is_new:
            numbers[count // 2] = count
            numbers.reverse()
        code = " / ".join([*(work(n, is_new) for n in numbers), end])
        return _run_line(command) + _function(_checks(code, label))

    return test


def _run_lines(count: int, option: str = "x") -> str:
    return "".join(_run_line(f"{_X86} -{option}={n}", f"P{n}") for n in range(count))


def _own_checks(count: int, is_new: bool, option: str = "x") -> str:
    opcode = "subl" if is_new else "addl"
    blocks = (_checks(f"{opcode} ${n}, %eax / retq", prefix=f"P{n}") for n in range(count))
    return _run_lines(count, option) + _function("".join(blocks))


def _own_functions(count: int, is_new: bool) -> str:
    code = "decl %eax / retq" if is_new else "incl %eax / retq"
    functions = (_function(_checks(code, f"f{n}:", f"P{n}"), f"f{n}") for n in range(count))
    return _run_lines(count) + "".join(functions)


def _all_replaced(count: int, is_new: bool) -> str:
    return _own_checks(count, False, "y").replace("P", "Q") if is_new else _own_checks(count, False)


def _half_added(count: int, is_new: bool) -> str:
    return _own_checks(count if is_new else count // 2, False)


def _long_line(old: str, new: str) -> _Shape:
    def test(count: int, is_new: bool) -> str:
        code = f"subl {new * count}" if is_new else f"addl {old * count}"
        return _run_line() + _function(_checks(code))

    return test


def _long_label(count: int, is_new: bool) -> str:
    label = f"{'{{.*}}a' * count} + f:"
    return _run_line() + _function(_checks("ud2" if is_new else "nop", label))


_SHAPES: dict[str, tuple[_Shape, int]] = {
    "functions": (_functions, 200),
    "blocks in one function": (_blocks, 200),
    "stores in reverse, x86": (_reversed(_X86, "f:", _x86_work, "retq"), 600),
    "loads in reverse, AMDGPU": (
        _reversed("llc -mtriple=amdgcn", "f:", _amdgpu_work, "s_endpgm"),
        600,
    ),
    "values in reverse, IR": (_reversed("opt -S", "@f(", _ir_work, "ret void"), 600),
    "RUN lines, each with its own checks": (_own_checks, 100),
    "RUN lines, each with its own function": (_own_functions, 100),
    "RUN lines, all replaced": (_all_replaced, 100),
    "RUN lines, half of them new": (_half_added, 100),
    "regexes on one line": (_long_line("{{.*}} ", "{{.*}} "), 3000),
    "regexes on one line, never closed": (_long_line("{{ ", "{{ "), 3000),
    "regexes on one line, all changed": (_long_line("{{a}}, ", "{{.*}}, "), 3000),
    "regexes in a label": (_long_label, 3000),
}


def scaling() -> Iterator[Case]:
    for name, (shape, size) in _SHAPES.items():
        yield tenfold(f"`review`, {{}} {name}", size, partial(_versions, shape), _arguments)


def _versions(shape: _Shape, count: int) -> Files:
    return {"before.ll": shape(count, False), "after.ll": shape(count, True)}


def _arguments(folder: Path) -> Words:
    sides: Words = ["--before", folder / "before.ll", "--after", folder / "after.ll"]
    return ["review", *sides, "--diff-lines", "0"]

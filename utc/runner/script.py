"""Read a test's RUN lines with lit's own parsers. No other module knows lit's syntax."""

import re
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

from lit import ShUtil, TestRunner
from lit.BooleanExpression import BooleanExpression

from checkgen.problems import Problem
from checkgen.testfile.file import LitLine, TestFile
from checkgen.testfile.runs import (
    CLANG_INCLUDE,
    COMPILERS,
    SCRATCH,
    TEST_FOLDER,
    TEST_STEM,
    CheckRun,
    Glob,
    Redirect,
    Stage,
    Step,
    check_runs,
    written_files,
)
from utc.runner.external import ExternalShell, bash

Substitutions = Sequence[tuple[str, str]]
"""Pairs of a regular expression and its replacement, as in lit's `config.substitutions`."""

_PLAIN_COMMENT = re.compile(r"\s*(?:;|#|//)\s*")
_DEBUG_TAG = re.compile(r"%dbg\([^)]*\)\s*")
LONGEST_COMMAND = 2**18
DEEPEST_IF = 50

_CONDITION = re.compile(r"%if (.*?)%\{")

# What LLVM's and Clang's own lit configurations define, so that their tests need no set-up.
_USUAL_SUBSTITUTIONS = (
    (r"%clang_cc1\b", f"clang -cc1 -internal-isystem {CLANG_INCLUDE} -nostdsysteminc"),
    (r"%clangxx\b", "clang --driver-mode=g++"),
    (r"%clang\b", "clang"),
    (r"%itanium_abi_triple\b", "x86_64-unknown-linux-gnu"),
    (r"%python\b", f'"{sys.executable}"'),
    (r"%ptxas", "ptxas"),
    (r"%T", SCRATCH),  # Newer lits no longer define it.
    (r"%extract-encodings\b", "sed -n s/.*encoding://p"),
)


class Script(NamedTuple):
    steps: list[Step]
    requires: list[str]
    unsupported: list[str]
    expected_to_fail: list[str]
    has_branches: bool
    """Whether a `%if` guards more than a ptxas step."""


class ShTest(NamedTuple):
    """How a suite has lit run its tests."""

    is_external: bool = False
    pipefail: bool = True
    preamble: tuple[str, ...] = ()


_USUAL_SHELL = ShTest()


def read_script(
    test: TestFile,
    substitutions: Substitutions = (),
    features: Callable[[str], Collection[str]] = lambda conditions: (),
    recursion_limit: int | None = None,
    shell: ShTest = _USUAL_SHELL,
) -> Script:
    """The steps that lit would run. `features` gives those that hold, for some conditions."""
    lines = [*(LitLine(0, "", "RUN:", command) for command in shell.preamble), *test.lit_lines]
    return _read(lines, test.suffix, substitutions, features, recursion_limit, shell)


def _read(
    lines: Iterable[LitLine],
    suffix: str,
    substitutions: Substitutions,
    features: Callable[[str], Collection[str]] = lambda conditions: (),
    recursion_limit: int | None = None,
    shell: ShTest = _USUAL_SHELL,
) -> Script:
    kinds = TestRunner.ParserKind
    directives: list[Any] = []
    sorts = {"RUN:": kinds.COMMAND, "DEFINE:": kinds.DEFINE, "REDEFINE:": kinds.REDEFINE}
    parser = TestRunner.IntegratedTestKeywordParser
    parsers = {each: parser(each, sort, initial_value=directives) for each, sort in sorts.items()}
    for keyword in ("REQUIRES:", "UNSUPPORTED:", "XFAIL:"):
        parsers[keyword] = parser(keyword, kinds.BOOLEAN_EXPR, initial_value=[])
    leads, relevant = {}, []
    for line, lead, keyword, rest in lines:
        leads[line] = lead
        relevant.append(rest)
        try:
            parsers[keyword].parseLine(line, rest)
        except ValueError as error:
            raise _unreadable(error, line) from None

    whole = "\n".join(relevant)
    active = [*substitutions, *_USUAL_SUBSTITUTIONS, *_default_substitutions(suffix)]
    # lit tries every pattern on every line; most of them cannot apply.
    mentioned = whole + "".join(value for _, value in substitutions)
    active[len(substitutions) :] = [
        pair for pair in active[len(substitutions) :] if pair[0].removesuffix(r"\b") in mentioned
    ]
    conditions = _conditions_that_matter(directives)
    holding = dict.fromkeys(features(conditions), True)
    steps: list[Step] = []
    unreadable = []
    parse = (
        ExternalShell(_parse_command, shell.pipefail).pipelines
        if shell.is_external
        else _parse_command
    )
    for directive in directives:
        line = directive.start_line_number
        if directive.needs_continuation():
            raise Problem(f"this {directive.keyword} line ends in `\\`, but none follows", line)
        written = _DEBUG_TAG.sub("", getattr(directive, "command", ""))
        expanded = _within_limits(written, active, recursion_limit, line)
        try:
            commands = TestRunner.applySubstitutions([directive], active, holding, recursion_limit)
        except (ValueError, re.error) as error:
            raise _unreadable(error, line) from None
        plain = bool(_PLAIN_COMMENT.fullmatch(leads[line]))
        for command in (_DEBUG_TAG.sub("", each) for each in commands):
            try:
                pipelines: list[tuple[Any, tuple[Stage, ...]]] = parse(command)
            except (ValueError, AssertionError) as error:
                # A suite may give its RUN lines to a real shell, which reads more than lit's.
                unreadable.append(_unreadable(error, line))
                pipelines = [("", (bash(command, shell.pipefail),))]
            if not shell.pipefail:
                pipelines = [(op, _without_pipefail(stages)) for op, stages in pipelines]
            span = line, directive.end_line_number
            steps += (Step(*span, written, stages, op, plain, expanded) for op, stages in pipelines)
    if (
        unreadable
        and not shell.is_external
        and not any(step.stages[-1].is_filecheck for step in steps)
    ):
        raise unreadable[0]
    gates = (parsers[keyword].getValue() for keyword in ("REQUIRES:", "UNSUPPORTED:", "XFAIL:"))
    return Script(steps, next(gates), next(gates), next(gates), bool(conditions))


def _without_pipefail(stages: tuple[Stage, ...]) -> tuple[Stage, ...]:
    return (*(stage._replace(may_fail=True) for stage in stages[:-1]), stages[-1])


def _within_limits(command: str, active: Substitutions, rounds: int | None, line: int) -> str:
    """The command with its `DEFINE`s replaced. Raises `Problem` if lit would never finish."""
    defined = [pair for pair in active if pair[0].startswith("%{")]
    for name, value in defined * max(rounds or 0, 1) if "%{" in command else ():
        if len(command) + command.count(name) * (len(value) - len(name)) > LONGEST_COMMAND:
            cause = f"`{name}` makes this RUN line longer than {LONGEST_COMMAND:,} characters"
            raise Problem(cause, line, "Does each DEFINE repeat the one before it?")
        command = command.replace(name, value)
    marks = re.findall(r"%if|%else|%\}", command)
    if max(accumulate(-1 if mark == "%}" else 1 for mark in marks), default=0) > DEEPEST_IF:
        raise Problem(f"`%if` is nested more than {DEEPEST_IF} deep on this line", line)
    if "%if " in command and re.search("(?<!%)%if(?! )", command):
        raise Problem("lit cannot read this line: a `%if` has no blank after it", line)
    return command


def branches(test: TestFile, substitutions: Substitutions, limit: int | None) -> list[list[Step]]:
    """The steps if every `%if` took its first branch, and those if none did."""
    return _branches(test.lit_lines, test.suffix, tuple(substitutions), limit)


def is_harmless(step: Step) -> bool:
    """Whether a step may be tried though lit would not run it: it only compiles and checks."""
    known = (e.program in COMPILERS or e.is_clang or e.is_filecheck for e in step.stages)
    written = (file for stage in step.stages for file in written_files(stage))
    return all(known) and all(file.startswith(SCRATCH) for file in written)


def possible_runs(test: TestFile, substitutions: Substitutions = ()) -> list[CheckRun]:
    """Every FileCheck step that lit could run on some machine. Nothing is executed or probed."""
    runs = {
        (run.line, run.prefixes, run.producers): run
        for steps in branches(test, substitutions, None)
        for run in check_runs(steps, test.part_names)
    }
    return sorted(runs.values(), key=lambda run: run.line)


def possible_steps(test: TestFile, substitutions: Substitutions = ()) -> list[Step]:
    return [step for steps in branches(test, substitutions, None) for step in steps]


@lru_cache(maxsize=1)  # The two versions of a test usually have the same RUN lines.
def _branches(
    lines: Sequence[LitLine], suffix: str, substitutions: Substitutions, limit: int | None
) -> list[list[Step]]:
    def steps(condition: str) -> list[Step]:
        taken = (e._replace(rest=_CONDITION.sub(f"%if {condition} %{{", e.rest)) for e in lines)
        return _read(taken, suffix, substitutions, recursion_limit=limit).steps

    has_else = any("%else" in each.rest for each in lines)
    return [steps("true"), steps("!true")] if has_else else [steps("true")]


def holds(condition: str, features: Collection[str]) -> bool:
    """Evaluate a `REQUIRES`, `UNSUPPORTED` or `%if` expression."""
    return bool(BooleanExpression.evaluate(condition, features))


def stand_in(suffix: str) -> str:
    """For the path of a test."""
    return f"{TEST_FOLDER}/{_test_name(suffix)}"


def _test_name(suffix: str) -> str:
    return TEST_STEM + (suffix if suffix[1:].isalnum() else "")


def _conditions_that_matter(directives: list[Any]) -> str:
    """The `%if` conditions, less those that only guard a ptxas step, which is slow to probe."""
    texts = [getattr(directive, "command", None) or directive.body for directive in directives]
    guarded = [text for text in texts if "%ptxas" not in text or "FileCheck" in text]
    return " ".join(_CONDITION.findall("\n".join(guarded)))


@cache
def _default_substitutions(suffix: str) -> list[tuple[str, str]]:
    name = _test_name(suffix)
    test = SimpleNamespace(
        getSourcePath=lambda: f"{TEST_FOLDER}/{name}", config=SimpleNamespace(substitutions=[])
    )
    return list(TestRunner.getDefaultSubstitutions(test, SCRATCH, f"{SCRATCH}/{name}"))


@lru_cache(1 << 10)  # With stand-ins for their paths, many tests have the same commands.
def _parse_command(command: str) -> list[tuple[Any, tuple[Stage, ...]]]:
    if not command.strip():
        return []
    try:
        node = ShUtil.ShParser(command).parse()
    except (AttributeError, IndexError):
        # lit's lexer trips over its own warning.
        raise ValueError("a quote or escape is not closed") from None
    pipelines = []
    while isinstance(node, ShUtil.Seq):
        if node.op == "&":
            raise ValueError("unsupported shell operator: '&'")
        pipelines.append((node.op, node.rhs))
        node = node.lhs
    pipelines.append(("", node))
    return [(op, tuple(map(_stage, each.commands))) for op, each in reversed(pipelines)]


def _stage(command: Any) -> Stage:
    words = [_word(word) for word in command.args]
    env: list[str] = []
    expect: Literal["success", "failure", "crash"] = "success"
    while len(words) > 1 and (wrapper := words[0].rpartition("/")[2]) in ("env", "not", "!"):
        del words[0]
        if wrapper == "env":
            while len(words) > 1 and ("=" in words[0] or words[0] in ("-u", "-i")):
                count = 2 if words[0] == "-u" else 1
                env += words[:count]
                del words[:count]
        elif words[0] == "--crash" and len(words) > 1:
            del words[0]
            expect = "crash"
        else:
            expect = "failure" if expect == "success" else "success"
    redirects = [each for op, target in command.redirects for each in _redirects(op, _word(target))]
    return Stage((words[0], *words[1:]), tuple(redirects), tuple(env), expect)


def _redirects(op: tuple[Any, ...], target: str) -> list[Redirect]:
    operator, *descriptor = op
    if operator == "&>" or (op == (">&",) and not target.isdigit()):
        return [Redirect(1, ">", target), Redirect(2, ">&", "1")]
    if operator not in ("<", ">", ">>", ">&") or (operator == ">&" and target not in ("1", "2")):
        raise ValueError(f"unsupported redirect: {operator}{target}")
    return [Redirect(descriptor[0] if descriptor else int(operator != "<"), operator, target)]


def _word(word: Any) -> str:
    if isinstance(word, tuple):
        raise ValueError(f"syntax error near {word[0]!r}")
    return word if isinstance(word, str) else Glob(word.pattern)


def _unreadable(error: Exception, line: int) -> Problem:
    cause = str(error).partition("\n")[0] or "it is malformed"
    return Problem(f"lit cannot read this line: {cause}", line)

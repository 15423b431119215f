"""Read a test's RUN lines with lit's own parsers. No other module knows lit's syntax."""

import re
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, lru_cache
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

from lit import ShUtil, TestRunner
from lit.BooleanExpression import BooleanExpression

from checkgen.problems import Problem
from checkgen.testfile.file import LitLine, TestFile
from checkgen.testfile.runs import (
    CLANG_INCLUDE,
    SCRATCH,
    TEST_FOLDER,
    TEST_STEM,
    CheckRun,
    Glob,
    Redirect,
    Stage,
    Step,
    check_runs,
)

Substitutions = Sequence[tuple[str, str]]
"""Pairs of a regular expression and its replacement, as in lit's `config.substitutions`."""

_PLAIN_COMMENT = re.compile(r"\s*(?:;|#|//)\s*")
_DEBUG_TAG = re.compile(r"%dbg\([^)]*\)\s*")
_CONDITION = re.compile(r"%if (.*?)%\{")

# What LLVM's and Clang's own lit configurations define, so that their tests need no set-up.
_USUAL_SUBSTITUTIONS = (
    (r"%clang_cc1\b", f"clang -cc1 -internal-isystem {CLANG_INCLUDE} -nostdsysteminc"),
    (r"%clangxx\b", "clang --driver-mode=g++"),
    (r"%clang\b", "clang"),
    (r"%itanium_abi_triple\b", "x86_64-unknown-linux-gnu"),
    (r"%python\b", f'"{sys.executable}"'),
    (r"%extract-encodings\b", "sed -n s/.*encoding://p"),
)


class Script(NamedTuple):
    steps: list[Step]
    requires: list[str]
    unsupported: list[str]


def read_script(
    test: TestFile,
    substitutions: Substitutions = (),
    features: Callable[[str], Collection[str]] = lambda conditions: (),
    recursion_limit: int | None = None,
) -> Script:
    """The steps that lit would run. `features` gives those that hold, for some conditions."""
    return _read(test.lit_lines, test.suffix, substitutions, features, recursion_limit)


def _read(
    lines: Iterable[LitLine],
    suffix: str,
    substitutions: Substitutions,
    features: Callable[[str], Collection[str]] = lambda conditions: (),
    recursion_limit: int | None = None,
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
    conditions = dict.fromkeys(features(_conditions_that_matter(directives)), True)
    steps = []
    for directive in directives:
        line = directive.start_line_number
        if directive.needs_continuation():
            raise Problem(f"this {directive.keyword} line ends in `\\`, but none follows", line)
        try:
            for command in TestRunner.applySubstitutions(
                [directive], active, conditions, recursion_limit
            ):
                written = _DEBUG_TAG.sub("", directive.command)
                span = line, directive.end_line_number
                steps += _steps(_DEBUG_TAG.sub("", command), written, leads[line], span)
        except (ValueError, re.error) as error:
            raise _unreadable(error, line) from None
    return Script(steps, parsers["REQUIRES:"].getValue(), parsers["UNSUPPORTED:"].getValue())


def possible_runs(test: TestFile, substitutions: Substitutions = ()) -> list[CheckRun]:
    """Every FileCheck step that lit could run on some machine. Nothing is executed or probed."""
    return _possible_runs(test.lit_lines, test.suffix, test.part_names, tuple(substitutions))


@lru_cache(maxsize=1)  # The two versions of a test usually have the same RUN lines.
def _possible_runs(
    lines: Sequence[LitLine], suffix: str, parts: Sequence[str], substitutions: Substitutions
) -> list[CheckRun]:
    runs = {}
    for condition in ("true", "!true")[: 1 + any("%else" in each.rest for each in lines)]:
        taken = (e._replace(rest=_CONDITION.sub(f"%if {condition} %{{", e.rest)) for e in lines)
        for run in check_runs(_read(taken, suffix, substitutions).steps, parts):
            runs[run.line, run.prefixes, run.producers] = run
    return sorted(runs.values(), key=lambda run: run.line)


def holds(condition: str, features: Collection[str]) -> bool:
    """Evaluate a `REQUIRES`, `UNSUPPORTED` or `%if` expression."""
    return bool(BooleanExpression.evaluate(condition, features))


def _steps(command: str, written: str, lead: str, span: tuple[int, int]) -> list[Step]:
    try:
        pipelines = _parse_command(command)
    except (AttributeError, IndexError):
        # lit's lexer trips over its own warning.
        raise _unreadable(ValueError("a quote or escape is not closed"), span[0]) from None
    except (ValueError, AssertionError) as error:
        raise _unreadable(error, span[0]) from None
    plain = bool(_PLAIN_COMMENT.fullmatch(lead))
    return [Step(*span, written, stages, joiner, plain) for joiner, stages in pipelines]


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


def _parse_command(command: str) -> list[tuple[Any, tuple[Stage, ...]]]:
    if not command.strip():
        return []
    node = ShUtil.ShParser(command).parse()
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

"""Find the functions that a RUN line does not check, from a test's text alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from checkgen.testfile.attribution import Check, is_module_level
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.base import SourceFunction
from checkgen.testfile.languages.mlir import MLIR
from checkgen.testfile.runs import CheckRun, is_test_file, names_part


def find_unchecked(
    test: TestFile, runs: Sequence[CheckRun]
) -> Iterator[tuple[SourceFunction, CheckRun]]:
    lines, functions = test.lines, test.functions
    if not functions or not runs:
        return
    by_prefix: defaultdict[str, list[Check]] = defaultdict(list)
    for check in test.checks({prefix for run in runs for prefix in run.prefixes}):
        by_prefix[check.directive.prefix].append(check)
    # A filter or an analysis may rightly leave nothing below a label.
    label_suffices = "--filter" in test.header or "analyze" in test.header
    # Where a pass may rename a function, the checks directly above it are its own.
    below = (
        {function.start - 1: function for function in functions} if test.language is MLIR else {}
    )
    checked = {
        prefix: {
            check.source
            or (below.get(_last_comment(test, check.directive.line)) if _closes(check) else None)
            for check in checks
            if label_suffices or check.directive.suffix != "LABEL"
        }
        for prefix, checks in by_prefix.items()
    }
    # Which runs compile such a function is unknown, so any run's checks will do.
    conditional = test.conditional_lines
    checked_at_all = set().union(*checked.values())
    for run in runs:
        checks = [check for prefix in run.prefixes for check in by_prefix[prefix]]
        part = run.part_read(test.part_names)
        if not _compiles_test(run, part) or _checks_whole_output(run, checks, functions, lines):
            continue
        covered = set().union(*(checked.get(prefix, ()) for prefix in run.prefixes))
        emits_code = run.compiler and run.compiler.program == "llc"
        for function in functions:
            if function in covered or (function.line in conditional and function in checked_at_all):
                continue
            if part and function.part and not names_part(function.part, part):
                continue
            if not (emits_code and "available_externally" in lines[function.line - 1]):
                yield function, run


def _closes(check: Check) -> bool:
    return bool(check.function) and check.directive.pattern.startswith("}")


def _last_comment(test: TestFile, line: int) -> int:
    while line < len(test.lines) and test.is_comment(line + 1):
        line += 1
    return line


def _compiles_test(run: CheckRun, part: str) -> bool:
    reads_test = any(is_test_file(word) for stage in run.producers for word in stage.words)
    return bool(part or reads_test) and not run.expects_failure


def _checks_whole_output(
    run: CheckRun, checks: list[Check], functions: list[SourceFunction], lines: list[str]
) -> bool:
    """Whether a run guards against some text, or checks remarks, rather than any function."""
    if all(check.directive.suffix == "NOT" and not check.function for check in checks):
        return bool(checks or run.filecheck_options.implicit_check_not)
    first, last = functions[0].line, functions[-1].end
    stand_apart = not lines[first - 2].strip()

    def is_apart(check: Check) -> bool:
        line, pattern = check.directive.line, check.directive.pattern
        is_outside = line > last or (line < first and (stand_apart or not check.function))
        is_on_code = is_module_level(pattern) or pattern.startswith("define")
        return is_outside and check.directive.suffix != "LABEL" and not is_on_code

    return all(map(is_apart, checks))

"""Find the functions that a RUN line does not check, from a test's text alone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checkgen.testfile import header
from checkgen.testfile.attribution import Check, attribute_checks, is_module_level
from checkgen.testfile.languages.ir import C_SUFFIXES, SourceFunction, part_starts, source_functions
from checkgen.testfile.runs import CheckRun, is_test_file, names_part
from checkgen.update.kinds import kind_of_output


class Unchecked(NamedTuple):
    function: SourceFunction
    run: CheckRun


def find_unchecked(text: str, suffix: str, runs: Sequence[CheckRun]) -> Iterator[Unchecked]:
    lines = text.split("\n")
    functions = source_functions(lines, suffix)
    if not functions or not runs:
        return
    by_prefix: defaultdict[str, list[Check]] = defaultdict(list)
    for check in attribute_checks(text, {p for run in runs for p in run.prefixes}, suffix):
        by_prefix[check.directive.prefix].append(check)
    # A filter or an analysis may rightly leave nothing below a label.
    first_line = lines[0] if header.HEADER in lines[0] else ""
    label_suffices = "--filter" in first_line or "analyze" in first_line
    checked = {
        prefix: {c.source for c in checks if label_suffices or c.directive.suffix != "LABEL"}
        for prefix, checks in by_prefix.items()
    }
    # Which runs compile such a function is unknown, so any run's checks will do.
    conditional = conditional_lines(lines, suffix)
    checked_at_all = set().union(*checked.values())
    parts = list(part_starts(lines).values())
    for run in runs:
        checks = [check for prefix in run.prefixes for check in by_prefix[prefix]]
        part = run.part_read(parts)
        if not _compiles_test(run, part) or _checks_whole_output(run, checks, functions, lines):
            continue
        covered = set().union(*(checked.get(prefix, ()) for prefix in run.prefixes))
        emits_code = kind_of_output(run) in ("llc", "mir")
        for function in functions:
            if function in covered or (function.line in conditional and function in checked_at_all):
                continue
            if part and function.part and not names_part(function.part, part):
                continue
            if not (emits_code and "available_externally" in lines[function.line - 1]):
                yield Unchecked(function, run)


def _compiles_test(run: CheckRun, part: str) -> bool:
    reads_test = any(is_test_file(word) for stage in run.producers for word in stage.words)
    return bool(part or reads_test) and not run.expects_failure


def _checks_whole_output(
    run: CheckRun, checks: list[Check], functions: list[SourceFunction], lines: list[str]
) -> bool:
    """Whether a run guards against some text, or checks remarks, rather than any function."""
    if all(check.directive.suffix == "NOT" and not check.function for check in checks):
        return bool(checks or run.filecheck.values("implicit-check-not"))
    first, last = functions[0].line, functions[-1].end
    stand_apart = not lines[first - 2].strip()
    return all(
        (line > last or (line < first and (stand_apart or not check.function)))
        and suffix != "LABEL"
        and not is_module_level(pattern)
        and not pattern.startswith("define")
        for check in checks
        for line, _, suffix, pattern, _ in [check.directive]
    )


def conditional_lines(lines: Sequence[str], suffix: str) -> set[int]:
    """The lines that a RUN line may not compile: under `#if`, or for a host or a device alone."""
    depth, inside = int(suffix in (".cu", ".hip")), set()
    for number, line in enumerate(lines if suffix in C_SUFFIXES else (), 1):
        if directive := re.match(r"\s*#\s*(if|endif)", line):
            depth += 1 if directive[1] == "if" else -1
        elif depth > 0:
            inside.add(number)
    return inside

"""Name the function on which a compiler crashes or reports an error."""

import re
from collections.abc import Sequence

from checkgen.lowering.bisect import bisect
from checkgen.lowering.blame import read_blame
from checkgen.lowering.subset import Module
from checkgen.testfile.attribution import source_name
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.ir import IR
from utc.runner.failure import Failure
from utc.runner.shell import Shell
from utc.runner.testrun import TestRun

_IN_CLANG = re.compile(r"(?:Generating code for declaration|parsing function body) '([^']+)'")


def culprit(run: TestRun, failure: Failure) -> str:
    """By the compiler's own words, or else by bisection. Empty if no one function is at fault."""
    return _named(run.test, run.shell, failure.stderr) or _bisected(run, failure)


def _named(test: TestFile, shell: Shell, stderr: str) -> str:
    blame = read_blame(stderr, crashed=True)
    names = [each.function for each in (blame.fatal, *blame.errors) if each and each.function]
    if name := "".join([*names, *_IN_CLANG.findall(stderr)][:1]):
        return source_name(name, {each.name for each in test.functions}) or name
    place = re.search(rf"(?:<stdin>|{re.escape(shell.places.test)}):(\d+):\d+: .*error", stderr)
    line = int(place[1]) if place and not test.part_names else 0
    return next((each.name for each in test.functions if each.start <= line <= each.end), "")


def _bisected(run: TestRun, failure: Failure) -> str:
    test = run.test
    if test.language is not IR:
        return ""
    module = Module(test.text)
    unchecked = [
        s._replace(stages=s.stages[:-1]) if s.stages[-1].is_filecheck else s for s in run.steps
    ]
    unchecked = [step for step in unchecked if step.stages]

    def fails_with(names: Sequence[str]) -> bool:
        lines = module.only(names).split("\n")
        for part in test.parts[1:]:
            lines[part.line - 1] = test.lines[part.line - 1]
        found = TestRun(test.with_text("\n".join(lines)), unchecked, run.shell).rerun(
            {failure.line}
        )
        return any(each.cause == failure.cause for each in found)

    if fails_with(()):
        return ""
    return next(bisect(list(module.functions), lambda half: half if fails_with(half) else ()), "")

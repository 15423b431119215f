"""Name the function on which a compiler crashes or reports an error."""

import re
from collections.abc import Sequence

from checkgen.lowering.blame import read_blame
from checkgen.lowering.subset import Module
from checkgen.testfile.attribution import source_name
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.ir import IR
from checkgen.testfile.runs import Step
from utc.runner.execute import Execution
from utc.runner.judge import FailedLine, Judge
from utc.runner.shell import Shell

_IN_CLANG = re.compile(r"(?:Generating code for declaration|parsing function body) '([^']+)'")


def culprit(test: TestFile, steps: Sequence[Step], shell: Shell, failure: FailedLine) -> str:
    """By the compiler's own words, or else by bisection. Empty if no one function is at fault."""
    return _named(test, shell, failure.said) or _bisected(test, steps, shell, failure)


def _named(test: TestFile, shell: Shell, said: str) -> str:
    blame = read_blame(said, crashed=True)
    names = [each.function for each in (blame.fatal, *blame.errors) if each and each.function]
    if name := "".join([*names, *_IN_CLANG.findall(said)][:1]):
        return source_name(name, {each.name for each in test.functions}) or name
    place = re.search(rf"(?:<stdin>|{re.escape(shell.places.test)}):(\d+):\d+: .*error", said)
    line = int(place[1]) if place and not test.part_names else 0
    return next((each.name for each in test.functions if each.start <= line <= each.end), "")


def _bisected(test: TestFile, steps: Sequence[Step], shell: Shell, failure: FailedLine) -> str:
    if test.language is not IR:
        return ""
    module = Module(test.text)
    unchecked = [
        s._replace(stages=s.stages[:-1]) if s.stages[-1].is_filecheck else s for s in steps
    ]
    unchecked = [step for step in unchecked if step.stages]
    judge = Judge(unchecked, test, Execution(shell, unchecked))

    def fails_with(names: Sequence[str]) -> bool:
        lines = module.only(names).split("\n")
        for part in test.parts[1:]:
            lines[part.line - 1] = test.lines[part.line - 1]
        found = judge.run_anew(test.with_text("\n".join(lines)), {failure.line})
        return any(each.cause == failure.cause for each in found)

    suspects = list(module.functions)
    if fails_with(()):
        return ""
    while len(suspects) > 1:
        halves = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        suspects = next(filter(fails_with, halves), [])
    return "".join(suspects)

"""Run a test's FileCheck commands on outputs that were captured before."""

from collections.abc import Mapping, Sequence

from checkgen.filecheck.directives import Directive
from checkgen.testfile.checked import Checked
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun, Stage, is_test_file, names_part
from utc.runner.failure import Failure, failure_of, rejection
from utc.runner.shell import Shell
from utc.system.process import text_of
from utc.workspace.filecheck import CannotJudge

_LONG = 500


def rejections(
    shell: Shell, test: TestFile, outputs: Mapping[CheckRun, str], options: Sequence[str] = ()
) -> list[Failure]:
    """Runs that give one command the same output share a call."""
    check_files: dict[str, str] = {}
    calls: dict[tuple[Stage, str], list[CheckRun]] = {}
    for run, output in outputs.items():
        if run.check_file not in check_files:
            name = f"utc-checks-{len(check_files)}"
            check_files[run.check_file] = shell.save(name, _checks(run, test))
        command = _on_standard_input(run, check_files[run.check_file], options)
        calls.setdefault((command, output), []).append(run)

    has_long_lines = bool(outputs) and max(map(len, test.lines)) > _LONG

    def check(call: tuple[Stage, str]) -> list[Failure]:
        (command, output), runs = call, calls[call]
        if has_long_lines and (missing := _long_text_missing(runs[0], test, output)):
            error = f"error: {missing.prefix}: expected string not found in input"
            stderr = f"{shell.places.test}:{missing.line}:1: {error}\n{missing.pattern}"
            return [rejection(run.line, stderr) for run in runs]
        try:
            piped = shell.run([command], output.encode(errors="surrogateescape"))
        except CannotJudge as doubt:
            return [failure_of(run.line, doubt) for run in runs]
        stderr = text_of(piped.stderr).replace(check_files[runs[0].check_file], shell.places.test)
        return [rejection(run.line, stderr) for run in runs if piped.failed]

    return [failure for failures in shell.pool.map(check, list(calls)) for failure in failures]


def _long_text_missing(run: CheckRun, test: TestFile, output: str) -> Directive | None:
    """A check that is sure to fail, and for which FileCheck would take seconds to guess a line."""
    checked = Checked(run, output, run.filecheck_options)
    printed = "".join(output.lower().split())
    for check in checked.directives(test):
        if len(check.pattern) > _LONG and check.suffix != "NOT":
            texts = ("".join(text.lower().split()) for text in check.parsed.fragments)
            if not all(text in printed for text in texts):
                return check
    return None


def _checks(run: CheckRun, test: TestFile) -> bytes:
    """What a FileCheck reads. Without `--leading-lines`, a part's `@LINE` counts from its top."""
    if is_test_file(run.check_file):
        return bytes(test)
    part = next(part for part in test.parts[1:] if names_part(run.check_file, part.name))
    text = "\n".join(test.lines[part.line : part.end])
    above = 0 if "@LINE" in text and "--leading-lines" not in test.text else part.line
    return bytes(test.with_text("\n" * above + text))


def _on_standard_input(run: CheckRun, check_file: str, options: Sequence[str]) -> Stage:
    stage = run.filecheck.without("input-file")
    words = [check_file if word == run.check_file else word for word in stage.args]
    return Stage((*words, *(option for option in options if option not in words)), env=stage.env)

"""Run a test's own FileCheck commands on its new text, against output already captured."""

import os
from collections.abc import Sequence

from checkgen.problems import Problem
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun, Stage, is_test_file, names_part
from utc.runner.shell import Shell

_MOST_QUOTED_LINES = 10
_DEMANDING = ("match-full-lines", "strict-whitespace", "implicit-check-not")


def first_rejection(
    shell: Shell, path: str, test: TestFile, runs: Sequence[tuple[CheckRun, str]]
) -> Problem | None:
    """Why FileCheck rejects `test` for the earliest of these runs, given each one's input."""
    saved: dict[str, str] = {}
    calls: dict[tuple[Stage, str], CheckRun] = {}
    for run, output in runs:
        if run.check_file not in saved:
            checks = _checks_read(run, test).encode(errors="surrogateescape")
            saved[run.check_file] = shell.save(f"utc-checks-{len(saved)}", checks)
        calls.setdefault((_command(run, saved[run.check_file], shell), output), run)

    def check(call: tuple[Stage, str]) -> Problem | None:
        piped = shell.run([call[0]], call[1].encode(errors="surrogateescape"))
        if piped.failed:
            run = calls[call]
            said = piped.stderr.decode(errors="replace").replace(saved[run.check_file], path)
            quoted = [line[:200] for line in said.splitlines()[:_MOST_QUOTED_LINES]]
            advice = "Line numbers are those of the new text; `--diff --no-verify` shows it."
            if demands := [flag for flag in _DEMANDING if run.filecheck.values(flag)]:
                advice += f"\nGenerated checks may not satisfy --{' or --'.join(demands)}."
            cause = f"the new checks would fail {run.describe()}"
            return Problem(cause, run.line, "\n".join([*quoted, advice]))
        return None

    return next(filter(None, shell.pool.map(check, list(calls))), None)


def _checks_read(run: CheckRun, test: TestFile) -> str:
    if is_test_file(run.check_file):
        return test.text
    part = next(part for part in test.parts[1:] if names_part(run.check_file, part.name))
    return "\n" * part.line + "\n".join(test.lines[part.line : part.end])


def _command(run: CheckRun, check_file: str, shell: Shell) -> Stage:
    """The run's FileCheck command, reading these checks and its standard input."""
    stage = run.filecheck
    program = stage.args[0] if "/" in stage.args[0] else "FileCheck"
    words = [check_file if word == run.check_file else word for word in stage.args[1:]]
    if run.input_file:
        words = ["-" if word == run.input_file else word for word in words]
        words = [word.replace(f"file={run.input_file}", "file=-") for word in words]
    if os.path.basename(shell.program(Stage((program,)))) == "filecheck":
        # The Python FileCheck allows unused prefixes, and rejects being told so.
        words = [word for word in words if "allow-unused-prefixes" not in word]
    return Stage((program, *words), env=(*stage.env, "FILECHECK_OPTS=--dump-input=never"))

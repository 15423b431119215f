"""Execute parsed RUN lines as lit's internal shell would, capturing what each stage prints."""

import glob
import os
import shlex
import signal
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from checkgen.problems import Problem
from checkgen.testfile.runs import CLANG_INCLUDE, SCRATCH, TEST_FOLDER, TEST_STEM, Glob, Stage
from utc.system import files, process
from utc.system.workers import Pool
from utc.toolchain.tools import Toolchain

# Symbolising a stack dump takes far longer than the crash, and the dump is never checked.
_QUICK_CRASHES = {"LLVM_DISABLE_SYMBOLIZATION": "1", "LLVM_DISABLE_CRASH_REPORT": "1"}
_MOST_QUOTED_LINES = 12


class Piped(NamedTuple):
    """What a pipeline printed."""

    outputs: tuple[bytes, ...]
    """What each stage passed on."""
    stderr: bytes
    failed: Stage | None = None
    """The first stage that did not end as its RUN line expects. Later ones did not run."""
    status: int = 0
    """The exit status of the last stage that ran, or minus its signal."""

    @property
    def stdout(self) -> bytes:
        return self.outputs[-1] if self.outputs else b""


class Shell:
    """Runs the stages of one test in a scratch folder of its own."""

    def __init__(
        self,
        test_path: str,
        tools: Toolchain,
        pool: Pool,
        timeout: float = process.DEFAULT_TIMEOUT,
        environment: dict[str, str] | None = None,
        scratch_parent: str | None = None,
    ) -> None:
        self.tools, self.pool = tools, pool
        self._timeout = timeout
        self._aliases: dict[str, str] = {}
        self._env = environment or default_environment()
        self._folder, name = os.path.split(os.path.abspath(test_path))
        self._stem, self._suffix = os.path.splitext(name)
        self._test = self._on_disk = os.path.join(self._folder, name)
        self._scratch = files.scratch_folder(scratch_parent)
        self.scratch = self._cwd = self._scratch.name

    def close(self) -> None:
        self._scratch.cleanup()

    def save(self, name: str, data: bytes) -> str:
        """Save `data` in the scratch folder, and return its path."""
        path = os.path.join(self.scratch, name)
        with open(path, "wb") as file:
            file.write(data)
        return path

    def substitute_test(self, data: bytes) -> None:
        """Let `%s` name a copy with this content, when the tools should not read the real file."""
        os.makedirs(os.path.join(self.scratch, "source"), exist_ok=True)
        self._test = self.save(f"source/{self._stem}{self._suffix}", data)

    def alias(self, name: str, tool: str) -> None:
        """Let the program that the user named for `tool`, if any, stand in for `name` too."""
        if self.tools.overrides(tool):
            self._aliases[name] = tool

    def real(self, word: str) -> str:
        """A word with its stand-ins replaced by real paths."""
        if "utc-" not in word:
            return word
        if CLANG_INCLUDE in word:
            word = word.replace(CLANG_INCLUDE, self.tools.clang_include)
        word = word.replace(f"{TEST_FOLDER}/{TEST_STEM}{self._suffix}", "\0").replace(SCRATCH, "\1")
        word = word.replace(TEST_FOLDER, self._folder).replace(TEST_STEM, self._stem)
        return word.replace("\0", self._test).replace("\1", self.scratch)

    def path(self, word: str) -> str:
        return os.path.join(self._cwd, self.real(word))

    def read(self, word: str, line: int = 1) -> bytes:
        try:
            return Path(self.path(word)).read_bytes()
        except OSError as error:
            raise Problem(f"cannot read {error.filename}: {error.strerror}", line) from None

    def run(self, stages: Sequence[Stage], stdin: bytes = b"") -> Piped:
        """Run a pipeline, one stage after another. Raises `Problem` if one cannot be run."""
        outputs: list[bytes] = []
        errors, status = b"", 0
        for stage in stages:
            status, stdin, stderr = self._run_stage(stage, stdin)
            outputs.append(stdin)
            errors += stderr
            ending = "success" if status == 0 else "failure" if status > 0 else "crash"
            if ending != stage.expect:
                return Piped(tuple(outputs), errors, stage, status)
        return Piped(tuple(outputs), errors, None, status)

    def explain(self, stages: Sequence[Stage], piped: Piped, line: int) -> Problem:
        """The error for a pipeline that failed."""
        assert piped.failed
        if piped.status < 0:
            ending = f"crashed ({signal.strsignal(-piped.status)})"
        elif piped.failed.expect == "success":
            ending = f"failed with exit status {piped.status}"
        else:
            wanted = "crash" if piped.failed.expect == "crash" else "fail"
            ending = f"exited with status {piped.status}, but the RUN line expects it to {wanted}"
        words = (piped.stderr or piped.stdout[-2000:]).decode(errors="replace").splitlines()
        detail = [
            *words[:_MOST_QUOTED_LINES],
            f"To reproduce: {self.describe(stages[: len(piped.outputs)])}",
        ]
        return Problem(f"{piped.failed.program} {ending}", line, "\n".join(detail))

    def describe(self, stages: Sequence[Stage]) -> str:
        """A pipeline as a command to paste into a shell."""

        def describe_stage(stage: Stage) -> str:
            words = [*["env"] * bool(stage.env), *stage.env, self.program(stage), *stage.args[1:]]
            redirects = (
                f" {fd if fd == 2 else ''}{op}{' ' * (op != '>&')}{shlex.quote(self.real(target))}"
                for fd, op, target in stage.redirects
            )
            return shlex.join(map(self.real, words)) + "".join(redirects)

        return " | ".join(map(describe_stage, stages))

    @property
    def paths(self) -> tuple[str, ...]:
        """The real paths that tools may mention, the most specific first."""
        return self._test, self.scratch

    def program(self, stage: Stage) -> str:
        """The path of the program that a stage runs."""
        name = stage.args[0]
        # lit reads `%python` as `%p` and some text, unless something defines it.
        glued = name.startswith(TEST_FOLDER) and not name.startswith(TEST_FOLDER + "/")
        if glued or name.startswith("%"):
            raise Problem(
                f"unknown substitution {name.replace(TEST_FOLDER, '%p')}",
                detail="Define it with --subst NAME=VALUE, or load it with --lit-config DIR.",
            )
        name = self._aliases.get(name, name)
        if "/" in name and not self.tools.overrides(stage.program):
            return self.path(name)
        return self.tools.require(stage.program if "/" in name else name)

    def _run_stage(self, stage: Stage, stdin: bytes) -> process.Finished:
        if stage.args[0] in ("cd", "export", ":"):
            return self._run_builtin(stage)
        argv = [self.program(stage)]
        for word in stage.args[1:]:
            argv += self._expand(word) if isinstance(word, Glob) else [self.real(word)]
        if stage.is_clang and self._test != self._on_disk and os.path.exists(self._on_disk):
            # clang keeps the real path, which its output and `#include "..."` depend on.
            remap = ("-remap-file", f"{self._on_disk};{self._test}")
            argv = [self._on_disk if word == self._test else word for word in argv]
            argv += remap if "-cc1" in argv else ("-Xclang", remap[0], "-Xclang", remap[1])
        try:
            with ExitStack() as opened, self.pool.slots:
                source, stdout, stderr, swapped = self._open_redirects(stage, opened)
                status, output, errors = process.run(
                    argv,
                    stdin=stdin if source is None else source,
                    stdout=stdout,
                    stderr=stderr,
                    cwd=self._cwd,
                    env=self._with_variables(stage.env),
                    timeout=self._timeout,
                )
        except process.LimitExceeded as limit:
            advice = (
                f"To reproduce: {self.describe([stage])}\n--timeout SECONDS sets the time limit."
            )
            raise Problem(f"{stage.program} {limit}", detail=advice) from None
        except OSError as error:
            culprit = error.filename or argv[0]
            raise Problem(f"cannot run {stage.program}: {culprit}: {error.strerror}") from None
        return process.Finished(status, *((errors, output) if swapped else (output, errors)))

    def _open_redirects(self, stage: Stage, opened: ExitStack) -> tuple[int | None, int, int, bool]:
        """The three streams for `process.run`, and whether its two pipes have changed roles."""
        onward, aside = -1, -2
        streams: dict[int, int] = {1: onward, 2: aside}
        for descriptor, operator, target in stage.redirects:
            if operator == ">&":
                streams[descriptor] = streams[int(target)]
            else:
                mode = {"<": "rb", ">": "wb", ">>": "ab"}[operator]
                file = open(self.path(target), mode, 0)  # noqa: SIM115
                streams[descriptor] = opened.enter_context(file).fileno()
        out, err = streams[1], streams[2]
        stdout = subprocess.PIPE if out < 0 else out
        stderr = subprocess.STDOUT if err == out else subprocess.PIPE if err < 0 else err
        return streams.get(0), stdout, stderr, out == aside or (err == onward != out)

    def _run_builtin(self, stage: Stage) -> process.Finished:
        if stage.args[0] == "export":
            self._env = self._with_variables(stage.args[1:])
        elif stage.args[0] == "cd":
            folder = self.path(stage.args[-1])
            if not os.path.isdir(folder):
                return process.Finished(1, b"", os.fsencode(f"no such folder: {folder}"))
            self._cwd = folder
        return process.Finished(0, b"", b"")

    def _with_variables(self, words: Sequence[str]) -> dict[str, str]:
        if not words:
            return self._env
        env = {} if "-i" in words else dict(self._env)
        for word in words:
            name, equals, value = self.real(word).partition("=")
            if equals:
                env[name] = value
            else:
                env.pop(name, None)
        return env

    def _expand(self, pattern: str) -> list[str]:
        return sorted(glob.glob(self.path(pattern))) or [self.real(pattern)]


def default_environment() -> dict[str, str]:
    return {**os.environ, **_QUICK_CRASHES}

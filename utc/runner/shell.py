"""Execute parsed RUN lines as lit's internal shell would, capturing what each stage prints."""

import glob
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from checkgen.problems import Message, Problem
from checkgen.testfile.languages import LANGUAGES, OTHER
from checkgen.testfile.runs import (
    CLANG_INCLUDE,
    COMPILERS,
    SCRATCH,
    TEST_FOLDER,
    TEST_STEM,
    Glob,
    RealPaths,
    Stage,
)
from utc.system import files, process
from utc.system.workers import Pool
from utc.toolchain import python_filecheck
from utc.toolchain.tools import Toolchain

# Symbolising a stack dump takes far longer than the crash, and the dump is never checked.
_QUICK_CRASHES = {"LLVM_DISABLE_SYMBOLIZATION": "1", "LLVM_DISABLE_CRASH_REPORT": "1"}
_MOST_QUOTED_LINES = 12
_OVERLAY = "utc-overlay.json"
_BUILTINS = ("cd", "pushd", "popd", "export", "umask", "ulimit", ":")
_READ_FILE = re.compile(r"%\{readfile:([^}]*)\}")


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


class ToolFailed(Problem):
    """A program ran, and did not end as its RUN line expects."""

    stage: Stage
    has_crashed: bool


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
        self._first_env = dict(environment or default_environment())
        self._env = self._first_env
        self._pushed: list[str] = []
        self.programs_run: set[str] = set()
        self._folder, name = os.path.split(os.path.abspath(test_path))
        self._stem, self._suffix = os.path.splitext(name)
        self.test_path = self._on_disk = os.path.join(self._folder, name)
        self._scratch = files.scratch_folder(scratch_parent)
        self.scratch = self._cwd = self._scratch.name
        self._substitute: bytes | None = None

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
        # Below the same folders, since checks may name the end of the path.
        os.makedirs(f"{self.scratch}/source{self._folder}", exist_ok=True)
        self.test_path, self._substitute = self.save(f"source{self._on_disk}", data), data
        root = {"type": "file", "name": self._on_disk, "external-contents": self.test_path}
        overlay = {"version": 0, "use-external-names": False, "roots": [root]}
        self.save(_OVERLAY, os.fsencode(json.dumps(overlay, ensure_ascii=False)))

    def restart(self) -> None:
        """Undo what earlier steps have done."""
        self._scratch.cleanup()
        os.mkdir(self.scratch, 0o700)
        self._env, self._cwd, self._pushed = self._first_env, self.scratch, []
        if self._substitute is not None:
            self.substitute_test(self._substitute)

    def for_copy(self, data: bytes) -> "Shell":
        """A new shell, in which the test has this content."""
        parent = os.path.dirname(self.scratch)
        shell = Shell(self._on_disk, self.tools, self.pool, self._timeout, self._first_env, parent)
        shell._aliases, shell.programs_run = self._aliases, self.programs_run
        shell.substitute_test(data)
        return shell

    def leave_folder(self) -> None:
        """Move the substitute, and let even clang take it for the test, as in another checkout."""
        folder = f"{self.scratch}/another-checkout{self._folder}"
        os.makedirs(folder)
        self._on_disk = self.test_path = shutil.copy(self.test_path, folder)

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
        return word.replace("\0", self.test_path).replace("\1", self.scratch)

    def path(self, word: str) -> str:
        return os.path.join(self._cwd, self.real(word))

    def read(self, word: str, line: int = 1) -> bytes:
        try:
            return Path(self.path(word)).read_bytes()
        except OSError as error:
            raise Problem(f"cannot read {error.filename}: {error.strerror}", line) from None

    def run(self, stages: Sequence[Stage], stdin: bytes = b"", to_the_end: bool = False) -> Piped:
        """Run a pipeline, one stage after another. Raises `Problem` if one cannot be run.

        It stops at a stage that fails, unless the later ones are wanted for what they write.
        """
        outputs: list[bytes] = []
        errors, status = b"", 0
        for count, stage in enumerate(stages, 1):
            status, stdin, stderr = self._run_stage(stage, stdin)
            outputs.append(stdin)
            errors += stderr
            ending = "success" if status == 0 else "failure" if status > 0 else "crash"
            if ending != stage.expect:
                if to_the_end:
                    self.run(stages[count:], stdin, to_the_end)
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
        if unknown := self._unknown_substitution(piped.failed.words):
            return Problem(unknown.cause, line, "\n".join([*detail, unknown.detail]))
        failure = ToolFailed(f"{piped.failed.program} {ending}", line, "\n".join(detail))
        failure.stage, failure.has_crashed = piped.failed, piped.status < 0
        return failure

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
    def places(self) -> RealPaths:
        return RealPaths(self._on_disk, self.scratch)

    def program(self, stage: Stage) -> str:
        """The path of the program that a stage runs."""
        name = stage.args[0]
        if unknown := self._unknown_substitution([name]):
            raise Problem(unknown.cause, detail=unknown.detail)
        name = self._aliases.get(name, name)
        if "/" in name and not self.tools.overrides(stage.program):
            is_ours = os.path.dirname(name) == self.tools.folder and stage.program in COMPILERS
            return self.tools.require(os.path.basename(name)) if is_ours else self.path(name)
        search = self._with_variables(stage.env).get("PATH")
        if search and search != self._first_env.get("PATH") and not self.tools.overrides(name):
            return shutil.which(name, path=search) or self.tools.require(name)
        return self.tools.require(stage.program if "/" in name else name)

    def _unknown_substitution(self, words: Sequence[str]) -> Message | None:
        """lit leaves one as it is, or reads `%shlibext` as `%s` and some text."""
        test = f"{TEST_FOLDER}/{TEST_STEM}{self._suffix}"
        for word in words:
            written = word.replace(test, "%s").replace(TEST_FOLDER, "%p")
            glued = re.search(r"%[sp][A-Za-z_]\w*", written) if written != word else None
            if found := glued or re.search(
                r"(?:^|(?<==))%[A-Za-z_]\w+|%\{(?!readfile)[-\w:]+\}", word
            ):
                advice = "Define it with --subst NAME=VALUE, or load it with --lit-config DIR."
                return Message("error", f"unknown substitution {found[0]}", detail=advice)
        return None

    def _run_stage(self, stage: Stage, stdin: bytes) -> process.Finished:
        if stage.args[0] in _BUILTINS:
            return self._run_builtin(stage)
        argv = [self.program(stage)]
        self.programs_run.add(argv[0])
        for word in stage.args[1:]:
            argv += self._expand(word)
        reads_c = stage.is_clang and self._suffix != ".ll"
        if reads_c and self.test_path != self._on_disk and os.path.exists(self._on_disk):
            # clang keeps the real path, which its output and `#include "..."` depend on.
            # Unlike `-remap-file`, an overlay is also seen when a precompiled header is validated.
            argv = [self._on_disk if word == self.test_path else word for word in argv]
            argv += ("-ivfsoverlay", os.path.join(self.scratch, _OVERLAY))
        elif stage.is_filecheck:
            argv = self._for_filecheck(argv)
        env, reduced = self._with_variables(stage.env), None
        if stage.program in ("bash", "sh") and self.tools.folder:
            # Not for every program: a wrapper in that folder may run the real tool by its name.
            env = env | {"PATH": self.tools.folder + os.pathsep + env.get("PATH", os.defpath)}
        if stage.is_filecheck and python_filecheck.is_python_filecheck(argv[0]):
            reduced = python_filecheck.Call.of(argv, env.get("FILECHECK_OPTS", ""))
        try:
            with ExitStack() as opened, self.pool.slots:
                source, stdout, stderr, swapped = self._open_redirects(stage, opened)
                status, output, errors = process.run(
                    reduced.argv if reduced else argv,
                    stdin=stdin if source is None else source,
                    stdout=stdout,
                    stderr=stderr,
                    cwd=self._cwd,
                    env=env,
                    timeout=self._timeout,
                )
        except process.LimitExceeded as limit:
            advice = (
                f"To reproduce: {self.describe([stage])}\n--timeout SECONDS sets the time limit."
            )
            raise Problem(f"{stage.program} {limit}", detail=advice) from None
        except OSError as error:
            if unknown := self._unknown_substitution(stage.words):
                raise Problem(unknown.cause, detail=unknown.detail) from None
            culprit = error.filename or argv[0]
            raise Problem(f"cannot run {stage.program}: {culprit}: {error.strerror}") from None
        if reduced:
            reduced.require_sound(process.Finished(status, output, errors))
        return process.Finished(status, *((errors, output) if swapped else (output, errors)))

    def _for_filecheck(self, argv: list[str]) -> list[str]:
        if LANGUAGES.get(self._suffix, OTHER).is_c:
            # `-DFILE=%s` is for the path that clang prints.
            argv = [w.replace(self.test_path, self._on_disk) if w[:2] == "-D" else w for w in argv]
        return argv

    def _redirected(self, word: str) -> str:
        path, *others = self._expand(word)
        if others:
            raise Problem("the glob of a redirect matches several files")
        return os.path.join(self._cwd, path)

    def _open_redirects(self, stage: Stage, opened: ExitStack) -> tuple[int | None, int, int, bool]:
        """The three streams for `process.run`, and whether its two pipes have changed roles."""
        onward, aside = -1, -2
        streams: dict[int, int] = {1: onward, 2: aside}
        for descriptor, operator, target in stage.redirects:
            if operator == ">&":
                streams[descriptor] = streams[int(target)]
            else:
                mode = {"<": "rb", ">": "wb", ">>": "ab"}[operator]
                file = open(self._redirected(target), mode, 0)  # noqa: SIM115
                streams[descriptor] = opened.enter_context(file).fileno()
        out, err = streams[1], streams[2]
        stdout = subprocess.PIPE if out < 0 else out
        stderr = subprocess.STDOUT if err == out else subprocess.PIPE if err < 0 else err
        return streams.get(0), stdout, stderr, out == aside or (err == onward != out)

    def _run_builtin(self, stage: Stage) -> process.Finished:
        name = stage.args[0]
        if name == "export":
            self._env = self._with_variables(stage.args[1:])
        elif name == "popd":
            if not self._pushed:
                return process.Finished(1, b"", b"popd: directory stack empty")
            self._cwd = self._pushed.pop()
        elif name in ("cd", "pushd"):
            self._pushed += [self._cwd] * (name == "pushd")
            self._cwd = self.path(stage.args[-1])
        return process.Finished(0, b"", b"")

    def _with_variables(self, words: Sequence[str]) -> dict[str, str]:
        if not words:
            return self._env
        env = {} if "-i" in words else dict(self._env)
        for word in words:
            name, equals, value = self._expand(str(word))[0].partition("=")
            if equals:
                env[name] = value
            else:
                env.pop(name, None)
        return env

    def _expand(self, word: str) -> list[str]:
        """What lit does to a word only as its command starts."""
        if isinstance(word, Glob):
            return sorted(glob.glob(self.path(word))) or [self.real(word)]
        return [_READ_FILE.sub(lambda found: os.fsdecode(self.read(found[1])), self.real(word))]


def default_environment() -> dict[str, str]:
    return {**os.environ, **_QUICK_CRASHES}

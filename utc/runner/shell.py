"""Execute parsed RUN lines as lit's internal shell would, capturing what each stage prints."""

import glob
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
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
    written_files,
)
from utc.runner.external import STATE
from utc.system import files, process
from utc.system.workers import Pool
from utc.workspace import filecheck
from utc.workspace.tools import Toolchain

# Symbolising a stack dump takes far longer than the crash, and the dump is never checked.
_QUICK_CRASHES = {"LLVM_DISABLE_SYMBOLIZATION": "1", "LLVM_DISABLE_CRASH_REPORT": "1"}
_MOST_QUOTED_LINES = 12
TO_REPRODUCE = "To reproduce: "
TRACEBACK = "Traceback (most recent call last):"
"""Python's, which has the error at its end."""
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
    stderr: str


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
        working_folder: str = "",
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
        self.scratch, self._working_folder = self._scratch.name, working_folder
        self._cwd = working_folder or self.scratch
        self._temporary = self.scratch
        """The folder of `%t`."""
        self._limits: list[str] = []
        """The `ulimit` and `umask` commands so far."""
        self._substitute: bytes | None = None
        self._copies: list[Shell] = []

    def close(self) -> None:
        for copy in self._copies:
            copy.close()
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

    def use_output_folder(self, working_folder: str) -> None:
        """Have `%t` where lit has it, less what an earlier run of this test has left there."""
        self._working_folder = working_folder
        self._temporary = os.path.join(self.places.working_folder, "Output")
        self.restart()

    def restart(self) -> None:
        """Undo what earlier steps have done."""
        self._scratch.cleanup()
        os.mkdir(self.scratch, 0o700)
        os.makedirs(self._temporary, exist_ok=True)
        for left in Path(self._temporary).glob(f"{glob.escape(self._stem + self._suffix)}.tmp*"):
            shutil.rmtree(left) if left.is_dir() and not left.is_symlink() else left.unlink()
        self._env, self._cwd = self._first_env, self.places.working_folder
        self._pushed, self._limits = [], []
        if self._substitute is not None:
            self.substitute_test(self._substitute)

    def for_copy(self, data: bytes) -> "Shell":
        """A new shell, in which the test has this content. At the latest, it closes with this."""
        parent = os.path.dirname(self.scratch)
        shell = Shell(
            self._on_disk,
            self.tools,
            self.pool,
            self._timeout,
            self._first_env,
            parent,
            self._working_folder,
        )
        self._copies.append(shell)
        shell._aliases, shell.programs_run = self._aliases, self.programs_run
        if self._temporary != self.scratch:
            shell.use_output_folder(self._working_folder)
        shell.substitute_test(data)
        return shell

    def leave_folder(self) -> None:
        """Move the substitute, and let even clang take it for the test, as in another checkout."""
        assert self._substitute is not None
        if self._temporary != self.scratch:
            self.use_output_folder("")
        # A link, so that the files beside the test are still found.
        link = Path(f"{self.scratch}/another-checkout{self._folder}")
        if os.path.isdir(self._folder) and self._folder != "/":
            link.parent.mkdir(parents=True)
            link.symlink_to(self._folder)
        is_beside = self._working_folder == os.path.realpath(self._folder)
        self._working_folder = str(link) if is_beside else ""
        self._folder, self._on_disk = str(link), str(link / os.path.basename(self._on_disk))
        self._cwd = self.places.working_folder
        self.substitute_test(self._substitute)

    def shift_clock(self) -> None:
        """Let the tools see another date and time, by a zone that is over a day from here."""
        zone = "UTC-24:59:59" if time.timezone >= 0 else "UTC+24:59:59"
        self._env = self._env | {"TZ": zone}
        if re.search(rf"\b{int(time.time()) // 10**4}\d{{4}}\b".encode(), self._substitute or b""):
            time.sleep(1)  # The test holds the present in seconds, which no zone changes.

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
        # `%s.expected` lies beside the real test, wherever a substitute is.
        test = re.escape(f"{TEST_FOLDER}/{TEST_STEM}{self._suffix}")
        word = re.sub(rf"{test}(?![\w.-])", "\0", word)
        word = word.replace(STATE, "\2/state").replace(SCRATCH, "\1")
        word = word.replace(TEST_FOLDER, self._folder).replace(TEST_STEM, self._stem)
        return word.translate({0: self.test_path, 1: self._temporary, 2: self.scratch})

    def variable(self, name: str) -> str:
        return self._first_env.get(name, "")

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
            if ending != stage.expect and not (stage.may_fail and ending != "crash"):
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
            *(words[-_MOST_QUOTED_LINES:] if TRACEBACK in words else words[:_MOST_QUOTED_LINES]),
            TO_REPRODUCE + self.describe(stages[: len(piped.outputs)]),
        ]
        # FileCheck's own words may be patterns, such as `%struct`.
        if not piped.failed.is_filecheck and (unknown := self._unknown_in(piped.failed)):
            return Problem(unknown.cause, line, "\n".join([*detail, unknown.detail]))
        failure = ToolFailed(f"{piped.failed.program} {ending}", line, "\n".join(detail))
        failure.stage, failure.has_crashed = piped.failed, piped.status < 0
        failure.stderr = process.text_of(piped.stderr or piped.stdout)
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
        return RealPaths(self._on_disk, self.scratch, self._working_folder or self.scratch)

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

    def default_triple(self, stage: Stage) -> str:
        return self.tools.version_at(self.program(stage)).default_triple

    def _unknown_in(self, stage: Stage) -> Message | None:
        """`%tmp` may be a temporary file, so it only counts if nothing has made or makes it."""
        temporary = f"{SCRATCH}/{TEST_STEM}{self._suffix}.tmp"
        glued = re.compile(rf"({re.escape(temporary)}|{SCRATCH})([A-Za-z_]\w+)$")
        missing = [
            ("%t" if found[1] == temporary else "%T") + found[2]
            for word in stage.words
            if (found := glued.search(word)) and found[0] not in written_files(stage)
            if not os.path.exists(self.real(found[0]))
        ]
        return self._unknown_substitution([*stage.words, *missing])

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
        env = self._with_variables(stage.env)
        if stage.program in ("bash", "sh") and self.tools.folder:
            # Not for every program: a wrapper in that folder may run the real tool by its name.
            env = env | {"PATH": self.tools.folder + os.pathsep + env.get("PATH", os.defpath)}
        # A suite that names the Python `filecheck` has its verdict, and not FileCheck's.
        run = filecheck.run if stage.is_filecheck and stage.program != "filecheck" else process.run
        if self._limits and not stage.is_filecheck:
            argv = ["sh", "-c", " && ".join([*self._limits, 'exec "$@"']), "sh", *argv]
        try:
            with ExitStack() as opened, self.pool.slots:
                source, stdout, stderr, swapped = self._open_redirects(stage, opened)
                status, output, errors = run(
                    argv,
                    stdin=stdin if source is None else source,
                    stdout=stdout,
                    stderr=stderr,
                    cwd=self._cwd,
                    env=env,
                    timeout=self._timeout,
                )
        except process.LimitExceeded as limit:
            advice = (
                f"{TO_REPRODUCE}{self.describe([stage])}\n--timeout SECONDS sets the time limit."
            )
            raise Problem(f"{stage.program} {limit}", detail=advice) from None
        except OSError as error:
            if unknown := self._unknown_in(stage):
                raise Problem(unknown.cause, detail=unknown.detail) from None
            culprit = error.filename or argv[0]
            raise Problem(f"cannot run {stage.program}: {culprit}: {error.strerror}") from None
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
        if name in ("umask", "ulimit"):
            self._limits.append(shlex.join(stage.args))
        elif name == "export":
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


def default_environment(variables: Mapping[str, str] = os.environ) -> dict[str, str]:
    return {**variables, **_QUICK_CRASHES}

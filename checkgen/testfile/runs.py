"""RUN lines as values, after lit has parsed them."""

import fnmatch
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from checkgen.filecheck.options import FileCheckOptions
from checkgen.testfile.languages import LANGUAGES

# Stand-ins keep real paths, with their spaces and quotes, away from lit's word splitting.
TEST_FOLDER = "/utc-test-folder"
TEST_STEM = "utc-test-stem"
SCRATCH = "/utc-scratch"
CLANG_INCLUDE = "/utc-clang-include"

OutputLanguage = Literal["ir", "mir", "mlir", "text"]

_ASSEMBLERS = ("llvm-mc", "llvm-mca", "llvm-objdump")
_FILTERS = ("sed", "grep", "tee")
COMPILERS = ("llc", "opt", "clang", "llvm-mc", "llvm-mca")
_FILECHECK_VALUED = frozenset(
    {"check-prefix", "check-prefixes", "comment-prefixes", "implicit-check-not", "input-file"}
    | {"dump-input", "dump-input-context", "dump-input-filter", "D"}
)


class Glob(str):
    """A word with an unquoted `*` or `?`."""


class RealPaths(NamedTuple):
    """The real paths behind the stand-ins."""

    test: str = ""
    scratch: str = ""
    working_folder: str = ""


class Redirect(NamedTuple):
    descriptor: int
    operator: Literal["<", ">", ">>", ">&"]
    target: str


class Stage(NamedTuple):
    """One program of a pipeline, with `env` and `not` taken off."""

    args: tuple[str, ...]
    redirects: tuple[Redirect, ...] = ()
    env: tuple[str, ...] = ()
    """The words that followed `env`."""
    expect: Literal["success", "failure", "crash"] = "success"
    may_fail: bool = False
    """So may all but the last of a pipeline, in a suite without `pipefail`."""

    @property
    def program(self) -> str:
        """The program's name without its folder or version, such as `llc` for `/x/llc-22`."""
        return _program(self.args[0])

    @property
    def is_clang(self) -> bool:
        return self.program in ("clang", "clang++")

    @property
    def prints_ir(self) -> bool:
        """For a compiler: whether its functions come out as IR, be it at the top of MIR."""
        stops_early = self.value("stop-after", "stop-before") == "atomic-expand"
        return self.program == "opt" or "-emit-llvm" in self.args or stops_early

    @property
    def output_language(self) -> OutputLanguage | None:
        """None for assembly, or where the tool does not tell."""
        words = [word.lstrip("-") for word in self.args]
        if self.program in _ASSEMBLERS or "disable-output" in words:
            return "text"
        if any(word.startswith(("run-pass", "stop-")) for word in words):
            return "ir" if self.is_clang and self.prints_ir else "mir"
        if self.program == "mlir-opt" or "import-llvm" in words:
            return "mlir"
        converts_to_ir = self.program in ("llvm-dis", "llvm-link") or "mlir-to-llvmir" in words
        return "ir" if self.prints_ir or converts_to_ir else None

    @property
    def is_filecheck(self) -> bool:
        return self.program.lower() == "filecheck"

    @property
    def words(self) -> tuple[str, ...]:
        return (*self.args, *(redirect.target for redirect in self.redirects))

    def values(self, *names: str) -> list[str]:
        """The values of these options, spelled with one dash or two, and `=` or a space."""
        return [value for name, value in _options(self.args) if name in names]

    def value(self, *names: str) -> str:
        """The last such value, or an empty string."""
        return "".join(self.values(*names)[-1:])

    def without(self, *names: str) -> "Stage":
        """The stage without these options and their values."""
        kept, words = [], iter(self.args)
        for word in words:
            name, equals, _ = word.lstrip("-").partition("=")
            if not word.startswith("-") or name not in names:
                kept.append(word)
            elif not equals:
                next(words, None)
        return self._replace(args=tuple(kept))

    def without_file(self, is_meant: Callable[[str], bool]) -> "Stage":
        args = tuple(word for word in self.args if not is_meant(word))
        kept = tuple(redirect for redirect in self.redirects if not is_meant(redirect.target))
        return self._replace(args=args, redirects=kept)

    def redirected(self, descriptor: int) -> str:
        """The file that a descriptor is redirected to, or an empty string."""
        targets = [
            redirect.target
            for redirect in self.redirects
            if redirect.descriptor == descriptor and redirect.operator != ">&"
        ]
        return "".join(targets[-1:])


@lru_cache(1 << 8)
def _program(path: str) -> str:
    name = path.rpartition("/")[2]
    stem, dash, version = name.rpartition("-")
    return stem if dash and version.isdigit() else name


@lru_cache(1 << 10)  # A stage is asked about many options.
def _options(args: tuple[str, ...]) -> list[tuple[str, str]]:
    found = []
    for word, following in pairwise((*args[1:], "")):
        if word.startswith("-"):
            name, equals, value = word.lstrip("-").partition("=")
            found.append((name, value if equals else following))
    return found


class Step(NamedTuple):
    """One pipeline of a RUN line."""

    line: int
    last_line: int
    written: str
    """The whole RUN line as written, with its continuations joined."""
    stages: tuple[Stage, ...]
    joiner: Literal["", "&&", "||", ";"] = ""
    """What joins it to the step before it on the same RUN line."""
    commented_plainly: bool = True
    """Whether exactly one comment marker precedes `RUN:`, as LLVM's scripts require."""
    expanded: str = ""
    """`written`, with the test's own `DEFINE`s replaced."""


class CheckRun(NamedTuple):
    """A step that ends in FileCheck, or in `diff`."""

    step: Step
    prefixes: tuple[str, ...]
    check_file: str
    input_file: str
    """Empty when FileCheck reads a pipe."""
    producers: tuple[Stage, ...]
    """The stages behind FileCheck's input, those of earlier steps that wrote its file included."""

    @property
    def line(self) -> int:
        return self.step.line

    @property
    def filecheck(self) -> Stage:
        return self.step.stages[-1]

    @property
    def is_diff(self) -> bool:
        return not self.filecheck.is_filecheck

    @property
    def filecheck_options(self) -> FileCheckOptions:
        """Those on the RUN line, with the stand-ins for paths."""
        return filecheck_options(self.filecheck)

    @property
    def compiler(self) -> Stage | None:
        return last_compiler(self.producers)

    @property
    def output_language(self) -> OutputLanguage | None:
        """That of the last tool before FileCheck that is more than a filter."""
        tools = [stage for stage in self.producers if stage.program not in _FILTERS]
        return tools[-1].output_language if tools else None

    @property
    def expects_failure(self) -> bool:
        return any(stage.expect != "success" for stage in self.producers)

    @property
    def may_read_errors(self) -> bool:
        """Whether FileCheck may get what a tool prints as it fails, or on stderr."""
        redirects = (redirect for stage in self.producers for redirect in stage.redirects)
        return self.expects_failure or any(redirect.descriptor == 2 for redirect in redirects)

    def describe(self) -> str:
        return f"RUN line {self.line} ({','.join(self.prefixes)})"

    def parts_read(self, parts: Sequence[str]) -> list[str]:
        """The `split-file` parts that this run compiles. One that an option names is data."""
        words = [word for stage in self.producers for word in stage.words if word[:1] != "-"]
        named = [part for part in parts if any(names_part(word, part) for word in words)]
        return list(filter(is_code_part, named)) or named

    def part_read(self, parts: Sequence[str]) -> str:
        """The one part that this run compiles, if there is just one."""
        read = self.parts_read(parts)
        return read[0] if len(read) == 1 else ""


@lru_cache(1 << 8)
def filecheck_options(stage: Stage, environment: str = "") -> FileCheckOptions:
    """`environment` is the value of `FILECHECK_OPTS`."""
    stage = stage._replace(args=(*stage.args, *environment.split()))
    switches = {word.lstrip("-").removesuffix("=true").removesuffix("=1") for word in stage.args}
    joined = [word[2:] for word in stage.args if word.startswith("-D") and "=" in word[3:]]
    comments = [name for names in stage.values("comment-prefixes") for name in names.split(",")]
    return FileCheckOptions(
        strict_whitespace="strict-whitespace" in switches,
        match_full_lines="match-full-lines" in switches,
        ignore_case="ignore-case" in switches,
        enable_var_scope="enable-var-scope" in switches,
        allow_deprecated_dag_overlap="allow-deprecated-dag-overlap" in switches,
        allow_empty="allow-empty" in switches,
        implicit_check_not=tuple(stage.values("implicit-check-not")),
        comment_prefixes=tuple(comments) or FileCheckOptions().comment_prefixes,
        definitions=(*joined, *stage.values("D")),
        python_regexes=stage.program == "filecheck",
    )


def last_compiler(stages: Sequence[Stage]) -> Stage | None:
    """Of LLVM's compilers and assemblers."""
    return next((own for own in stages[::-1] if own.program in COMPILERS or own.is_clang), None)


def is_test_file(word: str) -> bool:
    return word.startswith(f"{TEST_FOLDER}/{TEST_STEM}") and word.count(".") <= 1


def is_code_part(name: str) -> bool:
    return name.endswith(tuple(LANGUAGES)) and not name.endswith(".txt")


def names_part(word: str, part: str) -> bool:
    return word == part or word.endswith(f"/{part}")


def check_runs(steps: Sequence[Step], parts: Sequence[str] = ()) -> list[CheckRun]:
    """The steps that match this test's own checks, or those of one of its parts."""
    return [
        run
        for run in checking_steps(steps, parts)
        if is_test_file(run.check_file) or any(names_part(run.check_file, part) for part in parts)
        if not run.is_diff
    ]


def checking_steps(steps: Sequence[Step], parts: Sequence[str] = ()) -> list[CheckRun]:
    """Those that end in FileCheck, or in `diff` of an output with a file that is kept."""
    runs = []
    writers: dict[str, tuple[Stage, ...]] = {}
    for step in steps:
        last = step.stages[-1]
        upstream = _with_writers(step.stages, writers)
        for count, stage in enumerate(step.stages, len(upstream) - len(step.stages) + 1):
            for file in written_files(stage):
                appends = Redirect(1, ">>", file) in stage.redirects
                writers[file] = (writers.get(file, ()) if appends else ()) + upstream[:count]
        if last.is_filecheck and last.expect == "success":
            lists = last.values("check-prefix", "check-prefixes") or ["CHECK"]
            prefixes = tuple(dict.fromkeys(filter(None, ",".join(lists).split(","))))
            files = _first_positional(last), last.value("input-file") or last.redirected(0)
        elif last.program == "diff" and last.expect == "success":
            prefixes, files = (), _kept_and_made(last, parts)
        else:
            continue
        if files[0]:
            input_file = "" if files[1] == "-" else files[1]
            runs.append(CheckRun(step, prefixes, files[0], input_file, upstream[:-1]))
    return runs


def _kept_and_made(diff: Stage, parts: Sequence[str]) -> tuple[str, str]:
    """Empty unless just one of its two files comes with the test."""
    files = [word for word in diff.without("I", "U").args[1:] if word == "-" or word[:1] != "-"]
    kept = [f for f in files if f.startswith(TEST_FOLDER) or any(names_part(f, p) for p in parts)]
    made = [file for file in files if file not in kept]
    return (kept[0], made[0]) if len(kept) == len(made) == 1 else ("", "")


def written_files(stage: Stage) -> list[str]:
    """The files that a stage visibly writes."""
    files = [redirect.target for redirect in stage.redirects if redirect.operator in (">", ">>")]
    files += stage.args[1:] if stage.program == "tee" else stage.values("o", "pass-remarks-output")
    files += stage.args[-1:] if stage.program in ("cp", "mv", "ln") else []
    return [file for file in files if file not in ("", "-", "/dev/null") and file[0] != "-"]


def _with_writers(
    stages: tuple[Stage, ...], writers: dict[str, tuple[Stage, ...]]
) -> tuple[Stage, ...]:
    if writers:
        outputs = written_files(stages[0])
        for word in stages[0].words:
            file = word.rpartition("=")[2]
            for read in fnmatch.filter(writers, word) if isinstance(word, Glob) else [file]:
                if read in writers and read not in outputs:
                    return writers[read] + stages
    return stages


@lru_cache(1 << 8)
def _first_positional(filecheck: Stage) -> str:
    words = filecheck.without(*_FILECHECK_VALUED).args[1:]
    return next((word for word in words if not word.startswith("-")), "")

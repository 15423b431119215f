"""The values that pass between the steps of an update, and what a kind must supply."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from checkgen.filecheck.directives import Directive
from checkgen.repair.generated.fallbacks import Fallback, fallback_attempts
from checkgen.testfile import header
from checkgen.testfile.file import TestFile
from checkgen.testfile.options import Options
from checkgen.testfile.releases import Release
from checkgen.testfile.runs import CheckRun, RealPaths, Stage


class Source(NamedTuple):
    """A test without its header and trailer, and without trailing blanks."""

    test: TestFile
    numbers: list[int]
    """The line number that each had in the file."""
    changes: dict[int, Options]
    """The options from each `UTC_ARGS:` line on, by index."""
    notes: str
    """The lines that were taken off."""
    tail: Sequence[str] = ()
    """The `split-file` parts at the end that cannot hold a comment, and so are not in `test`."""

    @property
    def lines(self) -> list[str]:
        return self.test.lines


class Function(NamedTuple):
    """One function of a tool's output, filtered and scrubbed."""

    name: str
    body: str
    label: str = ""
    """The text that its label check looks for."""
    position: int = 0
    """Where that text's line starts in the output."""
    heading: tuple[str, ...] = ()
    """Whatever else must be equal for two RUN lines to share a block."""
    original: str = ""
    """The form of the body by which its format compares it loosely."""
    span: slice | None = None
    """The stretch of the output that its checks describe. None stands for all of it."""
    longer_than_script: bool = False
    """Whether LLVM's script would stop before its last instruction."""
    home: int = 0
    """The line of the test that its checks stand above, if its name does not tell the layout."""


class Site(NamedTuple):
    """The place for one function's checks."""

    function: str
    options: Options
    marker: str = ";"
    part: str = ""
    frozen: bool = False
    """Its old checks stay, so the new ones only tell which variables those define."""
    overlooked: bool = False
    """It gets no checks; see `overlooked`."""
    in_first_block: bool = False
    """MIR: the checks stand below the function's only block label."""
    apart: bool = False
    """A bare comment separates it from the site before."""


class GlobalsSite(NamedTuple):
    leading: bool
    options: Options
    marker: str = ";"


class Appendix(NamedTuple):
    """The place for the checks of every function, under `--include-generated-funcs`."""

    options: Options
    marker: str
    overlooked: frozenset[str]


Placed = str | Site | GlobalsSite | Appendix


class OutputFormat:
    """Turns one sort of tool output into checks. An instance serves one file."""

    closes_blocks = False
    """Whether a bare comment follows every block. Otherwise one stands between two blocks."""
    whole_file = False
    """Whether the checks describe the output as a whole, as one nameless function."""
    line_by_line = False
    """Whether the kind's tests have no functions, so that its `regenerate` does all the work."""
    reads_any_output = False
    """Whether it divides up all of any output, so that it needs its own kind's layout."""

    def __init__(self, job: "Job", runs: "Sequence[Run]") -> None:
        self.job = job
        self.runs = runs

    def cut(self, run: "Run", known_names: Sequence[str]) -> list[Function]:
        """The functions in a run's output, in order."""
        raise NotImplementedError

    def found_nothing(self, functions: Sequence[Function]) -> bool:
        """Whether `cut` shows that the output is of another sort."""
        return not functions

    def reconcile(self, kept: Function, new: Function) -> Function | None:
        """One version that serves for two that differ, if there is one."""
        return None

    def likeness(self, function: Function) -> str:
        """What two versions have in common if they can be reconciled."""
        return function.body

    def block(
        self, function: Function, prefix: str, visible: Sequence[str], site: Site, tight: bool
    ) -> list[str]:
        """The check lines of a function.

        The variables of the prefixes in `visible` may be used. A `tight` label must not match
        anything but this function's start.
        """
        raise NotImplementedError

    def stands_apart_from(self, previous: "OutputFormat") -> bool:
        """Whether a bare comment must be put between a block of `previous` and one of its own."""
        return not (previous.closes_blocks or self.whole_file)

    @staticmethod
    def could_write(check: Directive) -> bool:
        """Whether a `-NOT` or `-DAG` line may be its own work, and not a person's."""
        return False

    def globals_section(self, site: GlobalsSite) -> list[str]:
        return []


class Run(NamedTuple):
    """A RUN line that utc writes checks for, with what its FileCheck receives."""

    command: CheckRun
    prefixes: tuple[str, ...]
    """Those of its prefixes that utc owns."""
    output_format: type[OutputFormat]
    output: str = ""
    tool_input: str = ""
    """What the compiler read, where that is not the test itself."""
    tool_output: str = ""
    """What the compiler printed, where later stages changed it."""
    part: str = ""
    """The `split-file` part that it compiles."""
    checks_part: str = ""
    """The part that its FileCheck reads, if that is not the whole test."""
    managed: bool = True
    """Whether LLVM's script would run it too."""
    paths: RealPaths = RealPaths()
    """The paths on this machine that the output may mention."""

    @property
    def line(self) -> int:
        return self.command.line


class Question(NamedTuple):
    """A further command that a kind needs the output of."""

    run: Run
    stages: tuple[Stage, ...]
    stdin: str = ""
    may_fail: bool = False


class Answer(NamedTuple):
    stdout: str
    stderr: str
    status: int


class Gap(NamedTuple):
    """A function that a RUN line compiles, but has no block for."""

    function: str
    run: Run
    overlooked: bool = False
    """It is left out as LLVM's script leaves it out. Otherwise, its runs disagree."""
    old_prefixes: frozenset[str] = frozenset()
    """For a line-by-line kind, where `function` is a test line: the prefixes that checked it."""
    silent: bool = False
    """Likewise: the line no longer prints anything."""


class Body(NamedTuple):
    """A regenerated test, less its header and trailer."""

    lines: list[str]
    used: frozenset[str]
    """The prefixes that have checks."""
    gaps: Sequence[Gap] = ()
    complete: bool = False
    """Whether it is certain that every function has checks under every RUN line."""
    emitted: frozenset[str] = frozenset()
    """The functions in the tools' output."""
    functions: Sequence[tuple[str, str]] = ()
    """Those that have a place for checks, each with its `split-file` part."""
    spans: Sequence[tuple[Run, Sequence[slice]]] = ()
    """Each run as it was read, with the stretches of its output that have checks."""
    completed: frozenset[str] = frozenset()
    """The prefixes that have more checks than LLVM's script would give them."""
    incomplete: Sequence[tuple[Run, str]] = ()
    """The runs that could have, each with a function that is cut short, if that is why."""
    rewrites_source: bool = False
    """Whether the test asks for its own lines to be dropped, moved or made."""


class Job(NamedTuple):
    """All that is needed to regenerate one file."""

    test: TestFile
    kind: "Kind"
    options: Options
    runs: Sequence[Run]
    ask: Callable[[Sequence[Question]], list[Answer]]
    release: Release = Release()
    adopted: frozenset[str] = frozenset()
    default_triple: str = ""
    fallbacks: Fallback = Fallback.NONE
    adds_prefixes: bool = False
    """Whether the user asked that no function be left unchecked."""
    handed_over: frozenset[str] = frozenset()
    """The prefixes that `--adopt` or a note names, whether or not LLVM's script takes them."""
    commands: Sequence[CheckRun] = ()
    """Every run that reads the test's checks, owned or not."""
    other_headers: Sequence[str] = ()
    """Those of further scripts, whose prefixes are owned too."""

    def may_complete(self, run: Run) -> bool:
        """Whether a run may get more checks than the script gives it, since no header binds it."""
        asked = self.adds_prefixes or not self.handed_over.isdisjoint(run.prefixes)
        return asked or not self.test.header

    @property
    def prefixes(self) -> frozenset[str]:
        return frozenset(prefix for run in self.runs for prefix in run.prefixes)


class Kind:
    """One of LLVM's scripts. Each overrides what it does unlike the others."""

    name: str
    script: str
    tool: str
    flags: tuple[str, ...] | None
    """Its own options in header order; None if its header records no option at all."""
    output_format: type[OutputFormat]
    manages_every_run = False
    """So it is where no script of LLVM's has a say."""

    def regenerate(self, job: Job, source: Source) -> Body:
        raise NotImplementedError

    def claims(self, test: TestFile, runs: Sequence[CheckRun]) -> bool:
        """Whether a test is of this kind by its language, whichever tool prints last."""
        return False

    def recognises(self, stage: Stage) -> bool:
        """Whether a stage of a RUN line prints this kind's output."""
        return stage.program == self.tool

    def stages_read(self, written: str) -> list[str]:
        """A RUN line's stages, as LLVM's script cuts them."""
        return [stage.strip() for stage in written.split("|")]

    def manages(self, stages: Sequence[str], options: Options) -> bool:
        """Whether LLVM's script takes a RUN line, given its stages before FileCheck."""
        return stages[-1].partition(" ")[0] == self.tool

    def format_of(self, run: CheckRun) -> type[OutputFormat]:
        """How to read the output of a run that it recognises."""
        return self.output_format

    def managed_format(
        self, test: TestFile, run: CheckRun, own: Sequence[str]
    ) -> type[OutputFormat]:
        """How to read the output of a run that it manages, for the prefixes `own`."""
        return self.output_format

    def unmanaged_format(
        self, test: TestFile, run: CheckRun, same_tool: bool
    ) -> type[OutputFormat] | None:
        """For a line-by-line kind: how to read another run, if the file has a place for it."""
        return self.output_format if same_tool else None

    def runs_to_capture(self, runs: Sequence[Run]) -> Sequence[Run]:
        """Those whose output `regenerate` reads. The others are run only to verify."""
        return runs

    def marker(self, test: TestFile) -> str:
        return test.language.comments[0]

    def old_notes(self, job: Job, lines: Sequence[str], new_header: str) -> set[int]:
        return header.note_lines(lines, f"{self.marker(job.test)} {header.HEADER}")

    def without_defaults(self, options: Options) -> Options:
        return options

    def reads_ahead(self, options: Options) -> bool:
        """Quirk: whether what any `UTC_ARGS:` line sets is in force from the first such line."""
        return not options.include_generated_funcs

    def fallbacks(self, in_use: Fallback, allow_losses: bool) -> list[Fallback]:
        return fallback_attempts(in_use, allow_losses)

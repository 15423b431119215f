"""Run as much of a test's script as it takes to learn what its FileCheck commands receive."""

from collections.abc import Sequence
from typing import NamedTuple

from checkgen.problems import Problem
from checkgen.repair.generated.model import Answer, Question
from checkgen.testfile.runs import (
    COMPILERS,
    SCRATCH,
    CheckRun,
    Stage,
    Step,
    is_test_file,
    written_files,
)
from utc.runner.shell import Piped, Shell, ToolFailed
from utc.system.process import Killed, text_of


class Captured(NamedTuple):
    output: str
    """What FileCheck receives."""
    stderr: str
    tool_input: str = ""
    tool_output: str = ""


class Execution:
    """Runs that only read go in parallel, and each distinct one once.

    A step that may leave something behind for a later one runs in its turn, and only if a wanted
    run could see it. If it fails, that matters only to the runs which then cannot do without it.
    """

    def __init__(self, shell: Shell, steps: Sequence[Step]) -> None:
        self.shell = shell
        self.steps = steps
        self._index = {(step.line, step.stages[:-1]): index for index, step in enumerate(steps)}
        self.stateful_lines = _stateful_lines(steps)
        self._captured: dict[object, Captured | Problem] = {}
        self._answers: dict[object, Answer] = {}
        self._prepared = 0
        """The set-up steps before this index have run."""
        self._outcomes: dict[int, Problem | None] = {}
        """For each of those that their RUN line did not skip, why it failed."""
        self._line_outcomes: dict[int, Problem | None] = {}
        """That of the latest such step of each RUN line."""

    def capture(self, runs: Sequence[CheckRun]) -> list[Captured | Problem]:
        """What each run's FileCheck receives, or why that cannot be known."""
        batch: dict[object, CheckRun] = {}

        def flush() -> None:
            results = self.shell.pool.map(self._capture, list(batch.values()))
            self._captured.update(zip(batch, results, strict=True))
            batch.clear()

        for run in sorted(runs, key=self._position):
            key, index = self._key(run), self._position(run)
            if key in self._captured:
                continue
            if run.line in self.stateful_lines:
                if index < self._prepared or self._setup_before(index) or _leaves_files(run.step):
                    flush()
                self._prepare(index)
            batch.setdefault(key, run)
            if _leaves_files(run.step):
                flush()
                self._prepared = index + 1
        flush()
        return [self._captured[self._key(run)] for run in runs]

    def output_so_far(self, run: CheckRun) -> str | None:
        """What a run's FileCheck receives, if that was captured already."""
        captured = self._captured.get(self._key(run))
        return captured.output if isinstance(captured, Captured) else None

    def set_up_outcomes(self) -> dict[int, Problem | None]:
        """Run every set-up step. For each that is not skipped, by index, why it fails."""
        self._prepare(len(self.steps))
        return self._outcomes

    def run_line(self, line: int) -> Problem | None:
        """Run a line whole, with its FileChecks, and say why it fails."""
        for index, step in enumerate(self.steps):
            if step.line == line:
                self._take(index, step.stages)
                # `||` gets over a program that fails, but not over a step that cannot start.
                if not isinstance(self._line_outcomes.get(line), ToolFailed | None):
                    break
        return self._line_outcomes.get(line)

    def taken(self, steps: Sequence[Step]) -> list[Step]:
        """Its steps as they now read, less the set-up that a chain with `||` skips or gets over."""
        chains = {step.line for step in self.steps if step.joiner == "||"} & self.stateful_lines
        outcomes = self.set_up_outcomes() if chains else {}
        return [
            step
            for index, step in enumerate(steps)
            if step.line not in chains or step.stages[-1].is_filecheck or not outcomes.get(index, 1)
        ]

    def ask(self, questions: Sequence[Question]) -> list[Answer]:
        new = {(each.stages, each.stdin): each for each in questions}
        new = {key: each for key, each in new.items() if key not in self._answers}
        for question in new.values():
            if question.run.line in self.stateful_lines:
                self._prepare(self._position(question.run.command))
        answers = self.shell.pool.map(self._answer, list(new.values()))
        self._answers.update(zip(new, answers, strict=True))
        return [self._answers[each.stages, each.stdin] for each in questions]

    def _position(self, run: CheckRun) -> int:
        return self._index[run.line, run.step.stages[:-1]]

    def _key(self, run: CheckRun) -> object:
        index = self._position(run)
        return (
            run.step.stages[:-1],
            run.input_file,
            index if run.line in self.stateful_lines else -1,
        )

    def _setup_before(self, index: int) -> list[tuple[int, Step]]:
        return [
            (position, step)
            for position, step in enumerate(self.steps[self._prepared : index], self._prepared)
            if step.line in self.stateful_lines
            and (_leaves_files(step) or not step.stages[-1].is_filecheck)
        ]

    def _prepare(self, index: int) -> None:
        """Bring the scratch folder to the state that lit would have before step `index`."""
        if index < self._prepared:
            self.shell.restart()
            self._prepared, self._outcomes, self._line_outcomes = 0, {}, {}
        for position, step in self._setup_before(index):
            self._take(position, step.stages[:-1] if step.stages[-1].is_filecheck else step.stages)
        self._prepared = index

    def _take(self, index: int, stages: Sequence[Stage]) -> None:
        """Run these stages of a step, unless lit would pass over it as its RUN line has fared."""
        step = self.steps[index]
        if step.joiner != ("&&" if self._line_outcomes.get(step.line) else "||"):
            self._outcomes[index] = self._line_outcomes[step.line] = self._attempt(step, stages)

    def _attempt(self, step: Step, stages: Sequence[Stage]) -> Problem | None:
        try:
            piped = self._run(stages, step.line, to_the_end=True)
        except Killed:
            raise
        except Problem as problem:
            return problem
        return self.shell.explain(stages, piped, step.line) if piped.failed else None

    def _failed_set_up(self, run: CheckRun) -> list[tuple[Step, Problem]]:
        """The failures before a run that their RUN line does not get over."""
        outcomes = self._outcomes if run.line in self.stateful_lines else {}
        last = {self.steps[index].line: index for index in outcomes}
        return [(self.steps[i], problem) for i in last.values() if (problem := outcomes[i])]

    def _capture(self, run: CheckRun) -> Captured | Problem:
        stages, failures = run.step.stages[:-1], self._failed_set_up(run)
        for step, problem in failures:
            if step.stages[0] in run.producers:
                return problem
        try:
            piped = self._run(stages, run.line)
            if piped.failed:
                raise self.shell.explain(stages, piped, run.line)
            output = self.shell.read(run.input_file, run.line) if run.input_file else piped.stdout
        except Killed:
            raise
        except Problem as problem:
            return failures[0][1] if failures else problem
        compilers = [index for index, stage in enumerate(stages) if stage.program in COMPILERS]
        tool_input = piped.outputs[compilers[-1] - 1] if compilers and compilers[-1] else b""
        tool_output = piped.outputs[compilers[0]] if compilers and len(stages) > 1 else b""
        return Captured(*map(text_of, (output, piped.stderr, tool_input, tool_output)))

    def _answer(self, question: Question) -> Answer:
        stdin = question.stdin.encode(errors="surrogateescape")
        piped = self._run(question.stages, question.run.line, stdin)
        if piped.failed and not (question.may_fail and piped.status >= 0):
            raise self.shell.explain(question.stages, piped, question.run.line)
        return Answer(text_of(piped.stdout), text_of(piped.stderr), piped.status)

    def _run(
        self, stages: Sequence[Stage], line: int, stdin: bytes = b"", to_the_end: bool = False
    ) -> Piped:
        try:
            for stage in stages:
                _require_output_option(stage)
            return self.shell.run(stages, stdin, to_the_end)
        except Problem as problem:
            raise type(problem)(problem.message.cause, line, problem.message.detail) from None


def _leaves_files(step: Step) -> bool:
    return any(map(written_files, step.stages))


def _stateful_lines(steps: Sequence[Step]) -> set[int]:
    """The RUN lines that name a temporary file, or follow a change to the working folder."""
    stateful = set()
    anywhere = False
    for step in steps:
        for stage in step.stages:
            relative = any(not file.startswith(SCRATCH) for file in written_files(stage))
            anywhere = (
                anywhere
                or relative
                or stage.args[0] in ("cd", "pushd", "export", "ulimit", "umask")
            )
            words = (*stage.words, *stage.env)
            if anywhere or any(SCRATCH in word or "Output/" in word for word in words):
                stateful.add(step.line)
    return stateful


def _require_output_option(stage: Stage) -> None:
    """Without `-o`, these write beside their input, which here is the source tree."""
    writes_beside = stage.program == "llc" or ("-cc1" in stage.args and "-emit-llvm" in stage.args)
    if writes_beside and any(map(is_test_file, stage.args)) and not stage.values("o"):
        if any(word.startswith("-o") and word[2:] == "-" for word in stage.args):
            return
        if stage.value("filetype") == "null" or stage.expect != "success":
            return
        raise Problem(
            f"{stage.program} would write a file beside the test, and pass nothing to FileCheck",
            detail="Add `-o -`, or write `< %s` for `%s`.",
        )

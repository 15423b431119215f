"""Run as much of a test's script as it takes to learn what its FileCheck commands receive."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from checkgen.problems import Problem
from checkgen.testfile.runs import (
    COMPILERS,
    SCRATCH,
    CheckRun,
    Stage,
    Step,
    is_test_file,
    written_files,
)
from checkgen.update.model import Answer, Question
from utc.runner.shell import Piped, Shell
from utc.system.process import text_of


class Captured(NamedTuple):
    output: str
    """What FileCheck receives."""
    stderr: str
    tool_input: str = ""
    tool_output: str = ""


class Execution:
    """Runs that only read go in parallel, and each distinct one once.

    A step that may leave something behind for a later one runs in its turn, and only if a wanted
    run could see it.
    """

    def __init__(self, shell: Shell, steps: Sequence[Step]) -> None:
        self._shell = shell
        self._steps = steps
        self._index = {(step.line, step.stages[:-1]): index for index, step in enumerate(steps)}
        self._stateful = _stateful_steps(steps)
        self._captured: dict[object, Captured | Problem] = {}
        self._answers: dict[object, Answer] = {}
        self._prepared = 0
        """The set-up steps before this index have run."""

    def capture(self, runs: Sequence[CheckRun]) -> list[Captured | Problem]:
        """What each run's FileCheck receives, or why that cannot be known."""
        batch: dict[object, CheckRun] = {}

        def flush() -> None:
            results = self._shell.pool.map(self._capture, list(batch.values()))
            self._captured.update(zip(batch, results, strict=True))
            batch.clear()

        for run in sorted(runs, key=self._position):
            key, index = self._key(run), self._position(run)
            if key in self._captured:
                continue
            if index in self._stateful:
                if self._setup_before(index) or _leaves_files(run.step.stages):
                    flush()
                self._prepare(index)
            batch.setdefault(key, run)
            if _leaves_files(run.step.stages):
                flush()
                self._prepared = index + 1
        flush()
        return [self._captured[self._key(run)] for run in runs]

    def ask(self, questions: Sequence[Question]) -> list[Answer]:
        new = {(each.stages, each.stdin): each for each in questions}
        new = {key: each for key, each in new.items() if key not in self._answers}
        for question in new.values():
            if (index := self._position(question.run.command)) in self._stateful:
                self._prepare(index)
        answers = self._shell.pool.map(self._answer, list(new.values()))
        self._answers.update(zip(new, answers, strict=True))
        return [self._answers[each.stages, each.stdin] for each in questions]

    def _position(self, run: CheckRun) -> int:
        return self._index[run.line, run.step.stages[:-1]]

    def _key(self, run: CheckRun) -> object:
        index = self._position(run)
        return run.step.stages[:-1], run.input_file, index if index in self._stateful else -1

    def _setup_before(self, index: int) -> list[int]:
        start = self._prepared if self._prepared <= index else 0
        return [i for i in range(start, index) if i in self._stateful and _is_setup(self._steps[i])]

    def _prepare(self, index: int) -> None:
        """Bring the scratch folder to the state that lit would have before step `index`."""
        succeeded = True
        for position in self._setup_before(index):
            step = self._steps[position]
            if step.joiner == "||" and succeeded:
                continue
            stages = step.stages[:-1] if _is_check(step) else step.stages
            piped = self._run(stages, step.line)
            succeeded = not piped.failed
            if piped.failed and self._steps[position + 1].joiner not in ("||", ";"):
                raise self._shell.explain(stages, piped, step.line)
        self._prepared = index

    def _capture(self, run: CheckRun) -> Captured | Problem:
        stages = run.step.stages[:-1]
        try:
            piped = self._run(stages, run.line)
            if piped.failed:
                return self._shell.explain(stages, piped, run.line)
            output = self._shell.read(run.input_file, run.line) if run.input_file else piped.stdout
        except Problem as problem:
            return problem
        compilers = [index for index, stage in enumerate(stages) if stage.program in COMPILERS]
        tool_input = piped.outputs[compilers[-1] - 1] if compilers and compilers[-1] else b""
        tool_output = piped.outputs[compilers[0]] if compilers and len(stages) > 1 else b""
        return Captured(*map(text_of, (output, piped.stderr, tool_input, tool_output)))

    def _answer(self, question: Question) -> Answer:
        stdin = question.stdin.encode(errors="surrogateescape")
        piped = self._run(question.stages, question.run.line, stdin)
        if piped.failed and not (question.may_fail and piped.status >= 0):
            raise self._shell.explain(question.stages, piped, question.run.line)
        return Answer(text_of(piped.stdout), text_of(piped.stderr), piped.status)

    def _run(self, stages: Sequence[Stage], line: int, stdin: bytes = b"") -> Piped:
        try:
            for stage in stages:
                _require_output_option(stage)
            return self._shell.run(stages, stdin)
        except Problem as problem:
            raise Problem(problem.message.cause, line, problem.message.detail) from None


def _is_check(step: Step) -> bool:
    return step.stages[-1].program.lower() == "filecheck"


def _is_setup(step: Step) -> bool:
    if _is_check(step):
        return _leaves_files(step.stages)
    # ptxas only judges its input, and may well be absent. lit reads an undefined `%ptxas` as `%p`.
    return not any("txas" in stage.args[0] for stage in step.stages)


def _leaves_files(stages: Iterable[Stage]) -> bool:
    return any(map(written_files, stages))


def _stateful_steps(steps: Sequence[Step]) -> set[int]:
    """The steps that name a temporary file, or follow a change to the working folder."""
    stateful = set()
    anywhere = False
    for index, step in enumerate(steps):
        for stage in step.stages:
            relative = any(not file.startswith(SCRATCH) for file in written_files(stage))
            anywhere = anywhere or relative or stage.args[0] in ("cd", "export")
            if anywhere or any(SCRATCH in word for word in stage.words):
                stateful.add(index)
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

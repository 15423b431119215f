"""What llvm-mc says of each test line on its own, learnt from as few processes as possible."""

import re
from collections.abc import Iterator, Sequence

from checkgen.problems import Problem
from checkgen.repair.generated.model import Answer, Job, Question, Run
from checkgen.testfile.runs import CheckRun, Redirect, Stage, is_test_file

_BATCH = 500
_MARK = "utc_next_test_"
_DIAGNOSTIC = re.compile(r":\d+: (?:error|warning): .*")
_LOCATED = re.compile(r"^<stdin>:(\d+)(:\d+: (?:error|warning): .*)", re.M)
# Targets whose instructions affect their neighbours: IT blocks, packets, delay slots, type stacks.
_STATEFUL_TARGET = re.compile(r"arm(?!64)|thumb|hexagon|mips|wasm|csky|xtensa")
# Directives, labels, assignments, several statements, open comments, and prefix instructions.
_STATEFUL_LINE = re.compile(
    r"^\s*(?:\.|[^\s,]+:(?!:)|\S+\s*=|movprfx|\w+\s*$)|;\s*\S|/\*|\\$|\b\d+[bf]\b", re.I
)
OPENS_BLOCK = re.compile(r"^\s*\.(?:macro|rept?|irpc?|if\w*)\b", re.M | re.I)
REPEATS = re.compile(r"^\s*\.(?:macro|rept?|irpc?)\b", re.M | re.I)
_CONTINUES_BLOCK = re.compile(r"\s*\.(?:else|elseif|endif|endm|endmacro|endr)\b", re.I)


def results(job: Job, run: Run, lines: Sequence[str]) -> dict[str, str]:
    """For each test line, its first diagnostic from the column on, or else its output."""
    return _Tester(job, run).results(lines)


def passed_over(job: Job, run: Run, lines: Sequence[str]) -> set[int]:
    """The indices of the lines that a run's `.if` leaves out, and of those that open or end one."""
    if not OPENS_BLOCK.search(job.test.text):
        return set()
    # Alone, each end of a block is an error that the whole file does not have.
    ends = {
        index
        for index, line in enumerate(lines)
        if OPENS_BLOCK.match(line) or _CONTINUES_BLOCK.match(line)
    }
    if REPEATS.search(job.test.text):
        return ends
    *filters, tool = (_piped(stage, run.command) for stage in _up_to_the_tool(run.command))
    stages = (*filters, tool._replace(redirects=(), expect="success"))
    marked = "".join(f'.print "{_MARK}{index}"\n{line}\n' for index, line in enumerate(lines))
    [answer] = job.ask([Question(run, stages, marked, may_fail=True)])
    reached = set(map(int, re.findall(rf"{_MARK}(\d+)", answer.stdout)))
    return ends | set(range(len(lines))) - reached if reached else ends


def _up_to_the_tool(command: CheckRun) -> Sequence[Stage]:
    stages = command.producers
    return stages[: stages.index(command.compiler or stages[0]) + 1]


def _piped(stage: Stage, command: CheckRun) -> Stage:
    """The stage as a filter, which prints what it would write to FileCheck's input file."""
    stage, file = stage.without_file(is_test_file), command.input_file
    if not file:
        return stage
    if stage.redirected(2) == file != stage.redirected(1):
        return stage._replace(redirects=(Redirect(2, ">&", "1"), Redirect(1, ">", "/dev/null")))
    stage = stage.without("o") if stage.value("o") == file else stage
    return stage._replace(redirects=tuple(r for r in stage.redirects if r.target != file))


class _Tester:
    def __init__(self, job: Job, run: Run) -> None:
        self._job = job
        self._run = run
        self._stages = tuple(_piped(each, run.command) for each in run.command.producers)
        self._disassembles = job.test.suffix == ".txt"
        self._known: dict[str, str] = {}
        self._lines: Sequence[str] = ()

    def results(self, lines: Sequence[str]) -> dict[str, str]:
        self._lines, tool = lines, self._stages[0]
        target = tool.value("triple", "arch", "march") or self._job.default_triple
        if len(self._stages) == 1 and not _STATEFUL_TARGET.match(target):
            if self._disassembles:
                self._disassemble_together(lines)
            else:
                self._assemble_together([line for line in lines if not _STATEFUL_LINE.search(line)])
        self._test_alone([line for line in lines if line not in self._known])
        if not tool.values("defsym"):
            return self._known
        # Its symbols are printed once, ahead of all else.
        symbols = _text(self._ask([""])[0].stdout)
        return {line: text.removeprefix(symbols).lstrip("\n") for line, text in self._known.items()}

    def _test_alone(self, lines: Sequence[str]) -> None:
        for line, answer in zip(lines, self._ask([f"{line}\n" for line in lines]), strict=True):
            if answer.status and not self._run.command.expects_failure:
                self._known[line] = self._test_after_directives(line, answer)
            else:
                diagnostic = _DIAGNOSTIC.search(answer.stdout)
                self._known[line] = diagnostic[0] if diagnostic else _text(answer.stdout)

    def _test_after_directives(self, line: str, alone: Answer) -> str:
        """A line may need an earlier one, such as `.intel_syntax` or `.set`."""
        earlier = self._lines[: self._lines.index(line)]
        context = "".join(f"{each}\n" for each in earlier if each.lstrip().startswith("."))
        before, after = self._ask([context, f"{context}{line}\n"])
        if after.status:
            lines = [each.rstrip() for each in self._job.test.lines]
            tool = self._stages[0].program
            cause = f"{tool} rejects this line under RUN line {self._run.line}"
            said = (alone.stderr or alone.stdout).splitlines()[:6]
            advice = "Each line is tested on its own; `UTC_ARGS: --disable` leaves lines out."
            number = lines.index(line) + 1 if line in lines else self._run.line
            raise Problem(cause, number, "\n".join([*said, advice]))
        return _text(after.stdout).removeprefix(_text(before.stdout)).lstrip("\n")

    def _ask(self, inputs: Sequence[str]) -> list[Answer]:
        stages = tuple(stage._replace(expect="success") for stage in self._stages)
        return self._job.ask([Question(self._run, stages, each, may_fail=True) for each in inputs])

    def _ask_in_batches(
        self, lines: Sequence[str], separator: str
    ) -> Iterator[tuple[Sequence[str], Answer]]:
        """Run the tool on the lines with `separator` after each, keeping its two streams apart."""
        stage = self._stages[0]._replace(redirects=(), expect="success")
        batches = [lines[start : start + _BATCH] for start in range(0, len(lines), _BATCH)]
        inputs = (
            "".join(f"{line}\n{separator.format(n)}\n" for n, line in enumerate(each))
            for each in batches
        )
        answers = self._job.ask([Question(self._run, (stage,), each, True) for each in inputs])
        return zip(batches, answers, strict=True)

    def _assemble_together(self, lines: Sequence[str]) -> None:
        """A label after each line shows where its output ends."""
        sees_stderr = any(
            each.descriptor == 2 and each.operator == ">&" for each in self._stages[0].redirects
        )
        only_stderr = sees_stderr and bool(self._stages[0].redirected(1))
        for batch, answer in self._ask_in_batches(lines, _MARK + "{}:"):
            pieces = re.split(rf"^{_MARK}\d+:.*\n", answer.stdout, flags=re.M)
            said = [(int(line), text) for line, text in _LOCATED.findall(answer.stderr)]
            explained = len(said) == len(re.findall(r"\b(?:error|warning): ", answer.stderr))
            silent = not answer.stdout and self._stages[0].value("filetype") == "null"
            pieces = [""] * (len(batch) + 1) if silent else pieces
            if len(pieces) != len(batch) + 1 or _text(pieces[-1]) or not explained:
                continue
            if any(line % 2 == 0 for line, _ in said) or (
                answer.status and not self._run.command.expects_failure
            ):
                continue
            diagnostics = {line // 2: text for line, text in reversed(said)} if sees_stderr else {}
            for index, (line, piece) in enumerate(zip(batch, pieces, strict=False)):
                # Temporary labels are numbered through the whole input.
                if index in diagnostics or not re.search(r"L\w*\d+:|tmp\d", piece):
                    self._known[line] = diagnostics.get(index) or _text(
                        "" if only_stderr else piece
                    )

    def _disassemble_together(self, lines: Sequence[str]) -> None:
        """There are no labels here, so the first line's own instruction separates the others."""
        if len(lines) < 3 or self._stages[0].redirected(1):
            return
        self._test_alone(lines[:1])
        mark = self._known[lines[0]]
        if not mark or mark.startswith(":") or "\n" in mark:
            return
        pending = [lines[1:]]
        while pending:
            separator = lines[0].replace("{", "{{").replace("}", "}}")
            for batch, answer in self._ask_in_batches(pending.pop(), separator):
                printed = [_text(line) for line in answer.stdout.split("\n") if _text(line)]
                clean = not answer.stderr and not answer.status
                if clean and printed[1::2] == [mark] * len(batch) == [mark] * len(printed[::2]):
                    self._known.update(zip(batch, printed[::2], strict=True))
                elif len(batch) > 16:
                    pending += (batch[: len(batch) // 2], batch[len(batch) // 2 :])


def _text(output: str) -> str:
    # Quirk: any line with `text` past its start is taken for the `.text` directive.
    lines = (line.lstrip(" \t") for line in output.split("\n") if "text" not in line[1:])
    return "\n".join(filter(None, lines))

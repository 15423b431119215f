"""Compile a matrix's cells for each target, to learn which file each of them belongs in."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from checkgen.lowering.blame import diagnostics
from checkgen.lowering.subset import Module
from checkgen.matrix.cells import MatrixCell, module_text
from checkgen.matrix.layout import Draft, Refusal, Tried, drafts, ptxas_features
from checkgen.matrix.spec import Command, SpecTarget
from checkgen.problems import Message, Problem
from utc.commands.lowering.compiler import Compiler, printing_text
from utc.commands.lowering.isolate import Compiled, Failure, compile_each, failure_of
from utc.commands.lowering.measure import compile_only, judge
from utc.commands.lowering.verdicts import Assembler
from utc.commands.specs.load import Matrix
from utc.runner.shell import Shell
from utc.system.process import text_of
from utc.workspace import ptxas


class _Outcome(NamedTuple):
    """What one command made of the cells of one `output`."""

    target: str
    command: Command
    module: Module
    failures: dict[str, Failure]
    gate: list[str]
    refusals: dict[str, Refusal]
    """By the name of the cell."""
    rejected: set[str]
    """The functions that ptxas rejects."""


class Trial:
    """`recorded` holds the pairs of function and target that ptxas rejected in an earlier run.

    They stand in where no ptxas can judge, so that the output is the same on every machine.
    """

    def __init__(
        self,
        matrix: Matrix,
        shell: Shell,
        assembler: Assembler | None,
        recorded: Collection[tuple[str, str]],
    ) -> None:
        self._matrix, self._shell = matrix, shell
        self._assembler, self._recorded = assembler, recorded
        self.warnings: list[tuple[str, Message]] = []

    def drafts(self) -> list[Draft]:
        """The files to write. Raises `Problem` for a mistake in the spec or the template."""
        spec, groups = self._matrix.spec, self._matrix.groups
        work = [
            (path, chosen, target, command)
            for path, cells in groups.items()
            for target in spec.targets
            if (chosen := [cell for cell in cells if target.name in cell.targets])
            for command in target.commands
        ]
        outcomes: dict[str, list[_Outcome]] = {path: [] for path in groups}
        attempt = self._compile if spec.is_ir else self._compile_source
        done = self._shell.pool.map(lambda job: attempt(*job[1:]), work)
        for (path, *_), outcome in zip(work, done, strict=True):
            outcomes[path].append(outcome)
        if spec.is_ir:
            self._check_syntax(outcomes)
        else:
            self._check_any_compiles(outcomes)
        found: dict[str, Draft] = {}
        for path, results in outcomes.items():
            gates = {outcome.target: outcome.gate for outcome in results if outcome.gate}
            for draft in drafts(
                spec, path, [_tried(cell, results) for cell in groups[path]], gates
            ):
                if found.setdefault(draft.path.lower(), draft) is not draft:
                    cause = f"two groups of cells would be written to {draft.path}"
                    raise Problem(cause, spec.output.line, "Change `output`, or a label.")
        return list(found.values())

    def _compile(
        self, cells: Sequence[MatrixCell], target: SpecTarget, command: Command
    ) -> _Outcome:
        module = Module(module_text(cells))
        compiler = Compiler(self._shell, (printing_text(command.stage),))
        try:
            compiled = compile_each(module, compiler)
            gate: list[str] = []
            is_ptx = compiled.triple.startswith("nvptx") and not command.prints_ir
            if compiled.bodies and target.ptxas and is_ptx:
                some = list(compiled.bodies)[:1]
                gate = ptxas_features(compiled.output or compile_only(module, compiler, some))
            rejected = self._rejected(compiled, module, compiler, target, gate) if gate else set()
            refusals = {
                cell.point.name: _refusal(cell, compiler, target, command)
                for cell in cells
                if not compiled.broken and not compiled.failures.keys().isdisjoint(cell.functions)
            }
        except Problem as problem:
            raise Problem(problem.message.cause, command.line, problem.message.detail) from None
        if compiled.unknown_settings:
            cause = f"{command.tool} says that {compiled.unknown_settings[0]}"
            raise Problem(cause, command.line, "It would compile for some other CPU.")
        if (broken := compiled.broken) and broken.line:
            path, message = self._place(broken, module, cells)
            raise Problem(message.cause, message.line, message.detail, path)
        if broken:
            cause = f"{command.tool} fails for the target {target.name}, whatever the cell"
            raise Problem(cause, command.line, broken.message)
        return _Outcome(target.name, command, module, compiled.failures, gate, refusals, rejected)

    def _compile_source(
        self, cells: Sequence[MatrixCell], target: SpecTarget, command: Command
    ) -> _Outcome:
        """C cannot be taken apart. If the whole fails, in clang or in ptxas, each cell is tried."""
        compiler = Compiler(self._shell, (printing_text(command.stage),))
        whole = compiler.run(module_text(cells))
        if whole.failed and (bare := compiler.run("")).failed:
            cause = f"clang fails for the target {target.name}, whatever the cell"
            raise Problem(cause, command.line, failure_of(bare).message)
        failing = [
            cell for cell in cells if whole.failed and compiler.run(module_text([cell])).failed
        ]
        refusals = {cell.point.name: _refusal(cell, compiler, target, command) for cell in failing}
        sound = [cell for cell in cells if cell.point.name not in refusals]
        if failing and sound:
            whole = compiler.run(module_text(sound))
        if whole.failed and sound:
            advice = "Put an axis in `output`, so that the cells go to separate files."
            cause = "some cells fail only beside others"
            raise Problem(cause, command.line, f"{failure_of(whole).message}\n{advice}")
        gate = ptxas_features(text_of(whole.stdout)) if target.ptxas and sound else []
        rejected = {name for name, its in self._recorded if its == target.name and gate}
        if assembler := gate and self._assembler_for(gate):
            rejected = set()
            for cell in () if assembler.accepts(text_of(whole.stdout)) else sound:
                if not assembler.accepts(text_of(compiler.run(module_text([cell])).stdout)):
                    rejected.update(cell.functions)
        return _Outcome(target.name, command, Module(""), {}, gate, refusals, rejected)

    def _check_any_compiles(self, outcomes: dict[str, list[_Outcome]]) -> None:
        """A cell that clang refuses may be worth pinning; if it refuses all, it is a mistake."""
        groups = self._matrix.groups
        tried = [_tried(cell, outcomes[path]) for path, cells in groups.items() for cell in cells]
        if not any(trial.compiles_for for trial in tried):
            template, (cell, (refusal, *_), _) = self._matrix.template, tried[0]
            detail = f"{refusal.diagnostics}\nIn the cell {cell.point.describe()}."
            raise Problem("no cell compiles", template.first_line, detail, template.path)

    def _assembler_for(self, gate: Sequence[str]) -> Assembler | None:
        is_able = self._assembler and ptxas.ptxas_features(self._assembler.path).issuperset(gate)
        return self._assembler if is_able else None

    def _rejected(
        self,
        compiled: Compiled,
        module: Module,
        compiler: Compiler,
        target: SpecTarget,
        gate: list[str],
    ) -> set[str]:
        if assembler := self._assembler_for(gate):
            complaints = judge(compiled, module, compiler, assembler)
            return {name for name, words in complaints.items() if words}
        return {name for name in compiled.bodies if (name, target.name) in self._recorded}

    def _check_syntax(self, outcomes: dict[str, list[_Outcome]]) -> None:
        """IR that does not parse may be a cell worth pinning; if none parses, it is a mistake."""
        groups = self._matrix.groups
        unparsed = [
            next(_parse_failures(cell, outcomes[path]), None)
            for path, cells in groups.items()
            for cell in cells
        ]
        causes: dict[str, list[tuple[Failure, Module, MatrixCell]]] = {}
        for found in filter(None, unparsed):
            causes.setdefault(found[0].message, []).append(found)
        for (failure, module, cell), *others in causes.values():
            path, message = self._place(failure, module, [cell])
            if all(unparsed):
                raise Problem(message.cause, message.line, message.detail, path)
            fate = f"It and {len(others)} more like it go" if others else "It goes"
            detail = f"{message.detail}\n{fate} to the error test, unless you add an [[exclude]]."
            self.warnings.append((path, Message("warning", message.cause, message.line, detail)))

    def _place(
        self, failure: Failure, module: Module, cells: Sequence[MatrixCell]
    ) -> tuple[str, Message]:
        """A parser's error, moved to the line of the template."""
        lines = module.text.split("\n")[: failure.line]
        text = next(line for line in reversed(lines) if line.strip())
        cell = next((cell for cell in cells if text in module_text([cell])), cells[0])
        template = self._matrix.template
        cause = f"this gives IR that does not parse: {failure.message.removeprefix('error: ')}"
        detail = f"{text.strip()}\nIn the cell {cell.point.describe()}."
        return template.path, Message("error", cause, template.line_of(cell, text), detail)


def _failures(cell: MatrixCell, outcome: _Outcome) -> list[Failure]:
    if outcome.target not in cell.targets:
        return []
    return [outcome.failures[name] for name in cell.functions if name in outcome.failures]


def _parse_failures(
    cell: MatrixCell, outcomes: Sequence[_Outcome]
) -> Iterator[tuple[Failure, Module, MatrixCell]]:
    for outcome in outcomes:
        yield from (
            (failure, outcome.module, cell) for failure in _failures(cell, outcome) if failure.line
        )


def _refusal(cell: MatrixCell, compiler: Compiler, target: SpecTarget, command: Command) -> Refusal:
    """How a cell fails when it is alone, as it will be in the error test."""
    piped = compiler.run(module_text([cell]))
    if not piped.failed:
        advice = "Put an axis in `output`, so that the cells go to separate files."
        raise Problem(f"the cell {cell.point.describe()} fails only beside others", detail=advice)
    stderr = piped.stderr.decode(errors="replace")
    return Refusal(target.name, command, piped.status < 0, diagnostics(stderr))


def _tried(cell: MatrixCell, outcomes: Sequence[_Outcome]) -> Tried:
    outcomes = [outcome for outcome in outcomes if outcome.target in cell.targets]
    refusals = [found for outcome in outcomes if (found := outcome.refusals.get(cell.point.name))]
    rejected = [
        outcome.target for outcome in outcomes if not outcome.rejected.isdisjoint(cell.functions)
    ]
    return Tried(cell, refusals, rejected)

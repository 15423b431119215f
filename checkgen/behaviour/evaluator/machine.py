"""Follows a function's control flow."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from checkgen.behaviour import limits
from checkgen.behaviour.evaluator import atomics, calls
from checkgen.behaviour.evaluator.accesses import concrete, is_ordered
from checkgen.behaviour.evaluator.instructions import step_of
from checkgen.behaviour.evaluator.promises import enforcer
from checkgen.behaviour.evaluator.state import Context, State, Step
from checkgen.behaviour.ir.module import Module
from checkgen.behaviour.ir.syntax import Attributes, Body, Function, Instruction, Operand
from checkgen.behaviour.ir.values import Value
from checkgen.behaviour.limits import Undecided, UndefinedBehaviour, Unsupported
from checkgen.behaviour.semantics.choices import Choices
from checkgen.behaviour.semantics.outcome import Meter, Outcome
from checkgen.behaviour.semantics.world import World

Registers = dict[str, Value]
_BLOCKS_BEFORE_LOOKING_FOR_A_CYCLE = 16


def is_atomic(instruction: Instruction) -> bool:
    return is_ordered(instruction) or bool(atomics.LIBRARY.fullmatch(instruction.operation))


class Evaluator:
    """An `Executor` for one function of IR."""

    def __init__(self, module: Module, function: Function, source: Function) -> None:
        self._module = module
        self._function = function
        self._source = source
        self._routines: dict[Function, _Routine] = {}
        self._has_atomics = any(map(is_atomic, source.body.instructions()))
        self._call_attributes: dict[str, Attributes] = {}
        for instruction in source.body.instructions():
            if instruction.opcode == "call":
                earlier = self._call_attributes.get(instruction.operation, {})
                said = {**earlier, **calls.said_by(instruction)}
                self._call_attributes[instruction.operation] = said

    def __call__(self, world: World, choices: Choices, meter: Meter) -> Outcome:
        return self.outcome_of(
            lambda state: self._call(state, self._function, world.arguments), world, choices, meter
        )

    def outcome_of(
        self, run: Callable[[State], Value], world: World, choices: Choices, meter: Meter
    ) -> Outcome:
        """`run` may execute other code for the function than its IR."""
        state = State(self._module, world, choices, meter, self._call, meter.last_step(choices))
        state.whole_words = self._has_atomics and not choices.is_source
        try:
            outcome = Outcome("returns", run(state))
        except UndefinedBehaviour as cause:
            outcome = Outcome("undefined", cause=str(cause))
        except limits.Exits:
            outcome = Outcome("exits")
        except limits.LoopsForEver:
            outcome = Outcome("loops")
        if world.other_writes:
            state.other_thread.finish()
        outcome.events, outcome.opaque = state.events, state.opaque
        if state.uses_memory:
            outcome.memory = state.memory.written
        if choices.is_source and _breaks_attributes(outcome, self._source.attributes):
            outcome = Outcome("undefined", cause="breaks its function attributes")
        if self._module.layout.guessed and (state.uses_memory or world.allocations):
            outcome.opaque = "the data layout"
        return outcome

    def callee(self, name: str) -> tuple[Function, Step]:
        """For other code that calls it. The step takes the arguments of its declaration."""
        callee = self._module.function(name)
        if callee is None:
            raise Unsupported(f"a call of {name}")
        operands = tuple(Operand(parameter.type, "") for parameter in callee.parameters)
        call = Instruction("call", callee.type, operands, operation=name, promises=callee.promises)
        context = Context(self._module, self._source.attributes, self._call_attributes, False)
        return callee, calls.call(call, [operand.type for operand in operands], context)

    def _call(self, state: State, function: Function, arguments: Sequence[Value]) -> Value:
        if function not in self._routines:
            attributes = (self._source if function is self._function else function).attributes
            single_uses = function is self._function and _has_single_uses(function.body)
            context = Context(self._module, attributes, self._call_attributes, single_uses)
            self._routines[function] = _Routine(function, context)
        if state.depth >= limits.CALL_DEPTH:
            raise Undecided("calls this deep")
        state.depth += 1
        result = self._routines[function].run(state, arguments)
        state.depth -= 1
        return result


def _breaks_attributes(outcome: Outcome, attributes: Attributes) -> bool:
    if outcome.ending == "exits" and "willreturn" in attributes:
        return True
    return bool(outcome.memory) and calls.never_writes(attributes)


def _has_single_uses(body: Body) -> bool:
    uses: Counter[str] = Counter()
    passed = set()
    for label, block in body.blocks.items():
        passed.add(label)
        for instruction in block:
            uses.update(operand.name for operand in instruction.operands)
            if instruction.opcode in ("store", "call", "shufflevector"):
                return False
        if passed.intersection(block[-1].labels):
            return False
    return all(uses[instruction.name] <= 1 for instruction in body.instructions())


@dataclass
class _Block:
    phis: list[tuple[str, Step, dict[str, str]]]
    """The register, its step, and the register that comes from each predecessor."""
    steps: list[tuple[str, Step, list[str]]]
    terminator: Instruction
    cost: int


class _Routine:
    """A function whose blocks are turned into steps as they are first reached."""

    def __init__(self, function: Function, context: Context) -> None:
        self._function = function
        self._context = context
        self._blocks: dict[str, _Block] = {}
        self._parameters = [
            (parameter.name, enforcer(parameter.attributes, parameter.type))
            for parameter in function.parameters
        ]
        self._result_check = enforcer(function.promises, function.type)
        self._expressions = self._compile([*function.body.expressions, Instruction("br")])
        self._entry_cost = 1 + len(self._parameters) + len(function.body.constants) // 32

    def _compile(self, instructions: Sequence[Instruction]) -> _Block:
        block = _Block([], [], instructions[-1], 0)
        for instruction in instructions:
            types = [instruction.type, *(operand.type for operand in instruction.operands)]
            block.cost += max(type_.lanes * (1 + type_.scalar.bits // 256) for type_ in types)
            block.cost += len(types) // 4
        for instruction in instructions[:-1]:
            step = step_of(instruction, self._context)
            names = [operand.name for operand in instruction.operands]
            if instruction.opcode == "phi":
                incoming = dict(zip(instruction.labels, names, strict=True))
                block.phis.append((instruction.name, step, incoming))
            else:
                block.steps.append((instruction.name, step, names))
        return block

    def run(self, state: State, arguments: Sequence[Value]) -> Value:
        body = self._function.body
        state.spend(self._entry_cost)
        registers = dict(body.constants)
        for (name, check), argument in zip(self._parameters, arguments, strict=True):
            registers[name] = check(state, argument) if check else argument
        if body.expressions:
            _execute(state, self._expressions, registers, "")
        previous, label = "", next(iter(body.blocks))
        visits, remembered = 0, None
        while True:
            if label not in self._blocks:
                self._blocks[label] = self._compile(body.blocks[label])
            block = self._blocks[label]
            _execute(state, block, registers, previous)
            if block.terminator.opcode == "ret":
                return self._result(state, block.terminator, registers)
            previous, label = label, _successor(block.terminator, registers)
            visits += 1
            if visits >= _BLOCKS_BEFORE_LOOKING_FOR_A_CYCLE:
                counts, tables = _progress(state, registers)
                if remembered == (previous, label, counts, tables):
                    raise limits.LoopsForEver
                if visits.bit_count() == 1:
                    remembered = (previous, label, counts, [dict(table) for table in tables])

    def _result(self, state: State, terminator: Instruction, registers: Registers) -> Value:
        if "noreturn" in self._context.attributes:
            raise UndefinedBehaviour("returns despite `noreturn`")
        if not terminator.operands:
            return None
        result = registers[terminator.operands[0].name]
        return self._result_check(state, result) if self._result_check else result


def _progress(state: State, registers: Registers) -> tuple[list[int], list[dict[Any, Value]]]:
    """All that the rest of a run depends on."""
    counts = [len(state.events), state.choices.count]
    tables: list[dict[Any, Value]] = [registers]
    if state.uses_memory:
        counts.append(state.other_thread.writes_done)
        tables += [state.memory.written, state.memory.private]
    state.spend(sum(map(len, tables)) // 512)
    return counts, tables


def _execute(state: State, block: _Block, registers: Registers, previous: str) -> None:
    state.spend(block.cost)
    if block.phis:
        registers.update(
            [(name, step(state, registers[source[previous]])) for name, step, source in block.phis]
        )
    value_of = registers.__getitem__
    for name, step, operands in block.steps:
        registers[name] = step(state, *map(value_of, operands))


def _successor(terminator: Instruction, registers: Registers) -> str:
    if terminator.opcode == "unreachable":
        raise UndefinedBehaviour("reaches `unreachable`")
    if terminator.opcode == "resume":
        raise Unsupported("resume")
    if not terminator.operands:
        return terminator.labels[0]
    condition = concrete(registers[terminator.operands[0].name], "branches on")
    if terminator.opcode == "br":
        return terminator.labels[0 if condition else 1]
    cases = zip(terminator.operands[1:], terminator.labels[1:], strict=True)
    taken = (label for case, label in cases if registers[case.name] == condition)
    return next(taken, terminator.labels[0])

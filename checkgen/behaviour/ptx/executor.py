"""Calls a function of PTX with an IR function's arguments, and follows its control flow."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from checkgen.behaviour import limits
from checkgen.behaviour.emitted import Source, as_bytes, as_value
from checkgen.behaviour.evaluator.machine import Evaluator
from checkgen.behaviour.evaluator.state import State
from checkgen.behaviour.ir.module import Module
from checkgen.behaviour.ir.syntax import Function, Operand
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import Value, signed
from checkgen.behaviour.limits import Unsupported
from checkgen.behaviour.ptx.steps import Steps
from checkgen.behaviour.ptx.syntax import Routine, Statement, read_routine, starts_of_functions
from checkgen.behaviour.ptx.thread import STATE_SPACES, Thread
from checkgen.behaviour.semantics.outcome import Executor

_Jump = Callable[[Thread], object]
"""It gives the index of the next statement, unless that is the one below."""
_CHANGE_SPACES = ("addrspacecast", "inttoptr")
_WORD = 4


class Ptx:
    """The functions of one output."""

    vscale = 2
    symbols = ()

    def __init__(self, text: str, has_short_pointers: bool) -> None:
        self._code, self._headers = starts_of_functions(text)
        bits = 32 if ".address_size 32" in self._code else 64
        short = "-p3:32:32-p4:32:32-p5:32:32-p7:32:32" if has_short_pointers else ""
        self.layout = f"e-p:{bits}:{bits}{short}-p6:32:32-i64:64-i128:128-v16:16-v32:32"

    def executor(self, module: Module, function: Function, source: Source) -> Executor:
        if function.name not in self._headers:
            raise Unsupported("a function that has another name in PTX")
        routine = read_routine(self._code, self._headers[function.name])
        evaluator = Evaluator(module, function, function)
        return partial(evaluator.outcome_of, _Call(routine, function, evaluator, source).run)


class _Call:
    def __init__(
        self, routine: Routine, function: Function, evaluator: Evaluator, source: Source
    ) -> None:
        if len(routine.parameters) != len(function.parameters):
            raise Unsupported("parameters that PTX passes otherwise")
        for type_ in (function.type, *(parameter.type for parameter in function.parameters)):
            _require_memory_layout(type_)
        self._routine, self._function, self._evaluator = routine, function, evaluator
        self._source, self._steps = source, Steps(routine)
        self._jump_at = cache(lambda index: self._guarded(routine.statements[index]))
        instructions = function.body.instructions()
        self._keeps_spaces = not any(own.opcode in _CHANGE_SPACES for own in instructions)
        self._spaces = {number: {name} for number, name in STATE_SPACES.items()}
        self._spaces[1].add("generic")  # A global address is a generic one as it is.
        if routine.is_kernel:
            self._spaces[0].add("global")

    def run(self, state: State) -> Value:
        thread, function = Thread(state, self._routine), self._function
        given = list(zip(function.parameters, state.world.arguments, strict=True))
        for variable, (parameter, value) in zip(self._routine.parameters, given, strict=True):
            data = self._passed(thread, parameter, value, variable.size)
            thread.write(thread.address_of(variable.name), data)
        if self._keeps_spaces:
            thread.note_spaces(self._spaces, list(self._pointers(given)))
        self._follow(thread)
        if function.type.kind == "void":
            return None
        return self._received(thread, Operand(function.type, "", function.promises), "func_retval0")

    def _pointers(self, given: list[tuple[Operand, Value]]) -> Iterator[tuple[int, Value]]:
        for parameter, value in given:
            type_ = parameter.type.scalar
            if type_.kind == "ptr" and type_.address_space in self._spaces:
                yield type_.address_space, value

    def _passed(self, thread: Thread, parameter: Operand, value: Value, size: int) -> bytes:
        if "byval" in parameter.attributes:
            return thread.read(value.address, size)
        if "signext" in parameter.attributes and type(value) is int:
            return (signed(value, parameter.type.bits) % (1 << 8 * size)).to_bytes(size, "little")
        return as_bytes(thread.state, parameter.type, value).ljust(size, b"\0")

    def _received(self, thread: Thread, parameter: Operand, variable: str) -> Value:
        type_, address = parameter.type, thread.address_of(variable)
        data = thread.read(address, thread.memory.layout.store_size(type_))
        value = as_value(thread.state, type_, data)
        if type_.kind == "int" and parameter.attributes.keys() & {"signext", "zeroext"}:
            size = _WORD if type_.bits < 8 * _WORD else len(data)
            if thread.read(address, size) != self._passed(thread, parameter, value, size):
                raise limits.UndefinedBehaviour(f"does not extend an {type_.name} as promised")
        return value

    def _follow(self, thread: Thread) -> None:
        index, end, laps, remembered = 0, len(self._routine.statements), 0, None
        while index < end:
            thread.state.spend(1)
            target = self._jump_at(index)(thread)
            if type(target) is int and target <= index:
                laps += 1
                counts = target, len(thread.state.events), thread.state.other_thread.writes_done
                tables: list[dict[Any, Any]] = [
                    thread.registers,
                    thread.memory.written,
                    thread.memory.private,
                ]
                if remembered == (counts, tables):
                    raise limits.LoopsForEver
                if laps.bit_count() == 1:
                    remembered = counts, [table.copy() for table in tables]
            index = target if type(target) is int else index + 1

    def _guarded(self, statement: Statement) -> _Jump:
        jump = self._jump(statement)
        if not statement.guard:
            return jump
        holds = self._steps.reader(statement.guard)
        return lambda thread: jump(thread) if holds(thread) else None

    def _jump(self, statement: Statement) -> _Jump:
        statements, labels = self._routine.statements, self._routine.labels
        match statement.opcode, *statement.operands:
            case ["ret"]:
                return lambda thread: len(statements)
            case ["bra", label]:
                return lambda thread: labels[label]
            case ["branchtargets", *_]:
                return lambda thread: None
            case ["brx", index, table]:
                read, targets = self._steps.reader(index), statements[labels[table]].operands
                return lambda thread: labels[targets[read(thread)]]
            case ["call", *operands]:
                return self._call(operands)
        return self._steps.of(statement)

    def _call(self, operands: list[str]) -> _Jump:
        result = operands.pop(0).strip("() \n\t") if operands[0][0] == "(" else ""
        name, listed = operands[0], "".join(operands[1:2])
        callee, step = self._evaluator.callee(name)
        names = listed.strip("()").replace(",", " ").split()
        if len(names) != len(callee.parameters):
            raise Unsupported("parameters that PTX passes otherwise")
        for parameter in callee.parameters:
            _require_memory_layout(parameter.type)
            if "byval" in parameter.attributes:
                raise Unsupported("a call with `byval`")
        _require_memory_layout(callee.type)

        def call(thread: Thread) -> None:
            arguments = list(map(partial(self._received, thread), callee.parameters, names))
            bounded = self._source.with_stack_bounds(thread.state, name, arguments)
            value = step(thread.state, *bounded)
            if result:
                returned = Operand(callee.type, "", callee.promises)
                size = self._routine.variables[result].size
                thread.write(thread.address_of(result), self._passed(thread, returned, value, size))

        return call


def _require_memory_layout(type_: Type) -> None:
    """A parameter is laid out as in memory, unless it has lanes of an odd size."""
    if type_.kind == "vector" and type_.scalar.bits not in (8, 16, 32, 64, 128):
        raise Unsupported(f"{type_.name} as a parameter")
    for member in type_.members:
        _require_memory_layout(member)

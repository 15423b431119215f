"""Judges machine code against the IR that it was made from, whatever executes it."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Protocol

from checkgen.behaviour.evaluator.machine import Evaluator, is_atomic
from checkgen.behaviour.evaluator.state import State
from checkgen.behaviour.ir.layout import Layout
from checkgen.behaviour.ir.module import Module
from checkgen.behaviour.ir.syntax import Function, Instruction
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import Allocation, Pointer, Value
from checkgen.behaviour.limits import Unsupported
from checkgen.behaviour.passes import Pipeline
from checkgen.behaviour.search.judge import judge
from checkgen.behaviour.search.trial import Sides
from checkgen.behaviour.semantics.choices import Choices
from checkgen.behaviour.semantics.outcome import Executor, Meter, Outcome
from checkgen.behaviour.semantics.world import World
from checkgen.behaviour.validate import allows_vscale, domain_of, each_guarded, index_of, obstacle
from checkgen.behaviour.verdict import Verdict

_RELAXED_ATTRIBUTE = re.compile(r"[\w-]+-fp-math|reciprocal-estimates|less-precise-fpmad")
_RELAXING_OPTION = re.compile(
    r"-.*(?:fp-math|fp-contract|fma-level|recip|ftz|nvptx-prec|nvptx-approx|enable-ipra).*"
)
_KEEP_ADDRESSES = ("load", "getelementptr", "addrspacecast", "select", "phi")


class Emitted(Protocol):
    """The code that a back end printed for a module."""

    @property
    def layout(self) -> str: ...

    @property
    def vscale(self) -> int: ...

    @property
    def symbols(self) -> Sequence[str]:
        """The globals whose addresses are in the code, in the order of those."""

    def executor(self, module: Module, function: Function, source: "Source") -> Executor:
        """Asked of each function before any is run. Raises `Unsupported` for one that cannot be."""


class Source:
    """Runs the IR, and remembers the latest run for the code that is then held against it."""

    def __init__(self, module: Module, function: Function, doubt: str) -> None:
        self._evaluator = Evaluator(module, function, function)
        self.has_atomics = any(map(is_atomic, function.body.instructions()))
        self.doubt = doubt
        """What lets the back end give other bits than the evaluator."""
        self.last, self.steps = Outcome("returns"), 0

    def __call__(self, world: World, choices: Choices, meter: Meter) -> Outcome:
        start = meter.steps
        self.last = self._evaluator(world, choices, meter)
        if self.last.opaque.startswith("@llvm."):
            # The back end has made instructions of it, so the two sides cannot even agree.
            raise Unsupported(self.last.opaque)
        self.last.opaque = self.last.opaque or self.doubt
        self.steps = meter.steps - start
        return self.last

    def with_stack_bounds(
        self, state: State, callee: str, arguments: Sequence[Value]
    ) -> Iterator[Value]:
        """Machine code has one frame, where the IR tells how much of it an unknown callee sees."""
        due = [own for own in self.last.events[len(state.events) :][:1] if own.name == f"@{callee}"]
        sizes = map(len, due[0].stack if due else ())
        for value in arguments:
            if due and type(value) is Pointer and value.is_local:
                slot = Allocation("an `alloca`", value.address, next(sizes, 0), "stack")
                value = Pointer(value.address, slot)
            yield value


def validate_emitted(
    source: str,
    code: Emitted,
    functions: Collection[str],
    pipeline: Pipeline,
    options: Sequence[str],
    earlier: Emitted | None = None,
) -> list[Verdict]:
    """`pipeline` is what ran ahead of the back end, and `options` are the back end's own.

    On an input where `earlier` code is wrong, `code` is held against that.
    """
    index, layout = index_of(source), Layout(code.layout)
    module_for = cache(partial(Module, index, layout))
    relaxed = next(filter(_RELAXING_OPTION.fullmatch, options), "")
    searches: dict[str, Callable[[], Verdict]] = {}

    def prepare(name: str) -> Verdict:
        module = module_for(code.vscale)
        if (function := module.function(name)) and not allows_vscale(function, code.vscale):
            module = module_for(int(function.attributes["vscale_range"][0]))
            function = module.function(name)
        assert function
        if found := obstacle(function, module, pipeline):
            return found
        reference = Source(module, function, next(_doubts(function, module), relaxed))
        sides = Sides(reference, code.executor(module, function, reference), function.type)
        if earlier:
            old = earlier.executor(module, function, reference)
            sides.source = partial(_as_it_was, Sides(reference, old, function.type, sides.meter))
        domain = domain_of(function, None, pipeline)
        domain = replace(domain, poison=False, is_emitted=True, symbols=code.symbols)
        # Registers hold more than the arguments, so no number of inputs is all of them.
        searches[name] = partial(judge, name, sides, domain, provable=False)
        return Verdict(name, "unknown")

    obstacles = each_guarded(index, functions, prepare)
    runnable = [name for name in functions if index.spellings.get(name) in searches]
    judged = {own.function: own for own in each_guarded(index, runnable, lambda n: searches[n]())}
    return [judged.get(verdict.function, verdict) for verdict in obstacles]


def _as_it_was(earlier: Sides, world: World, choices: Choices, meter: Meter) -> Outcome:
    if earlier.compare(world).difference:
        return earlier.target(world, Choices(sample=world.seed), meter)
    return earlier.source(world, choices, meter)


def _doubts(function: Function, module: Module) -> Iterator[str]:
    has_copy = any("byval" in parameter.attributes for parameter in function.parameters)
    if has_copy and any(map(_shows_an_address, function.body.instructions())):
        yield "the address of a `byval` argument"
    for reached in module.reachable(function):
        for name, value in reached.attributes.items():
            if _RELAXED_ATTRIBUTE.fullmatch(name) and value not in (("false",), ("ieee,ieee",)):
                yield f'"{name}"'
        for instruction in reached.body.instructions():
            stored = instruction.operands[0].type if instruction.opcode == "store" else None
            if stored and _has_spare_bits(stored):
                yield f"the spare bits of a stored {stored.name}"
            if instruction.opcode == "call" and (callee := module.function(instruction.operation)):
                is_variadic = len(callee.parameters) != len(instruction.operands)
                if is_variadic and not callee.name.startswith("llvm."):
                    raise Unsupported("a variadic call")


def _shows_an_address(instruction: Instruction) -> bool:
    if instruction.opcode in _KEEP_ADDRESSES or instruction.operation.startswith("llvm.mem"):
        return False
    operands = instruction.operands[:1] if instruction.opcode == "store" else instruction.operands
    return any(operand.type.scalar.kind == "ptr" for operand in operands)


def _has_spare_bits(type_: Type) -> bool:
    if type_.kind in ("struct", "array"):
        return any(map(_has_spare_bits, type_.members))
    return type_.name != "i1" and bool(type_.scalar.bits * type_.lanes % 8)


def as_bytes(state: State, type_: Type, value: Value) -> bytes:
    """Padding and poison get some value."""
    data = state.memory.encoding.to_bytes(type_, value)
    return bytes(byte if isinstance(byte, int) else 0 for byte in data)


def as_value(state: State, type_: Type, data: bytes) -> Value:
    """The bits above an integer's own mean nothing."""
    layout = state.module.layout
    if type_.kind in ("struct", "array"):
        starts = (layout.offset(type_, index) for index in range(type_.count))
        return tuple(
            as_value(state, part, data[at:]) for part, at in zip(type_.parts, starts, strict=True)
        )
    size, bits = layout.store_size(type_), type_.scalar.bits * type_.lanes
    own = int.from_bytes(data[:size], "little") % (1 << bits)
    return state.memory.encoding.from_bytes(type_, own.to_bytes(size, "little"))

"""What the instructions of one run share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from checkgen.behaviour import limits
from checkgen.behaviour.ir.module import Module
from checkgen.behaviour.ir.syntax import Attributes, Function
from checkgen.behaviour.ir.values import Pointer, Value
from checkgen.behaviour.semantics.choices import Choices
from checkgen.behaviour.semantics.contention import OtherThread
from checkgen.behaviour.semantics.memory import Memory
from checkgen.behaviour.semantics.outcome import Event, Meter
from checkgen.behaviour.semantics.world import World


@dataclass
class Context:
    """What an instruction's meaning depends on, besides its text."""

    module: Module
    attributes: Attributes
    """Of the function in the source, since a target may lack its attribute groups."""
    call_attributes: dict[str, Attributes]
    """For each callee, all that the source's calls of it say."""
    single_uses: bool
    """No result is used twice, so what is computed from `undef` is seen as one value."""


@dataclass
class State:
    module: Module
    world: World
    choices: Choices
    meter: Meter
    call: Callable[["State", Function, Sequence[Value]], Value]
    last_step: int
    events: list[Event] = field(default_factory=list)
    globals: dict[str, Pointer] = field(default_factory=dict)
    alias_tags: dict[int, object] = field(default_factory=dict)
    """For each address, the alias metadata of the first access that had any."""
    opaque: str = ""
    depth: int = 0
    failed_spuriously: bool = False
    asked_address_space: bool = False
    uses_memory: bool = False
    whole_words: bool = False

    @cached_property
    def memory(self) -> Memory:
        self.uses_memory = True
        memory = Memory(self.world, self.module.layout, self.choices)
        memory.whole_words = self.whole_words
        return memory

    @cached_property
    def other_thread(self) -> OtherThread:
        return OtherThread(self.memory, self.choices)

    def spend(self, steps: int) -> None:
        self.meter.steps += steps
        if self.meter.steps > self.last_step:
            raise limits.OutOfSteps


Step = Callable[..., Value]
"""Computes an instruction's result from the `State` and the values of its operands."""


def opaque(step: Step, subject: str) -> Step:
    """For a step that is modelled in part: the sides may agree on it, but never differ."""

    def compute(state: State, *operands: Value) -> Value:
        state.opaque = subject
        return step(state, *operands)

    return compute

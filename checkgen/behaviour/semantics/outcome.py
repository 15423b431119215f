"""What can be seen of a run, whatever executed it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import Byte, Value
from checkgen.behaviour.limits import STEPS_PER_FUNCTION, STEPS_PER_RUN, STEPS_PER_SHORT_RUN
from checkgen.behaviour.semantics.choices import Choices
from checkgen.behaviour.semantics.world import World
from checkgen.behaviour.verdict import Ending


@dataclass
class Event:
    """A call of an unknown function, or a volatile access."""

    name: str
    types: tuple[Type, ...]
    arguments: tuple[Value, ...]
    memory: Mapping[int, Byte] | None = None
    """What had been written by then, if the callee may read it."""
    stack: tuple[tuple[Byte, ...], ...] = ()
    """What lies behind each argument that points into the stack."""
    may_exit: bool = False


@dataclass
class Outcome:
    ending: Ending
    result: Value = None
    cause: str = ""
    """Of undefined behaviour."""
    memory: Mapping[int, Byte] = field(default_factory=dict)
    """What was written outside the stack."""
    events: list[Event] = field(default_factory=list)
    opaque: str = ""
    """Something in the run that LLVM knows more about than is modelled, such as `strlen`."""


@dataclass
class Meter:
    """Counts the steps of all runs for one function."""

    steps: int = 0
    per_source_run: int = STEPS_PER_SHORT_RUN

    def last_step(self, choices: Choices) -> int:
        """For a run that starts now."""
        allowed = self.per_source_run if choices.is_source else STEPS_PER_RUN
        return min(self.steps + allowed, STEPS_PER_FUNCTION)


Executor = Callable[[World, Choices, Meter], Outcome]
"""One side of a comparison. It raises `Undecided` or `Unsupported` where it cannot tell."""

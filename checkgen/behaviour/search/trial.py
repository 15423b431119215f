"""Runs both sides on one input."""

from dataclasses import dataclass, field
from typing import Literal

from checkgen.behaviour import limits
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.limits import OutOfSteps, Undecided
from checkgen.behaviour.search.refinement import Difference, Refinement, binding_events
from checkgen.behaviour.semantics.choices import Choices
from checkgen.behaviour.semantics.outcome import Executor, Meter, Outcome
from checkgen.behaviour.semantics.world import World

_STEPS_TO_EXPLAIN = 8000
_SUSPICIOUS_SLOWDOWN = 100


@dataclass(frozen=True)
class Trial:
    result: Literal["agrees", "differs", "undefined", "undecided", "opaque"]
    is_certain: bool = False
    """The result is the same for every input with these arguments, and for every choice."""
    subject: str = ""
    difference: Difference | None = None


@dataclass
class Sides:
    source: Executor
    target: Executor
    result: Type
    meter: Meter = field(default_factory=Meter)
    long_runs: int = 0

    def compare(self, world: World) -> Trial:
        try:
            return self._compare(world)
        except OutOfSteps as cause:
            self.long_runs += 1
            return Trial("undecided", subject=str(cause))
        except Undecided as cause:
            return Trial("undecided", subject=str(cause))

    def _compare(self, world: World) -> Trial:
        choices, sample, start = Choices(), Choices(sample=world.seed), self.meter.steps
        source = self.source(world, choices, self.meter)
        if source.ending == "loops":
            raise Undecided("a loop that never ends")
        if source.ending == "undefined" and not binding_events(source):
            return Trial("undefined", is_certain=not world.consulted and not source.opaque)
        middle = self.meter.steps
        try:
            target = self.target(world, sample, self.meter)
        except OutOfSteps:
            if self.meter.steps - middle > _SUSPICIOUS_SLOWDOWN * (middle - start):
                return Trial("opaque", subject="a loop that may never end")
            raise
        opaque = source.opaque or target.opaque
        difference = self._difference(world, source, choices, target)
        if difference is None:
            chose = choices.any_made or sample.any_made
            return Trial("agrees", is_certain=not (chose or world.consulted or opaque))
        if choices.any_made:
            covered, left_open = self._is_allowed(world, target, vague=True)
            if covered and (not left_open or self._is_allowed(world, target, vague=False)[0]):
                return Trial("agrees")
            if covered:
                raise Undecided("a result that the language leaves open")
        if opaque:
            return Trial("opaque", subject=opaque)
        return Trial("differs", difference=difference)

    def _difference(
        self, world: World, source: Outcome, choices: Choices, target: Outcome
    ) -> Difference | None:
        refinement = Refinement(self.result, world, source_chose=choices.any_made)
        return refinement.difference(source, target)

    def _is_allowed(self, world: World, target: Outcome, *, vague: bool) -> tuple[bool, bool]:
        """Whether any run of the source allows `target`, and whether any left a choice open."""
        script: list[int] | None = []
        runs, left_open, start = 0, False, self.meter.steps
        while script is not None:
            runs += 1
            if runs > limits.SOURCE_RUNS or self.meter.steps > start + _STEPS_TO_EXPLAIN:
                raise Undecided("too many choices")
            choices = Choices(script, vague=vague)
            source = self.source(world, choices, self.meter)
            left_open |= choices.left_open
            if self._difference(world, source, choices, target) is None:
                return True, left_open
            if source.opaque and not target.opaque:
                raise Undecided(source.opaque)
            script = choices.next_script()
        return False, left_open

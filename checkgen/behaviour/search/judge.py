"""Tries inputs until there is a verdict."""

from collections import Counter

from checkgen.behaviour import limits
from checkgen.behaviour.ir.values import Pointer
from checkgen.behaviour.search.inputs import Domain, Input, Inputs
from checkgen.behaviour.search.refinement import Difference
from checkgen.behaviour.search.shrinking import shrink
from checkgen.behaviour.search.spelling import spell_pointer, spell_typed
from checkgen.behaviour.search.trial import Sides, Trial
from checkgen.behaviour.semantics.world import World
from checkgen.behaviour.verdict import Behaviour, Counterexample, Verdict

_GIVEN_SHOWN = 8
_LONG_RUNS_TO_WAIT = 6


def judge(function: str, sides: Sides, domain: Domain, *, provable: bool = True) -> Verdict:
    """Raises `Unsupported` if an executor does."""
    return _Search(function, sides, domain).verdict(provable)


class _Search:
    def __init__(self, function: str, sides: Sides, domain: Domain) -> None:
        self._function = function
        self._sides = sides
        self._inputs = Inputs(domain)
        self._types = [parameter.type for parameter in domain.parameters]
        self._input_cost = 8 + 3 * sum(type_.lanes for type_ in self._types)
        self._results: Counter[str] = Counter()
        self._subjects: Counter[str] = Counter()
        self._agreeing: list[Input] = []
        self._opaque = ""
        self._counterexample: Counterexample | None = None

    def verdict(self, provable: bool) -> Verdict:
        if (every := self._inputs.every()) is not None:
            is_certain = True
            for chosen in every:
                trial = self._try(chosen)
                if trial.difference:
                    return self._wrong(chosen)
                is_certain &= trial.is_certain
                if self._spent(limits.STEPS_PER_FUNCTION // 3):
                    break
            else:
                if is_certain and self._agreeing:
                    behaviour: Behaviour = "proved" if provable else "tested"
                    return Verdict(self._function, behaviour, inputs=len(self._agreeing))
                if is_certain:
                    return Verdict(self._function, "unknown", reason="undefined")
        while self._wants_more():
            chosen = self._next_input()
            if self._try(chosen).difference:
                return self._wrong(chosen)
        return self._without_counterexample()

    def _spent(self, steps: int) -> bool:
        return self._sides.meter.steps > steps

    def _wants_more(self) -> bool:
        samples, steps = self._inputs.domain.samples, limits.STEPS_WHILE_SAMPLING
        if len(self._agreeing) < 3 * limits.ENOUGH_INPUTS and not self._opaque:
            samples, steps = 3 * limits.SAMPLED_INPUTS, limits.STEPS_PER_FUNCTION // 2
        return self._results.total() < samples and not self._spent(steps)

    def _next_input(self) -> Input:
        """Where the source is seldom defined, stays near the inputs on which it is."""
        tried, agreeing = self._results.total(), self._agreeing
        if agreeing and 2 * len(agreeing) < tried and tried % 2:
            return self._inputs.sample(like=agreeing[tried // 2 % len(agreeing)])
        return self._inputs.sample(tame=self._sides.long_runs > 0 and tried % 8 > 0)

    def _compare(self, chosen: Input) -> Trial:
        self._sides.meter.steps += self._input_cost
        world = self._inputs.world(chosen)
        trial = self._sides.compare(world)
        if trial.difference:
            # Shrinking only moves to smaller inputs, so the last one is the one to show.
            self._counterexample = self._describe(world, trial.difference)
        return trial

    def _try(self, chosen: Input) -> Trial:
        trial = self._compare(chosen)
        meter = self._sides.meter
        if self._sides.long_runs >= _LONG_RUNS_TO_WAIT + 2 * len(self._agreeing):
            if meter.per_source_run < limits.STEPS_PER_RUN:
                # The inputs so far were cut short, and say nothing about the function.
                self._results.clear()
            meter.per_source_run = limits.STEPS_PER_RUN
        self._results[trial.result] += 1
        if trial.result == "agrees":
            self._agreeing.append(chosen)
        elif trial.result == "undecided":
            self._subjects[trial.subject] += 1
        elif trial.result == "opaque":
            self._opaque = trial.subject
        return trial

    def _without_counterexample(self) -> Verdict:
        function, agreeing = self._function, len(self._agreeing)
        if self._opaque:
            return Verdict(function, "unknown", reason="opaque", subject=self._opaque)
        # Long runs leave room for few inputs.
        enough = min(limits.ENOUGH_INPUTS, max(2, self._results.total() // 2))
        if agreeing >= enough and 2 * agreeing >= self._results["undecided"]:
            return Verdict(function, "tested", inputs=agreeing)
        if not self._subjects:
            return Verdict(function, "unknown", inputs=agreeing, reason="undefined")
        [(subject, _)] = self._subjects.most_common(1)
        return Verdict(function, "unknown", inputs=agreeing, reason="undecided", subject=subject)

    def _wrong(self, failing: Input) -> Verdict:
        def fails(candidate: Input) -> bool:
            if self._spent(limits.STEPS_PER_FUNCTION):
                return False
            return self._compare(candidate).difference is not None

        shrink(failing, self._types, fails)
        return Verdict(self._function, "wrong", self._counterexample)

    def _describe(self, world: World, difference: Difference) -> Counterexample:
        given = [
            (
                f"*{spell_pointer(origin)}" if isinstance(origin, Pointer) else origin,
                spell_typed(type_, value),
            )
            for origin, type_, value in list(world.given.values())[:_GIVEN_SHOWN]
        ]
        return Counterexample(
            tuple(map(spell_typed, self._types, world.arguments)),
            difference.source,
            difference.target,
            tuple(given),
            contended=bool(world.other_writes),
        )

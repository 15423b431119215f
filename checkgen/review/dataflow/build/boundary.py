"""What the world outside a function sees of its registers, at calls and at exits."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from checkgen.code.machine import Effect, Machine, Units
from checkgen.code.signature import OWN_CONVENTION, Callees, own_signature
from checkgen.review.dataflow.build.blocks import Effects


class Boundary:
    """It is the same for both versions. A unit that neither writes cannot differ."""

    def __init__(
        self, machine: Machine, source: Sequence[str], versions: Iterable[Effects]
    ) -> None:
        self.machine, self.own = machine, own_signature(source)
        self._source = source
        self._effects = [effect for lines in versions for line in lines for effect in line]
        self._results = {unit for effect in self._effects for unit in effect.writes}
        self._written = self._results | {
            u for effect in self._effects for u in effect.zeroes + effect.clobbers
        }
        self.has_masks = bool(machine.mask) and (
            not self._written.isdisjoint(machine.mask)
            or any(effect.lanes == "all" for effect in self._effects)
        )

    @cached_property
    def everything(self) -> Units:
        return tuple(sorted(self._written))

    @cached_property
    def _mentioned(self) -> set[str]:
        return self._written.union(*(effect.reads for effect in self._effects))

    @cached_property
    def _callees(self) -> Callees:
        return Callees(self._source)

    @cached_property
    def _returned(self) -> Units:
        return self.machine.results(self.own.results, self.own, self._results)

    def reads(self, effect: Effect) -> Units:
        """What a call or an exit reads besides its operands."""
        machine = self.machine
        if effect.flow in ("", "branch", "jump", "stop"):
            return ()
        if effect.flow == "indirect" or (effect.flow != "return" and not self._callees.are_usual):
            return self.everything
        if effect.flow != "return" and OWN_CONVENTION.search(effect.key):
            return self.everything
        live = set(machine.state)
        if effect.flow != "call":
            if not machine.is_usual(self.own):
                return self.everything
            live |= (
                self._written - machine.scratch - (machine.saved if self.own.convention else set())
            )
        if effect.flow == "return":
            live.update(self._returned)
        else:
            callees = self._callees.named(effect.target)
            if not effect.target and "@" not in effect.key:
                callees = self._callees.in_register(has_library=not machine.mask)
            live.update(*map(machine.arguments, set(callees)))
        return tuple(sorted(live & self._written))

    @cached_property
    def call_results(self) -> Units:
        return tuple(unit for unit in self.machine.call_results if unit in self._mentioned)

    @cached_property
    def lost_in_calls(self) -> Units:
        machine = self.machine
        kept = machine.state | (machine.saved if self._callees.are_usual else set())
        return tuple(sorted(self._mentioned - kept - set(machine.call_results)))

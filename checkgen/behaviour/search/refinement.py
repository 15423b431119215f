"""Whether one outcome of the target is among those that one outcome of the source allows."""

from collections.abc import Mapping
from typing import NamedTuple

from checkgen.behaviour.ir.formats import format_of
from checkgen.behaviour.ir.types import I8, Type
from checkgen.behaviour.ir.values import (
    POISON,
    UNDEF,
    AnyNan,
    Byte,
    Pointer,
    Special,
    StackByte,
    Value,
)
from checkgen.behaviour.limits import Undecided
from checkgen.behaviour.search.spelling import spell, spell_bytes, spell_event, spell_pointer
from checkgen.behaviour.semantics.outcome import Event, Outcome
from checkgen.behaviour.semantics.world import SPACING, World
from checkgen.behaviour.verdict import Act

_BYTES_SHOWN = 16


class Difference(NamedTuple):
    source: Act
    target: Act


def binding_events(source: Outcome) -> int:
    """How many events the target must share with a source that goes on to be undefined.

    A callee may never return, and then the undefined behaviour is not reached.
    """
    return max((at for at, event in enumerate(source.events, 1) if event.may_exit), default=0)


class Refinement:
    def __init__(self, result: Type, world: World, *, source_chose: bool) -> None:
        self._result = result
        self._world = world
        self._source_chose = source_chose

    def difference(self, source: Outcome, target: Outcome) -> Difference | None:
        is_cut_short = source.ending in ("undefined", "loops")
        expected = source.events[: binding_events(source)] if is_cut_short else source.events
        for old, new in zip(expected, target.events, strict=False):
            if found := self._event_difference(old, new):
                return found
        if len(target.events) < len(expected):
            instead = Act("makes no call") if target.ending == "returns" else self._ending(target)
            return Difference(Act("calls", spell_event(expected[len(target.events)])), instead)
        if is_cut_short:
            return None
        if len(target.events) > len(expected):
            extra = target.events[len(expected)]
            return Difference(self._ending(source), Act("calls", spell_event(extra)))
        if source.ending != target.ending:
            return Difference(self._ending(source), self._ending(target))
        if source.ending == "exits":
            return None
        if not self._allows(self._result, source.result, target.result):
            return Difference(self._ending(source), self._ending(target))
        return self._memory_difference(source.memory, target.memory, at_call=False)

    def _ending(self, outcome: Outcome) -> Act:
        return Act(outcome.ending, outcome.cause or spell(self._result, outcome.result))

    def _allows(self, type_: Type, old: Value, new: Value) -> bool:
        if type(old) is tuple:
            return all(map(self._allows, type_.parts, old, new))
        if type(old) is Special:
            return old is POISON or new is not POISON
        if new is UNDEF and self._source_chose:
            # The source's choices may cover every value, so ask for one of them.
            return type(old) is Pointer or old == type_.mask
        if type(new) is Special:
            return False
        if type(old) is Pointer:
            return bool(new.address if old.is_local else old.address == new.address)
        if type(old) is AnyNan:
            return format_of(type_).is_nan(new)
        return type(old) is StackByte or bool(old == new)

    def _event_difference(self, old: Event, new: Event) -> Difference | None:
        if (
            old.name != new.name
            or old.types != new.types
            or not all(map(self._allows, old.types, old.arguments, new.arguments))
        ):
            return Difference(Act("calls", spell_event(old)), Act("calls", spell_event(new)))
        if list(map(len, old.stack)) != list(map(len, new.stack)):
            raise Undecided("a callee that is given other memory")
        for before, after in zip(old.stack, new.stack, strict=True):
            if not all(map(self._allows, [I8] * len(before), before, after)):
                place = f"the `alloca` that {old.name} is given"
                return Difference(
                    Act("stores", spell_bytes(before[:_BYTES_SHOWN]), place),
                    Act("stores", spell_bytes(after[:_BYTES_SHOWN]), place),
                )
        if old.memory is None or new.memory is None:
            return None
        return self._memory_difference(old.memory, new.memory, at_call=True)

    def _memory_difference(
        self, old: Mapping[int, Byte], new: Mapping[int, Byte], *, at_call: bool
    ) -> Difference | None:
        if old == new:
            return None
        world = self._world

        def byte(written: Mapping[int, Byte], address: int) -> Byte:
            return written[address] if address in written else world.initial_byte(address)

        touched = old.keys() | new.keys()
        for address in sorted(touched):
            allocation = world.allocations.get(address // SPACING)
            if allocation and (allocation.kind == "copy" or (at_call and allocation.hidden)):
                continue
            if not self._allows(I8, byte(old, address), byte(new, address)):
                shown = [address]
                while shown[-1] + 1 in touched and len(shown) < _BYTES_SHOWN:
                    shown.append(shown[-1] + 1)
                before, after = (
                    Act(
                        "stores before call" if at_call else "stores",
                        spell_bytes(byte(side, at) for at in shown),
                        spell_pointer(Pointer(address, allocation)),
                    )
                    for side in (old, new)
                )
                return Difference(before, after)
        return None

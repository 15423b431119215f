"""Settles what the language leaves open, for one run.

A target is wrong if any of its choices is bad, so it samples them. A source allows what any of
its choices gives, so its runs go through them all. Where they are too many, a *vague* run puts
`SOME` in their place, and so covers them all at once.
"""

from collections.abc import Sequence

from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import SOME, AnyNan, Pointer, Value

_BITS_TO_ENUMERATE = 8


class Choices:
    def __init__(
        self, script: Sequence[int] = (), *, sample: int | None = None, vague: bool = False
    ) -> None:
        """A source follows `script`, then takes each first option. A target has a `sample`."""
        self.is_source = sample is None
        self.vague = vague
        self.left_open = False
        """It met a choice whose options were not counted."""
        self._script = script
        self._sample = sample or 0
        self._filler: int | None = None
        self._made: list[tuple[int, int]] = []

    @property
    def count(self) -> int:
        return len(self._made)

    @property
    def any_made(self) -> bool:
        return self.left_open or bool(self._made)

    def pick(self, options: int) -> int:
        position = len(self._made)
        if self.is_source:
            option = self._script[position] if position < len(self._script) else 0
        else:
            option = (self._sample >> position % 16) % options
        self._made.append((option, options))
        return option

    def one_of(self, *values: Value) -> Value:
        return values[self.pick(len(values))]

    def such_as(self, value: Value) -> Value:
        """One of uncounted options, of which `value` is one."""
        self.left_open = True
        return SOME if self.vague else value

    def bits_of(self, value: Value) -> Value:
        """For an operation that shows a NaN's sign or payload."""
        return self.such_as(int(value)) if type(value) is AnyNan else value

    def arbitrary(self, type_: Type, *, countable: bool) -> Value:
        """Any scalar. It is not `countable` if each later use could see another."""
        if type_.kind == "ptr":
            return self.such_as(Pointer(0))
        if not self.is_source:
            return self.one_of(0, type_.mask, 1, (type_.mask + 1) >> 1, type_.mask // 3)
        if countable and type_.bits <= _BITS_TO_ENUMERATE:
            return self.pick(1 << type_.bits)
        if self._filler is None:
            # Folds take `undef` for one of a few values, so those are worth a run each.
            self._filler = 0 if self.vague else self.one_of(0, -1, 1)
        return self.such_as(self._filler & type_.mask)

    def next_script(self) -> list[int] | None:
        """The script of the source's next run, unless this was the last."""
        for position in reversed(range(len(self._made))):
            option, options = self._made[position]
            if option + 1 < options:
                return [taken for taken, _ in self._made[:position]] + [option + 1]
        return None

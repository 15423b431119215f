"""Chooses the inputs of a function."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from random import Random

from checkgen.behaviour import limits
from checkgen.behaviour.ir.formats import FORMATS
from checkgen.behaviour.ir.syntax import Operand
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import (
    NULL,
    POISON,
    Allocation,
    Pointer,
    Value,
    scalars,
    signed,
)
from checkgen.behaviour.limits import Unsupported
from checkgen.behaviour.search.numbers import Numbers
from checkgen.behaviour.semantics.world import SPACING, Addresses, World

_BY_VALUE = frozenset({"byval", "dead_on_return", "inalloca", "preallocated"})
_UNALIASED = _BY_VALUE | {"noalias", "sret"}
_OBJECT_SIZE = 1 << 16
_OBJECT_MIDDLE = 1 << 12


@dataclass(frozen=True)
class Input:
    arguments: tuple[Value, ...]
    seed: int
    """Decides the rest: memory, the results of callees, and the target's choices."""


@dataclass(frozen=True)
class Domain:
    """What the inputs of a function may be."""

    parameters: Sequence[Operand]
    literals: Sequence[tuple[Type, int]] = ()
    aliasing: bool = True
    """Pointers may overlap."""
    poison: bool = True
    atomics: bool = False
    contention: bool = False
    samples: int = limits.SAMPLED_INPUTS
    is_emitted: bool = False
    """Back ends take a signalling NaN for a quiet one, so the inputs have none."""
    symbols: Sequence[str] = ()


class Inputs:
    def __init__(self, domain: Domain) -> None:
        if sum(parameter.type.lanes for parameter in domain.parameters) > limits.LANES:
            raise Unsupported("arguments this large")
        self.domain = domain
        self.numbers = Numbers(domain.literals)
        self.addresses = Addresses(domain.symbols)
        self._random = Random(0)

    def every(self) -> Iterator[Input] | None:
        """All arguments, if they are few."""
        types = [parameter.type for parameter in self.domain.parameters]
        if math.prod(map(_count, types)) > limits.EXHAUSTIVE_INPUTS:
            return None
        combinations = product(*map(self._values, types))
        return (Input(arguments, seed) for seed, arguments in enumerate(combinations))

    def _values(self, type_: Type) -> list[Value]:
        if type_.is_compound:
            return list(product(*map(self._values, type_.parts)))
        return (
            [*range(1 << type_.bits), POISON] if self.domain.poison else [*range(1 << type_.bits)]
        )

    def sample(self, like: Input | None = None, *, tame: bool = False) -> Input:
        """A new input. It differs from `like` in one argument, or only in its seed."""
        random, parameters = self._random, self.domain.parameters
        seed = random.getrandbits(30)
        while tame and not _is_tame(seed):
            seed = random.getrandbits(30)
        if like is None:
            maker = _Maker(self, seed, (), random)
            return Input(tuple(map(maker.argument, parameters)), seed)
        position = random.randrange(len(parameters) + 1)
        if position == len(parameters) or parameters[position].type.scalar.kind == "ptr":
            return Input(like.arguments, seed)
        changed = _Maker(self, seed, like.arguments, random).argument(parameters[position])
        arguments = (*like.arguments[:position], changed, *like.arguments[position + 1 :])
        return Input(arguments, like.seed)

    def world(self, chosen: Input) -> World:
        maker = _Maker(self, chosen.seed, chosen.arguments)
        world = World(chosen.arguments, chosen.seed, self.addresses, maker.value, maker.allocations)
        world.is_emitted = self.domain.is_emitted
        world.contended = (
            self.domain.contention and chosen.seed % 3 > 0 and world.flat_address_space != "private"
        )
        return world


def _is_tame(seed: int) -> bool:
    """Such an input has only small numbers, which get through loops and index arrays."""
    return seed % 11 < 2


def _count(type_: Type) -> int:
    too_many = limits.EXHAUSTIVE_INPUTS + 1
    if type_.is_compound:
        return min(math.prod(map(_count, type_.parts)), too_many)
    return min((1 << type_.bits) + 1, too_many) if type_.kind == "int" else too_many


class _Maker:
    """Makes the values of one input, each with an eye on those before it."""

    def __init__(
        self, inputs: Inputs, seed: int, arguments: tuple[Value, ...], random: Random | None = None
    ) -> None:
        self._inputs = inputs
        self._domain = inputs.domain
        self._seed = seed
        self._earlier: list[int] = []
        self._pointers: list[Pointer] = []
        self.allocations: dict[int, Allocation] = {}
        # Most inputs have no poison, as it would hide all else in a function with many values.
        self._poison_rate = 0.3 if self._domain.poison and seed % 13 < 3 else 0
        self._is_tame = _is_tame(seed)
        self._aliasing_rate = 0.95 if seed % 7 < 2 else 0.15
        self._given_random = random
        for scalar in scalars(arguments):
            if type(scalar) is int:
                self._earlier.append(scalar)
            elif type(scalar) is Pointer and (allocation := scalar.allocation):
                self.allocations[allocation.address // SPACING] = allocation
                if not allocation.hidden:
                    self._pointers.append(scalar)

    @cached_property
    def _random(self) -> Random:
        return self._given_random or Random(self._seed)

    def argument(self, parameter: Operand) -> Value:
        attributes = parameter.attributes
        if parameter.type.kind == "ptr" and attributes.keys() & _UNALIASED:
            return self._object(parameter.type, parameter)
        if parameter.type.kind == "ptr" and self._random.random() >= self._poison_rate / 2:
            return self._pointer(parameter.type, parameter)
        return self.value(parameter.type, may_be_poison="noundef" not in attributes)

    def value(self, type_: Type, may_be_poison: bool = True) -> Value:
        random = self._random
        if type_.is_compound:
            if type_.kind == "vector" and random.random() < 0.15:
                return (self.value(type_.scalar, may_be_poison),) * type_.count
            return tuple(self.value(part, may_be_poison) for part in type_.parts)
        if self._poison_rate and may_be_poison and random.random() < self._poison_rate:
            return POISON
        if type_.kind == "ptr":
            return self._pointer(type_, Operand(type_, ""))
        if type_.name in FORMATS:
            form = FORMATS[type_.name]
            value = int(self._inputs.numbers.floating(random, form, self._earlier))
            value |= form.quiet if self._domain.is_emitted and form.is_nan(value) else 0
        elif not type_.bits:
            value = 0
        elif self._is_tame:
            value = int(random.random() * random.choice((3, 9, 20))) & type_.mask
        elif self._domain.atomics and self._earlier and random.random() < 0.3:
            value = self._earlier[0] & type_.mask
        else:
            value = self._inputs.numbers.integer(random, type_.bits, self._earlier)
        self._earlier.append(value)
        return value

    def _pointer(self, type_: Type, holder: Operand) -> Pointer:
        random, kind = self._random, self._random.random()
        if kind < 0.06 and not type_.address_space:
            return NULL
        if kind < self._aliasing_rate and self._pointers and self._domain.aliasing:
            other = random.choice(self._pointers)
            if other.allocation and other.allocation.size == _OBJECT_SIZE:
                offset = random.choice((0, 0, 0, 0, 1, 4, -4, 8, -8, 16, 32))
                if random.random() < 0.4:
                    offset = signed(self._inputs.numbers.integer(random, 5, self._earlier), 5)
                return Pointer(other.address + offset, other.allocation)
        pointer = self._object(type_, holder)
        self._pointers.append(pointer)
        return pointer

    def _object(self, type_: Type, holder: Operand) -> Pointer:
        """A pointer into new memory."""
        if type_.bits < 32:
            raise Unsupported(f"a pointer of {type_.bits} bits")
        random, attributes = self._random, holder.attributes.keys()
        name = holder.name or f"object{len(self.allocations) + 1}"
        start, size, offset = self._inputs.addresses.of(name), _OBJECT_SIZE, _OBJECT_MIDDLE
        kind = random.random()
        if "byval" in attributes:
            size, offset = min(int(holder.attributes["byval"][0]), size), 0
        elif attributes & _BY_VALUE or "sret" in attributes:
            offset = 0
        elif kind < 0.15 and not self._domain.atomics:
            size, offset = random.choice((1, 2, 4, 8, 16, 32, 64)), 0
        elif kind < (0.6 if self._domain.atomics else 0.35):
            offset += random.choice((1, 2, 2, 3, 4, 4, 6, 8, 16, 32))
        elif kind < 0.6:
            offset = 0
        allocation = Allocation(
            f"&{name.removeprefix('%')}",
            start,
            size,
            "copy" if attributes & _BY_VALUE else "heap",
            hidden=bool(attributes & _UNALIASED) or not holder.name,
        )
        self.allocations[start // SPACING] = allocation
        return Pointer(start + offset, allocation)

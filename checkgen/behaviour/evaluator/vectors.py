"""Operations that move the parts of vectors and aggregates."""

from collections.abc import Sequence
from itertools import chain
from math import gcd

from checkgen.behaviour.evaluator.state import State, Step
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import POISON, Special, Value, signed


def extract_element(state: State, vector: Value, index: Value) -> Value:
    return POISON if type(index) is Special or index >= len(vector) else vector[index]


def insert_element(state: State, vector: Value, element: Value, index: Value) -> Value:
    if type(index) is Special or index >= len(vector):
        return (POISON,) * len(vector)
    return (*vector[:index], element, *vector[index + 1 :])


def shuffle(state: State, first: Value, second: Value, mask: Value) -> Value:
    both = first + second
    return tuple(POISON if type(index) is Special else both[index] for index in mask)


def bitcast(old: Type, new: Type) -> Step:
    pieces = old.lanes * old.scalar.bits // gcd(old.scalar.bits, new.scalar.bits)

    def compute(state: State, value: Value) -> Value:
        if type(value) is int and not new.is_compound:
            return value
        state.spend(pieces)
        return state.memory.encoding.bitcast(value, old, new)

    return compute


def extract_value(aggregate: Value, indices: Sequence[int]) -> Value:
    for index in indices:
        aggregate = aggregate[index]
    return aggregate


def insert_value(aggregate: Value, value: Value, indices: Sequence[int]) -> Value:
    if not indices:
        return value
    index = indices[0]
    inner = insert_value(aggregate[index], value, indices[1:])
    return (*aggregate[:index], inner, *aggregate[index + 1 :])


def intrinsic(name: str, result: Type, types: Sequence[Type], vscale: int) -> Step | None:
    match name.removeprefix("experimental."):
        case "vector.reverse":
            return lambda state, vector: vector[::-1]
        case "stepvector":
            return lambda state: tuple(lane & result.scalar.mask for lane in range(result.count))
        case "vector.interleave2":
            return lambda state, a, b: tuple(chain.from_iterable(zip(a, b, strict=True)))
        case "vector.deinterleave2":
            return lambda state, vector: (vector[::2], vector[1::2])
        case "vector.splice":
            return lambda state, a, b, at: (a + b)[signed(at, 32) % len(a) :][: len(a)]
        case "vector.extract" | "vector.insert" as which:
            part = result if which == "vector.extract" else types[1]
            return _subvector(result, part.count, vscale if "vscale" in part.name else 1)
    return None


def _subvector(result: Type, count: int, scale: int) -> Step:
    def compute(state: State, whole: Value, *rest: Value) -> Value:
        *part, index = rest
        start, end = index * scale, index * scale + count
        if end > len(whole):
            return (POISON,) * result.count
        return whole[:start] + part[0] + whole[end:] if part else whole[start:end]

    return compute

"""Attributes and metadata that promise something about a value."""

from checkgen.behaviour.evaluator.lanes import each_lane
from checkgen.behaviour.evaluator.state import State, Step
from checkgen.behaviour.ir.formats import format_of
from checkgen.behaviour.ir.syntax import Attributes
from checkgen.behaviour.ir.types import Type
from checkgen.behaviour.ir.values import NULL, POISON, SOME, UNDEF, Special, Value, scalars
from checkgen.behaviour.limits import Undecided, UndefinedBehaviour

_CLASSES = {
    "snan": 1, "qnan": 2, "ninf": 4, "nnorm": 8, "nsub": 16, "nzero": 32, "pzero": 64,
    "psub": 128, "pnorm": 256, "pinf": 512,
    "nan": 3, "inf": 516, "norm": 264, "sub": 144, "zero": 96, "all": 1023,
}  # fmt: skip


def enforcer(promises: Attributes, type_: Type) -> Step | None:
    """A step from a value to itself, to poison, or to undefined behaviour. None if all hold."""
    steps = []
    if holds := _condition(promises, type_.scalar):
        steps.append(each_lane(_poison_unless(holds, type_.scalar), [type_]))
    if promises.keys() & {"noundef", "dereferenceable", "dereferenceable_or_null"}:
        steps.append(_defined)
    for name in ("dereferenceable", "dereferenceable_or_null"):
        if name in promises:
            steps.append(_dereferenceable(int(promises[name][-1]), name.endswith("null")))

    def compute(state: State, value: Value) -> Value:
        for step in steps:
            value = step(state, value)
        return value

    return compute if steps else None


def _condition(promises: Attributes, type_: Type) -> Step | None:
    if type_.kind == "int" and "range" in promises:
        words = [{"true": "1", "false": "0"}.get(word, word) for word in promises["range"]]
        bounds = [int(word) for word in words if not word.startswith("i")]
        ranges = list(zip(bounds[::2], bounds[1::2], strict=True))
        return lambda value: any(
            (value - low) & type_.mask < (high - low) & type_.mask for low, high in ranges
        )
    if type_.kind == "float" and "nofpclass" in promises:
        form, banned = format_of(type_), 0
        for word in promises["nofpclass"]:
            banned |= int(word) if word.isdecimal() else _CLASSES.get(word, 0)
        return lambda value: not form.class_bit(value) & banned
    if type_.kind == "ptr" and promises.keys() & {"nonnull", "align"}:
        alignment, nonnull = int(promises.get("align", "1")[-1]), "nonnull" in promises
        return lambda value: not value.address % alignment and (value.address or not nonnull)
    return None


def _poison_unless(holds: Step, type_: Type) -> Step:
    def compute(state: State, value: Value) -> Value:
        if value is UNDEF and not state.choices.is_source:
            value = state.choices.arbitrary(type_, countable=False)
        if type(value) is Special:
            return POISON
        if (
            type(value) is not int
            and type_.kind == "float"
            and state.choices.bits_of(value) is SOME
        ):
            return POISON
        return value if holds(value) else POISON

    return compute


def _defined(state: State, value: Value) -> Value:
    for scalar in scalars(value):
        if scalar is SOME:
            raise Undecided("`noundef` on a value that depends on undef")
        if type(scalar) is Special:
            raise UndefinedBehaviour(f"has {scalar.value} where it promises `noundef`")
    return value


def _dereferenceable(size: int, or_null: bool) -> Step:
    def compute(state: State, pointer: Value) -> Value:
        if size and not (or_null and pointer == NULL):
            try:
                state.memory.check(pointer, size)
            except UndefinedBehaviour:
                raise UndefinedBehaviour(f"breaks `dereferenceable({size})`") from None
        return pointer

    return compute

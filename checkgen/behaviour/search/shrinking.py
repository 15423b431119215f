"""Makes a counterexample's arguments as small as they can be."""

from collections.abc import Callable, Iterator, Sequence

from checkgen.behaviour.ir.formats import FORMATS
from checkgen.behaviour.ir.types import Type, struct
from checkgen.behaviour.ir.values import POISON, Pointer, Value, signed, zero
from checkgen.behaviour.search.inputs import Input

_ATTEMPTS = 600


def shrink(failing: Input, types: Sequence[Type], fails: Callable[[Input], bool]) -> None:
    """Tries simpler inputs. The last one for which `fails` holds is the smallest."""
    whole, attempts = struct(tuple(types)), 0
    while True:
        for arguments in _simpler(whole, failing.arguments):
            attempts += 1
            if attempts > _ATTEMPTS:
                return
            if fails(candidate := Input(arguments, failing.seed)):
                failing = candidate
                break
        else:
            return


def _simpler(type_: Type, value: Value) -> Iterator[Value]:
    """Values that are simpler than this one, the simplest first."""
    if type_.is_compound:
        for index, part in enumerate(type_.parts):
            for simpler in _simpler(part, value[index]):
                yield (*value[:index], simpler, *value[index + 1 :])
    elif value is POISON:
        yield zero(type_)
    elif isinstance(value, Pointer):
        if value.allocation and value.address != value.allocation.address:
            yield Pointer(value.allocation.address, value.allocation)
    elif type_.name in FORMATS:
        plain = [FORMATS[type_.name].encode(number) for number in (0.0, 1.0, -1.0, 2.0, 0.5)]
        yield from plain[: plain.index(value)] if value in plain else plain
    elif value:
        number = signed(value, type_.bits)
        size, sign = abs(number), -1 if number < 0 else 1
        nearer = [sign * (size - (size >> shift)) for shift in range(1, min(size.bit_length(), 8))]
        for candidate in dict.fromkeys([0, 1, -1, 2, size, *nearer, number - sign]):
            if (abs(candidate), candidate < 0) < (
                size,
                number < 0,
            ) and candidate <= type_.mask >> 1:
                yield candidate & type_.mask

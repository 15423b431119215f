"""PTX's instructions on integers and bits."""

from collections.abc import Set

from checkgen.behaviour.ptx.types import Operation, PtxType
from checkgen.behaviour.semantics import integers

_UNSIGNED_ORDERS = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}
_BY_INTRINSIC = {"popc": "ctpop", "brev": "bitreverse"}


def operation(opcode: str, modifiers: Set[str], type_: PtxType) -> Operation | None:
    """`modifiers` leave out the type. None for what is not modelled."""
    bits, number, mask = type_.bits, type_.number, type_.mask
    match opcode, *sorted(modifiers):
        case ["add" | "sub" | "and" | "or" | "xor"]:
            return type_.each_lane(integers.binary(opcode, bits))
        case ["min" | "max", *relu] if relu in ([], ["relu"]):
            choose, least = min if opcode == "min" else max, 0 if relu else -mask
            return type_.each_lane(lambda a, b: max(choose(number(a), number(b)), least))
        case ["mul" | "mad", "lo"]:
            return lambda a, b, c=0: a * b + c
        case ["mul" | "mad", "hi"]:
            return lambda a, b, c=0: (number(a) * number(b) >> bits) + c
        case ["mul" | "mad", "wide"]:
            return lambda a, b, c=0: number(a) * number(b) + c
        case ["div" | "rem"]:
            return lambda a, b: _divided(opcode, number(a), number(b))
        case ["neg"]:
            return lambda a: -a
        case ["abs"]:
            return lambda a: abs(number(a))
        case ["not"]:
            return lambda a: ~a
        case ["shl"]:
            return lambda a, amount: a << min(amount & 0xFFFF_FFFF, bits)
        case ["shr"]:
            return lambda a, amount: number(a) >> min(amount & 0xFFFF_FFFF, bits)
        case ["shf", "clamp", "l" | "r"] | ["shf", "l" | "r", "wrap"]:
            return _funnel_shift("l" in modifiers, "wrap" in modifiers)
        case ["clz"]:
            return lambda a: bits - (a & mask).bit_length()
        case ["popc" | "brev"]:
            count = integers.intrinsic(_BY_INTRINSIC[opcode], bits, bits)
            return count and type_.each_lane(count)
        case ["bfe"]:
            return lambda a, start, length: _field(type_, a, start & 0xFF, length & 0xFF)
        case ["bfi"]:
            return _with_field
        case ["szext", "clamp"]:
            return lambda a, length: _field(type_, a, 0, min(length, bits))
        case ["prmt"]:
            return _permuted
    return None


def comparison(relation: str, type_: PtxType) -> Operation:
    relation = _UNSIGNED_ORDERS.get(relation, relation)
    sign = "" if relation in ("eq", "ne") else "s" if type_.kind == "s" else "u"
    return integers.comparison(sign + relation, type_.bits)


def atomic_update(name: str, type_: PtxType) -> Operation:
    """What `atom` and `red` store, from the old value and the operands."""
    if name == "cas":
        return lambda old, expected, new: new if old == expected & type_.mask else old
    if name == "exch":
        return lambda old, new: new
    if name in ("min", "max") and type_.kind != "s":
        name = f"u{name}"
    name = {"inc": "uinc_wrap", "dec": "udec_wrap"}.get(name, name)
    return type_.each_lane(integers.update(name, type_.bits))


def _divided(opcode: str, a: int, b: int) -> int:
    """By zero it gives some value, and does not trap."""
    quotient = abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1) if b else -1
    return quotient if opcode == "div" else a - quotient * b


def _funnel_shift(is_left: bool, wraps: bool) -> Operation:
    def compute(low: int, high: int, amount: int) -> int:
        amount = amount % 32 if wraps else min(amount & 0xFFFF_FFFF, 32)
        return (high << 32 | low & 0xFFFF_FFFF) >> (32 - amount if is_left else amount)

    return compute


def _field(type_: PtxType, a: int, start: int, length: int) -> int:
    return PtxType(type_.kind, length).number(type_.number(a) >> start) if length else 0


def _with_field(field: int, whole: int, start: int, length: int) -> int:
    mask = ((1 << (length & 0xFF)) - 1) << (start & 0xFF)
    return whole & ~mask | field << (start & 0xFF) & mask


def _permuted(a: int, b: int, selectors: int) -> int:
    both, result = b << 32 | a & 0xFFFF_FFFF, 0
    for place in range(4):
        selector = selectors >> 4 * place
        byte = both >> 8 * (selector & 7) & 0xFF
        result |= ((0xFF if byte >> 7 else 0) if selector & 8 else byte) << 8 * place
    return result

"""Integer operations, on operands that are neither poison nor undef."""

import operator
from collections.abc import Callable, Set

from checkgen.behaviour.ir.values import POISON, Value, signed
from checkgen.behaviour.limits import UndefinedBehaviour, Unsupported

Operation = Callable[..., Value]
DIVISIONS = frozenset({"udiv", "sdiv", "urem", "srem"})
SHIFTS = frozenset({"shl", "lshr", "ashr"})
_WRAPPING = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_ORDERS = {"gt": operator.gt, "ge": operator.ge, "lt": operator.lt, "le": operator.le}


def fits_signed(number: int, bits: int) -> bool:
    return -1 <= number >> (bits - 1) <= 0


def clamp(number: int, bits: int, is_signed: bool) -> int:
    lowest = -(1 << (bits - 1)) if is_signed else 0
    return min(max(number, lowest), lowest + (1 << bits) - 1) % (1 << bits)


def binary(opcode: str, bits: int, flags: Set[str] = frozenset()) -> Operation:
    match opcode:
        case "add" | "sub" | "mul":
            return _wrapping(_WRAPPING[opcode], bits, flags)
        case "shl" | "lshr" | "ashr":
            return _shift(opcode, bits, flags)
        case "udiv" | "sdiv" | "urem" | "srem":
            return _division(opcode, bits, flags)
        case "or" if "disjoint" in flags:
            return lambda a, b: POISON if a & b else a | b
        case "or":
            return operator.or_
        case "and":
            return operator.and_
        case "xor":
            return operator.xor
    raise Unsupported(opcode)


def _wrapping(exact: Operation, bits: int, flags: Set[str]) -> Operation:
    mask, nuw, nsw = (1 << bits) - 1, "nuw" in flags, "nsw" in flags

    def compute(a: int, b: int) -> Value:
        result = exact(a, b)
        if nuw and result >> bits:
            return POISON
        if nsw and not fits_signed(exact(signed(a, bits), signed(b, bits)), bits):
            return POISON
        return result & mask

    return compute


def _shift(opcode: str, bits: int, flags: Set[str]) -> Operation:
    def compute(a: int, amount: int) -> Value:
        if amount >= bits or ("exact" in flags and a % (1 << amount)):
            return POISON
        if opcode == "lshr":
            return a >> amount
        if opcode == "ashr":
            return (signed(a, bits) >> amount) % (1 << bits)
        if "nuw" in flags and a << amount >> bits:
            return POISON
        if "nsw" in flags and not fits_signed(signed(a, bits) << amount, bits):
            return POISON
        return (a << amount) % (1 << bits)

    return compute


def _division(opcode: str, bits: int, flags: Set[str]) -> Operation:
    def compute(a: int, b: int) -> Value:
        if b == 0:
            raise UndefinedBehaviour("divides by zero")
        if opcode[0] == "s":
            a, b = signed(a, bits), signed(b, bits)
        quotient = abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)
        if opcode[0] == "s" and not fits_signed(quotient, bits):
            raise UndefinedBehaviour("overflows a signed division")
        remainder = a - quotient * b
        if remainder and "exact" in flags:
            return POISON
        return (quotient if opcode.endswith("div") else remainder) % (1 << bits)

    return compute


def comparison(predicate: str, bits: int, flags: Set[str] = frozenset()) -> Operation:
    holds = {"eq": operator.eq, "ne": operator.ne}.get(predicate) or _ORDERS[predicate[1:]]
    sign = 1 << (bits - 1)
    bias = sign if predicate[0] == "s" else 0
    if "samesign" in flags:
        return lambda a, b: POISON if (a ^ b) & sign else int(holds(a, b))
    return lambda a, b: int(holds(a ^ bias, b ^ bias))


def resize(opcode: str, old: int, new: int, flags: Set[str] = frozenset()) -> Operation:
    def compute(a: int) -> Value:
        if ("nneg" in flags and a >> (old - 1)) or ("nuw" in flags and a >> new):
            return POISON
        if "nsw" in flags and not fits_signed(signed(a, old), new):
            return POISON
        return (signed(a, old) if opcode == "sext" else a) % (1 << new)

    return compute


def intrinsic(name: str, bits: int, result_bits: int) -> Operation | None:
    """The operation of `llvm.NAME`, if it works on each lane of integers."""
    mask, sign = (1 << bits) - 1, 1 << (bits - 1)
    is_signed = name[0] == "s"

    def number(a: int) -> int:
        return signed(a, bits) if is_signed else a

    def with_overflow(a: int, b: int) -> Value:
        exact = _WRAPPING[name[1:4]](number(a), number(b))
        return exact & mask, int(number(exact & mask) != exact)

    match name:
        case "smax" | "umax":
            return lambda a, b: max(a, b, key=number)
        case "smin" | "umin":
            return lambda a, b: min(a, b, key=number)
        case "scmp" | "ucmp":
            return lambda a, b: (
                (int(number(a) > number(b)) - (number(a) < number(b))) % (1 << result_bits)
            )
        case "abs":
            return lambda a, strict: POISON if strict and a == sign else abs(signed(a, bits))
        case "ctpop":
            return int.bit_count
        case "ctlz":
            return lambda a, strict: POISON if strict and not a else bits - a.bit_length()
        case "cttz":
            return lambda a, strict: POISON if strict and not a else (~a & a - 1 & mask).bit_count()
        case "bswap":
            return lambda a: int.from_bytes(a.to_bytes(bits // 8, "big"), "little")
        case "bitreverse":
            return lambda a: int(f"{a:0{bits}b}"[::-1], 2)
        case "fshl":
            return lambda a, b, amount: (a << bits | b) << amount % bits >> bits & mask
        case "fshr":
            return lambda a, b, amount: (a << bits | b) >> amount % bits & mask
        case "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat":
            return lambda a, b: clamp(_WRAPPING[name[1:4]](number(a), number(b)), bits, is_signed)
        case "sshl.sat" | "ushl.sat":
            return lambda a, b: POISON if b >= bits else clamp(number(a) << b, bits, is_signed)
        case _ if name.endswith(".with.overflow") and name[1:4] in _WRAPPING:
            return with_overflow
    return None


def update(operation: str, bits: int) -> Operation:
    """What an `atomicrmw` stores, from the old value and its operand."""
    mask = (1 << bits) - 1
    match operation:
        case "nand":
            return lambda old, b: ~(old & b) & mask
        case "uinc_wrap":
            return lambda old, b: 0 if old >= b else old + 1
        case "udec_wrap":
            return lambda old, b: b if old == 0 or old > b else old - 1
        case "usub_cond":
            return lambda old, b: old - b if old >= b else old
    name = {"max": "smax", "min": "smin", "usub_sat": "usub.sat"}.get(operation, operation)
    return intrinsic(name, bits, bits) or binary(operation, bits)

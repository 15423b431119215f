"""Gives each statement of PTX its step."""

import re
from collections.abc import Callable, Sequence

from checkgen.behaviour.limits import Exits, Unsupported
from checkgen.behaviour.ptx import floats, integers
from checkgen.behaviour.ptx.syntax import Routine, Statement
from checkgen.behaviour.ptx.thread import Thread
from checkgen.behaviour.ptx.types import Operation, PtxType, types_in
from checkgen.behaviour.semantics.world import STACK_ADDRESS

Step = Callable[[Thread], object]
Read = Callable[[Thread], int]
Write = Callable[[Thread, int], None]

_SPACES = ("global", "shared", "local", "const", "param")
_ORDERED = {"volatile", "relaxed", "acquire"}
_ATOMIC_OPERATIONS = ("add", "and", "or", "xor", "min", "max", "inc", "dec", "cas", "exch")
_ADDRESS = re.compile(r"\[\s*([^+\s]+)\s*(?:\+\s*(-?\d+))?\s*\]")
_NUMBER = re.compile(r"-?\d+U?|0[xX][\da-fA-F]+U?|0[fFdD][\da-fA-F]+")
_CARRY = "carry"


class Steps:
    def __init__(self, routine: Routine) -> None:
        self._routine = routine

    def of(self, statement: Statement) -> Step:
        """For one that neither branches nor calls."""
        types, operands = types_in(statement.modifiers), statement.operands
        modifiers = {word for word in statement.modifiers if not types_in([word])}
        step: Step | None = None
        match statement.opcode:
            case "fence" | "membar":
                return lambda thread: None
            case "trap" | "exit":
                return _exit
            case _ if not types:
                pass
            case "ld" | "ldu" | "st" | "atom" | "red":
                step = self._access(statement, modifiers, types[0])
            case "mov":
                step = self._assign(operands, lambda a: a, types[0], packs=True)
            case "cvta":
                step = _then(self._assign(operands, lambda a: a, types[0]), _forget_spaces)
            case "selp":
                step = self._assign(operands, lambda a, b, chosen: a if chosen else b, types[0])
            case "setp":
                step = self._comparison(statement, modifiers, types[0])
            case "add" | "sub" | "addc" | "subc" if statement.opcode[3:] or "cc" in modifiers:
                step = self._with_carry(statement, types[0])
            case opcode if operation := _operation(opcode, modifiers, types):
                step = self._assign(operands, operation, types[-1])
        if step is None:
            raise Unsupported(statement.mnemonic)
        if modifiers & floats.INEXACT:
            return _then(step, lambda thread: setattr(thread.state, "opaque", statement.mnemonic))
        return step

    def reader(self, operand: str) -> Read:
        if operand[0] == "!":
            read = self.reader(operand[1:])
            return lambda thread: 1 - read(thread)
        if _NUMBER.fullmatch(operand):
            digits = operand.rstrip("U")
            number = int(digits[2:], 16) if digits[1:2].isalpha() else int(digits)
            return lambda thread: number
        if self._bits(operand):
            return lambda thread: thread.registers.get(operand, 0)
        if operand[0] == "%":
            raise Unsupported(operand)
        return lambda thread: thread.address_of(operand)

    def _bits(self, register: str) -> int:
        known = self._routine.register_bits
        return known.get(register) or known.get(register.rstrip("0123456789"), 0)

    def _writer(self, register: str) -> Write:
        if not (bits := self._bits(register)) and register != "_":
            raise Unsupported(f"the register {register}")
        mask = (1 << bits) - 1
        return lambda thread, value: thread.registers.__setitem__(register, value & mask)

    def _lanes_reader(self, operand: str, bits: int) -> Read:
        """`{a, b}` is read as one number, with `bits` for each lane."""
        reads, mask = list(map(self.reader, _lanes(operand))), (1 << bits) - 1
        return lambda thread: sum(
            (read(thread) & mask) << at * bits for at, read in enumerate(reads)
        )

    def _lanes_writer(self, operand: str, lane: PtxType) -> Write:
        writes = list(map(self._writer, _lanes(operand)))

        def write_all(thread: Thread, value: int) -> None:
            for at, write in enumerate(writes):
                write(thread, lane.number(value >> at * lane.bits))

        return write_all

    def _assign(
        self, operands: Sequence[str], operation: Operation, type_: PtxType, packs: bool = False
    ) -> Step:
        result, *rest = operands
        if packs:
            bits = type_.bits * type_.lanes
            write = self._lanes_writer(result, PtxType("b", bits // len(_lanes(result))))
            reads = [self._lanes_reader(rest[0], bits // len(_lanes(rest[0])))]
        else:
            write, reads = self._writer(result), list(map(self.reader, rest))
        return lambda thread: write(thread, operation(*[read(thread) for read in reads]))

    def _comparison(self, statement: Statement, modifiers: set[str], type_: PtxType) -> Step | None:
        relation, (results, a, b, *third) = statement.modifiers[0], statement.operands
        if third or (type_.lanes > 1) != ("|" in results):
            return None
        if type_.is_float:
            holds = type_.each_lane(floats.comparison(relation, modifiers, type_))
        else:
            holds = type_.each_lane(integers.comparison(relation, type_))
        write = self._lanes_writer(results.replace("|", ","), PtxType("b", type_.bits))
        left, right = self.reader(a), self.reader(b)
        return lambda thread: write(thread, holds(left(thread), right(thread)))

    def _with_carry(self, statement: Statement, type_: PtxType) -> Step:
        write, (left, right) = (
            self._writer(statement.operands[0]),
            map(self.reader, statement.operands[1:]),
        )
        sign = 1 if statement.opcode.startswith("add") else -1

        def step(thread: Thread) -> None:
            carry = thread.registers.get(_CARRY, 0) if statement.opcode.endswith("c") else 0
            exact = (left(thread) & type_.mask) + sign * ((right(thread) & type_.mask) + carry)
            write(thread, exact)
            if "cc" in statement.modifiers:
                thread.registers[_CARRY] = exact >> type_.bits & 1

        return step

    def _access(self, statement: Statement, modifiers: set[str], type_: PtxType) -> Step | None:
        opcode, operands = statement.opcode, statement.operands
        count = next((int(word[1:]) for word in modifiers if re.fullmatch(r"v\d", word)), 1)
        lane = PtxType(type_.kind, 8 * type_.size)
        size, at = count * type_.size, 0 if opcode in ("st", "red") else 1
        spaces = (word.partition("::")[0] for word in statement.modifiers)
        locate = self._locator(
            operands[at], size, next((s for s in spaces if s in _SPACES), "generic")
        )
        write = self._lanes_writer(operands[0], lane) if at else None
        reads = [self._lanes_reader(operand, lane.bits) for operand in operands[at + 1 :]]
        update: Operation | None = (lambda old, new: new) if opcode == "st" else None
        if opcode in ("atom", "red"):
            update = _atomic_update(modifiers, type_)
            if count > 1 or not update:
                return None
        is_a_step = bool(update or modifiers & _ORDERED)

        def step(thread: Thread) -> None:
            address = locate(thread)
            if is_a_step and address < STACK_ADDRESS:
                thread.state.other_thread.interleave()
            old = 0 if opcode == "st" else int.from_bytes(thread.read(address, size), "little")
            if update:
                new = update(old, *[read(thread) for read in reads]) & (1 << 8 * size) - 1
                thread.write(address, new.to_bytes(size, "little"))
            if write:
                write(thread, old)

        return step

    def _locator(self, operand: str, size: int, space: str) -> Read:
        if not (found := _ADDRESS.fullmatch(operand)):
            raise Unsupported(f"the address {operand}")
        base, offset = self.reader(found[1]), int(found[2] or 0)
        mask = (1 << (self._bits(found[1]) or 64)) - 1

        def locate(thread: Thread) -> int:
            address = base(thread) + offset & mask
            thread.state.spend(2 + size // 4)
            if space != "param":
                thread.check(address, size, space)
            return address

        return locate


def _lanes(operand: str) -> list[str]:
    return [lane.strip() for lane in operand.strip("{}").split(",")]


def _operation(opcode: str, modifiers: set[str], types: Sequence[PtxType]) -> Operation | None:
    if opcode == "cvt":
        return floats.conversion(modifiers, *types) if len(types) == 2 else None
    family = floats if types[0].is_float else integers
    found: Operation | None = family.operation(opcode, modifiers, types[0])
    return found


def _atomic_update(modifiers: set[str], type_: PtxType) -> Operation | None:
    name = next((word for word in _ATOMIC_OPERATIONS if word in modifiers), None)
    if name and type_.is_float:
        return floats.operation(name, frozenset(), type_)
    return integers.atomic_update(name, type_) if name else None


def _then(first: Step, second: Step) -> Step:
    return lambda thread: (first(thread), second(thread))


def _forget_spaces(thread: Thread) -> None:
    """An object has one address here, so a converted one cannot be told from the others."""
    for spaces in thread.spaces.values():
        spaces.add("generic")


def _exit(thread: Thread) -> None:
    raise Exits

"""x86 in AT&T syntax, where the destination comes last."""

import re
from collections.abc import Sequence

from checkgen.code.instruction import Instruction
from checkgen.code.ir_types import ValueType
from checkgen.code.machine import (
    CONSTANT_POOL,
    Effect,
    Machine,
    Order,
    Place,
    Units,
    is_spill,
    only_if,
    shared,
)
from checkgen.code.signature import Signature, registers_for
from checkgen.code.subtarget import Subtarget
from checkgen.code.targets.x86 import tables
from checkgen.code.targets.x86.tables import FLAGS, GENERAL, REGISTERS, general, vector

_HIDDEN = "?"
_PATTERNS = {
    "{{.*#+}}": f"{_HIDDEN} #",
    "{{[-0-9]+}}": _HIDDEN,
    "{{[0-9]+}}": _HIDDEN,
    "{{.*}}(%rip)": f"{_HIDDEN}(%rip)",
    "{{\\.?LCPI[0-9]+_[0-9]+}}": f"LCPI{_HIDDEN}",
    "{{\\.LCPI.*}}": f"LCPI{_HIDDEN}",
    "(%r{{[sb]}}p)": "(%rsp,%rbp)",
    "(%e{{[sb]}}p)": "(%esp,%ebp)",
    "ret{{[l|q]}}": "ret",
}
_ADDRESS = re.compile(r"(-?\d*)(\(.*\))")
_SHUFFLED = re.compile(r"\b([xyz]?mm\d+)")
_MEMORY_IN_COMMENT = re.compile(r"\bm(?:em|\d+bcst)\b")
_WINDOWS = re.compile(r"win32|windows|mingw|cygwin|uefi")
_STACK = general("sp")
_WIDEST_ACCESS = 64


class X86(Machine):
    register = re.compile(rf"%({'|'.join(sorted(REGISTERS, key=len, reverse=True))})\b")
    comment = re.compile(r"#+")
    state = frozenset((*_STACK, "x87"))
    call_results = general("ax dx") + vector(range(4))

    def __init__(self, is_wide: bool, is_windows: bool) -> None:
        super().__init__()
        self._width, self._is_windows = 64 if is_wide else 32, is_windows
        saved = general("bx bp 12 13 14 15") + only_if(is_windows or not is_wide, general("si di"))
        saved += only_if(is_windows and is_wide, vector(range(6, 16), 128))
        self.saved = frozenset(unit for unit in saved if is_wide or not unit.endswith(".3"))
        everything = {unit for _, units, _ in REGISTERS.values() for unit in units}
        self.scratch = frozenset(everything.union(FLAGS) - self.saved - self.state)

    def units(self, register: str) -> Units:
        return REGISTERS[register][1]

    def blank(self, register: str) -> str:
        return REGISTERS[register][0]

    def spelling(self, unit: str) -> str:
        name = super().spelling(unit)
        if name[0] == "v":
            return f"xmm{name[1:]}"
        return f"e{name[1:]}" if name[0] == "r" and self._width == 32 else name

    def destination(self, units: list[str], unit: str) -> int:
        return len(units) - 1 - units[::-1].index(unit)

    def without_patterns(self, line: str) -> str:
        for pattern, text in _PATTERNS.items() if "{{" in line else ():
            line = line.replace(pattern, text)
        return line

    def results(self, types: Sequence[ValueType] | None, own: Signature, used: set[str]) -> Units:
        anything = general("ax dx cx") + vector(range(4)) + ("mm0", "mm1")
        widest = max([128 << int(unit[-1]) for unit in used if unit[0] == "v"], default=0)
        if types is None or any(value.lanes and not value.is_regular for value in types):
            return anything
        # These may be returned in memory, with their address in `rax`.
        if any(
            (value.bits == 1 and value.lanes > 16)
            or (value.bits == 128 and self._width == 32 and value.kind == "float")
            for value in types
        ):
            return anything
        integers = [value for value in types if not value.lanes and value.kind != "float"]
        others = [value for value in types if value not in integers]
        if self._width == 32 and "x87" in used:
            others = [value for value in others if value.lanes or value.bits not in (32, 64)]
        count = sum(registers_for(value, self._width) for value in integers) + own.returns_in_memory
        vectors = sum(-(-value.size // (widest or 128)) for value in others)
        if count > 3 or (not widest and any(value.lanes > 3 for value in others)):
            return general("ax", self._width) + vector(range(4))  # The address of the result.
        if count > 2 or vectors > 4 or (others and not widest):
            return anything
        if self._is_windows and any(value.bits > 64 for value in types):
            return anything
        bits = max([value.size for value in integers] + [self._width * own.returns_in_memory])
        found = general(" ".join(["ax", "dx"][:count]), min(bits, self._width))
        return found + vector(range(vectors), max([128, *(value.size for value in others)]))

    def arguments(self, callee: Signature) -> Units:
        if self._width == 32:  # The address of the offset table travels in `ebx`.
            types = callee.arguments
            is_on_stack = types is not None and not any(value.lanes for value in types)
            in_registers = general("ax cx dx", 32) + vector(range(4))
            return general("bx", 32) + only_if(not is_on_stack, in_registers)
        names = ("cx dx 8 9" if self._is_windows else "di si dx cx 8 9").split()
        if callee.arguments is None or callee.results is None or callee.is_variadic:
            return general(" ".join([*names, "ax"])) + vector(range(8))
        returned = sum(registers_for(value, 64) for value in callee.results)
        count = sum(registers_for(value, 64) for value in callee.arguments) + (returned > 1)
        has_vectors = any(value.lanes or value.kind == "float" for value in callee.arguments)
        return general(" ".join(names[:count])) + only_if(has_vectors, vector(range(min(count, 8))))

    def decode(self, instruction: Instruction) -> tuple[Effect, ...] | None:
        code, comment = instruction.code, instruction.comment
        is_locked = code.startswith("lock ")
        name = instruction.opcode.removeprefix("lock ").removeprefix("rep ")
        operands = instruction.operands
        if ";" in code:
            return None
        if operands == [_HIDDEN]:
            return self._described(name, comment)
        if code.startswith("rep ") and not name.startswith("bsf"):
            return None
        if "%" in self.register.sub("", code).replace("%rip", "").replace("%st", ""):
            return None  # A segment, control or tile register.
        if name[0] == "j" or name.startswith(("call", "ret")):
            return self._transfer(code, name, operands)
        key, named = self.operand(code)
        if not named and operands and name[0] != "f" and not re.search(r"[bwlq]$", name):
            return None  # Intel syntax has neither `%` nor a suffix.
        roles = tables.roles_of(name, len(operands), "mm" in code or "%k" in code)
        if roles is None:
            return None
        effect = self._by_roles(key, name, operands, roles, comment)
        if is_locked or (roles.kind == "exchange" and effect.order != "free"):
            effect = effect._replace(order="barrier")
        elif effect.order != "fixed" and _STACK[0] in effect.writes:
            effect = effect._replace(order="barrier", kind="operation")
        return (effect,)

    def _transfer(self, code: str, name: str, operands: list[str]) -> tuple[Effect, ...] | None:
        key, named = self.operand(code)
        if name.startswith("ret"):
            return (Effect(key, order="fixed", flow="return"),)
        if operands[0][0] == "*":
            is_call = name.startswith("call")
            return (Effect(key, named, order="fixed", flow="call" if is_call else "indirect"),)
        if name.startswith(("call", "jmp")):
            return self.transfer(code, "call" if name[0] == "c" else "jump")
        return (
            self.transfer(code, "branch", FLAGS) if tables.CONDITION.fullmatch(name[1:]) else None
        )

    def _by_roles(
        self, key: str, name: str, operands: list[str], roles: tables.Roles, comment: str
    ) -> Effect:
        # A mask follows the destination, as in `%xmm0 {%k1} {z}`.
        last, _, mask = operands[-1].partition(" {%") if operands else ("", "", "")
        operands = [*operands[:-1], last] if operands else []
        memory = next((operand for operand in operands if operand[0] not in "%${"), "")
        memory = "" if name.startswith("lea") else memory
        units = [self.operand(operand)[1] for operand in operands]
        is_written = roles.kind != "read" and last != memory
        written, zeroes = REGISTERS[last[1:]][1:] if is_written else ((), ())
        zeroes = zeroes if name[0] == "v" or last[2:4] != "mm" else ()
        is_kept = roles.kind != "write" or (mask and "{z}" not in mask and last[1] != "k")
        sources = units if is_kept or not is_written else units[:-1]
        if name in tables.IGNORES_EQUAL_INPUTS and len(sources) == 2 and not memory:
            sources = [] if sources[0] == sources[1] else sources
            key += "" if sources else " of one register"
        reads = sum(sources, ()) + self.operand(f"%{mask}")[1] + roles.reads
        if roles.kind == "exchange" and operands[0] != memory:
            written += units[0]
            zeroes += REGISTERS[operands[0][1:]][2]
        if "gather" in name or "scatter" in name:  # They clear their mask.
            written += self.operand(f"%{mask}")[1] if mask else vector_of(operands[0])
        effect = Effect(key, reads, written + roles.writes, zeroes + roles.zeroes, roles.clobbers)
        is_narrowing = name == "movq" and "xmm" in last
        if name in tables.COPY and not (memory or mask or is_narrowing):
            if (
                len(reads) == len(written)
                and REGISTERS[last[1:]][0] == self.operand(operands[0])[0]
            ):
                return effect._replace(kind="copy")
            return effect._replace(kind="operation" if reads else "constant")
        if name in tables.COMMUTES and not (memory or mask) and len(sources) == 2:
            effect = effect._replace(
                commutes=len(sources[0]) if len(sources[0]) == len(sources[1]) else 0
            )
        order: Order = roles.order
        if memory and not CONSTANT_POOL.search(memory) and order in ("free", "load"):
            stores = roles.kind == "exchange" or (last == memory and roles.kind != "read")
            order = "store" if stores else "load"
            effect = effect._replace(place=self._place(name, memory, operands, comment))
        if "(%rsp,%rbp)" in memory or "(%esp,%ebp)" in memory:
            # A spill slot is addressed from `rbp` only if that holds the frame, and then it stays.
            effect = effect._replace(reads=sum([u for u in sources if _STACK[0] not in u], _STACK))
            effect = effect._replace(reads=effect.reads + self.operand(f"%{mask}")[1] + roles.reads)
        return effect._replace(order=order, is_hidden=_HIDDEN in key)

    def _place(self, name: str, memory: str, operands: list[str], comment: str) -> Place:
        form, base = self.operand(memory)
        address = _ADDRESS.fullmatch(form)
        if not address or "mm" in memory or "%rip" in memory or name.startswith("bt"):
            return Place(is_spill=is_spill(comment))
        size = tables.access_size(name, operands) or _WIDEST_ACCESS
        return Place(base, address[2], int(address[1] or 0), size, is_spill=is_spill(comment))

    def _described(self, name: str, comment: str) -> tuple[Effect, ...] | None:
        """A shuffle or a load whose checks give only its comment, as in `xmm0 = xmm1[1,0]`."""
        left, equals, right = _SHUFFLED.sub(r"%\1", comment).partition(" = ")
        register, _, mask = left.partition(" ")
        if not equals or register[1:] not in REGISTERS:
            return None
        _, written, zeroes = REGISTERS[register[1:]]
        reads = self.operand(right)[1] + self.operand(mask)[1]
        reads += written if mask and "{z}" not in mask else ()
        key = f"{name} {self.operand(left)[0]} = {self.operand(right)[0]}"
        effect = Effect(key, reads, written, zeroes if name[0] == "v" else ())
        if _MEMORY_IN_COMMENT.search(right):  # Any register may hold the address.
            return (effect._replace(reads=reads + GENERAL, order="load", is_hidden=True),)
        return (effect if reads else effect._replace(kind="constant"),)


def vector_of(operand: str) -> Units:
    return vector([int(operand[4:])])


def machine_for(subtarget: Subtarget) -> Machine:
    triple = subtarget.triple
    return shared(X86, "64" in triple.partition("-")[0], bool(_WINDOWS.search(triple)))

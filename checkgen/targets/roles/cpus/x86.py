"""x86 in AT&T syntax, where the destination comes last."""

import re
from collections.abc import Sequence

from checkgen.targets.roles.cpus import x86_tables as tables
from checkgen.targets.roles.cpus.x86_tables import FLAGS, GENERAL, REGISTERS, general, vector
from checkgen.targets.roles.model import Effect, Machine, Order, Place, Units, is_spill, operands_of
from checkgen.targets.roles.signature import Signature, ValueType, registers_for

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
        saved = general("bx bp 12 13 14 15" + " si di" * (is_windows or not is_wide))
        saved += vector(range(6, 16), 128) * (is_windows and is_wide)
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
        if types is None or any(each.lanes and not each.is_regular for each in types):
            return anything
        # These may be returned in memory, with their address in `rax`.
        if any(
            (e.bits == 1 and e.lanes > 16)
            or (e.bits == 128 and self._width == 32 and e.kind == "float")
            for e in types
        ):
            return anything
        integers = [each for each in types if not each.lanes and each.kind != "float"]
        others = [each for each in types if each not in integers]
        if self._width == 32 and "x87" in used:
            others = [each for each in others if each.lanes or each.bits not in (32, 64)]
        count = sum(registers_for(each, self._width) for each in integers) + own.returns_in_memory
        vectors = sum(-(-each.size // (widest or 128)) for each in others)
        if count > 3 or (not widest and any(each.lanes > 3 for each in others)):
            return general("ax", self._width) + vector(range(4))  # The address of the result.
        if count > 2 or vectors > 4 or (others and not widest):
            return anything
        if self._is_windows and any(each.bits > 64 for each in types):
            return anything
        bits = max([each.size for each in integers] + [self._width * own.returns_in_memory])
        found = general(" ".join(["ax", "dx"][:count]), min(bits, self._width))
        return found + vector(range(vectors), max([128, *(each.size for each in others)]))

    def arguments(self, callee: Signature) -> Units:
        if self._width == 32:  # The address of the offset table travels in `ebx`.
            types = callee.arguments
            is_on_stack = types is not None and not any(each.lanes for each in types)
            return general("bx", 32) + (general("ax cx dx", 32) + vector(range(4))) * (
                not is_on_stack
            )
        names = ("cx dx 8 9" if self._is_windows else "di si dx cx 8 9").split()
        if callee.arguments is None or callee.results is None or callee.is_variadic:
            return general(" ".join([*names, "ax"])) + vector(range(8))
        returned = sum(registers_for(each, 64) for each in callee.results)
        count = sum(registers_for(each, 64) for each in callee.arguments) + (returned > 1)
        return general(" ".join(names[:count])) + vector(range(min(count, 8))) * any(
            each.lanes or each.kind == "float" for each in callee.arguments
        )

    def decode(self, code: str, comment: str) -> tuple[Effect, ...] | None:
        is_locked = code.startswith("lock ")
        name, operands = operands_of(code.removeprefix("lock ").removeprefix("rep "))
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
        memory = next((each for each in operands if each[0] not in "%${"), "")
        memory = "" if name.startswith("lea") else memory
        units = [self.operand(each)[1] for each in operands]
        is_written = roles.kind != "read" and last != memory
        written, zeroes = REGISTERS[last[1:]][1:] if is_written else ((), ())
        zeroes = zeroes if name[0] == "v" or last[2:4] != "mm" else ()
        is_kept = roles.kind != "write" or (mask and "{z}" not in mask and last[1] != "k")
        sources = units if is_kept or not is_written else units[:-1]
        if name in tables.IGNORES_EQUAL_INPUTS and len(sources) == 2 and not memory:
            sources = [] if sources[0] == sources[1] else sources
            key += " of one register" * (not sources)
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
                commutes=len(sources[0]) * (len(sources[0]) == len(sources[1]))
            )
        order: Order = roles.order
        if memory and "CPI" not in memory and order in ("free", "load"):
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

"""AArch64 with Neon and SVE, where the destination comes first."""

import re
from collections.abc import Iterable, Sequence

from checkgen.code.instruction import Instruction, Words
from checkgen.code.ir_types import ValueType
from checkgen.code.machine import (
    CONSTANT_POOL,
    Effect,
    Machine,
    Order,
    Place,
    Units,
    is_spill,
    numbered,
    only_if,
    shared,
)
from checkgen.code.signature import Signature, registers_for
from checkgen.code.subtarget import Subtarget

_FLAGS = ("flags",)
_PARTS = {"w": 1, "x": 2, "b": 1, "h": 1, "s": 1, "d": 2, "q": 3, "v": 3, "z": 4}
"""A general register has two units of 32 bits; a vector one has 32, 32, 64 and SVE's rest."""
_BYTES = {"b": 1, "h": 2, "s": 4, "w": 4, "d": 8, "x": 8, "q": 16}
_HALF_VECTOR = re.compile(r"(?:8b|4h|2s|1d)")
_RANGE = re.compile(r"\{ z(\d+)(\.\w) - z(\d+)\.\w \}")
_ADDRESS = re.compile(r"\[(x\d+|sp)(?:, #(-?\d+))?\]")

_COMPARES = Words(r"cm[pn] tst f?ccm[pn]e? fcmpe? ptest cterm..")
_SETS_FLAGS = Words(
    r"(?:add|sub|and|bic|adc|sbc|neg|ngc|eor|orr|orn|nand|nor|not|mov|ptrue|brk\w+)s cmp[a-z]{2}"
    r" while\w+ pfirst pnext n?match fjcvtzs"
)
_READS_FLAGS = Words(
    r"f?csel cs(?:et|etm|inc|inv|neg) c(?:inc|inv|neg) f?ccm[pn]e? (?:adc|sbc|ngc)s? cterm.."
)
_SCALAR_WRITES = Words(
    r"(?:add|sub|and|bic|adc|sbc|neg|ngc)s? orr orn eor eon mvn mov[zn]? adrp? [al]s[lr] ror extr"
    r" [su]?(?:mul|madd|msub|mneg)l? [su]mulh [su]div [su]xt[bhw] [su]bf(?:x|iz|m) cl[sz] ctz rbit"
    r" rev(?:16|32|64)? csel cs(?:et|etm|inc|inv|neg) c(?:inc|inv|neg) [su]m(?:in|ax) abs"
    r" cnt[bhwdp]? rds?vl adds?[vp]l crc32c?[bhwx]"
)
_SCALAR_UPDATES = Words(r"movk bf(?:i|xil|m|c) (?:inc|dec)[bhwdp]")
_VECTOR_WRITES = Words(
    r"f(?:add|sub|n?mul|div|abs|abd|neg|sqrt|n?madd|n?msub|mov|csel|cadd|mulx|recp.|rsqrt.|dup)p?"
    r" f(?:min|max)(?:nm)?[pv]? frint\w+ fcvt(?:[amnpz][su]|l2?|n|xn)? [su]cvtf"
    r" f?cm(?:eq|g[et]|h[is]|l[eto]|ne|uo|tst) fac.. movi mvni dup[mq]? [su]mov ext tbl"
    r" (?:zip|uzp|trn)[12] add[pv] not shl shll2? xtn shrn rshrn"
    r" [su](?:add|sub|mul|abd|shl)[lw][2bt]? [su]addl[pv] [su]m(?:in|ax)[pv] [su]r?sh[lr]"
    r" [su]r?hadd [su]hsub [su]abd [su]q(?:add|sub|xtu?n|r?shl|r?shru?n|r?dmulh|dmull2?|abs|neg)"
    r" [sup]unpk(?:lo|hi) pmull?2? (?:add|sub)hn index ptrues? pfalse while\w+ cmp[a-z]{2} sel"
    r" last[ab] [su]addv (?:and|or|eor)v faddv movprfx compact bfcvtn? eor3 bcax"
)
_COMMUTES = Words(r"adds? ands? orr eor mul [su]mul[hl] [su]m(?:in|ax) cmeq")
_LOAD = Words(r"ld(?:u?r|n?p)(?:s?[bhw])? ld(?:nt)?[1-4](?:r[qo]?)?(?:s?[bhwdq])?")
_STORE = Words(r"st(?:u?r|n?p)[bh]? st(?:nt)?[1-4][bhwdq]?")
_ORDERED_LOAD = Words(r"ld(?:ar|apu?r|a?xr)s?[bhw]? lda?xp")
_RMW = r"(?:add|clr|eor|set|[su]m(?:ax|in))"
_BARRIERS = Words(r"dmb dsb clrex prfu?m nop")
_MEMORY_ROUTINE = Words(r"(?:cpyf?|set)[pme]")
_UNKNOWN = Words(r".*ffr.* fml[as]l2")
_FIXED = Words(r"isb brk bti")


def _general(numbers: Iterable[int], parts: int = 2) -> Units:
    return tuple(f"x{number}.{part}" for number in numbers for part in range(parts))


def _vector(numbers: Iterable[int], parts: int = 4) -> Units:
    return tuple(f"v{number}.{part}" for number in numbers for part in range(parts))


class AArch64(Machine):
    register = re.compile(
        r"(?<![\w.$:@])(v\d\d?\.(?:8b|4h|2s|1d)|(?:[wxbhsdqvzp]|pn)\d\d?|w?sp)(?![\w@$])"
    )
    comment = re.compile(r"//|;")
    saved = frozenset(_general(range(19, 29)) + _vector(range(8, 16), 2))
    state = frozenset(("sp", *_general([29])))
    call_results = _general([0, 1, 30]) + _vector(range(4))

    def __init__(self, has_platform_register: bool) -> None:
        super().__init__()
        numbers = range(18 if has_platform_register else 19)
        everything = _general(numbers) + _vector(range(32)) + numbered("p{}", range(16)) + _FLAGS
        self.scratch = frozenset(everything) - self.saved

    def units(self, register: str) -> Units:
        if register.endswith("sp"):
            return ("sp",)
        name, _, halved = register.partition(".")
        if name[0] == "p":
            return (name.replace("n", ""),)
        file = _general if name[0] in "wx" else _vector
        return file([int(name[1:])], 2 if halved else _PARTS[name[0]])

    def blank(self, register: str) -> str:
        name, dot, arrangement = register.partition(".")
        return name.rstrip("0123456789") + "_" + dot + arrangement

    def with_name(self, register: str, name: str) -> str:
        return self.blank(register).replace("_", name)

    def results(self, types: Sequence[ValueType] | None, own: Signature, used: set[str]) -> Units:
        kept: Units = ()
        both = (*(types or ()), *(own.arguments or ()))
        if types is None or own.arguments is None or any(operand.is_scalable for operand in both):
            kept = _vector(range(8, 24)) + numbered("p{}", range(4, 16))  # SVE's convention.
        anything = _general(range(8)) + _vector(range(8)) + numbered("p{}", range(4)) + kept
        if types is None:
            return anything
        if any(value.size > 8 * 128 and not value.is_scalable for value in types):
            return kept  # It is returned in memory.
        integers = [value for value in types if not value.lanes and value.kind != "float"]
        masks = [value for value in types if value.is_scalable and value.bits == 1]
        others = [value for value in types if value not in integers and value not in masks]
        if any(value.lanes > 1 and not value.is_regular for value in types):
            return anything
        if any(value.lanes == 1 and value.bits not in (8, 16, 32, 64) for value in others):
            return anything
        if others and not any(unit[0] == "v" for unit in used):  # It may have no FPU.
            return anything
        count = sum(
            registers_for(value, 64) + (value.bits > 64 and bool(types[1:])) for value in integers
        )
        is_wide = own.returns_in_memory or any(value.bits > 32 for value in integers)
        bits = max((512 if value.is_scalable else value.size for value in others), default=0)
        bits = max(
            bits,
            64 * any(value.lanes for value in others),
            512 * any(value.is_scalable for value in others),
        )
        parts = 4 if any(value.is_scalable for value in others) else 1 + (bits > 32) + (bits > 64)
        return (
            _general(range(min(count + own.returns_in_memory, 8)), 1 + is_wide)
            + _vector(range(min(sum(-(-value.size // 128) for value in others), 8)), parts)
            + numbered("p{}", range(min(sum(-(-value.lanes // 16) for value in masks), 4)))
            + kept
        )

    def arguments(self, callee: Signature) -> Units:
        if callee.arguments is None or callee.results is None:
            return _general(range(9)) + _vector(range(8)) + numbered("p{}", range(4))
        if any(value.lanes for value in callee.arguments) or callee.returns_in_memory:
            return self.arguments(Signature())
        count = sum(registers_for(value, 64) + (value.bits > 64) for value in callee.arguments)
        floats = sum(value.kind == "float" for value in callee.arguments)
        in_memory = sum(registers_for(value, 64) for value in callee.results) > 2
        return _general([*range(min(count, 8)), *([8] if in_memory else [])]) + _vector(
            range(min(floats, 8)), 3
        )

    def decode(self, instruction: Instruction) -> tuple[Effect, ...] | None:
        code, comment = instruction.code, instruction.comment
        if " - z" in code:
            instruction = self.parse(code := _RANGE.sub(_spelled_out, code))
        mnemonic, operands = instruction.opcode, instruction.operands
        name, _, arrangement = mnemonic.partition(".")
        if name in ("b", "bl", "cbz", "cbnz", "tbz", "tbnz"):
            if mnemonic in ("b", "bl"):
                return self.transfer(code, "jump" if name == "b" else "call")
            return self.transfer(code, "branch", only_if(name == "b", _FLAGS))
        key, named = self.operand(code)
        if name == "ret":
            return (Effect(key, named or _general([30]), order="fixed", flow="return"),)
        if name in ("blr", "br"):
            return (
                Effect(key, named, order="fixed", flow="call" if name == "blr" else "indirect"),
            )
        if name in _MEMORY_ROUTINE:
            updated = self.operand(" ".join(operand for operand in operands if operand[-1] == "!"))[
                1
            ]
            return (
                Effect(
                    key, named + only_if(name[-1] != "p", _FLAGS), updated + _FLAGS, order="barrier"
                ),
            )
        if name in ("smstart", "smstop"):  # They change what other instructions mean.
            return None
        if name in _BARRIERS or name in _FIXED:
            return (Effect(key, named, order="fixed" if name in _FIXED else "barrier"),)
        if re.search(r"\bz(?:a|t0)", code):  # SME's array is like memory.
            into_register = only_if(
                not re.search("za|zt", operands[0]), self.operand(operands[0])[1]
            )
            return (Effect(key, named, into_register, order="barrier"),)
        if any(operand[0] == "[" for operand in operands):
            effect = self._access(key, name, operands, comment)
        else:
            effect = self._computation(key, name, operands, arrangement)
        if effect and "sp" in effect.writes:
            effect = effect._replace(order="barrier")
        return effect and (effect,)

    def _written(self, operands: Sequence[str]) -> tuple[Units, Units]:
        """The units that hold results, and the rest of their registers, which become zero."""
        written = self.operand(" ".join(operands))[1]
        whole = [unit[:-2] for unit in written if unit.endswith(".0")]
        parts = [f"{name}.{part}" for name in whole for part in range(2 if name[0] == "x" else 4)]
        return written, tuple(unit for unit in parts if unit not in written)

    def _computation(
        self, key: str, name: str, operands: list[str], arrangement: str
    ) -> Effect | None:
        first, units = operands[0], [self.operand(operand)[1] for operand in operands]
        flags = only_if(name in _READS_FLAGS, _FLAGS)
        if name in _COMPARES:
            return Effect(key, sum(units, flags), _FLAGS)
        is_vector = any(unit[0] in "vp" for operand_units in units for unit in operand_units)
        is_write = name in _SCALAR_WRITES or (is_vector and name in _VECTOR_WRITES)
        if not (is_write or is_vector or name in _SCALAR_UPDATES) or name in _UNKNOWN:
            return None
        has_immediate = is_vector and name in ("orr", "bic") and operands[1][0] == "#"
        is_kept = not is_write or has_immediate or "[" in first or "/m" in key
        written, zeroes = self._written([first])
        sources = units if is_kept else units[1:]
        sets = only_if(name in _SETS_FLAGS, _FLAGS)
        effect = Effect(key, sum(sources, ()) + flags, written + sets, zeroes)
        blanks = [self.operand(operand)[0] for operand in operands]
        if name in ("mov", "fmov", "movprfx") and not is_kept and blanks[0] == blanks[-1]:
            if operands[2:] or first[0] in "hb" or "sp" in first:
                return effect
            if _HALF_VECTOR.fullmatch(arrangement):
                return Effect(key, effect.reads[:2], written[:2], written[2:] + zeroes, kind="copy")
            return effect._replace(kind="copy")
        if name.startswith(("mov", "fmov")) and not effect.reads:
            return effect._replace(kind="constant")
        if name in _COMMUTES and len(sources) == 2 and blanks[1:] == [blanks[-1]] * 2:
            return effect._replace(commutes=len(sources[0]))
        return effect._replace(kind="unique") if name == "adr" else effect

    def _access(self, key: str, name: str, operands: list[str], comment: str) -> Effect | None:
        at = next(index for index, operand in enumerate(operands) if operand[0] == "[")
        data, address = operands[:at], operands[at]
        order: Order = "barrier"
        if name in _LOAD or name in _ORDERED_LOAD:
            outputs = [operand for operand in data if not operand.endswith("/z")]
            inputs = [operand for operand in data if operand.endswith(("/z", "]"))]
            order = "load" if name in _LOAD else order
        elif name in _STORE or re.fullmatch(rf"stlu?r[bh]?|st{_RMW}l?[bh]?", name):
            outputs, inputs, order = [], data, "store" if name in _STORE else order
        elif re.fullmatch(r"stl?x(?:r[bh]?|p)", name):
            outputs, inputs = data[:1], data[1:]
        elif re.fullmatch(rf"(?:ld{_RMW}|swp)a?l?[bh]?", name):
            outputs, inputs = data[1:], data[:1]
        elif re.fullmatch(r"casp?a?l?[bh]?", name):
            outputs, inputs = data[: len(data) // 2], data
        else:
            return None
        written, zeroes = self._written(outputs)
        reads = self.operand(" ".join([*inputs, *operands[at:]]))[1]
        place = Place(is_spill=is_spill(comment))
        if address.endswith("!") or operands[at + 1 :]:
            written += self.operand(address.partition(",")[0])[1]
        elif CONSTANT_POOL.search(address) or ":got_lo12:" in address:
            order = "free" if order == "load" else order
        elif (plain := _ADDRESS.fullmatch(address)) and data[0][0] in _BYTES:
            narrow = re.search(r"r(?:s?([bh])|s(w))$", name)
            size = _BYTES[narrow[1] or narrow[2] if narrow else data[0][0]] * len(data)
            base = self.units(plain[1])
            place = place._replace(base=base, offset=int(plain[2] or 0), size=size)
        return Effect(key, reads, written, zeroes, order=order, place=place)


def _spelled_out(span: re.Match[str]) -> str:
    first, last = int(span[1]), int(span[3])
    names = (f"z{(first + step) % 32}{span[2]}" for step in range((last - first) % 32 + 1))
    return f"{{ {', '.join(names)} }}"


def machine_for(subtarget: Subtarget) -> Machine | None:
    if "arm64ec" in subtarget.triple:
        return None
    return shared(AArch64, bool(re.search(r"apple|darwin|win|android|fuchsia", subtarget.triple)))

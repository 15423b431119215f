"""RISC-V, where the destination comes first."""

import re
from collections.abc import Sequence
from functools import lru_cache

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
from checkgen.code.targets.riscv import vector

_COMPUTES = Words(
    r"(?:add|sub|sll|srl|sra|ro[lr]|mul|divu?|remu?|neg|clz|ctz|cpop)i?w? (?:and|x?or|slt)i?"
    r" slti?u mulh(?:s?u)? not s(?:eq|ne|lt|gt)z sgtu? [sz]ext\.[bhw] (?:add|slli)\.uw"
    r" sh[123]add(?:\.uw)? andn orn xnor m(?:in|ax)u? b(?:clr|ext|inv|set)i? b?rev8 orc\.b"
    r" pack[hw]? clmul[hr]? (?:un)?zip czero\.(?:eq|ne)z lui li mv l?la"
    r" th\.(?:addsl|extu?|ff[01]|revw?|srriw?|tst|tstnbz)"
    r" f(?:add|sub|mul|div|sqrt|n?madd|n?msub|m(?:in|ax)m?|sgnj[nx]?|neg|abs)(?:\.\w+)+"
    r" f(?:eq|l[te]q?|class|li|round(?:nx)?|mv|cvt)(?:\.\w+)+"
)
_COMMUTES = Words(r"addw? and x?or mulw? mulhu? m(?:in|ax)u? xnor")
_ACCESS = re.compile(r"f?([ls])([bhwdq])u?")
_ATOMIC = re.compile(r"(?:lr|sc|amo[a-z]+)\.[bhwd](?:\.\w+)?")
_BRANCH = Words(r"b(?:eq|ne|lt|ge|gt|le)[uz]?")
_THEAD_ACCESS = re.compile(r"th\.f?([ls])(?:u?r[bhwd]u?|[bhwd]u?(i[ab])|(?:wu?|d)(d))")
_ADDRESS = re.compile(r"(-?\d*)\((\w+)\)")
_BYTES = {"b": 1, "h": 2, "w": 4, "d": 8, "q": 16}
_FLOAT_BITS = {"f": 32, "d": 64}
_VECTORS = numbered("v{}", range(32))
_INTEGER_ARGUMENTS, _FLOAT_ARGUMENTS = numbered("a{}", range(8)), numbered("fa{}", range(8))
_VECTOR_ARGUMENTS = ("v0", *_VECTORS[8:24])


class RiscV(Machine):
    register = re.compile(
        r"(?<![\w.$])(?<!%lo\()(?<!%hi\()(f?[ast]\d\d?|v\d\d?|ra|[sgt]p)(?![\w@$])"
    )
    comment = re.compile(r"#")
    state = frozenset(("sp", "gp", "tp"))
    scratch = frozenset(
        _INTEGER_ARGUMENTS
        + _FLOAT_ARGUMENTS
        + _VECTORS
        + vector.SETTINGS
        + numbered("t{}", range(7))
        + numbered("ft{}", range(12))
    )
    call_results = ("ra", "a0", "a1", "fa0", "fa1", *_VECTOR_ARGUMENTS)

    def __init__(self, width: int, abi: str, has_v: bool, has_pairs: bool) -> None:
        """`has_v` says that vectors have 128 bits or more, `has_pairs` that a double takes two."""
        super().__init__()
        self._width, self._has_v, self._has_pairs = width, has_v, has_pairs
        self._float_bits = _FLOAT_BITS.get(abi[-1:], 0)
        is_soft = bool(abi) and not self._float_bits
        floats = numbered("fs{}", range(12))
        self.saved = frozenset(numbered("s{}", range(2 if abi.endswith("e") else 12)))
        self.saved |= frozenset(only_if(self._float_bits, floats))
        self.scratch |= frozenset(only_if(is_soft, floats))
        self._vector = lru_cache(1 << 14)(self._vector_effect)

    def units(self, register: str) -> Units:
        return (register,)

    def blank(self, register: str) -> str:
        return register[0] + "_" if register[0] in "fv" else "x_"

    def results(self, types: Sequence[ValueType] | None, own: Signature, used: set[str]) -> Units:
        if types is None or types[1:]:
            return self.call_results
        if not types:
            return ()
        value = types[0]
        is_regular = value._replace(lanes=2 * value.lanes).is_regular
        if value.is_scalable or (is_regular and self._has_v):
            if not is_regular:
                return self.call_results
            count = -(-value.size // (64 if value.is_scalable else 128))
            if value.bits == 1:
                return ("v0",) if count <= 8 else self.call_results
            return _VECTORS[8 : 8 + count] if count <= 16 else self.call_results
        if value.lanes:
            return self.call_results
        if value.kind == "float" and value.bits <= self._float_bits:
            return ("fa0",)
        integers = _INTEGER_ARGUMENTS[: min(registers_for(value, self._width), 2)]
        return integers + only_if(value.kind == "float", ("fa0",))

    def arguments(self, callee: Signature) -> Units:
        anything = _INTEGER_ARGUMENTS + _FLOAT_ARGUMENTS
        if callee.arguments is None or callee.results is None:
            return anything + _VECTOR_ARGUMENTS
        if any(value.lanes for value in callee.arguments):
            return anything + _VECTOR_ARGUMENTS
        # What needs more than two registers is passed by its address.
        sizes = [1 + (registers_for(value, self._width) == 2) for value in callee.arguments]
        count = sum(sizes) + sum(size > 1 for size in sizes) * callee.is_variadic
        count += sum(registers_for(value, self._width) for value in callee.results) > 2
        floats = sum(value.kind == "float" for value in callee.arguments)
        return _INTEGER_ARGUMENTS[:count] + _FLOAT_ARGUMENTS[:floats]

    def effects(self, lines: Sequence[str]) -> list[tuple[Effect, ...]]:
        found = super().effects(lines)
        if any(line.startswith("v") for line in lines):
            configurations = vector.configurations(lines, found)
            for row, line in enumerate(lines):
                if line.startswith("v") and not line.startswith("vset"):
                    found[row] = self._vector(line, configurations[row])
            vector.find_copies(lines, found, configurations)
        return found

    def _vector_effect(
        self, line: str, configuration: vector.Configuration | None
    ) -> tuple[Effect, ...]:
        instruction = self.parse(line)
        if instruction.label or ";" in instruction.code:
            return self.unknown(line)
        effect = vector.decode(self, instruction, configuration)
        return (effect,) if effect else self.unknown(instruction.code)

    def decode(self, instruction: Instruction) -> tuple[Effect, ...] | None:
        code, comment = instruction.code, instruction.comment
        if code[0] == "v" and not code.startswith("vset"):
            return ()  # `effects` decides, once the vector type is known.
        if ";" in code:
            return None
        name, operands = instruction.opcode, instruction.operands
        if name in _BRANCH:
            return self.transfer(code, "branch")
        if name in ("j", "tail", "call") and len(operands) == 1:
            return self.transfer(code, "call" if name == "call" else "jump")
        key, named = self.operand(code)
        if name == "ret":
            return (Effect(key, ("ra",), order="fixed", flow="return"),)
        if name in ("jalr", "jr") and len(operands) == 1:
            return (
                Effect(key, named, order="fixed", flow="call" if name == "jalr" else "indirect"),
            )
        if name.startswith("fence") or name == "nop":
            return (Effect(key, order="barrier"),)
        if name in ("unimp", "ebreak"):
            return (Effect(key, order="fixed"),)
        if re.search(r"\b[xf]\d+\b", code) or (
            self._has_pairs and re.match(r"f.*\.d|[ls]d$", name)
        ):
            return None  # Registers by number, or in pairs.
        effect = self._operation(key, name, operands, comment)
        if effect and "sp" in effect.writes:
            effect = effect._replace(order="barrier", kind="operation")
        return effect and (effect,)

    def _operation(self, key: str, name: str, operands: list[str], comment: str) -> Effect | None:
        first, *others = (self.operand(operand)[1] for operand in operands)
        rest = sum(others, ())
        if name in _COMPUTES:
            effect = Effect(key, rest, first)
            if name == "mv" and len(rest) == len(first):
                return effect._replace(kind="copy")
            if re.fullmatch(r"fmv\.[hsd]", name):
                return self._float_copy(effect, name)
            if name in ("li", "lui"):
                return effect._replace(kind="constant")
            return effect._replace(commutes=int(len(rest) == 2 and (name in _COMMUTES)))
        if access := _ACCESS.fullmatch(name):
            if len(operands) != 2:
                return None
            place = Place(is_spill=is_spill(comment))
            if plain := _ADDRESS.fullmatch(operands[1]):
                place = place._replace(base=rest, offset=int(plain[1] or 0), size=_BYTES[access[2]])
            if access[1] == "s":
                return Effect(key, first + rest, order="store", place=place)
            order: Order = "free" if CONSTANT_POOL.search(key) else "load"
            return Effect(key, rest, first, order=order, place=place)
        if _ATOMIC.fullmatch(name) and not name.startswith("amocas.d"):
            return Effect(key, rest + first * name.startswith("amocas"), first, order="barrier")
        if access := _THEAD_ACCESS.fullmatch(name):
            data, address = (first + others[0], sum(others[1:], ())) if access[3] else (first, rest)
            updated = address if access[2] else ()
            if access[1] == "s":
                return Effect(key, data + address, updated, order="store")
            return Effect(key, address, data + updated, order="load")
        return self._control(key, name, operands, first, rest)

    def _float_copy(self, effect: Effect, name: str) -> Effect:
        """A narrow move spoils a wider value, so it is plain only at the registers' full width."""
        return effect._replace(kind="copy") if name == "fmv.d" else effect

    def _control(
        self, key: str, name: str, operands: list[str], first: Units, rest: Units
    ) -> Effect | None:
        """Instructions for status registers, across which no arithmetic may move."""
        if name in ("vsetvli", "vsetivli"):
            keeps_length = operands[:2] == ["zero", "zero"]
            settings = vector.SETTINGS
            return Effect(
                key, rest + only_if(keeps_length, settings[:1]), first + settings[keeps_length:]
            )
        if name == "csrr" and operands[1] == "vlenb":
            return Effect(key, writes=first)
        if name == "auipc":
            return Effect(key, writes=first, order="barrier")
        order: Order = "fixed"
        if re.fullmatch(r"f[rs](?:rm|flags|csr)i?", name):
            has_result = name[1] == "r" or len(operands) == 2
            return Effect(
                key, rest if has_result else first, first if has_result else (), order=order
            )
        if re.fullmatch(r"csr[wsc]i?", name):
            return Effect(key, rest, order=order)
        return None


def machine_for(subtarget: Subtarget) -> Machine:
    width = 32 if "32" in subtarget.triple else 64
    has_pairs = width == 32 and (subtarget.has("zdinx") or subtarget.has("zilsd"))
    return shared(RiscV, width, subtarget.abi, subtarget.has("v"), has_pairs)

"""AMDGPU, where destinations come first and each 32 bits of a tuple are a unit."""

import re
from collections.abc import Iterable, Mapping, Sequence

from checkgen.code.atomic import Queue
from checkgen.code.instruction import Instruction, Words
from checkgen.code.ir_types import ValueType
from checkgen.code.machine import (
    Bound,
    Counters,
    Effect,
    Flow,
    Lanes,
    Machine,
    Place,
    Units,
    is_spill,
    numbered,
    only_if,
    shared,
)
from checkgen.code.signature import Signature
from checkgen.code.subtarget import Subtarget
from checkgen.code.targets.amdgpu.waits import (
    CACHE_CONTROL,
    MEMORY,
    WAIT,
    access_of,
    limits_of,
    queues_of,
)

EXEC, _VCC, _SCC, _M0 = ("exec_lo", "exec_hi"), ("vcc_lo", "vcc_hi"), ("scc",), ("m0",)
_FLAT_SCRATCH = ("flat_scratch_lo", "flat_scratch_hi")
_PAIRS = {"exec": EXEC, "vcc": _VCC, "flat_scratch": _FLAT_SCRATCH}
ENTRY_POINTS = tuple(
    f"amdgpu_{kind}" for kind in ("kernel", "ps", "vs", "gs", "cs", "hs", "es", "ls")
)

_CODE_NAMES = {
    6: ("tahiti", "pitcairn", "verde", "oland", "hainan"),
    7: ("bonaire", "kaveri", "hawaii", "kabini", "mullins"),
    8: ("tonga", "fiji", "carrizo", "iceland", "stoney", "polaris10", "polaris11"),
}
_VECTOR_FILES = [re.compile(rf"\b{file}(?:\[\d+:)?(\d{{1,3}})") for file in "va"]
_FLAT_ACCESS = re.compile(r"(?:load|store|atomicrmw|cmpxchg|call) .*ptr [%@n]")
_FENCE = re.compile(r"s_barrier|s_sendmsg|(?:buffer|global)_(?:wb|inv|gl)")
_ATOMIC = re.compile(r"ds_(?!b?permute|swizzle)|\w+_atomic_")
_HINTS = ("s_delay_alu", "s_clause")
_FIXED = Words(
    r"s_nop s_wait_(?:alu|xcnt) s_waitcnt_depctr v_nop"
    r" s_(?:setprio|sleep|inst_prefetch|trap|setreg\w+) s_(?:round|denorm)_mode"
    r" s_set_inst_prefetch_distance"
)
_BRANCHES = {"scc": _SCC, "vcc": _VCC, "exe": EXEC}

_SCALAR_KEEPS_SCC = Words(
    r"s_(?:movk?|brev|mul|mul_hi|sext|bfm|ff[01]|flbit|c[lt]z|cls|pack_\w\w|cselect|cvt|bitreplicate)_\w+"
    r" s_flbit_i32 s_(?:add|sub)_nc_u64 s_(?:add|sub|min|max|ceil|floor|trunc|rndne)(?:_num)?_f\d+"
)
_SCALAR_SETS_SCC = Words(
    r"s_(?:add|sub)(?:[cbk]|_co(?:_ci)?)?_[iu]32"
    r" s_(?:n?and|n?or|xn?or|andn2|orn2|(?:and|or)_not1|not|wqm)_b\d+"
    r" s_(?:lshl|lshr|ashr|bfe|min|max|abs|absdiff|bcnt[01]_i32)_[biu]\d+ s_lshl[1-4]_add_u32"
)
_SCALAR_READS_SCC = Words(r"s_(?:addc|subb|(?:add|sub)_co_ci|cselect)_\w+")
_BOUNDS: dict[str, Bound] = {
    "and": "and",
    "or": "or",
    "xor": "xor",
    "andn2": "first",
    "and_not1": "first",
}
_TWO_RESULTS = Words(
    r"v_(?:add|sub|subrev)(?:_co(?:_ci)?|[cb](?:rev)?(?:_co)?)_u32 v_subbrev(?:_co)?_u32"
    r" v_div_scale_\w+ v_mad(?:_co)?_[iu]64_[iu]32"
)
_UPDATES = re.compile(
    r"mac|dot\d+a?c|mix(?:lo|hi)|_dpp|PRESERVE|cvt\w*_(?:sr|[bf][fp][468])_|accum|permlane|interp"
)
_SEES_ALL_LANES = re.compile(r"readlane|permlane|_fi_| fi:1|image_|mfma|mma|swizzle")
_UNKNOWN_VECTOR = re.compile(
    r"v_(?:movrel|swap|permlane\d+_swap|clrexcp|pipeflush)|lds_direct|src_(?:scc|.*z)"
)
_COPIES = Words(r"[sv]_mov_b(?:32|64) v_accvgpr_(?:read|write|mov)_b32")
_COMMUTES = Words(r"[sv]_(?:and|x?or)_b\d+ [sv]_(?:add(?:_nc|_co)?|mul(?:_lo|_hi)?|min|max)_[iu]32")
_ENCODING = re.compile(r"(?<=^v)_dual|_e(?:32|64)(?= |_dpp)")
_SHORT_ADDITION = re.compile(r"s_addk_i32 (\w+), 0x([\da-f]{1,4})")
_OFFSET = re.compile(r" offset:(-?\d+)")
_ACCESS_SIZE = re.compile(r"_(?:dword(?:x(\d+))?|[biu](\d+)|[su]?(byte)|[su]?(short))(?:_d16\w*)?$")


class Amdgpu(Machine):
    register = re.compile(
        r"(?<![\w.$@])((?:[vsa]|ttmp)(?:\d{1,3}(?:\.[lh])?|\[\d{1,3}:\d{1,3}\])"
        r"|(?:vcc|exec|flat_scratch)(?:_lo|_hi)?|m0)(?![\w@$])"
    )
    comment = re.compile(r";")
    mask = EXEC
    can_be_run = False

    def __init__(self, generation: int, has_flat_scratch: bool, has_halves: bool = False) -> None:
        super().__init__()
        self.generation, self._has_halves = generation, has_halves
        self._with_halves = None if has_halves else Amdgpu(generation, has_flat_scratch, True)
        striped = [number for number in range(40, 256) if number % 16 < 8]
        resource = numbered("s{}", range(4))
        self.state = frozenset(
            (*EXEC, *_FLAT_SCRATCH, "s32", *only_if(not has_flat_scratch, resource))
        )
        self.scratch = frozenset(
            self._vectors([*range(40), *striped])
            + _VCC
            + _SCC
            + _M0
            + numbered("a{}", range(32))
            + numbered("s{}", range(0 if has_flat_scratch else 4, 32))
        )
        # Releases differ on the other scalar registers.
        self.saved = frozenset(
            self._vectors([number for number in range(40, 256) if number not in striped])
            + numbered("a{}", range(32, 256))
            + numbered("s{}", range(33, 40), range(48, 56), range(64, 72), range(80, 88))
        )
        self.call_results = self._vectors(range(32))

    def for_code(self, lines: Sequence[str]) -> Machine:
        """Code that names the halves of registers needs units of half the size."""
        has_halves = self.generation >= 11 and any(".l" in line or ".h" in line for line in lines)
        return self._with_halves if has_halves and self._with_halves else self

    def _vectors(self, numbers: Sequence[int]) -> Units:
        return tuple(unit for number in numbers for unit in self.units(f"v{number}"))

    def units(self, register: str) -> Units:
        file, bracket, span = register.partition("[")
        names: Units = _PAIRS.get(register, (register,))
        if bracket:
            first, last = map(int, span[:-1].split(":"))
            names = numbered(file + "{}", range(first, last + 1))
        if self._has_halves and re.fullmatch(r"v\d+", names[0] if names else ""):
            return tuple(name + half for name in names for half in (".l", ".h"))
        return names

    def blank(self, register: str) -> str:
        return f"r{len(self.units(register))}"

    def is_per_lane(self, unit: str) -> bool:
        return unit[0] in "va" and unit[1].isdigit()

    def counters(self, source: Sequence[str]) -> Counters:
        return _Counters(self.generation, source)

    def constant_loads(self, header: str) -> tuple[str, ...]:
        return ("s_load",) if "amdgpu_kernel" in header and " inreg" not in header else ()

    def registers_allotted(self, names: Iterable[str]) -> int:
        """A wave is given every vector register up to the highest that it uses."""
        listed = " ".join(names)
        return sum(max(map(int, file.findall(listed)), default=-1) + 1 for file in _VECTOR_FILES)

    def is_wait(self, opcode: str) -> bool:
        return bool(WAIT.match(f"{opcode} "))

    def is_usual(self, signature: Signature) -> bool:
        return signature.convention in ("", *ENTRY_POINTS)

    def results(self, types: Sequence[ValueType] | None, own: Signature, used: set[str]) -> Units:
        if types is None:
            return self._vectors(range(256)) + numbered("s{}", range(106))
        # A shader returns its integers in scalar registers, and only those.
        scalars = [value for value in types if own.convention and value.kind != "float"]
        vectors = self._vectors(range(min(sum(map(self._registers_for, types)), 256)))
        return vectors + numbered("s{}", range(min(sum(map(self._registers_for, scalars)), 106)))

    def arguments(self, callee: Signature) -> Units:
        if callee.arguments is None or callee.results is None:
            return self._vectors(range(32)) + numbered("s{}", range(30))
        count = sum(map(self._registers_for, callee.arguments))
        count += sum(map(self._registers_for, callee.results)) > 32
        return self._vectors([*range(min(count, 31)), 31]) + numbered("s{}", range(16))

    def _registers_for(self, value: ValueType) -> int:
        if value.bits == 16 and self.generation >= 8:
            return -(-value.size // 32)
        return -(-value.bits // 32) * max(value.lanes, 1)

    def effects(self, lines: Sequence[str]) -> list[tuple[Effect, ...]]:
        found = super().effects(lines)
        program_counter = 0
        for row, line in enumerate(lines):
            if line.startswith("s_getpc"):
                program_counter = row
            elif "rel32@" in line and found[row]:  # The symbol's offset counts from `s_getpc`.
                key = f"{found[row][0].key} at {row - program_counter}"
                found[row] = (found[row][0]._replace(key=key, kind="unique"),)
            elif line == "; return to shader part epilog":
                found[row] = (Effect(line, order="fixed", flow="return", lanes="active"),)
        # A function starts by waiting for all that its caller began, but for stores.
        for row, line in enumerate(lines):
            if WAIT.match(line) and "vscnt" not in line and "storecnt" not in line:
                found[row] = (Effect(line, order="fixed"),)
            elif found[row] and not found[row][0].flow:
                break
        return found

    def decode(self, instruction: Instruction) -> tuple[Effect, ...] | None:
        code, comment = instruction.code, instruction.comment
        if code.startswith(_HINTS):
            return ()
        if WAIT.match(code):  # It changes no value, and is judged by what it waits for.
            return (Effect(code, kind="copy"),)
        if " :: " in code:
            halves = [
                self.decode(self.parse(half)._replace(comment=comment))
                for half in code.split(" :: ")
            ]
            return sum(filter(None, halves), ()) if all(halves) else None
        code = _ENCODING.sub("", code)
        if short := _SHORT_ADDITION.fullmatch(code):  # The registers decide which form fits.
            constant = int(short[2], 16)
            code = (
                f"s_add_i32 {short[1]}, {short[1]}, {constant | 0xFFFF0000 * (constant >> 15):#x}"
            )
        if code != instruction.code:
            instruction = self.parse(code)
        name, operands = instruction.opcode, instruction.operands
        if name == "s_branch" or (name.startswith("s_cbranch_") and name[10:13] in _BRANCHES):
            flags = _BRANCHES.get(name[10:13], ())
            return self.transfer(code, "branch" if flags else "jump", flags)
        key, named = self.operand(code)
        units = [self.operand(operand)[1] for operand in operands]
        if name == "s_endpgm":
            return (Effect(key, order="fixed", flow="stop"),)
        if re.fullmatch(r"s_set_?pc_[bi]64", name):
            flow: Flow = "return" if operands == ["s[30:31]"] else "indirect"
            return (Effect(key, named, order="fixed", flow=flow, lanes="active"),)
        if re.fullmatch(r"s_swap_?pc_[bi]64", name):
            return (Effect(key, units[1], units[0], order="fixed", flow="call", lanes="active"),)
        if name in _FIXED:
            return (Effect(key, named, order="fixed"),)
        if name in CACHE_CONTROL or re.fullmatch(r"s_sendmsg|s_barrier(?:_signal|_wait)?", name):
            return (Effect(key, named + only_if(name == "s_sendmsg", _M0), order="barrier"),)
        if name in ("exp", "export"):
            return (Effect(key, named + EXEC, order="barrier", lanes="active"),)
        if MEMORY.match(name):
            effect = self._access(key, name, operands, units, comment)
        elif name.startswith("v_"):
            effect = None if _UNKNOWN_VECTOR.search(code) else self._vector(key, name, code, units)
        elif "saveexec" in name:
            return self._saves_exec(key, name, units)
        else:
            effect = self._scalar(key, name, units)
        if effect and name in _COPIES and len(operands) == 2 and " " not in operands[1]:
            return (self._move(effect, name, operands[1], units),)
        if effect and "s32" in effect.writes:
            effect = effect._replace(order="barrier")
        return effect and (effect,)

    def _move(self, effect: Effect, name: str, source: str, units: list[Units]) -> Effect:
        if not units[1] and re.fullmatch(r"-?[\d.]+|0x\w+", source):
            key = f"mov{name[-2:]} {source} to {len(units[0])}"
            return effect._replace(key=key, reads=(), kind="constant")
        if len(units[0]) == len(units[1]) and self.register.fullmatch(source):
            return effect._replace(reads=units[1], kind="copy")
        return effect

    def _scalar(self, key: str, name: str, units: list[Units]) -> Effect | None:
        if re.match(r"s_(?:cmpk?|bitcmp[01])_", name):
            return Effect(key, sum(units, ()), _SCC)
        if re.fullmatch(r"s_get_?pc_[bi]64", name):
            return Effect(key, (), units[0], kind="unique")
        sets_scc = name not in _SCALAR_KEEPS_SCC and name in _SCALAR_SETS_SCC
        is_update = name.startswith(("s_addk", "s_mulk", "s_bitset"))
        if not (sets_scc or is_update or name in _SCALAR_KEEPS_SCC):
            return None
        reads = sum(units[not is_update :], ()) + only_if(name in _SCALAR_READS_SCC, _SCC)
        effect = Effect(key, reads, units[0] + only_if(sets_scc or "addk" in name, _SCC))
        if list(map(len, units)) != [len(units[0])] * 3:
            return effect
        commutes = len(units[0]) if name in _COMMUTES else 0
        return effect._replace(commutes=commutes, bound=_BOUNDS.get(name[2:-4], ""))

    def _saves_exec(self, key: str, name: str, units: list[Units]) -> tuple[Effect, ...]:
        mask = EXEC[: len(units[0])]
        bound: Bound = _BOUNDS.get(name[2:].partition("_saveexec")[0], "") if units[1] else ""
        return (
            Effect(key, units[1] + mask, mask + _SCC, bound=bound),
            Effect(key, mask, units[0], kind="copy"),
        )

    def _vector(self, key: str, name: str, code: str, units: list[Units]) -> Effect | None:
        if name.startswith("v_writelane"):
            return Effect(key, sum(units, ()), units[0])
        lanes: Lanes = "all" if _SEES_ALL_LANES.search(code) else "active"
        if name.startswith("v_cmpx"):
            results = units[0] if self.generation < 10 else ()
            return Effect(key, sum(units[bool(results) :], EXEC), results + EXEC, lanes=lanes)
        # Before gfx9, even a plain addition has a carry.
        has_carry = re.fullmatch(r"v_(?:add|sub|subrev)_[iu]32(?:_\w+)?", name) and len(units) == 4
        count = (
            2 if has_carry or name.removesuffix("_sdwa").removesuffix("_dpp") in _TWO_RESULTS else 1
        )
        reads = sum(units[count:], ())
        if _UPDATES.search(code) or (
            "op_sel:" in code and "_pk_" not in name and "mix" not in name
        ):
            reads += units[0]
        if name.startswith("v_div_fmas") or (name.startswith("v_cndmask") and len(units) == 3):
            reads += _VCC[: 1 if name[2] == "c" else 2]
        reads += only_if("interp" in name, _M0) + only_if("readlane" not in name, EXEC)
        sizes = list(map(len, units[count:]))
        commutes = sizes[0] if name in _COMMUTES and sizes == sizes[:1] * 2 else 0
        bound: Bound = "mask" if name.startswith("v_cmp") else ""
        return Effect(
            key, reads, sum(units[:count], ()), lanes=lanes, commutes=commutes, bound=bound
        )

    def _access(
        self, key: str, name: str, operands: list[str], units: list[Units], comment: str
    ) -> Effect | None:
        if re.search(r"\b(?:lds|gds|tfe|lwe)\b|_lds|addtid|gws|ordered|prefetch|bvh", key):
            return None
        order, has_result = access_of(name, key)
        is_load = order == "load"
        is_update = "d16" in key or (not is_load and name.startswith(("buffer", "image", "s_")))
        written = units[0] if has_result else ()
        reads = sum(units[has_result and not is_update :], ())
        if name.startswith("s_"):
            return Effect(key, reads, written, order=order, place=Place(units[1], space="global"))
        reads += EXEC + only_if(name.startswith(("flat", "scratch")), _FLAT_SCRATCH)
        reads += only_if(
            name.startswith("ds_") and (self.generation < 9 or order == "barrier"), _M0
        )
        place = self._place(name, operands, is_load)._replace(is_spill=is_spill(comment))
        lanes: Lanes = "all" if _SEES_ALL_LANES.search(name) else "active"
        return Effect(key, reads, written, order=order, place=place, lanes=lanes)

    def _place(self, name: str, operands: list[str], is_load: bool) -> Place:
        kind = name.partition("_")[0]
        space = {"ds": "local", "global": "global", "scratch": "private"}.get(kind, "")
        size = _ACCESS_SIZE.search(name)
        if not size or kind in ("image", "tbuffer") or re.search(r"2(?:addr|st64|_b)|format", name):
            return Place(space=space)
        data = 0 if is_load or kind == "buffer" else 1
        # The last operand carries the modifiers, also where it is the data.
        address = [operand.partition(" ")[0] for at, operand in enumerate(operands) if at != data]
        modifiers = " " + operands[-1].partition(" ")[2]
        offset = _OFFSET.search(modifiers)
        form, base = self.operand(f"{kind} {address}{_OFFSET.sub('', modifiers).rstrip()}")
        length = int(size[2] or 0) // 8 or (
            1 if size[3] else 2 if size[4] else 4 * int(size[1] or 1)
        )
        return Place(base, form, int(offset[1]) if offset else 0, length, space)


class _Counters:
    def __init__(self, generation: int, source: Sequence[str]) -> None:
        self._generation = generation
        # Before gfx9, a global access has no instruction of its own.
        self._flat_is_global = (
            generation < 9 and bool(source) and not any(map(_FLAT_ACCESS.search, source))
        )
        self.has_caller = "amdgpu_" not in "".join(source[:1])

    def limits(self, line: str) -> Mapping[str, int]:
        return limits_of(line)

    def queues(self, effect: Effect) -> tuple[Queue, ...]:
        opcode = effect.key.partition(" ")[0]
        return queues_of(opcode, bool(effect.writes), self._generation, self._flat_is_global)

    def sent(self, effect: Effect) -> Units:
        """What an export sends, or a store writes: its first operand."""
        size = re.match(r"\w+ r(\d+)", effect.key)
        return effect.reads[: int(size[1]) if size and effect.order == "store" else -len(EXEC)]

    def merged(self, effect: Effect) -> Units:
        return effect.writes if "d16" in effect.key else ()

    def role(self, effect: Effect) -> str:
        if _FENCE.match(effect.key):
            return "fence"
        if effect.order == "barrier":
            return "atomic" if _ATOMIC.match(effect.key) else ""
        is_private = effect.place.is_spill or effect.key.startswith("s_")
        return "" if is_private or effect.order == "fixed" else effect.order


def machine_for(subtarget: Subtarget) -> Machine | None:
    if subtarget.triple.startswith("r600"):
        return None
    generation = _generation(subtarget)
    has_flat_scratch = generation >= 11 or subtarget.cpu.startswith(("gfx94", "gfx95"))
    return shared(Amdgpu, generation, has_flat_scratch)


def _generation(subtarget: Subtarget) -> int:
    if found := re.match(r"gfx(1\d|\d)", subtarget.cpu):
        return int(found[1])
    named = (number for number, names in _CODE_NAMES.items() if subtarget.cpu in names)
    return next(named, 7 if "hsa" in subtarget.triple else 6)

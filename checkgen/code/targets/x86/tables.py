"""x86's registers, and what each family of instructions does with its operands."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from checkgen.code.instruction import Words
from checkgen.code.machine import Order, Units, only_if

FLAGS = ("carry flag", "overflow flag", "zero flag")
"""The last one stands for the sign and the parity too."""
_CONDITION = r"n?(?:[ablg]e?|[ceopsz])"
CONDITION = re.compile(_CONDITION)
_BYTES = {"b": 1, "w": 2, "l": 4, "q": 8, "x": 16, "y": 32, "z": 64}
_NAMES = ("ax", "bx", "cx", "dx", "si", "di", "bp", "sp", *map(str, range(8, 32)))


def general(names: str, bits: int = 64) -> Units:
    """A general register has four units: of 8, 8, 16 and 32 bits."""
    count = min((max(bits, 8) - 1).bit_length() - 2, 4)
    return tuple(f"r{name}.{part}" for name in names.split() for part in range(count))


def vector(numbers: Iterable[int], bits: int = 512) -> Units:
    """A vector register has three: of 128, 128 and 256 bits."""
    count = min((bits - 1).bit_length() - 6, 3)
    return tuple(f"v{number}.{part}" for number in numbers for part in range(count))


def _registers() -> dict[str, tuple[str, Units, Units]]:
    found: dict[str, tuple[str, Units, Units]] = {}
    for name in _NAMES:
        spellings = [name.removesuffix("x") + "l", name, f"e{name}", f"r{name}"]
        if name.isdigit():
            spellings = [f"r{name}{suffix}" for suffix in ("b", "w", "d", "")]
        units = general(name)
        for count, spelling in enumerate(spellings, 1):
            found[spelling] = f"r{4 << count}", units[:count], only_if(count == 3, units[3:])
        if name.endswith("x"):
            found[f"{name[0]}h"] = "high8", units[1:2], ()
    for number in range(32):
        units = vector([number])
        for count, letter in enumerate("xyz", 1):
            found[f"{letter}mm{number}"] = f"{letter}mm", units[:count], units[count:]
    for kind in ("k", "mm"):
        found |= {f"{kind}{number}": (kind, (f"{kind}{number}",), ()) for number in range(8)}
    return found


REGISTERS = _registers()
"""For each name: its class, its units, and those that writing it sets to zero."""
GENERAL = general(" ".join(_NAMES))


class Roles(NamedTuple):
    kind: Literal["read", "write", "update", "exchange"]
    """What happens to the last operand. An exchange updates the first one too."""
    reads: Units = ()
    writes: Units = ()
    zeroes: Units = ()
    clobbers: Units = ()
    order: Order = "free"


COPY = Words(r"mov[bwlq] movabsq v?mov[au]p[sd] v?movdq[au](?:8|16|32|64)?")
IGNORES_EQUAL_INPUTS = Words(r"(?:xor|sub|sbb)[bwlq] v?xorp[sd] v?pxor[dq]? v?pcmpeq[bwdq] kxn?or.")
COMMUTES = Words(
    r"(?:add|adc|and|x?or|imul|test)[bwlq] v?(?:and|x?or)p[sd] v?p(?:and|x?or)[dq]? k(?:and|x?or)."
    r" v?padd(?:u?s)?[bwdq] v?pmul(?:l[wdq]|hu?w|u?dq) v?pm(?:in|ax)[su][bwdq] v?pcmpeq[bwdq]"
    r" v?pavg[bw] v?pmaddwd"
)
_STACK = general("sp")
_SCALAR = (
    (r"mov(?:abs|be|nti)?|mov[sz][bwl]|lea|(?:sar|shl|shr|ror)x|pdep|pext", Roles("write")),
    (r"add|sub|and|x?or|neg", Roles("update", writes=FLAGS)),
    (r"adc|sbb", Roles("update", FLAGS[:1], FLAGS)),
    (r"inc|dec", Roles("update", writes=FLAGS[1:])),
    (r"not|bswap|crc32", Roles("update")),
    (r"cmp|test", Roles("read", writes=FLAGS)),
    (r"bt", Roles("read", clobbers=FLAGS)),
    (r"sh[lr]d?|sar|ro[lr]|bt[crs]|bs[fr]|imul", Roles("update", clobbers=FLAGS)),
    (r"andn|bextr|bzhi|bls(?:[ir]|msk)|(?:[lt]z|pop)cnt", Roles("write", clobbers=FLAGS)),
    (rf"cmov{_CONDITION}", Roles("update", FLAGS)),
    (r"xchg", Roles("exchange")),
    (r"xadd", Roles("exchange", writes=FLAGS)),
    (r"push", Roles("read", _STACK, _STACK, order="barrier")),
    (r"pop", Roles("write", _STACK, _STACK, order="barrier")),
)
_PAIR = general("ax dx")
_WHOLE_NAMES = {
    "cbtw": Roles("read", general("ax", 8), general("ax", 16)),
    "cwtl": Roles("read", general("ax", 16), general("ax", 32), ("rax.3",)),
    "cltq": Roles("read", general("ax", 32), general("ax")),
    "cwtd": Roles("read", general("ax", 16), general("dx", 16)),
    "cltd": Roles("read", general("ax", 32), general("dx", 32), ("rdx.3",)),
    "cqto": Roles("read", general("ax"), general("dx")),
    "sahf": Roles("read", ("rax.1",), (FLAGS[0], FLAGS[2])),
    "cmpxchg8b": Roles("update", general("ax dx bx cx", 32), (), (), _PAIR + FLAGS, "barrier"),
    "cmpxchg16b": Roles("update", general("ax dx bx cx"), _PAIR, (), FLAGS, "barrier"),
    "vzeroupper": Roles("read", zeroes=tuple(u for u in vector(range(16)) if u[-1] != "0")),
    "emms": Roles("read", ("x87",), ("x87",), order="fixed"),
    **dict.fromkeys(("mfence", "sfence", "pause", "nop"), Roles("read", order="barrier")),
    **dict.fromkeys(
        (
            "lfence",
            "ud2",
            "int3",
            "endbr32",
            "endbr64",
            "ldmxcsr",
            "vldmxcsr",
            "stmxcsr",
            "vstmxcsr",
        ),
        Roles("read", order="fixed"),
    ),
}
_X87 = Words(
    r"wait f(?:i?ld|i?stt?p?|i?(?:add|mul|subr?|divr?)p?|u?comp?p?)[slt]?l?"
    r" f(?:xch|chs|abs|sqrt|ld[1z]) f(?:ld|nst)(?:cw|env)"
)
_VECTOR_UNKNOWN = Words(r"v?pcmp[ei]str. v?maskmov(?:q|dqu) vp2inter.* v4f.* vp4d.* aes.*kl tile.*")
_VECTOR_COMPARES = Words(r"v?u?comis[sdh] vu?comx.* v?ptest vtestp[sd] k(?:or)?test.")
_IMPLICIT_MASK = Words(r"blendvp[sd] pblendvb sha256rnds2")
_LEGACY_WRITES = Words(
    r"mov(?:[au]p[sd]|dq[au]|[dq]|nt\w+|msk\w+|ddup|s[hl]dup|dq2q|q2dq) pmov\w+ pextr. extractps"
    r" pshuf(?:[dw]|[hl]w) pabs. cvtt?(?:p[sd]|dq)2(?:p[sd]|dq) cvtt?s[sd]2si"
    r" (?:sqrt|round|rcp|rsqrt)p."
)
_VEX_WRITES = Words(
    r"k\w+ v(?:add|sub|mul|div|min|max|sqrt|and|x?or|cmp|blend|broadcast|extract|insert|mov)\w*"
    r" v(?:shuf|unpck|round|rndscale|rcp|rsqrt|h(?:add|sub)|align|fc?mulc|maskmov|cvt|gf2p8)\w*"
    r" vp(?:abs|ack|add|align|and|avg|blend|broadcast|cmp|extr|h(?:add|sub)|insr|lzcnt|max|min)\w*"
    r" vp(?:mov|mul|opcnt|x?or|ro[lr]|sad|shuf|s[lr][la]|sub|testn?m|unpck|maskmov|clmul)\w*"
    r" vperm(?![it]2)\w* vpmadd(?!52)\w*"
)


@lru_cache(1 << 12)
def roles_of(name: str, operands: int, is_vector: bool) -> Roles | None:
    if name in _WHOLE_NAMES:
        return _WHOLE_NAMES[name]
    if is_vector or re.fullmatch(r"v?cvtt?s[sd]2u?si", name):
        return _vector_roles(name)
    if name[0] == "f" or name == "wait":
        return _x87_roles(name)
    if re.fullmatch(f"set{_CONDITION}", name):
        return Roles("write", FLAGS)
    stem, bits = name[:-1], 8 * _BYTES.get(name[-1], 0)
    if not 0 < bits <= 64:
        return None
    if stem in ("mul", "div", "idiv") or (stem, operands) == ("imul", 1):
        wide = general("ax", 16) if bits == 8 else general("ax dx", bits)
        reads = wide if "div" in stem else general("ax", bits)
        order: Order = "load" if "div" in stem else "free"  # A division may trap.
        return Roles("read", reads, wide, only_if(bits == 32, ("rax.3", "rdx.3")), FLAGS, order)
    if stem == "cmpxchg":
        return Roles("update", general("ax", bits), FLAGS, (), general("ax"), "barrier")
    if (stem, operands) == ("imul", 3):
        return Roles("write", clobbers=FLAGS)
    roles = next((roles for form, roles in _SCALAR if re.fullmatch(form, stem)), None)
    # APX gives the old names a destination of its own.
    if roles and roles.kind == "update" and operands > _most_operands(stem):
        return None
    return roles


def _most_operands(stem: str) -> int:
    return 1 if stem in ("neg", "not", "inc", "dec") else 3 if stem in ("shld", "shrd") else 2


def _x87_roles(name: str) -> Roles | None:
    """The whole stack is one unit, so its instructions keep their order."""
    stack = ("x87",)
    if re.fullmatch(r"fu?com(?:p?i|ip)", name):
        return Roles("read", stack, stack + FLAGS)
    if name.startswith("fcmov"):
        return Roles("read", stack + FLAGS, stack)
    if name == "fnstsw":
        return Roles("write", stack)
    order: Order = "barrier" if "st" in name else "free"
    return Roles("read", stack, stack, order=order) if name in _X87 else None


def _vector_roles(name: str) -> Roles | None:
    """To take a destination for an input too is always safe, so that is the default."""
    if name in _VECTOR_UNKNOWN:
        return None
    if name in _VECTOR_COMPARES:
        return Roles("read", writes=FLAGS)
    if name in _LEGACY_WRITES or name in _VEX_WRITES:
        return Roles("write")
    return Roles("update", vector([0], 128) if name in _IMPLICIT_MASK else ())


def access_size(name: str, operands: Sequence[str]) -> int:
    """How many bytes an instruction touches at most; 0 if that is not plain."""
    widths = [
        _BYTES[operand[1]] for operand in operands if operand[2:4] == "mm" and operand[1] in "xyz"
    ]
    if not widths:
        is_scalar = name[0] not in "fkv" and not name.startswith(("cvt", "p"))
        return _BYTES.get(name[-1], 0) if is_scalar else 0
    if scalar := re.fullmatch(r"v?(?:mov(ss|d)|mov(?:sd|q|[lh]p[sd]))", name):
        return 4 if scalar[1] else 8
    return widths[0] if re.match(r"v?mov", name) else 0

"""Turn virtual registers into FileCheck variables named after the opcode that defines them."""

import re
from collections import Counter

from checkgen.filecheck.pattern import Pattern, Piece
from checkgen.testfile.releases import Change, Release

_FLAGS = (
    "frame-setup frame-destroy nnan ninf nsz arcp contract afn reassoc nuw nsw exact nofpexcept"
    " nomerge disjoint"
)
_LATER_FLAGS = " unpredictable noconvergent nneg nusw samesign inbounds lr-split nonnull"
_RESULT = r"(?:(?:dead|undef) )*%\d+(?:\.[a-z0-9_]+)?(?::[a-z0-9_]+)?(?:\([<>a-z0-9 ]+\))?"
_REGISTER = re.compile(r"(%\d+)\b")
_SHORT_NAMES = {
    "IMPLICIT_DEF": "DEF",
    "GLOBAL_VALUE": "GV",
    "CONSTANT": "C",
    "FCONSTANT": "C",
    "MERGE_VALUES": "MV",
    "UNMERGE_VALUES": "UV",
    "INTRINSIC": "INT",
    "INTRINSIC_W_SIDE_EFFECTS": "INT",
    "INSERT_VECTOR_ELT": "IVEC",
    "EXTRACT_VECTOR_ELT": "EVEC",
    "SHUFFLE_VECTOR": "SHUF",
}


def name_registers(lines: list[str], release: Release) -> tuple[list[str], dict[str, str]]:
    """The lines with variables, and the register of each variable."""
    flags = "|".join((_FLAGS + _LATER_FLAGS * release.has(Change.MORE_MIR_FLAGS)).split())
    definition = re.compile(rf" *({_RESULT}(?:, {_RESULT})*) = (?:(?:{flags}) )*([A-Zt]\w+)")
    names: dict[str, str] = {}
    counts: Counter[str] = Counter()
    result = []
    for line in lines:
        defining = definition.match(line)
        defined = defining[1].count("%") if defining else 0
        pieces = _REGISTER.split(line)
        for count, index in enumerate(range(1, len(pieces), 2)):
            register = pieces[index]
            if defining and count < defined:
                if register not in names:
                    stem = _stem(defining[2])
                    names[register] = f"{stem}{counts[stem] or ''}"
                    counts[stem] += 1
                pieces[index] = f"[[{names[register]}:%[0-9]+]]"
            elif register in names:
                pieces[index] = f"[[{names[register]}]]"
        result.append("".join(pieces))
    return result, {name: register for register, name in names.items()}


def define_at_first_use(
    lines: list[str], registers: dict[str, str], values: dict[str, str]
) -> list[str]:
    """Mend named lines from which a filter has removed some definitions.

    `values` is what FileCheck's variables hold by now: an earlier function may have left the same.
    """

    def respell(piece: Piece) -> str:
        if piece.name not in registers:
            return piece.written
        holds_it = values.get(piece.name) == registers[piece.name]
        values[piece.name] = registers[piece.name]
        return piece.written if holds_it else f"[[{piece.name}:%[0-9]+]]"

    return [Pattern.parse(line).respelled(respell) for line in lines]


def _stem(opcode: str) -> str:
    stem = opcode.removeprefix("G_")
    if stem.endswith("_PSEUDO"):
        stem = stem[:7]  # Quirk: the first seven characters are kept, not the last seven cut.
    stem = _SHORT_NAMES.get(stem, stem)
    return f"{stem}_" if stem[-1:].isdigit() else stem

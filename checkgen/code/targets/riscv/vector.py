"""RISC-V's vector instructions, whose operands are as wide as the last `vsetvli` says."""

import re
from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from checkgen.code.instruction import Instruction, Words
from checkgen.code.machine import Effect, Machine, Place, Units, is_spill

SETTINGS = ("vl", "vtype")

_SETTING = re.compile(r"vseti?vli (\w+), (\w+), e(\d+), m(f?)([1248]), t([au]), m([au])")
_WHOLE = re.compile(r"v(mv|l|s)([1248])r(?:e\d+)?\.v")
_ACCESS = re.compile(r"v([ls])(?:m|(?:s|([uo]x))?(?:seg([2-8]))?ei?(\d+))\.v")
_COMPUTES = Words(
    r"f?w?(?:add|r?sub|mul|r?div|rem|min|max)(?:u|su)? mulh(?:s?u)? f?neg fabs not andn? x?or"
    r" w?sll n?sr[la] ss(?:r[la]|ubu?) saddu? a(?:add|sub)u? smul nclipu? [sz]ext f?merge f?mv id"
    r" iota f?slide1?(?:up|down) rgather(?:ei16)? compress m?(?:adc|sbc) fsgnj[nx]?"
    r" f(?:sqrt|rsqrt7|rec7|class) f?[wn]?cvt(?:u|bf16)? ms(?:eq|ne|[lg][te]u?)"
    r" mf(?:eq|ne|[lg][te]) m(?:n?and|n?or|xn?or|andn|orn) m(?:not|mv|set|clr) ms[bio]f cpop first"
    r" f?w?red\w+ ro[lr] b?rev8? c[lt]z clmulh? f?w?n?m(?:acc|sac|add|sub)(?:u|su|us|bf16)?"
)
_UPDATES = Words(r"f?w?n?m(?:acc|sac|add|sub)(?:u|su|us|bf16)? slideup")
_GIVES_MASK = Words(r"ms(?:eq|ne|[lg][te]u?) mf(?:eq|ne|[lg][te]) madc msbc")
_COMMUTES = Words(r"v(?:add|and|x?or|mul|mulhu?|m(?:in|ax)u?)\.vv vm(?:n?and|n?or|xn?or)\.mm")


class Configuration(NamedTuple):
    element: int
    group: float
    keeps_tail: bool
    keeps_masked: bool
    may_be_empty: bool


def configurations(
    lines: Sequence[str], effects: Sequence[tuple[Effect, ...]]
) -> list[Configuration | None]:
    """What holds at each line on every path to it; None where that is not one thing."""
    at_label: dict[str, Configuration | None] = {}
    while True:
        before = dict(at_label)
        found: list[Configuration | None] = []
        current, is_reached = None, True
        for line, line_effects in zip(lines, effects, strict=True):
            flow, target = (
                (line_effects[0].flow, line_effects[0].target) if line_effects else ("", "")
            )
            if flow in ("label", "branch", "jump") and is_reached:
                at_label[target] = _common(at_label.get(target, current), current)
            if flow == "label":
                current, is_reached = at_label.get(target), target in at_label
            elif line.startswith("vset"):
                current = _configuration(line, current)
            elif flow in ("call", "indirect") or (
                line_effects and line_effects[0].kind == "unknown"
            ):
                current = None
            elif flow in ("jump", "tail", "return"):
                current, is_reached = None, False
            found.append(current)
        if at_label == before:
            return found


def _common(one: Configuration | None, other: Configuration | None) -> Configuration | None:
    if not (one and other) or one[:2] != other[:2]:
        return None
    return Configuration(*one[:2], *(a or b for a, b in zip(one[2:], other[2:], strict=True)))


def _configuration(line: str, last: Configuration | None) -> Configuration | None:
    found = _SETTING.fullmatch(line)
    if not found:
        return None
    result, length, element, fractional, group, tail, masked = found.groups()
    may_be_empty = length == "0" or not (length.isdigit() or length == "zero")
    if result == length == "zero":
        may_be_empty = not last or last.may_be_empty
    registers = 1 / int(group) if fractional else int(group)
    return Configuration(int(element), registers, tail == "u", masked == "u", may_be_empty)


def decode(machine: Machine, instruction: Instruction, now: Configuration | None) -> Effect | None:
    name, operands = instruction.opcode, instruction.operands
    key, place = machine.operand(instruction.code)[0], Place(is_spill=is_spill(instruction.comment))
    if len(operands) < (1 if name in ("vid.v", "vmset.m", "vmclr.m") else 2):
        return None

    def units(widths: Sequence[float]) -> list[Units]:
        return [
            _group(machine.operand(operand)[1], width)
            for operand, width in zip(operands, [*widths, *[1] * len(operands)], strict=False)
        ]

    if whole := _WHOLE.fullmatch(name):
        first, *rest = units([int(whole[2])] * 2)
        if whole[1] == "s":
            return Effect(key, sum(rest, first), order="store", place=place)
        if whole[1] == "l":
            return Effect(key, sum(rest, ()), first, order="load", place=place)
        return (
            Effect(key, rest[0], first, kind="copy")
            if list(map(len, rest)) == [len(first)]
            else None
        )
    if not now:
        return None
    is_masked = operands[-1] == "v0.t"
    is_kept = now.keeps_tail or (is_masked and now.keeps_masked)
    if access := _ACCESS.fullmatch(name):
        own = now.group * int(access[4]) / now.element if access[4] else 1
        first, *rest = units([ceil(now.group if access[2] else own) * int(access[3] or 1), 1, own])
        reads = sum(rest, SETTINGS)
        if access[1] == "s":
            return Effect(key, first + reads, order="store", place=place)
        return Effect(key, reads + first if is_kept else reads, first, order="load", place=place)
    stem, _, form = name[1:].partition(".")
    if stem not in _COMPUTES:
        return None
    widths = _widths(stem, form, now)
    # The mask is the last operand, and is one register whatever the others are.
    has_mask = is_masked or (form.endswith("m") and len(form) == 3)
    first, *rest = units(widths[: len(operands) - has_mask])
    if not rest and name in _COMMUTES:
        return None
    is_kept |= (stem in _UPDATES) or ("red" in stem and now.may_be_empty)
    reads = sum(rest, ()) + first * (is_kept and operands[0][0] == "v") + SETTINGS
    return Effect(key, reads, first, commutes=len(rest[0]) if name in _COMMUTES else 0)


def _widths(stem: str, form: str, now: Configuration) -> list[float]:
    """How many registers each operand takes, should it be a vector."""
    group = now.group
    if form in ("mm", "m", "s.x", "x.s", "s.f", "f.s"):
        return [group if stem == "iota" else 1]
    if "red" in stem:
        return [1, group, 1]
    if stem in ("sext", "zext"):
        return [group, group / int(form[2:])] if form in ("vf2", "vf4", "vf8") else [group, group]
    if stem == "rgatherei16":
        return [group, group, group * 16 / now.element]
    if stem == "compress":
        return [group, group, 1]
    is_widening = stem.startswith(("w", "fw"))
    has_wide_source = form[:1] == "w" or form.endswith(".w") or stem == "ncvt"
    result = 1 if stem in _GIVES_MASK else group * (1 + is_widening)
    return [result, group * (1 + has_wide_source), group]


def _group(units: Units, width: float) -> Units:
    if len(units) != 1 or units[0][0] != "v":
        return units
    return tuple(f"v{int(units[0][1:]) + step}" for step in range(ceil(width)))


def find_copies(
    lines: Sequence[str],
    effects: list[tuple[Effect, ...]],
    configurations: Sequence[Configuration | None],
) -> None:
    """`vmv.v.v` is a plain copy of a value that was made under the same settings."""
    made: set[Units] = set()
    for row, (line, now) in enumerate(zip(lines, configurations, strict=True)):
        for effect in effects[row]:
            source = effect.reads[: -len(SETTINGS)]
            if line.startswith("vmv.v.v ") and source in made:
                effects[row] = (effect._replace(reads=source, kind="copy"),)
            made = {part for part in made if set(part).isdisjoint(effect.writes)}
            if effect.flow or line.startswith("vset") or not now or now.keeps_tail:
                made = set()
            elif _is_elementwise(line, effect, now):
                made.add(effect.writes)


def _is_elementwise(line: str, effect: Effect, now: Configuration) -> bool:
    """Whether an instruction gives `vl` elements of the current width, and nothing beyond them."""
    stem, _, form = line.partition(" ")[0][1:].partition(".")
    is_whole = effect.kind == "operation" and effect.order == "free" and "vl" in effect.reads
    return (
        is_whole and not stem.startswith(("w", "fw")) and _widths(stem, form, now)[0] == now.group
    )

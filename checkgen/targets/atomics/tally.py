"""How many atomics a function has, of which form and how wide."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from checkgen.targets.atomics.bare import bare_lines
from checkgen.targets.atomics.classify import AtomicOperation, Lowering

Form = Literal["native", "cas-loop", "libcall"]

_NOUNS = {"native": "atomic", "cas-loop": "loop", "libcall": "library call"}
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight")
_IR_TYPE = re.compile(r"(?<![\w%@.])(?:<(\d+) x )?(?:i(\d+)|(half|bfloat|float|double|fp128))\b")
_FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "fp128": 128}
_PTX_TYPE = re.compile(r"(?:atom|red|ld|st)\..*?(?:\.v(\d))?\.(?:[bsuf]|bf)(\d+)(?:x(\d))?(?: |$)")
_LIBCALL_BYTES = re.compile(r"__aarch64_[a-z]+(\d+)_|__.*_(\d+)$")
_A64 = r"(?:cas|swp|ld|st)[a-z]*"
# The first that matches the statement gives its bits. A group holds them, if there is one.
_WIDTHS = tuple(
    (re.compile(pattern), bits)
    for pattern, bits in (
        (r"(?:global|flat|buffer|ds|s)_\w*_pk_|ds_pk_", 32),
        (r"(?:global|flat|buffer|ds|s)_\w+_[biuf](\d+)\b", 0),
        (r"(?:global|flat|buffer|s|s_buffer)_atomic_\w+_x2\b", 64),
        (r"(?:global|flat|buffer|s|s_buffer)_atomic_", 32),
        (r"i\d\d\.atomic\.[a-z]+(\d+)", 0),
        (r"i(\d\d)\.atomic\.", 0),
        (r"lock cmpxchg16b", 128),
        (r"lock cmpxchg8b|(?:lock \w+|xchg)q ", 64),
        (r"(?:lock \w+|xchg)l ", 32),
        (r"(?:lock \w+|xchg)w ", 16),
        (r"(?:lock \w+|xchg)b ", 8),
        (r"(?:amo\w+|lr|sc)\.q\b", 128),
        (r"(?:amo\w+|lr|sc)\.d\b", 64),
        (r"(?:amo\w+|lr|sc)\.w\b", 32),
        (r"amo\w+\.h\b", 16),
        (rf"amo\w+\.b\b|{_A64}b w", 8),
        (rf"{_A64}h w", 16),
        (rf"(?:casp[al]*|{_A64}p[al]*) .*\bx\w+, \[", 128),
        (rf"(?:casp[al]*|{_A64}xp) .*\bw\w+, \[|{_A64} .*\bx\w+, \[", 64),
        (rf"{_A64} .*\bw\w+, \[", 32),
    )
)


class Tally(NamedTuple):
    """The atomics of one form and width."""

    form: Form
    bits: int
    """0 where the instruction does not tell."""
    number: int


def tally(lowering: Lowering, lines: Sequence[str]) -> tuple[Tally, ...]:
    """`lines` are those that were classified."""
    atomics = [each for each in lowering.operations if each.instruction.role != "fence"]
    if any(each.retried for each in atomics):
        # The load that feeds a loop is a part of it.
        atomics = [each for each in atomics if each.instruction.role != "access"]
    counts = Counter((_form(each), _bits(each, lines)) for each in atomics)
    return tuple(Tally(form, bits, number) for (form, bits), number in sorted(counts.items()))


def in_words(tallies: Sequence[Tally]) -> str:
    """Such as `one 128-bit loop` or `four native 32-bit atomics`."""
    phrases = []
    for form, bits, number in tallies:
        count = _NUMBERS[number] if number < len(_NUMBERS) else str(number)
        adjectives = "native " * (form == "native") + f"{bits}-bit " * bool(bits)
        phrases.append(f"{count} {adjectives}{_NOUNS[form]}{'s' * (number > 1)}")
    return " and ".join(phrases) or "no atomic"


def _form(operation: AtomicOperation) -> Form:
    if operation.instruction.role == "libcall":
        return "libcall"
    return "cas-loop" if operation.retried else "native"


def _bits(operation: AtomicOperation, lines: Sequence[str]) -> int:
    name = operation.instruction.name
    if operation.instruction.role == "libcall":
        size = _LIBCALL_BYTES.match(name)
        return 8 * int(size[1] or size[2]) if size else 0
    # x86's `lock` may stand on the line above its instruction.
    texts = (each.text for each in bare_lines(lines[operation.row : operation.row + 2]))
    text = next((each[each.index(name) :] for each in texts if name in each), "")
    if name.startswith(("atomicrmw", "cmpxchg", "load atomic", "store atomic")):
        if not (found := _IR_TYPE.search(text)):
            return 0
        return int(found[1] or 1) * int(found[2] or _FLOAT_BITS[found[3]])
    if found := _PTX_TYPE.match(text):
        return int(found[1] or 1) * int(found[2]) * int(found[3] or 1)
    for pattern, bits in _WIDTHS:
        if found := pattern.match(text):
            return bits or int(found[1])
    return 0

"""What a target must say about its instructions, for two versions to be compared as dataflow.

Registers are cut into units that never overlap, such as the two halves of AArch64's `x0`.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple, Protocol

from checkgen.code.atomic import Queue
from checkgen.code.instruction import REMEMBERED_LINES, Instruction, parse_line
from checkgen.code.ir_types import ValueType
from checkgen.code.signature import Signature

Units = tuple[str, ...]
Order = Literal["free", "load", "store", "barrier", "fixed"]
"""No memory access may cross a `barrier`, and nothing at all may cross what is `fixed`."""
Flow = Literal["", "label", "block", "branch", "jump", "indirect", "call", "tail", "return", "stop"]
"""A `label` starts a block that may be jumped to, and a `block` one that is only fallen into."""
Lanes = Literal["", "active", "all"]
Bound = Literal["", "and", "or", "xor", "first", "mask"]

_BLOCK_LABEL = re.compile(r"(?:\.?L|\$L__)BB\d+_\d+")
_BLOCK_COMMENT = re.compile(r"%bb\.\d+:")
_FUNCTION_NUMBER = re.compile(r"(?<![\w$])([Ll](?:CPI|JTI))\d+(?=_\d)")
CONSTANT_POOL = re.compile(r"(?<![\w$])[Ll]CPI(?![A-Za-z])")
_INLINE_ASSEMBLY = re.compile(r"(?:#|//|;|;;#) ?(?:(APP|ASMSTART|InlineAsm Start)|NO_APP|ASMEND)")
_NOISE = re.compile(
    r"|.*(?: Spill| Reload)|(?:kill|implicit-def): .*|(?:imm )?= ?-?\w+|%[-\w.$]+|TAILCALL"
    r"|(?:=> ?)?(?:This|Parent|Child|in) (?:Inner )?Loop.*|-- End function"
    r"|[xyz]mm\d+ = mem\[0\](?:,zero)*|callseq .*"
)
_DECODED_REGISTER = re.compile(r"(?<=\b[xyz]mm)\d+|(?<=%k)\d")
_NOTE = re.compile(r"\.(?:cfi_|seh_|p2align|loc )")
_FRAME_REGISTER = re.compile(r"\.(?:cfi_def_cfa|seh_setframe)")
_LOCAL_LABEL = re.compile(r"\.?L\w+")


class Place(NamedTuple):
    """The memory that an instruction touches, or more."""

    base: Units = ()
    form: str = ""
    """What else the address holds, the offset aside."""
    offset: int | None = None
    size: int = 0
    space: str = ""
    """Two spaces with different names never overlap."""
    is_spill: bool = False


class Effect(NamedTuple):
    """One operation. Equal keys on equal values give equal values."""

    key: str
    """The instruction without its choice of registers."""
    reads: Units = ()
    writes: Units = ()
    zeroes: Units = ()
    clobbers: Units = ()
    """Units that it may or may not change."""
    order: Order = "free"
    place: Place = Place()
    kind: Literal["operation", "copy", "constant", "unique", "unknown"] = "operation"
    """A `constant` may be repeated like a copy. What is `unique` differs each time it is run."""
    flow: Flow = ""
    target: str = ""
    """A label or a callee."""
    commutes: int = 0
    """The number of units in each of its first two operands, if they may trade places."""
    is_hidden: bool = False
    """Whether a regular expression stands for a part of its address."""
    lanes: Lanes = ""
    """On a GPU, the lanes that it reads. It writes only the active ones, unless this is empty."""
    bound: Bound = ""
    """For a set of lanes: how it follows from its operands, or that it lies within the first
    of them or within the active lanes."""


class Counters(Protocol):
    """For a function on a machine whose code must itself wait for memory operations to end."""

    has_caller: bool

    def limits(self, line: str) -> Mapping[str, int]:
        """How many operations of each queue a wait lets go on. Empty for any other line."""

    def queues(self, effect: Effect) -> tuple[Queue, ...]: ...

    def sent(self, effect: Effect) -> Units:
        """What an operation that `holds_sources` may still be reading."""

    def merged(self, effect: Effect) -> Units:
        """What a load reads only to keep a part of it."""

    def role(self, effect: Effect) -> str:
        """`load`, `store`, `atomic` or `fence`; empty if the memory model does not speak of it."""


class Machine:
    """Reads one target's assembly. A subclass gives the roles and the calling convention."""

    register: re.Pattern[str]
    comment: re.Pattern[str]
    scratch: frozenset[str] = frozenset()
    """Units that are dead at a return unless they hold the result."""
    saved: frozenset[str] = frozenset()
    """Units that a callee gives back without looking at them."""
    state: frozenset[str] = frozenset()
    """Units that a callee both sees and gives back. Any other may be lost, yet must be kept."""
    call_results: Units = ()
    mask: Units = ()
    """The units that say which lanes are active."""
    can_be_run = True
    """Whether validation has an executor for it."""

    def __init__(self) -> None:
        self._line = lru_cache(REMEMBERED_LINES)(self._read_line)
        self._register = cache(lambda name: (self.blank(name), self.units(name)))
        self.operand = lru_cache(REMEMBERED_LINES)(self._read_operand)

    def units(self, register: str) -> Units:
        raise NotImplementedError

    def blank(self, register: str) -> str:
        """What a key keeps of a register, such as its width."""
        raise NotImplementedError

    def spelling(self, unit: str) -> str:
        """The register that a unit is a part of."""
        return unit.partition(".")[0]

    def with_name(self, register: str, name: str) -> str:
        """How a summary spells a register whose value it calls `name`."""
        return name

    def destination(self, units: list[str], unit: str) -> int:
        """Which of an instruction's mentions of a unit is the one that it writes."""
        return units.index(unit)

    def decode(self, instruction: Instruction) -> tuple[Effect, ...] | None:
        """The effects of an instruction, which all read before any writes; None if unknown."""
        raise NotImplementedError

    def results(self, types: Sequence[ValueType] | None, own: Signature, used: set[str]) -> Units:
        """The units that may hold a result, given those that the function writes."""
        return ()

    def arguments(self, callee: Signature) -> Units:
        """The units that may hold arguments."""
        return ()

    def is_usual(self, signature: Signature) -> bool:
        """Whether its calling convention is the one described here."""
        return not signature.convention

    def is_per_lane(self, unit: str) -> bool:
        return False

    def counters(self, source: Sequence[str]) -> Counters | None:
        """For the function with this IR. None where the hardware waits for memory by itself."""
        return None

    def constant_loads(self, header: str) -> tuple[str, ...]:
        """How the opcodes start that, given only this function's arguments, read a constant."""
        return ()

    def registers_allotted(self, names: Iterable[str]) -> int:
        """How many registers a function that names these is charged for; 0 if they are free."""
        return 0

    def is_wait(self, opcode: str) -> bool:
        return False

    def for_code(self, lines: Sequence[str]) -> "Machine":
        """The machine that reads these lines best."""
        return self

    def without_patterns(self, line: str) -> str:
        """The line with plain text for the regular expressions that generated checks have."""
        return line

    def effects(self, lines: Sequence[str]) -> list[tuple[Effect, ...]]:
        """The effects of each line. Comments and hints have none."""
        found = list(map(self._line, lines))
        is_inline = False
        for row in [row for row, line in enumerate(lines) if line[:1] in "#;/" and line]:
            if marker := _INLINE_ASSEMBLY.match(lines[row]):
                is_inline = bool(marker[1])
            elif is_inline:
                found[row] = (self._inline_comment(lines[row]),)
        return found

    def unknown(self, code: str) -> tuple[Effect, ...]:
        """The best guess, which may show a difference but never proves that there is none."""
        units = self.operand(code)[1]
        return (Effect(code, units, units, order="fixed", kind="unknown"),)

    def transfer(self, code: str, flow: Flow, reads: Collection[str] = ()) -> tuple[Effect, ...]:
        """A branch, jump or call to its last operand."""
        head, _, target = code.rpartition(" ")
        key, units = self.operand(head)
        if not _BLOCK_LABEL.fullmatch(target):
            if flow == "branch" or target.startswith(".L") or target[:1].isdigit():
                return (self.unknown(code)[0],)
            key, flow = f"{key} {target}", "tail" if flow == "jump" else flow
        return (Effect(key, (*units, *reads), order="fixed", flow=flow, target=target),)

    def parse(self, line: str) -> Instruction:
        return parse_line(line, "asm", self.comment)

    def without_noise(self, line: str) -> str:
        """A line, less a comment that says nothing beyond the code."""
        instruction = self.parse(line)
        code = _with_label(instruction)
        is_noise = "{{.*#+}}" not in line and _NOISE.fullmatch(instruction.comment)
        return code if code and is_noise else line

    def _read_line(self, line: str) -> tuple[Effect, ...]:
        line = self.without_patterns(line)
        instruction = self.parse(_FUNCTION_NUMBER.sub(r"\1", line) if "I" in line else line)
        code, label, comment = instruction.code, instruction.label, instruction.comment
        if label:
            if not code and _BLOCK_LABEL.fullmatch(label):
                return (Effect("block", flow="label", target=label),)
            if not code and _LOCAL_LABEL.fullmatch(label):
                return (Effect(f"{label}:", order="barrier"),)
            return self.unknown(_with_label(instruction))
        if not code and _BLOCK_COMMENT.match(comment):
            return (Effect("block", flow="block"),)
        # A comment may be all that shows a constant, an encoding or a barrier for the compiler.
        remark = "" if _NOISE.fullmatch(comment) else _DECODED_REGISTER.sub("", comment)
        if not code:
            return (Effect(f"# {remark}", order="barrier"),) if remark else ()
        if _NOTE.match(code):
            # The unwinder reads the register that holds the frame.
            frame = self.operand(code)[1] if _FRAME_REGISTER.match(code) else ()
            return (Effect(code, frame, order="barrier"),)
        try:
            found = self.decode(instruction)
        except (IndexError, KeyError, ValueError):  # Operands are missing, or of the wrong sort.
            found = None
        if found is None or any(map(_is_uneven_copy, found)):
            return self.unknown(code)
        return tuple(_with_remark(effect, remark) for effect in found) if remark else found

    def _read_operand(self, text: str) -> tuple[str, Units]:
        """The text without its choice of registers, and their units."""
        pieces = self.register.split(text)
        units: Units = ()
        for index in range(1, len(pieces), 2):
            pieces[index], more = self._register(pieces[index])
            units += more
        return "".join(pieces), units

    def _inline_comment(self, line: str) -> Effect:
        """Tests stand in for real instructions with comments such as `; def v0` and `; use v0`."""
        key, units = self.operand(line)
        words = line.split()
        reads, writes = () if "def" in words else units, () if "use" in words else units
        return Effect(key, reads, writes, order="barrier")


def _with_label(instruction: Instruction) -> str:
    label, code = instruction.label, instruction.code
    return f"{label}: {code}".rstrip() if label else code


def _is_uneven_copy(effect: Effect) -> bool:
    return effect.kind == "copy" and len(effect.reads) != len(effect.writes)


def _with_remark(effect: Effect, remark: str) -> Effect:
    kind = "operation" if effect.kind == "copy" else effect.kind
    return effect._replace(key=f"{effect.key} # {remark}", kind=kind)


def is_spill(comment: str) -> bool:
    return comment.endswith((" Spill", " Reload"))


def only_if(condition: object, units: Units) -> Units:
    return units if condition else ()


def numbered(form: str, *spans: range) -> Units:
    return tuple(form.format(number) for span in spans for number in span)


@cache
def shared(kind: Callable[..., Machine], *settings: object) -> Machine:
    """Subtargets that read alike share one machine, and with it one comparison."""
    return kind(*settings)

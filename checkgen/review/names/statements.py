"""Split a check's pattern into its shape and the names that a renaming could change."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise, starmap
from typing import NamedTuple

from checkgen.code.instruction import HOLE, REMEMBERED_LINES, Instruction, Syntax, parse_line
from checkgen.code.targets.nvptx import target as nvptx
from checkgen.code.triples import target_of
from checkgen.filecheck.pattern import MASKED_VARIABLE, Pattern, read_piece

# A name starts with its kind.
VARIABLE, VIRTUAL, LABEL, PHYSICAL, FIXED = "vrlpf"

Assertion = tuple[str, str]
"""A directive's suffix and its pattern."""


class Statement(NamedTuple):
    directive: str
    text: str
    shape: str
    names: tuple[str, ...]
    """One for each hole."""
    spellings: tuple[str, ...]
    defines: tuple[str, ...]
    opcode: str
    """Empty unless this asserts that there is an instruction."""
    instruction: Instruction
    """Read from the shape."""

    def respelled(self, spellings: Iterable[str]) -> str:
        pieces = self.shape.split(HOLE)
        return "".join(piece + name for piece, name in zip(pieces, (*spellings, ""), strict=True))


_ASM_LABEL = (
    r"(?<!\w)(?:\.?L|\$L__|L\.\.|\$|\.|L#)?(?:BB|CPI|JTI|PC)\d+_\d+\b|%bb\.\d+"
    r"|(?<![\w$])(?:\.?L|\$L__|L\.\.|\$)(?:tmp|pcrel_hi|func_\w+?|post_getpc|loh|exception)\d+\b"
    r"|(?:(?<=: [#;@!] )|(?<=: // )|(?<=: ## ))%[-\w.$]+$"
)
_LABELS = {
    "asm": _ASM_LABEL,
    "ptx": rf"{_ASM_LABEL}|{nvptx.LABELS}",
    "mir": r"(?:(?<=%)|^)bb\.\d+",
}
_VIRTUALS = {
    "ptx": nvptx.NVPTX.virtual_registers,
    "ir": r"(?<=%)[-\w.$]+",
    "mlir": r"(?<=[%^])[-\w.$]+",
    "mir": r"%(?:\d+\b|(?!(?:bb|stack|fixed|const|subreg|ir|jump)\b[-.])[A-Za-z_]\w*)",
}
_BEFORE_IR_TYPE = (
    *(f" {word} " for word in ("alloca", "getelementptr", "inbounds", "nuw", "nusw", "load")),
    *(f" {word} " for word in ("atomic", "volatile", "x", "to", "phi")),
    *(f"{word}(" for word in ("byval", "byref", "sret", "elementtype", "alloca", "preallocated")),
    "@",
)
_AFTER_IR_TYPE = ("*", " %", " @", " undef", " poison", " zeroinitializer", " = type ")
_IR_LABEL = re.compile(r"[-\w.$]+:")
_ASM_LABEL_LINE = re.compile(r"(?:(?:#+|//|[;@!]) )?\n:|.*(?:__local_depot\n\[|callseq \n)|\w+\n :")
_PTX_RESULT = re.compile(r"(?:^|; )(?:@!?\n )?[a-z][\w.:]* (\{[^}]*\}|\n(?:\|\n)?),")
_SYMBOL_OPERAND = re.compile(r"(?:call[lq]?|tail|bl|b|j|jal|jmp) [A-Za-z_]\w*(?: |$)")
_SYMBOL_LEADS = ("hi(", "lo(", ":lo12:", ":got:", "16:")


class Reader:
    """Reads the patterns of one language and target, each distinct one once."""

    def __init__(self, language: Syntax, target: str = "") -> None:
        self.language = language
        self._bare_registers = target_of(target).bare_registers
        self._tokens = _token_pattern(language, target if language == "asm" else "")
        self._statement = lru_cache(REMEMBERED_LINES)(self._read)
        self._shapes: dict[str, tuple[Sequence[int], Sequence[int], Instruction]] = {}

    def read(self, assertions: Iterable[Assertion]) -> list[Statement]:
        return list(starmap(self._statement, assertions))

    def _read(self, directive: str, text: str) -> Statement:
        pieces, names, spellings, position = [], [], [], 0
        for (start, end), kind in () if directive.endswith("}") else self._find_names(text):
            spelling = text[start:end]
            pieces.append(text[position:start])
            spellings.append(spelling)
            names.append(kind + (read_piece(spelling).name if kind == VARIABLE else spelling))
            position = end
        pieces.append(text[position:])
        shape = HOLE.join(pieces)
        if shape not in self._shapes:
            types = _types_and_globals(pieces) if self.language == "ir" else ()
            self._shapes[shape] = types, self._results(shape), parse_line(shape, self.language)
        fixed, results, instruction = self._shapes[shape]
        for hole in fixed:
            if names[hole].rstrip("0123456789") != "vGLOB":
                names[hole] = FIXED + names[hole][1:]
        defines = tuple(map(names.__getitem__, results)) if results else ()
        if directive == "SAME" and self.language == "ir" and text.endswith("{"):
            defines = tuple(names)
        elif self.language == "mlir":  # Any operation may introduce the arguments of its regions.
            bound = (
                name for name, written in zip(names, spellings, strict=True) if binding(written)
            )
            defines = tuple(dict.fromkeys((*defines, *bound)))
        opcode = "" if directive.startswith(("NOT", "LABEL", "SAME")) else instruction.opcode
        return Statement(
            directive, text, shape, tuple(names), tuple(spellings), defines, opcode, instruction
        )

    def _find_names(self, text: str) -> Sequence[tuple[tuple[int, int], str]]:
        """The span and kind of each name."""
        if self.language == "ir" and text.endswith(":") and _IR_LABEL.fullmatch(text):
            return [((0, len(text) - 1), VIRTUAL)]
        tokens = self._tokens.finditer(
            Pattern.parse(text).masked if "[[" in text or "{{" in text else text
        )
        found = [(token.span(kind), kind) for token in tokens if (kind := token.lastgroup)]
        if self.language != "asm":
            return found
        if not found:
            return [(span, PHYSICAL) for span in self._bare_registers(text)]
        # A symbol may be spelled like a register.
        direct = _SYMBOL_OPERAND.match(text)
        return [
            (span, kind)
            for span, kind in found
            if kind != PHYSICAL or not (direct or text.endswith(_SYMBOL_LEADS, 0, span[0]))
        ]

    def _results(self, shape: str) -> Sequence[int]:
        """The holes whose names this line defines."""
        language = self.language
        if language == "ir" and shape.startswith(("\n:", "define ")):
            return range(shape.count(HOLE))
        if language == "mlir" and not shape.startswith(("%", HOLE)):
            return range(shape.count(HOLE) if shape.startswith("^") else 0)
        if language in ("asm", "ptx") and _ASM_LABEL_LINE.match(shape):
            return range(shape.count(HOLE))
        if language == "ptx":
            spans = (result.span(1) for result in _PTX_RESULT.finditer(shape))
            return [
                hole
                for start, end in spans
                for hole in range(shape.count(HOLE, 0, start), shape.count(HOLE, 0, end))
            ]
        is_block = language == "mir" and shape.startswith(HOLE) and shape.endswith(":")
        if is_block or (language == "ir" and shape == HOLE):
            return [0]
        # WebAssembly writes a result as `$push0=,`.
        return range(shape.count(HOLE, 0, max(shape.find(" = "), shape.find("\n=,") + 1)))


def reader_for(language: Syntax, triple: str) -> Reader:
    """One for all tests, which have many lines in common."""
    return _shared_reader(language, "".join(target_of(triple).architectures[:1]))


_shared_reader = cache(Reader)


def _types_and_globals(pieces: Sequence[str]) -> list[int]:
    """The holes in a line of IR that stand for a named type or a global, not for a value."""
    return [
        hole
        for hole, (lead, rest) in enumerate(pairwise(pieces))
        if lead.removesuffix("%").endswith(_BEFORE_IR_TYPE)
        or rest.startswith(_AFTER_IR_TYPE)
        or rest == " "
        or lead.removesuffix("%").endswith("{ ")
        or (lead.removesuffix("%").endswith(", ") and rest.startswith(" }"))
    ]


def binding(spelling: str) -> str:
    """What a variable's spelling holds besides its name: the pattern that defines it, if any."""
    return read_piece(spelling).beside_name


@cache
def _token_pattern(language: Syntax, target: str) -> re.Pattern[str]:
    virtual = _VIRTUALS.get(language) or target_of(target).virtual_registers
    registers = rf"(?:{target_of(target).registers})(?![\w@$])"
    physical = {"asm": registers, "mir": r"\$(?!noreg\b)\w+"}.get(language)
    kinds = {VARIABLE: MASKED_VARIABLE, LABEL: _LABELS.get(language), VIRTUAL: virtual}
    named = [f"(?P<{kind}>{form})" for kind, form in (kinds | {PHYSICAL: physical}).items() if form]
    # Strings without variables are matched first, so that nothing in them is a name.
    forms = "|".join([rf'"(?>(?:(?!{MASKED_VARIABLE})[^"\[])*)"', *named])
    if language in ("ir", "text"):
        # Long lines with few names: stride over what cannot start one.
        return re.compile(rf'(?:(?<!%)[^\x02"%]++)?(?:{forms}|.|$)')
    return re.compile(forms)

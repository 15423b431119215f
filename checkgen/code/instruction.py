"""Read a line of assembly, IR, MIR or MLIR, or the FileCheck pattern for one."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from checkgen.filecheck.pattern import Pattern

Syntax = Literal["asm", "ptx", "ir", "mir", "mlir", "text"]
"""`text`, such as an analysis or an encoding, has no instructions."""

HOLE = "\n"
"""May stand in a line for a register, label or variable. No pattern can hold it."""

REMEMBERED_LINES = 1 << 15
"""Generated code repeats itself, so whatever is worked out about a line is kept."""

# A comment marker follows a blank. That keeps PTX's closing `;`, ARM's `#1` and IR's `@name`.
_ANY_COMMENT = re.compile(r"//|(?<![^ \t])(?:;|(?:#+|@|!)(?![^ \t]))")
# The lookahead keeps `atom.shared::cluster.add` from being read as a label.
_LABEL = re.compile(r'([-\w.$]+|"[^"]*"):(?!:) *')
_MIR_LABEL = re.compile(r"(bb\.\d+).*:$")
# A brace opens a packet on Hexagon, and a scope in PTX. `@` starts a predicate.
_MNEMONIC = re.compile(
    r"(?:\{ (?:\.reg[^;]*; )?)?(?:@!?%?[\w\n]+ |[\n%]\d* = (?=Op))?"
    r"((?:(?:lock|rep\w*) )?[A-Za-z][\w.:]*)(?<!:)(?=[ ;{]|$)"
)
_ASSIGNMENT = re.compile(r"(?![.;@!])[^=#/]*?(?:[-+*|&^<>]*= ?(\w+)(?=\()| ([-+*/%|&^<>s]*=) )")
"""How Hexagon and BPF write most instructions."""
_IR_OPCODE = re.compile(
    r"(?:(?:%?\n|%[-\w.$]+) = )?(?:(?:must|no)?tail )?"
    r"(?!(?:define|declare|attributes|target|source_filename|module|to|cleanup|catch|filter)\b)"
    r"([a-z_]+)(?= |$)"
)
_OPCODES: dict[Syntax, tuple[re.Pattern[str], ...]] = {
    "asm": (_MNEMONIC, _ASSIGNMENT),
    "ptx": (_MNEMONIC, _ASSIGNMENT),
    "ir": (_IR_OPCODE,),
    "mir": (re.compile(r"(?:[^=]* = )?(?:[-a-z]+ )*((?:t2?)?[A-Z]\w*)"),),
    "mlir": (re.compile(r'(?:[%\n][^=]*= ?)?"?([A-Za-z_][\w$.]*)'),),
    "text": (),
}
_OPERAND = re.compile(r"(?:[^,(\[{]++|\([^)]*\)|\[[^\]]*\]|\{[^}]*\}|[^,])+")


class Instruction(NamedTuple):
    """A line. It has no opcode if it is only a comment or a directive, or starts with a label."""

    code: str
    """The line without its label and comment."""
    opcode: str = ""
    operand_text: str = ""
    label: str = ""
    comment: str = ""

    @property
    def operands(self) -> list[str]:
        """A comma in brackets separates none."""
        return [operand.strip() for operand in _OPERAND.findall(self.operand_text)]

    @property
    def is_predicated(self) -> bool:
        return self.code.startswith("@")


def parse_line(
    line: str, syntax: Syntax = "asm", comment_marker: re.Pattern[str] = _ANY_COMMENT
) -> Instruction:
    code, comment = line, ""
    if marker := comment_marker.search(line):
        code, comment = line[: marker.start()].rstrip(" \t"), line[marker.end() :].strip()
    if ":" in code and (label := (_MIR_LABEL if syntax == "mir" else _LABEL).match(code)):
        return Instruction(code[label.end() :], "", "", label[1], comment)
    for pattern in _OPCODES[syntax]:
        if found := pattern.match(code):
            operand_text = code[found.end() :].removesuffix(";").strip(" ")
            return Instruction(code, found[found.lastindex or 0], operand_text, "", comment)
    return Instruction(code, "", "", "", comment)


class Listing(NamedTuple):
    """A function's labels and instructions, each by itself. Their indices are called nodes."""

    instructions: list[Instruction]
    rows: list[int]
    """The index of each one's line."""


def read_listing(lines: Sequence[str], syntax: Syntax = "asm") -> Listing:
    """A FileCheck variable is replaced by its name."""
    instructions: list[Instruction] = []
    rows = []
    for row, line in enumerate(lines):
        for instruction in _instructions_on(line, syntax):
            # An assembler takes a prefix for an instruction of its own.
            if instructions and instructions[-1].code == "lock":
                instructions[-1] = parse_line(f"lock {instruction.code}")
            else:
                instructions.append(instruction)
                rows.append(row)
    return Listing(instructions, rows)


@lru_cache(REMEMBERED_LINES)
def _instructions_on(line: str, syntax: Syntax) -> list[Instruction]:
    plain = Pattern.parse(line).respelled(lambda piece: piece.name.removeprefix("$"))
    found = []
    for statement in _ANY_COMMENT.split(plain, 1)[0].split(";"):
        instruction = parse_line(" ".join(statement.split()).lstrip("{ "), syntax)
        while instruction.label:
            found.append(Instruction("", label=instruction.label))
            instruction = parse_line(instruction.code, syntax)
        if instruction.code and instruction.code[0] not in ".#":
            found.append(instruction)
    return found


class Words:
    """A set of mnemonics, given as regular expressions that blanks separate."""

    def __init__(self, forms: str) -> None:
        self._pattern = "|".join(forms.split())
        self._known: dict[str, bool] = {}

    def __contains__(self, word: str) -> bool:
        # Most reviews meet one target, so the others' patterns are never compiled.
        if word not in self._known:
            self._known[word] = bool(re.fullmatch(self._pattern, word))
        return self._known[word]

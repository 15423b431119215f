"""Cut the IR that a tool prints into functions."""

import re
from textwrap import dedent
from typing import NamedTuple

from checkgen.testfile.languages.ir import IR_NAME, unquote

_DEFINE = re.compile(rf"^[ \t]*define +([^@\n]*)@({IR_NAME})(\(.*\{{)$", re.M)
_IR_IN_MIR = re.compile(r"^--- \|\n((?:(?:  .*)?\n)*)", re.M)
_ATTRIBUTES = re.compile(r"[ \t]*; Function Attrs: ([\w\s():,]+)")


class IrFunction(NamedTuple):
    name: str
    spelling: str
    """The name as the IR spells it, with any quotes."""
    head: str
    """What stands between `define ` and the `@`."""
    signature: str
    """From the opening parenthesis through the opening brace."""
    attributes: str
    body: str
    position: int
    end: int


def embedded_ir(output: str) -> str:
    """The module at the top of MIR, or any other output as it is."""
    module = _IR_IN_MIR.search(output)
    return dedent(module[1]) if module else output


def cut_ir(text: str) -> list[IrFunction]:
    functions = []
    position = 0
    while (position := text.find("define ", position)) >= 0:
        line_start = text.rfind("\n", 0, position) + 1
        found = _DEFINE.match(text, line_start)
        end = text.find("\n}\n", position) if found else -1
        if not found or end < 0:
            position = text.find("\n", position) % (len(text) + 1)
            continue
        above = text.rfind("\n", 0, max(line_start - 1, 0)) + 1
        commented = _ATTRIBUTES.fullmatch(text, above, max(line_start - 1, 0))
        head, spelling, signature = found.groups()
        attributes = commented[1] if commented else ""
        body = text[found.end() + 1 : end]
        name = unquote(spelling)
        functions.append(
            IrFunction(name, spelling, head, signature, attributes, body, line_start, end)
        )
        position = end
    return functions


def variable_for(name: str) -> str:
    """What generated checks call a value, a label or a type."""
    spelled = re.sub(r"\W", "_", re.sub(r"^\.", "DOT", name)).upper()
    return f"TMP{name}" if name.isdigit() else spelled

"""Reads the functions of a PTX module."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from checkgen.behaviour.limits import ENTITY_CHARACTERS, Unsupported

_COMMENT = re.compile(r"//.*")
_HEADER = re.compile(
    r"^(?:\.\w+ +)*?\.(func|entry)\s+(?:\(([^)]*)\)\s*)?([\w$]+)\s*\(([^)]*)\)[^{};]*\{", re.M
)
_STATEMENT = re.compile(r"\s*(?:([{}])|([\w$]+)\s*:(?!:)|\.(?:loc|file)\s.*|([^;]*);)")
_OPERAND = re.compile(r"\{[^}]*\}|\([^)]*\)|\[[^]]*\]|[^,\s]+")
_VARIABLE = re.compile(r"\.[a-z]+(\d+)\b.*?([\w$]+)(?:\[(\d*)\])?$", re.S)
_ALIGNMENT = re.compile(r"\.align (\d+)")


class Variable(NamedTuple):
    """A parameter, or the frame in local memory."""

    name: str
    size: int
    alignment: int


class Statement(NamedTuple):
    guard: str
    """The predicate, with any `!`."""
    opcode: str
    modifiers: tuple[str, ...]
    operands: tuple[str, ...]

    @property
    def mnemonic(self) -> str:
        return ".".join((self.opcode, *self.modifiers))


class Routine(NamedTuple):
    is_kernel: bool
    result: Variable | None
    parameters: list[Variable]
    variables: dict[str, Variable]
    register_bits: dict[str, int]
    """By name, without the number of one that is declared with others."""
    statements: list[Statement]
    labels: dict[str, int]


def starts_of_functions(text: str) -> tuple[str, dict[str, re.Match[str]]]:
    """The text without comments, and each function's header in it."""
    code = _COMMENT.sub("", text)
    return code, {header[3]: header for header in _HEADER.finditer(code)}


def read_routine(code: str, header: re.Match[str]) -> Routine:
    result = _variable(header[2]) if header[2] else None
    parameters = [_variable(text) for text in header[4].split(",") if text.strip()]
    routine = Routine(header[1] == "entry", result, parameters, {}, {}, [], {})
    routine.variables.update((own.name, own) for own in filter(None, (result, *parameters)))
    for label, text in _body(code, header.end()):
        if label:
            routine.labels[label] = len(routine.statements)
        elif text.startswith(".reg"):
            _, type_, names = text.split(None, 2)
            bits = 1 if type_ == ".pred" else _bits(type_)
            routine.register_bits.update(
                dict.fromkeys(re.findall(r"[%\w$]+(?![\d>])", names), bits)
            )
        elif text.startswith((".param", ".local")):
            variable = _variable(text)
            routine.variables[variable.name] = max(
                variable, routine.variables.get(variable.name, variable)
            )
        elif text.startswith(".branchtargets") or not text.startswith("."):
            routine.statements.append(_statement(text.removeprefix(".")))
    return routine


def _body(code: str, position: int) -> Iterator[tuple[str, str]]:
    depth, limit = 1, position + ENTITY_CHARACTERS
    while depth:
        found = _STATEMENT.match(code, position, limit)
        if not found:
            raise Unsupported("PTX that ends early, or is this long")
        depth += (found[1] == "{") - (found[1] == "}")
        position = found.end()
        if found[2] or found[3]:
            yield found[2] or "", found[3] or ""


def _bits(type_: str) -> int:
    lane, _, lanes = type_.lstrip(".bfsu").partition("x")
    return int(lane) * int(lanes or 1)


def _variable(text: str) -> Variable:
    found, aligned = _VARIABLE.search(text.strip()), _ALIGNMENT.search(text)
    if not found or found[3] == "":
        raise Unsupported(f"the variable `{' '.join(text.split())}`")
    size = int(found[1]) // 8
    is_of_pointee = ".ptr" in text
    alignment = int(aligned[1]) if aligned and not is_of_pointee else size
    return Variable(found[2], size * int(found[3] or 1), alignment)


def _statement(text: str) -> Statement:
    guard, mnemonic, operands = re.findall(r"(?:@(\S+)\s+)?([\w.:]+)(.*)", text, re.S)[0]
    opcode, *modifiers = mnemonic.split(".")
    return Statement(guard, opcode, tuple(modifiers), tuple(_OPERAND.findall(operands)))

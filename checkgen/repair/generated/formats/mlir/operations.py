"""Read printed MLIR: its sections, and which value, block or alias each name stands for."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from checkgen.repair.generated.formats.mlir.sections import Section, SectionLine, Variable, stem_of
from checkgen.testfile.languages.mlir import ALIAS_DEFINITION, STRING, Stretch, code_of, stretches

_NAME = re.compile(rf"{STRING}|([%^][-\w$.]+|[#!][A-Za-z_][-\w$]*+(?![.<]))")
_HEAD = re.compile(r'\s*(?:(%[-\w$.:, %]+) = )?"?([\w$.]*)')
_SAYS_NOTHING = re.compile(
    r'\s*(?:(?:builtin\.)?module \{|"builtin\.module"\(\) \(\{|\}|\}\) : \(\) -> \(\))?\s*'
)
_BLOCK_COMMENT = re.compile(r"(?<=:)\s+//.*")
_INTEGER = re.compile(r'[cC]onstant(?:[ (]|"\(\) <?\{value = )(-?\d{1,6})(?![\w.])')
_NUMBERED = re.compile(r"(?:arg)?\d+")
_CLAUSE = re.compile(r"(\w+?)(?:_args)? ?\([^()]*$")
_LOOPS = ("for", "forall", "parallel", "loop_nest", "do_loop")


def read_mlir(raw: Sequence[str], text: Sequence[str], part: range) -> list[Section]:
    """`text` has the lines of `raw` as checks must spell them."""
    found = list(stretches(raw, part))
    if found and not any(each.operation.name for each in found):
        # Some other text, such as C++, in which a name may matter.
        start, stop = found[0].start, found[-1].stop
        return [Section("other", start, stop, [[each.rstrip()] for each in text[start:stop]])]
    defined = (ALIAS_DEFINITION.match(raw[each.start]) for each in found if each.role == "alias")
    scopes = _Scopes([each[1] for each in defined if each])
    sections = []
    for role, start, stop, operation in _joined(found, raw):
        scopes.start_section()
        lines = [
            scopes.read(raw[index], text[index], is_signature=role == "symbol" and index == start)
            for index in range(start, stop)
        ]
        if role != "foot":
            is_function = operation.is_callable and stop > start + 1
            symbol = operation.symbol if role != "other" else ""
            sections.append(Section(role, start, stop, lines, operation.name, symbol, is_function))
    return sections


def _joined(found: Sequence[Stretch], raw: Sequence[str]) -> Iterator[Stretch]:
    """Neighbours without a symbol become one stretch. What says nothing counts as a foot."""
    waiting: Stretch | None = None
    leading = True
    for each in found:
        leading &= each.role == "alias"
        if each.role in ("head", "foot") and _is_wrapping(each, raw):
            each = each._replace(role="foot")
        elif each.role == "foot" or (each.role == "alias" and not leading):
            each = each._replace(role="other")
        if waiting and waiting.role == each.role == "other":
            waiting = waiting._replace(stop=each.stop)
            continue
        if waiting:
            yield waiting
        waiting = each
    if waiting:
        yield waiting


def _is_wrapping(stretch: Stretch, raw: Sequence[str]) -> bool:
    """A bare `module {` is checked only where the check of an empty one would stop at it."""
    first = stretch.operation
    while stretch.role == "head" and first.is_module:
        first = first.children[0]
    if stretch.role == "head" and _SAYS_NOTHING.fullmatch(raw[first.start]):
        return False
    return all(map(_SAYS_NOTHING.fullmatch, raw[stretch.start : stretch.stop]))


class _Scopes:
    """Sibling regions use the same names for other values, so each region has its own table."""

    def __init__(self, aliases: Sequence[str]) -> None:
        self._aliases = {
            each: Variable(each[1:], stem_of(each[1:].rstrip("0123456789")), lasts=True)
            for each in aliases
        }
        self._regions: list[dict[str, Variable]] = [{}]
        self._ahead: dict[str, Variable] = {}
        """The values that were used above their definition."""
        self._of_section: set[Variable] = set()

    def start_section(self) -> None:
        self._ahead, self._of_section = {}, set()

    def read(self, raw: str, text: str, is_signature: bool) -> SectionLine:
        code = code_of(raw).strip()
        is_block = code[:1] == "^"
        if code[:1] == "}" and self._regions[1:]:
            self._regions.pop()
        inner: dict[str, Variable] | None = {} if code[-1:] == "{" else None
        text = (_BLOCK_COMMENT.sub("", text) if is_block else text).rstrip()
        head = _HEAD.match(text)
        assert head
        line: SectionLine = []
        position = arguments = 0
        for found in _NAME.finditer(text):
            name, variable = found[1], None
            if not name:
                continue
            if name[0] in "#!":
                variable = self._aliases.get(name)
            elif name[0] == "^":
                variable = self._block(name)
            elif found.start() < head.end(1):
                variable = self._define(name, _result_stem(head[2], text), self._regions[-1])
            elif is_block:
                variable = self._define(name, "ARG", self._regions[-1])
            elif is_signature and (text.startswith(":", found.end()) or not self._find(name)):
                variable = self._define(name, f"ARG{arguments}", {} if inner is None else inner)
                variable.is_argument = True
                arguments += 1
            elif not (variable := (inner or {}).get(name) or self._find(name)):
                stem = _argument_stem(head[2], text[: found.start()])
                variable = self._define(name, stem, self._ahead if inner is None else inner)
            if variable:
                line += (text[position : found.start() + 1], variable)
                position = found.end()
        if inner is not None:
            self._regions.append(inner)
        return [*line, text[position:]]

    def _find(self, name: str) -> Variable | None:
        for region in reversed(self._regions):
            if variable := region.get(name):
                variable.lasts |= variable not in self._of_section
                return variable
        return self._ahead.get(name)

    def _define(self, name: str, stem: str, region: dict[str, Variable]) -> Variable:
        variable = self._ahead.pop(name) if name in self._ahead else Variable(name[1:], "")
        region[name] = variable
        variable.stem = _own_stem(name[1:]) or stem
        self._of_section.add(variable)
        return variable

    def _block(self, name: str) -> Variable:
        if not (variable := self._regions[-1].get(name)):
            return self._define(name, "BB", self._regions[-1])
        variable.lasts |= variable not in self._of_section
        return variable


@lru_cache(1 << 12)
def _own_stem(printed: str) -> str:
    """The name that the printer chose, less the number that tells it from its namesakes."""
    return "" if _NUMBERED.fullmatch(printed) else stem_of(re.sub(r"_\d+$", "", printed))


def _result_stem(operation: str, text: str) -> str:
    if "onstant" in operation and (value := _INTEGER.search(text)):
        return stem_of(f"c{value[1]}")
    return _own_stem(operation.rpartition(".")[2]) or "VALUE"


def _argument_stem(operation: str, before: str) -> str:
    """For a value that an operation's own syntax introduces, as in `iter_args(%arg2 = %0)`."""
    word = operation.rpartition(".")[2]
    if (clause := _CLAUSE.search(before[-200:])) and clause[1] != word:
        return stem_of(clause[1])
    return "IV" if word in _LOOPS else "ARG"

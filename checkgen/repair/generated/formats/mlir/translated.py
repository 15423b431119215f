"""Read the LLVM IR that MLIR is translated to.

The format of opt's tests keeps the bytes of LLVM's script, which knows one module to an output and
no `-enable-var-scope`. Here there is a module for each part of the test.
"""

import re
from collections.abc import Sequence

from checkgen.repair.generated.formats.mlir.sections import Section, SectionLine, Variable, stem_of
from checkgen.testfile.languages.ir import unquote

_NAME = re.compile(r'"[^"]*"|\s*(;.*)|(%[-\w$.]+|[!#@]\d+\b|^[-\w$.]+(?=:))')
_FUNCTION = re.compile(r'(define|declare) [^@]*@("[^"]*"|[^(]+)')
_RESULT = re.compile(r"\s*(%[-\w$.]+) = (?:\w*tail )?(\w+)")
_NODE = re.compile(r"(!\d+) = (?:distinct )?!DI(\w+)")
_NAMED_TYPE = re.compile(r"(%[A-Za-z_.][-\w$.]*) = type ")
_SAYS_NOTHING = re.compile(r"\s*(?:;.*|source_filename = .*)?")
_USUAL_FLAGS = re.compile(
    r'^!llvm\.module\.flags = !\{(!\d+)\}$(?s:.*)^\1 = !\{i32 2, !"Debug Info Version"', re.M
)
_FILE_STEMS = {"!": "META", "#": "ATTR", "@": "GLOBAL"}


def read_ir(raw: Sequence[str], text: Sequence[str], part: range) -> list[Section]:
    """`text` has the lines of `raw` as checks must spell them."""
    values = _Values([raw[index] for index in part])
    usual = _USUAL_FLAGS.search("\n".join(raw[part.start : part.stop]))
    unchecked = ("!llvm.module.flags = ", f"{usual[1]} = ") if usual else ()
    sections: list[Section] = []
    in_body = False
    for index in part:
        line = raw[index]
        if not in_body and (_SAYS_NOTHING.fullmatch(line) or line.startswith(unchecked)):
            continue
        if function := _FUNCTION.match(line):
            in_body = function[1] == "define"
            values.locals = {}
            symbol = unquote(function[2])
            sections.append(Section("symbol", index, index, [], function[1], symbol, in_body))
        elif not in_body and not (sections and sections[-1].role == "other"):
            sections.append(Section("other", index, index, [], "module"))
        section = sections[-1]
        section.lines.extend([""] for _ in range(section.stop, index))
        section.lines.append(values.read(text[index], in_body, is_signature=bool(function)))
        sections[-1] = section._replace(stop=index + 1)
        in_body &= line != "}"
    return sections


class _Values:
    def __init__(self, module: Sequence[str]) -> None:
        self._types = {found[1] for line in module if (found := _NAMED_TYPE.match(line))}
        self._nodes = {found[1]: found[2] for line in module if (found := _NODE.match(line))}
        self._of_module: dict[str, Variable] = {}
        self.locals: dict[str, Variable] = {}

    def read(self, text: str, in_body: bool, is_signature: bool) -> SectionLine:
        line: SectionLine = []
        position, end = 0, len(text)
        for found in _NAME.finditer(text):
            name = found[2]
            if found[1]:
                end = found.start()
            elif name and name not in self._types and (in_body or name[0] in _FILE_STEMS):
                has_sigil = name[0] in "%!#@"
                variable = self._variable(name if has_sigil else f"%{name}", is_signature)
                line += (text[position : found.start() + has_sigil], variable)
                position = found.end()
        if in_body and (result := _RESULT.match(text)) and result[1][1:].isdigit():
            self.locals[result[1]].stem = stem_of(result[2].replace("getelementptr", "gep"))
        return [*line, text[position:end].rstrip()]

    def _variable(self, name: str, is_signature: bool) -> Variable:
        printed = name[1:]
        if name[0] != "%":
            if name not in self._of_module:
                stem = stem_of(self._nodes.get(name, _FILE_STEMS[name[0]]))
                self._of_module[name] = Variable(printed, stem, lasts=True, is_always_numbered=True)
            return self._of_module[name]
        if name not in self.locals:
            # What has a number and turns out to be no instruction's result is a block.
            stem = f"ARG{len(self.locals)}" if is_signature else "BB"
            stem = stem if printed.isdigit() else stem_of(printed.rstrip("0123456789"))
            self.locals[name] = Variable(printed, stem, is_argument=is_signature)
        return self.locals[name]

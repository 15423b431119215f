"""Take functions out of a module of textual IR, so that the others can be compiled alone."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cached_property

from checkgen.code.requests import Annotations
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.base import SourceFunction
from checkgen.testfile.languages.ir import IR_NAME, module_triple, unquote

_GLOBAL = re.compile(rf"@({IR_NAME})")
_NEEDS_A_BODY = re.compile(rf"\b(?:alias|ifunc)\b.*@({IR_NAME})")
_LINKAGE = re.compile(
    r"\b(?:private|internal|available_externally|linkonce(?:_odr)?|weak(?:_odr)?|dllexport)\s"
)


class Module:
    """The text of a module, and where its functions are."""

    def __init__(self, text: str) -> None:
        test = TestFile(text, ".ll")
        self._lines = ["" if test.is_comment(n) else line for n, line in enumerate(test.lines, 1)]
        self.text = "\n".join(self._lines)
        self.triple = module_triple(self.text)
        self._definitions, self._annotations = test.functions, Annotations(self.text)
        self.functions = {definition.name: definition for definition in self._definitions}

    def source(self, name: str) -> str:
        """A function's definition, without comment lines and blank ones."""
        function = self.functions[name]
        return "\n".join(filter(str.strip, self._lines[function.start - 1 : function.end]))

    def annotated(self, name: str) -> str:
        """Its source, with its attribute groups and `!mmra` nodes written out."""
        return self._annotations.written_into(self.source(name))

    def function_at(self, line: int) -> SourceFunction | None:
        return next((f for f in self._definitions if f.start <= line <= f.end), None)

    def only(self, names: Collection[str]) -> str:
        """The module with only these functions defined. Every line keeps its number."""
        if len(names) == len(self.functions):
            return self.text
        kept, lines = set(names), list(self._lines)
        for function in self._definitions:
            if function.name not in kept:
                start = function.start - 1
                lines[start : function.end] = [""] * (function.end - start)
                lines[start] = self.stand_in(function.name)
        return "\n".join(lines)

    def stand_in(self, name: str) -> str:
        """The line that must take a function's place, if something else refers to it."""
        return self._stand_ins.get(name, "")

    @cached_property
    def _stand_ins(self) -> dict[str, str]:
        """One line for each function that something else refers to."""
        mentions = Counter(map(unquote, _GLOBAL.findall(self.text)))
        aliased = set(map(unquote, _NEEDS_A_BODY.findall(self.text)))
        stand_ins = {}
        for name in self.functions:
            # Unnamed functions must stay, because they are numbered in sequence.
            if mentions[name] > 1 or name.isdigit():
                head, _, rest = self.source(name).partition("@")
                head = _LINKAGE.sub("", " ".join(head.split()).removeprefix("define") + " ")
                prototype = f"{head}@{_through_parameters(rest)}"
                stand_ins[name] = (
                    f"define{prototype} {{ unreachable }}"
                    if name in aliased
                    else f"declare{prototype}"
                )
        return stand_ins


def _through_parameters(text: str) -> str:
    """The name and parameter list that `text` starts with, on one line."""
    kept, depth = [], 0
    for token in re.finditer(r'"[^"]*"|;.*|[()]|[^"();]+', text):
        if token[0][0] != ";":
            kept.append(token[0])
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if token[0] == ")" and depth == 0:
            break
    return "".join(kept).replace("\n", " ")

"""Take functions out of a module of textual IR, so that the others can be compiled alone."""

import re
from collections import Counter
from collections.abc import Collection

from checkgen.testfile.languages.ir import IR_NAME, SourceFunction, ir_functions, unquote

_COMMENT_LINE = re.compile(r"^[ \t]*;.*", re.M)
_GLOBAL = re.compile(rf"@({IR_NAME})")
_NEEDS_A_BODY = re.compile(rf"\b(?:alias|ifunc)\b.*@({IR_NAME})")
_LINKAGE = re.compile(
    r"\b(?:private|internal|available_externally|linkonce(?:_odr)?|weak(?:_odr)?|dllexport)\s"
)
_TRIPLE = re.compile(r'^\s*target\s+triple\s*=\s*"([^"]*)"', re.M)


def module_triple(text: str) -> str:
    return found[1] if "triple" in text and (found := _TRIPLE.search(text)) else ""


class Module:
    """The text of a module, and where its functions are."""

    def __init__(self, text: str) -> None:
        self.text = _COMMENT_LINE.sub("", text)
        self.triple = module_triple(self.text)
        self._lines = self.text.split("\n")
        self._definitions = ir_functions(self._lines)
        self.functions = {each.name: each for each in self._definitions}
        self._stand_ins: dict[str, str] | None = None

    def source(self, name: str) -> str:
        """A function's definition, without comment lines and blank ones."""
        function = self.functions[name]
        return "\n".join(filter(str.strip, self._lines[self._start(function) : function.end]))

    def function_at(self, line: int) -> SourceFunction | None:
        return next((f for f in self._definitions if self._start(f) < line <= f.end), None)

    def only(self, names: Collection[str]) -> str:
        """The module with only these functions defined. Every line keeps its number."""
        if len(names) == len(self.functions):
            return self.text
        if self._stand_ins is None:
            self._stand_ins = self._find_stand_ins()
        kept, lines = set(names), list(self._lines)
        for function in self._definitions:
            if function.name not in kept:
                start = self._start(function)
                lines[start : function.end] = [""] * (function.end - start)
                lines[start] = self._stand_ins.get(function.name, "")
        return "\n".join(lines)

    def _start(self, function: SourceFunction) -> int:
        """The index of the line with `define`, which may stand above the name."""
        index = function.line - 1
        while not self._lines[index].lstrip().startswith("define"):
            index -= 1
        return index

    def _find_stand_ins(self) -> dict[str, str]:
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

"""Finds a module's definitions, and reads each when it is first asked for."""

import re
from collections.abc import Iterator
from itertools import pairwise

from checkgen.behaviour.ir.functions import FunctionReader
from checkgen.behaviour.ir.layout import Layout
from checkgen.behaviour.ir.syntax import Function, Global
from checkgen.behaviour.ir.tokens import NAME, unquoted
from checkgen.testfile.languages.ir import unquote

_ENTITY = re.compile(
    rf"""^[ \t]*(?:
        (?P<keyword>define|declare)\b(?=(?:[^@;]{{0,400}})(?P<function>@{NAME}))
      | (?P<variable>@{NAME})[ \t]*=
      | (?P<type>%{NAME})[ \t]*=[ \t]*type\b
      | attributes[ \t]+(?P<group>\#\d+)[ \t]*=
      | (?P<node>!\d+)[ \t]*=
      | target[ \t]+(?P<property>datalayout|triple)[ \t]*=[ \t]*"(?P<value>[^"\n]*)"
      | (?:\.\.\.|---)$
    )""",
    re.MULTILINE | re.VERBOSE | re.ASCII,
)


class Index:
    """The text of each entity."""

    def __init__(self, text: str) -> None:
        self.definitions: dict[str, str] = {}
        self.declarations: dict[str, str] = {}
        self.variables: dict[str, str] = {}
        self.others: dict[str, str] = {}
        """Named types, attribute groups and metadata nodes, with their sigils."""
        self.properties: dict[str, str] = {}
        for entity, following in pairwise([*_ENTITY.finditer(text), None]):
            assert entity
            rest = text[entity.end() : following.start() if following else len(text)]
            if entity["function"]:
                functions = self.definitions if entity["keyword"] == "define" else self.declarations
                functions[unquoted(entity["function"][1:])] = rest
            elif entity["variable"]:
                self.variables[unquoted(entity["variable"][1:])] = rest
            elif entity["property"]:
                self.properties[entity["property"]] = entity["value"]
            elif name := entity["type"] or entity["group"] or entity["node"]:
                self.others[unquoted(name)] = rest
        self.spellings = {unquote(f'"{name}"'): name for name in self.definitions}
        """For each function that is defined, its name with the escapes that the text has."""

    def has_function(self, name: str) -> bool:
        return name in self.definitions or name in self.declarations


class Module:
    def __init__(
        self, index: Index, layout: Layout, vscale: int, source: "Module | None" = None
    ) -> None:
        """A target takes the types and globals that it does not define from its `source`."""
        self.index = index
        self.layout = layout
        self.vscale = vscale
        self.source = source
        self._functions: dict[str, Function] = {}
        self._variables: dict[str, Global] = {}

    def function(self, name: str) -> Function | None:
        if name not in self._functions and self.index.has_function(name):
            definition = self.index.definitions.get(name)
            reader = self._reader(definition or self.index.declarations[name])
            self._functions[name] = reader.function(with_body=definition is not None)
        return self._functions.get(name)

    def callee(self, name: str) -> Function | None:
        """Both sides call the source's functions, so that each is blamed only for itself."""
        return (self.source and self.source.function(name)) or self.function(name)

    def variable(self, name: str) -> Global | None:
        if name not in self.index.variables:
            return self.source.variable(name) if self.source else None
        if name not in self._variables:
            self._variables[name] = self._reader(self.index.variables[name]).variable()
        return self._variables[name]

    def reachable(self, function: Function) -> Iterator[Function]:
        """Itself, and the functions and initializers that it names, directly or not."""
        pending, seen = [function], {function.name}
        while pending:
            yield (current := pending.pop())
            for name in current.body.symbols():
                if name not in seen:
                    seen.add(name)
                    variable = self.variable(name)
                    found = variable.initializer if variable else self.function(name)
                    pending += [found] if found else []

    def _reader(self, text: str) -> FunctionReader:
        return FunctionReader(text, self.layout, self._lookup, self.vscale)

    def _lookup(self, name: str) -> str | None:
        # Groups and nodes are numbered anew in each module, so only types carry over.
        if name not in self.index.others and self.source and name.startswith("%"):
            return self.source.index.others.get(name)
        return self.index.others.get(name)

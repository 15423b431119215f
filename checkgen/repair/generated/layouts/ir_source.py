"""Checks inside the functions of an IR file, directly below each `define`."""

import re

from checkgen.filecheck.directives import check_prefix
from checkgen.repair.generated.fallbacks import Fallback
from checkgen.repair.generated.formats.ir.format import Ir
from checkgen.repair.generated.layouts.appended import appended_layout
from checkgen.repair.generated.layouts.loose import LooseChecks
from checkgen.repair.generated.layouts.mir_source import mir_layout
from checkgen.repair.generated.merge import Outputs
from checkgen.repair.generated.model import GlobalsSite, Job, Placed, Site, Source
from checkgen.testfile.languages.base import SourceFunction
from checkgen.testfile.languages.mir import MIR

_SWITCH_CASE = re.compile(r"i\d+ \d+, label %\S")


def ir_layout(job: Job, source: Source, table: Outputs, *, for_opt: bool = False) -> list[Placed]:
    """`for_opt` adds what only opt's script does: re-indent the code, and check globals."""
    if job.options.include_generated_funcs:
        return appended_layout(job, source, table, ";", with_globals=for_opt)
    if job.test.language is MIR and not table.ir_functions:
        return mir_layout(job, source, table)
    return _IrLayout(job, source, table, for_opt).lay_out()


class _IrLayout:
    def __init__(self, job: Job, source: Source, table: Outputs, for_opt: bool) -> None:
        self._job = job
        self._source = source
        self._for_opt = for_opt
        self._own = job.prefixes
        self._options = job.options
        self._marker = "  ;" if job.test.language is MIR and not for_opt else ";"
        self._functions = table.ir_functions
        self._items: list[Placed] = []
        self._checks_globals = for_opt or Ir in table.formats
        self._needs_leading_globals = self._checks_globals
        self._whole_file = table.text_prefixes
        self._loose = LooseChecks(";", [function.name for function in self._functions])
        self._about_functions: set[int] = set()
        if Fallback.REPLACE_CHECKS_ABOVE in job.fallbacks:
            checks = source.test.checks(self._own)
            chosen = (c for c in checks if c.source and job.options.function in ("", c.function))
            self._about_functions = {each.directive.line - 1 for each in chosen}

    def lay_out(self) -> list[Placed]:
        position = 0
        for function in self._functions:
            start = function.start - 1
            self._outside(position, start)
            self._options = self._source.changes.get(start, self._options)
            position = self._function(function, start) if self._options.enabled else start
        self._outside(position, len(self._source.lines))
        if self._checks_globals:
            self._items.append(GlobalsSite(False, self._options))
        return self._items

    def _function(self, function: SourceFunction, start: int) -> int:
        """Lay out one function and return the index of the line after it."""
        lines, items = self._source.lines, self._items
        if self._needs_leading_globals:
            items.append(GlobalsSite(True, self._options))
            self._needs_leading_globals = False
        self._loose.see_other(lines[start])
        items += map(self._indented, lines[start : function.line])
        site = Site(function.name, self._options, self._marker, function.part)
        if self._options.function not in ("", function.name):
            rest = lines[function.line : function.end]
            if any(check_prefix(line) in self._own for line in rest):
                items.append(site._replace(frozen=True))
            self._copy(function.line, function.end)
            return function.end
        if function.line == function.end:
            return self._one_line_function(function, site)
        position = self._preamble(function.line, function.end)
        items.append(site._replace(options=self._options))
        changes = self._source.changes
        for index in range(position, function.end):
            line = lines[index]
            if index in changes:
                self._options = changes[index]
            if not self._options.enabled:
                items.append(line)
            elif line.lstrip()[:1] not in ";#/" or not (
                self._is_replaced(line) or line.strip() in (";", ";.")
            ):
                items.append(self._indented(line) if self._for_opt else line)
        return function.end

    def _is_replaced(self, line: str) -> bool:
        """Whether a line inside a function is one of its old checks."""
        prefix = check_prefix(line)
        if "COUNT" in prefix and Fallback.REPLACE_CHECKS_ABOVE in self._job.fallbacks:
            prefix = prefix.partition("-COUNT-")[0]
        return prefix in self._own

    def _preamble(self, start: int, end: int) -> int:
        """Keep the comments that open a function, and return the index of the line after them."""
        for index in range(start, end):
            line = self._source.lines[index]
            self._options = self._source.changes.get(index, self._options)
            if not self._options.enabled:
                self._items.append(line)
            elif line and (not line.lstrip().startswith(";") or self._is_replaced(line)):
                return index
            elif line:
                self._items.append(line)
        return end

    def _one_line_function(self, function: SourceFunction, site: Site) -> int:
        """Its checks follow it; old ones are those up to the first other line."""
        lines = self._source.lines
        self._items.append(site)
        index = function.end
        while index < len(lines):
            closing = lines[index] == ";" and index > function.end
            if not closing and check_prefix(lines[index]) not in self._own:
                break
            index += 1
        return index

    def _copy(self, start: int, end: int) -> None:
        for index in range(start, end):
            self._options = self._source.changes.get(index, self._options)
            line = self._source.lines[index]
            self._items.append(self._indented(line) if self._options.enabled else line)

    def _outside(self, start: int, end: int) -> None:
        loose, dropping = self._loose, False
        for index in range(start, end):
            self._options = self._source.changes.get(index, self._options)
            line = self._source.lines[index]
            if not self._options.enabled:
                self._items.append(line)
                continue
            if index in self._about_functions and self._source.test.is_comment(index + 1):
                continue
            prefix = check_prefix(line)
            if prefix in self._own:
                loose.see_check(line)
                # Where opt's script would delete a hand-written check, it goes only on request.
                dropping = self._for_opt and (dropping or "@" in line or "[[" in line)
                forfeited = dropping and Fallback.DROP_LOOSE_CHECKS in self._job.fallbacks
                generated = (loose.generated and self._checks_globals) or prefix in self._whole_file
                replaced = dropping and self._options.function in ("", loose.function)
                if generated or (loose.function and replaced) or forfeited:
                    continue
            else:
                loose.see_other(line)
                dropping = self._checks_globals and line.strip() == ";."
                if dropping:
                    continue
            self._items.append(self._indented(line))

    def _indented(self, line: str) -> str:
        if not self._for_opt or not line[:1].isspace():
            return line
        code = line.lstrip()
        deeper = code.startswith("#dbg_") or (
            self._options.version >= 7 and _SWITCH_CASE.match(code)
        )
        return ("    " if deeper else "  ") + code

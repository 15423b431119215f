"""Checks for MIR, and for the dumps that are laid out like it."""

import re
from collections.abc import Sequence

from checkgen.filecheck.spelling import escape_openers
from checkgen.repair.generated.fallbacks import Fallback
from checkgen.repair.generated.formats import scrub
from checkgen.repair.generated.formats.mir.registers import define_at_first_use, name_registers
from checkgen.repair.generated.model import Function, OutputFormat, Run, Site
from checkgen.testfile.languages.ir import unquote
from checkgen.testfile.languages.mir import BLOCK_LABEL
from checkgen.testfile.releases import Change

_DOCUMENT = re.compile(r"^---\n(name: +(.+))\n", re.M)
_BODY = re.compile(r"^body: +\|\n", re.M)
_FIXED_STACK = re.compile(r"^fixedStack:.*\n((?:.*\n)*?)stack:", re.M)
_VALUE_RECORDS = re.compile(r"^ *name: @(.+)((?:\n *%\S+:\S* (?:KnownBits|FPClasses):.*)+)", re.M)
_GAP = "\0"
"""Starts a line that follows one which a filter removed."""


class Mir(OutputFormat):
    """A function's `heading` is its fixed stack."""

    _first_suffix = ""

    def cut(self, run: Run, known_names: Sequence[str]) -> list[Function]:
        functions = []
        text = run.output
        left_over: dict[str, str] = {}
        for start in _DOCUMENT.finditer(text):
            end = text.find("\n...", start.end()) + 1 or len(text)
            if body := _BODY.search(text, start.end(), end):
                stack = _FIXED_STACK.search(text, start.end(), body.start())
                lines = scrub.body_lines(escape_openers(text[body.end() : end]))
                named, registers = name_registers(lines, self.job.release)
                checked = "\n".join(self._filtered(named, registers, left_over))
                label, heading = f"name: {start[2]}", (stack[1] if stack else "",)
                function = Function(unquote(start[2]), checked, label, start.start(1), heading)
                functions.append(function._replace(span=slice(body.start(), end)))
        return functions

    def found_nothing(self, functions: Sequence[Function]) -> bool:
        """Before instruction selection, every machine function is empty."""
        return not any(each.body for each in functions)

    def stands_apart_from(self, previous: OutputFormat) -> bool:
        return previous is self

    def _filtered(
        self, lines: list[str], registers: dict[str, str], left_over: dict[str, str]
    ) -> list[str]:
        job = self.job
        filters = job.options.filters
        if not (filters and job.kind.output_format is Mir and job.release.has(Change.MIR_FILTERS)):
            return lines
        kept, after_gap = [], False
        for line in lines:
            if BLOCK_LABEL.match(line) or scrub.passes(line, filters):
                if line.strip() or not after_gap:
                    kept.append(_GAP * after_gap + line)
                    after_gap = False
            else:
                after_gap = True
            if scrub.ends_body(line, filters):
                break
        if Fallback.STRICT_VARIABLES in job.fallbacks:
            left_over.clear()
        return define_at_first_use(kept, registers, left_over)

    def block(
        self, function: Function, prefix: str, visible: Sequence[str], site: Site, tight: bool
    ) -> list[str]:
        lines = function.body.split("\n")[site.in_first_block :]
        if not function.body or not lines:
            return []
        first = lines[0].removeprefix(_GAP)
        indent = len(first) - len(first.lstrip(" "))
        at_body_indent = issubclass(self.job.kind.output_format, Mir)
        lead = f"{' ' * indent};" if at_body_indent else site.marker
        label = f"{{{{^}}}}{function.label}{{{{$}}}}" if tight else function.label
        checks = [f"{lead} {prefix}-LABEL: {label}"]
        if self.job.options.print_fixed_stack:
            checks.append(f"{lead} {prefix}: fixedStack:")
            checks += (
                f"{lead} {prefix}-NEXT: {line}" for line in scrub.body_lines(function.heading[0])
            )
        suffix = self._first_suffix
        for line in lines:
            if line.startswith(_GAP):
                line, suffix = line[1:], ""
            if line.strip():
                checks.append(f"{lead} {prefix}{suffix}: {line[indent:]}".rstrip())
                suffix = "-NEXT"
            else:
                checks.append(f"{lead} {prefix}-NEXT: {{{{{line}$}}}}")
        return checks


class ValueTracking(Mir):
    """What GlobalISel knows of each register's bits. The body opens with an empty line."""

    _first_suffix = "-NEXT"

    def cut(self, run: Run, known_names: Sequence[str]) -> list[Function]:
        return [
            Function(
                found[1],
                scrub.cut_stress_test(
                    found[1],
                    scrub.collapse_blanks(scrub.apply_filters(found[2], self.job.options.filters)),
                ),
                f"name: @{found[1]}",
                found.start(),
            )
            for found in _VALUE_RECORDS.finditer(run.output)
        ]

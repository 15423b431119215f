"""Write the checks for each section of an output."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise

from checkgen.filecheck.directives import Directive
from checkgen.filecheck.spelling import ADDRESS, ANY, NUMBER, escape_openers, reads_as_lit_keyword
from checkgen.repair.generated.formats import scrub
from checkgen.repair.generated.formats.ir.variables import limit_back_references
from checkgen.repair.generated.formats.mlir.homes import InputSymbols, Provenance, block_names
from checkgen.repair.generated.formats.mlir.operations import read_mlir
from checkgen.repair.generated.formats.mlir.places import without_places
from checkgen.repair.generated.formats.mlir.sections import (
    Names,
    Section,
    SectionLine,
    Variable,
    stem_of,
)
from checkgen.repair.generated.formats.mlir.translated import read_ir
from checkgen.repair.generated.model import Function, Job, OutputFormat, Run, Site
from checkgen.testfile.languages.base import numbered
from checkgen.testfile.languages.mlir import split_parts

_KEYWORDS = ("COM", "RUN", "DEFINE", "REDEFINE", "REQUIRES", "UNSUPPORTED", "XFAIL")
# What the tool would obey on reading the test, and a brace that would join the `{{` after it.
_MISREAD = re.compile(
    r"-(?:(?<=// -)(?=----)|(?<=expected-)(?=error|warning|remark|note))"
    rf"|\{{(?=\{{\{{|[{ANY}{NUMBER}{ADDRESS}])"
)
_BEFORE_SYMBOL = re.compile(r"@|\bsym_name = ")
_END_OF_LABEL = re.compile(r"\(\)?| ")
_OWN_UNORDERED = re.compile(r"[#!]\[\[\$\w+:.*?\]\] = .*|@\S+\(")


class Mlir(OutputFormat):
    """Each section is a `Function`, whose body has lines of a suffix, a colon and a pattern."""

    reads_any_output = True

    def __init__(self, job: Job, runs: Sequence[Run]) -> None:
        super().__init__(job, runs)
        self._prefixes = {prefix for command in job.commands for prefix in command.prefixes}
        self._reserved = frozenset({*self._prefixes, *_KEYWORDS})
        self._inputs: dict[str, InputSymbols] = {}
        # Runs can share a function's checks only if they have the same names for its aliases.
        self._lasting: defaultdict[int, tuple[Names, dict[str, str]]] = defaultdict(
            lambda: (Names(frozenset()), {})
        )

    def cut(self, run: Run, known_names: Sequence[str]) -> list[Function]:
        raw = without_places(run).split("\n")
        offsets = [0, *accumulate(len(line) + 1 for line in run.output.split("\n"))]
        chunks = self._read(raw)
        if run.part not in self._inputs:
            self._inputs[run.part] = InputSymbols(self.job.test, run.part)
        placed = self._inputs[run.part].place(chunks)
        names = block_names(placed)
        printed = {name for name, each in zip(names, placed, strict=True) if each.section}
        spellers = [_Speller(*self._lasting[n], self._reserved) for n in range(len(chunks))]
        has_symbols = any(each.symbol or "module" in each.operation for c in chunks for each in c)
        functions, position = [], 0
        for name, (section, origin, chunk, home) in zip(names, placed, strict=True):
            if section:
                _name_arguments(section, origin)
                body = "\n".join(spellers[chunk].checks(section, self.job))
                span = slice(offsets[section.start], offsets[section.stop])
                position = span.stop - 1
                start = span.start
                if section.role == "alias":
                    # They match in any order, and are the same if their definitions are.
                    name = f"{body.partition(':')[2]} in part {chunk + 1}"
                    start = offsets[chunks[chunk][0].start]
                functions.append(Function(name, body, position=start, span=span, home=home))
            elif origin and name and name not in printed and has_symbols:
                functions += _removed(origin, position)
        return functions

    def _read(self, raw: Sequence[str]) -> list[list[Section]]:
        text = escape_openers("\n".join(raw))
        text = _MISREAD.sub(lambda found: "{{[" + found[0] + "]}}", text)
        for prefix in (each for each in self._prefixes if each in text):
            text = re.sub(rf"({re.escape(prefix)}(?:-[A-Z]+)?):", r"\1{{:}}", text)
        spelled = scrub.replace_values(text, self.job.options.replace_value_regex).split("\n")
        if modules := [i for i, line in enumerate(raw) if line.startswith("; ModuleID = ")]:
            bounds = pairwise([0, *modules[1:], len(raw)])
            return [read_ir(raw, spelled, range(*each)) for each in bounds]
        # A comment in the output, such as the title of a pass's dump, is checked like any line.
        as_code = ["comment" if line.startswith("//") else line for line in raw]
        return [read_mlir(as_code, spelled, each) for each in split_parts(raw)]

    def block(
        self, function: Function, prefix: str, visible: Sequence[str], site: Site, tight: bool
    ) -> list[str]:
        width = len(f"{prefix}-LABEL: ")
        checks = (line.partition(":") for line in scrub.body_lines(function.body))
        return [f"{site.marker} {f'{prefix}{suffix}:':{width}}{rest}" for suffix, _, rest in checks]

    def stands_apart_from(self, previous: OutputFormat) -> bool:
        return False

    @staticmethod
    def could_write(check: Directive) -> bool:
        return bool(_OWN_UNORDERED.fullmatch(check.pattern))


def _removed(origin: Provenance, position: int) -> list[Function]:
    """A check that a function stays away. It covers only the gap that the function left."""
    if not re.fullmatch(r"[-\w$.]+", origin.symbol):
        return []
    body, nothing = f"-NOT:@{origin.symbol}(", slice(position, position)
    return [Function(origin.name, body, position=position, span=nothing, home=origin.line)]


def _name_arguments(section: Section, origin: Provenance | None) -> None:
    """The printer numbers a function's arguments, but the test has names for them."""
    arguments = [each for each in section.lines[0] if isinstance(each, Variable)]
    arguments = [each for each in arguments if each.is_argument]
    if origin and len(origin.arguments) == len(arguments):
        for argument, name in zip(arguments, origin.arguments, strict=True):
            argument.stem = argument.stem if name.isdigit() else stem_of(name)


def _as_printed(line: SectionLine) -> str:
    return "".join(each if isinstance(each, str) else each.printed for each in line)


class _Speller:
    """Spells the sections of one module, in order."""

    def __init__(self, lasting: Names, by_key: dict[str, str], reserved: frozenset[str]) -> None:
        self._lasting, self._by_key, self._reserved = lasting, by_key, reserved
        self._keys: Counter[str] = Counter()
        self._names: dict[Variable, str] = {}
        self._meanings: dict[str | Variable, str] = {}
        self._locals = Names(reserved)

    def checks(self, section: Section, job: Job) -> list[str]:
        self._locals = Names(self._reserved)
        first, *rest = section.lines
        indent = len(str(first[0])) - len(str(first[0]).lstrip())
        if section.role == "alias":
            # Known by its definition, so that its number in the output does not count.
            meaning = (e if isinstance(e, str) else self._names.get(e, "") for e in first[2:])
            self._meanings[first[1]] = "".join(meaning)
            checks = [f"-DAG:{self._spelled(first).lstrip()}"]
        elif section.symbol:
            checks = self._signature(first, section.symbol)
        else:
            checks, rest = [], section.lines
        adjacent, filters = bool(checks) and section.role != "alias", job.options.filters
        for line in rest:
            printed = _as_printed(line) if filters else ""
            is_kept = line != [""] and scrub.passes(printed, filters)
            if is_kept:
                text = self._spelled(line)
                text = text[:indent].lstrip() + text[indent:]
                checks.append(f"{'-NEXT' * adjacent}:{text}")
            adjacent = is_kept and not job.options.filtered
            if scrub.ends_body(printed, filters):
                break
        return checks

    def _signature(self, line: SectionLine, symbol: str) -> list[str]:
        """A label can hold no variable, so it ends before the first that follows the symbol."""
        texts = enumerate(line[::2])
        end = 2 * next((n for n, text in texts if _BEFORE_SYMBOL.search(str(text))), 0)
        label = "".join(
            e if isinstance(e, str) else "{{" + e.pattern + "}}" for e in line[: end + 1]
        )
        if not line[end + 1 :]:
            return [f"-LABEL:{label.strip()}"]
        # The label stops at the parenthesis, or else at the last word that is whole.
        named = _BEFORE_SYMBOL.search(label)
        cut = _END_OF_LABEL.search(label, (named.end() if named else 0) + len(symbol))
        stop = cut.end() if cut else len(label) - 1
        pieces: list[SectionLine] = [[label[stop:]]]
        for variable, text in zip(line[end + 1 :: 2], line[end + 2 :: 2], strict=True):
            before = str(pieces[-1][-1])
            starts_line = isinstance(variable, Variable) and variable.is_argument
            if starts_line and (comma := before.rfind(", ")) >= 0:
                pieces[-1][-1] = before[: comma + 1]
                pieces.append([before[comma + 2 :]])
            pieces[-1] += (variable, text)
        same = (f"-SAME:    {self._spelled(each).strip()}" for each in pieces)
        return [f"-LABEL:{label[:stop].strip()}", *same]

    def _spelled(self, line: SectionLine) -> str:
        pieces = []
        for each in line:
            if isinstance(each, str):
                pieces.append(each)
            elif name := self._names.get(each):
                pieces.append(f"[[{name}]]")
            else:
                name = self._names[each] = self._new_name(each)
                pieces.append(f"[[{name}:{each.pattern}]]")
        return limit_back_references("".join(pieces))

    def _new_name(self, variable: Variable) -> str:
        stem = variable.stem
        if stem in self._reserved or reads_as_lit_keyword(stem):
            stem += "_V"
        if not variable.lasts:
            return self._locals.fresh(stem)
        key = numbered(stem + self._meanings.get(variable, ""), self._keys)
        if key not in self._by_key:
            self._by_key[key] = self._lasting.fresh(f"${stem}")
        return self._by_key[key]

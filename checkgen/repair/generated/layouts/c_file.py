"""Checks above the functions of a C-like file."""

import re
from collections import defaultdict

from checkgen.filecheck.directives import check_prefix
from checkgen.problems import Problem
from checkgen.repair.generated.fallbacks import Fallback
from checkgen.repair.generated.formats.plain import Diagnostics
from checkgen.repair.generated.formats.unstable import marked_names
from checkgen.repair.generated.layouts.appended import appended_layout, overlooked_functions
from checkgen.repair.generated.layouts.clang_ast import Definition, ast_command, definitions
from checkgen.repair.generated.layouts.loose import LooseChecks
from checkgen.repair.generated.merge import Outputs
from checkgen.repair.generated.model import GlobalsSite, Job, Placed, Question, Site, Source
from checkgen.testfile.options import Options

_MARKER = "//"


def c_layout(job: Job, source: Source, table: Outputs) -> list[Placed]:
    if job.options.include_generated_funcs:
        return appended_layout(job, source, table, _MARKER, with_globals=True)
    by_line = _locate(job, table)
    items: list[Placed] = []
    options, own = job.options, job.prefixes
    keeps_loose = Fallback.DROP_LOOSE_CHECKS not in job.fallbacks
    everything = (each for found in by_line.values() for each in found)
    frozen = {each.symbol for each in everything if keeps_loose and not _selected(each, options)}
    loose = LooseChecks(_MARKER, frozen)
    overlooked = overlooked_functions(job, table)
    checkable = {name for versions in table.versions for name in versions} - overlooked
    needs_leading_globals = True
    for index, (number, line) in enumerate(zip(source.numbers, source.lines, strict=True)):
        options = source.changes.get(index, options)
        if not options.enabled:
            items.append(line)
            continue
        if (prefix := check_prefix(line)) in own:
            loose.see_check(line)
            generated = loose.generated or prefix in table.text_prefixes
            by_hand = keeps_loose and loose.about_module and not generated
            if by_hand or loose.function:
                items.append(line)
            continue
        loose.see_other(line)
        if line.strip() == f"{_MARKER}.":
            continue
        selected = [each for each in by_line.get(number, ()) if _selected(each, options)]
        for count, each in enumerate(selected):
            while items[-1:] == [_MARKER]:
                items.pop()
            if needs_leading_globals and options.globals_mode != "none":
                items.append(GlobalsSite(True, options, _MARKER))
                needs_leading_globals = False
            spared = each.symbol in overlooked and any(o.symbol in checkable for o in selected)
            items.append(
                Site(each.symbol, options, _MARKER, each.part, overlooked=spared, apart=count > 0)
            )
        for each in by_line.get(number, ()):
            if each.symbol in frozen and each.symbol in job.test.text:
                items.append(Site(each.symbol, options, _MARKER, frozen=True))
        items.append(line)
    return [*items, GlobalsSite(False, options, _MARKER)]


def _selected(definition: Definition, options: Options) -> bool:
    patterns = options.functions
    return not patterns or any(re.search(pattern, definition.name) for pattern in patterns)


def _locate(job: Job, table: Outputs) -> dict[int, list[Definition]]:
    """The functions on each line. clang is asked again only for a run with unseen functions."""
    lines = job.test.lines
    starts = {part.name: part.line for part in job.test.parts}
    found: dict[tuple[int, str], Definition] = {}
    asked_about: defaultdict[str, set[str]] = defaultdict(set)
    for run, versions in zip(table.runs, table.versions, strict=True):
        clang = next((each for each in run.command.producers[::-1] if each.is_clang), None)
        seen = asked_about[run.part]
        if (
            clang is None
            or run.output_format is Diagnostics
            or (seen and seen.issuperset(versions))
        ):
            continue
        seen.update(versions, [""])
        [answer] = job.ask([Question(run, (ast_command(clang),), job.test.text)])
        try:
            for each in definitions(answer.stdout, run.tool_output or run.output):
                fitting = (
                    line
                    for line in (each.line + starts.get(run.part, 0), each.line)
                    if 0 < line <= len(lines) and each.word in lines[line - 1]
                )
                if line := next(fitting, 0):
                    while line in job.test.string_lines:  # Checks there would join the string.
                        line -= 1
                    symbol = marked_names(each.symbol, job.test)
                    placed = each._replace(line=line, symbol=symbol, part=run.part)
                    found.setdefault((line, symbol), placed)
        except (ValueError, RecursionError) as error:
            raise Problem(f"cannot read clang's syntax tree: {error}", run.line) from None
    # A declaration with an attribute is listed too, but one function has one place.
    places: dict[tuple[str, str], Definition] = {}
    for each in found.values():
        if each.has_body > places.setdefault((each.symbol, each.part), each).has_body:
            places[each.symbol, each.part] = each
    emitted = {name for versions in table.versions for name in versions}
    by_line = defaultdict(list)
    for each in found.values():
        if each is places[each.symbol, each.part] if each.symbol in emitted else not each.hidden:
            by_line[each.line].append(each)
    return by_line

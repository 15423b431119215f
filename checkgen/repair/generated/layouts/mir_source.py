"""Checks inside the functions of a MIR file, or of an IR file that is compiled to MIR."""

import re

from checkgen.filecheck.directives import check_prefix
from checkgen.repair.generated.merge import Outputs
from checkgen.repair.generated.model import Job, Placed, Site, Source
from checkgen.testfile.languages.base import SourceFunction
from checkgen.testfile.languages.mir import BLOCK_LABEL, MIR, yaml_documents

_BODY = re.compile(r" *body: *\|")
_BEFORE_INSTRUCTIONS = re.compile(r" *(?:;|$|bb\.\d+.*:$|[a-z]+:)")


def mir_layout(job: Job, source: Source, table: Outputs) -> list[Placed]:
    lines = source.lines
    in_documents = {index for document in yaml_documents(lines) for index in document}
    sites: dict[int, Site] = {}
    for function in source.test.functions_in(MIR):
        sites.update(_machine_site(job, lines, function))
    owned_region = set(in_documents)
    for function in table.ir_functions:
        if function.line - 1 not in in_documents:
            owned_region.update(range(function.line, function.end))
            code = (
                i for i in range(function.line, function.end) if lines[i].lstrip()[:1] not in ";"
            )
            sites[next(code, function.line)] = Site(function.name, job.options, ";", function.part)
    own = job.prefixes
    whole_file = {
        prefix for run in table.runs if run.output_format.whole_file for prefix in run.prefixes
    }
    items: list[Placed] = []
    for index, line in enumerate([*lines, ""]):
        if index in sites:
            items.append(sites[index])
        prefix = check_prefix(line)
        replaced = index in owned_region and (prefix in own or line.strip() == ";")
        if not replaced and prefix not in whole_file:
            items.append(line)
    return items[:-1]


def _machine_site(job: Job, lines: list[str], function: SourceFunction) -> dict[int, Site]:
    """The site of a function, by the index of the line that it goes above."""
    inside = range(function.line, function.end)
    body = next((index for index in inside if _BODY.match(lines[index])), None)
    if body is None:
        return {}
    site = Site(function.name, job.options, "    ;")
    if sum(bool(BLOCK_LABEL.match(lines[index])) for index in inside) != 1:
        return {body + 1: site._replace(marker="  ;")}
    code = (i for i in range(body + 1, function.end) if not _BEFORE_INSTRUCTIONS.match(lines[i]))
    return {next(code, function.end): site._replace(in_first_block=True)}

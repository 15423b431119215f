"""Regenerate one test: take off its header and trailer, let its kind work, and put them back."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from checkgen.filecheck.spelling import fills_in, spelled
from checkgen.problems import Skip
from checkgen.repair.generated.formats import unstable
from checkgen.repair.generated.layouts.shield import SHIELD, shielded, start_of_tail
from checkgen.repair.generated.model import Body, Job, Kind, Source
from checkgen.testfile import header
from checkgen.testfile.file import TestFile
from checkgen.testfile.options import (
    SHARED_OPTIONS,
    Options,
    Setting,
    apply_settings,
    parse_settings,
)
from checkgen.testfile.releases import NEWEST_FORMAT, Release


class Regenerated(NamedTuple):
    test: TestFile
    body: Body
    marked: str
    """The text with marks, not patterns, for what may depend on the run."""


def base_options(test: TestFile, kind: Kind, given: Sequence[Setting], release: Release) -> Options:
    """The options that hold for a whole file. Its header beats those `given` by the user."""
    own = (*(kind.flags or ()), *SHARED_OPTIONS)
    start = Options(version=1 if test.header else release.default_format)
    options = apply_settings(start, (each for each in given if each.flag in own))
    options = apply_settings(options, header_settings(test.header, kind))
    if options.version > NEWEST_FORMAT:
        raise Skip(f"format version {options.version} is newer than this utc knows; upgrade utc")
    return kind.without_defaults(options)


def regenerate(job: Job) -> Regenerated:
    kind = job.kind
    marker = kind.marker(job.test)
    first_line = header.header_line(marker, kind.script, job.options, kind.flags)
    source = read_source(job, first_line)
    runs = [run._replace(output=unstable.marked(run, job.test)) for run in job.runs]
    body = kind.regenerate(job._replace(runs=runs), source)
    if job.test.language.is_c:
        gaps = [each._replace(function=spelled(each.function)) for each in body.gaps]
        body = body._replace(emitted=body.emitted | unstable.as_labelled(body.emitted), gaps=gaps)
    final_options = next(reversed(source.changes.values()), job.options)
    dormant = _dormant_prefixes(job)
    unused = (job.prefixes - body.used) | {p for p in dormant if f" {p}: " in source.notes}
    shebang = [line for line in body.lines[:1] if line.startswith("#!")]
    # Python reads its encoding from the first two lines only.
    shebang += (line for line in body.lines[1:2] if shebang and re.match("#.*coding[:=]", line))
    lines = [
        *shebang,
        first_line,
        *header.adopted_note(marker, job.adopted | body.completed | _resting(job, dormant)),
        *body.lines[len(shebang) :],
        *header.trailer(marker, unused if final_options.list_unused_prefixes else ()),
    ]
    text, tail = "\n".join([*lines, ""]).replace(SHIELD, ""), "\n".join(source.tail)
    return Regenerated(job.test.with_text(spelled(text) + tail), body, text + tail)


def only_masks(job: Job, new: Regenerated) -> bool:
    """Whether all that an update does is to put patterns where LLVM's script spells text out."""
    if not job.test.header or len(job.test.lines) != len(new.test.lines):
        return False
    # Only the script for MC keeps opcode numbers.
    by_line = job.kind.output_format.line_by_line
    marked = unstable.OpcodeNumbers.as_marks(new.marked) if by_line else new.marked
    lines = zip(job.test.lines, new.test.lines, marked.split("\n"), strict=False)
    return all(old == now or fills_in(old, with_marks) for old, now, with_marks in lines)


def _dormant_prefixes(job: Job) -> set[str]:
    """Those of `%if` branches not taken here. What the notes say of them holds elsewhere."""
    commands = " ".join(each.rest for each in job.test.lit_lines if each.keyword == "RUN:")
    branches = " ".join(re.findall(r"%if.*%\}", commands))
    lists = re.findall(r"""check-prefix(?:es)?[= ]+["']?([\w,-]+)""", branches)
    return {prefix for each in lists for prefix in each.split(",")} - job.prefixes


def _resting(job: Job, dormant: set[str]) -> set[str]:
    """The adopted prefixes that no RUN line reads for now. Their checks stay utc's."""
    noted = header.adopted_prefixes(job.test.text) - job.prefixes
    checks = job.test.directives(noted) if noted else ()
    return {*noted & dormant, *(each.prefix for each in checks)}


def read_source(job: Job, new_header: str) -> Source:
    end = start_of_tail(job)
    lines = [line.rstrip() for line in shielded(job)[:end]]
    notes = job.kind.old_notes(job, lines, new_header)
    notes -= {lines.index(each.rstrip()) for each in job.other_headers}
    numbers = [index + 1 for index in range(len(lines)) if index not in notes]
    kept = [lines[number - 1] for number in numbers]
    changes = _option_changes(job, kept, numbers)
    taken_off = "\n".join(lines[index] for index in notes)
    tail = job.test.lines[end:]
    return Source(job.test.with_text("\n".join(kept)), numbers, changes, taken_off, tail)


def header_settings(line: str, kind: Kind) -> tuple[Setting, ...]:
    _, has_options, options = line.rpartition(header.ARGUMENTS)
    return parse_settings(options, kind.flags or (), 1) if has_options else ()


def _option_changes(job: Job, lines: list[str], numbers: list[int]) -> dict[int, Options]:
    directives = {
        index: parse_settings(line.rpartition(header.ARGUMENTS)[2], job.kind.flags or (), number)
        for index, (line, number) in enumerate(zip(lines, numbers, strict=True))
        if header.ARGUMENTS in line and header.HEADER not in line and line[0] != SHIELD
    }
    if not directives:
        return {}
    options = job.options
    everything = apply_settings(options, (each for found in directives.values() for each in found))
    if job.kind.reads_ahead(options):
        options = apply_settings(everything, header_settings(job.test.header, job.kind))
    changes = {}
    for index, settings in directives.items():
        options = apply_settings(options, settings)
        changes[index] = options._replace(
            global_value_regex=everything.global_value_regex,
            global_hex_value_regex=everything.global_hex_value_regex,
        )
    return changes

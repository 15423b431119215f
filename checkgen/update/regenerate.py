"""Regenerate one test: take off its header and trailer, let its kind work, and put them back."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from checkgen.filecheck.directives import MATCH_ANYTHING, parse_check_line
from checkgen.problems import Skip
from checkgen.testfile import header
from checkgen.testfile.options import (
    SHARED_OPTIONS,
    Options,
    Setting,
    apply_settings,
    parse_settings,
)
from checkgen.testfile.releases import NEWEST_FORMAT, Change, Release
from checkgen.update.kinds import REGISTRY
from checkgen.update.model import Body, Job, Kind, Source


class Regenerated(NamedTuple):
    text: str
    body: Body


def base_options(text: str, kind: Kind, given: Sequence[Setting], release: Release) -> Options:
    """The options that hold for a whole file. Its header beats those `given` by the user."""
    first_line = text.partition("\n")[0]
    own = (*(kind.flags or ()), *SHARED_OPTIONS)
    start = Options(version=1 if header.HEADER in first_line else release.default_format)
    options = apply_settings(start, (each for each in given if each.flag in own))
    options = apply_settings(options, _header_settings(first_line, kind))
    if options.version > NEWEST_FORMAT:
        raise Skip(f"format version {options.version} is newer than this utc knows; upgrade utc")
    return options._replace(tool="") if options.tool == kind.tool == "opt" else options


def comment_marker(kind: Kind, suffix: str) -> str:
    return kind.marker or {".mir": "#", ".txt": "#", ".s": "//"}.get(suffix, ";")


def regenerate(job: Job) -> Regenerated:
    kind = job.kind
    marker = comment_marker(kind, job.suffix)
    first_line = header.header_line(marker, REGISTRY[kind.name].script, job.options, kind.flags)
    source = read_source(job, first_line)
    body = kind.regenerate(job, source)
    final_options = next(reversed(source.changes.values()), job.options)
    lists_unused = kind.lists_unused_prefixes and final_options.list_unused_prefixes
    dormant = _dormant_prefixes(job)
    adopted = job.adopted | (dormant & header.adopted_prefixes(job.text))
    old_trailer = job.text.partition(header.TRAILER)[2] if dormant else ""
    unused = (job.prefixes - body.used) | {p for p in dormant if f" {p}: " in old_trailer}
    lines = [
        first_line,
        *header.adopted_note(marker, adopted),
        *body.lines,
        *header.trailer(marker, unused if lists_unused else ()),
    ]
    return Regenerated("\n".join(lines) + "\n", body)


def _dormant_prefixes(job: Job) -> set[str]:
    """Those of `%if` branches not taken here. What the notes say of them holds elsewhere."""
    if "%if " not in job.text:
        return set()
    commands = " ".join(re.findall(r"RUN:(.*)", job.text))
    branches = " ".join(re.findall(r"%\{.*?%\}", commands))
    lists = re.findall(r"check-prefix(?:es)?[= ]([\w,-]+)", branches)
    return {prefix for each in lists for prefix in each.split(",")} - job.prefixes


def read_source(job: Job, new_header: str = "") -> Source:
    marker = comment_marker(job.kind, job.suffix)
    old_header = f"{marker} {header.HEADER}"
    if job.kind.keeps_outdated_header and not job.release.has(Change.MIR_OLD_HEADER_GOES):
        old_header = new_header  # Quirk: a header with other options survives below the new one.
    lines = [line.rstrip() for line in job.text.removesuffix("\n").split("\n")]
    dropped = set()
    for index in [index for index, line in enumerate(lines) if "NOTE: " in line]:
        line = lines[index]
        if line.startswith(old_header) or header.ADOPTED in line:
            dropped.add(index)
        elif header.TRAILER in line and job.kind.lists_unused_prefixes:
            dropped.update(_trailer_lines(lines, index))
    numbers = [index + 1 for index in range(len(lines)) if index not in dropped]
    kept = [lines[number - 1] for number in numbers]
    return Source(kept, numbers, _option_changes(job, kept, numbers))


def _trailer_lines(lines: list[str], start: int) -> range:
    """The trailer is its note and its stubs. Anything below them is the user's."""
    end = start + 1
    while end < len(lines) and (parse_check_line(lines[end]) or "   ")[2] == MATCH_ANYTHING:
        end += 1
    return range(start, end if any(lines[end:]) else len(lines))


def _header_settings(first_line: str, kind: Kind) -> tuple[Setting, ...]:
    if header.HEADER not in first_line or header.ARGUMENTS not in first_line:
        return ()
    return parse_settings(first_line.rpartition(header.ARGUMENTS)[2], kind.flags or (), 1)


def _option_changes(job: Job, lines: list[str], numbers: list[int]) -> dict[int, Options]:
    directives = {
        index: parse_settings(line.rpartition(header.ARGUMENTS)[2], job.kind.flags or (), number)
        for index, (line, number) in enumerate(zip(lines, numbers, strict=True))
        if header.ARGUMENTS in line and header.HEADER not in line
    }
    if not directives:
        return {}
    options = job.options
    keeps_names = job.kind.name == "opt" and not options.reset_variable_names
    everything = apply_settings(options, (each for found in directives.values() for each in found))
    if keeps_names or not options.include_generated_funcs:
        # Quirk: what any later line sets is already in force from the first such line.
        options = apply_settings(
            everything, _header_settings(job.text.partition("\n")[0], job.kind)
        )
    changes = {}
    for index, settings in directives.items():
        options = apply_settings(options, settings)
        changes[index] = options._replace(
            global_value_regex=everything.global_value_regex,
            global_hex_value_regex=everything.global_hex_value_regex,
        )
    return changes

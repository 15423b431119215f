"""Checks for the IR outside functions: globals above them, attributes and metadata below."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from checkgen.filecheck.spelling import escape_openers
from checkgen.repair.generated.fallbacks import Fallback
from checkgen.repair.generated.model import GlobalsSite, Job, Run
from checkgen.testfile.releases import Change

_SORTS = {
    "numbered": r"@\d+ = .*",
    "named": r'@(?!\d+ )[-a-zA-Z0-9_$"\\.]+ = .*',
    "attributes": r"attributes #\d+ = \{[^}\n]*\}",
    "metadata": r"!\d+ = (?:distinct )?!.*",
}
_NODE = re.compile(r"!\d+")
_PRODUCER_VERSION = re.compile(r'"(?:.* )?(\w+) version [\d.][^ "]*(?: \([^)]*\))?')
_DIFILE = re.compile(r'(!DIFile\(filename: ")(?:[^"]*/)?([^"/]*", directory: )(".*)')


class _ModuleLine(NamedTuple):
    offset: int
    text: str


KnownNodes = Callable[[str, Run], Iterable[str]]
Spell = Callable[[str, str, Run], str]
"""Turns the values of a line into variables, for a prefix of a run."""


class ModuleLines:
    """Writes the two globals sections of one file."""

    def __init__(
        self, job: Job, runs: Sequence[Run], spell: Spell, known_nodes: KnownNodes
    ) -> None:
        self._job, self._runs, self._spell, self._known_nodes = job, runs, spell, known_nodes
        self._strict = Fallback.STRICT_VARIABLES in job.fallbacks

    def section(self, site: GlobalsSite) -> list[str]:
        mode = site.options.globals_mode
        sorts = ("numbered", "named") if site.leading else ("attributes", "metadata")
        if mode == "none" or (mode == "smart" and site.leading):
            return []
        chosen = {
            sort: self._choose(sort, site) if mode == "all" or sort == "metadata" else {}
            for sort in sorts
        }
        spelled: dict[tuple[str, _ModuleLine], str] = {}

        def check(prefix: str, run: Run, entry: _ModuleLine) -> str:
            if (prefix, entry) not in spelled:
                text = self._generalise(entry.text, prefix, run, site)
                spelled[prefix, entry] = f"{site.marker} {prefix}: {text}"
            return spelled[prefix, entry]

        if not self._strict:
            # Quirk: variables are defined in the order of choosing, not of printing.
            for by_prefix in chosen.values():
                for prefix, (run, entries) in by_prefix.items():
                    for entry in entries:
                        check(prefix, run, entry)
        lines = []
        for prefix, group in self._groups(chosen):
            lines.append(f"{site.marker}.")
            picked = [
                (each, chosen[sort][prefix][0])
                for sort in group
                for each in chosen[sort][prefix][1]
            ]
            lines += (
                check(prefix, run, entry) for entry, run in sorted(picked, key=lambda p: p[0])
            )
        return [*lines, f"{site.marker}."] if lines else []

    def _groups(
        self, chosen: dict[str, dict[str, tuple[Run, list[_ModuleLine]]]]
    ) -> list[tuple[str, list[str]]]:
        """Each group of the section in order: its prefix, and the sorts of line in it."""
        both = [each for each in chosen.get("metadata", ()) if each in chosen["attributes"]]
        groups = {(prefix, ""): ["attributes"] for prefix in both}
        for run in self._runs:
            for prefix in run.prefixes:
                if sorts := [sort for sort in chosen if prefix in chosen[sort]]:
                    groups.setdefault((prefix, "rest"), sorts[1:] if prefix in both else sorts)
                    break
        return [(prefix, sorts) for (prefix, _), sorts in groups.items()]

    def _choose(self, sort: str, site: GlobalsSite) -> dict[str, tuple[Run, list[_ModuleLine]]]:
        merged = self._merge(sort)
        chosen: dict[str, tuple[Run, list[_ModuleLine]]] = {}
        for run in self._runs:
            if self._strict and any(prefix in chosen for prefix in run.prefixes):
                continue
            for prefix in run.prefixes:
                if prefix in chosen:
                    break
                if entries := self._select(merged[prefix] or [], prefix, run, site):
                    chosen[prefix] = run, entries
                    break
        return chosen

    def _merge(self, sort: str) -> dict[str, list[_ModuleLine] | None]:
        """The lines under each prefix; None where its runs disagree."""
        merged: dict[str, list[_ModuleLine] | None] = {}
        finder = re.compile(rf"\n({_SORTS[sort]})$", re.M)
        for run in self._runs:
            # The file's name comes first, and depends on how the RUN line passes the file.
            origin = run.output.find("\n", run.output.find("source_filename") + 1)
            found = finder.finditer(run.output)
            entries = [_ModuleLine(each.start() - origin, each[1]) for each in found]
            for prefix in run.prefixes:
                kept = merged.setdefault(prefix, entries)
                if kept != entries and not (self._strict and _texts(kept) == _texts(entries)):
                    # Quirk: lines differ even by their offsets, but a run's last prefix takes
                    # that run's lines regardless.
                    overrides = prefix == run.prefixes[-1] and not self._strict
                    merged[prefix] = entries if overrides else None
        return merged

    def _select(
        self, entries: list[_ModuleLine], prefix: str, run: Run, site: GlobalsSite
    ) -> list[_ModuleLine]:
        if site.options.globals_mode == "smart":
            entries = _reachable(entries, self._known_nodes(prefix, run))
        if patterns := site.options.global_value_regex:
            entries = [each for each in entries if _defines(each.text, "[@!]", patterns)]
        return entries

    def _generalise(self, line: str, prefix: str, run: Run, site: GlobalsSite) -> str:
        line = escape_openers(line)
        if _defines(line, "@", site.options.global_hex_value_regex):
            line = re.sub(
                r"\b(i\d+) (\d+)", lambda found: f"{found[1]} [[#{int(found[2]):#x}]]", line
            )
        line = line.partition(";")[0].rstrip()
        if not site.options.preserve_names:
            line = self._spell(line, prefix, run)
        if " version " in line:
            line = _PRODUCER_VERSION.sub(r'"{{.*}}\1 version {{.*}}', line)
        if "!DIFile" not in line:
            return line
        own_names = ("<stdin>", run.paths.test.rpartition("/")[2] or "<stdin>")
        if self._job.test.language.is_c and any(
            f'{name}", directory' in line for name in own_names
        ):
            # A test cannot hold its own checksum.
            line = re.sub(r'(?<=checksum: ")\w+', "{{.*}}", line)
        return _DIFILE.sub(self._hide_folders, line)

    def _hide_folders(self, file: re.Match[str]) -> str:
        if self._job.release.has(Change.DIFILE_KEEPS_FIELDS):
            end = file[3].index('"', 1)
        elif (end := file[3].rindex('"')) == 1:
            return file[0]
        return f"{file[1]}{{{{.*}}}}{file[2]}{{{{.*}}}}{file[3][end + 1 :]}"


def _texts(entries: list[_ModuleLine] | None) -> list[str] | None:
    return None if entries is None else [entry.text for entry in entries]


def _defines(line: str, sigil: str, patterns: Sequence[str]) -> bool:
    return any(re.match(f"{sigil}{pattern} = ", line) for pattern in patterns)


def _reachable(entries: list[_ModuleLine], roots: Iterable[str]) -> list[_ModuleLine]:
    unvisited = {entry.text.partition(" ")[0]: entry for entry in entries}
    pending, reached = list(roots), []
    while pending:
        if entry := unvisited.pop(pending.pop(), None):
            reached.append(entry)
            pending += _NODE.findall(entry.text)
    return sorted(reached)

"""Give RUN lines other prefixes, changing as little of their text as can be."""

import re
from collections.abc import Mapping, Sequence

from checkgen.problems import Problem
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun

OTHER_PREFIXES = "other prefixes"
_PREFIX_OPTION = re.compile(r""" +(--?)check-prefix(?:es)?[= ] *(["']?)([\w,-]+)\2(?=\s|$)""")


def is_spelled_out(run: CheckRun) -> bool:
    """Whether the RUN line itself names all its prefixes, in one FileCheck command."""
    written = run.step.written
    named = {p for found in _PREFIX_OPTION.finditer(written) for p in found[3].split(",")}
    implicit = not run.filecheck.values("check-prefix", "check-prefixes")
    return written.count("FileCheck") == 1 and (implicit or named == set(run.prefixes))


def rewritten(test: TestFile, changed: Mapping[CheckRun, list[str]]) -> list[Edit]:
    edits = {}
    for run, prefixes in changed.items():
        old = test.lines[run.line - 1 : run.step.last_line]
        new = _with_prefixes("\n".join(old), run, prefixes).split("\n")
        if new != old:
            edits[run.line] = Edit(run.line, len(old), tuple(new), reason=OTHER_PREFIXES)
    return list(edits.values())


def _with_prefixes(written: str, run: CheckRun, prefixes: list[str]) -> str:
    def option(names: Sequence[str], dashes: str = "--") -> str:
        return f" {dashes}check-prefix{'es' * (len(names) > 1)}={','.join(names)}"

    existing = list(_PREFIX_OPTION.finditer(written))
    if existing and is_spelled_out(run):
        first = existing[0]
        rest = _PREFIX_OPTION.sub("", written[first.end() :])
        return written[: first.start()] + option(prefixes, first[1]) + rest
    if written.count("FileCheck") > 1:
        advice = "Give each FileCheck command a RUN line of its own."
        raise Problem("cannot tell which FileCheck to add a prefix to", run.line, advice)
    if run.filecheck.values("check-prefix", "check-prefixes"):
        prefixes = [prefix for prefix in prefixes if prefix not in run.prefixes]
    start = max(written.find("FileCheck"), 0)
    end = re.compile(r"\s*(?:%\}|&&|\Z)").search(written, start)
    assert end
    return written[: end.start()] + option(prefixes) * bool(prefixes) + written[end.start() :]

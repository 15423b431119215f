"""A check stays with its function, in the test and in the output."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator

from checkgen.problems import Message
from checkgen.review.flags import Flag
from checkgen.testfile.attribution import source_name
from checkgen.testfile.edits import Edit
from checkgen.verify.placement import Placement, Versions
from checkgen.words import quote

_HEADING = re.compile(
    r"^(?:define [^@\n]*@|name: +| *(?:\w+\.)?func (?:private )?@|_?(?=[\w.$]+:)|.*\.(?:func|entry)"
    r" (?:\(.*?\) )?)\"?([\w.$]+)",
    re.M,
)
"""The start of a function in IR, MIR, MLIR, assembly and PTX."""


def moved_out(versions: Versions, prefixes: Collection[str]) -> Iterator[Message]:
    moved = {line: edit for line, edit in versions.made_by.items() if edit.source}
    if not moved:
        return
    before, after = (
        {check.directive.line: check for check in test.checks(prefixes)}
        for test in (versions.old, versions.new)
    )
    for line, edit in moved.items():
        was, now = before.get(edit.source), after.get(line)
        if was and now and was.source and now.source and was.source.name != now.source.name:
            cause = f"{quote(was.directive.pattern)} would move to {quote(now.source.name)}"
            detail = f"It is a check of {quote(was.source.name)}, where nothing matches it."
            yield Message("error", cause, edit.source, detail)


def aimed_elsewhere(placement: Placement, versions: Versions) -> Iterator[tuple[Edit, Flag]]:
    """Where a function's other checks show that they are matched within it."""
    names = {function.name for function in versions.new.functions}
    if len(names) < 2 or not any(placed.edit for placed in placement.checks):
        return
    headings = [
        (found.start(), name)
        for found in _HEADING.finditer(placement.output.text)
        if (name := found[1] if found[1] in names else source_name(found[1], names))
    ]
    checks = versions.new.checks(placement.run.prefixes) if headings else ()
    printed = {name for _, name in headings}
    meant = {
        c.directive.line: c.source.name for c in checks if c.source and c.source.name in printed
    }
    at_home: set[str] = set()
    astray: set[str] = set()
    edited = []
    for placed in placement.checks:
        if not (placed.hit and (function := meant.get(placed.check.line))):
            continue
        at = bisect_right(headings, (placed.hit.start + 1,))
        found = headings[at - 1][1] if at else function
        if not placed.edit:
            (at_home if found == function else astray).add(function)
        elif found != function:
            edited.append((placed.edit, function, found))
    for edit, function, found in edited if len(at_home) > len(astray) else ():
        if function not in astray:
            yield edit, Flag("lost-checks", "other-function", old=(function,), new=(found,))

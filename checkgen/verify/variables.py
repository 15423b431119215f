"""Whether some of a test's edits can be made without the others."""

from collections.abc import Iterator, Sequence

from checkgen.filecheck.matching import names_used
from checkgen.testfile.edits import Edit
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import CheckRun

_Use = tuple[str, str, str]
"""A check's function, its pattern, and a variable that it uses."""


def rebound_variables(
    old: TestFile, some: Sequence[Edit], every: Sequence[Edit], runs: Sequence[CheckRun]
) -> Iterator[tuple[int, str]]:
    """The uses that `some` edits tie to a definition which they have in neither whole version."""
    for prefixes in dict.fromkeys(run.prefixes for run in runs):
        before, partial, after = (_bindings(old.edited(e), prefixes) for e in ((), some, every))
        for use, (line, definer) in partial.items():
            if all(version.get(use, (0, None))[1] != definer for version in (before, after)):
                yield before.get(use, (line,))[0], use[2]


def _bindings(test: TestFile, prefixes: Sequence[str]) -> dict[_Use, tuple[int, str]]:
    """For each use, its line and the function whose check defines the variable."""
    definers: dict[str, str] = {}
    found = {}
    for directive, function, _ in test.checks(prefixes):
        pattern = directive.parsed
        for name in names_used(pattern):
            found[function, directive.pattern, name] = directive.line, definers.get(name, "?")
        definers |= {piece.name: function for piece in pattern.variables if piece.definition}
    return found

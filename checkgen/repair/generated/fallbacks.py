"""Which departures from LLVM's bytes to try when FileCheck rejects a regenerated test."""

import re
from enum import Flag, auto
from functools import reduce
from operator import or_

from checkgen.testfile.file import TestFile

NARROW_PATTERN = "[-a-zA-Z0-9_.$]+"
"""Stands in for `.*` in IR variables under `Fallback.STRICT_VARIABLES`."""


class Fallback(Flag):
    """Departures from LLVM's bytes, each tried only when FileCheck rejects the file without it."""

    NONE = 0
    TIGHT_LABELS = auto()
    STRICT_VARIABLES = auto()
    LASTING_VARIABLES = auto()
    """Under `--enable-var-scope`, only a variable named with `$` outlives a label."""
    REPLACE_CHECKS_ABOVE = auto()
    """Hand-written checks for a function go, even those above it or with `-COUNT`."""
    DROP_LOOSE_CHECKS = auto()
    """So do those on declarations and globals."""
    DIAGNOSTICS_ONLY = auto()
    """MC: a run that reports errors is not checked for its other output."""
    ANY_ORDER = auto()
    """MC: a run that mixes its two streams is checked with `-DAG`."""
    WHOLE_OUTPUT = auto()
    """MC: a test with `.if` is not checked line by line."""


_SIGNS = {
    Fallback.TIGHT_LABELS: re.compile(re.escape("-LABEL: {{^")),
    Fallback.STRICT_VARIABLES: re.compile(re.escape(NARROW_PATTERN)),
    Fallback.LASTING_VARIABLES: re.compile(r"\[\[\$\w+\d:!?\[0-9\]\+\]\]"),
    Fallback.ANY_ORDER: re.compile(re.escape("-DAG: :[[@LINE-")),
}


def fallbacks_in_use(test: TestFile) -> Fallback:
    """Those that an earlier update made. They stay, so that `--no-verify` does not undo them."""
    made = (fallback for fallback, sign in _SIGNS.items() if test.header and sign.search(test.text))
    return reduce(or_, made, Fallback.NONE)


def fallback_attempts(in_use: Fallback, allow_losses: bool) -> list[Fallback]:
    """The combinations worth trying, the least intrusive first."""
    labels, drop = Fallback.TIGHT_LABELS, Fallback.DROP_LOOSE_CHECKS
    variables = (Fallback.LASTING_VARIABLES, Fallback.STRICT_VARIABLES)
    attempts = [labels, *variables, *(labels | each for each in variables)]
    above = Fallback.REPLACE_CHECKS_ABOVE
    attempts += [above, *(each | above for each in attempts)]
    if allow_losses:
        attempts = [drop, *attempts, *(each | drop for each in attempts)]
    return [each for each in dict.fromkeys(each | in_use for each in attempts) if each != in_use]

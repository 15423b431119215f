"""Why a change could be blessing a regression, as a value.

A new flag takes a `FlagName`, a `Sort` if none fits, and a case in `utc/report/wording.py`.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from checkgen.atomics.tally import Tally
from checkgen.behaviour.verdict import Verdict
from checkgen.code.shortfall import Shortfall

FlagName = Literal[
    "miscompiled",
    "lost-checks",
    "lost-work",
    "diagnostic-changed",
    "weaker-than-asked",
    "atomic-lowering",
    "atomic-changed",
    "fence-changed",
    "ordering-changed",
    "scope-changed",
    "wait-weakened",
    "barrier-lost",
    "volatile-lost",
    "moved-across-fence",
    "new-spills",
    "more-resources",
    "new-calls",
    "weaker-checks",
    "input-changed",
    "run-lines-changed",
]
FLAGS: tuple[FlagName, ...] = get_args(FlagName)
"""In the order in which they are shown."""
TEST_FLAGS = ("input-changed", "run-lines-changed")
"""The flags that are about the test itself, not about what the compiler made of it."""

CodeSort = Literal[
    "replaced", "replaced-in-loop", "lowering", "widths", "cas-loops", "libcalls", "atomics",
    "discarded-load", "shortfall", "overtakes", "wait-before", "wait-after", "volatile", "crossed",
    "spills", "frame", "calls", "lost-calls", "lost-stores", "lost-diagnostics", "gutted",
    "no-value", "resource", "wrong", "torn", "fed-otherwise", "diagnostic",
]  # fmt: skip
CheckSort = Literal[
    "unchecked", "label-only", "run-removed", "not-removed", "wildcard", "skipped-lines",
    "unchecked-block", "deleted", "chain-cut", "left-chain", "passed-not",
    "other-opcode", "other-instance", "other-function", "moved-effect", "cut-token", "cut-operand",
    "less-said", "other-message", "widened", "moved-vague", "other-block",
    "dead-not", "dead-implicit-not",
]  # fmt: skip
TestSort = Literal[
    "input", "function-input", "run-lines", "own-run-line", "disabled", "gated", "status-ignored",
    "never-runs", "conditional", "tool-dropped", "option-lost", "option-gained",
]  # fmt: skip
Sort = CodeSort | CheckSort | TestSort
Direction = Literal[
    "", "weaker", "still weaker", "cured", "enough", "stronger", "weakened", "strengthened"
]
"""The last two compare the new code with the old, and the others with what its IR asks."""


class Flag(NamedTuple):
    """Each sort fills in the fields that it needs. Their text is the test's own."""

    name: FlagName
    sort: Sort
    subject: str = ""
    """The instruction, pattern, option or condition that it is about."""
    old: tuple[str, ...] = ()
    """What went, once for each time."""
    new: tuple[str, ...] = ()
    before: int = 0
    """How many there were."""
    after: int = 0
    counts: tuple[tuple[str, int], ...] = ()
    """How many lines were `removed`, `added`, `edited` or `reprefixed`."""
    tallies: tuple[tuple[Tally, ...], ...] = ()
    """The old atomics and the new ones."""
    shortfall: Shortfall | None = None
    verdict: Verdict | None = None
    run_lines: tuple[int, ...] = ()
    direction: Direction = ""
    """Set where the target's memory model is known."""
    old_skips_lines: bool = False
    """Whether what looks new may have been there all along, unchecked."""


def replaced(
    name: FlagName, old: Iterable[str], new: Iterable[str], sort: Sort = "replaced"
) -> Flag:
    """A flag that holds what only one of the versions has."""
    was, now = Counter(old), Counter(new)
    return Flag(name, sort, old=tuple((was - now).elements()), new=tuple((now - was).elements()))

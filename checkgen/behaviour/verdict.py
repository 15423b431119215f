"""What is known about one function, as values."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

Behaviour = Literal["wrong", "proved", "tested", "unknown"]
Reason = Literal[
    "input",  # is no IR, or not the test's own
    "output",  # is neither IR nor assembly
    "target",  # has no emulator
    "tool",  # that may edit the IR stands in the RUN line
    "incomplete",  # checks are all that is known of the output
    "unnamed arguments",  # the checks are wrong or right, by what their variables stand for
    "cosmetic",
    "pass",  # means to change behaviour, or is not known to keep it
    "whole module",  # the pass may rely on what other functions do
    "missing",  # from the target
    "signature",
    "unsupported",
    "opaque",  # the sides differ around a callee whose meaning only LLVM knows
    "undefined",  # the source is, on too many inputs
    "undecided",
]
Ending = Literal["returns", "undefined", "exits", "loops"]


@dataclass(frozen=True)
class Act:
    """What one side does at the point where the two differ. Values are spelled as in IR."""

    kind: Ending | Literal["calls", "stores", "stores before call", "makes no call"]
    value: str = ""
    """The result, the cause of undefined behaviour, the call, or the bytes."""
    place: str = ""
    """Where the bytes are."""


@dataclass(frozen=True)
class Counterexample:
    arguments: tuple[str, ...]
    source: Act
    target: Act
    given: tuple[tuple[str, str], ...] = ()
    """The memory that was read and the results of callees, each with its value."""
    contended: bool = False
    """Another thread wrote between the atomic steps."""


@dataclass(frozen=True)
class Verdict:
    function: str
    behaviour: Behaviour
    counterexample: Counterexample | None = None
    """Of a function that is `wrong`."""
    inputs: int = 0
    """On how many the source is defined and the target agrees. For `proved`, there is no other."""
    reason: Reason | None = None
    """Why it is `unknown`."""
    subject: str = ""
    """The pass, callee or construct that the reason is about."""
    run_line: int = 0
    was_wrong: bool = False
    """The old checks were wrong in the same way."""
    passed_over: tuple[int, ...] = ()
    """The RUN lines that it says nothing of, since they print no code that can be run."""

    @property
    def is_miscompile(self) -> bool:
        """Whether it is wrong, and that is news."""
        return self.behaviour == "wrong" and not self.was_wrong


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    order = ("wrong", "unknown", "tested", "proved")
    return min(verdicts, key=lambda verdict: (order.index(verdict.behaviour), verdict.was_wrong))


def worst_of_each(verdicts: Iterable[Verdict]) -> list[Verdict]:
    by_function: dict[str, list[Verdict]] = {}
    for verdict in verdicts:
        by_function.setdefault(verdict.function, []).append(verdict)
    return list(map(worst, by_function.values()))


def worst_where_judged(judged: Iterable[Verdict], passed_over: Iterable[Verdict]) -> list[Verdict]:
    """A RUN line that prints no code to run does not hide what the others show."""
    found = {verdict.function: verdict for verdict in worst_of_each(judged)}
    for other in passed_over:
        known = found.setdefault(other.function, other)
        if known.behaviour in ("proved", "tested"):
            found[other.function] = replace(known, passed_over=(*known.passed_over, other.run_line))
    return list(found.values())

"""What `utc lowering` finds, as values."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from checkgen.atomics.classify import LoweringClass
from checkgen.atomics.tally import Tally
from checkgen.behaviour.verdict import Behaviour
from checkgen.code.atomic import Atomic
from checkgen.code.shortfall import Shortfall
from checkgen.problems import Message

CellClass = LoweringClass | Literal["unknown", "error", "crash"]
CLASSES: tuple[CellClass, ...] = (*get_args(LoweringClass), "unknown", "error", "crash")
FAULTS = ("wrong", "weaker", "rejected")


class Cell(NamedTuple):
    """One function under one RUN line."""

    function: str
    run_line: int
    kind: CellClass
    instructions: tuple[Atomic, ...] = ()
    """Atomic instructions, libcalls and fences, in the order of the output."""
    message: str = ""
    """The compiler's words, for an error or a crash."""
    weaker: tuple[Shortfall, ...] = ()
    ptxas: Literal["ok", "rejected", "skipped"] = "skipped"
    ptxas_message: str = ""
    source: str = ""
    output: str = ""
    marked: tuple[int, ...] = ()
    """The indices of the output's lines that hold `instructions`."""
    against: "Cell | None" = None
    """The same cell with the other compiler."""
    atomics: tuple[Tally, ...] = ()
    behaviour: Behaviour = "unknown"
    detail: str = ""
    """Of its behaviour. Empty if that was not asked for."""
    is_ordering_unchecked: bool = False
    """No memory model of its CPU is known, so it may be weaker all the same."""

    @property
    def traits(self) -> set[str]:
        """Its class and its faults, with either compiler."""
        has = {self.kind: True, "weaker": self.weaker, "rejected": self.ptxas == "rejected"}
        has["wrong"] = self.behaviour == "wrong"
        return {name for name in has if has[name]} | (
            self.against.traits if self.against else set()
        )

    def differs_from(self, other: "Cell") -> bool:
        mine, theirs = (
            (c.kind, c.instructions, c.atomics, c.weaker, c.ptxas, c.behaviour == "wrong")
            for c in (self, other)
        )
        return mine != theirs


class Column(NamedTuple):
    """A RUN line, or several that run one command on different `split-file` parts."""

    label: str
    command: str
    line: int
    """0 for a CPU that the user named."""
    cells: dict[str, Cell]


class Table(NamedTuple):
    """One test or spec."""

    path: str
    functions: list[str]
    columns: list[Column]
    messages: list[tuple[str, Message]]
    """Each with the path of the file that it is about."""

    @property
    def cells(self) -> Iterator[Cell]:
        for function in self.functions:
            yield from (
                column.cells[function] for column in self.columns if function in column.cells
            )


class Report(NamedTuple):
    tables: list[Table]
    compiler: str
    """Such as `LLVM 22.1.0`."""
    against: str = ""
    compared: int = 0
    """How many cells there were, those that are not shown included."""
    only: tuple[str, ...] = ()
    """The classes and faults that the cells were chosen by."""

"""Arrange cells as tables, and reduce two compilers' tables to their differences."""

from collections.abc import Collection, Iterable, Sequence

from checkgen.code.triples import CPU_OPTIONS, TRIPLE_OPTIONS
from checkgen.lowering.cells import Cell, Column, Table
from checkgen.testfile.runs import SCRATCH, TEST_FOLDER, Stage
from utc.commands.lowering.plan import Task, describe

_UNTELLING = ("-o", "-", "-S", "-cc1")


def arrange(results: Sequence[tuple[Task, list[Cell]]]) -> list[Column]:
    """A column for each task; those that run one command on different functions share theirs."""
    groups: list[tuple[Task, dict[str, Cell]]] = []
    for task, cells in results:
        named = {cell.function: cell for cell in cells}
        for first, earlier in groups:
            same = (first.compiler, first.label) == (task.compiler, task.label)
            # In a spec, a helper function may stand in several output files.
            if same and (task.label or earlier.keys().isdisjoint(named)):
                earlier.update(named)
                break
        else:
            groups += [(task, named)] if named else []
    labels = _labels([task.compiler.stages for task, _ in groups])
    return [
        Column(task.label or label, describe(task.compiler), task.line, cells)
        for (task, cells), label in zip(groups, labels, strict=True)
    ]


def differences(table: Table, other: Table) -> Table:
    """The cells of `table` that differ in `other`, each carrying its counterpart."""
    theirs = {
        (column.label, name, cell.run_line): cell
        for column in other.columns
        for name, cell in column.cells.items()
    }
    changed = []
    for column in table.columns:
        pairs = (
            (cell, theirs.get((column.label, name, cell.run_line)))
            for name, cell in column.cells.items()
        )
        cells = {
            cell.function: cell._replace(against=old)
            for cell, old in pairs
            if old is None or cell.differs_from(old)
        }
        changed.append(cells)
    further = [
        (path, message._replace(cause=f"with --against, {message.cause}"))
        for path, message in other.messages
        if (path, message) not in table.messages
    ]
    return _with_cells(table, changed)._replace(messages=table.messages + further)


def only(table: Table, traits: Collection[str]) -> Table:
    """The cells that have one of these classes or faults."""
    chosen = (
        {name: cell for name, cell in column.cells.items() if cell.traits.intersection(traits)}
        for column in table.columns
    )
    return _with_cells(table, chosen)


def _with_cells(table: Table, cells: Iterable[dict[str, Cell]]) -> Table:
    """The table with these cells in its columns, less the rows and columns that have none."""
    pairs = zip(table.columns, cells, strict=True)
    columns = [column._replace(cells=kept) for column, kept in pairs if kept]
    functions = [
        name for name in table.functions if any(name in column.cells for column in columns)
    ]
    return table._replace(functions=functions, columns=columns)


def _labels(commands: Sequence[Sequence[Stage]]) -> list[str]:
    """Each command's CPU and features, then as much more as it takes to tell it from the rest."""
    labels = [_values(stages, CPU_OPTIONS) or _architecture(stages) for stages in commands]
    for index, stages in enumerate(commands):
        if stages[-1].program != "llc" or not labels[index]:
            labels[index] = f"{stages[-1].program} {labels[index]}".strip()
    for further in (_architecture_words, _all_words):
        before = list(labels)
        for index, label in enumerate(before):
            rivals = [
                further(command)
                for command, its in zip(commands, before, strict=True)
                if its == label
            ]
            own = (w for w in further(commands[index]) if not all(w in rival for rival in rivals))
            labels[index] = " ".join([label, *own])
    return labels


def _values(stages: Sequence[Stage], options: Sequence[str]) -> str:
    found = (value for option in options for stage in stages for value in stage.values(option))
    return " ".join(dict.fromkeys(value.replace("+", "") for value in found))


def _architecture(stages: Sequence[Stage]) -> str:
    return _values(stages, TRIPLE_OPTIONS).partition(" ")[0].partition("-")[0]


def _architecture_words(stages: Sequence[Stage]) -> list[str]:
    return [_architecture(stages)] if _architecture(stages) else []


def _all_words(stages: Sequence[Stage]) -> list[str]:
    words = (word for stage in stages for word in stage.args if word not in _UNTELLING)
    return [word for word in words if not word.startswith((SCRATCH, TEST_FOLDER, "-pass-remarks"))]

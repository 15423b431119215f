"""The cells of a matrix, and the modules that they make together."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import NamedTuple

from checkgen.matrix.spec import AxisValue, Spec, fill
from checkgen.testfile.file import TestFile
from checkgen.testfile.languages.ir import code_of

_ENDS_A_DECLARATION = re.compile(r"^\s*(?:#|$)|[;}]\s*$")
_AT_THE_END = ("declare", "attributes", "!")


class Point(NamedTuple):
    """One value of each axis."""

    name: str
    values: Mapping[str, AxisValue]

    @property
    def labels(self) -> dict[str, str]:
        return {axis: value.label for axis, value in self.values.items()}

    def describe(self) -> str:
        return ", ".join(f"{axis}={label}" for axis, label in self.labels.items())


class MatrixCell(NamedTuple):
    point: Point
    targets: tuple[str, ...]
    """The targets that no exclusion takes away."""
    functions: dict[str, str]
    """The text of each function, with the comments above it."""
    shared: tuple[str, ...]
    """Declarations, globals, metadata and the like, which a module needs only once."""
    variant: str = ""
    """Where the template writes it in several ways, the first target for which it is this way."""


def points(spec: Spec) -> Iterator[Point]:
    for combination in product(*spec.axes.values()):
        values = dict(zip(spec.axes, combination, strict=True))
        name = fill(spec.name.text, {axis: value.label for axis, value in values.items()})
        # These would need quotes in IR, or another spelling in PTX.
        name = re.sub(r"[-.]", "_", name)
        yield Point(f"f{name}" if name[0].isdigit() else name, values)


def make_cell(point: Point, targets: tuple[str, ...], text: str) -> MatrixCell:
    """Divide what the template wrote for one point."""
    lines = [line.rstrip() for line in text.split("\n")]
    functions: dict[str, str] = {}
    shared: list[str] = []
    done = 0
    for function in TestFile(text, ".ll").functions:
        start = function.start - 1
        comments = _collect_shared(lines[done:start], shared)
        functions[function.name] = "\n".join([*comments, *lines[start : function.end]])
        done = function.end
    comments = _collect_shared(lines[done:], shared)
    if comments and functions:
        functions[next(reversed(functions))] += "\n" + "\n".join(comments)
    return MatrixCell(point, targets, functions, tuple(shared))


def make_source_cell(point: Point, targets: tuple[str, ...], text: str, suffix: str) -> MatrixCell:
    """For C and its kin. What stands above the first function is shared, and the rest is one."""
    test = TestFile(text.strip("\n"), suffix)
    if not test.functions:
        return MatrixCell(point, targets, {}, ())
    lines, start = test.lines, test.functions[0].start - 1
    while start and (test.is_comment(start) or not _ENDS_A_DECLARATION.search(lines[start - 1])):
        start -= 1
    above = "\n".join(lines[:start]).strip("\n")
    own = {test.functions[0].name: "\n".join(lines[start:])}
    return MatrixCell(point, targets, own, (above,) if above else ())


def module_text(cells: Iterable[MatrixCell]) -> str:
    """One module with these cells, in which whatever they have in common stands once."""
    functions: dict[str, str] = {}
    shared: dict[str, None] = {}
    for cell in cells:
        functions |= cell.functions
        shared |= dict.fromkeys(cell.shared)
    top = "\n".join(line for line in shared if not line.startswith(_AT_THE_END))
    ends = ("\n".join(line for line in shared if line.startswith(kind)) for kind in _AT_THE_END)
    return "\n\n".join(filter(None, [top, *functions.values(), *ends])) + "\n"


def _collect_shared(lines: list[str], shared: list[str]) -> list[str]:
    """Add the entities among `lines` to `shared`, and return the comments."""
    comments, depth = [], 0
    for line in filter(None, lines):
        if line.lstrip().startswith(";"):
            comments.append(line.lstrip())
            continue
        if depth > 0:
            shared[-1] += f"\n{line}"
        else:
            shared.append(line.lstrip())
        code = code_of(line)
        depth = max(0, depth + sum(map(code.count, "([{")) - sum(map(code.count, ")]}")))
    return comments

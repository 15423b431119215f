"""From a spec's file to its cells."""

import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from checkgen.matrix.cells import MatrixCell, Point, make_cell, make_source_cell, points
from checkgen.matrix.spec import Spec, fill, read_spec
from checkgen.problems import Problem
from utc.commands.specs.template import Template
from utc.system import files


class Matrix(NamedTuple):
    path: str
    spec: Spec
    template: Template
    groups: dict[str, list[MatrixCell]]
    """The cells of each output file, by its path from the spec's folder."""


def load_matrix(path: str) -> Matrix:
    stem = os.path.basename(path).removesuffix(".toml")
    spec = read_spec(files.read(path).text, stem)
    template = Template(spec, path)
    groups: dict[str, list[MatrixCell]] = {}
    for point, targets in _included(spec, template):
        for cell in _variants(point, targets, spec, template):
            outputs: dict[str, list[str]] = {}
            for target in cell.targets:
                output = fill(spec.output.text, point.labels | {"target": target})
                outputs.setdefault(os.path.normpath(output), []).append(target)
            for output, chosen in outputs.items():
                groups.setdefault(output, []).append(cell._replace(targets=tuple(chosen)))
    if not groups:
        raise Problem("no cell is left: each is excluded, or the template writes nothing for it")
    # Cells for different targets never meet in a module.
    for target in (each.name for each in spec.targets):
        owners: dict[str, MatrixCell] = {}
        for cells in groups.values():
            own = [cell for cell in cells if target in cell.targets]
            for cell in own:
                _check_names(cell, owners, spec, template)
            _check_shared(own, template)
    return Matrix(path, spec, template, groups)


def _variants(
    point: Point, targets: tuple[str, ...], spec: Spec, template: Template
) -> Iterator[MatrixCell]:
    """A cell for each text that the template writes for a point; none where it writes nothing."""
    texts: dict[str, tuple[str, ...]] = {}
    for alike in [(each,) for each in targets] if template.may_vary else [targets]:
        if (text := template.render(point, alike[0])).strip():
            texts[text] = texts.get(text, ()) + alike
    for text, alike in texts.items():
        cell = (
            make_cell(point, alike, text)
            if spec.is_ir
            else make_source_cell(point, alike, text, spec.suffix)
        )
        yield cell._replace(variant=alike[0] * (len(texts) > 1))


def find_specs(folder: str) -> Iterator[str]:
    """The TOML files below a folder that have axes."""
    for path in files.walk(folder):
        if path.endswith(".toml") and os.path.isfile(path):
            with open(path, "rb") as file:
                if re.search(rb"(?m)^\s*\[?\s*axes\s*[\].=]", file.read(files.MAX_INPUT)):
                    yield path


def _included(spec: Spec, template: Template) -> Iterator[tuple[Point, tuple[str, ...]]]:
    """Each point that some target is left for, with those targets."""
    conditions: list[Callable[[Point, str], bool]] = [
        template.condition(rule.when) if rule.when else lambda point, target: True
        for rule in spec.exclusions
    ]
    for point in points(spec):
        labels = point.labels
        targets = [each.name for each in spec.targets]
        for rule, holds in zip(spec.exclusions, conditions, strict=True):
            if all(labels[axis] in some for axis, some in rule.labels.items() if axis in labels):
                aimed = rule.labels.get("target", targets)
                targets = [t for t in targets if not (t in aimed and holds(point, t))]
        if targets:
            yield point, tuple(targets)


def _check_shared(cells: list[MatrixCell], template: Template) -> None:
    """LLVM would silently merge two attribute groups with one number, or take the last triple."""
    definitions: dict[str, str] = {}
    for cell in cells:
        for entity in cell.shared:
            name, equals, _ = entity.partition(" = ")
            if equals and (first := definitions.setdefault(name, entity)) != entity:
                line = template.line_of(cell, entity.partition("\n")[0])
                advice = "Name it after the cell, or put the axis that it depends on in `output`."
                cause = f"two cells of one file define `{name}` differently"
                raise Problem(cause, line, f"{first}\n{entity}\n{advice}", template.path)


def _check_names(
    cell: MatrixCell, owners: dict[str, MatrixCell], spec: Spec, template: Template
) -> None:
    """Cells may share a helper function, but each needs one that is its own."""
    if not cell.functions:
        detail = f"In the cell {cell.point.describe()}."
        raise Problem(
            "the template defines no function", template.first_line, detail, template.path
        )
    taken = [name for name in cell.functions if name in owners]
    clashes = [name for name in taken if owners[name].functions[name] != cell.functions[name]]
    if clashes or len(taken) == len(cell.functions):
        name = (clashes or taken)[0]
        other = owners[name].point
        sigil = "@" * spec.is_ir
        cause = f"two cells define {sigil}{name}"
        cells = f"They are {other.describe()} and {cell.point.describe()}."
        if other.name == cell.point.name:
            raise Problem(cause, spec.name.line, f"{cells}\nUse every axis in `name`.")
        definition = re.search(r"^\s*define.*", cell.functions[name], re.M)
        line = template.line_of(cell, definition[0] if definition else "")
        raise Problem(
            cause, line, f"{cells}\nCall the function {sigil}{{{{ name }}}}.", template.path
        )
    owners.update((name, cell) for name in cell.functions if name not in owners)

"""Classify the change to what one RUN line asserts about one function."""

import re
from collections import Counter
from collections.abc import Callable, Container, Sequence
from functools import cache
from typing import NamedTuple

from checkgen.review import ranking
from checkgen.review.dataflow.difference import Dataflow
from checkgen.review.lines.difference import LineDifference, evident_class
from checkgen.review.model import GAP, MODULE, ChangeClass, Comparison, Row
from checkgen.review.names.renaming import Asserted
from checkgen.review.names.scope import Shared
from checkgen.review.names.statements import Assertion, Reader, Syntax
from checkgen.review.risks.code import flow_findings, line_findings, rows_of
from checkgen.review.wording import edits
from checkgen.review.wording.flow_rows import FlowRows
from checkgen.targets.roles.gpus.nvptx import undeclared
from checkgen.targets.roles.model import Machine

CONTEXT = 3
"""How many unchanged rows are kept on each side of a change."""

_MOST_REMARKS = 3
_OPEN_CALL = re.compile(r"(?:@!?\S+ )?call\b[^;]*$")


class Side(NamedTuple):
    assertions: Sequence[Assertion]
    reader: Reader
    source: Sequence[str] = ()
    """The function's lines in the test's input."""
    machine: Machine | None = None
    """What reads its assembly as dataflow, if anything does."""
    types: Container[str] = ()
    """The variables that would stand for the input's named types."""


def compare(old: Side, new: Side, shared: Callable[[], Shared], name: str) -> Comparison:
    old_lines, old_calls = _whole_statements(old.assertions, old.reader.language)
    new_lines, new_calls = _whole_statements(new.assertions, new.reader.language)
    if old_lines == new_lines and old_calls == new_calls:
        return Comparison("regrouped", equivalent=True)
    before, after = (
        Asserted(side.reader.read(lines), side.reader.language, side.source, side.types)
        for side, lines in ((old, old_lines), (new, new_lines))
    )

    @cache
    def by_line() -> Comparison:
        return _by_line(LineDifference(before, after, shared(), name, (old_calls, new_calls)), name)

    flow = _dataflow(old, new, before, after)
    change = (flow and old_calls == new_calls and evident_class(before, after)) or by_line().change
    if change == "renamed":
        return Comparison(change, equivalent=flow.is_equivalent if flow else _is_whole_ir(after))
    result = _by_flow(flow, before, after, new.reader, change) if flow else by_line()
    if flow and not result.equivalent and not result.rows:
        note = f"not proved equivalent: {flow.doubt}" if flow.doubt else ""
        result = by_line()._replace(flags=result.flags or by_line().flags, note=note)
    elif flow and _may_read_better_by_line(flow, after) and _size(by_line()) <= _size(result):
        result = by_line()._replace(flags=result.flags or by_line().flags, note=result.note)
    if flow:
        flow.release()
    return result._replace(
        opcodes_removed=_surplus(before.opcodes, after.opcodes),
        opcodes_added=_surplus(after.opcodes, before.opcodes),
        instructions=(before.opcodes.total(), after.opcodes.total()),
        costs=ranking.costs(before, after, new.machine),
    )


def _dataflow(old: Side, new: Side, before: Asserted, after: Asserted) -> Dataflow | None:
    """None unless both versions spell out the same unbroken stretch of assembly."""
    machine = new.machine
    if not machine or old.machine is not machine or after.language not in ("asm", "ptx"):
        return None
    if before.language != after.language or _opening(before) != _opening(after):
        return None
    old_lines, new_lines = _assembly(before, machine), _assembly(after, machine)
    if not (old_lines and new_lines) or after.lacks_labels_of(before):
        return None
    if after.language == "ptx" and undeclared(new_lines):
        return None
    # Where the input changed, so may have the places of arguments and results.
    flow = Dataflow(machine, old_lines, new_lines, new.source if old.source == new.source else ())
    return None if flow.stops_early else flow


def _opening(body: Asserted) -> list[object]:
    """How the checks find their start: the label, and whether they may skip instructions."""
    first = body.statements[:2]
    return [
        e.text if e.directive == "LABEL" else (e.directive, not (e.directive or e.opcode))
        for e in first
    ]


def _assembly(body: Asserted, machine: Machine) -> list[str]:
    """The line that each check stands for; none if any is left out or not spelled out."""
    lines = ["" if each.directive == "LABEL" else each.text for each in body.statements]
    if body.language == "ptx" and "{" in lines[:2]:
        lines[lines.index("{")] = ""
    patterned = (machine.without_patterns(each) for each in lines if "{{" in each or "[[" in each)
    is_plain = not any("{{" in line or "[[" in line for line in patterned)
    return lines if body.is_unbroken and is_plain and any(lines) else []


def _by_flow(
    flow: Dataflow, old: Asserted, new: Asserted, reader: Reader, change: ChangeClass
) -> Comparison:
    findings = flow_findings(old, new, flow)
    flags = tuple(dict.fromkeys(each.flag for each in findings))
    if flow.is_equivalent and not flags:
        return Comparison(change, equivalent=True)
    rows = FlowRows(flow, reader, rows_of(findings)).rows()
    note = f"not proved beyond this: {flow.doubt}" if flow.doubt else ""
    if not any(row.edits for row in rows):
        rows = []
    return Comparison(change, flags=flags, rows=near_changes(rows), note=note, by_dataflow=True)


def _by_line(difference: LineDifference, name: str) -> Comparison:
    rows = list(difference.rows())
    change = difference.classify(rows)
    if change == "renamed":
        return Comparison(change)
    old, new, pairs = difference.old, difference.new, difference.pairs
    findings = line_findings(old, new, pairs, difference.renamed, name != MODULE)
    old_rows, new_rows = rows_of(findings)
    for index, (i, j) in enumerate(pairs):
        if i in old_rows or j in new_rows:
            rows[index] = rows[index]._replace(unique=bool(rows[index].edits), flagged=True)
    is_same = not findings and not any(row.edits for row in rows)
    flags = tuple(dict.fromkeys(each.flag for each in findings))
    return Comparison(
        change,
        flags=flags,
        rows=near_changes(rows),
        equivalent=is_same and _is_whole_ir(new),
        by_dataflow=_is_whole_ir(new) and not flags,
    )


def _is_whole_ir(body: Asserted) -> bool:
    return body.language == "ir" and body.is_unbroken


def _may_read_better_by_line(flow: Dataflow, new: Asserted) -> bool:
    """So it may for PTX, for instructions that are replaced one for one, and for many remarks."""
    if flow.is_equivalent or any("wait" in each.kind for each in flow.remarks):
        return False
    is_replaced = bool(flow.removed) and len(flow.removed) == len(flow.added)
    return new.language == "ptx" or is_replaced or len(flow.remarks) > _MOST_REMARKS


def _size(comparison: Comparison) -> int:
    return sum(bool(row.edits) for row in comparison.rows)


def one_sided(change: ChangeClass, side: Side, is_new: bool) -> Comparison:
    """For checks that only one version has."""
    statements = side.reader.read(_whole_statements(side.assertions, side.reader.language)[0])
    count = sum(bool(each.opcode) for each in statements)
    texts = [edits.with_directive(each, each.text) for each in statements]
    rows = tuple(edits.lone_row(text, not is_new, "") for text in texts)
    return Comparison(change, rows=rows, instructions=(0, count) if is_new else (count, 0))


def near_changes(rows: Sequence[Row]) -> tuple[Row, ...]:
    """The rows that differ and their neighbours, with a gap for each stretch of the others."""
    wanted = [False] * (len(rows) + 2 * CONTEXT)
    for index in (index for index, row in enumerate(rows) if row.edits or row.flagged):
        wanted[index : index + 2 * CONTEXT + 1] = [True] * (2 * CONTEXT + 1)
    kept: list[Row] = []
    for row, keep in zip(rows, wanted[CONTEXT:], strict=False):
        if keep or (kept and kept[-1] is not GAP):
            kept.append(row if keep else GAP)
    return tuple(kept[:-1] if kept and kept[-1] is GAP else kept)


def _whole_statements(
    assertions: Sequence[Assertion], language: Syntax
) -> tuple[list[Assertion], set[int]]:
    """Join a signature or a PTX call that spans lines. Also gives where such calls are."""
    if language == "asm":
        return list(assertions), set()
    lines: list[Assertion] = []
    calls = set()
    for directive, text in assertions:
        last_directive, last = lines[-1] if lines else ("", "")
        if directive == "SAME" and last_directive == "LABEL" and last.startswith("define "):
            joint = "" if last.endswith("(") or text.startswith("(") else " "
        elif directive == "NEXT" and language == "ptx" and _OPEN_CALL.match(last):
            joint = "" if last.endswith("(") or text.startswith((")", ",")) else " "
            calls.add(len(lines) - 1)
        else:
            lines.append((directive, text))
            continue
        lines[-1] = (last_directive, last + joint + text)
    return lines, calls


def _surplus(one: Counter[str], other: Counter[str]) -> tuple[tuple[str, int], ...]:
    return tuple((one - other).most_common()) if one.items() != other.items() else ()

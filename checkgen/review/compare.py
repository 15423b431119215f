"""Classify the change to what one RUN line asserts about one function."""

import re
from collections import Counter
from collections.abc import Callable, Container, Sequence
from functools import cache
from typing import NamedTuple

from checkgen.code.instruction import Syntax
from checkgen.code.machine import Machine
from checkgen.code.targets.nvptx.machine import undeclared
from checkgen.review import ranking
from checkgen.review.dataflow.difference import Dataflow
from checkgen.review.flags import Flag
from checkgen.review.flow_rows import FlowRows
from checkgen.review.lines import edits
from checkgen.review.lines.difference import LineDifference, evident_class
from checkgen.review.lines.line_up import NAMES_VALUES
from checkgen.review.names.renaming import Asserted
from checkgen.review.names.scope import Shared
from checkgen.review.names.statements import Assertion, Reader
from checkgen.review.results import GAP, MODULE, ChangeClass, Comparison, Row
from checkgen.review.risks.code import flow_findings, line_findings, rows_of
from checkgen.review.risks.finding import Finding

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
    old_lines, old_calls, _ = whole_statements(old.assertions, old.reader.language)
    new_lines, new_calls, _ = whole_statements(new.assertions, new.reader.language)
    if old_lines == new_lines and old_calls == new_calls:
        return Comparison("regrouped", equivalent=True)
    before, after = (
        Asserted(side.reader.read(lines), side.reader.language, side.source, side.types)
        for side, lines in ((old, old_lines), (new, new_lines))
    )

    @cache
    def by_line() -> LineDifference:
        return LineDifference(before, after, shared(), name, (old_calls, new_calls))

    flow = _dataflow(old, new, before, after)
    change = (flow and old_calls == new_calls and evident_class(before, after)) or by_line().change
    if change == "renamed":
        return Comparison(change, equivalent=flow.is_equivalent if flow else _is_whole_ir(after))
    findings = flow_findings(before, after, flow) if flow else []
    result = _by_flow(flow, new.reader, change, findings) if flow else Comparison(change)
    is_shown = result.equivalent or result.rows
    may_be_shorter = flow and _may_read_better_by_line(flow, after)
    if not is_shown or (may_be_shorter and _size(by_line().rows) <= _size(result.rows)):
        # Lines can show a move across a fence where the dataflow pairs nothing.
        pairs, renamed = by_line().pairs, by_line().renamed
        is_function = name != MODULE
        findings = findings or line_findings(
            before, after, pairs, renamed, is_function, new.machine
        )
        result = _by_line(by_line(), findings)._replace(note=result.note)
    if flow:
        flow.release()
    return result._replace(
        opcodes_removed=_surplus(before.opcodes, after.opcodes),
        opcodes_added=_surplus(after.opcodes, before.opcodes),
        instructions=(before.opcodes.total(), after.opcodes.total()),
        costs=ranking.costs(before, after, new.machine),
        vanished=ranking.operations(before) - ranking.operations(after),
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
        statement.text
        if statement.directive == "LABEL"
        else (statement.directive, not (statement.directive or statement.opcode))
        for statement in first
    ]


def _assembly(body: Asserted, machine: Machine) -> list[str]:
    """The line that each check stands for; none if any is left out or not spelled out."""
    lines = [
        "" if statement.directive == "LABEL" else statement.text for statement in body.statements
    ]
    if body.language == "ptx" and "{" in lines[:2]:
        lines[lines.index("{")] = ""
    patterned = (machine.without_patterns(line) for line in lines if "{{" in line or "[[" in line)
    is_plain = not any("{{" in line or "[[" in line for line in patterned)
    return lines if body.is_unbroken and is_plain and any(lines) else []


def _by_flow(
    flow: Dataflow, reader: Reader, change: ChangeClass, findings: Sequence[Finding]
) -> Comparison:
    if flow.is_equivalent and not findings:
        return Comparison(change, equivalent=True)
    rows = FlowRows(flow, reader, rows_of(findings)).rows()
    shown = near_changes(rows) if _size(rows) else ()
    unproved = "not proved beyond this" if shown else "not proved equivalent"
    note = f"{unproved}: {flow.doubt}" if flow.doubt else ""
    return Comparison(change, flags=_flags(findings), rows=shown, note=note, by_dataflow=True)


def _flags(findings: Sequence[Finding]) -> tuple[Flag, ...]:
    return tuple(dict.fromkeys(finding.flag for finding in findings))


def _by_line(difference: LineDifference, findings: Sequence[Finding]) -> Comparison:
    old, new, rows = difference.old, difference.new, list(difference.rows)
    old_rows, new_rows = rows_of(findings)
    for index, (i, j) in enumerate(difference.pairs):
        if i in old_rows or j in new_rows:
            rows[index] = rows[index]._replace(flagged=True)
        if (row := rows[index]).rewrites:
            was = None if i is None else old.statements[i].text
            now = None if j is None else new.statements[j].text
            if (was, now) != (row.old, row.new):
                rows[index] = row._replace(statements=(was, now))
    is_same = not findings and not _size(rows)
    is_by_value = new.language in NAMES_VALUES and new.is_unbroken
    return Comparison(
        difference.change,
        flags=_flags(findings),
        rows=near_changes(rows),
        equivalent=is_same and is_by_value,
        by_dataflow=is_by_value and not findings,
    )


def _is_whole_ir(body: Asserted) -> bool:
    return body.language == "ir" and body.is_unbroken


def _may_read_better_by_line(flow: Dataflow, new: Asserted) -> bool:
    """So it may for PTX, for instructions that are replaced one for one, and for many remarks."""
    if flow.is_equivalent or any("wait" in remark.kind for remark in flow.remarks):
        return False
    is_replaced = bool(flow.removed) and len(flow.removed) == len(flow.added)
    return new.language == "ptx" or is_replaced or len(flow.remarks) > _MOST_REMARKS


def _size(rows: Sequence[Row]) -> int:
    return sum(bool(row.rewrites) for row in rows)


def one_sided(change: ChangeClass, side: Side, is_new: bool) -> Comparison:
    """For checks that only one version has."""
    statements = side.reader.read(whole_statements(side.assertions, side.reader.language).lines)
    count = sum(bool(statement.opcode) for statement in statements)
    texts = [edits.with_directive(statement, statement.text) for statement in statements]
    rows = tuple(edits.lone_row(text, not is_new, None) for text in texts)
    return Comparison(change, rows=rows, instructions=(0, count) if is_new else (count, 0))


def near_changes(rows: Sequence[Row]) -> tuple[Row, ...]:
    """The rows that differ and their neighbours, with a gap for each stretch of the others."""
    wanted = [False] * (len(rows) + 2 * CONTEXT)
    for index in (index for index, row in enumerate(rows) if row.rewrites or row.flagged):
        wanted[index : index + 2 * CONTEXT + 1] = [True] * (2 * CONTEXT + 1)
    kept: list[Row] = []
    for row, keep in zip(rows, wanted[CONTEXT:], strict=False):
        if keep or (kept and kept[-1] is not GAP):
            kept.append(row if keep else GAP)
    return tuple(kept[:-1] if kept and kept[-1] is GAP else kept)


class WholeStatements(NamedTuple):
    lines: list[Assertion]
    calls: set[int]
    """Which of them are PTX calls that spanned lines."""
    places: Sequence[int]
    """For each check, the line that holds it."""


def whole_statements(assertions: Sequence[Assertion], language: Syntax) -> WholeStatements:
    """Join a signature or a PTX call that spans lines."""
    if language == "asm":
        return WholeStatements(list(assertions), set(), range(len(assertions)))
    lines: list[Assertion] = []
    calls = set()
    places = []
    for directive, text in assertions:
        last_directive, last = lines[-1] if lines else ("", "")
        if directive == "SAME" and last_directive == "LABEL" and last.startswith("define "):
            joint = "" if last.endswith("(") or text.startswith("(") else " "
        elif directive == "NEXT" and language == "ptx" and _OPEN_CALL.match(last):
            joint = "" if last.endswith("(") or text.startswith((")", ",")) else " "
            calls.add(len(lines) - 1)
        else:
            places.append(len(lines))
            lines.append((directive, text))
            continue
        places.append(len(lines) - 1)
        lines[-1] = (last_directive, last + joint + text)
    return WholeStatements(lines, calls, places)


def _surplus(one: Counter[str], other: Counter[str]) -> tuple[tuple[str, int], ...]:
    return tuple((one - other).most_common()) if one.items() != other.items() else ()

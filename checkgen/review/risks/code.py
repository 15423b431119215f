"""The changes to a function's code that a reviewer must not miss."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from checkgen.align import Pair
from checkgen.atomics.classify import Lowering
from checkgen.code import mir
from checkgen.code.machine import Machine
from checkgen.code.targets.nvptx.target import LOCAL_FRAME
from checkgen.code.triples import CONTROL
from checkgen.review.dataflow.difference import Dataflow
from checkgen.review.flags import Flag
from checkgen.review.names.renaming import Asserted
from checkgen.review.risks import synchronisation, weakening
from checkgen.review.risks.atomic_operands import (
    fed_otherwise,
    fed_otherwise_by_line,
    operand_findings,
)
from checkgen.review.risks.atomics import atomic_findings, lowering, ordering_rows
from checkgen.review.risks.finding import Finding
from checkgen.review.risks.lost_work import lost_work

_ASM_CALLEE = re.compile(r"(?<![\w.$%@])(?!retval\d|param\d|prototype_)[A-Za-z_.][\w.$]*")
_IR_CALLEE = re.compile(r'[@&]([-\w.$]+|"[^"]*")')


def line_findings(
    old: Asserted,
    new: Asserted,
    pairs: Sequence[Pair],
    renamed: Mapping[str, str],
    is_function: bool,
    machine: Machine | None,
) -> list[Finding]:
    """For versions that are lined up by their text."""
    findings = [*weakening.weaker_checks(old, new, pairs, is_function), *lost_work(old, new, pairs)]
    if new.language == "text":
        return findings
    before, after = lowering(old), lowering(new)
    fences = [_fence_rows(old, before), _fence_rows(new, after)]
    ordered = sorted({*fences[0], *(operation.row for operation in before.operations)})
    code = [
        *_in_any_order(old, new, pairs, before, after, machine),
        *synchronisation.line_crossings(old, new, pairs, renamed, fences),
        *synchronisation.waits_beside_atomics(old, new, pairs, ordered),
    ]
    if new.language == "asm" and _is_never_run(machine) and not _about_atomics(code):
        code += fed_otherwise_by_line((old, new), (before, after))
    if code and _skips_lines(old):
        code = [found._replace(flag=found.flag._replace(old_skips_lines=True)) for found in code]
    return findings + code


def flow_findings(old: Asserted, new: Asserted, flow: Dataflow) -> list[Finding]:
    """For versions whose operations are paired by dataflow."""
    if flow.is_equivalent:
        return list(_spills(old, new))
    pairs: list[Pair] = [(node.partner.row, node.row) for node in flow.rewritten if node.partner]
    before, after = lowering(old), lowering(new)
    findings = [
        *weakening.wildcards(old, new, pairs),
        *lost_work(old, new, pairs),
        *_in_any_order(old, new, pairs, before, after, flow.machine),
        *synchronisation.flow_crossings(new, flow, _fence_rows(new, after)),
        *synchronisation.weakened_waits(flow),
    ]
    if _is_never_run(flow.machine) and not _about_atomics(findings):
        findings += fed_otherwise(flow, (before, after))
    return findings


def _is_never_run(machine: Machine | None) -> bool:
    """Validation judges what feeds an atomic where it can run the code."""
    return machine is None or not machine.can_be_run


def _about_atomics(findings: Sequence[Finding]) -> bool:
    return any(found.flag.name in ("atomic-lowering", "atomic-changed") for found in findings)


def rows_of(findings: Sequence[Finding]) -> tuple[set[int], set[int]]:
    """The old and the new statements that the findings are about."""
    old = {row for finding in findings for row in finding.old_rows}
    return old, {row for finding in findings for row in finding.new_rows}


def _in_any_order(
    old: Asserted,
    new: Asserted,
    pairs: Sequence[Pair],
    before: Lowering,
    after: Lowering,
    machine: Machine | None,
) -> Iterator[Finding]:
    yield from (found := list(atomic_findings(old, new, pairs, before, after)))
    if not _about_atomics(found):
        yield from operand_findings((old, new), (before, after), machine)
    yield from synchronisation.lost_synchronisation(old, new)
    yield from _spills(old, new)
    yield from _calls(old, new)


def _fence_rows(body: Asserted, found: Lowering) -> list[int]:
    return sorted({*ordering_rows(found), *synchronisation.barriers(body)})


def _skips_lines(body: Asserted) -> bool:
    """Whether what looks new may have been there all along, unchecked."""
    directives = [statement.directive for statement in body.statements if statement.opcode]
    return "NEXT" not in directives or any(directive != "NEXT" for directive in directives[1:])


def _spills(old: Asserted, new: Asserted) -> Iterator[Finding]:
    if new.language == "ptx":
        # PTX leaves register allocation to ptxas; its nearest thing is a frame in local memory.
        (before, _), (after, rows) = _local_frame(old), _local_frame(new)
        if after > before:
            yield Finding(Flag("new-spills", "frame", before=before, after=after), (), rows)
    elif new.language != "ir":
        rows = spill_rows(new)
        was = spill_rows(old) if rows else []
        if len(rows) > len(was):
            yield Finding(Flag("new-spills", "spills", before=len(was), after=len(rows)), (), rows)


def spill_rows(body: Asserted) -> list[int]:
    rows = enumerate(body.statements)
    if body.language != "mir":
        return [
            row for row, statement in rows if statement.text.endswith(" Spill") and statement.opcode
        ]
    return [row for row, statement in rows if mir.is_spill(statement.opcode, statement.text)]


def _local_frame(body: Asserted) -> tuple[int, list[int]]:
    frames = {
        row: int(found[1][:18])
        for row, statement in enumerate(body.statements)
        if statement.directive != "NOT" and (found := LOCAL_FRAME.match(statement.text))
    }
    return sum(frames.values()), list(frames)


def _calls(old: Asserted, new: Asserted) -> Iterator[Finding]:
    if after := _callees(new):
        gained = Counter(after.values()) - Counter(_callees(old).values())
        if gained:
            rows = [row for row, name in after.items() if name in gained]
            yield Finding(Flag("new-calls", "calls", new=tuple(gained.elements())), (), rows)


def _callees(body: Asserted) -> dict[int, str]:
    """The symbol that each call names, by row; empty for an indirect call."""
    found = {}
    for row, statement in enumerate(body.statements):
        if not (statement.opcode and CONTROL.is_call(statement.instruction)):
            continue
        if body.language not in ("ir", "mir", "mlir"):
            named = _ASM_CALLEE.search(re.sub(r"\w*\n", "", statement.instruction.operand_text))
            found[row] = named[0] if named else ""
        elif " asm " not in statement.shape:
            named = _IR_CALLEE.search(statement.text)
            if not (named and named[1].startswith("llvm.")):
                found[row] = named[1] if named else ""
    return found

"""The changes to a function's code that a reviewer must not miss."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from checkgen.align import Pair
from checkgen.review.dataflow.difference import Dataflow
from checkgen.review.model import Flag
from checkgen.review.names.renaming import Asserted
from checkgen.review.risks import synchronisation, weakening
from checkgen.review.risks.atomics import atomic_findings, lowering, ordering_rows
from checkgen.review.risks.finding import Finding
from checkgen.targets.atomics.classify import Lowering
from checkgen.words import counted, quote

_LOCAL_FRAME = re.compile(r"\.local .*__local_depot\d+\[(\d+)\]")
_CALL_OPCODE = re.compile(
    r"call\w*(?:\.uni)?|[ri]call|invoke|tail|bl|blx|blra[ab]z?|bctrl|c?\.?jal(?:rc?|s|x)?|bal"
    r"|brasl|basr|jsri?\d*|bsr\d*|bsic|s_swap_?pc_[bi]64|return_call\w*|OpFunctionCall"
    r"|(?!ADJCALL)\w*CALL\w*|t?BL[RX]?(?:_pred|[ir]|8\w*)?|JALR?|TCRETURN\w*|PseudoTAIL\w*"
)
_JUMP_TO_SYMBOL = re.compile(r"(?:jmp[lq]?|b(?:\.w)?|jg?|jump) (?![.$]|LBB)[A-Za-z_]")
_ASM_CALLEE = re.compile(r"(?<![\w.$%@])(?!retval\d|param\d|prototype_)[A-Za-z_.][\w.$]*")
_IR_CALLEE = re.compile(r'[@&]([-\w.$]+|"[^"]*")')


def line_findings(
    old: Asserted,
    new: Asserted,
    pairs: Sequence[Pair],
    renamed: Mapping[str, str],
    is_function: bool,
) -> list[Finding]:
    """For versions that are lined up by their text."""
    findings = list(weakening.weaker_checks(old, new, pairs, is_function))
    if new.language == "text":
        return findings
    before, after = lowering(old), lowering(new)
    fences = [_fence_rows(old, before), _fence_rows(new, after)]
    ordered = sorted({*fences[0], *(each.row for each in before.operations)})
    code = [
        *_in_any_order(old, new, pairs, before, after),
        *synchronisation.line_crossings(old, new, pairs, renamed, fences),
        *synchronisation.waits_beside_atomics(old, new, pairs, ordered),
    ]
    caveat = " (the old checks skip lines)" if code and _skips_lines(old) else ""
    return findings + [e._replace(flag=Flag(e.flag.name, e.flag.detail + caveat)) for e in code]


def flow_findings(old: Asserted, new: Asserted, flow: Dataflow) -> list[Finding]:
    """For versions whose operations are paired by dataflow."""
    if flow.is_equivalent:
        return list(_spills(old, new))
    pairs: list[Pair] = [(node.partner.row, node.row) for node in flow.rewritten if node.partner]
    before, after = lowering(old), lowering(new)
    return [
        *weakening.wildcards(old, new, pairs),
        *_in_any_order(old, new, pairs, before, after),
        *synchronisation.flow_crossings(new, flow, _fence_rows(new, after)),
        *synchronisation.weakened_waits(flow),
    ]


def rows_of(findings: Sequence[Finding]) -> tuple[set[int], set[int]]:
    """The old and the new statements that the findings are about."""
    old = {row for each in findings for row in each.old_rows}
    return old, {row for each in findings for row in each.new_rows}


def _in_any_order(
    old: Asserted, new: Asserted, pairs: Sequence[Pair], before: Lowering, after: Lowering
) -> Iterator[Finding]:
    yield from atomic_findings(old, new, pairs, before, after)
    yield from synchronisation.lost_synchronisation(old, new)
    yield from _spills(old, new)
    yield from _calls(old, new)


def _fence_rows(body: Asserted, found: Lowering) -> list[int]:
    return sorted({*ordering_rows(found), *synchronisation.barriers(body)})


def _skips_lines(body: Asserted) -> bool:
    """Whether what looks new may have been there all along, unchecked."""
    directives = [each.directive for each in body.statements if each.opcode]
    return "NEXT" not in directives or any(each != "NEXT" for each in directives[1:])


def _spills(old: Asserted, new: Asserted) -> Iterator[Finding]:
    if new.language == "ptx":
        # PTX leaves register allocation to ptxas; its nearest thing is a frame in local memory.
        (before, _), (after, rows) = _local_frame(old), _local_frame(new)
        if after > before:
            detail = f"the frame in local memory grew from {before} to {counted(after, 'byte')}"
            yield Finding(Flag("new-spills", detail), (), rows)
    elif new.language != "ir":
        rows = spill_rows(new)
        was = spill_rows(old) if rows else []
        if len(rows) > len(was):
            yield Finding(
                Flag("new-spills", f"spills rose from {len(was)} to {len(rows)}"), (), rows
            )


def spill_rows(body: Asserted) -> list[int]:
    rows = enumerate(body.statements)
    if body.language != "mir":
        return [row for row, each in rows if each.text.endswith(" Spill") and each.opcode]
    return [
        row
        for row, each in rows
        if " into %stack." in each.text
        or (each.opcode.endswith("_SAVE") and "SPILL" in each.opcode)
    ]


def _local_frame(body: Asserted) -> tuple[int, list[int]]:
    frames = {
        row: int(found[1][:18])
        for row, each in enumerate(body.statements)
        if each.directive != "NOT" and (found := _LOCAL_FRAME.match(each.text))
    }
    return sum(frames.values()), list(frames)


def _calls(old: Asserted, new: Asserted) -> Iterator[Finding]:
    if after := _callees(new):
        gained = Counter(after.values()) - Counter(_callees(old).values())
        if gained:
            names = [quote(name) if name else "a register" for name in gained]
            listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
            detail = f"{counted(gained.total(), 'new call')}, to {listed}"
            rows = [row for row, name in after.items() if name in gained]
            yield Finding(Flag("new-calls", detail), (), rows)


def _callees(body: Asserted) -> dict[int, str]:
    """The symbol that each call names, by row; empty for an indirect call."""
    found = {}
    calling = set(filter(_CALL_OPCODE.fullmatch, body.opcodes))
    may_call = calling or any(name.startswith(("j", "b")) for name in body.opcodes)
    for row, each in enumerate(body.statements if may_call else ()):
        if body.language in ("ir", "mir", "mlir"):
            if each.opcode in calling and " asm " not in each.shape:
                named = _IR_CALLEE.search(each.text)
                if not (named and named[1].startswith("llvm.")):
                    found[row] = named[1] if named else ""
        elif each.opcode and (
            each.opcode in calling
            or each.shape.startswith("blr ")
            or _JUMP_TO_SYMBOL.match(each.shape)
        ):
            operands = re.sub(r" (?:#|//|;|@) .*", "", each.shape.partition(each.opcode)[2])
            named = _ASM_CALLEE.search(re.sub(r"\w*\n", "", operands))
            found[row] = named[0] if named else ""
    return found

"""The changes to a function's code that a reviewer must not miss."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from checkgen.align import Pair
from checkgen.filecheck.pattern import MATCH_ANYTHING
from checkgen.review.atomic_flags import Finding, atomic_findings
from checkgen.review.edits import directive_name, outline
from checkgen.review.model import Flag
from checkgen.review.renaming import Asserted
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
_STRENGTH = {"NEXT": 2, "SAME": 2, "EMPTY": 2, "LABEL": 2, "": 1, "DAG": 0}


def code_flags(
    old: Asserted, new: Asserted, pairs: Sequence[Pair], renamed: Mapping[str, str]
) -> tuple[tuple[Flag, ...], list[int]]:
    """The flags, and the indices into `pairs` of the lines that they are about."""
    findings = list(_weaker_checks(old, new, pairs))
    if new.language != "text":
        code = [*atomic_findings(old, new, pairs, renamed), *_spills(old, new), *_calls(old, new)]
        caveat = " (the old checks skip lines)" if code and _skips_lines(old) else ""
        findings += [
            each._replace(flag=Flag(each.flag.name, each.flag.detail + caveat)) for each in code
        ]
    old_rows = {row for each in findings for row in each.old_rows}
    new_rows = {row for each in findings for row in each.new_rows}
    marked = [index for index, (i, j) in enumerate(pairs) if i in old_rows or j in new_rows]
    return tuple(each.flag for each in findings), marked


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
        rows = _spill_rows(new)
        was = _spill_rows(old) if rows else []
        if len(rows) > len(was):
            yield Finding(
                Flag("new-spills", f"spills rose from {len(was)} to {len(rows)}"), (), rows
            )


def _spill_rows(body: Asserted) -> list[int]:
    return [
        row
        for row, each in enumerate(body.statements)
        if each.opcode
        and (
            each.text.endswith(" Spill")
            or " into %stack." in each.text
            or (each.opcode.endswith("_SAVE") and "SPILL" in each.opcode)
        )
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
    calling = set(filter(_CALL_OPCODE.fullmatch, {each.opcode for each in body.statements}))
    for row, each in enumerate(body.statements):
        if body.language in ("ir", "mir"):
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


def _weaker_checks(old: Asserted, new: Asserted, pairs: Sequence[Pair]) -> Iterator[Finding]:
    found: dict[str, list[int]] = {}
    kept = {each.shape for each in new.statements if each.directive == "NOT"}
    # The first line of a block is a plain check, whichever line that is.
    plain = [sum(not each.directive for each in body.statements) for body in (old, new)]
    strict = [sum(each.directive == "NEXT" for each in body.statements) for body in (old, new)]
    looser = plain[1] > plain[0] and strict[1] < strict[0]
    for i, j in pairs:
        if i is None or (j is not None and old.statements[i] is new.statements[j]):
            continue
        before, after = old.statements[i], None if j is None else new.statements[j]
        if before.directive == "NOT" and before.shape not in kept:
            found.setdefault(f"{quote('CHECK-NOT: ' + outline(before.shape))} is gone", []).append(
                i
            )
        elif after and before.directive != after.directive:
            weaker = _STRENGTH.get(after.directive, 1) < _STRENGTH.get(before.directive, 1)
            if weaker and (looser or (before.directive, after.directive) != ("NEXT", "")):
                names = (quote(directive_name(each.directive)) for each in (before, after))
                found.setdefault(" became ".join(names), []).append(i)
        elif after and after.text.count(MATCH_ANYTHING) > before.text.count(MATCH_ANYTHING):
            literal = after.text.split(MATCH_ANYTHING)
            if before.text.startswith(literal[0]) and before.text.endswith(literal[-1]):
                found.setdefault("`{{.*}}` stands where text was checked", []).append(i)
    for detail, rows in found.items():
        yield Finding(Flag("weaker-checks", detail), rows, ())
